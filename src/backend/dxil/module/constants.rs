//! The module's constants.
//!
//! They are written newest first, so that each one's distance from the first instruction is known
//! as soon as it is made.

use std::hint::select_unpredictable;

use super::super::bitstream::{BitWriter, FIRST_ABBREVIATION, ID_BITS, signed};
use super::super::packed::define;
use super::{Type, Value};

const BLOCK: u32 = 11;

/// The `i32` and the `i8` below this, which most operands of operations are, each have a slot of their own.
const SMALL: u64 = 128;
const OWN_SLOTS: usize = 2 * SMALL as usize;
const HASH_BITS: u32 = 9;

mod code {
    pub const SET_TYPE: u32 = 1;
    pub const UNDEF: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const FLOAT: u32 = 6;
    pub const AGGREGATE: u32 = 7;
}

/// The block's abbreviations, in the order of their definitions.
enum Form {
    SetType = FIRST_ABBREVIATION as isize,
    Undef,
    Float,
    /// An integer from 0 to 127.
    Byte,
    Integer,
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

impl Constant {
    #[inline(always)]
    fn is_small(self) -> bool {
        (self.bits < SMALL) & ((self.ty == Type::I32) | (self.ty == Type::I8)) & (self.kind != Kind::Undef)
    }

    #[inline(always)]
    fn own_slot(self) -> usize {
        (self.bits % SMALL + SMALL * u64::from(self.ty == Type::I8)) as usize
    }

    /// Where [`Constants`] looks for it.
    #[inline(always)]
    fn slot(self) -> usize {
        let key = self.bits ^ u64::from(self.ty.0) << 16 ^ (self.kind as u64) << 24;
        let hash = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - HASH_BITS)) as usize;
        select_unpredictable(self.is_small(), self.own_slot(), OWN_SLOTS + hash)
    }

    /// The record and its width, for the kinds that nearly all constants are. They come in no order, so this takes no
    /// branch to tell them apart.
    #[inline(always)]
    fn short_record(self) -> Option<(u64, u32)> {
        let Self { bits, ty, kind } = self;
        let (is_float, is_undef) = (ty == Type::F32, kind == Kind::Undef);
        let float = (Form::Float as u64 | bits << ID_BITS, ID_BITS + 32);
        let byte = (Form::Byte as u64 | bits << 1 << ID_BITS, ID_BITS + 8);
        let scalar = select_unpredictable(is_float, float, byte);
        let record = select_unpredictable(is_undef, (Form::Undef as u64, ID_BITS), scalar);
        (is_float | self.is_small() | is_undef).then_some(record)
    }

    /// Writes the record of any other kind. `number` is the constant's own.
    #[inline(never)]
    fn write_long_record(self, out: &mut BitWriter, number: u32) {
        let Self { bits, ty, kind } = self;
        if kind == Kind::Aggregate {
            out.begin_record(code::AGGREGATE, bits as usize);
            (1..=bits).for_each(|member| out.operand(u64::from(number) - member));
        } else if ty.is_float() {
            out.begin_record(code::FLOAT, 1);
            out.operand(bits);
        } else {
            let unused = 64 - ty.bits();
            out.id(Form::Integer as u32);
            out.vbr(signed((bits << unused) as i64 >> unused), 8);
        }
    }
}

pub struct Constants {
    /// Never empty: it starts with the `i32` 0, which every module needs.
    list: Vec<Constant>,
    /// The id of the latest constant that had each slot, or 0. A miss costs only a duplicate, which is legal. The
    /// slots that a hash picks are checked against the list, and so need no clearing.
    latest: Box<[i32; OWN_SLOTS + (1 << HASH_BITS)]>,
}

impl Default for Constants {
    fn default() -> Self {
        Self { list: Vec::new(), latest: Box::new([0; OWN_SLOTS + (1 << HASH_BITS)]) }
    }
}

impl Constants {
    pub(super) fn reset(&mut self) {
        self.list.clear();
        self.latest[..OWN_SLOTS].fill(0);
        self.integer(Type::I32, 0);
    }

    pub(super) fn len(&self) -> u32 {
        self.list.len() as u32
    }

    fn push(&mut self, constant: Constant) -> Value {
        self.list.push(constant);
        Value { id: -(self.list.len() as i32), ty: constant.ty }
    }

    fn push_in(&mut self, slot: usize, constant: Constant) -> Value {
        let value = self.push(constant);
        self.latest[slot] = value.id;
        value
    }

    #[inline(always)]
    fn intern(&mut self, constant: Constant) -> Value {
        let slot = constant.slot();
        // A stale id is as likely past the list as in it, which a branch would guess badly.
        let index = (!self.latest[slot] as usize).min(self.list.len() - 1);
        if self.list[index] == constant {
            return Value { id: !(index as i32), ty: constant.ty };
        }
        self.push_in(slot, constant)
    }

    /// The scalar with these bits.
    pub fn scalar(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(Constant { bits, ty, kind: Kind::Scalar })
    }

    /// An `i32` or an `i8`.
    #[inline(always)]
    pub(super) fn integer(&mut self, ty: Type, bits: u32) -> Value {
        let constant = Constant { bits: bits.into(), ty, kind: Kind::Scalar };
        if !constant.is_small() {
            return self.scalar(ty, constant.bits);
        }
        match self.latest[constant.own_slot()] {
            0 => self.new_small(ty, bits),
            id => Value { id, ty },
        }
    }

    #[inline(never)]
    fn new_small(&mut self, ty: Type, bits: u32) -> Value {
        let constant = Constant { bits: bits.into(), ty, kind: Kind::Scalar };
        self.push_in(constant.own_slot(), constant)
    }

    #[inline]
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

    /// `first` is the number of values that precede the constants.
    pub(super) fn write(&self, out: &mut BitWriter, first: u32, type_bits: u32) {
        let block = out.enter(BLOCK);
        define!(out, 3, for type_bits, [
            &[Literal(code::SET_TYPE), Fixed(type_bits)],
            &[Literal(code::UNDEF)],
            &[Literal(code::FLOAT), Fixed(32)],
            &[Literal(code::INTEGER), Fixed(8)],
            &[Literal(code::INTEGER), Vbr(8)],
        ]);
        let mut current = Type::VOID;
        for (number, constant) in (first..).zip(self.list.iter().rev()) {
            let set_type = (Form::SetType as u64 | u64::from(constant.ty.0) << ID_BITS, ID_BITS + type_bits);
            let set_type = select_unpredictable(constant.ty == current, (0, 0), set_type);
            current = constant.ty;
            if let Some(record) = constant.short_record() {
                out.fields([set_type, record]);
            } else {
                out.fields([set_type]);
                constant.write_long_record(out, number);
            }
        }
        out.leave(block);
    }
}
