//! Accesses to memory. Threads share words only where the order in which they run makes no difference.

use reglaze::ir::{Stage, Type};

use super::run::{COMMON, CONSTANTS, NUMBER, THREAD_BYTES};
use super::writer::{SCRATCH, Term, Writer};

const ATOMICS: [&str; 9] = ["add", "smin", "smax", "umin", "umax", "and", "or", "xor", "exchange"];

fn named(name: &str) -> Term {
    Term { text: name.into(), ty: Type::U32, is_loose: false }
}

impl Writer<'_> {
    pub fn threads(&self) -> usize {
        if self.extras.warps { 64 } else { 8 }
    }

    /// The spaces in which the thread has a part of its own.
    fn own_spaces(&self) -> &'static [&'static str] {
        match self.stage {
            Stage::Compute => &["local", "storage0", "shared", "global"],
            Stage::Fragment => &["local", "storage0"],
            _ => &["local"],
        }
    }

    /// Finds the thread's part of each space, and fills those that start undefined.
    pub fn prepare_memory(&mut self) {
        self.line("storage0 = c0[0]");
        self.line(match self.stage {
            Stage::Compute => "%thread: u32 = system_value [flat_thread_id_in_group]".into(),
            Stage::Fragment => {
                format!("%number: f32 = load_attribute [{NUMBER}]\n%thread: u32 = bitcast %number")
            }
            _ => "%thread: u32 = and 0, 0".into(),
        });
        self.line(format_args!("%own: u32 = imul %thread, {THREAD_BYTES}"));
        if self.stage == Stage::Compute {
            self.line(format_args!("shared_memory_size {}", self.threads() * SCRATCH));
            self.line(format_args!("%own_shared: u32 = imul %thread, {SCRATCH}"));
        }
        for offset in (0..SCRATCH).step_by(16) {
            let source = self.with_word("iadd", &named("%own"), offset);
            let words = self.define(Type::U32.vector(4), "load [storage0]", &[&source]);
            self.line(format_args!("store [local] {offset}, {words}"));
            if self.stage == Stage::Compute {
                let address = self.with_word("iadd", &named("%own_shared"), offset);
                self.line(format_args!("store [shared] {address}, {words}"));
            }
        }
    }

    /// A word of a constant buffer.
    pub fn read_constant(&mut self) -> Term {
        let slot = self.choices.pick(&[2, 5]);
        if self.choices.one_in(4) {
            let offset = self.masked(CONSTANTS - 1);
            return self.define(Type::F32, format_args!("load_constant_indexed [{slot}]"), &[&offset]);
        }
        let offset = 4 * self.choices.below(CONSTANTS / 4);
        self.constant_word(slot, offset)
    }

    fn constant_word(&mut self, slot: usize, offset: usize) -> Term {
        let row =
            self.define(Type::F32.vector(4), format_args!("constant_row [c{slot}[{}]]", offset & !15), &[]);
        self.define(Type::F32, format_args!("load_constant [c{slot}[{offset}]]"), &[&row])
    }

    pub fn read_own_word(&mut self) -> Term {
        let offset = 4 * self.choices.below(SCRATCH / 4);
        let address = self.with_word("iadd", &named("%own"), offset);
        self.define(Type::U32, "load [storage0]", &[&address])
    }

    pub fn read_memory(&mut self) -> Term {
        let (access, address, ty) = self.access(&[self.own_spaces(), &["storage0"]].concat());
        let words = self.define(ty, format_args!("load [{access}]"), &[&address]);
        self.component(&words)
    }

    pub fn write_memory(&mut self) {
        let shares_memory = self.own_spaces().len() > 1;
        match self.choices.below(4) {
            2 if shares_memory => self.atomic(),
            3 if shares_memory => self.write_common(),
            _ => {
                let (access, address, ty) = self.access(self.own_spaces());
                let value = self.vector(ty, false);
                self.line(format_args!("store [{access}] {address}, {value}"));
            }
        }
    }

    /// The immediate, address and type of a load or store.
    fn access(&mut self, spaces: &[&str]) -> (String, Term, Type) {
        let space = self.choices.pick(spaces);
        let (width, lanes, size) = self.choices.pick(&[
            ("", 1, 4),
            ("", 1, 4),
            ("", 2, 8),
            ("", 4, 16),
            (" byte", 1, 1),
            (" short", 1, 2),
        ]);
        let coherent = if space == "storage0" && self.choices.one_in(8) { " coherent" } else { "" };
        (format!("{space}{width}{coherent}"), self.own_address(space, size), Type::U32.vector(lanes))
    }

    fn own_address(&mut self, space: &str, size: usize) -> Term {
        // Bits below the width of a word, or of a part of one, are ignored.
        let offset = self.masked(if size > 4 { SCRATCH - size } else { SCRATCH - 1 });
        match space {
            "shared" => self.define(Type::U32, "iadd", &[&named("%own_shared"), &offset]),
            "storage0" => self.define(Type::U32, "iadd", &[&named("%own"), &offset]),
            "global" => self.guest_address(&offset),
            _ => offset,
        }
    }

    /// The buffer's address plus an offset in the thread's part, added with a carry as a guest does.
    fn guest_address(&mut self, offset: &Term) -> Term {
        let offset = self.define(Type::U32, "iadd", &[&named("%own"), offset]);
        let [low, high] = [0, 4].map(|offset| {
            let word = self.constant_word(0, offset);
            self.convert_to_words(&word)
        });
        let sum = self.define(Type::U32, "iadd", &[&low, &offset]);
        let carries = self.define(Type::BOOL, "ucompare [less]", &[&sum, &low]);
        let carry = self.convert_to_words(&carries);
        let high = self.define(Type::U32, "iadd", &[&high, &carry]);
        self.construct(&[sum, high])
    }

    fn atomic(&mut self) {
        let space = self.choices.pick(&self.own_spaces()[1..]);
        let ty = if self.extras.wide && self.choices.one_in(3) { Type::U64 } else { Type::U32 };
        let (address, value) = (self.own_address(space, ty.bits() as usize / 8), self.value(ty, false, 1));
        let old = if self.choices.one_in(4) {
            let expected = self.value(ty, false, 1);
            self.define(ty, format_args!("compare_swap [{space}]"), &[&value, &expected, &address])
        } else {
            let operation = self.choices.pick(&ATOMICS);
            self.define(ty, format_args!("atomic [{space} {operation}]"), &[&value, &address])
        };
        self.assign(&old);
    }

    /// Combines a value with a word that always takes the same operation, or stores a byte beside other threads'.
    fn write_common(&mut self) {
        let value = self.value(Type::U32, false, 1);
        match self.choices.below(ATOMICS.len()) {
            8 => {
                let address = self.with_word("iadd", &named("%thread"), COMMON + 32);
                self.line(format_args!("store [storage0 byte] {address}, {value}"));
            }
            word => {
                let address = Term::word(COMMON + 4 * word);
                self.define(
                    Type::U32,
                    format_args!("atomic [storage0 {}]", ATOMICS[word]),
                    &[&value, &address],
                );
            }
        }
    }

    /// Reads another thread's shared memory between two barriers.
    pub fn exchange(&mut self) {
        let address = self.masked(self.threads() * SCRATCH - 1);
        self.line("barrier");
        let word = self.define(Type::U32, "load [shared]", &[&address]);
        self.line("barrier");
        self.assign(&word);
    }

    /// Stores a result in the thread's part of the buffer, past all that it reads.
    pub fn store_result(&mut self, slot: usize, words: &Term) {
        let address = self.with_word("iadd", &named("%own"), SCRATCH + 8 * slot);
        self.line(format_args!("store [storage0] {address}, {words}"));
    }
}
