//! Loads, stores and atomics. An address is `base + offset` in bytes, and `wide` (`.E`) makes `base` a pair.

use super::prelude::*;

modifiers! {
    /// How much an access moves, and how a narrow load is extended.
    AccessSize {
        U8 = 0 ".U8", S8 = 1 ".S8", U16 = 2 ".U16", S16 = 3 ".S16", B32 = 4 "", B64 = 5 ".64", B128 = 6 ".128",
        /// As `B128`, with a promise that neighbouring threads share the address.
        Uniform128 = 7 ".U.128",
    }

    /// Which caches may serve a load.
    LoadCache { All = 0 "", Global = 1 ".CG", Invariant = 2 ".CI", Volatile = 3 ".CV" }

    /// Which caches may serve a load of local memory.
    LocalCache { All = 0 "", LastUse = 1 ".LU", Invariant = 2 ".CI", Volatile = 3 ".CV" }

    /// Which caches keep a store.
    StoreCache { WriteBack = 0 "", Global = 1 ".CG", Streaming = 2 ".CS", WriteThrough = 3 ".WT" }

    /// How `LDC` finds its buffer.
    ConstantMode {
        /// The instruction names it.
        Fixed = 0 "",
        /// The bits of `base + offset` from 16 up are added to the slot.
        Linear = 1 ".IL",
        /// The high half of `base` is added to the slot, and its low half to the offset.
        Segmented = 2 ".IS",
        /// As `Segmented`, and slots above 13 read as zero.
        SegmentedLimited = 3 ".ISL",
    }

    /// What an atomic does.
    AtomicOp {
        Add = 0 ".ADD", Min = 1 ".MIN", Max = 2 ".MAX",
        /// `old >= value ? 0 : old + 1`.
        Inc = 3 ".INC",
        /// `old == 0 || old > value ? value : old - 1`.
        Dec = 4 ".DEC",
        And = 5 ".AND", Or = 6 ".OR", Xor = 7 ".XOR", Exchange = 8 ".EXCH", SafeAdd = 10 ".SAFEADD",
    }

    /// The type of an atomic on global memory.
    AtomicType { U32 = 0 "", S32 = 1 ".S32", U64 = 2 ".U64", F32 = 3 ".F32.FTZ.RN", F16x2 = 4 ".F16x2.FTZ.RN", S64 = 5 ".S64" }

    /// The type of an atomic on shared memory.
    SharedAtomicType { U32 = 0 "", S32 = 1 ".S32", U64 = 2 ".U64", S64 = 3 ".S64" }

    /// Which operands of a compare-and-swap are in registers, from `source` up. The other is zero.
    SwapSources { Both = 0 "", Comparand = 1 "", Replacement = 2 "" }

    /// What a compare-and-swap on shared memory returns.
    SwapResult {
        /// 1 if it stored, or else 0.
        Stored = 0 ".CAST",
        /// As `Stored`, but it may fail for all but one of the threads that use a bank.
        StoredOrRetry = 1 ".CAST.SPIN",
        OldValue = 2 ".CAS",
    }

    /// The threads to which a memory barrier orders accesses.
    MemoryScope { Block = 0 ".CTA", Device = 1 ".GL", System = 2 ".SYS", Channel = 3 ".VC" }

    /// The caches that a memory barrier invalidates.
    Invalidation { None = 0 "", Data = 1 ".IVALLD", Texture = 2 ".IVALLT", Both = 3 ".IVALLTD" }

    /// The cache that `CCTL` acts on.
    Cache { Data = 0 "", Uniform = 1 ".U", Constant = 2 ".C", Instruction = 3 ".I", CallStack = 4 ".CRS" }

    /// What a cache control instruction does.
    CacheOp {
        Query = 0 ".QRY1", Prefetch1 = 1 ".PF1", Prefetch1_5 = 2 ".PF1.5", Prefetch2 = 3 ".PF2", WriteBack = 4 ".WB",
        Invalidate = 5 ".IV", InvalidateAll = 6 ".IVALL", Reset = 7 ".RS", ResetLookaside = 9 ".RSLB",
    }

    /// What `CCTLT` invalidates.
    TextureCacheOp { All = 0 ".IVALL", Header = 1 ".IVTH" }
}

impl AccessSize {
    /// The size in bytes.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::U8 | Self::S8 => 1,
            Self::U16 | Self::S16 => 2,
            Self::B32 => 4,
            Self::B64 => 8,
            Self::B128 | Self::Uniform128 => 16,
        }
    }

    /// The number of registers that the access fills or reads.
    pub const fn words(self) -> u8 {
        self.bytes().div_ceil(4) as u8
    }

    /// Whether a load is extended with its sign.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16)
    }
}

impl SwapSources {
    /// The registers of the value that is expected, and of the one that replaces it.
    pub const fn registers(self, source: Reg, is_64: bool) -> [Reg; 2] {
        match self {
            Self::Both => [source, source.offset(1 + is_64 as u8)],
            Self::Comparand => [source, Reg::ZERO],
            Self::Replacement => [Reg::ZERO, source],
        }
    }

