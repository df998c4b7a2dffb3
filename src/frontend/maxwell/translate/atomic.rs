//! Atomics on global and shared memory. Those that no host has become compare-and-swap loops.

use super::Translator;
use super::memory::Place;
use crate::error::Result;
use crate::frontend::maxwell::isa::{
    Atom, AtomCas, AtomicOp, AtomicType, Atoms, AtomsCas, Red, Reg, SharedAtomicType, SwapResult, SwapSources,
};
use crate::ir::{self, Access, Builder, Type, Value, exact, expr};

impl Translator<'_> {
    pub(super) fn atom(&mut self, atom: Atom) -> Result<()> {
        self.report_mapped(atom.sparse_pred());
        self.in_global_memory(atom.base(), atom.offset(), atom.wide(), |this, place| {
            this.atomic(place, atom.op(), atom.data_type(), atom.source(), atom.dest())
        })
    }

    pub(super) fn red(&mut self, red: Red) -> Result<()> {
        self.in_global_memory(red.base(), red.offset(), red.wide(), |this, place| {
            this.atomic(place, red.op(), red.data_type(), red.source(), Reg::ZERO)
        })
    }

    pub(super) fn atoms(&mut self, atoms: Atoms) -> Result<()> {
        let (data_type, bytes) = match atoms.data_type() {
            SharedAtomicType::U32 => (AtomicType::U32, 4),
            SharedAtomicType::S32 => (AtomicType::S32, 4),
            SharedAtomicType::U64 => (AtomicType::U64, 8),
            SharedAtomicType::S64 => (AtomicType::S64, 8),
        };
        let place = self.shared_place(atoms.base(), atoms.offset(), bytes)?;
        self.atomic(place, atoms.op(), data_type, atoms.source(), atoms.dest())
    }

    pub(super) fn atom_cas(&mut self, cas: AtomCas) -> Result<()> {
        self.report_mapped(cas.sparse_pred());
        let [expected, value] = self.swap_operands(cas.sources(), cas.source(), cas.is_64());
        self.in_global_memory(cas.base(), cas.offset(), cas.wide(), |this, place| {
            let old = place.compare_swap(this.ir, value, expected);
            this.set_atomic_result(cas.dest(), old);
            Ok(())
        })
    }

    pub(super) fn atoms_cas(&mut self, cas: AtomsCas) -> Result<()> {
        let place = self.shared_place(cas.base(), cas.offset(), if cas.is_64() { 8 } else { 4 })?;
        let [expected, value] = self.swap_operands(cas.sources(), cas.source(), cas.is_64());
        let mut result = place.compare_swap(self.ir, value, expected);
        if cas.result() != SwapResult::OldValue {
            result = expr!(self.ir, select(equal(result, expected), 1, 0));
        }
        self.set_atomic_result(cas.dest(), result);
        Ok(())
    }

    /// The value that is expected, and the one that replaces it.
    fn swap_operands(&mut self, sources: SwapSources, source: Reg, is_64: bool) -> [Value; 2] {
        sources.registers(source, is_64).map(|register| self.atomic_operand(register, is_64))
    }

    fn atomic_operand(&mut self, register: Reg, is_64: bool) -> Value {
        if is_64 { self.reg_pair(register, Type::U64) } else { self.reg(register) }
    }

    fn set_atomic_result(&mut self, dest: Reg, value: Value) {
        if value.ty() == Type::U64 { self.set_reg_pair(dest, value) } else { self.set_reg(dest, value) }
    }

    fn atomic(&mut self, place: Place, op: AtomicOp, ty: AtomicType, source: Reg, dest: Reg) -> Result<()> {
        let value = self.atomic_operand(source, matches!(ty, AtomicType::U64 | AtomicType::S64));
        let old = match self.atomic_method(op, ty)? {
            Method::Native(atomic) => expr!(
                self.ir,
                atomic({ Access { atomic, ..place.access } }, value, { place.address(self.ir) })
            ),
            Method::Loop(update) => {
                let guess = expr!(self.ir, load({ Type::U32 }, { place.access }, { place.address(self.ir) }));
                self.ir.swap_until_stored(guess, |ir, old| {
                    let new = update.apply(ir, old, value);
                    place.compare_swap(ir, new, old)
                })
            }
        };
        self.set_atomic_result(dest, old);
        Ok(())
    }

    /// How a host does `op` on values of type `ty`.
    pub(super) fn atomic_method(&self, op: AtomicOp, ty: AtomicType) -> Result<Method> {
        use AtomicType::{F16x2, F32, S32, S64, U32};
        Ok(match (op, ty) {
            (AtomicOp::Add, F32 | F16x2) => Method::Loop(Update::float(ir::Opcode::FAdd, ty)),
            (AtomicOp::Min, F32 | F16x2) => Method::Loop(Update::float(ir::Opcode::FMin, ty)),
            (AtomicOp::Max, F32 | F16x2) => Method::Loop(Update::float(ir::Opcode::FMax, ty)),
            (AtomicOp::Inc, U32) => Method::Loop(Update::Increment),
            (AtomicOp::Dec, U32) => Method::Loop(Update::Decrement),
            (AtomicOp::Add, _) => Method::Native(ir::AtomicOp::Add),
            (AtomicOp::Min, S32 | S64) => Method::Native(ir::AtomicOp::SMin),
            (AtomicOp::Max, S32 | S64) => Method::Native(ir::AtomicOp::SMax),
            (AtomicOp::Min, _) => Method::Native(ir::AtomicOp::UMin),
            (AtomicOp::Max, _) => Method::Native(ir::AtomicOp::UMax),
            (AtomicOp::And, _) => Method::Native(ir::AtomicOp::And),
            (AtomicOp::Or, _) => Method::Native(ir::AtomicOp::Or),
            (AtomicOp::Xor, _) => Method::Native(ir::AtomicOp::Xor),
            (AtomicOp::Exchange, _) => Method::Native(ir::AtomicOp::Exchange),
            (AtomicOp::Inc | AtomicOp::Dec, _) => {
                return Err(self.unsupported("an atomic increment or decrement of a type other than U32"));
            }
            (AtomicOp::SafeAdd, _) => return Err(self.unsupported("an atomic SAFEADD")),
        })
    }
}

