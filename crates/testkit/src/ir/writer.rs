//! The text that has been written so far, and the values and variables that it offers.

use std::fmt::{self, Display, Write};

use reglaze::ir::{Opcode, Stage, Type};

use super::Extras;
use crate::Choices;

/// The bytes of each thread's own part of a space, which random accesses stay in. Variables lie after it.
pub const SCRATCH: usize = 32;
/// The type of each variable, and whether it may hold a loose value.
#[rustfmt::skip]
pub const VARIABLES: [(Type, bool); 14] = [
    (Type::U32, false), (Type::U32, false), (Type::U32, false), (Type::BOOL, false), (Type::F32, false),
    (Type::F32, true), (Type::F32, true), (Type::U32, true), (Type::BOOL, true), (Type::BOOL, false),
    (Type::U16, false), (Type::F16, true), (Type::U64, false), (Type::F64, true),
];
/// The deepest nesting. Each level has a loop counter, numbered after the variables.
pub const DEPTH: usize = 5;

/// A value as an operand.
#[derive(Clone)]
pub struct Term {
    pub text: String,
    pub ty: Type,
    /// Whether hosts may disagree on it. Such values don't steer, so that the rest of a run can be compared.
    pub is_loose: bool,
}

impl Term {
    pub fn constant(ty: Type, bits: u64) -> Self {
        let text = if ty == Type::BOOL { (bits != 0).to_string() } else { format!("{bits:#x}:{ty}") };
        Self { text, ty, is_loose: false }
    }

    pub fn word(value: usize) -> Self {
        Self::constant(Type::U32, value as u64)
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub struct Writer<'a> {
    pub choices: &'a mut Choices,
    pub stage: Stage,
    pub extras: Extras,
    pub text: String,
    /// The values that can be used here.
    pub visible: Vec<Term>,
    /// A few opcodes that this program uses again and again, as rules for folding need.
    pub favourites: Vec<Opcode>,
    pub textures: usize,
    pub images: usize,
    /// Whether every variable has a value yet.
    pub is_prepared: bool,
    pub has_returned: bool,
    names: usize,
}

impl<'a> Writer<'a> {
    pub fn new(choices: &'a mut Choices, stage: Stage, extras: Extras) -> Self {
        let (text, visible, favourites) = Default::default();
        Self {
            choices,
            stage,
            extras,
            text,
            visible,
            favourites,
            textures: 0,
            images: 0,
            is_prepared: false,
            has_returned: false,
            names: 0,
        }
    }

    pub fn line(&mut self, line: impl Display) {
        writeln!(self.text, "{line}").expect("a string takes any text");
    }

    /// Writes `head operands`, and names its result.
    pub fn define(&mut self, ty: Type, head: impl Display, operands: &[&Term]) -> Term {
        self.names += 1;
        let name = format!("%{}", self.names);
        let list: Vec<_> = operands.iter().map(|operand| operand.text.as_str()).collect();
        self.line(format_args!("{name}: {ty} = {head} {}", list.join(", ")));
        Term { text: name, ty, is_loose: operands.iter().any(|operand| operand.is_loose) }
    }

    /// An operation between a word and a constant.
    pub fn with_word(&mut self, opcode: &str, value: &Term, word: usize) -> Term {
        self.define(Type::U32, opcode, &[value, &Term::word(word)])
    }

    /// A word that can steer, with no other bits than those of `mask`.
    pub fn masked(&mut self, mask: usize) -> Term {
        if !self.choices.one_in(2) {
            return Term::word(self.choices.below(mask + 1) & mask);
        }
        let value = self.value(Type::U32, false, 1);
        self.with_word("and", &value, mask)
    }

    /// A vector of any values, or a scalar for one lane.
    pub fn vector(&mut self, ty: Type, loose: bool) -> Term {
        let parts: Vec<_> = (0..ty.lanes()).map(|_| self.value(ty.scalar(), loose, 1)).collect();
        self.construct(&parts)
    }

    pub fn construct(&mut self, parts: &[Term]) -> Term {
        match parts {
            [only] => only.clone(),
            _ => self.define(parts[0].ty.vector(parts.len()), "construct", &Vec::from_iter(parts)),
        }
    }

    /// Any one component.
    pub fn component(&mut self, vector: &Term) -> Term {
        match vector.ty.lanes() {
            1 => vector.clone(),
            lanes => {
                let lane = self.choices.below(lanes);
                self.define(vector.ty.scalar(), format_args!("extract [{lane}]"), &[vector])
            }
        }
    }

    pub fn has_type(&self, ty: Type) -> bool {
        match ty.bits() {
            16 => self.extras.narrow,
            64 => self.extras.wide,
            _ => true,
        }
    }

    /// The variables whose types the program may use.
    pub fn variables(&self) -> Vec<usize> {
        (0..VARIABLES.len()).filter(|&variable| self.has_type(VARIABLES[variable].0)).collect()
    }

    /// Sets some variable that can hold `value`.
    pub fn assign(&mut self, value: &Term) {
        let fitting =
            (0..VARIABLES.len()).filter(|&variable| VARIABLES[variable] == (value.ty, value.is_loose));
        let variable = self.choices.pick(&Vec::from_iter(fitting));
        self.set(variable, value);
    }

    pub fn get(&mut self, variable: usize) -> Term {
        let (ty, is_loose) = variable_kind(variable);
        let words = self.define(stored_type(ty), "load [local]", &[&variable_address(variable)]);
        Term { is_loose, ..self.convert_from_words(&words, ty) }
    }

    pub fn set(&mut self, variable: usize, value: &Term) {
        let words = self.convert_to_words(value);
        self.line(format_args!("store [local] {}, {words}", variable_address(variable)));
    }

    /// The bits of a scalar, as one or two words.
    pub fn convert_to_words(&mut self, value: &Term) -> Term {
        match value.ty {
            Type::U32 => value.clone(),
            Type::BOOL => self.define(Type::U32, "select", &[value, &Term::word(1), &Term::word(0)]),
            Type::U16 => self.define(Type::U32, "uconvert", &[value]),
            Type::F16 => {
                let bits = self.define(Type::U16, "bitcast", &[value]);
                self.convert_to_words(&bits)
            }
            ty => self.define(stored_type(ty), "bitcast", &[value]),
        }
    }

    pub fn convert_from_words(&mut self, words: &Term, ty: Type) -> Term {
        match ty {
            Type::U32 => words.clone(),
            Type::BOOL => self.define(ty, "ucompare [not_equal]", &[words, &Term::word(0)]),
            Type::U16 => self.define(ty, "uconvert", &[words]),
            Type::F16 => {
                let bits = self.convert_from_words(words, Type::U16);
                self.define(ty, "bitcast", &[&bits])
            }
            _ => self.define(ty, "bitcast", &[words]),
        }
    }
}

/// The row of [`VARIABLES`] for a variable or loop counter.
pub fn variable_kind(variable: usize) -> (Type, bool) {
    VARIABLES.get(variable).copied().unwrap_or((Type::U32, false))
}

pub fn stored_type(ty: Type) -> Type {
    Type::U32.vector(ty.bits().div_ceil(32) as usize)
}

fn variable_address(variable: usize) -> Term {
    Term::word(SCRATCH + 8 * variable)
}
