//! How numbers, types, constants and immediates are spelled. Each is printed and parsed side by side.

use std::fmt::{self, Display, Formatter};

use super::Result;
use super::cursor::Cursor;
use crate::ir::signature::operand_types::ANY;
use crate::ir::{
    Access, AtomicOp, Attribute, ComponentType, ConstantAddress, Denormals, ImageFormat, ImageUse, Immediate,
    ImmediateKind, Interpolation, OutputTopology, Patch, Relation, Scope, Space, Stage, SystemValue,
    TextureType, TextureUse, Type, Width, eval,
};

/// Something that has a text form.
pub(super) trait Syntax: Sized {
    fn print(&self, f: &mut Formatter) -> fmt::Result;
    fn parse(cursor: &mut Cursor) -> Result<Self>;
}

/// Displays a value in its text form.
pub(super) struct Text<T>(pub T);

impl<T: Syntax> Display for Text<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.print(f)
    }
}

/// Whether `value` is displayed as `token`. It stops at the first difference.
fn is_spelled(value: impl Display, token: &str) -> bool {
    struct Matcher<'a>(&'a str);
    impl fmt::Write for Matcher<'_> {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            self.0 = self.0.strip_prefix(piece).ok_or(fmt::Error)?;
            Ok(())
        }
    }
    let mut matcher = Matcher(token);
    fmt::write(&mut matcher, format_args!("{value}")).is_ok() && matcher.0.is_empty()
}

/// Implements [`Syntax`] for types with few values, each of which is one word: the parser tries them all.
macro_rules! words {
    ($($ty:ty: $what:literal, $all:expr, |$this:ident| $display:expr;)*) => {
        $(impl Syntax for $ty {
            fn print(&self, f: &mut Formatter) -> fmt::Result {
                let $this = *self;
                Display::fmt(&$display, f)
            }

            fn parse(cursor: &mut Cursor) -> Result<Self> {
                cursor.take($what, |token| $all.into_iter().find(|&value| is_spelled(Text(value), token)))
            }
        })*
    };
}

/// Spells the variants of enums in snake case. The `match` makes a new variant an error until it is listed.
macro_rules! variants {
    ($($ty:ident: $what:literal, $($variant:ident)*;)*) => {
        words! {$(
            $ty: $what, [$($ty::$variant),*], |this| SnakeCase(match this { $($ty::$variant)|* => this });
        )*}
    };
}

struct SnakeCase<T>(T);

impl<T: fmt::Debug> Display for SnakeCase<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        format!("{:?}", self.0).char_indices().try_for_each(|(position, letter)| {
            let separator = if position > 0 && letter.is_ascii_uppercase() { "_" } else { "" };
            write!(f, "{separator}{}", letter.to_ascii_lowercase())
        })
    }
}

#[rustfmt::skip]
const RELATIONS: [&str; 16] = [
    "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "ordered",
    "unordered", "less_or_nan", "equal_or_nan", "less_equal_or_nan",
    "greater_or_nan", "not_equal_or_nan", "greater_equal_or_nan", "always",
];

words! {
    Type: "a type", ANY.iter(), |ty| ty;
    Attribute: "an attribute", (0..=u8::MAX).filter_map(Attribute::from_word), |attribute| attribute;
    Patch: "a word of a patch", (0..=u8::MAX).filter_map(Patch::from_word), |patch| patch;
    SystemValue: "a system value", SystemValue::ALL.iter().copied(), |value| SnakeCase(value);
    Relation: "a relation", (0..16).map(Relation::unpack), |relation| RELATIONS[relation.pack() as usize % 16];
    AtomicOp: "an atomic operation", AtomicOp::ALL, |operation| format!("{operation:?}").to_ascii_lowercase();
    bool: "`not`", [true], |negated| if negated { "not" } else { "" };
}

