//! Holds each constant of a program once, by its integer type and its bits.

use hashbrown::HashMap;

use crate::ir::{Code, Type, Value};

/// Words below this are counts, offsets and masks that most instructions need.
const SMALL_WORDS: usize = 64;

#[derive(Debug)]
pub(crate) struct Constants {
    /// The small words and the two Booleans, which are found without hashing.
    common: [Value; SMALL_WORDS + 2],
    words: HashMap<u32, Value>,
    others: HashMap<(u64, Type), Value>,
    /// All of them, in the order in which they were made.
    pub list: Vec<Value>,
}

impl Default for Constants {
    fn default() -> Self {
        Self {
            common: [Value::NONE; SMALL_WORDS + 2],
            words: HashMap::new(),
            others: HashMap::new(),
            list: Vec::new(),
        }
    }
}

impl Constants {
    pub fn clear(&mut self) {
        let Self { common, words, others, list } = self;
        common.fill(Value::NONE);
        words.clear();
        others.clear();
        list.clear();
    }

    #[inline]
    pub fn find_common(&self, ty: Type, bits: u64) -> Option<Value> {
        self.common[common_position(ty, bits)?].present()
    }

    #[inline(always)]
    pub fn intern(&mut self, code: &mut Code, ty: Type, bits: u64) -> Value {
        let known = match common_position(ty, bits) {
            Some(position) => &mut self.common[position],
            None if ty == Type::U32 => self.words.entry(bits as u32).or_default(),
            None => self.others.entry((bits, ty)).or_default(),
        };
        if *known == Value::NONE {
            *known = code.push_constant(ty, bits);
            self.list.push(*known);
        }
        *known
    }
}

#[inline]
fn common_position(ty: Type, bits: u64) -> Option<usize> {
    match ty {
        Type::U32 if bits < SMALL_WORDS as u64 => Some(bits as usize),
        Type::BOOL => Some(SMALL_WORDS + (bits & 1) as usize),
        _ => None,
    }
}
