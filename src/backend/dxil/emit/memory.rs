//! Constant buffers, storage buffers, local and shared memory, barriers and waves.

use super::super::flags::ShaderFlags;
use super::super::module::{Array, Atomic, Binary, Cast, Predicate, Type, Value};
use super::super::ops::Op;
use super::super::{DxilError, ShaderKind, ShaderModel};
use super::{Translator, check_limit, scalar_type};
use crate::info::Usage;
use crate::ir::{self, Access, AtomicOp, ConstantAddress, Inst, Opcode, Scope, Space, Width};

const MAX_SHARED_BYTES: u32 = 32768;

/// The modes of `Barrier`.
mod barrier {
    pub const SYNC_GROUP: u32 = 1;
    pub const DEVICE_FENCE: u32 = 2;
    pub const GROUP_FENCE: u32 = 4;
    pub const SHARED_FENCE: u32 = 8;
}

/// Local or shared memory.
#[derive(Clone, Copy)]
pub struct Memory {
    array: Array,
    words: u32,
    /// The first word of this invocation, where one function runs several.
    pub base: Option<Value>,
}

/// The code of an operation in `AtomicBinOp`, and its `atomicrmw` operator.
pub fn atomic_codes(op: AtomicOp) -> (u32, Atomic) {
    match op {
        AtomicOp::Add => (0, Atomic::Add),
        AtomicOp::And => (1, Atomic::And),
        AtomicOp::Or => (2, Atomic::Or),
        AtomicOp::Xor => (3, Atomic::Xor),
        AtomicOp::SMin => (4, Atomic::SMin),
        AtomicOp::SMax => (5, Atomic::SMax),
        AtomicOp::UMin => (6, Atomic::UMin),
        AtomicOp::UMax => (7, Atomic::UMax),
        AtomicOp::Exchange => (8, Atomic::Exchange),
    }
}

