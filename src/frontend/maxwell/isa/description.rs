//! The language of the instruction table, and the data that a row becomes.
//!
//! ```text
//! Fadd "FADD" {                                      the view's name and the mnemonic
//!     forms R "0101110001011", I32 "000010";         each form's top bits; `-` is any value
//!     syntax "{ftz?.FTZ} {dest}, {a}, {b:f32}";      the text after the mnemonic (see `syntax`)
//!     ftz: bool = bit(44), I32 => bit(55);           a field, and where some forms have it instead
//!     b: Operand = REG_B, (bit 28) => IMM16;         a field whose layout one bit of the word picks
//!     @reserved "name" if |view| ...;                a reserved combination of fields
//!     @rare ftz saturate;                            fields whose bits are nearly always clear
//! }
//! ```
//!
//! A row's doc comment goes on from its mnemonic, so it starts in lower case. The registers and predicates that an
//! instruction writes have names that start with `dest`, by which `register_written` finds them.

use super::bits::Bits;

/// How many of a word's top bits tell its form.
pub(super) const OPCODE_BITS: usize = 13;

/// One row of the table.
#[derive(Debug)]
pub(super) struct Description {
    pub mnemonic: &'static str,
    pub forms: &'static [Form],
    pub syntax: &'static str,
    pub fields: &'static [Field],
}

/// One encoding of an instruction: the words for which `word & mask == value`.
#[derive(Debug)]
pub(super) struct Form {
    pub name: &'static str,
    pub mask: u64,
    pub value: u64,
}

impl Form {
    pub const fn new(name: &'static str, pattern: &str) -> Self {
        assert!(pattern.len() <= OPCODE_BITS);
        let (mut mask, mut value, mut i) = (0, 0, 0);
        while i < pattern.len() {
            let digit = pattern.as_bytes()[i];
            mask |= ((digit != b'-') as u64) << (63 - i);
            value |= ((digit == b'1') as u64) << (63 - i);
            i += 1;
        }
        Self { name, mask, value }
    }
}

#[derive(Debug)]
pub(super) struct Field {
    pub name: &'static str,
    pub kind: Kind,
    /// The layout in a form, given by its index.
    pub layout: fn(u8) -> Bits,
    /// A bit of the word that, when set, gives the field this other layout.
    pub alternative: &'static [(u8, Bits)],
}

impl Field {
    /// The field's layout in `word`, which has the given form.
    pub fn layout_in(&self, word: u64, form: u8) -> Bits {
        let selected = self.alternative.iter().find(|(selector, _)| word >> selector & 1 != 0);
        selected.map_or_else(|| (self.layout)(form), |(_, layout)| *layout)
    }

    /// The raw value of a field that the text leaves out.
    pub fn default(&self) -> u64 {
        match self.kind {
            Kind::Reg => 255, // RZ
            Kind::Pred => 7,  // PT
            _ => 0,
        }
    }
}

/// What a field's raw value means, as far as its text depends on it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Flag,
    Unsigned,
    Signed,
    Reg,
    Pred,
    Operand,
    Target,
    /// The values that are not reserved, with their spellings.
    Modifier(&'static [(u8, &'static str)]),
}

/// A type that an accessor returns.
pub(super) trait FieldType {
    const KIND: Kind;

    fn from_raw(raw: u64) -> Self;

    #[inline(always)]
    fn is_reserved(_raw: u64) -> bool {
        false
    }
}

