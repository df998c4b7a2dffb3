//! What a row of the opcode table says, and the type check that follows from it.

use super::{ImmediateKind, Opcode, Type, TypeSet, Value};

/// What may be done with an instruction, from most to least freedom.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Effect {
    /// Its result follows from its operands. It may be merged, dropped, or run where it wasn't asked for.
    Pure,
    /// As `Pure`, but too costly or unsafe to run where it wasn't asked for.
    Guarded,
    /// It reads something that can change. It may only be dropped.
    Read,
    /// Its result depends on which other lanes are active. It may only be dropped.
    Convergent,
    /// It changes something.
    Write,
    /// It is part of the control flow.
    Control,
}

impl Effect {
    /// Whether the instruction stays although nothing uses its result.
    pub const fn is_root(self) -> bool {
        matches!(self, Self::Write | Self::Control)
    }
}

/// One operand of an opcode.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// Its name.
    pub name: &'static str,
    /// The types that it accepts. An empty set stands for the type of the [tied](Signature::tied) operand.
    pub types: TypeSet,
}

/// The type of an opcode's result.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Returns {
    /// That of the [tied](Signature::tied) operand.
    Same,
    /// One of these.
    OneOf(TypeSet),
}

/// A row of the opcode table.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// The opcode's name in the text form.
    pub name: &'static str,
    /// Its operands. `Phi` and `Construct` list none, and take as many of one type as they need.
    pub operands: &'static [Operand],
    /// Its immediate, if it has one.
    pub immediate: Option<ImmediateKind>,
    /// Its result.
    pub returns: Returns,
    /// Its effect.
    pub effect: Effect,
}

/// An operand or result that an opcode does not accept.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
#[error("`{operand}` of {opcode:?} must be {expected}, not {found}")]
pub struct TypeError {
    /// The opcode.
    pub opcode: Opcode,
    /// The operand's name, or `result`.
    pub operand: &'static str,
    /// What it accepts.
    pub expected: TypeSet,
    /// What it was given.
    pub found: Type,
}

impl Signature {
    /// The position of the operand whose type the `SAME` operands and result share.
    pub const fn tied(&self) -> usize {
        matches!(self.operands, [first, _, ..] if first.types.contains(Type::BOOL) && !first.types.contains(Type::U32))
            as usize
    }
}

impl Opcode {
    /// The opcode's row of the table.
    #[inline(always)]
    pub const fn signature(self) -> &'static Signature {
        &Self::SIGNATURES[self as usize]
    }

    /// What may be done with its instructions.
    #[inline(always)]
    pub const fn effect(self) -> Effect {
        Self::EFFECTS[self as usize]
    }

    /// Whether it is a constant, a phi, a marker or a placeholder. The table lists those first.
    #[inline(always)]
    pub(crate) const fn is_structure(self) -> bool {
        (self as u8) < Self::Return as u8
    }

    /// Whether it computes a value from its operands alone. The table lists those together.
    #[inline(always)]
    pub(crate) const fn is_arithmetic(self) -> bool {
        Self::Select as u8 <= self as u8 && self as u8 <= Self::PackHalf as u8
    }

    /// Whether it loads or interpolates the input attribute that its immediate names.
    pub(crate) const fn reads_input(self) -> bool {
        use Opcode::*;
        matches!(self, LoadAttribute | InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset)
    }

    /// Whether it is a marker after which an arm, a block's or loop's body, or a latch begins.
    pub const fn begins_part(self) -> bool {
        matches!(self, Self::If | Self::Else | Self::Block | Self::Loop | Self::Latch)
    }

    /// Whether it is a marker that ends such a part.
    pub const fn ends_part(self) -> bool {
        matches!(self, Self::Else | Self::EndIf | Self::EndBlock | Self::Latch | Self::EndLoop)
    }

    /// Checks the types of an instruction's result and of the operands that the table lists.
    #[inline(always)]
    pub fn check(self, result: Type, operands: &[Value]) -> Result<(), TypeError> {
        let signature = self.signature();
        let type_at = |position: usize| operands.get(position).map_or(Type::VOID, |operand| operand.ty());
        let same = type_at(signature.tied());
        let expect = |operand, types: TypeSet, found| match types {
            operand_types::SAME if found == same => Ok(()),
            _ if types.contains(found) => Ok(()),
            operand_types::SAME => {
                Err(TypeError { opcode: self, operand, expected: TypeSet::of(&[same]), found })
            }
            expected => Err(TypeError { opcode: self, operand, expected, found }),
        };
        for (position, &Operand { name, types }) in signature.operands.iter().enumerate() {
            expect(name, types, type_at(position))?;
        }
        expect(
            "result",
            if let Returns::OneOf(types) = signature.returns { types } else { operand_types::SAME },
            result,
        )
    }
}