impl Translator<'_> {
    #[inline]
    pub(super) fn constant_row(&mut self, inst: &Inst) -> Value {
        let address: ConstantAddress = inst.immediate();
        let handle = self.scratch.views.constant_buffers[usize::from(address.slot)].handle;
        let row = self.module.int(u32::from(address.offset) / 16);
        self.module.call(Op::CBufferLoadLegacy, scalar_type(inst.ty), &[handle, row])
    }

    pub(super) fn load_constant(&mut self, inst: &Inst) -> Value {
        let pattern = self.module.extract_pattern(scalar_type(inst.ty));
        self.emit_pattern(inst, pattern)
    }

    pub(super) fn draw_value(&mut self, word: u32) -> Value {
        let arguments = [self.scratch.views.draw_values.handle, self.module.int(word / 4)];
        let row = self.module.call(Op::CBufferLoadLegacy, Type::I32, &arguments);
        self.module.extract(row, word % 4, Type::I32)
    }

    /// Only whole rows can be indexed, so a single word is picked from one.
    pub(super) fn load_constant_indexed(&mut self, inst: &Inst) -> Value {
        let (handle, offset) =
            (self.scratch.views.constant_buffers[inst.imm as usize].handle, self.value(inst.args[0]));
        let mut row = self.shifted_down(offset, 4);
        if row.is_constant() {
            row = self.bounded(row, self.job.info.constant_buffer_sizes[inst.imm as usize].div_ceil(16));
        }
        let row = self.module.call(Op::CBufferLoadLegacy, Type::F32, &[handle, row]);
        if inst.ty.lanes() > 1 {
            return self.members(row, inst.ty);
        }
        let [x, y, z, w] = [0, 1, 2, 3].map(|word| self.module.extract(row, word, Type::F32));
        let [is_even, is_low] = [4, 8].map(|bit| {
            let bit = self.with_constant(Binary::And, offset, bit);
            self.compare_with(Predicate::EQ, bit, 0)
        });
        let (low, high) = (self.module.select(is_even, x, y), self.module.select(is_even, z, w));
        self.module.select(is_low, low, high)
    }

    /// Makes local memory for so many invocations, at the start of a function.
    pub(super) fn allocate_local_memory(&mut self, invocations: u32) {
        let words = self.job.info.local_memory_size.div_ceil(4).max(1);
        self.local = (!self.job.info.local_memory.is_empty()).then(|| Memory {
            array: self.module.local_array(Type::I32, words.saturating_mul(invocations)),
            words,
            base: None,
        });
    }

    /// Gives each invocation its own part of local memory.
    pub(super) fn select_local_memory(&mut self, invocation: Value) {
        if let Some(memory) = self.local {
            let base = Some(self.with_constant(Binary::Mul, invocation, memory.words.into()));
            self.local = Some(Memory { base, ..memory });
        }
    }

    /// One array can't be viewed as two widths, so with 64-bit atomics all of it has that width.
    pub(super) fn declare_shared_memory(&mut self) -> Result<(), DxilError> {
        let info = self.job.info;
        if info.shared_memory.is_empty() {
            return Ok(());
        }
        check_limit("bytes of shared memory", info.shared_memory_size, MAX_SHARED_BYTES)?;
        let element = if info.shared_memory.contains(Usage::ATOMIC64) { Type::I64 } else { Type::I32 };
        self.module.flags.set(ShaderFlags::INT64_ATOMICS_ON_SHARED, element == Type::I64);
        if element == Type::I64 {
            self.module.require(ShaderModel::V6_6, "a 64-bit atomic operation");
        }
        let length = info.shared_memory_size.div_ceil(element.bits() / 8).max(1);
        let array = self.module.shared_array(element, length);
        self.shared = Some(Memory { array, words: length * element.bits() / 32, base: None });
        Ok(())
    }

    /// `Load`, `Store`, `Atomic` or `CompareSwap`.
    pub(super) fn access(&mut self, inst: &Inst) -> Value {
        let access: Access = inst.immediate();
        let address = match inst.opcode {
            Opcode::Atomic => inst.args[1],
            Opcode::CompareSwap => inst.args[2],
            _ => inst.args[0],
        };
        let memory = match access.space {
            _ if access.width != Width::Full => {
                return self.unsupported("8- or 16-bit access to memory", inst);
            }
            Space::Storage(buffer) => return self.access_buffer(inst, buffer, address),
            Space::Local => self.local,
            Space::Shared => self.shared,
            Space::Global => None,
        };
        let Some(memory) = memory else { return self.unsupported("pointers to memory", inst) };
        let first = self.shifted_down(self.value(address), 2);
        match inst.opcode {
            Opcode::Load => self.map_lanes(inst.ty, |this, lane| {
                let word = this.word(memory, first, lane);
                let loaded = this.load_word(memory, word);
                this.reinterpret(loaded, scalar_type(inst.ty))
            }),
            Opcode::Store => {
                for lane in 0..inst.args[1].ty().lanes() {
                    let word = self.word(memory, first, lane);
                    let value = self.reinterpret(self.lanes(inst.args[1])[lane], Type::I32);
                    self.store_word(memory, word, value);
                }
                Value::default()
            }
            _ => {
                let word = self.word(memory, first, 0);
                self.shared_atomic(memory, word, inst)
            }
        }
    }

    fn word(&mut self, memory: Memory, first: Value, offset: usize) -> Value {
        let word = self.plus(first, offset as u32);
        let word = self.bounded(word, memory.words);
        memory.base.map_or(word, |base| self.module.binary(Binary::Add, base, word))
    }

    fn element_of(&mut self, memory: Memory, word: Value) -> Value {
        let index = if memory.array.element == Type::I64 { self.shifted_down(word, 1) } else { word };
        self.module.element(memory.array, index)
    }

    /// The position of a word in its 64-bit element, in bits.
    fn half_shift(&mut self, word: Value) -> Value {
        let half = self.with_constant(Binary::And, word, 1);
        let shift = self.with_constant(Binary::Shl, half, 5);
        self.module.cast(Cast::ZExt, shift, Type::I64)
    }

    fn half_of(&mut self, element: Value, shift: Value) -> Value {
        let shifted = self.module.binary(Binary::LShr, element, shift);
        self.module.cast(Cast::Trunc, shifted, Type::I32)
    }

    fn load_word(&mut self, memory: Memory, word: Value) -> Value {
        let address = self.element_of(memory, word);
        let element = self.module.load(address);
        if element.ty == Type::I32 {
            return element;
        }
        let shift = self.half_shift(word);
        self.half_of(element, shift)
    }

    fn store_word(&mut self, memory: Memory, word: Value, value: Value) {
        let address = self.element_of(memory, word);
        if address.ty == Type::I32 {
            self.module.store(address, value);
        } else {
            self.update_half(address, word, |_, _| value);
        }
    }

    /// Changes one word of a 64-bit element atomically, and returns what it was.
    fn update_half(
        &mut self,
        address: Value,
        word: Value,
        update: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let (shift, guess) = (self.half_shift(word), self.module.load(address));
        let attempt = self.begin_repeat(guess);
        let expected = attempt.value();
        let old = self.half_of(expected, shift);
        let new = update(self, old);
        let change = self.module.binary(Binary::Xor, old, new);
        let change = self.module.cast(Cast::ZExt, change, Type::I64);
        let change = self.module.binary(Binary::Shl, change, shift);
        let element = self.module.binary(Binary::Xor, expected, change);
        let found = self.module.compare_exchange(address, expected, element);
        let has_failed = self.module.compare(Predicate::NE, found, expected);
        self.repeat_while(attempt, has_failed, found);
        old
    }

    fn shared_atomic(&mut self, memory: Memory, word: Value, inst: &Inst) -> Value {
        let (address, value) = (self.element_of(memory, word), self.value(inst.args[0]));
        let expected = (inst.opcode == Opcode::CompareSwap).then(|| self.value(inst.args[1]));
        let op = inst.immediate::<Access>().atomic;
        match expected {
            _ if address.ty != value.ty => {
                self.update_half(address, word, |this, old| this.combine(op, old, value, expected))
            }
            Some(expected) => self.module.compare_exchange(address, expected, value),
            None => self.module.atomic(atomic_codes(op).1, address, value),
        }
    }

    /// What an atomic operation leaves in memory.
    fn combine(&mut self, op: AtomicOp, old: Value, value: Value, expected: Option<Value>) -> Value {
        if let Some(expected) = expected {
            let matches = self.module.compare(Predicate::EQ, old, expected);
            return self.module.select(matches, value, old);
        }
        match op {
            AtomicOp::Add => self.module.binary(Binary::Add, old, value),
            AtomicOp::And => self.module.binary(Binary::And, old, value),
            AtomicOp::Or => self.module.binary(Binary::Or, old, value),
            AtomicOp::Xor => self.module.binary(Binary::Xor, old, value),
            AtomicOp::SMin => self.module.call(Op::IMin, old.ty, &[old, value]),
            AtomicOp::SMax => self.module.call(Op::IMax, old.ty, &[old, value]),
            AtomicOp::UMin => self.module.call(Op::UMin, old.ty, &[old, value]),
            AtomicOp::UMax => self.module.call(Op::UMax, old.ty, &[old, value]),
            AtomicOp::Exchange => value,
        }
    }

    fn access_buffer(&mut self, inst: &Inst, buffer: u16, address: ir::Value) -> Value {
        let handle = self.scratch.views.storage_buffers[usize::from(buffer)].handle;
        let alignment = if inst.ty == ir::Type::U64 { 8 } else { 4 };
        let offset = match self.code.low_bits(address).remainder(alignment) {
            Some(0) => self.value(address),
            _ => self.with_constant(Binary::And, self.value(address), (!(alignment - 1)).into()),
        };
        let unused = self.module.undef(Type::I32);
        match inst.opcode {
            Opcode::Load => {
                let words = self.module.call(Op::BufferLoad, scalar_type(inst.ty), &[handle, offset, unused]);
                self.members(words, inst.ty)
            }
            Opcode::Store => {
                let ty = inst.args[1].ty();
                let [x, y, z, w] = self.padded(inst.args[1], scalar_type(ty));
                let mask = self.module.byte((1 << ty.lanes()) - 1);
                self.module.call(Op::BufferStore, x.ty, &[handle, offset, unused, x, y, z, w, mask])
            }
            _ => {
                let expected = (inst.opcode == Opcode::CompareSwap).then(|| self.value(inst.args[1]));
                let op = inst.immediate::<Access>().atomic;
                self.view_atomic(op, handle, [offset, unused, unused], self.value(inst.args[0]), expected)
            }
        }
    }

    /// An atomic operation on a buffer or an image: a swap if there is an `expected` value, or else `op`.
    pub(super) fn view_atomic(
        &mut self,
        op: AtomicOp,
        handle: Value,
        [x, y, z]: [Value; 3],
        value: Value,
        expected: Option<Value>,
    ) -> Value {
        if let Some(expected) = expected {
            return self.module.call(
                Op::AtomicCompareExchange,
                value.ty,
                &[handle, x, y, z, expected, value],
            );
        }
        let code = self.module.int(atomic_codes(op).0);
        self.module.call(Op::AtomicBinOp, value.ty, &[handle, code, x, y, z, value])
    }

    /// A fence for `scope`, or without one a barrier for the whole group.
    pub(super) fn barrier(&mut self, scope: Option<Scope>) -> Value {
        let has_views = !self.job.info.storage_buffers.is_empty() || !self.job.info.images.is_empty();
        let group = barrier::SHARED_FENCE | if has_views { barrier::GROUP_FENCE } else { 0 };
        let mode = match scope {
            _ if self.module.kind() != ShaderKind::Compute => barrier::DEVICE_FENCE,
            Some(Scope::Device) => barrier::DEVICE_FENCE | barrier::SHARED_FENCE,
            Some(Scope::Workgroup) => group,
            None => barrier::SYNC_GROUP | group,
        };
        let mode = self.module.int(mode);
        self.module.call(Op::Barrier, Type::VOID, &[mode])
    }

    /// `QuadSwap` or `QuadBroadcast`. Stages without quad operations read the lane by its number.
    pub(super) fn quad(&mut self, inst: &Inst) -> Value {
        let (value, number) = (self.value(inst.args[0]), inst.imm % 4);
        let is_swap = inst.opcode == Opcode::QuadSwap;
        let (op, argument) = if !self.module.has(Op::QuadOp, value.ty) || (is_swap && number == 0) {
            let own = self.module.call(Op::WaveGetLaneIndex, Type::VOID, &[]);
            let base = if is_swap { own } else { self.with_constant(Binary::And, own, (!3u32).into()) };
            (Op::WaveReadLaneAt, self.with_constant(Binary::Xor, base, number.into()))
        } else if is_swap {
            (Op::QuadOp, self.module.byte(number as u8 - 1))
        } else {
            (Op::QuadReadLaneAt, self.module.int(number))
        };
        self.module.call(op, value.ty, &[value, argument])
    }
}
