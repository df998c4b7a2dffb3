//! Traces the handle of a texture or image back to the constant buffers, where a renderer can read it.

use crate::guest::GuestState;
use crate::ir::{Builder, ConstantAddress, Handle, HandleWord, Inst, Opcode, Source, Value};

/// The most definitions that one trace looks at.
const STEPS: u32 = 32;
/// The most additions and masks that are taken off the offset of an array's element.
const OFFSET_STEPS: u32 = 4;
/// The slot of the guest compiler's own constants, which hold for as long as the code does.
const LITERAL_SLOT: u8 = 1;
/// The length of an array of handles in a buffer of unknown size.
const DEFAULT_ELEMENTS: u32 = 32;
/// A longer array is left to the pool, which the renderer need not fill anew for each draw.
const MOST_ELEMENTS: u32 = 256;

/// Where a handle comes from.
#[derive(Clone, Copy, Debug)]
pub struct Trace {
    /// The handle, or that of element 0.
    pub handle: Handle,
    /// What is added to the address of each of its words, in an array.
    skip: Option<Value>,
    /// Whether the handle is only one of those that the value can hold. It still hints at the texture's type.
    pub is_guess: bool,
}

impl Trace {
    /// Follows `value` through masks, shifts, ORs, selects, phis and shuffles.
    pub fn of(value: Value, ir: &Builder, guest: &mut dyn GuestState) -> Option<Self> {
        let mut tracer = Tracer { ir, guest, steps: STEPS, is_guess: false };
        let Parts { words: [first, second], fixed, skip } = tracer.parts(value)?;
        let no_word = HandleWord { address: ConstantAddress::default(), mask: 0, shift: 0 };
        Some(Self {
            handle: Handle { first: first.unwrap_or(no_word), second, fixed },
            skip,
            is_guess: tracer.is_guess,
        })
    }

    /// What to bind and the index into it, unless only the pool will do.
    pub fn source(self, ir: &mut Builder, guest: &mut dyn GuestState) -> Option<(Source, Value)> {
        let Self { handle, skip, is_guess: false } = self else { return None };
        let Some(skip) = skip else { return Some((Source::Single(handle), Value::NONE)) };
        let stride_bits = ir.code.low_bits(skip).zeros().clamp(2, 8);
        let last = handle
            .second
            .filter(|second| second.address > handle.first.address)
            .unwrap_or(handle.first)
            .address;
        let elements_within =
            |size: u32| size.saturating_sub(last.offset.into()).div_ceil(1 << stride_bits).max(1);
        let count = match guest.constant_buffer_size(last.slot) {
            Some(size) => elements_within(size.min(ConstantAddress::BUFFER_SIZE)),
            None => elements_within(ConstantAddress::BUFFER_SIZE).min(DEFAULT_ELEMENTS),
        };
        let source = Source::Array { first: handle, count, stride: 1 << stride_bits };
        (count <= MOST_ELEMENTS).then(|| {
            let shift = ir.u32(stride_bits);
            (source, ir.ushr(skip, shift))
        })
    }
}

/// The OR of masked and shifted constant words, and of fixed bits.
#[derive(Clone, Copy, PartialEq, Default)]
struct Parts {
    words: [Option<HandleWord>; 2],
    fixed: u32,
    skip: Option<Value>,
}

impl Parts {
    fn word(address: ConstantAddress, skip: Option<Value>) -> Self {
        Self { words: [Some(address.into()), None], fixed: 0, skip }
    }

    fn words(&self) -> impl Iterator<Item = HandleWord> {
        self.words.into_iter().flatten()
    }

    /// The bits that can be set.
    fn extent(&self) -> u32 {
        self.words().fold(self.fixed, |bits, word| bits | word.mask << word.shift)
    }

    fn masked(mut self, mask: u32) -> Self {
        self.fixed &= mask;
        self.words.iter_mut().flatten().for_each(|word| word.mask &= mask >> word.shift);
        self
    }

    fn shifted(mut self, count: u32) -> Option<Self> {
        self.fixed = self.fixed.checked_shl(count)?;
        for word in self.words.iter_mut().flatten() {
            word.shift = Some(word.shift + count as u8).filter(|&shift| shift < 32)?;
        }
        Some(self)
    }

    fn or(self, other: Self) -> Option<Self> {
        let (mut words, fixed) = (self.words().chain(other.words()), self.fixed | other.fixed);
        let skip = if self.words[0].is_some() { self.skip } else { other.skip };
        let parts = Self { words: [words.next(), words.next()], fixed, skip };
        (words.next().is_none() && (other.words[0].is_none() || other.skip == skip)).then_some(parts)
    }
}

struct Tracer<'a> {
    ir: &'a Builder,
    guest: &'a mut dyn GuestState,
    steps: u32,
    is_guess: bool,
}