/// A constant array with an entry for each opcode, for loops that must not branch on it.
macro_rules! by_opcode {
    (|$opcode:ident| $entry:expr) => {{
        const fn entry($opcode: Opcode) -> u8 {
            ($entry) as u8
        }
        let (mut table, mut position) = ([0; Opcode::ALL.len()], 0);
        while position < table.len() {
            table[position] = entry(Opcode::ALL[position]);
            position += 1;
        }
        table
    }};
}
pub(crate) use by_opcode;

/// A set of opcodes. It has a byte for each, since every instruction of a program is added.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OpcodeSet([bool; Opcode::ALL.len()]);

impl Default for OpcodeSet {
    fn default() -> Self {
        Self([false; Opcode::ALL.len()])
    }
}

impl OpcodeSet {
    /// Whether the set has any of the opcodes from `first` to `last` in the table.
    #[inline]
    pub(crate) fn contains_any_between(&self, first: Opcode, last: Opcode) -> bool {
        self.0[first as usize..=last as usize].iter().fold(false, |any, &is_in| any | is_in)
    }

    /// Adds `opcode`.
    #[inline]
    pub const fn insert(&mut self, opcode: Opcode) {
        self.0[opcode as usize] = true;
    }

    /// Whether `opcode` is in the set.
    pub const fn contains(&self, opcode: Opcode) -> bool {
        self.0[opcode as usize]
    }

    /// The opcodes in the set, in the table's order.
    pub fn iter(&self) -> impl Iterator<Item = Opcode> + '_ {
        Opcode::ALL.iter().copied().filter(|&opcode| self.contains(opcode))
    }
}

impl std::fmt::Debug for OpcodeSet {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// The sets of types that the table names.
pub(super) mod operand_types {
    use super::{Type, TypeSet};

    pub const SAME: TypeSet = TypeSet::of(&[]);
    pub const VOID: TypeSet = TypeSet::of(&[Type::VOID]);
    pub const NONE: TypeSet = VOID;
    pub const BOOL: TypeSet = TypeSet::of(&[Type::BOOL]);
    pub const U32: TypeSet = TypeSet::of(&[Type::U32]);
    pub const F32: TypeSet = TypeSet::of(&[Type::F32]);
    pub const U32X4: TypeSet = U32.vectors(4);
    pub const F32X2: TypeSet = F32.vectors(2);
    pub const F32X4: TypeSet = F32.vectors(4);
    pub const WORD_OR_ROW: TypeSet = F32.or(F32X4);
    pub const WORD: TypeSet = U32.or(F32);
    pub const WORDS: TypeSet = U32.or(U32.vectors(2)).or(U32X4);
    pub const ADDRESS: TypeSet = U32.or(U32.vectors(2));
    pub const WIDE_INT: TypeSet = U32.with(Type::U64);
    pub const INT: TypeSet = WIDE_INT.with(Type::U16);
    pub const NARROW_FLOAT: TypeSet = F32.with(Type::F16);
    pub const FLOAT: TypeSet = NARROW_FLOAT.with(Type::F64);
    pub const SCALAR: TypeSet = BOOL.or(INT).or(FLOAT);
    pub const VECTOR: TypeSet = vectors(SCALAR);
    pub const NARROW_FLOAT_VECTOR: TypeSet = vectors(NARROW_FLOAT);
    pub const NUMBERS: TypeSet = INT.or(FLOAT).any_lanes();
    pub const ANY: TypeSet = SCALAR.any_lanes();
    pub const INTS: TypeSet = U32.any_lanes();
    pub const FLOATS: TypeSet = F32.any_lanes();
    pub const ROW: TypeSet = WORD.vectors(4);
    pub const TEXEL: TypeSet = WORD.vectors(4);
    pub const TEXEL_OR_F32: TypeSet = TEXEL.or(F32);
    pub const BOOL_OR_NONE: TypeSet = BOOL.or(NONE);
    pub const U32_OR_NONE: TypeSet = U32.or(NONE);
    pub const F32_OR_NONE: TypeSet = F32.or(NONE);
    pub const INTS_OR_NONE: TypeSet = INTS.or(NONE);
    pub const FLOATS_OR_NONE: TypeSet = FLOATS.or(NONE);

