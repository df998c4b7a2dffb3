//! Values and instructions.

use std::fmt;

use super::{Immediate, Opcode, SystemValue, Type};

/// The result of an instruction: its index, its type, and whether it is a constant.
///
/// While a program is built, a scalar may be viewed as the other type of its width at no cost. In a finished
/// [`Program`](super::Program) every value has the type of the instruction that defines it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Value(u32);

const CONSTANT: u32 = 1;
const TYPE_SHIFT: u32 = 1;
const TYPE_MASK: u32 = (Type::CODES as u32 - 1) << TYPE_SHIFT;
const INDEX_SHIFT: u32 = 7;

impl Value {
    /// Stands for an optional operand that is absent. Its type is [`Type::VOID`].
    pub const NONE: Self = Self(0);

    pub(crate) const fn new(index: usize, ty: Type) -> Self {
        Self((index as u32) << INDEX_SHIFT | (ty.code() as u32) << TYPE_SHIFT)
    }

    pub(crate) const fn new_constant(index: usize, ty: Type) -> Self {
        Self(Self::new(index, ty).0 | CONSTANT)
    }

    /// The position of the defining instruction. Indices are dense, so they suit side tables.
    pub const fn index(self) -> usize {
        (self.0 >> INDEX_SHIFT) as usize
    }

    /// The value's type.
    pub const fn ty(self) -> Type {
        Type::from_code(((self.0 & TYPE_MASK) >> TYPE_SHIFT) as u8)
    }

    /// Whether an [`Opcode::Constant`] defines the value.
    pub const fn is_constant(self) -> bool {
        self.0 & CONSTANT != 0
    }

    /// Whether both have the same type, and are constants or are not.
    pub(crate) const fn is_like(self, other: Self) -> bool {
        (self.0 ^ other.0) & (TYPE_MASK | CONSTANT) == 0
    }

    /// `None` for [`Value::NONE`].
    pub const fn present(self) -> Option<Self> {
        if self.0 == 0 { None } else { Some(self) }
    }

    /// The same bits as the other scalar type of the same width. For a [`Builder`](super::Builder)'s values only.
    pub(crate) const fn view(self, ty: Type) -> Self {
        Self(self.0 & !TYPE_MASK | (ty.code() as u32) << TYPE_SHIFT)
    }

    /// The same value of an instruction that lies `distance` further on. Indices wrap around.
    pub(crate) const fn moved(self, distance: usize) -> Self {
        Self(self.0.wrapping_add((distance as u32) << INDEX_SHIFT))
    }

    /// Twice the index, plus one for a float: the position in a table with an entry for each view.
    pub(crate) const fn view_index(self) -> usize {
        (self.0 >> (INDEX_SHIFT - 1)) as usize
    }

    pub(super) const fn raw(self) -> u32 {
        self.0
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}:{}", self.index(), self.ty())
    }
}

/// One instruction. [`Code::operands`] gives its operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Inst {
    /// What it does.
    pub opcode: Opcode,
    /// The type of its result, or [`Type::VOID`].
    pub ty: Type,
    pub(super) count: u16,
    /// Its packed immediate, whose type the opcode table gives; [`Inst::immediate`] unpacks it.
    pub imm: u32,
    /// Up to three operands, padded with [`Value::NONE`]. A longer list lies in the pool, and the first entry
    /// says where. A constant keeps its upper 32 bits there.
    pub(crate) args: [Value; Self::INLINE_OPERANDS],
}

const _: () = assert!(size_of::<Inst>() == 20);

impl Inst {
    const INLINE_OPERANDS: usize = 3;
    pub(crate) const NOP: Self = Self::new(Opcode::Nop, Type::VOID, 0, []);

