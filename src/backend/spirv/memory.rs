//! Storage, shared, local and global memory.
//!
//! A piece of memory is declared once for each width at which it is accessed. Passes have already turned the
//! widths that the host lacks into accesses of words.

use spirv::{Capability, Decoration, MemoryAccess, Op, Scope, StorageClass};

use super::module::Id;
use super::views::View;
use super::{Writer, bits, id};
use crate::bindings::{Bound, Resource};
use crate::host::Capabilities;
use crate::info::Usage;
use crate::ir::{Access, AtomicOp, Inst, Opcode, Space, Stage, Type, Value, Width};

/// The views of one piece of memory, by the logarithm of their elements' size: from bytes to 64-bit words.
type Views = [View; 4];
const WORDS: usize = 2;

#[derive(Default)]
pub(super) struct Memory {
    storage: Vec<Views>,
    shared: Views,
    local: Views,
    /// Whether the shader writes to storage buffers or global memory.
    pub writes_buffers: bool,
}

/// The elements that an access covers.
enum Place {
    /// Elements of a view, from a constant or a computed index on.
    Elements(View, Result<u32, Id>),
    /// A device address.
    Address(Id),
}

/// The views that `usage` needs.
fn widths(usage: Usage) -> impl Iterator<Item = usize> {
    let narrow = Usage::BYTES | Usage::SHORTS | Usage::ATOMIC64;
    let words = usage.intersects(Usage::WORDS | Usage::VECTORS | Usage::ATOMIC) || !usage.intersects(narrow);
    let needed =
        [usage.contains(Usage::BYTES), usage.contains(Usage::SHORTS), words, usage.contains(Usage::ATOMIC64)];
    bits(needed.into_iter().rev().fold(0u8, |mask, is_needed| mask << 1 | u8::from(is_needed)))
}

/// The logarithm of the size of the elements that an access to a value of type `ty` takes.
fn width_of(access: Access, ty: Type) -> usize {
    match access.width {
        Width::Byte => 0,
        Width::Short => 1,
        Width::Full => WORDS + usize::from(ty == Type::U64),
    }
}

pub(super) fn atomic_op(operation: AtomicOp) -> Op {
    match operation {
        AtomicOp::Add => Op::AtomicIAdd,
        AtomicOp::SMin => Op::AtomicSMin,
        AtomicOp::SMax => Op::AtomicSMax,
        AtomicOp::UMin => Op::AtomicUMin,
        AtomicOp::UMax => Op::AtomicUMax,
        AtomicOp::And => Op::AtomicAnd,
        AtomicOp::Or => Op::AtomicOr,
        AtomicOp::Xor => Op::AtomicXor,
        AtomicOp::Exchange => Op::AtomicExchange,
    }
}