/// Declares modifier enums. A row has the variant, its encoding and its spelling; other encodings are reserved.
macro_rules! modifiers {
    ($(
        $(#[$doc:meta])*
        $name:ident {
            $(#[$first_doc:meta])* $first:ident = $first_raw:literal $first_text:literal
            $(, $(#[$variant_doc:meta])* $variant:ident = $raw:literal $text:literal)* $(,)?
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum $name {
            $(#[$first_doc])*
            #[doc = concat!("Spelled \"", $first_text, "\".")]
            $first = $first_raw,
            $(
                $(#[$variant_doc])*
                #[doc = concat!("Spelled \"", $text, "\".")]
                $variant = $raw,
            )*
        }

        impl FieldType for $name {
            const KIND: Kind = Kind::Modifier(&[($first_raw, $first_text) $(, ($raw, $text))*]);

            #[inline(always)]
            fn from_raw(raw: u64) -> Self {
                match raw {
                    $($raw => Self::$variant,)*
                    // Decoding has refused the reserved values.
                    _ => Self::$first,
                }
            }

            #[inline(always)]
            fn is_reserved(raw: u64) -> bool {
                Self::from_raw(raw) as u64 != raw
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self {
                    Self::$first => $first_text,
                    $(Self::$variant => $text,)*
                })
            }
        }
    )*};
}

/// Declares a view, its accessors and its [`Description`] for each row.
macro_rules! instructions {
    ($(
        $(#[$doc:meta])*
        $name:ident $mnemonic:literal {
            forms $($form:ident $pattern:literal),+;
            syntax $($syntax:literal)+;
            $(
                $(#[$field_doc:meta])*
                $field:ident: $type:ty = $layout:expr
                $(, $($other_form:ident)|+ => $other_layout:expr)*
                $(, (bit $selector:literal) => $selected_layout:expr)?;
            )*
            $(@reserved $combination:literal if |$view:ident| $is_reserved:expr;)*
            $(@rare $($rare:ident)*;)?
        }
    )*) => {$(
        #[doc = concat!("`", $mnemonic, "`:")]
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name {
            word: u64,
            form: u8,
        }

        const _: () = {
            // Only the forms with layouts of their own are ever named.
            #[allow(dead_code, clippy::upper_case_acronyms)]
            enum FormIndex { $($form),+ }

            #[allow(dead_code)]
            struct Raw(u64, u8);

            #[allow(dead_code)]
            struct Layouts;

            impl Layouts {$(
                const fn $field(_form: u8) -> Bits {
                    $(if $(_form == FormIndex::$other_form as u8)||+ {
                        return $other_layout;
                    })*
                    $layout
                }
            )*}

            impl Raw {$(
                #[inline(always)]
                fn $field(&self) -> u64 {
                    $(if $(self.1 == FormIndex::$other_form as u8)||+ {
                        return const { $other_layout }.read(self.0);
                    })*
                    $(if self.0 >> $selector & 1 != 0 {
                        return const { $selected_layout }.read(self.0);
                    })?
                    const { $layout }.read(self.0)
                }
            )*}

            impl $name {
                pub(in super::super) const DESCRIPTION: Description = Description {
                    mnemonic: $mnemonic,
                    forms: &[$(Form::new(stringify!($form), $pattern)),+],
                    syntax: concat!($($syntax),+),
                    fields: &[$(Field {
                        name: stringify!($field),
                        kind: <$type>::KIND,
                        layout: Layouts::$field,
                        alternative: &[$(($selector, $selected_layout))?],
                    }),*],
                };

                /// Fails with the name of a field that has a reserved value.
                #[inline(always)]
                pub(in super::super) fn new(word: u64, form: u8) -> Result<Self, &'static str> {
                    $(if <$type>::is_reserved(Raw(word, form).$field()) {
                        return Err(stringify!($field));
                    })*
                    $(
                        let $view = Self { word, form };
                        if $is_reserved {
                            return Err($combination);
                        }
                    )*
                    Ok(Self { word, form })
                }

                $(
                    /// The same view, if it has the form with this index and none of its rare bits. Where the result
                    /// is used, the compiler knows all that.
                    #[inline(always)]
                    pub(crate) fn if_usual<const FORM: u8>(self) -> Option<Self> {
                        let (exists, rare) = const {
                            ((FORM as usize) < Self::DESCRIPTION.forms.len(), 0 $(| Layouts::$rare(FORM).covered())*)
                        };
                        (exists && self.form == FORM && self.word & rare == 0)
                            .then_some(Self { word: self.word & !rare, form: FORM })
                    }
                )?

                $(
                    #[doc = concat!("The `", stringify!($field), "` field.")]
                    $(#[$field_doc])*
                    #[inline(always)]
                    pub fn $field(self) -> $type {
                        <$type>::from_raw(Raw(self.word, self.form).$field())
                    }
                )*
            }
        };
    )*};
}

pub(super) use {instructions, modifiers};