    /// An instruction with up to three operands.
    #[inline(always)]
    pub(crate) const fn new<const N: usize>(
        opcode: Opcode,
        ty: Type,
        imm: u32,
        operands: [Value; N],
    ) -> Self {
        const { assert!(N <= Self::INLINE_OPERANDS) };
        let mut args = [Value::NONE; Self::INLINE_OPERANDS];
        let mut position = 0;
        while position < N {
            args[position] = operands[position];
            position += 1;
        }
        Self { opcode, ty, count: N as u16, imm, args }
    }

    pub(crate) const fn constant(ty: Type, bits: u64) -> Self {
        let args = [Value((bits >> 32) as u32), Value::NONE, Value::NONE];
        Self { opcode: Opcode::Constant, ty, count: 0, imm: bits as u32, args }
    }

    /// The bits of an [`Opcode::Constant`].
    pub const fn constant_bits(&self) -> u64 {
        self.imm as u64 | (self.args[0].0 as u64) << 32
    }

    /// The immediate, as the type that the opcode table gives for it.
    pub fn immediate<T: Immediate>(&self) -> T {
        T::unpack(self.imm)
    }

    /// Whether it reads this system value.
    pub(crate) fn reads(&self, value: SystemValue) -> bool {
        (self.opcode, self.imm) == (Opcode::SystemValue, value.pack())
    }

    /// Whether the operands lie in the pool instead of `args`.
    pub(crate) const fn is_pooled(&self) -> bool {
        self.count as usize > Self::INLINE_OPERANDS
    }

    fn pooled_range(&self) -> std::ops::Range<usize> {
        let start = self.args[0].0 as usize;
        start..start + usize::from(self.count)
    }
}

/// The most definitions that [`Code::is_uniform`] looks at.
const UNIFORM_STEPS: u32 = 16;

/// A list of instructions, each of which defines the value with its index. Index 0 is an [`Opcode::Nop`].
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub(crate) insts: Vec<Inst>,
    pool: Vec<Value>,
}

impl Code {
    /// Every instruction, by index.
    pub fn insts(&self) -> &[Inst] {
        &self.insts
    }

    /// The operands of one of these instructions. An absent optional operand is [`Value::NONE`].
    #[inline]
    pub fn operands<'a>(&'a self, inst: &'a Inst) -> &'a [Value] {
        if inst.is_pooled() { &self.pool[inst.pooled_range()] } else { &inst.args[..inst.count.into()] }
    }

    /// The same, if there are `N` of them.
    #[inline(always)]
    pub(crate) fn operand_array<const N: usize>(&self, inst: &Inst) -> Option<[Value; N]> {
        let operands = if N > Inst::INLINE_OPERANDS { self.operands(inst) } else { &inst.args };
        operands.first_chunk().copied().filter(|_| usize::from(inst.count) == N)
    }