impl Writer<'_> {
    pub(super) fn declare_memory(&mut self) {
        let info = self.info;
        self.declare_storage_buffers();
        if !info.shared_memory.is_empty() {
            self.declare_shared_memory();
        }
        if !info.local_memory.is_empty() {
            self.memory.local = [self.plain_view(StorageClass::Private, info.local_memory_size); 4];
        }
        if !info.global_memory.is_empty() {
            self.need(Capabilities::DEVICE_ADDRESSES, "device addresses");
            self.module.require(Capability::PhysicalStorageBufferAddresses);
            widths(info.global_memory).for_each(|width| self.require_storage_width(width));
        }
    }

    fn element_type(&mut self, width: usize) -> Id {
        match width {
            0 => self.module.derived_type(Op::TypeInt, [8, 0]),
            _ => self.module.ty([Type::U16, Type::U32, Type::U64][width - 1]),
        }
    }

    fn require_storage_width(&mut self, width: usize) {
        use Capability::*;
        let capability =
            [Some(StorageBuffer8BitAccess), Some(StorageBuffer16BitAccess), None, Some(Int64Atomics)];
        capability[width].into_iter().for_each(|capability| self.module.require(capability));
    }

    fn declare_storage_buffers(&mut self) {
        let buffers = &self.info.storage_buffers;
        self.memory.writes_buffers =
            self.info.global_memory.writes() || buffers.iter().any(|used| used.usage.writes());
        self.memory.storage.clear();
        let mut shapes = [None; 4];
        let is_storage = |bound: &&Bound| matches!(bound.resource, Resource::StorageBuffer(_));
        for (used, bound) in buffers.iter().zip(self.bindings.entries.iter().filter(is_storage)) {
            // Two descriptors may name the same guest memory.
            let aliased = self.memory.writes_buffers
                && (buffers.len() > 1
                    || widths(used.usage).count() > 1
                    || !self.info.global_memory.is_empty());
            let mut views = Views::default();
            for width in widths(used.usage) {
                let shape = *shapes[width].get_or_insert_with(|| {
                    self.require_storage_width(width);
                    let element = self.element_type(width);
                    self.block_shape(StorageClass::StorageBuffer, element, 1 << width, None, 0)
                });
                views[width] = self.view_of(shape);
                self.module.bind(views[width].variable, bound.binding);
                self.decorate_usage(views[width].variable, used.usage, aliased);
            }
            self.memory.storage.push(views);
        }
    }

    /// Tells the driver how a storage buffer or image is used.
    pub(super) fn decorate_usage(&mut self, variable: Id, usage: Usage, aliased: bool) {
        if !usage.writes() {
            self.module.decorate(variable, Decoration::NonWritable);
        }
        if usage.contains(Usage::COHERENT) {
            self.module.decorate(variable, Decoration::Coherent);
        }
        if aliased {
            self.module.decorate(variable, Decoration::Aliased);
        }
    }

    fn declare_shared_memory(&mut self) {
        use Capability::*;
        let (usage, bytes) = (self.info.shared_memory, self.info.shared_memory_size);
        if self.layout.stage != Stage::Compute {
            self.refuse("shared memory outside a compute shader");
        }
        if widths(usage).all(|width| width == WORDS) {
            self.memory.shared = [self.plain_view(StorageClass::Workgroup, bytes); 4];
            return;
        }
        self.module.require(WorkgroupMemoryExplicitLayoutKHR);
        for width in widths(usage) {
            self.module.require(match width {
                0 => WorkgroupMemoryExplicitLayout8BitAccessKHR,
                1 => WorkgroupMemoryExplicitLayout16BitAccessKHR,
                WORDS => WorkgroupMemoryExplicitLayoutKHR,
                _ => Int64Atomics,
            });
            let (element, length) = (self.element_type(width), bytes.div_ceil(1 << width).max(1));
            self.memory.shared[width] =
                self.block_view(StorageClass::Workgroup, element, 1 << width, Some(length), 0);
            self.module.decorate(self.memory.shared[width].variable, Decoration::Aliased);
        }
    }

    /// Where `lanes` elements at `address` lie. In local and shared memory, they end within their size.
    #[inline(always)]
    fn place(&mut self, space: Space, address: Value, width: usize, lanes: usize) -> Place {
        let (view, bytes) = match space {
            Space::Local => (self.memory.local[width], Some(self.info.local_memory_size)),
            Space::Shared => (self.memory.shared[width], Some(self.info.shared_memory_size)),
            Space::Storage(index) => (
                self.memory.storage.get(usize::from(index)).map(|views| views[width]).unwrap_or_default(),
                None,
            ),
            Space::Global => return Place::Address(self.device_pointer(address, width, lanes)),
        };
        let elements = bytes.map(|bytes| bytes.div_ceil(1 << width).max(1));
        if elements.is_some_and(|elements| elements < lanes as u32) {
            self.refuse("an access that is larger than all of local or shared memory");
        }
        let last = elements.map(|elements| elements.saturating_sub(lanes as u32));
        let index = match self.code.constant(address) {
            Some(address) => Ok((address as u32 >> width).min(last.unwrap_or(u32::MAX))),
            None => {
                let index = match width {
                    0 => id(address),
                    _ => self.with_constant(Op::ShiftRightLogical, id(address), width as u32),
                };
                Err(last.map_or(index, |last| self.at_most(index, last)))
            }
        };
        Place::Elements(view, index)
    }

    fn device_pointer(&mut self, address: Value, width: usize, lanes: usize) -> Id {
        let pair = self.module.ty(Type::U32.vector(2));
        let [low, high] = [u32::MAX << width, u32::MAX].map(|half| self.module.u32(half));
        let mask = self.module.intern([Op::ConstantComposite as u32, pair, width as u32], |module, mask| {
            module.globals.push(Op::ConstantComposite, [pair, mask, low, high]);
        });
        let aligned = self.module.op(Op::BitwiseAnd, pair, [id(address), mask]);
        let pointee =
            if lanes == 1 { self.element_type(width) } else { self.module.ty(Type::U32.vector(lanes)) };
        let pointer_type = self.module.pointer_type(StorageClass::PhysicalStorageBuffer, pointee);
        self.module.op(Op::Bitcast, pointer_type, [aligned])
    }

    /// A pointer to the element `lane` after the first of `place`.
    #[inline(always)]
    fn pointer(&mut self, place: &Place, lane: usize) -> Id {
        let (view, index) = match *place {
            Place::Address(pointer) => return pointer,
            Place::Elements(view, Ok(first)) => (view, self.module.u32(first.wrapping_add(lane as u32))),
            Place::Elements(view, Err(first)) if lane == 0 => (view, first),
            Place::Elements(view, Err(first)) => (view, self.with_constant(Op::IAdd, first, lane as u32)),
        };
        self.element_pointer(view, index)
    }

    /// Writes a load or a store, with the memory operands that `access` needs.
    #[inline(always)]
    fn write_access<const N: usize>(&mut self, op: Op, operands: [u32; N], access: Access) {
        let volatile = if access.coherent { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
        let extra: &[u32] = match access.space {
            Space::Global => &[(volatile | MemoryAccess::ALIGNED).bits(), 1 << width_of(access, Type::U32)],
            _ if access.coherent => &[volatile.bits()],
            _ => return self.module.body.push(op, operands),
        };
        self.module.body.push_list(op, operands, extra);
    }

    /// A pointer to the word of a storage buffer that `inst` accesses, if it is such a plain access, as most are.
    #[inline(always)]
    fn usual_pointer(&mut self, inst: &Inst, ty: Type) -> Option<Id> {
        let access = Access::if_usual(inst.imm).filter(|_| ty == Type::U32)?;
        let place = self.place(access.space, inst.args[0], WORDS, 1);
        Some(self.pointer(&place, 0))
    }

    #[inline(never)]
    fn place_of(&mut self, access: Access, address: Value, ty: Type) -> Place {
        self.place(access.space, address, width_of(access, ty), ty.lanes())
    }

    #[inline]
    pub(super) fn load(&mut self, result: Id, inst: &Inst) {
        let Some(pointer) = self.usual_pointer(inst, inst.ty) else { return self.load_parts(result, inst) };
        let ty = self.module.ty(Type::U32);
        self.module.define(result, Op::Load, ty, [pointer]);
    }

    #[inline(never)]
    fn load_parts(&mut self, result: Id, inst: &Inst) {
        let access: Access = inst.immediate();
        let place = self.place_of(access, inst.args[0], inst.ty);
        let (ty, lanes) = (self.module.ty(inst.ty), inst.ty.lanes());
        if access.width == Width::Full && (lanes == 1 || access.space == Space::Global) {
            let pointer = self.pointer(&place, 0);
            return self.write_access(Op::Load, [ty, result, pointer], access);
        }
        let element = self.element_type(width_of(access, inst.ty));
        let mut parts = [0; 4];
        for (lane, part) in parts[..lanes].iter_mut().enumerate() {
            let pointer = self.pointer(&place, lane);
            *part = self.module.fresh();
            self.write_access(Op::Load, [element, *part, pointer], access);
        }
        let op = if lanes == 1 { Op::UConvert } else { Op::CompositeConstruct };
        self.module.body.push_list(op, [ty, result], &parts[..lanes]);
    }

    #[inline]
    pub(super) fn store(&mut self, inst: &Inst) {
        let [address, value, _] = inst.args;
        match self.usual_pointer(inst, value.ty()) {
            Some(pointer) => self.module.body.push(Op::Store, [pointer, id(value)]),
            None => self.store_parts(inst.immediate(), address, value),
        }
    }

    #[inline(never)]
    fn store_parts(&mut self, access: Access, address: Value, value: Value) {
        let place = self.place_of(access, address, value.ty());
        let element = self.element_type(width_of(access, value.ty()));
        let lanes = if access.space == Space::Global { 1 } else { value.ty().lanes() };
        let definition = &self.code[value];
        for lane in 0..lanes {
            let part = match definition.opcode {
                _ if access.width != Width::Full => self.module.op(Op::UConvert, element, [id(value)]),
                _ if lanes == 1 => id(value),
                Opcode::Construct => id(self.code.operands(definition)[lane]),
                _ => self.module.op(Op::CompositeExtract, element, [id(value), lane as u32]),
            };
            let pointer = self.pointer(&place, lane);
            self.write_access(Op::Store, [pointer, part], access);
        }
    }

    pub(super) fn atomic(&mut self, result: Id, inst: &Inst) {
        let access = Access { width: Width::Full, ..inst.immediate() };
        let (value, expected, address) = match (inst.opcode, inst.args) {
            (Opcode::CompareSwap, [value, expected, address]) => (value, Some(id(expected)), address),
            (_, [value, address, _]) => (value, None, address),
        };
        let place = self.place_of(access, address, inst.ty);
        let (pointer, ty) = (self.pointer(&place, 0), self.module.ty(inst.ty));
        let scope = if access.space == Space::Shared { Scope::Workgroup } else { Scope::Device };
        self.write_atomic([ty, result, pointer], scope, access.atomic, id(value), expected);
    }

    /// Writes `operation`, or a compare-and-swap if something is `expected`.
    pub(super) fn write_atomic(
        &mut self,
        [ty, result, pointer]: [Id; 3],
        scope: Scope,
        operation: AtomicOp,
        value: Id,
        expected: Option<Id>,
    ) {
        let (scope, relaxed) = (self.module.u32(scope as u32), self.module.u32(0));
        match expected {
            Some(expected) => {
                self.module.define(
                    result,
                    Op::AtomicCompareExchange,
                    ty,
                    [pointer, scope, relaxed, relaxed, value, expected],
                );
            }
            None => self.module.define(result, atomic_op(operation), ty, [pointer, scope, relaxed, value]),
        }
    }
}
