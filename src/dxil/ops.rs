//! The table of DXIL operations: the one source of their names, declarations and rules.
//!
//! The facts are those of DirectXShaderCompiler's `hctdb.py`. Ray tracing, mesh shaders, work graphs,
//! view instancing, sampler feedback, packed bytes, the leftovers of DXBC and `WavePrefixBitCount` are left out.

use std::fmt;

use super::{DxilError, ShaderKind, ShaderModel};

/// The type that an operation's `T` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "LLVM's scalar types")]
pub enum Overload {
    Void,
    I1,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Overload {
    /// Every overload, in order.
    pub const ALL: [Self; 8] =
        [Self::Void, Self::I1, Self::I16, Self::I32, Self::I64, Self::F16, Self::F32, Self::F64];

    /// The end of a function's or a type's name.
    pub const fn suffix(self) -> &'static str {
        ["", ".i1", ".i16", ".i32", ".i64", ".f16", ".f32", ".f64"][self as usize]
    }

    /// Before 6.2, 16-bit types are only hints.
    const fn since(self) -> ShaderModel {
        if matches!(self, Self::I16 | Self::F16) { ShaderModel::V6_2 } else { ShaderModel::V6_0 }
    }
}

impl fmt::Display for Overload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.suffix().strip_prefix('.').unwrap_or("void"))
    }
}

/// The type of a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "LLVM's scalar types and the `dx.types` structures")]
pub enum Slot {
    /// The overload.
    T,
    Void,
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Handle,
    ResRet,
    CBufRet,
    TwoI32,
    I32Carry,
    FourI32,
    Dimensions,
    SamplePos,
    SplitDouble,
    Properties,
    ResBind,
}

impl Slot {
    pub(crate) const COUNT: usize = Self::ResBind as usize + 1;
}

/// What an operation's function does to memory, as its LLVM attributes say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Anything.
    Writes,
    /// Nothing: the result depends on the operands alone.
    ReadNone,
    /// It reads.
    ReadOnly,
    /// Anything, and calls may not be copied.
    NoDuplicate,
}

bitflags::bitflags! {
    /// How an operation involves other threads.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// Its result is a derivative.
        const DERIVATIVE = 1;
        /// It takes differences across a quad.
        const GRADIENT = 1 << 1;
        /// It is a wave or quad operation.
        const WAVE = 1 << 2;
        /// It orders memory or threads.
        const BARRIER = 1 << 3;
        /// Its lane operand must be the same across the quad.
        const UNIFORM_INPUTS = 1 << 4;
    }
}

/// Operations that share the function `dx.op.NAME.OVERLOAD`.
#[derive(Debug)]
pub struct Class {
    /// The middle of the function's name.
    pub name: &'static str,
    /// The parameters that follow the opcode.
    pub parameters: &'static [Slot],
    /// The result.
    pub result: Slot,
    /// The function's attributes.
    pub memory: Memory,
}

/// For each overload or each stage, the minor shader model that brings it: past the last one, if none does.
type Since = [u8; 8];

/// Each of `sets` has a bit for some overloads or stages, and the minor shader model that brings those.
const fn since(mut sets: &[(u8, u8)]) -> Since {
    let mut minors = [u8::MAX; 8];
    while let [(set, minor), rest @ ..] = sets {
        let mut bits = *set;
        while bits != 0 {
            minors[bits.trailing_zeros() as usize] = *minor;
            bits &= bits - 1;
        }
        sets = rest;
    }
    minors
}

/// All that is known about one operation.
#[derive(Debug)]
pub struct OpInfo {
    /// The first argument of its calls.
    pub opcode: u32,
    /// Its function.
    pub class: &'static Class,
    /// How it involves other threads.
    pub traits: Traits,
    first_minor: u8,
    last_minor: u8,
    overloads: Since,
    stages: Since,
}

