//! Kernels of any size, in the shapes of control flow that make compilers take more than linear time.

use crate::guest::{Guest, address_of};

/// The cases of one switch, and the constructs of one nest. Both are near their limits.
const MOST_CASES: usize = 16_000;
const MOST_LEVELS: usize = 1_000;

/// A way to arrange code.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    /// No branches.
    Straight,
    /// One `if` with an `else` after another.
    Diamonds,
    /// One loop after another.
    Loops,
    /// Branches from everywhere to the end.
    ManyExits,
    /// Forward branches, each of which starts inside the one before and ends after it.
    Overlapping,
    /// `if`s inside each other, a two-hundredth as deep as the program is long.
    NestedIfs,
    /// The same of loops.
    NestedLoops,
    /// One indirect branch, half of whose cases fall through.
    Switch,
    /// Subroutines that call the next one twice.
    CallTree,
    /// One loop with two entries after another.
    Irreducible,
}

impl Shape {
    /// Every shape.
    pub const ALL: [Self; 10] = [
        Self::Straight,
        Self::Diamonds,
        Self::Loops,
        Self::ManyExits,
        Self::Overlapping,
        Self::NestedIfs,
        Self::NestedLoops,
        Self::Switch,
        Self::CallTree,
        Self::Irreducible,
    ];

    /// A kernel of about this many instructions, counting a subroutine once for each call. It keeps `registers`
    /// registers live from start to end, from 4 to 240.
    pub fn kernel(self, instructions: usize, registers: usize) -> Guest {
        let mut text = Text { lines: Vec::new(), registers, turn: 0, table: Vec::new() };
        (0..registers).for_each(|register| text.line(format!("LDS R{register}, [{}]", 4 * register)));
        text.body(self, instructions);
        text.line("end: NOP");
        (0..registers).for_each(|register| text.line(format!("STS [{}], R{register}", 4 * register)));
        text.line("EXIT");
        let constants = text.table.iter().flat_map(|entry| entry.to_le_bytes()).collect();
        Guest { constants, ..Guest::kernel(&text.lines.join("\n")) }
    }
}

/// Assembly, with an instruction on each line.
struct Text {
    lines: Vec<String>,
    registers: usize,
    turn: usize,
    table: Vec<u32>,
}

impl Text {
    fn body(&mut self, shape: Shape, instructions: usize) {
        let units = 0..instructions / 10;
        let levels = (instructions / 200).clamp(1, MOST_LEVELS);
        match shape {
            Shape::Straight => self.work(instructions),
            Shape::Diamonds => units.for_each(|n| {
                self.line(format!("SSY join{n}"));
                self.branch(format!("BRA else{n}"));
                self.work(2);
                self.line("SYNC");
                self.label(format!("else{n}"));
                self.work(1);
                self.line("SYNC");
                self.label(format!("join{n}"));
            }),
            Shape::Loops => units.for_each(|n| {
                self.label(format!("again{n}"));
                self.work(7);
                self.branch(format!("BRA again{n}"));
            }),
            Shape::ManyExits => units.for_each(|_| {
                self.work(8);
                self.branch("BRA end".into());
            }),
            Shape::Overlapping => {
                for n in units.clone() {
                    self.branch(format!("BRA past{}", n + 1));
                    self.work(7);
                    self.label(format!("past{n}"));
                }
                self.label(format!("past{}", units.end));
            }
            Shape::NestedIfs => {
                for n in 0..levels {
                    self.work(instructions / levels / 2);
                    self.branch(format!("BRA past{n}"));
                }
                for n in (0..levels).rev() {
                    self.work(instructions / levels / 2);
                    self.label(format!("past{n}"));
                }
            }
            Shape::NestedLoops => {
                for n in 0..levels {
                    self.label(format!("again{n}"));
                    self.work(instructions / levels / 2);
                }
                for n in (0..levels).rev() {
                    self.work(instructions / levels / 2);
                    self.branch(format!("BRA again{n}"));
                }
            }
            Shape::Switch => self.switch((instructions / 13).clamp(1, MOST_CASES)),
            Shape::CallTree => self.call_tree(instructions),
            Shape::Irreducible => units.for_each(|n| {
                self.branch(format!("BRA middle{n}"));
                self.label(format!("again{n}"));
                self.work(2);
                self.label(format!("middle{n}"));
                self.work(2);
                self.branch(format!("BRA again{n}"));
            }),
        }
    }

    fn switch(&mut self, cases: usize) {
        self.line("PBK end");
        self.line(format!("IMNMX.U32 R250, R0, {}, PT", cases - 1));
        self.line("SHL R250, R250, 2");
        self.line("LDC R250, c[1][R250]");
        self.line(format!("BRX R250 -{}", self.address() + 8));
        for case in 0..cases {
            self.table.push(self.address());
            self.work(12);
            self.line(if case % 2 == 0 && case + 1 < cases { "NOP" } else { "BRK" });
        }
    }

    fn call_tree(&mut self, instructions: usize) {
        let depth = (instructions / 16).max(2).ilog2();
        self.line("CAL routine1");
        self.line("BRA end");
        for level in 1..=depth {
            self.label(format!("routine{level}"));
            for _ in 0..2 {
                self.work((instructions >> depth).saturating_sub(3) / 2);
                if level < depth {
                    self.line(format!("CAL routine{}", level + 1));
                }
            }
            self.line("RET");
        }
    }

    /// Instructions that can't be folded, and that use each register in turn.
    fn work(&mut self, instructions: usize) {
        for _ in 0..instructions {
            let [a, b] = self.next_registers();
            let operation = ["IADD", "LOP.XOR", "IMUL"][self.turn % 3];
            self.line(format!("{operation} R{a}, R{a}, R{b}"));
        }
    }

    /// Two instructions: a comparison, and `jump` under its result.
    fn branch(&mut self, jump: String) {
        let [a, b] = self.next_registers();
        self.line(format!("ISETP.LT.AND P0, PT, R{a}, R{b}, PT"));
        self.line(format!("@P0 {jump}"));
    }

    fn next_registers(&mut self) -> [usize; 2] {
        self.turn += 1;
        [self.turn, self.turn - 1].map(|turn| turn % self.registers)
    }

    /// A label with an instruction of its own.
    fn label(&mut self, name: String) {
        let [a, b] = self.next_registers();
        self.line(format!("{name}: IADD R{a}, R{a}, R{b}"));
    }

    fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    /// That of the next line.
    fn address(&self) -> u32 {
        address_of(self.lines.len()) as u32
    }
}