impl Place {
    fn compare_swap(self, ir: &mut Builder, value: Value, expected: Value) -> Value {
        let address = self.address(ir);
        ir.compare_swap(self.access, value, expected, address)
    }
}

/// How a host does an atomic operation.
pub(super) enum Method {
    Native(ir::AtomicOp),
    /// With [`Builder::swap_until_stored`].
    Loop(Update),
}

/// A change to a word that no host makes in one step.
#[derive(Clone, Copy)]
pub(super) enum Update {
    Increment,
    Decrement,
    /// An operation on a float, with denormals flushed whatever the shader's own mode is.
    Single(ir::Opcode),
    /// The same on each half of the word.
    Halves(ir::Opcode),
}

impl Update {
    fn float(opcode: ir::Opcode, ty: AtomicType) -> Self {
        if ty == AtomicType::F32 { Self::Single(opcode) } else { Self::Halves(opcode) }
    }

    /// The word that replaces `old`.
    pub fn apply(self, ir: &mut Builder, old: Value, operand: Value) -> Value {
        let flushing = |ir: &mut Builder, opcode, operands: [Value; 2]| {
            let operands = operands.map(|float| exact::flush(ir, float));
            let result = ir.instruction(opcode, operands[0].ty(), 0, &operands);
            exact::flush(ir, result)
        };
        match self {
            Self::Increment => expr!(ir, select(uless(old, operand), iadd(old, 1), 0)),
            // Zero wraps to the highest value, so that one minimum serves both ways of starting again.
            Self::Decrement => expr!(ir, umin(isub(old, 1), operand)),
            Self::Single(opcode) => {
                flushing(ir, opcode, [old, operand].map(|word| word.view(Type::F32))).view(Type::U32)
            }
            Self::Halves(opcode) => {
                let pairs = [old, operand].map(|word| ir.bitcast(Type::F16.vector(2), word));
                let halves = [0, 1].map(|half| {
                    let operands = pairs.map(|pair| ir.extract(pair, half));
                    flushing(ir, opcode, operands)
                });
                expr!(ir, bitcast({ Type::U32 }, construct({ &halves })))
            }
        }
    }
}