    /// Whether the replacement should be in a register, but `RZ` stands in its place.
    const fn overrun(self, source: Reg, is_64: bool) -> bool {
        !matches!(self, Self::Comparand) && self.registers(source, is_64)[1].is_zero()
    }
}

const OFFSET20: Bits = bits(28, 20).signed(20);
const OFFSET24: Bits = bits(20, 24).signed(24);
const OFFSET32: Bits = bits(20, 32);
const WORD_OFFSET22: Bits = fixed(0).and(30, 22, 2).signed(24);
const SIZE: Bits = bits(48, 3);

instructions! {
    /// loads from a constant buffer.
    Ldc "LDC" {
        forms R "1110111110010";
        syntax "{size}{mode} {dest}, c[{slot}][({base=255}{offset}|{base}<+{offset}>)]";
        dest: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = bits(20, 16).signed(16);
        slot: u8 = bits(36, 5);
        mode: ConstantMode = bits(44, 2);
        size: AccessSize = SIZE;
        @reserved "size" if |i| i.size().bytes() == 16;
    }

    /// loads from global memory.
    Ldg "LDG" {
        forms R "1110111011010", Sparse "1110111011001";
        syntax "{wide?.E}{cache}{size} ({form=R}|{form=Sparse}{sparse_pred}, ){dest}, [{base:address}]";
        dest: Reg = DEST;
        /// Set if the page is not mapped.
        sparse_pred: Pred = PT, Sparse => inverted_pred(41);
        base: Reg = REG_A;
        offset: i32 = OFFSET24, Sparse => bits(20, 20).signed(20);
        wide: bool = bit(45);
        cache: LoadCache = bits(46, 2);
        size: AccessSize = SIZE;
    }

    /// stores to global memory.
    Stg "STG" {
        forms R "1110111011011";
        syntax "{wide?.E}{cache}{size} [{base:address}], {source}";
        source: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = OFFSET24;
        wide: bool = bit(45);
        cache: StoreCache = bits(46, 2);
        size: AccessSize = SIZE;
        @reserved "size" if |i| i.size() == AccessSize::Uniform128;
    }

    /// loads from the thread's own memory.
    Ldl "LDL" {
        forms R "1110111101000";
        syntax "{cache}{size} {dest}, [{base:address}]";
        dest: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = OFFSET24;
        cache: LocalCache = bits(44, 2);
        size: AccessSize = SIZE;
        @reserved "size" if |i| i.size() == AccessSize::Uniform128;
    }

    /// stores to the thread's own memory.
    Stl "STL" {
        forms R "1110111101010";
        syntax "{cache}{size} [{base:address}], {source}";
        source: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = OFFSET24;
        cache: StoreCache = bits(44, 2);
        size: AccessSize = SIZE;
        @reserved "size" if |i| i.size() == AccessSize::Uniform128;
    }

    /// loads from the block's shared memory.
    Lds "LDS" {
        forms R "1110111101001";
        syntax "({uniform=1}.U({size=4}.32|{size})|{size}) {dest}, [{base:address}]";
        dest: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = OFFSET24;
        uniform: bool = bit(44);
        size: AccessSize = SIZE;
        @reserved "size" if |i| i.size() == AccessSize::Uniform128;
    }

    /// stores to the block's shared memory.
    Sts "STS" {
        forms R "1110111101011";
        syntax "{size} [{base:address}], {source}";
        source: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = OFFSET24;
        size: AccessSize = SIZE;
        @reserved "size" if |i| i.size() == AccessSize::Uniform128;
    }

    /// loads from a generic address: global memory, or the shared or local window in it.
    Ld "LD" {
        forms R "100";
        syntax "{wide?.E}{cache}{size} {dest}, [{base:address}]<, {not_shared}>";
        dest: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = OFFSET32;
        /// What `LEA` found out about the address.
        not_shared: Pred = plain_pred(58);
        wide: bool = bit(52);
        cache: LoadCache = bits(56, 2);
        size: AccessSize = bits(53, 3);
    }

    /// stores to a generic address.
    St "ST" {
        forms R "101";
        syntax "{wide?.E}{cache}{size} [{base:address}], {source}<, {not_shared}>";
        source: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = OFFSET32;
        /// What `LEA` found out about the address.
        not_shared: Pred = plain_pred(58);
        wide: bool = bit(52);
        cache: StoreCache = bits(56, 2);
        size: AccessSize = bits(53, 3);
        @reserved "size" if |i| i.size() == AccessSize::Uniform128;
    }

    /// an atomic on global memory.
    Atom "ATOM" {
        forms R "11101101", Sparse "111011100110";
        syntax "{wide?.E}{op}{data_type} ({form=R}|{form=Sparse}{sparse_pred}, ){dest}, [{base:address}], {source}";
        dest: Reg = DEST;
        /// Set if the page is not mapped.
        sparse_pred: Pred = PT, Sparse => inverted_pred(41);
        base: Reg = REG_A;
        offset: i32 = OFFSET20, Sparse => NO;
        source: Reg = REG_B;
        wide: bool = bit(48);
        op: AtomicOp = bits(52, 4), Sparse => bits(44, 4);
        data_type: AtomicType = bits(49, 3);
        sparse: bool = NO, Sparse => YES;
        @reserved "base" if |i| i.sparse() && i.base().is_zero();
    }

    /// compare-and-swap on global memory.
    AtomCas "ATOM" {
        forms R "111011101111", Sparse "111011100111";
        syntax "{wide?.E}.CAS{is_64?.64} ({form=R}|{form=Sparse}{sparse_pred}, ){dest}, [{base:address}], "
            "({sources=1}{source}, RZ|{sources=2}RZ, {source}|{is_64=0}{source}, {source:+1}|{source}, {source:+2})";
        dest: Reg = DEST;
        /// Set if the page is not mapped.
        sparse_pred: Pred = PT, Sparse => inverted_pred(41);
        base: Reg = REG_A;
        offset: i32 = OFFSET20, Sparse => NO;
        source: Reg = REG_B;
        sources: SwapSources = bits(50, 2);
        wide: bool = bit(48);
        is_64: bool = bit(49);
        sparse: bool = NO, Sparse => YES;
        @reserved "base" if |i| i.sparse() && i.base().is_zero();
        @reserved "source" if |i| i.sources().overrun(i.source(), i.is_64());
    }

    /// an atomic on global memory that returns nothing.
    Red "RED" {
        forms R "1110101111111";
        syntax "{wide?.E}{op}{data_type} [{base:address}], {source}";
        source: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = OFFSET20;
        wide: bool = bit(48);
        op: AtomicOp = bits(23, 3);
        data_type: AtomicType = bits(20, 3);
    }

    /// an atomic on shared memory.
    Atoms "ATOMS" {
        forms R "11101100";
        syntax "{op}{data_type} {dest}, [{base:address}], {source}";
        dest: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = WORD_OFFSET22;
        source: Reg = REG_B;
        op: AtomicOp = bits(52, 4);
        data_type: SharedAtomicType = bits(28, 2);
        @reserved "op" if |i| i.op() == AtomicOp::SafeAdd;
    }

    /// compare-and-swap on shared memory.
    AtomsCas "ATOMS" {
        forms Cast "1110111000", Cas "11101110010";
        syntax "{result}{is_64?.64} {dest}, [{base:address}], "
            "({sources=1}{source}, RZ|{sources=2}RZ, {source}|{is_64=0}{source}, {source:+1}|{source}, {source:+2})";
        dest: Reg = DEST;
        base: Reg = REG_A;
        offset: i32 = WORD_OFFSET22;
        source: Reg = REG_B;
        sources: SwapSources = bits(28, 2);
        result: SwapResult = bits(53, 2);
        is_64: bool = bit(52);
        @reserved "source" if |i| i.sources().overrun(i.source(), i.is_64());
    }

    /// orders this thread's accesses.
    Membar "MEMBAR" {
        forms R "1110111110011";
        syntax "{scope}{invalidation}";
        scope: MemoryScope = bits(8, 2);
        invalidation: Invalidation = bits(0, 2);
    }

    /// controls the caches of global memory.
    Cctl "CCTL" {
        forms R "11101111011";
        syntax "{wide?.E}{cache}{op}({op=6}{base=255}{offset=0}|{op=0}[{base:address}]| [{base:address}])";
        base: Reg = REG_A;
        offset: i32 = fixed(0).and(22, 30, 2);
        wide: bool = bit(52);
        cache: Cache = bits(4, 3);
        op: CacheOp = bits(0, 4);
        @reserved "base" if |i| i.op() == CacheOp::InvalidateAll && (!i.base().is_zero() || i.offset() != 0);
    }

    /// controls the cache of local memory.
    Cctll "CCTLL" {
        forms R "1110111110000";
        syntax "{op}({op=6}{base=255}{offset=0}| [{base:address}])";
        base: Reg = REG_A;
        offset: i32 = fixed(0).and(22, 22, 2).signed(24);
        cache: Cache = bits(4, 2);
        op: CacheOp = bits(0, 4);
        @reserved "base" if |i| i.op() == CacheOp::InvalidateAll && (!i.base().is_zero() || i.offset() != 0);
        @reserved "cache" if |i| i.cache() != Cache::Data;
        @reserved "op" if |i| i.op() == CacheOp::Query;
    }

    /// invalidates the texture cache.
    Cctlt "CCTLT" {
        forms Bound "1110101111110", Bindless "1110101111101";
        syntax "{op}({op=0}{form=Bound}| {handle})";
        handle: Operand = immediate(bits(36, 13)), Bindless => REG_C;
        op: TextureCacheOp = bits(0, 2);
        @reserved "handle" if |i| i.op() == TextureCacheOp::All && i.handle() != Operand::Immediate(0);
    }
}