    /// The bits of `value` if it is a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        value.is_constant().then(|| self.insts[value.index()].constant_bits())
    }

    /// What `value` stands for, if it is an [`Opcode::Alias`].
    #[inline]
    pub(crate) fn resolve(&self, mut value: Value) -> Value {
        while let Inst { opcode: Opcode::Alias, args: [target, ..], .. } = self[value] {
            value = target.view(value.ty());
        }
        value
    }

    /// Whether `value` is a constant, or a vector of constants.
    pub fn is_constant_vector(&self, value: Value) -> bool {
        let definition = &self[value];
        value.is_constant()
            || definition.opcode == Opcode::Construct
                && self.operands(definition).iter().all(|part| part.is_constant())
    }

    /// Whether `value` is plainly the same in every thread of a draw: a short computation on constant buffers.
    pub fn is_uniform(&self, value: Value) -> bool {
        let mut steps = UNIFORM_STEPS;
        self.is_uniform_within(value, &mut steps)
    }

    fn is_uniform_within(&self, value: Value, steps: &mut u32) -> bool {
        use Opcode::*;
        let inst = &self[value];
        match inst.opcode {
            Nop | Constant | LoadConstant | DrawValue => true,
            _ if *steps == 0 || !inst.opcode.is_arithmetic() && inst.opcode != LoadConstantIndexed => false,
            _ => {
                *steps -= 1;
                self.operands(inst).iter().all(|&operand| self.is_uniform_within(operand, steps))
            }
        }
    }

    pub(crate) fn operands_mut(&mut self, index: usize) -> &mut [Value] {
        let inst = &mut self.insts[index];
        if inst.is_pooled() {
            &mut self.pool[inst.pooled_range()]
        } else {
            &mut inst.args[..inst.count.into()]
        }
    }

    /// Puts `inst`, which has no operands, before the instruction at each of the rising indices in `places`, none
    /// of which lies in a loop.
    pub(crate) fn insert_before(&mut self, places: &[usize], inst: Inst) {
        let (first, length) = (places.first().copied().unwrap_or(usize::MAX), self.insts.len());
        let moves_by = |index: usize| places.partition_point(|&place| place <= index);
        self.insts.resize(length + places.len(), inst);
        for index in (first..length).rev() {
            for operand in self.operands_mut(index).iter_mut().filter(|operand| operand.index() >= first) {
                *operand = Value::new(operand.index() + moves_by(operand.index()), operand.ty());
            }
            self.insts.swap(index, index + moves_by(index));
        }
    }

    /// Empties the list but for index 0.
    pub(crate) fn clear(&mut self) {
        self.insts.clear();
        self.insts.push(Inst::NOP);
        self.pool.clear();
    }

    /// Replaces the whole list, index 0 included, with instructions that have nothing in the pool.
    #[inline]
    pub(crate) fn refill(&mut self, insts: impl Iterator<Item = Inst>) {
        self.insts.clear();
        self.insts.extend(insts);
        self.pool.clear();
    }

    /// Appends `inst` as it is: nothing is checked or folded.
    #[inline]
    pub(crate) fn push(&mut self, inst: Inst) -> Value {
        let value = Value::new(self.insts.len(), inst.ty);
        self.insts.push(inst);
        value
    }

    #[inline]
    pub(crate) fn push_constant(&mut self, ty: Type, bits: u64) -> Value {
        Value::new_constant(self.push(Inst::constant(ty, bits)).index(), ty)
    }

    /// As [`make`](Self::make). Where the number of operands is known, this needs no memory.
    #[inline(always)]
    pub(crate) fn make_from(&mut self, opcode: Opcode, ty: Type, imm: u32, operands: &[Value]) -> Inst {
        match *operands {
            [] => Inst::new(opcode, ty, imm, []),
            [a] => Inst::new(opcode, ty, imm, [a]),
            [a, b] => Inst::new(opcode, ty, imm, [a, b]),
            [a, b, c] => Inst::new(opcode, ty, imm, [a, b, c]),
            _ => self.make(opcode, ty, imm, operands.iter().copied()),
        }
    }

    /// Makes an instruction with up to 65,535 operands, ready to be pushed on this list.
    #[inline]
    pub(crate) fn make(
        &mut self,
        opcode: Opcode,
        ty: Type,
        imm: u32,
        operands: impl ExactSizeIterator<Item = Value>,
    ) -> Inst {
        let mut inst = Inst { count: operands.len() as u16, ..Inst::new(opcode, ty, imm, []) };
        if inst.is_pooled() {
            inst.args[0] = Value(self.pool.len() as u32);
            self.pool.extend(operands);
        } else {
            inst.args.iter_mut().zip(operands).for_each(|(arg, operand)| *arg = operand);
        }
        inst
    }
}

impl std::ops::Index<Value> for Code {
    type Output = Inst;

    /// The instruction that defines `value`.
    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

/// Where in the pool operands lie makes no difference.
impl PartialEq for Code {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&Inst, &Inst)| match a.is_pooled() {
            true => (a.opcode, a.ty, a.imm, self.operands(a)) == (b.opcode, b.ty, b.imm, other.operands(b)),
            false => a == b,
        };
        self.insts.len() == other.insts.len() && self.insts.iter().zip(&other.insts).all(same)
    }
}
