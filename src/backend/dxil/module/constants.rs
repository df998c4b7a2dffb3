//! The module's constants.
//!
//! They are written newest first, so that each one's distance from the first instruction is known
//! as soon as it is made.

use super::super::bitstream::{BitWriter, FIRST_ABBREVIATION, Field, ID_BITS, signed};
use super::{Type, Value};

const BLOCK: u32 = 11;

mod code {
    pub const SET_TYPE: u32 = 1;
    pub const UNDEF: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const FLOAT: u32 = 6;
    pub const AGGREGATE: u32 = 7;
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Scalar,
    Undef,
    /// Its members are the constants made right after it.
    Aggregate,
    /// A scalar that only its aggregate uses, since the shared ones may be written after that.
    Member,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Constant {
    /// A scalar's bits, or an aggregate's number of members.
    bits: u64,
    ty: Type,
    kind: Kind,
}

const CACHE_BITS: u32 = 10;
const SMALL: usize = 64;

pub struct Constants {
    list: Vec<Constant>,
    /// For each hash, the latest constant that had it. A miss costs only a duplicate, which is legal,
    /// and a stale entry never matches, so this is never cleared.
    latest: Box<[u32; 1 << CACHE_BITS]>,
    /// The ids of the small `i32`, then of the small `i8`, which most operands of operations are. 0 stands for none.
    small: [[i32; SMALL]; 2],
}

impl Default for Constants {
    fn default() -> Self {
        Self { list: Vec::new(), latest: Box::new([u32::MAX; 1 << CACHE_BITS]), small: [[0; SMALL]; 2] }
    }
}

impl Constants {
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.small = [[0; SMALL]; 2];
    }

    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    fn push(&mut self, constant: Constant) -> Value {
        self.list.push(constant);
        Value { id: -(self.list.len() as i32), ty: constant.ty }
    }

    #[inline(always)]
    fn intern(&mut self, constant: Constant) -> Value {
        let key = constant.bits ^ u64::from(constant.ty.0) << 16 ^ (constant.kind as u64) << 24;
        let slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize;
        let index = self.latest[slot];
        if self.list.get(index as usize) == Some(&constant) {
            return Value { id: !(index as i32), ty: constant.ty };
        }
        self.latest[slot] = self.list.len() as u32;
        self.push(constant)
    }

    /// The scalar with these bits.
    #[inline]
    pub fn scalar(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(Constant { bits, ty, kind: Kind::Scalar })
    }

    /// An `i32` or an `i8`.
    #[inline(always)]
    pub(super) fn integer(&mut self, ty: Type, bits: u32) -> Value {
        match self.small[usize::from(ty == Type::I8)].get(bits as usize) {
            Some(&id) if id != 0 => Value { id, ty },
            _ => self.new_integer(ty, bits),
        }
    }

    #[inline(never)]
    fn new_integer(&mut self, ty: Type, bits: u32) -> Value {
        let value = self.scalar(ty, bits.into());
        if let Some(id) = self.small[usize::from(ty == Type::I8)].get_mut(bits as usize) {
            *id = value.id;
        }
        value
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(Constant { bits: 0, ty, kind: Kind::Undef })
    }

    pub fn aggregate(&mut self, ty: Type, members: &[(Type, u32)]) -> Value {
        let aggregate = self.push(Constant { bits: members.len() as u64, ty, kind: Kind::Aggregate });
        for &(ty, bits) in members {
            self.push(Constant { bits: bits.into(), ty, kind: Kind::Member });
        }
        aggregate
    }

    /// The bits of a value, if it is a scalar constant.
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.list
            .get(value.constant_index()?)
            .filter(|known| known.kind == Kind::Scalar)
            .map(|known| known.bits)
    }

    /// `first_id` is the number of values that precede the constants.
    pub(super) fn write(&self, out: &mut BitWriter, first_id: u32, type_bits: u32) {
        const SET_TYPE: u32 = FIRST_ABBREVIATION;
        const INTEGER: u32 = FIRST_ABBREVIATION + 1;
        const FLOAT: u32 = FIRST_ABBREVIATION + 2;
        let block = out.enter(BLOCK);
        out.define([Field::Literal(code::SET_TYPE), Field::Fixed(type_bits)]);
        out.define([Field::Literal(code::INTEGER), Field::Vbr(8)]);
        out.define([Field::Literal(code::FLOAT), Field::Fixed(32)]);
        let mut current = Type::VOID;
        for (id, &Constant { bits, ty, kind }) in (first_id..).zip(self.list.iter().rev()) {
            if ty != current {
                out.fixed(u64::from(SET_TYPE) | u64::from(ty.0) << ID_BITS, ID_BITS + type_bits);
                current = ty;
            }
            match kind {
                Kind::Undef => out.record(code::UNDEF, &[]),
                Kind::Aggregate => {
                    out.begin_record(code::AGGREGATE, bits as usize);
                    (1..=bits).for_each(|member| out.operand(u64::from(id) - member));
                }
                _ if ty == Type::F32 => out.fixed(u64::from(FLOAT) | bits << ID_BITS, ID_BITS + 32),
                _ if ty.is_float() => {
                    out.begin_record(code::FLOAT, 1);
                    out.operand(bits);
                }
                _ => {
                    let unused = 64 - ty.bits();
                    let number = signed((bits << unused) as i64 >> unused);
                    if let Ok(number) = number.try_into() {
                        out.tagged((INTEGER, ID_BITS), number, 8);
                    } else {
                        out.id(INTEGER);
                        out.vbr(number, 8);
                    }
                }
            }
        }
        out.leave(block);
    }
}
