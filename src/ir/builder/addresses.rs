//! Global addresses, and the storage buffer that one plainly lies in.
//!
//! An address is a descriptor's address plus offsets. Its high word tells best which descriptor, since little else is
//! added to it. Where that is not evident, a pass traces the address once the whole program is known.

use super::Builder;
use crate::ir::{ConstantAddress, Immediate, Inst, Opcode, Relation, Space, StorageBuffer, Type, Value};

/// The most additions that [`Builder::without_offsets`] looks through.
const MOST_TERMS: usize = 6;

/// One word of an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Half {
    Low,
    High,
}

impl Half {
    /// The descriptor that has this half of its address at `word`, if one can.
    pub fn descriptor_at(self, word: ConstantAddress) -> Option<ConstantAddress> {
        (word.offset % 8 == 4 * self as u16).then_some(ConstantAddress { offset: word.offset & !7, ..word })
    }
}

impl Builder {
    /// The word that tells where an address comes from: the high one, unless that is a constant.
    #[inline]
    pub(crate) fn telling_word(&self, [low, high]: [Value; 2]) -> (Value, Half) {
        if self.resolve(high).is_constant() { (low, Half::Low) } else { (high, Half::High) }
    }

    /// A word of an address, without the shifted indices and the carries that were added to it.
    #[inline]
    pub(crate) fn without_offsets(&self, mut word: Value) -> Value {
        use Opcode::*;
        let is_offset = |term: Value| match self.def(term) {
            Inst { opcode: Select, args: [_, a, b], .. } => a.is_constant() && b.is_constant(),
            Inst { opcode, .. } => matches!(opcode, Constant | Shl | UShr | SShr),
        };
        for _ in 0..MOST_TERMS {
            word = match *self.def(word) {
                Inst { opcode: IAdd, args: [pointer, term, _], .. } if is_offset(term) => pointer,
                Inst { opcode: IAdd, args: [term, pointer, _], .. } if is_offset(term) => pointer,
                Inst { opcode: Alias, .. } => self.resolve(word),
                _ => break,
            };
        }
        word
    }

    /// The buffer that an address lies in, if the address is that of its descriptor plus offsets.
    #[inline]
    pub(crate) fn evident_origin(&self, words: [Value; 2]) -> Option<StorageBuffer> {
        let (word, half) = self.telling_word(words);
        self.origin_of(word, half)
    }

    /// The condition by which an address lies in one of two buffers, if the word that tells is chosen so.
    pub(crate) fn evident_choice(&self, words: [Value; 2]) -> Option<(Value, [StorageBuffer; 2])> {
        let (word, half) = self.telling_word(words);
        let [condition, a, b] = self.matches(self.without_offsets(word), Opcode::Select)?;
        Some((condition, [self.origin_of(a, half)?, self.origin_of(b, half)?]))
    }

    #[inline]
    fn origin_of(&self, word: Value, half: Half) -> Option<StorageBuffer> {
        let descriptor = half.descriptor_at(self.as_constant_load(self.without_offsets(word))?)?;
        Some(StorageBuffer { descriptor })
    }

    /// The space of `buffer`, and the offset there of the address with the word `low`.
    pub(crate) fn locate(&mut self, buffer: StorageBuffer, low: Value) -> (Space, Value) {
        let offset = match self.offset_in(buffer, low) {
            Inst { opcode: Opcode::IAdd, args: [index, rest, _], .. } if index.is_constant() => {
                self.iadd(index, rest)
            }
            offset => self.number(offset),
        };
        (self.storage_buffer(buffer), offset)
    }

    /// The sum or difference that gives the offset, in the binding of `buffer`, of the address with the word `low`.
    ///
    /// Apart from a term of `low`, its operands depend on constant buffers alone.
    #[inline(always)]
    pub(crate) fn offset_in(&mut self, buffer: StorageBuffer, low: Value) -> Inst {
        let (sum, displacement) = match self.matches(low, Opcode::IAdd) {
            Some([sum, displacement]) if displacement.is_constant() => (sum, Some(displacement)),
            _ => (low, None),
        };
        // Most addresses are the buffer's own plus an index, and its base need not be added and taken off again.
        let is_start = |term| self.as_constant_load(term) == Some(buffer.descriptor);
        let index = match self.matches(sum, Opcode::IAdd) {
            Some([index, start]) if is_start(start) => index,
            Some([start, index]) if is_start(start) => index,
            _ if is_start(sum) => self.u32(0),
            _ => return Inst::new(Opcode::ISub, Type::U32, 0, [low, self.bound_base(buffer)]),
        };
        let start = self.load_constant(buffer.descriptor).view(Type::U32);
        let skew = self.number(Inst::new(Opcode::StorageSkew, Type::U32, 0, [start]));
        let rest = displacement.map_or(skew, |displacement| self.iadd(skew, displacement));
        Inst::new(Opcode::IAdd, Type::U32, 0, [index, rest])
    }

    /// The low word of the address at which the renderer binds `buffer`.
    pub(crate) fn bound_base(&mut self, buffer: StorageBuffer) -> Value {
        let start = self.load_constant(buffer.descriptor).view(Type::U32);
        self.storage_base(start)
    }

    /// The low and the high word of a 64-bit address plus `offset`.
    ///
    /// The high word is dead once the address is traced, so no time is spent on folding or numbering it.
    pub(crate) fn displace_address(&mut self, [low, high]: [Value; 2], offset: i32) -> [Value; 2] {
        let sign = (offset >> 31) as u32;
        let (displacement, with_carry, without) =
            (self.u32(offset as u32), self.u32(sign.wrapping_add(1)), self.u32(sign));
        let low = self.iadd(low, displacement);
        let less = Relation::LESS.pack();
        let carries = self.unfolded(Opcode::UCompare, Type::BOOL, less, [low, displacement]);
        let rest = self.unfolded(Opcode::Select, Type::U32, 0, [carries, with_carry, without]);
        [low, self.unfolded(Opcode::IAdd, Type::U32, 0, [high, rest])]
    }

    /// A global address for the very next instruction, which must access it. Nothing else may use it, as it becomes
    /// an offset in a storage buffer if it can be traced to one.
    pub(crate) fn global_address(&mut self, low: Value, high: Value) -> Value {
        let address = self.unfolded(Opcode::Construct, Type::U32.vector(2), 0, [low, high]);
        self.global_addresses.push(address);
        address
    }
}
