//! Demotion on a host that can only end an invocation, or that goes wrong after a demotion.
//!
//! A `Demote` that is followed by `Return` is a plain discard, which every host has.

use crate::error::Result;
use crate::host::{Capabilities, Host, Quirks};
use crate::info::Info;
use crate::ir::{Access, Builder, Effect, Opcode, Space, Type, Value, Variable, expr};
use crate::passes::vectors::VectorVariable;
use crate::passes::{Old, Rewrite};

/// The instructions through which a helper invocation can still matter to others.
const NEEDS_HELPERS: [Opcode; 12] = {
    use Opcode::*;
    [
        Sample,
        TextureLod,
        DdxFine,
        DdyFine,
        VoteAll,
        VoteAny,
        Ballot,
        Shuffle,
        QuadSwap,
        QuadBroadcast,
        BeginInterlock,
        EndInterlock,
    ]
};

pub enum Defer {
    /// Nothing needs a helper, so the invocation ends where it is demoted.
    Never,
    /// The invocation goes on without its stores, and is discarded at its end.
    ToEnd { is_demoted: Variable },
}

impl Defer {
    pub fn if_needed(info: &Info, host: &Host) -> Option<Self> {
        let must_be_late = host.quirks.contains(Quirks::LATE_DEMOTE);
        if !info.uses(Opcode::Demote) || host.has(Capabilities::DEMOTE) && !must_be_late {
            return None;
        }
        let defers = must_be_late || info.uses_any(&NEEDS_HELPERS);
        Some(if defers { Self::ToEnd { is_demoted: Variable::default() } } else { Self::Never })
    }
}

impl Rewrite for Defer {
    fn begin(&mut self, ir: &mut Builder) -> Result<()> {
        if let Self::ToEnd { is_demoted } = self {
            *is_demoted = ir.variable(Type::BOOL);
        }
        Ok(())
    }

    fn may_change(&self, opcode: Opcode) -> bool {
        opcode == Opcode::IsHelper || opcode.effect() == Effect::Write
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        use Opcode::*;
        let Self::ToEnd { is_demoted } = *self else {
            let value = old.copy(ir);
            if old.inst.opcode == Demote {
                ir.return_();
            }
            return Ok(value);
        };
        Ok(match old.inst.opcode {
            Demote => {
                expr!(ir, set(is_demoted, bool({ true })));
                Value::NONE
            }
            IsHelper => expr!(ir, logical_or(is_helper(), get(is_demoted))),
            Return => {
                expr!(ir, begin_if(get(is_demoted)));
                ir.demote();
                ir.return_();
                ir.end_if();
                old.copy(ir)
            }
            Store if old.inst.immediate::<Access>().space == Space::Local => old.copy(ir),
            Store | Atomic | CompareSwap | ImageStore | ImageAtomic | ImageCompareSwap => {
                let result = VectorVariable::declare(ir, old.inst.ty);
                expr!(ir, begin_if(logical_not(get(is_demoted))));
                let value = old.copy(ir);
                result.set(ir, value);
                ir.end_if();
                result.get(ir)
            }
            _ => old.copy(ir),
        })
    }
}
