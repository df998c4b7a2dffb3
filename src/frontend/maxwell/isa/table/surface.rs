//! Loads, stores and atomics on images.
//!
//! A `raw` access (`.D`) moves bits, and the other kind (`.P`) converts components by the image's format.
//! `handle` is a register, or an immediate that is a word index in the texture constant buffer.

use super::prelude::*;
use super::{AccessSize, AtomicOp, LoadCache, StoreCache};

modifiers! {
    /// The shape of an image's coordinates.
    SurfaceDim {
        D1 = 0 ".1D", Buffer = 1 ".1D_BUFFER", Array1d = 2 ".1D_ARRAY", D2 = 3 ".2D", Array2d = 4 ".2D_ARRAY", D3 = 5 ".3D",
    }

    /// What an access outside the image does.
    SurfaceClamp { Ignore = 0 ".IGN", Nearest = 1 "", Trap = 2 ".TRAP" }

    /// The type of an image atomic.
    SurfaceAtomicType {
        U32 = 0 "", S32 = 1 ".S32", U64 = 2 ".U64", F32 = 3 ".F32.FTZ.RN", F16x2 = 4 ".F16x2.FTZ.RN", S64 = 5 ".S64",
        /// 32 bits, signed if the image's format is.
        Described32 = 6 ".SD32",
        Described64 = 7 ".SD64",
    }
}

const BOUND: Bits = immediate(bits(36, 13));
const DIM: Bits = bits(33, 3);
const CLAMP: Bits = bits(49, 2);
const WORD: Bits = fixed(AccessSize::B32 as u64);

instructions! {
    /// loads from an image.
    Suld "SULD" {
        forms P "1110101100001", BindlessP "1110101100000", D "1110101100011", BindlessD "1110101100010";
        syntax "({raw=1}.D|{raw=0}.P){byte_address?.BA}{dim}{cache}({raw=1}{size}|{mask:rgba}){clamp}"
            " <{sparse_pred}, >{dest}, [{coords}], {handle}";
        dest: Reg = DEST;
        sparse_pred: Pred = inverted_pred(30);
        coords: Reg = REG_A;
        handle: Operand = BOUND, BindlessP | BindlessD => REG_C;
        raw: bool = NO, D | BindlessD => YES;
        size: AccessSize = WORD, D | BindlessD => bits(20, 3);
        mask: u8 = bits(20, 4), D | BindlessD => fixed(15);
        /// The first coordinate counts bytes.
        byte_address: bool = NO, D | BindlessD => bit(23);
        dim: SurfaceDim = DIM;
        cache: LoadCache = bits(24, 2);
        clamp: SurfaceClamp = CLAMP;
        @reserved "size" if |i| i.size() == AccessSize::Uniform128;
        @reserved "mask" if |i| i.mask() == 0;
    }

    /// stores to an image.
    Sust "SUST" {
        forms P "1110101100101", BindlessP "1110101100100", D "1110101100111", BindlessD "1110101100110";
        syntax "({raw=1}.D|{raw=0}.P){byte_address?.BA}{dim}{cache}({raw=1}{size}|{mask:rgba}){clamp}"
            " [{coords}], {source}, {handle}";
        source: Reg = DEST;
        coords: Reg = REG_A;
        handle: Operand = BOUND, BindlessP | BindlessD => REG_C;
        raw: bool = NO, D | BindlessD => YES;
        size: AccessSize = WORD, D | BindlessD => bits(20, 3);
        mask: u8 = bits(20, 4), D | BindlessD => fixed(15);
        /// The first coordinate counts bytes.
        byte_address: bool = NO, D | BindlessD => bit(23);
        dim: SurfaceDim = DIM;
        cache: StoreCache = bits(24, 2);
        clamp: SurfaceClamp = CLAMP;
        @reserved "size" if |i| i.size() == AccessSize::Uniform128;
        @reserved "mask" if |i| i.mask() == 0;
    }

    /// an atomic on an image that returns nothing.
    Sured "SURED" {
        forms P "1110101101001", BindlessP "1110101101000", D "1110101101011", BindlessD "1110101101010";
        syntax "({raw=1}.D|{raw=0}.P){byte_address?.BA}{dim}{op}{data_type}{clamp} [{coords}], {source}, {handle}";
        source: Reg = DEST;
        coords: Reg = REG_A;
        handle: Operand = BOUND, BindlessP | BindlessD => REG_C;
        raw: bool = NO, D | BindlessD => YES;
        op: AtomicOp = bits(24, 3);
        data_type: SurfaceAtomicType = NO, D | BindlessD => bits(20, 3);
        /// The first coordinate counts bytes.
        byte_address: bool = NO, D | BindlessD => bit(23);
        dim: SurfaceDim = DIM;
        clamp: SurfaceClamp = CLAMP;
    }

    /// an atomic on an image.
    Suatom "SUATOM" {
        forms P "1110101001101", BindlessP "1110101001100", D "1110101000", BindlessD "1110101001110", Sparse "1110101110";
        syntax "({raw=1}.D|{raw=0}.P){byte_address?.BA}{dim}{op}{data_type}{clamp}"
            " ({form=P,BindlessP,D,BindlessD}|{form=Sparse}{sparse_pred}, ){dest}, [{coords}], {source}, {handle}";
        dest: Reg = DEST;
        sparse_pred: Pred = PT, Sparse => inverted_pred(51);
        coords: Reg = REG_A;
        source: Reg = REG_B;
        handle: Operand = REG_C, P | D => BOUND;
        raw: bool = YES, P | BindlessP => NO;
        op: AtomicOp = bits(29, 4);
        data_type: SurfaceAtomicType = bits(36, 3), D => bits(51, 3), P | BindlessP => NO;
        /// The first coordinate counts bytes.
        byte_address: bool = bit(28), P | BindlessP => NO;
        dim: SurfaceDim = DIM;
        clamp: SurfaceClamp = CLAMP;
        @reserved "op" if |i| i.op() == AtomicOp::SafeAdd;
    }

    /// compare-and-swap on an image. `source` holds the comparand, then the new value.
    SuatomCas "SUATOM" {
        forms P "1110101011001", BindlessP "1110101011000", D "1110101010", BindlessD "1110101011010";
        syntax "({raw=1}.D|{raw=0}.P){byte_address?.BA}{dim}.CAS{data_type}{clamp}"
            " <{sparse_pred}, >{dest}, [{coords}], {source}, {handle}";
        dest: Reg = DEST;
        sparse_pred: Pred = inverted_pred(30), P | BindlessP => PT;
        coords: Reg = REG_A;
        source: Reg = REG_B;
        handle: Operand = REG_C, P | D => BOUND;
        raw: bool = YES, P | BindlessP => NO;
        data_type: SurfaceAtomicType = bits(36, 3), D => bits(51, 3), P | BindlessP => NO;
        /// The first coordinate counts bytes.
        byte_address: bool = bit(28), P | BindlessP => NO;
        dim: SurfaceDim = DIM;
        clamp: SurfaceClamp = CLAMP;
        unused_op: u8 = NO, P | BindlessP => bits(29, 4);
        @reserved "op" if |i| i.unused_op() != 0;
    }
}
