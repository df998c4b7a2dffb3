//! Adds the barriers that a control program leaves out because the guest runs a patch's invocations in lockstep.
//!
//! Shading languages allow `barrier()` only outside all control flow and before any return. So the program is taken
//! as a list of statements, each an instruction or a whole construct, and a barrier goes before each one that touches
//! a word that another invocation may have written, or writes one that another may have read, since the last barrier.

use super::{Old, Rewrite};
use crate::error::Result;
use crate::ir::{AttributeMask, Builder, Code, Inst, Opcode, Patch, Program, Stage, SystemValue, Value};

pub fn is_needed(program: &Program) -> bool {
    let mut lockstep = Lockstep::default();
    program.layout().stage == Stage::TessControl
        && program.body().any(|(value, _)| lockstep.needs_barrier(program.code(), value.index()))
}

/// The pass.
#[derive(Default)]
pub struct Lockstep {
    since_barrier: Accesses,
    next_statement: usize,
}

impl Rewrite for Lockstep {
    fn before(&mut self, ir: &mut Builder, code: &Code, index: usize) {
        if self.needs_barrier(code, index) {
            ir.barrier();
        }
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        Ok(old.copy(ir))
    }
}

impl Lockstep {
    /// Called for each instruction in order.
    fn needs_barrier(&mut self, code: &Code, index: usize) -> bool {
        if index < self.next_statement {
            return false;
        }
        if code.insts()[index].opcode == Opcode::Barrier {
            self.since_barrier = Accesses::default();
            return false;
        }
        let statement = &code.insts()[index..][..statement_length(&code.insts()[index..])];
        self.next_statement = index + statement.len();
        let mut own = Accesses::default();
        statement.iter().for_each(|inst| own.add(code, inst));
        let is_needed = self.since_barrier.races_with(&own);
        self.since_barrier = if is_needed { own } else { self.since_barrier.union(own) };
        is_needed
    }
}

/// The length of the statement that `insts` start with. One that can return takes the rest with it.
fn statement_length(insts: &[Inst]) -> usize {
    let mut depth = 0usize;
    for (position, inst) in insts.iter().enumerate() {
        match inst.opcode {
            Opcode::If | Opcode::Block | Opcode::Loop => depth += 1,
            Opcode::EndIf | Opcode::EndBlock | Opcode::EndLoop => depth -= 1,
            Opcode::Return => break,
            _ => {}
        }
        if depth == 0 {
            return position + 1;
        }
    }
    insts.len()
}

/// The words that are stored, and those that are loaded from where other invocations store.
#[derive(Clone, Copy, Default)]
struct Accesses {
    stored: AttributeMask,
    loaded: AttributeMask,
    /// One bit for each [`Patch::word`].
    stored_patches: u128,
    loaded_patches: u128,
}

impl Accesses {
    fn add(&mut self, code: &Code, inst: &Inst) {
        use Opcode::*;
        let everything = || AttributeMask::from_words([u32::MAX; 8]);
        let is_own = |vertex: Value| {
            code[vertex].opcode == SystemValue
                && code[vertex].immediate::<self::SystemValue>() == self::SystemValue::InvocationId
        };
        match inst.opcode {
            StoreAttribute => self.stored.insert(inst.immediate()),
            StoreAttributeIndexed => self.stored = everything(),
            LoadOutput if !is_own(inst.args[0]) => self.loaded.insert(inst.immediate()),
            LoadOutputIndexed if !is_own(inst.args[1]) => self.loaded = everything(),
            StorePatch => self.stored_patches |= 1 << inst.immediate::<Patch>().word(),
            StorePatchIndexed => self.stored_patches = u128::MAX,
            LoadPatch => self.loaded_patches |= 1 << inst.immediate::<Patch>().word(),
            LoadPatchIndexed => self.loaded_patches = u128::MAX,
            _ => {}
        }
    }

    /// All invocations store to the same patch, so there the order of two stores counts too.
    fn races_with(&self, later: &Self) -> bool {
        let patches = self.stored_patches & (later.loaded_patches | later.stored_patches)
            | self.loaded_patches & later.stored_patches;
        patches != 0 || !(self.stored & later.loaded | self.loaded & later.stored).is_empty()
    }

    fn union(self, other: Self) -> Self {
        Self {
            stored: self.stored | other.stored,
            loaded: self.loaded | other.loaded,
            stored_patches: self.stored_patches | other.stored_patches,
            loaded_patches: self.loaded_patches | other.loaded_patches,
        }
    }
}