    const fn vectors(scalars: TypeSet) -> TypeSet {
        scalars.vectors(2).or(scalars.vectors(3)).or(scalars.vectors(4))
    }
}

/// Makes the enum, the signatures and the builder's methods from the table's rows.
macro_rules! opcodes {
    ($(
        $(#[doc = $doc:literal])*
        $($word:ident)+ ($($operand:ident: $types:ident),*) $([$imm:ident: $imm_type:ty])?
            -> $returns:ident $(($given:ident))?, $effect:ident;
    )*) => {
        opcodes!(@enum $([$(#[doc = $doc])*] $($word)+;)*);

        impl Opcode {
            pub(super) const SIGNATURES: &[Signature] = &[$(Signature {
                name: opcodes!(@name $($word)+),
                operands: &[$(Operand { name: stringify!($operand), types: $types }),*],
                immediate: opcodes!(@immediate $($imm_type)?),
                returns: opcodes!(@returns $returns $($given)?),
                effect: Effect::$effect,
            }),*];
            pub(super) const EFFECTS: &[Effect] = &[$(Effect::$effect),*];
        }

        impl Builder {
            $(opcodes!(@method [$(#[doc = $doc])*] [$($word)+] ($($operand)*) [$($imm: $imm_type)?] $returns);)*
        }
    };

    (@enum $([$($doc:tt)*] $name:ident $method:ident $($manual:ident)?;)*) => {
        /// What an instruction does.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u8)]
        pub enum Opcode {
            $($($doc)* $name,)*
        }

        impl Opcode {
            /// Every opcode, in the table's order.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };

    (@name $name:ident $method:ident $($manual:ident)?) => { without_underscore(stringify!($method)) };
    (@immediate) => { None };
    (@immediate $ty:ty) => { Some(<$ty as Immediate>::KIND) };
    (@returns SAME) => { Returns::Same };
    (@returns given $types:ident) => { Returns::OneOf($types) };
    (@returns $types:ident) => { Returns::OneOf($types) };

    (@method $doc:tt [$name:ident $method:ident manual] $($rest:tt)*) => {};
    (@method [$($doc:tt)*] [$name:ident $method:ident] ($($operand:ident)*) [$($imm:ident: $ty:ty)?] VOID) => {
        $($doc)*
        pub fn $method(&mut self, $($imm: $ty,)? $($operand: Value),*) {
            self.build(Opcode::$name, Type::VOID, opcodes!(@pack $($imm)?), [$($operand),*]);
        }
    };
    (@method [$($doc:tt)*] [$name:ident $method:ident] ($($operand:ident)*) [$($imm:ident: $ty:ty)?] given) => {
        $($doc)*
        pub fn $method(&mut self, result: Type, $($imm: $ty,)? $($operand: Value),*) -> Value {
            self.build(Opcode::$name, result, opcodes!(@pack $($imm)?), [$($operand),*])
        }
    };
    (@method [$($doc:tt)*] [$name:ident $method:ident] ($($operand:ident)*) [$($imm:ident: $ty:ty)?] $returns:ident) => {
        $($doc)*
        pub fn $method(&mut self, $($imm: $ty,)? $($operand: Value),*) -> Value {
            let operands = [$($operand),*];
            self.build(Opcode::$name, opcodes!(@type $returns $name operands), opcodes!(@pack $($imm)?), operands)
        }
    };
    (@type SAME $name:ident $operands:ident) => { $operands[const { Opcode::$name.signature().tied() }].ty() };
    (@type $types:ident $name:ident $operands:ident) => { const { $types.first() } };
    (@pack) => { 0 };
    (@pack $imm:ident) => { $imm.pack() };
}
pub(super) use opcodes;

/// A method's name without the underscore that sets it apart from a keyword.
pub(super) const fn without_underscore(name: &'static str) -> &'static str {
    if matches!(name.as_bytes(), [.., b'_']) { name.split_at(name.len() - 1).0 } else { name }
}
