//! Adds the barriers that a control program leaves out because the guest runs a patch's invocations in lockstep.
//!
//! Shading languages allow `barrier()` only outside all control flow and before any return. So the program is taken
//! as a list of statements, each an instruction or a whole construct, and a barrier goes before each one that touches
//! a word that another invocation may have written, or writes one that another may have read, since the last barrier.

use crate::info::Info;
use crate::ir::{Code, Inst, Opcode, Program, SystemValue, Type, Value};

/// The pass and its memory.
#[derive(Debug, Default)]
pub struct Lockstep {
    /// The index of each statement that needs a barrier before it.
    places: Vec<usize>,
}

impl Lockstep {
    pub fn add_barriers(&mut self, program: &mut Program, info: &mut Info) {
        self.find_places(program);
        if !self.places.is_empty() {
            program.code.insert_before(&self.places, Inst::new(Opcode::Barrier, Type::VOID, 0, []));
            info.opcodes.insert(Opcode::Barrier);
        }
    }

    fn find_places(&mut self, program: &Program) {
        use Opcode::*;
        self.places.clear();
        let (mut since_barrier, mut statement) = (Accesses::default(), Accesses::default());
        let (mut depth, mut start) = (0usize, 0);
        let mut end_statement = |start, statement: Accesses, since_barrier: &mut Accesses| {
            if since_barrier.races_with(&statement) {
                self.places.push(start);
                *since_barrier = Accesses::default();
            }
            since_barrier.add_all(&statement);
        };
        for (index, inst) in program.code.insts.iter().enumerate() {
            start = if depth == 0 { index } else { start };
            match inst.opcode {
                If | Block | Loop => depth += 1,
                EndIf | EndBlock | EndLoop => depth -= 1,
                // A statement that can return takes the rest of the program with it.
                Return => depth += 1,
                Barrier if depth == 0 => since_barrier = Accesses::default(),
                _ if statement.add(&program.code, inst) => {}
                _ => continue,
            }
            if depth == 0 {
                end_statement(start, std::mem::take(&mut statement), &mut since_barrier);
            }
        }
        end_statement(start, statement, &mut since_barrier);
    }
}

/// One bit for each word of a vertex, in two halves, and then for each word of the patch.
type Words = [u128; 3];
const PATCH: usize = 2;

/// The words that are stored, and those that are loaded from where other invocations store.
#[derive(Clone, Copy, Default)]
struct Accesses {
    stored: Words,
    loaded: Words,
}

impl Accesses {
    /// Gives whether `inst` is an access.
    #[inline]
    fn add(&mut self, code: &Code, inst: &Inst) -> bool {
        use Opcode::*;
        let is_own = |vertex: Value| code[vertex].reads(self::SystemValue::InvocationId);
        let (half, bit) = (inst.imm as usize / 128 % 2, inst.imm % 128);
        match inst.opcode {
            StoreAttribute => self.stored[half] |= 1 << bit,
            StoreAttributeIndexed => self.stored[..PATCH].fill(u128::MAX),
            LoadOutput if !is_own(inst.args[0]) => self.loaded[half] |= 1 << bit,
            LoadOutputIndexed if !is_own(inst.args[1]) => self.loaded[..PATCH].fill(u128::MAX),
            StorePatch => self.stored[PATCH] |= 1 << bit,
            StorePatchIndexed => self.stored[PATCH] = u128::MAX,
            LoadPatch => self.loaded[PATCH] |= 1 << bit,
            LoadPatchIndexed => self.loaded[PATCH] = u128::MAX,
            _ => return false,
        }
        true
    }

    fn add_all(&mut self, other: &Self) {
        for part in 0..=PATCH {
            self.stored[part] |= other.stored[part];
            self.loaded[part] |= other.loaded[part];
        }
    }

    /// All invocations store to the same patch, so there the order of two stores counts too.
    fn races_with(&self, later: &Self) -> bool {
        let crossing =
            |part: usize| self.stored[part] & later.loaded[part] | self.loaded[part] & later.stored[part];
        crossing(0) | crossing(1) | crossing(PATCH) | self.stored[PATCH] & later.stored[PATCH] != 0
    }
}