impl Op {
    /// The operation's row of the table.
    pub const fn info(self) -> &'static OpInfo {
        &TABLE[self as usize]
    }

    /// The lowest shader model that has this overload in this stage, if any does.
    pub fn since(self, overload: Overload, stage: ShaderKind) -> Option<ShaderModel> {
        let info = self.info();
        let minor = info.overloads[overload as usize].max(info.stages[stage as usize]);
        ShaderModel::from_minor(minor.max(info.first_minor)).map(|model| model.max(overload.since()))
    }

    /// Whether a shader of exactly this model may use the operation.
    pub fn is_valid(self, overload: Overload, stage: ShaderKind, model: ShaderModel) -> bool {
        self.since(overload, stage).is_some_and(|since| since <= model)
            && model.minor() <= self.info().last_minor
    }

    /// The lowest shader model that serves.
    ///
    /// # Errors
    /// If none up to `highest` does.
    pub fn require(
        self,
        overload: Overload,
        stage: ShaderKind,
        highest: ShaderModel,
    ) -> Result<ShaderModel, DxilError> {
        match self.since(overload, stage) {
            Some(model) if model <= highest => Ok(model),
            needs => Err(DxilError::InvalidOperation { op: self, overload, stage, highest, needs }),
        }
    }
}

const VOID: u8 = 1 << Overload::Void as u8;
const I1: u8 = 1 << Overload::I1 as u8;
const I16: u8 = 1 << Overload::I16 as u8;
const I32: u8 = 1 << Overload::I32 as u8;
const I64: u8 = 1 << Overload::I64 as u8;
const F16: u8 = 1 << Overload::F16 as u8;
const F32: u8 = 1 << Overload::F32 as u8;
const F64: u8 = 1 << Overload::F64 as u8;
const INTS: u8 = I16 | I32 | I64;
const FLOATS: u8 = F16 | F32 | F64;
const ANY: u8 = I1 | INTS | FLOATS;

const PS: u8 = 1 << ShaderKind::Pixel as u8;
const VS: u8 = 1 << ShaderKind::Vertex as u8;
const GS: u8 = 1 << ShaderKind::Geometry as u8;
const HS: u8 = 1 << ShaderKind::Hull as u8;
const DS: u8 = 1 << ShaderKind::Domain as u8;
const CS: u8 = 1 << ShaderKind::Compute as u8;
const ALL: u8 = PS | VS | GS | HS | DS | CS;

