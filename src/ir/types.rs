//! The types of values, and sets of them.

use std::fmt;

/// A scalar type, or a vector of two to four scalars. Integers have no sign: operations do.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Type(u8);

const WIDTH_MASK: u8 = 0b111;
const LANES_SHIFT: u8 = 3;
const LANES_MASK: u8 = 0b11 << LANES_SHIFT;
const FLOAT: u8 = 1 << 5;

#[expect(missing_docs, reason = "the names say it all")]
impl Type {
    pub const VOID: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const U16: Self = Self(2);
    pub const U32: Self = Self(3);
    pub const U64: Self = Self(4);
    pub const F16: Self = Self::U16.as_float();
    pub const F32: Self = Self::U32.as_float();
    pub const F64: Self = Self::U64.as_float();
}

impl Type {
    /// One more than the highest [`code`](Self::code).
    pub const CODES: usize = 64;
    /// Every scalar type.
    pub const SCALARS: [Self; 7] =
        [Self::BOOL, Self::U16, Self::U32, Self::U64, Self::F16, Self::F32, Self::F64];

    /// A small number that names the type, to index tables with.
    pub const fn code(self) -> usize {
        self.0 as usize % Self::CODES
    }

    pub(super) const fn from_code(code: u8) -> Self {
        Self(code)
    }

    /// The type of one component.
    pub const fn scalar(self) -> Self {
        Self(self.0 & !LANES_MASK)
    }

    /// The type with `lanes` of this type's components, from 1 to 4.
    pub const fn vector(self, lanes: usize) -> Self {
        Self(self.scalar().0 | (lanes.wrapping_sub(1) as u8) << LANES_SHIFT & LANES_MASK)
    }

    /// The number of components: 1 for a scalar.
    pub const fn lanes(self) -> usize {
        ((self.0 & LANES_MASK) >> LANES_SHIFT) as usize + 1
    }

    /// The width of one component in bits.
    pub const fn bits(self) -> u32 {
        match self.0 & WIDTH_MASK {
            width @ 0..=1 => width as u32,
            width => 4 << width,
        }
    }

    /// The bits that a component of this type can hold, all set.
    pub const fn mask(self) -> u64 {
        if self.bits() >= 64 { u64::MAX } else { (1 << self.bits()) - 1 }
    }

    /// Whether the components are floats.
    pub const fn is_float(self) -> bool {
        self.0 & FLOAT != 0
    }

    /// Whether the components are integers.
    pub const fn is_integer(self) -> bool {
        !self.is_float() && self.0 & WIDTH_MASK > 1
    }

    /// The float type of the same shape as this numeric type.
    pub const fn as_float(self) -> Self {
        Self(self.0 | FLOAT)
    }

    /// The integer type of the same shape as this numeric type.
    pub const fn as_integer(self) -> Self {
        Self(self.0 & !FLOAT)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.scalar() {
            Self::VOID => f.write_str("void")?,
            Self::BOOL => f.write_str("bool")?,
            _ => write!(f, "{}{}", if self.is_float() { 'f' } else { 'u' }, self.bits())?,
        }
        if self.lanes() > 1 { write!(f, "x{}", self.lanes()) } else { Ok(()) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A set of types: those that an operand accepts, or that a program uses.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct TypeSet(u64);

impl TypeSet {
    /// The set of the given types.
    pub const fn of(mut types: &[Type]) -> Self {
        let mut set = Self(0);
        while let [ty, rest @ ..] = types {
            set = set.with(*ty);
            types = rest;
        }
        set
    }

    /// This set and `ty`.
    pub const fn with(self, ty: Type) -> Self {
        Self(self.0 | 1 << ty.code())
    }

    /// The types of both sets.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The vectors of `lanes` components of this set's scalars.
    pub const fn vectors(self, lanes: usize) -> Self {
        Self(self.0 << ((lanes - 1) << LANES_SHIFT))
    }

    /// This set's scalars and all their vectors.
    pub const fn any_lanes(self) -> Self {
        self.or(self.vectors(2)).or(self.vectors(3)).or(self.vectors(4))
    }

    /// Whether `ty` is in the set.
    pub const fn contains(self, ty: Type) -> bool {
        self.0 >> ty.code() & 1 != 0
    }

    /// Whether the set has the scalar type `scalar` or a vector of it.
    pub const fn contains_scalar(self, scalar: Type) -> bool {
        self.0 & Self::of(&[scalar]).any_lanes().0 != 0
    }

    /// The type with the lowest code, in a set that is not empty.
    pub(super) const fn first(self) -> Type {
        Type(self.0.trailing_zeros() as u8)
    }

    /// The types in the set, by rising code.
    pub fn iter(self) -> impl Iterator<Item = Type> {
        crate::bits::ones(self.0).map(Type)
    }
}

impl fmt::Display for TypeSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (position, ty) in self.iter().enumerate() {
            write!(f, "{}{ty}", if position == 0 { "" } else { " or " })?;
        }
        Ok(())
    }
}
