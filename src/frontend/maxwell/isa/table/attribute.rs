//! Inputs and outputs of the graphics stages. An attribute's `offset` is its address in bytes.

use super::prelude::*;

modifiers! {
    /// How many attribute words are moved.
    AttributeSize { B32 = 0 "", B64 = 1 ".64", B96 = 2 ".96", B128 = 3 ".128" }

    /// What `IPA` does with the interpolated value.
    IpaOp {
        Pass = 0 ".PASS",
        /// It is multiplied by `multiplier`.
        Multiply = 1 "",
        Constant = 2 ".CONSTANT",
        /// As `Multiply` or `Constant`, by the pipeline's shade model.
        ShadeControl = 3 ".SC",
    }

    /// Where in the pixel `IPA` interpolates.
    IpaLocation { Center = 0 "", Centroid = 1 ".CENTROID", Offset = 2 ".OFFSET" }

    /// The part of the internal stage buffer that `ISBERD` reads.
    IsbeRegion { Map = 0 "", Patch = 1 ".PATCH", Primitive = 2 ".PRIM", Attribute = 3 ".ATTR" }

    /// How much `ISBERD` reads.
    IsbeSize { U8 = 0 "", U16 = 1 ".U16", B32 = 2 ".32" }

    /// What `OUT` does.
    OutOp { Emit = 1 ".EMIT", Cut = 2 ".CUT", EmitThenCut = 3 ".EMIT_THEN_CUT" }

    /// What `PIXLD` reads.
    PixelQuery {
        SampleCount = 0 "", CoverageMask = 1 ".COVMASK", Covered = 2 ".COVERED", SampleOffset = 3 ".OFFSET",
        CentroidOffset = 4 ".CENTROID_OFFSET", SampleIndex = 5 ".MY_INDEX",
    }
}

impl AttributeSize {
    /// The number of words.
    pub const fn words(self) -> u8 {
        self as u8 + 1
    }
}

instructions! {
    /// loads attributes. With `index` and without `patch`, the address is one that `AL2P` made.
    Ald "ALD" {
        forms R "1110111111011";
        syntax "{output?.O}({patch=1}.P|{index=255}|.PHYS){size} {dest}, "
            "a[({index=255}{low_offset=0}RZ|{index=255}{offset:u10}|{index}<+{offset}>)]<, {vertex}>";
        dest: Reg = DEST;
        index: Reg = REG_A;
        offset: i32 = bits(20, 11).signed(11);
        /// All of `offset` that counts when there is no `index`.
        low_offset: u32 = bits(20, 10);
        vertex: Reg = REG_C;
        patch: bool = bit(31);
        output: bool = bit(32);
        size: AttributeSize = bits(47, 2);
        @reserved "offset" if |i| !i.patch() && !i.index().is_zero() && i.offset() != 0;
        @rare patch output;
    }

    /// stores attributes. With `index` and without `patch`, the address is one that `AL2P` made.
    Ast "AST" {
        forms R "1110111111110";
        syntax "({patch=1}.P|{index=255}|.PHYS){size} "
            "a[({index=255}{low_offset=0}RZ|{index=255}{offset:u10}|{index}<+{offset}>)], {source}<, {vertex}>";
        source: Reg = DEST;
        index: Reg = REG_A;
        offset: i32 = bits(20, 11).signed(11);
        /// All of `offset` that counts when there is no `index`.
        low_offset: u32 = bits(20, 10);
        /// In a geometry shader, the state that `OUT` returned.
        vertex: Reg = REG_C;
        patch: bool = bit(31);
        size: AttributeSize = bits(47, 2);
        @reserved "offset" if |i| !i.patch() && !i.index().is_zero() && i.offset() != 0;
        @rare patch;
    }

    /// the physical address of attribute `index + offset`.
    Al2p "AL2P" {
        forms R "1110111110100";
        syntax "{output?.O}{size} <{dest_pred}, >{dest}({index=255}{low_offset=0}|{index=255}, {offset:u10}|, {index}<, {offset}>)";
        dest: Reg = DEST;
        dest_pred: Pred = plain_pred(44);
        index: Reg = REG_A;
        offset: i32 = bits(20, 11).signed(11);
        /// All of `offset` that counts when there is no `index`.
        low_offset: u32 = bits(20, 10);
        output: bool = bit(32);
        size: AttributeSize = bits(47, 2);
    }

    /// interpolates a fragment's input.
    Ipa "IPA" {
        forms R "11100000";
        syntax "{indexed?.IDX}{op}{location}{saturate?.SAT} {dest}, "
            "({indexed=1}a[{index}], {multiplier}<, {sample_offset}>, {pred}"
            "|{index=255}a[{offset}], {multiplier}<, {sample_offset}><, {pred}>)";
        dest: Reg = DEST;
        /// The address is in `index`, and not in `offset`.
        indexed: bool = bit(38);
        index: Reg = REG_A;
        offset: u32 = bits(28, 10);
        multiplier: Reg = REG_B;
        sample_offset: Reg = REG_C;
        pred: Pred = pred(47);
        op: IpaOp = bits(54, 2);
        location: IpaLocation = bits(52, 2);
        saturate: bool = bit(51);
        @reserved "index" if |i| !i.indexed() && !i.index().is_zero();
        @rare indexed location saturate;
    }

    /// reads the internal stage buffer, mostly to turn a vertex's number into its handle.
    Isberd "ISBERD" {
        forms R "1110111111010";
        syntax "{output?.O}{region}{skew?.SKEW}{size} {dest}, [{a}]";
        dest: Reg = DEST;
        a: Reg = REG_A;
        skew: bool = bit(31);
        output: bool = bit(32);
        region: IsbeRegion = bits(33, 2);
        size: IsbeSize = bits(47, 2);
    }

    /// emits a vertex or ends a strip. `a` and `dest` carry the output state.
    Out "OUT" {
        forms R "1111101111100", C "1110101111100", I "1111011-11100";
        syntax "{op} {dest}, {a}, {stream}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        stream: Operand = REG_B, C => CONSTANT, I => INT20;
        op: OutOp = bits(39, 2);
    }

    /// reads the pixel's multisampling state, of sample `index + offset` where one is needed.
    Pixld "PIXLD" {
        forms R "1110111111101";
        syntax "{query} {dest}<, {dest_pred}>, [{index:address}]";
        dest: Reg = DEST;
        dest_pred: Pred = plain_pred(45);
        index: Reg = REG_A;
        offset: i32 = bits(20, 8).signed(8);
        query: PixelQuery = bits(31, 3);
    }
}