macro_rules! operations {
    ($($class:ident($($parameter:ident)*) -> $result:ident, $memory:ident {
        $($opcode:literal $op:ident $first:literal..=$last:literal
            [$($overload:ident $(@$overload_since:literal)?)*]
            [$($stage:ident $(@$stage_since:literal)?)*] $($trait:ident)*;)*
    })*) => {
        /// A DXIL operation, by the name that DXIL's specification gives it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op {
            $($(#[doc = concat!("Opcode ", $opcode, ", of the class `", stringify!($class), "`.")] $op,)*)*
        }

        impl Op {
            /// Every operation of the table.
            pub const ALL: &[Self] = &[$($(Self::$op,)*)*];
        }

        #[allow(non_upper_case_globals)]
        mod classes {
            use super::{Class, Memory, Slot};
            $(pub(super) static $class: Class = Class {
                name: stringify!($class),
                parameters: &[$(Slot::$parameter),*],
                result: Slot::$result,
                memory: Memory::$memory,
            };)*
        }

        static TABLE: [OpInfo; Op::ALL.len()] = [$($(OpInfo {
            opcode: $opcode,
            class: &classes::$class,
            traits: Traits::empty()$(.union(Traits::$trait))*,
            first_minor: $first,
            last_minor: $last,
            overloads: since(&[$(($overload, 0 $(+ $overload_since)?)),*]),
            stages: since(&[$(($stage, 0 $(+ $stage_since)?)),*]),
        },)*)*];
    };
}

// class(parameters) -> result, attributes {
//     opcode name first..=last minor shader model [overloads] [stages] traits;
// }
// `@N` marks an overload or a stage that came later than the operation, with shader model 6.N.
operations! {
    loadInput(I32 I32 I8 I32) -> T, ReadNone { 4 LoadInput 0..=8 [F16 F32 I16 I32] [ALL]; }
    storeOutput(I32 I32 I8 T) -> Void, Writes { 5 StoreOutput 0..=8 [F16 F32 I16 I32] [ALL]; }
    unary(T) -> T, ReadNone {
        6 FAbs 0..=8 [FLOATS] [ALL];
        7 Saturate 0..=8 [FLOATS] [ALL];
        12 Cos 0..=8 [F16 F32] [ALL];
        13 Sin 0..=8 [F16 F32] [ALL];
        14 Tan 0..=8 [F16 F32] [ALL];
        15 Acos 0..=8 [F16 F32] [ALL];
        16 Asin 0..=8 [F16 F32] [ALL];
        17 Atan 0..=8 [F16 F32] [ALL];
        18 Hcos 0..=8 [F16 F32] [ALL];
        19 Hsin 0..=8 [F16 F32] [ALL];
        20 Htan 0..=8 [F16 F32] [ALL];
        21 Exp 0..=8 [F16 F32] [ALL];
        22 Frc 0..=8 [F16 F32] [ALL];
        23 Log 0..=8 [F16 F32] [ALL];
        24 Sqrt 0..=8 [F16 F32] [ALL];
        25 Rsqrt 0..=8 [F16 F32] [ALL];
        26 RoundNe 0..=8 [F16 F32] [ALL];
        27 RoundNi 0..=8 [F16 F32] [ALL];
        28 RoundPi 0..=8 [F16 F32] [ALL];
        29 RoundZ 0..=8 [F16 F32] [ALL];
        30 Bfrev 0..=8 [INTS] [ALL];
        83 DerivCoarseX 0..=8 [F16 F32] [PS CS@6] DERIVATIVE GRADIENT;
        84 DerivCoarseY 0..=8 [F16 F32] [PS CS@6] DERIVATIVE GRADIENT;
        85 DerivFineX 0..=8 [F16 F32] [PS CS@6] DERIVATIVE GRADIENT;
        86 DerivFineY 0..=8 [F16 F32] [PS CS@6] DERIVATIVE GRADIENT;
    }
    isSpecialFloat(T) -> I1, ReadNone {
        8 IsNaN 0..=8 [F16 F32] [ALL];
        9 IsInf 0..=8 [F16 F32] [ALL];
        10 IsFinite 0..=8 [F16 F32] [ALL];
    }
    unaryBits(T) -> I32, ReadNone {
        31 Countbits 0..=8 [INTS] [ALL];
        32 FirstbitLo 0..=8 [INTS] [ALL];
        33 FirstbitHi 0..=8 [INTS] [ALL];
        34 FirstbitSHi 0..=8 [INTS] [ALL];
    }
    binary(T T) -> T, ReadNone {
        35 FMax 0..=8 [FLOATS] [ALL];
        36 FMin 0..=8 [FLOATS] [ALL];
        37 IMax 0..=8 [INTS] [ALL];
        38 IMin 0..=8 [INTS] [ALL];
        39 UMax 0..=8 [INTS] [ALL];
        40 UMin 0..=8 [INTS] [ALL];
    }
    binaryWithTwoOuts(T T) -> TwoI32, ReadNone {
        41 IMul 0..=8 [I32] [ALL];
        42 UMul 0..=8 [I32] [ALL];
        43 UDiv 0..=8 [I32] [ALL];
    }
    binaryWithCarryOrBorrow(T T) -> I32Carry, ReadNone {
        44 UAddc 0..=8 [I32] [ALL];
        45 USubb 0..=8 [I32] [ALL];
    }
    tertiary(T T T) -> T, ReadNone {
        46 FMad 0..=8 [FLOATS] [ALL];
        47 Fma 0..=8 [F64] [ALL];
        48 IMad 0..=8 [INTS] [ALL];
        49 UMad 0..=8 [INTS] [ALL];
        50 Msad 0..=8 [I32 I64] [ALL];
        51 Ibfe 0..=8 [I32 I64] [ALL];
        52 Ubfe 0..=8 [I32 I64] [ALL];
    }
    quaternary(T T T T) -> T, ReadNone { 53 Bfi 0..=8 [I32] [ALL]; }
    dot2(T T T T) -> T, ReadNone { 54 Dot2 0..=8 [F16 F32] [ALL]; }
    dot3(T T T T T T) -> T, ReadNone { 55 Dot3 0..=8 [F16 F32] [ALL]; }
    dot4(T T T T T T T T) -> T, ReadNone { 56 Dot4 0..=8 [F16 F32] [ALL]; }
    createHandle(I8 I32 I32 I1) -> Handle, ReadOnly { 57 CreateHandle 0..=5 [VOID] [ALL]; }
    cbufferLoadLegacy(Handle I32) -> CBufRet, ReadOnly { 59 CBufferLoadLegacy 0..=8 [FLOATS INTS] [ALL]; }
    sample(Handle Handle F32 F32 F32 F32 I32 I32 I32 F32) -> ResRet, ReadOnly {
        60 Sample 0..=8 [F16 F32 I16@7 I32@7] [PS CS@6] GRADIENT;
    }
    sampleBias(Handle Handle F32 F32 F32 F32 I32 I32 I32 F32 F32) -> ResRet, ReadOnly {
        61 SampleBias 0..=8 [F16 F32 I16@7 I32@7] [PS CS@6] GRADIENT;
    }
    sampleLevel(Handle Handle F32 F32 F32 F32 I32 I32 I32 F32) -> ResRet, ReadOnly {
        62 SampleLevel 0..=8 [F16 F32 I16@7 I32@7] [ALL];
    }
    sampleGrad(Handle Handle F32 F32 F32 F32 I32 I32 I32 F32 F32 F32 F32 F32 F32 F32) -> ResRet, ReadOnly {
        63 SampleGrad 0..=8 [F16 F32 I16@7 I32@7] [ALL];
    }
    sampleCmp(Handle Handle F32 F32 F32 F32 I32 I32 I32 F32 F32) -> ResRet, ReadOnly {
        64 SampleCmp 0..=8 [F16 F32] [PS CS@6] GRADIENT;
    }
    sampleCmpLevelZero(Handle Handle F32 F32 F32 F32 I32 I32 I32 F32) -> ResRet, ReadOnly {
        65 SampleCmpLevelZero 0..=8 [F16 F32] [ALL];
    }
    textureLoad(Handle I32 I32 I32 I32 I32 I32 I32) -> ResRet, ReadOnly {
        66 TextureLoad 0..=8 [F16 F32 I16 I32] [ALL];
    }
    textureStore(Handle I32 I32 I32 T T T T I8) -> Void, Writes {
        67 TextureStore 0..=8 [F16 F32 I16 I32] [ALL];
    }
    bufferLoad(Handle I32 I32) -> ResRet, ReadOnly { 68 BufferLoad 0..=8 [F16 F32 I16 I32] [ALL]; }
    bufferStore(Handle I32 I32 T T T T I8) -> Void, Writes { 69 BufferStore 0..=8 [F16 F32 I16 I32] [ALL]; }
    bufferUpdateCounter(Handle I8) -> I32, Writes { 70 BufferUpdateCounter 0..=8 [VOID] [ALL]; }
    checkAccessFullyMapped(I32) -> I1, ReadOnly { 71 CheckAccessFullyMapped 0..=8 [I32] [ALL]; }
    getDimensions(Handle I32) -> Dimensions, ReadOnly { 72 GetDimensions 0..=8 [VOID] [ALL]; }
    textureGather(Handle Handle F32 F32 F32 F32 I32 I32 I32) -> ResRet, ReadOnly {
        73 TextureGather 0..=8 [F16 F32 I16 I32] [ALL];
    }
    textureGatherCmp(Handle Handle F32 F32 F32 F32 I32 I32 I32 F32) -> ResRet, ReadOnly {
        74 TextureGatherCmp 0..=8 [F16 F32 I16 I32] [ALL];
    }
    texture2DMSGetSamplePosition(Handle I32) -> SamplePos, ReadOnly {
        75 Texture2DMSGetSamplePosition 0..=8 [VOID] [ALL];
    }
    renderTargetGetSamplePosition(I32) -> SamplePos, ReadOnly {
        76 RenderTargetGetSamplePosition 0..=8 [VOID] [PS];
    }
    renderTargetGetSampleCount() -> I32, ReadOnly { 77 RenderTargetGetSampleCount 0..=8 [VOID] [PS]; }
    atomicBinOp(Handle I32 I32 I32 I32 T) -> T, Writes { 78 AtomicBinOp 0..=8 [I32 I64@6] [ALL]; }
    atomicCompareExchange(Handle I32 I32 I32 T T) -> T, Writes {
        79 AtomicCompareExchange 0..=8 [I32 I64@6] [ALL];
    }
    barrier(I32) -> Void, NoDuplicate { 80 Barrier 0..=8 [VOID] [ALL] BARRIER; }
    calculateLOD(Handle Handle F32 F32 F32 I1) -> F32, ReadOnly {
        81 CalculateLOD 0..=8 [F32] [PS CS@6] GRADIENT;
    }
    discard(I1) -> Void, Writes { 82 Discard 0..=8 [VOID] [PS]; }
    evalSnapped(I32 I32 I8 I32 I32) -> T, ReadNone { 87 EvalSnapped 0..=8 [F16 F32] [PS]; }
    evalSampleIndex(I32 I32 I8 I32) -> T, ReadNone { 88 EvalSampleIndex 0..=8 [F16 F32] [PS]; }
    evalCentroid(I32 I32 I8) -> T, ReadNone { 89 EvalCentroid 0..=8 [F16 F32] [PS]; }
    sampleIndex() -> I32, ReadNone { 90 SampleIndex 0..=8 [I32] [PS]; }
    coverage() -> I32, ReadNone { 91 Coverage 0..=8 [I32] [PS]; }
    innerCoverage() -> I32, ReadNone { 92 InnerCoverage 0..=8 [I32] [PS]; }
    threadId(I32) -> I32, ReadNone { 93 ThreadId 0..=8 [I32] [CS]; }
    groupId(I32) -> I32, ReadNone { 94 GroupId 0..=8 [I32] [CS]; }
    threadIdInGroup(I32) -> I32, ReadNone { 95 ThreadIdInGroup 0..=8 [I32] [CS]; }
    flattenedThreadIdInGroup() -> I32, ReadNone { 96 FlattenedThreadIdInGroup 0..=8 [I32] [CS]; }
    emitStream(I8) -> Void, Writes { 97 EmitStream 0..=8 [VOID] [GS]; }
    cutStream(I8) -> Void, Writes { 98 CutStream 0..=8 [VOID] [GS]; }
    emitThenCutStream(I8) -> Void, Writes { 99 EmitThenCutStream 0..=8 [VOID] [GS]; }
    gsInstanceID() -> I32, ReadNone { 100 GSInstanceID 0..=8 [I32] [GS]; }
    makeDouble(I32 I32) -> F64, ReadNone { 101 MakeDouble 0..=8 [F64] [ALL]; }
    splitDouble(F64) -> SplitDouble, ReadNone { 102 SplitDouble 0..=8 [F64] [ALL]; }
    loadOutputControlPoint(I32 I32 I8 I32) -> T, ReadNone {
        103 LoadOutputControlPoint 0..=8 [F16 F32 I16 I32] [HS DS];
    }
    loadPatchConstant(I32 I32 I8) -> T, ReadNone { 104 LoadPatchConstant 0..=8 [F16 F32 I16 I32] [HS DS]; }
    domainLocation(I8) -> F32, ReadNone { 105 DomainLocation 0..=8 [F32] [DS]; }
    storePatchConstant(I32 I32 I8 T) -> Void, Writes { 106 StorePatchConstant 0..=8 [F16 F32 I16 I32] [HS]; }
    outputControlPointID() -> I32, ReadNone { 107 OutputControlPointID 0..=8 [I32] [HS]; }
    primitiveID() -> I32, ReadNone { 108 PrimitiveID 0..=8 [I32] [HS DS GS]; }
    waveIsFirstLane() -> I1, Writes { 110 WaveIsFirstLane 0..=8 [VOID] [ALL] WAVE; }
    waveGetLaneIndex() -> I32, ReadOnly { 111 WaveGetLaneIndex 0..=8 [VOID] [ALL] WAVE; }
    waveGetLaneCount() -> I32, ReadNone { 112 WaveGetLaneCount 0..=8 [VOID] [ALL] WAVE; }
    waveAnyTrue(I1) -> I1, Writes { 113 WaveAnyTrue 0..=8 [VOID] [ALL] WAVE; }
    waveAllTrue(I1) -> I1, Writes { 114 WaveAllTrue 0..=8 [VOID] [ALL] WAVE; }
    waveActiveAllEqual(T) -> I1, Writes { 115 WaveActiveAllEqual 0..=8 [ANY] [ALL] WAVE; }
    waveActiveBallot(I1) -> FourI32, Writes { 116 WaveActiveBallot 0..=8 [VOID] [ALL] WAVE; }
    waveReadLaneAt(T I32) -> T, Writes { 117 WaveReadLaneAt 0..=8 [ANY] [ALL] WAVE; }
    waveReadLaneFirst(T) -> T, Writes { 118 WaveReadLaneFirst 0..=8 [ANY] [ALL] WAVE; }
    waveActiveOp(T I8 I8) -> T, Writes { 119 WaveActiveOp 0..=8 [ANY] [ALL] WAVE; }
    waveActiveBit(T I8) -> T, Writes { 120 WaveActiveBit 0..=8 [INTS] [ALL] WAVE; }
    wavePrefixOp(T I8 I8) -> T, Writes { 121 WavePrefixOp 0..=8 [FLOATS INTS] [ALL] WAVE; }
    quadReadLaneAt(T I32) -> T, Writes { 122 QuadReadLaneAt 0..=8 [ANY] [PS CS] WAVE UNIFORM_INPUTS; }
    quadOp(T I8) -> T, Writes { 123 QuadOp 0..=8 [FLOATS INTS] [PS CS] WAVE; }
    bitcastI16toF16(I16) -> F16, ReadNone { 124 BitcastI16toF16 2..=8 [VOID] [ALL]; }
    bitcastF16toI16(F16) -> I16, ReadNone { 125 BitcastF16toI16 2..=8 [VOID] [ALL]; }
    bitcastI32toF32(I32) -> F32, ReadNone { 126 BitcastI32toF32 0..=8 [VOID] [ALL]; }
    bitcastF32toI32(F32) -> I32, ReadNone { 127 BitcastF32toI32 0..=8 [VOID] [ALL]; }
    bitcastI64toF64(I64) -> F64, ReadNone { 128 BitcastI64toF64 0..=8 [VOID] [ALL]; }
    bitcastF64toI64(F64) -> I64, ReadNone { 129 BitcastF64toI64 0..=8 [VOID] [ALL]; }
    legacyF32ToF16(F32) -> I32, ReadNone { 130 LegacyF32ToF16 0..=8 [VOID] [ALL]; }
    legacyF16ToF32(I32) -> F32, ReadNone { 131 LegacyF16ToF32 0..=8 [VOID] [ALL]; }
    legacyDoubleToFloat(F64) -> F32, ReadNone { 132 LegacyDoubleToFloat 0..=8 [VOID] [ALL]; }
    legacyDoubleToSInt32(F64) -> I32, ReadNone { 133 LegacyDoubleToSInt32 0..=8 [VOID] [ALL]; }
    legacyDoubleToUInt32(F64) -> I32, ReadNone { 134 LegacyDoubleToUInt32 0..=8 [VOID] [ALL]; }
    waveAllOp(I1) -> I32, Writes { 135 WaveAllBitCount 0..=8 [VOID] [ALL] WAVE; }
    attributeAtVertex(I32 I32 I8 I8) -> T, ReadNone { 137 AttributeAtVertex 1..=8 [F16 F32 I32 I16] [PS]; }
    rawBufferLoad(Handle I32 I32 I8 I32) -> ResRet, ReadOnly {
        139 RawBufferLoad 2..=8 [F16 F32 I16 I32 F64@3 I64@3] [ALL];
    }
    rawBufferStore(Handle I32 I32 T T T T I8 I32) -> Void, Writes {
        140 RawBufferStore 2..=8 [F16 F32 I16 I32 F64@3 I64@3] [ALL];
    }
    dot2AddHalf(T F16 F16 F16 F16) -> T, ReadNone { 162 Dot2AddHalf 4..=8 [F32] [ALL]; }
    dot4AddPacked(I32 I32 I32) -> I32, ReadNone {
        163 Dot4AddI8Packed 4..=8 [I32] [ALL];
        164 Dot4AddU8Packed 4..=8 [I32] [ALL];
    }
    waveMatch(T) -> FourI32, Writes { 165 WaveMatch 5..=8 [FLOATS INTS] [ALL] WAVE; }
    waveMultiPrefixOp(T I32 I32 I32 I32 I8 I8) -> T, Writes {
        166 WaveMultiPrefixOp 5..=8 [FLOATS INTS] [ALL] WAVE;
    }
    waveMultiPrefixBitCount(I1 I32 I32 I32 I32) -> I32, Writes {
        167 WaveMultiPrefixBitCount 5..=8 [VOID] [ALL] WAVE;
    }
    annotateHandle(Handle Properties) -> Handle, ReadNone { 216 AnnotateHandle 6..=8 [VOID] [ALL]; }
    createHandleFromBinding(ResBind I32 I1) -> Handle, ReadNone {
        217 CreateHandleFromBinding 6..=8 [VOID] [ALL];
    }
    createHandleFromHeap(I32 I1 I1) -> Handle, ReadNone { 218 CreateHandleFromHeap 6..=8 [VOID] [ALL]; }
    isHelperLane() -> I1, ReadOnly { 221 IsHelperLane 6..=8 [I1] [ALL]; }
    quadVote(I1 I8) -> I1, Writes { 222 QuadVote 7..=8 [I1] [PS CS] WAVE; }
    textureGatherRaw(Handle Handle F32 F32 F32 F32 I32 I32) -> ResRet, ReadOnly {
        223 TextureGatherRaw 7..=8 [INTS] [ALL];
    }
    sampleCmpLevel(Handle Handle F32 F32 F32 F32 I32 I32 I32 F32 F32) -> ResRet, ReadOnly {
        224 SampleCmpLevel 7..=8 [F16 F32] [ALL];
    }
    textureStoreSample(Handle I32 I32 I32 T T T T I8 I32) -> Void, Writes {
        225 TextureStoreSample 7..=8 [F16 F32 I16 I32] [ALL];
    }
    barrierByMemoryType(I32 I32) -> Void, NoDuplicate { 244 BarrierByMemoryType 8..=8 [VOID] [ALL] BARRIER; }
    sampleCmpGrad(Handle Handle F32 F32 F32 F32 I32 I32 I32 F32 F32 F32 F32 F32 F32 F32 F32) -> ResRet, ReadOnly {
        254 SampleCmpGrad 8..=8 [F16 F32] [ALL];
    }
    sampleCmpBias(Handle Handle F32 F32 F32 F32 I32 I32 I32 F32 F32 F32) -> ResRet, ReadOnly {
        255 SampleCmpBias 8..=8 [F16 F32] [PS CS@6] GRADIENT;
    }
    startVertexLocation() -> I32, ReadNone { 256 StartVertexLocation 8..=8 [I32] [VS]; }
    startInstanceLocation() -> I32, ReadNone { 257 StartInstanceLocation 8..=8 [I32] [VS]; }
}
