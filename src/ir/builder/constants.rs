//! Holds each constant of a program once, by its integer type and its bits.

use hashbrown::HashMap;

use crate::ir::{Code, Type, Value};

/// Words below this are counts, offsets and masks that most instructions need.
const SMALL_WORDS: usize = 64;

#[derive(Debug)]
pub(crate) struct Constants {
    /// The small words and the two Booleans, which are found without hashing.
    common: [Value; SMALL_WORDS + 2],
    others: HashMap<u128, Value>,
    /// All of them, in the order in which they were made.
    pub list: Vec<Value>,
}

impl Default for Constants {
    fn default() -> Self {
        Self { common: [Value::NONE; SMALL_WORDS + 2], others: HashMap::new(), list: Vec::new() }
    }
}

impl Constants {
    pub fn clear(&mut self) {
        let Self { common, others, list } = self;
        common.fill(Value::NONE);
        others.clear();
        list.clear();
    }

    #[inline]
    pub fn find_common(&self, ty: Type, bits: u64) -> Option<Value> {
        self.common[common_position(ty, bits)?].present()
    }

    #[inline]
    pub fn intern(&mut self, code: &mut Code, ty: Type, bits: u64) -> Value {
        let known = match common_position(ty, bits) {
            Some(position) => &mut self.common[position],
            None => self.others.entry(u128::from(bits) | (ty.code() as u128) << 64).or_default(),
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
