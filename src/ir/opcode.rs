//! The one table of opcodes. The enum, the builder's methods, the type checks and the text form come from it.
//!
//! A row reads `Name method(operand: TYPES, ...) [immediate: Type] -> result, Effect;`. `SAME` operands have the
//! type of the first operand that is not a Boolean. A result is `SAME`, a fixed type, or `given(TYPES)`, which the
//! caller picks. Rows marked `manual` have a hand-written builder method, or none.

use super::signature::operand_types::*;
use super::signature::{Effect, Operand, Returns, Signature, opcodes, without_underscore};
use super::{
    Access, Attribute, Builder, ConstantAddress, ImageUse, Immediate, Patch, Relation, Scope, SystemValue,
    TextureUse, Type, Value,
};

opcodes! {
    // Structure. The module documentation of `ir` has the rules.

    /// Does nothing. In a finished program it stands only at index 0.
    Nop nop manual() -> VOID, Pure;
    /// Stands for its operand while a program is built. A finished program has none.
    Alias alias manual(value: ANY) -> SAME, Pure;
    /// A scalar whose bits are [`Inst::constant_bits`](super::Inst::constant_bits).
    Constant constant manual() -> given(SCALAR), Pure;
    /// Follows `EndIf`, `EndBlock`, `Latch` or `EndLoop`, with an operand for each edge that reaches that marker.
    Phi phi manual() -> given(ANY), Pure;
    /// Follows `Loop`: `initial` in the first iteration, and then the `next` of the one before.
    LoopPhi loop_phi manual(initial: ANY, next: SAME) -> SAME, Pure;
    /// Runs what follows if `condition != negated`, and otherwise goes to the matching `Else` or `EndIf`.
    If if_ manual(condition: BOOL) [negated: bool] -> VOID, Control;
    /// Starts the second arm of an `If`.
    Else else_ manual() -> VOID, Control;
    /// Joins the first arm and then the second, or the way past an only arm.
    EndIf end_if manual() -> VOID, Control;
    /// Starts a region that `Leave` jumps to the end of.
    Block block manual() -> VOID, Control;
    /// Goes to the end of the innermost `Block`, which is inside any enclosing loop, if `condition != negated`.
    Leave leave manual(condition: BOOL_OR_NONE) [negated: bool] -> VOID, Control;
    /// Joins each `Leave` in order, and then the end of the block.
    EndBlock end_block manual() -> VOID, Control;
    /// Starts a loop, which runs until a `Break`.
    Loop loop_ manual() -> VOID, Control;
    /// Goes to the innermost loop's `Latch` if `condition != negated`.
    Continue continue_ manual(condition: BOOL_OR_NONE) [negated: bool] -> VOID, Control;
    /// Goes to the innermost loop's `EndLoop` if `condition != negated`.
    Break break_ manual(condition: BOOL_OR_NONE) [negated: bool] -> VOID, Control;
    /// Joins each `Continue` in order and then the end of the body, and goes back to `Loop`. Only phis follow it.
    Latch latch manual() -> VOID, Control;
    /// Joins each `Break` in order.
    EndLoop end_loop manual() -> VOID, Control;
    /// Ends the invocation. Every path ends in one.
    Return return_ manual() -> VOID, Control;

    // Moving values

    /// `if condition { a } else { b }`.
    Select select(condition: BOOL, a: SCALAR, b: SAME) -> SAME, Pure;
    /// The same bits as another type of the same total size. The first component of a vector is the lowest.
    Bitcast bitcast manual(value: NUMBERS) -> given(NUMBERS), Pure;
    /// A vector of its two to four operands.
    Construct construct manual() -> given(VECTOR), Pure;
    /// One component of a vector.
    Extract extract manual(vector: VECTOR) [component: u32] -> given(SCALAR), Pure;

    // Booleans

    /// `a && b`.
    LogicalAnd logical_and(a: BOOL, b: BOOL) -> BOOL, Pure;
    /// `a || b`.
    LogicalOr logical_or(a: BOOL, b: BOOL) -> BOOL, Pure;
    /// `a != b`.
    LogicalXor logical_xor(a: BOOL, b: BOOL) -> BOOL, Pure;
    /// `!a`.
    LogicalNot logical_not(a: BOOL) -> BOOL, Pure;

    // Integers. Arithmetic wraps around.

    /// `a + b`.
    IAdd iadd(a: INT, b: SAME) -> SAME, Pure;
    /// `a - b`.
    ISub isub(a: INT, b: SAME) -> SAME, Pure;
    /// The low half of `a * b`.
    IMul imul(a: INT, b: SAME) -> SAME, Pure;
    /// `a * b + c` of signed integers.
    SMad smad(a: INT, b: SAME, c: SAME) -> SAME, Pure;
    /// `a * b + c` of unsigned integers.
    UMad umad(a: INT, b: SAME, c: SAME) -> SAME, Pure;
    /// The high half of the signed `a * b`.
    SMulHigh smul_high(a: U32, b: U32) -> U32, Pure;
    /// The high half of the unsigned `a * b`.
    UMulHigh umul_high(a: U32, b: U32) -> U32, Pure;
    /// The unsigned `a / b`, where `b` must not be 0.
    UDiv udiv(a: U32, b: U32) -> U32, Guarded;
    /// `-a`.
    INeg ineg(a: INT) -> SAME, Pure;
    /// The magnitude of the signed `a`.
    SAbs sabs(a: INT) -> SAME, Pure;
    /// The signed minimum.
    SMin smin(a: INT, b: SAME) -> SAME, Pure;
    /// The signed maximum.
    SMax smax(a: INT, b: SAME) -> SAME, Pure;
    /// The unsigned minimum.
    UMin umin(a: INT, b: SAME) -> SAME, Pure;
    /// The unsigned maximum.
    UMax umax(a: INT, b: SAME) -> SAME, Pure;
    /// `a & b`.
    And and(a: INT, b: SAME) -> SAME, Pure;
    /// `a | b`.
    Or or(a: INT, b: SAME) -> SAME, Pure;
    /// `a ^ b`.
    Xor xor(a: INT, b: SAME) -> SAME, Pure;
    /// `!a`.
    Not not(a: INT) -> SAME, Pure;
    /// `a << count`. A count of the width or more gives an unspecified value.
    Shl shl(a: INT, count: U32) -> SAME, Pure;
    /// The unsigned `a >> count`. A count of the width or more gives an unspecified value.
    UShr ushr(a: INT, count: U32) -> SAME, Pure;
    /// The signed `a >> count`. A count of the width or more gives an unspecified value.
    SShr sshr(a: INT, count: U32) -> SAME, Pure;
    /// `count` bits of `a` from `offset` up, extended with zeros. Unspecified if `offset + count > 32` or `count == 32`.
    UBitExtract ubit_extract(a: U32, offset: U32, count: U32) -> U32, Pure;
    /// As `UBitExtract`, extended with the field's top bit.
    SBitExtract sbit_extract(a: U32, offset: U32, count: U32) -> U32, Pure;
    /// `base` with `count` bits from `offset` up replaced by the low bits of `field`. Unspecified as `UBitExtract` is.
    BitInsert bit_insert(base: U32, field: U32, offset: U32, count: U32) -> U32, Pure;
    /// The bits of `a` in the opposite order.
    BitReverse bit_reverse(a: INT) -> SAME, Pure;
    /// The number of set bits.
    BitCount bit_count(a: U32) -> U32, Pure;
    /// The position of the lowest set bit, or -1 for 0.
    FindLowestBit find_lowest_bit(a: INT) -> U32, Pure;
    /// The position of the highest bit that differs from the sign, or -1 for 0 and -1.
    FindSignedHighestBit find_signed_highest_bit(a: U32) -> U32, Pure;
    /// The position of the highest set bit, or -1 for 0.
    FindUnsignedHighestBit find_unsigned_highest_bit(a: U32) -> U32, Pure;
    /// Compares signed integers. A finished program has only `<`, `<=`, `>` and `>=` here.
    SCompare scompare(a: INT, b: SAME) [relation: Relation] -> BOOL, Pure;
    /// Compares unsigned integers. A finished program has those four, `==` and `!=` here.
    UCompare ucompare(a: INT, b: SAME) [relation: Relation] -> BOOL, Pure;

    // Floats. Results are rounded to nearest even, and no two instructions are fused.

    /// `a + b`.
    FAdd fadd(a: FLOAT, b: SAME) -> SAME, Pure;
    /// `a - b`.
    FSub fsub(a: FLOAT, b: SAME) -> SAME, Pure;
    /// `a * b`.
    FMul fmul(a: FLOAT, b: SAME) -> SAME, Pure;
    /// `a / b`, as precisely as the host divides.
    FDiv fdiv(a: FLOAT, b: SAME) -> SAME, Pure;
    /// `a * b + c`, rounded once where the host can.
    FFma ffma(a: FLOAT, b: SAME, c: SAME) -> SAME, Pure;
    /// `-a`.
    FNeg fneg(a: FLOAT) -> SAME, Pure;
    /// The magnitude of `a`.
    FAbs fabs(a: FLOAT) -> SAME, Pure;
    /// The minimum. If one operand is a NaN, the other.
    FMin fmin(a: FLOAT, b: SAME) -> SAME, Pure;
    /// The maximum. If one operand is a NaN, the other.
    FMax fmax(a: FLOAT, b: SAME) -> SAME, Pure;
    /// `a` clamped to [0, 1], and 0 for a NaN.
    Saturate saturate(a: FLOAT) -> SAME, Pure;
    /// The nearest whole number, and the even one at a tie.
    RoundEven round_even(a: FLOAT) -> SAME, Pure;
    /// The nearest whole number that is not above `a`.
    Floor floor(a: FLOAT) -> SAME, Pure;
    /// The nearest whole number that is not below `a`.
    Ceil ceil(a: FLOAT) -> SAME, Pure;
    /// The nearest whole number toward zero.
    Trunc trunc(a: FLOAT) -> SAME, Pure;
    /// `a - floor(a)`.
    Frac frac(a: FLOAT) -> SAME, Pure;
    /// The square root.
    Sqrt sqrt(a: NARROW_FLOAT) -> SAME, Pure;
    /// The reciprocal of the square root.
    Rsqrt rsqrt(a: NARROW_FLOAT) -> SAME, Pure;
    /// 2 to the power of `a`.
    Exp2 exp2(a: NARROW_FLOAT) -> SAME, Pure;
    /// The logarithm to base 2.
    Log2 log2(a: NARROW_FLOAT) -> SAME, Pure;
    /// The sine of an angle in radians.
    Sin sin(a: NARROW_FLOAT) -> SAME, Pure;
    /// The cosine.
    Cos cos(a: NARROW_FLOAT) -> SAME, Pure;
    /// The tangent.
    Tan tan(a: NARROW_FLOAT) -> SAME, Pure;
    /// The arc sine.
    Asin asin(a: NARROW_FLOAT) -> SAME, Pure;
    /// The arc cosine.
    Acos acos(a: NARROW_FLOAT) -> SAME, Pure;
    /// The arc tangent.
    Atan atan(a: NARROW_FLOAT) -> SAME, Pure;
    /// The hyperbolic sine.
    Sinh sinh(a: NARROW_FLOAT) -> SAME, Pure;
    /// The hyperbolic cosine.
    Cosh cosh(a: NARROW_FLOAT) -> SAME, Pure;
    /// The hyperbolic tangent.
    Tanh tanh(a: NARROW_FLOAT) -> SAME, Pure;
    /// The dot product of two vectors of 2, 3 or 4 components.
    Dot dot manual(a: NARROW_FLOAT_VECTOR, b: SAME) -> given(NARROW_FLOAT), Pure;
    /// Whether `a` is a NaN.
    IsNan is_nan(a: FLOAT) -> BOOL, Pure;
    /// Whether `a` is an infinity.
    IsInf is_inf(a: FLOAT) -> BOOL, Pure;
    /// Compares floats. In a finished program the relation is neither empty nor full.
    FCompare fcompare(a: FLOAT, b: SAME) [relation: Relation] -> BOOL, Pure;

    // Conversions

    /// A float of another width. A narrower one is rounded as the host does: to nearest, or toward zero.
    FConvert fconvert(a: FLOAT) -> given(FLOAT), Pure;
    /// An integer of another width, cut or extended with zeros.
    UConvert uconvert(a: INT) -> given(INT), Pure;
    /// An integer of another width, cut or extended with its sign.
    SConvert sconvert(a: INT) -> given(INT), Pure;
    /// A signed integer, rounded toward zero. Unspecified for a NaN or out of range.
    FloatToSigned float_to_signed(a: FLOAT) -> given(INT), Pure;
    /// An unsigned integer, rounded toward zero. Unspecified for a NaN or out of range.
    FloatToUnsigned float_to_unsigned(a: FLOAT) -> given(INT), Pure;
    /// The float nearest to a signed integer.
    SignedToFloat signed_to_float(a: INT) -> given(FLOAT), Pure;
    /// The float nearest to an unsigned integer.
    UnsignedToFloat unsigned_to_float(a: INT) -> given(FLOAT), Pure;
    /// The 16-bit float in the low half of `a`, widened. It needs no 16-bit types.
    UnpackHalf unpack_half(a: U32) -> F32, Pure;
    /// `a` as a 16-bit float in the low half of a word, rounded as `FConvert` does. It needs no 16-bit types.
    PackHalf pack_half(a: F32) -> U32, Pure;

    // Inputs and outputs. `vertex` is present where a stage sees several, and back ends keep it in range.

    /// An input, with the type that [`Attribute::ty`] gives.
    LoadAttribute load_attribute manual(vertex: U32_OR_NONE) [attribute: Attribute] -> given(WORD), Pure;
    /// An output that was stored before: in a control shader, that of any vertex.
    LoadOutput load_output manual(vertex: U32_OR_NONE) [attribute: Attribute] -> given(WORD), Read;
    /// Stores an output: in a control shader, that of the invocation's own vertex.
    StoreAttribute store_attribute manual(value: WORD) [attribute: Attribute] -> VOID, Write;
    /// The input with this [`Attribute::word`] if [`Layout::inputs`](super::Layout::inputs) has it, or else 0.
    LoadAttributeIndexed load_attribute_indexed(word: U32, vertex: U32_OR_NONE) -> F32, Guarded;
    /// The output with this [`Attribute::word`] if [`Layout::outputs`](super::Layout::outputs) has it, or else 0.
    LoadOutputIndexed load_output_indexed(word: U32, vertex: U32_OR_NONE) -> F32, Read;
    /// Stores the output with this [`Attribute::word`] if [`Layout::outputs`](super::Layout::outputs) has it.
    StoreAttributeIndexed store_attribute_indexed(word: U32, value: F32) -> VOID, Write;
    /// A fragment input at the centroid of the covered samples.
    InterpolateAtCentroid interpolate_at_centroid() [attribute: Attribute] -> F32, Guarded;
    /// A fragment input at a sample.
    InterpolateAtSample interpolate_at_sample(sample: U32) [attribute: Attribute] -> F32, Guarded;
    /// A fragment input at an offset from the pixel's centre, in sixteenths of a pixel from -8 to 7.
    InterpolateAtOffset interpolate_at_offset(x: U32, y: U32) [attribute: Attribute] -> F32, Guarded;
    /// A word of the patch: an input of an evaluation shader, or an output of a control shader.
    LoadPatch load_patch() [patch: Patch] -> F32, Read;
    /// Stores a word of the patch.
    StorePatch store_patch(value: F32) [patch: Patch] -> VOID, Write;
    /// The word of the patch with this [`Patch::word`] within [`Layout::patches`](super::Layout::patches), or else 0.
    LoadPatchIndexed load_patch_indexed(word: U32) -> F32, Read;
    /// Stores the word of the patch with this [`Patch::word`], if it is within the same bounds.
    StorePatchIndexed store_patch_indexed(word: U32, value: F32) -> VOID, Write;
    /// Stores a component of a colour target: `slot` is `4 * target + component`. Integers travel as their bits.
    StoreColor store_color(value: F32) [slot: u32] -> VOID, Write;
    /// Stores the fragment's depth.
    StoreDepth store_depth(value: F32) -> VOID, Write;
    /// Stores the fragment's sample mask.
    StoreSampleMask store_sample_mask(value: U32) -> VOID, Write;
    /// A system value, with the type that [`SystemValue::ty`] gives.
    SystemValue system_value manual() [value: SystemValue] -> given(NUMBERS), Pure;
    /// A word of the [draw values](crate::draw_value).
    DrawValue draw_value() [word: u32] -> U32, Pure;
    /// Emits a vertex with the outputs stored since the last one.
    EmitVertex emit_vertex() [stream: u32] -> VOID, Write;
    /// Ends the current strip.
    EndPrimitive end_primitive() [stream: u32] -> VOID, Write;

    // Fragments

    /// Discards the fragment. The invocation goes on as a helper, whose stores have no effect.
    Demote demote() -> VOID, Write;
    /// Whether the invocation is a helper now.
    IsHelper is_helper() -> BOOL, Read;
    /// Waits for the critical sections of earlier fragments of this pixel.
    BeginInterlock begin_interlock() -> VOID, Write;
    /// Ends the critical section.
    EndInterlock end_interlock() -> VOID, Write;
    /// The right value minus the left, in this row of the quad.
    DdxFine ddx_fine(a: F32) -> F32, Convergent;
    /// The second row's value minus the first's, in this column of the quad.
    DdyFine ddy_fine(a: F32) -> F32, Convergent;

    // Memory

    /// The aligned 16 bytes of a constant buffer at `address`. Only `LoadConstant` uses them.
    ConstantRow constant_row manual() [address: ConstantAddress] -> given(ROW), Pure;
    /// The word of a constant buffer at `address`, which is a component of `row`.
    LoadConstant load_constant manual(row: ROW) [address: ConstantAddress] -> given(WORD), Pure;
    /// The word or row of a constant buffer that holds the byte at `offset`. Past its end, what the host's robust access gives.
    LoadConstantIndexed load_constant_indexed manual(offset: U32) [slot: u32] -> given(WORD_OR_ROW), Guarded;
    /// `address` rounded down to [`Host::storage_alignment`](crate::Host::storage_alignment).
    StorageBase storage_base(address: U32) -> U32, Pure;
    /// What that rounding takes off `address`: where a storage buffer at that address starts in its binding.
    StorageSkew storage_skew(address: U32) -> U32, Pure;
    /// Loads 1, 2 or 4 words, or a part of one.
    Load load(address: ADDRESS) [access: Access] -> given(WORDS), Read;
    /// Stores 1, 2 or 4 words, or a part of one.
    Store store(address: ADDRESS, value: WORDS) [access: Access] -> VOID, Write;
    /// Combines `value` with memory in one step, and gives what was there.
    Atomic atomic(value: WIDE_INT, address: ADDRESS) [access: Access] -> SAME, Write;
    /// Stores `value` if memory holds `expected`, in one step, and gives what was there.
    CompareSwap compare_swap(value: WIDE_INT, expected: SAME, address: ADDRESS) [access: Access] -> SAME, Write;
    /// Waits for the whole group or patch, and makes each thread's writes visible to the others.
    Barrier barrier() -> VOID, Write;
    /// Orders this thread's accesses as the threads in `scope` see them.
    MemoryBarrier memory_barrier() [scope: Scope] -> VOID, Write;

    // Warps. A warp has 32 lanes until the passes have fitted it to the host; back ends take it to be a subgroup.

    /// Whether `condition` holds in every active lane.
    VoteAll vote_all(condition: BOOL) -> BOOL, Convergent;
    /// Whether `condition` holds in any active lane.
    VoteAny vote_any(condition: BOOL) -> BOOL, Convergent;
    /// One bit for each active lane in which `condition` holds, lowest lanes first.
    Ballot ballot(condition: BOOL) -> U32X4, Convergent;
    /// `value` as `lane` has it. Unspecified if that lane is not active.
    Shuffle shuffle(value: U32, lane: U32) -> U32, Convergent;
    /// `value` as the lane has it whose number is this one's XOR `mask`, from 1 to 3.
    QuadSwap quad_swap(value: U32) [mask: u32] -> U32, Convergent;
    /// `value` as this `lane` of the quad has it, from 0 to 3.
    QuadBroadcast quad_broadcast(value: U32) [lane: u32] -> U32, Convergent;

    // Textures and images. `index` is what the resource's `Source` needs, and back ends keep it in range. Texels
    // have the resource's component type. `TextureOperands` describes the operands of the first three.

    /// Filters a texel, or the result of a depth comparison.
    Sample sample manual(
        index: U32_OR_NONE, coords: FLOATS, lod: F32_OR_NONE, bias: F32_OR_NONE, compare: F32_OR_NONE,
        offset: INTS_OR_NONE, ddx: FLOATS_OR_NONE, ddy: FLOATS_OR_NONE, min_lod: F32_OR_NONE
    ) [texture: TextureUse] -> given(TEXEL_OR_F32), Convergent;
    /// One component of each of the four texels that bilinear filtering would use.
    Gather gather manual(
        index: U32_OR_NONE, coords: FLOATS, lod: NONE, bias: NONE, compare: F32_OR_NONE,
        offset: INTS_OR_NONE, ddx: NONE, ddy: NONE, min_lod: NONE
    ) [texture: TextureUse] -> given(TEXEL), Guarded;
    /// One texel, without a sampler. Only a buffer has no `lod`.
    Fetch fetch manual(
        index: U32_OR_NONE, coords: INTS, lod: U32_OR_NONE, bias: NONE, compare: NONE,
        offset: INTS_OR_NONE, ddx: NONE, ddy: NONE, min_lod: NONE
    ) [texture: TextureUse] -> given(TEXEL), Guarded;
    /// The [`size_components`](super::TextureType::size_components) of a level. Buffers and multisample textures have no `lod`.
    TextureSize texture_size(index: U32_OR_NONE, lod: U32_OR_NONE) [texture: TextureUse] -> given(INTS), Guarded;
    /// The number of levels, or of samples in a multisample texture.
    TextureLevels texture_levels(index: U32_OR_NONE) [texture: TextureUse] -> U32, Guarded;
    /// The level that a sample would use, and the level of detail before clamping. `coords` has no layer.
    TextureLod texture_lod(index: U32_OR_NONE, coords: FLOATS) [texture: TextureUse] -> F32X2, Convergent;
    /// Loads a texel.
    ImageLoad image_load(index: U32_OR_NONE, coords: INTS) [image: ImageUse] -> given(TEXEL), Read;
    /// Stores a texel.
    ImageStore image_store(index: U32_OR_NONE, coords: INTS, texel: TEXEL) [image: ImageUse] -> VOID, Write;
    /// Combines `value` with a texel in one step, and gives what was there.
    ImageAtomic image_atomic(index: U32_OR_NONE, coords: INTS, value: U32) [image: ImageUse] -> U32, Write;
    /// Stores `value` if the texel is `expected`, in one step, and gives what was there.
    ImageCompareSwap image_compare_swap(index: U32_OR_NONE, coords: INTS, value: U32, expected: U32)
        [image: ImageUse] -> U32, Write;
    /// The [`size_components`](super::TextureType::size_components) of an image.
    ImageSize image_size(index: U32_OR_NONE) [image: ImageUse] -> given(INTS), Guarded;
}
