//! Assignments and nested control flow. Every loop ends, as it counts its iterations.

use reglaze::ir::{Stage, Type};

use super::writer::{DEPTH, SCRATCH, Term, VARIABLES, Writer};

/// Where a statement stands, and the jumps that it may make.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    can_leave: bool,
    can_break: bool,
    can_continue: bool,
}

impl Writer<'_> {
    pub fn program(mut self) -> String {
        self.declare_stage();
        self.line(format_args!("local_memory_size {}", SCRATCH + 8 * (VARIABLES.len() + DEPTH)));
        self.pick_favourites();
        self.prepare_memory();
        for variable in self.variables() {
            let value = self.input(VARIABLES[variable].0);
            self.set(variable, &value);
        }
        self.is_prepared = true;
        while !self.choices.is_spent() {
            self.statement(Place::default());
        }
        for variable in self.variables() {
            let value = self.get(variable);
            self.output(variable, &value);
        }
        self.emit_vertex();
        self.text + "return\n"
    }

    fn statements(&mut self, place: Place) {
        let visible = self.visible.len();
        (0..self.choices.below(5)).for_each(|_| self.statement(place));
        self.visible.truncate(visible);
    }

    fn statement(&mut self, place: Place) {
        let inner = Place { depth: place.depth + 1, ..place };
        let nests = place.depth < DEPTH;
        match self.choices.below(32) {
            11 if self.extras.warps => self.shuffle(),
            12..14 => {
                let (slot, ty) =
                    (self.choices.below(VARIABLES.len()), self.choices.pick(&[Type::U32, Type::F32]));
                let value = self.value(ty, true, 2);
                self.output(slot, &value);
            }
            14 | 15 => self.write_memory(),
            9 | 10 | 16 if self.extras.textures => self.use_texture_or_image(),
            17 if self.stage == Stage::Compute && place.depth == 0 && !self.has_returned => self.exchange(),
            17 if self.stage != Stage::Compute => self.stage_statement(),
            18..22 if nests => {
                let condition = self.condition();
                self.line(format_args!("if {condition}"));
                self.statements(inner);
                if self.choices.one_in(2) {
                    self.line("else");
                    self.statements(inner);
                }
                self.line("end_if");
            }
            22 | 23 if nests => {
                self.line("block");
                self.statements(Place { can_leave: true, ..inner });
                self.line("end_block");
            }
            24 | 25 if nests => self.counted_loop(place.depth),
            26.. if place.depth > 0 => self.jump(place),
            _ => {
                let variable = self.choices.pick(&self.variables());
                let (ty, loose) = VARIABLES[variable];
                let depth = self.choices.below(4);
                let value = self.value(ty, loose, depth);
                self.set(variable, &value);
            }
        }
    }

    fn condition(&mut self) -> String {
        let condition = if self.choices.one_in(2) {
            // A low bit sends about half of the threads each way.
            let word = self.value(Type::U32, false, 1);
            let bit = self.with_word("and", &word, 1);
            self.convert_from_words(&bit, Type::BOOL)
        } else {
            self.value(Type::BOOL, false, 2)
        };
        format!("{}{condition}", self.choices.pick(&["", "[not] "]))
    }

    /// The plain form has no unreachable code: a jump that is always taken has the condition `true`.
    fn jump(&mut self, place: Place) {
        let jumps =
            [("leave", place.can_leave), ("break", place.can_break), ("continue", place.can_continue)];
        let jumps: Vec<_> = jumps.into_iter().filter_map(|(jump, allowed)| allowed.then_some(jump)).collect();
        let condition = if self.choices.one_in(3) { "true".into() } else { self.condition() };
        if !jumps.is_empty() && !self.choices.one_in(12) {
            let jump = self.choices.pick(&jumps);
            self.line(format_args!("{jump} {condition}"));
        } else if self.choices.one_in(4) {
            self.return_if(&condition);
        }
    }

    fn return_if(&mut self, condition: &str) {
        self.line(format_args!("if {condition}"));
        let value = self.get(0);
        self.output(0, &value);
        self.line("return\nend_if");
        self.has_returned = true;
    }

    fn counted_loop(&mut self, depth: usize) {
        let counter = VARIABLES.len() + depth;
        let iterations = self.masked(if depth < 2 { 3 } else { 1 });
        let tests_first = self.choices.one_in(2);
        self.set(counter, &Term::word(0));
        self.line("loop");
        if tests_first {
            self.count(counter, &iterations);
        }
        self.statements(Place {
            depth: depth + 1,
            can_leave: false,
            can_break: true,
            can_continue: tests_first,
        });
        if !tests_first {
            self.count(counter, &iterations);
        }
        self.line("latch\nend_loop");
    }

    fn count(&mut self, counter: usize, iterations: &Term) {
        let count = self.get(counter);
        let next = self.with_word("iadd", &count, 1);
        self.set(counter, &next);
        let is_done = self.define(Type::BOOL, "ucompare [greater]", &[&count, iterations]);
        if self.choices.one_in(24) {
            self.return_if(&is_done.text);
            self.line("break false");
        } else {
            self.line(format_args!("break {is_done}"));
        }
    }
}
