//! Holds each constant of a program once, by its integer type and its bits.

use hashbrown::HashMap;

use super::Builder;
use crate::ir::{Code, Opcode, Type, Value};

const WORD_PLACES: usize = 128;

#[derive(Debug)]
pub(crate) struct Constants {
    /// The first word to come to each place. Most programs have so few that no two meet.
    words: [(u32, Value); WORD_PLACES],
    booleans: [Value; 2],
    others: HashMap<(u64, Type), Value>,
    /// All of them, in the order in which they were made.
    pub list: Vec<Value>,
}

impl Default for Constants {
    fn default() -> Self {
        let (words, booleans) = ([(0, Value::NONE); WORD_PLACES], [Value::NONE; 2]);
        Self { words, booleans, others: HashMap::new(), list: Vec::new() }
    }
}

impl Constants {
    pub fn clear(&mut self) {
        let Self { words, booleans, others, list } = self;
        words.fill((0, Value::NONE));
        booleans.fill(Value::NONE);
        others.clear();
        list.clear();
    }
}

/// Fibonacci hashing, which keeps small numbers apart.
#[inline]
const fn place_of(word: u32) -> usize {
    (word.wrapping_mul(0x9e37_79b9) >> (32 - WORD_PLACES.ilog2())) as usize
}

#[inline(always)]
fn add(list: &mut Vec<Value>, code: &mut Code, ty: Type, bits: u64) -> Value {
    let constant = code.push_constant(ty, bits);
    list.push(constant);
    constant
}

impl Builder {
    /// The constant of scalar type `ty` with the low bits of `bits`.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        match ty {
            Type::U32 | Type::F32 => self.u32(bits as u32).view(ty),
            Type::BOOL => self.bool(bits & 1 != 0),
            _ => self.other_constant(ty, bits),
        }
    }

    /// A Boolean constant.
    #[inline]
    pub fn bool(&mut self, value: bool) -> Value {
        self.constants.booleans[usize::from(value)].present().unwrap_or_else(|| self.new_boolean(value))
    }

    /// A 32-bit integer constant.
    #[inline]
    pub fn u32(&mut self, value: u32) -> Value {
        match self.constants.words[place_of(value)] {
            (word, known) if word == value && known != Value::NONE => known,
            _ => self.unplaced_word(value),
        }
    }

    /// A 64-bit integer constant.
    pub fn u64(&mut self, value: u64) -> Value {
        self.constant(Type::U64, value)
    }

    /// A 32-bit float constant.
    #[inline]
    pub fn f32(&mut self, value: f32) -> Value {
        self.constant(Type::F32, value.to_bits().into())
    }

    /// A 64-bit float constant.
    pub fn f64(&mut self, value: f64) -> Value {
        self.constant(Type::F64, value.to_bits())
    }

    #[inline(never)]
    fn new_boolean(&mut self, value: bool) -> Value {
        let constant = add(&mut self.constants.list, &mut self.code, Type::BOOL, value.into());
        self.constants.booleans[usize::from(value)] = constant;
        constant
    }

    #[inline(never)]
    fn unplaced_word(&mut self, word: u32) -> Value {
        let Constants { words, list, .. } = &mut self.constants;
        let place = &mut words[place_of(word)];
        if place.1 != Value::NONE {
            return self.other_constant(Type::U32, word.into());
        }
        *place = (word, add(list, &mut self.code, Type::U32, word.into()));
        place.1
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: Type, bits: u64) -> Value {
        if let Err(error) = Opcode::Constant.check(ty, &[]) {
            return self.fail(error);
        }
        let (Constants { others, list, .. }, key) =
            (&mut self.constants, (bits & ty.mask(), ty.as_integer()));
        others.entry(key).or_insert_with(|| add(list, &mut self.code, key.1, key.0)).view(ty)
    }
}