impl Tracer<'_> {
    fn parts(&mut self, value: Value) -> Option<Parts> {
        use Opcode::*;
        self.steps = self.steps.checked_sub(1)?;
        let (ir, value) = (self.ir, self.ir.resolve(value));
        let def = ir.def(value);
        let [a, b, c] = def.args;
        match def.opcode {
            Constant => Some(Parts { fixed: def.imm, ..Parts::default() }),
            LoadConstant => Some(Parts::word(def.immediate(), None)),
            LoadConstantIndexed => Some(self.indexed_word(def, 0)),
            Extract if ir.def(a).opcode == LoadConstantIndexed => Some(self.indexed_word(ir.def(a), def.imm)),
            And => {
                let (mask, masked) = [(b, a), (a, b)]
                    .into_iter()
                    .find_map(|(mask, other)| Some((self.literal(mask)?, other)))?;
                Some(self.parts(masked)?.masked(mask))
            }
            Shl => self.parts(a)?.shifted(self.literal(b)?),
            UBitExtract if self.literal(b) == Some(0) => {
                Some(self.parts(a)?.masked(low_mask(self.literal(c)?)?))
            }
            BitInsert => {
                let &[base, field, offset, count] = ir.operands(value) else { return None };
                let (offset, mask) = (self.literal(offset)?, low_mask(self.literal(count)?)?);
                let field = self.parts(field)?.masked(mask).shifted(offset)?;
                self.parts(base)?.masked(!(mask << offset)).or(field)
            }
            Or | IAdd => {
                let (a, b) = (self.parts(a)?, self.parts(b)?);
                a.or(b).filter(|_| def.opcode == Or || a.extent() & b.extent() == 0)
            }
            Select => match ir.known_condition(a) {
                Some(holds) => self.parts(if holds { b } else { c }),
                None => self.common(&[b, c]),
            },
            Phi => self.common(ir.operands(value)),
            // An open loop may yet change it.
            LoopPhi => {
                self.is_guess = true;
                self.parts(a)
            }
            Shuffle | QuadSwap | QuadBroadcast => {
                let parts = self.parts(a)?;
                self.is_guess |= parts.skip.is_some();
                Some(parts)
            }
            _ => None,
        }
    }

    /// The word that `load` reads, or that `component` of its row.
    fn indexed_word(&self, load: &Inst, component: u32) -> Parts {
        let (skip, offset) = self.split_offset(load.args[0]);
        Parts::word(ConstantAddress { slot: load.imm as u8, offset }.plus(4 * component as u16), Some(skip))
    }

    /// The parts of the first of `values` that can be traced. It is a guess unless all have the same.
    fn common(&mut self, values: &[Value]) -> Option<Parts> {
        let mut common = None;
        for &value in values {
            let parts = self.parts(value);
            self.is_guess |= parts.is_none() || common.is_some() && parts != common;
            common = common.or(parts);
            if self.is_guess && (common.is_some() || self.steps == 0) {
                break;
            }
        }
        common
    }

    /// A constant, in the code or among the compiler's own.
    fn literal(&mut self, value: Value) -> Option<u32> {
        let mut value = self.ir.resolve(value);
        while let Some([initial, _]) = self.ir.matches(value, Opcode::LoopPhi) {
            self.steps = self.steps.checked_sub(1)?;
            (value, self.is_guess) = (self.ir.resolve(initial), true);
        }
        match self.ir.as_constant_load(value) {
            Some(address) if address.slot == LITERAL_SLOT => self.guest.constant_word(address),
            _ => self.ir.as_constant(value).map(|bits| bits as u32),
        }
    }

    /// A computed offset in a constant buffer as the part that varies, and the array's start.
    fn split_offset(&self, mut offset: Value) -> (Value, u16) {
        let with_constant = |value, opcode| {
            let [other, constant] = self.ir.matches(value, opcode)?;
            Some((other, self.ir.as_constant(constant)? as u32))
        };
        let mut start = 0u32;
        for _ in 0..OFFSET_STEPS {
            // What wraps the offset around in the buffer does not matter, since an index is kept within its array.
            let wrapped = with_constant(offset, Opcode::And)
                .filter(|(_, mask)| mask | 3 == ConstantAddress::BUFFER_SIZE - 1);
            let moved = with_constant(offset, Opcode::IAdd)
                .filter(|&(_, step)| step % 4 == 0 && step < ConstantAddress::BUFFER_SIZE - start);
            let Some((inner, step)) = wrapped.map(|(inner, _)| (inner, 0)).or(moved) else { break };
            (offset, start) = (inner, start + step);
        }
        (offset, start as u16)
    }
}

fn low_mask(count: u32) -> Option<u32> {
    Some(1u32.checked_shl(count)? - 1)
}