variants! {
    Stage: "a stage", Vertex TessControl TessEval Geometry Fragment Compute;
    Interpolation: "`perspective`, `linear` or `flat`", Perspective Linear Flat;
    OutputTopology: "`points`, `line_strip` or `triangle_strip`", Points LineStrip TriangleStrip;
    Denormals: "`any`, `flush` or `preserve`", Any Flush Preserve;
    Scope: "`workgroup` or `device`", Workgroup Device;
    Width: "`byte` or `short`", Byte Short Full;
    ComponentType: "`float`, `signed` or `unsigned`", Float Signed Unsigned;
    TextureType: "a texture type",
        D1 D1Array D2 D2Array D2Rect D2Multisample D2MultisampleArray D3 Cube CubeArray Buffer;
    ImageFormat: "an image format",
        R8Unorm R8Snorm R8Uint R8Sint Rg8Unorm Rg8Snorm Rg8Uint Rg8Sint Rgba8Unorm Rgba8Snorm Rgba8Uint Rgba8Sint
        R16Unorm R16Snorm R16Uint R16Sint R16Float Rg16Unorm Rg16Snorm Rg16Uint Rg16Sint Rg16Float
        Rgba16Unorm Rgba16Snorm Rgba16Uint Rgba16Sint Rgba16Float R32Uint R32Sint R32Float
        Rg32Uint Rg32Sint Rg32Float Rgba32Uint Rgba32Sint Rgba32Float Rgb10A2Unorm Rgb10A2Uint Rg11B10Float;
}

/// Parses a `T` if one is next.
pub(super) fn optional<T: Syntax>(cursor: &mut Cursor) -> Option<T> {
    let start = *cursor;
    T::parse(cursor).inspect_err(|_| *cursor = start).ok()
}

/// A decimal or hexadecimal number.
fn number(token: &str) -> Option<u64> {
    token.strip_prefix("0x").map_or_else(|| token.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}

/// Reads the number in a word such as `texture3`.
pub(super) fn numbered<T: TryFrom<u64>>(token: &str, prefix: &str) -> Option<T> {
    number(token.strip_prefix(prefix)?)?.try_into().ok()
}

macro_rules! numbers {
    ($($ty:ident)*) => {
        $(impl Syntax for $ty {
            fn print(&self, f: &mut Formatter) -> fmt::Result {
                write!(f, "{self}")
            }

            fn parse(cursor: &mut Cursor) -> Result<Self> {
                cursor.take(format_args!("a number up to {}", $ty::MAX), |token| numbered(token, ""))
            }
        })*
    };
}
numbers!(u8 u16 u32);

/// A constant, as in `7`, `0.5`, `true`, `7:u64` or `0x7fc00000:f32`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Literal {
    pub ty: Type,
    pub bits: u64,
}

impl Literal {
    /// The type of a literal that names none.
    fn implied_type(token: &str) -> Type {
        match token {
            "true" | "false" => Type::BOOL,
            _ if token.contains("0x") || !token.contains(['.', 'e', 'n']) => Type::U32,
            _ => Type::F32,
        }
    }

    fn bits(token: &str, ty: Type) -> Option<u64> {
        let fits = |&bits: &u64| bits <= ty.mask();
        match ty {
            Type::BOOL => token.parse::<bool>().ok().map(u64::from),
            _ if token.starts_with("0x") => number(token).filter(fits),
            // Read as a double first, it would be rounded twice.
            Type::F32 => token.parse::<f32>().ok().map(|value| eval::from_f64(ty, value.into())),
            _ if ty.is_float() => token.parse().ok().map(|value| eval::from_f64(ty, value)),
            _ => match token.strip_prefix('-') {
                Some(digits) => {
                    let magnitude = number(digits).filter(|&magnitude| magnitude <= ty.mask() / 2 + 1)?;
                    Some(magnitude.wrapping_neg() & ty.mask())
                }
                None => number(token).filter(fits),
            },
        }
    }
}

/// Smaller integers are mostly counts, and larger ones masks or addresses.
const FIRST_HEXADECIMAL: u64 = 200;

