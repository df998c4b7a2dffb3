//! Replaces the guest's lock on each pixel with the host's fragment interlock.
//!
//! Maxwell has no interlock. NVIDIA's compiler links in a ticket lock: a fragment takes the lock's address and its own
//! number from its ordering ticket, spins until the word there shows that number, and adds to the word when it is
//! done. On a host that would hang, as nothing hands out tickets.
//!
//! The lock is found by data flow, so it does not matter how the routine is scheduled or inlined: it is whatever is
//! accessed at an address that depends on the ticket. Ticket and lock both become zero, and the wait folds away. The
//! guest waits in one lane only, where a host could not begin its critical section, so that spans the whole shader.

use bitvec::vec::BitVec;

use super::{Old, Rewrite, Unit};
use crate::error::Result;
use crate::ir::{Builder, Inst, Opcode, SystemValue, Value};

/// Runs the pass on a shader that reads its ticket.
pub fn replace_lock(unit: &mut Unit) -> Result<()> {
    let mut from_ticket = std::mem::take(&mut unit.passes.from_ticket);
    let code = unit.program().code();
    from_ticket.clear();
    from_ticket.resize(code.insts().len(), false);
    for (value, inst) in unit.program().body() {
        let operands = code.operands(inst);
        // Of an access, only the address counts.
        let sources = match inst.opcode {
            Opcode::Load | Opcode::Store => &operands[..1],
            Opcode::Atomic | Opcode::CompareSwap => &operands[operands.len() - 1..],
            _ => operands,
        };
        let depends = is_ticket(inst) || sources.iter().any(|source| from_ticket[source.index()]);
        from_ticket.set(value.index(), depends);
    }
    let result = unit.rewrite(Interlock { from_ticket: &from_ticket });
    unit.passes.from_ticket = from_ticket;
    result
}

fn is_ticket(inst: &Inst) -> bool {
    inst.reads(SystemValue::OrderingTicket)
}

struct Interlock<'a> {
    from_ticket: &'a BitVec,
}

impl Rewrite for Interlock<'_> {
    fn begin(&mut self, ir: &mut Builder) -> Result<()> {
        ir.begin_interlock();
        Ok(())
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        use Opcode::*;
        let (opcode, ty) = (old.inst.opcode, old.inst.ty);
        let is_lock =
            matches!(opcode, Load | Store | Atomic | CompareSwap) && self.from_ticket[old.value.index()];
        Ok(match opcode {
            Store if is_lock => Value::NONE,
            _ if is_lock || is_ticket(old.inst) => {
                let zero = ir.constant(ty.scalar(), 0);
                ir.construct(&[zero; 4][..ty.lanes()])
            }
            BeginInterlock | EndInterlock => Value::NONE,
            Return => {
                ir.end_interlock();
                old.copy(ir)
            }
            _ => old.copy(ir),
        })
    }
}