impl Syntax for Literal {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let Self { ty, bits } = *self;
        let float = ty.is_float().then(|| eval::to_f64(ty, bits)).filter(|value| !value.is_nan());
        let token = match float {
            Some(value) if ty == Type::F64 => format!("{value:?}"),
            Some(value) => format!("{:?}", value as f32),
            None if ty == Type::BOOL => (bits != 0).to_string(),
            None if bits < FIRST_HEXADECIMAL => bits.to_string(),
            None => format!("{bits:#x}"),
        };
        if Self::implied_type(&token) == ty { f.write_str(&token) } else { write!(f, "{token}:{ty}") }
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let start = *cursor;
        let token = start.peek();
        cursor.skip();
        let is_typed = cursor.eat(":");
        let ty = if is_typed { Type::parse(cursor)? } else { Self::implied_type(token) };
        match Self::bits(token, ty).filter(|_| ty.lanes() == 1) {
            Some(bits) => Ok(Self { ty, bits }),
            None if is_typed => Err(start.expected(format_args!("a scalar constant of type {ty}"))),
            None => Err(start.expected("a value or a 32-bit constant")),
        }
    }
}

impl Syntax for ConstantAddress {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "c{}[{:#x}]", self.slot, self.offset)
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let slot = cursor.take("a constant address such as `c0[0x10]`", |token| numbered(token, "c"))?;
        cursor.expect("[")?;
        let offset = u16::parse(cursor)?;
        cursor.expect("]")?;
        Ok(Self { slot, offset })
    }
}

/// Prints a word after a space, unless it has the value that its absence stands for.
fn print_unless<T: Syntax + PartialEq>(f: &mut Formatter, value: T, default: T) -> fmt::Result {
    if value == default { Ok(()) } else { write!(f, " {}", Text(value)) }
}

impl Syntax for Access {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let Self { space, width, atomic, coherent } = *self;
        match space {
            Space::Storage(buffer) => write!(f, "storage{buffer}")?,
            _ => SnakeCase(space).fmt(f)?,
        }
        print_unless(f, width, Width::Full)?;
        print_unless(f, atomic, AtomicOp::Add)?;
        f.write_str(if coherent { " coherent" } else { "" })
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let space = cursor.take("`local`, `shared`, `global` or `storageN`", |token| match token {
            "local" => Some(Space::Local),
            "shared" => Some(Space::Shared),
            "global" => Some(Space::Global),
            _ => numbered(token, "storage").map(Space::Storage),
        })?;
        let width = optional(cursor).unwrap_or(Width::Full);
        Ok(Self {
            space,
            width,
            atomic: optional(cursor).unwrap_or_default(),
            coherent: cursor.eat("coherent"),
        })
    }
}

impl Syntax for TextureUse {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "texture{}", self.texture)?;
        print_unless(f, self.component, 0)
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let texture = cursor.take("`textureN`", |token| numbered(token, "texture"))?;
        let component = cursor.take_if(|token| numbered(token, "").filter(|&component| component < 4));
        Ok(Self { texture, component: component.unwrap_or(0) })
    }
}

impl Syntax for ImageUse {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "image{}", self.image)?;
        print_unless(f, self.atomic, AtomicOp::Add)?;
        f.write_str(if self.coherent { " coherent" } else { "" })
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let image = cursor.take("`imageN`", |token| numbered(token, "image"))?;
        Ok(Self { image, atomic: optional(cursor).unwrap_or_default(), coherent: cursor.eat("coherent") })
    }
}

macro_rules! immediates {
    ($($kind:ident: $ty:ty,)*) => {
        pub(super) fn print_immediate(f: &mut Formatter, kind: ImmediateKind, bits: u32) -> fmt::Result {
            match kind {
                $(ImmediateKind::$kind => <$ty>::unpack(bits).print(f),)*
            }
        }

        pub(super) fn parse_immediate(cursor: &mut Cursor, kind: ImmediateKind) -> Result<u32> {
            match kind {
                $(ImmediateKind::$kind => <$ty>::parse(cursor).map(Immediate::pack),)*
            }
        }
    };
}

immediates! {
    Number: u32,
    Flag: bool,
    Relation: Relation,
    Attribute: Attribute,
    Patch: Patch,
    SystemValue: SystemValue,
    ConstantAddress: ConstantAddress,
    Scope: Scope,
    Access: Access,
    TextureUse: TextureUse,
    ImageUse: ImageUse,
}
