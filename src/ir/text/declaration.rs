//! The lines before the instructions, which declare the layout and the resources.

use std::fmt::{self, Formatter};

use super::Result;
use super::cursor::Cursor;
use super::syntax::{Syntax, Text, numbered, optional};
use crate::ir::{
    Attribute, AttributeMask, ConstantAddress, Handle, HandleWord, Image, Interpolation, Layout, Resources,
    Source, StorageBuffer, Texture,
};

/// Gives each listed field of [`Layout`] a line, which is left out if the field has its default value.
macro_rules! fields {
    ($($field:ident)*) => {
        fn print_fields(f: &mut Formatter, layout: &Layout) -> fmt::Result {
            let Layout { stage, $($field),* } = *layout;
            writeln!(f, "stage {}", Text(stage))?;
            let default = Layout::new(stage);
            $(if $field != default.$field {
                writeln!(f, "{} {}", stringify!($field), Text($field))?;
            })*
            Ok(())
        }

        fn parse_field(cursor: &mut Cursor, layout: &mut Layout) -> Result<bool> {
            $(if cursor.eat(stringify!($field)) {
                layout.$field = Syntax::parse(cursor)?;
                return Ok(true);
            })*
            Ok(false)
        }
    };
}

fields! {
    workgroup_size local_memory_size shared_memory_size descriptor_table descriptor_count
    output_vertices invocations
    output_topology passthrough inputs outputs patches interpolation denormals16 denormals32
}

pub(super) fn print_declarations(f: &mut Formatter, layout: &Layout, resources: &Resources) -> fmt::Result {
    print_fields(f, layout)?;
    let Resources { storage_buffers, textures, images } = resources;
    print_table(f, "storage", storage_buffers)?;
    print_table(f, "texture", textures)?;
    print_table(f, "image", images)
}

/// Parses a declaration other than that of the stage, and says whether there was one.
pub(super) fn parse_declaration(
    cursor: &mut Cursor,
    layout: &mut Layout,
    resources: &mut Resources,
) -> Result<bool> {
    let Resources { storage_buffers, textures, images } = resources;
    if let Some(buffer) = parse_entry(cursor, "storage", storage_buffers.len())? {
        storage_buffers.push(buffer);
    } else if let Some(texture) = parse_entry(cursor, "texture", textures.len())? {
        textures.push(texture);
    } else if let Some(image) = parse_entry(cursor, "image", images.len())? {
        images.push(image);
    } else {
        return parse_field(cursor, layout);
    }
    Ok(true)
}

fn print_table<T: Syntax + Copy>(f: &mut Formatter, prefix: &str, table: &[T]) -> fmt::Result {
    table.iter().enumerate().try_for_each(|(index, &entry)| writeln!(f, "{prefix}{index} = {}", Text(entry)))
}

fn parse_entry<T: Syntax>(cursor: &mut Cursor, prefix: &str, next: usize) -> Result<Option<T>> {
    match numbered::<u16>(cursor.peek(), prefix) {
        None => Ok(None),
        Some(index) if usize::from(index) != next => Err(cursor.expected(format_args!("`{prefix}{next}`"))),
        Some(_) => {
            cursor.skip();
            cursor.expect("=")?;
            T::parse(cursor).map(Some)
        }
    }
}

pub(super) fn print_list<T>(
    f: &mut Formatter,
    items: impl Iterator<Item = T>,
    mut print: impl FnMut(&mut Formatter, T) -> fmt::Result,
) -> fmt::Result {
    items.enumerate().try_for_each(|(position, item)| {
        f.write_str(if position == 0 { "" } else { ", " })?;
        print(f, item)
    })
}

/// Parses items with commas between them, up to the end of the line.
pub(super) fn parse_list<'a>(
    cursor: &mut Cursor<'a>,
    mut item: impl FnMut(&mut Cursor<'a>) -> Result<()>,
) -> Result<()> {
    let mut more = !cursor.is_at_end();
    while more {
        item(cursor)?;
        more = cursor.eat(",");
    }
    Ok(())
}

impl Syntax for [u32; 3] {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {} {}", self[0], self[1], self[2])
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        Ok([u32::parse(cursor)?, u32::parse(cursor)?, u32::parse(cursor)?])
    }
}

/// A list of attributes. A bit that stands for no attribute is written as its number.
impl Syntax for AttributeMask {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let bits = self.to_words();
        let words = (0..=u8::MAX).filter(|word| bits[usize::from(word / 32)] >> (word % 32) & 1 != 0);
        print_list(f, words, print_word)
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let mut bits = [0; 8];
        parse_list(cursor, |cursor| parse_word(cursor).map(|word| bits[word / 32] |= 1 << (word % 32)))?;
        Ok(Self::from_words(bits))
    }
}

fn print_word(f: &mut Formatter, word: u8) -> fmt::Result {
    match Attribute::from_word(word) {
        Some(attribute) => attribute.print(f),
        None => word.print(f),
    }
}

fn parse_word(cursor: &mut Cursor) -> Result<usize> {
    optional(cursor).map_or_else(|| Attribute::parse(cursor).map(Attribute::word), Ok).map(usize::from)
}

/// A field whose absence is shown by leaving out its line.
impl<T: Syntax> Syntax for Option<T> {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        self.iter().try_for_each(|value| value.print(f))
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        T::parse(cursor).map(Some)
    }
}

/// The vectors whose interpolation is not the default, each named by one of its components.
impl Syntax for [Interpolation; 64] {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let vectors =
            (0..=u8::MAX).step_by(4).zip(self).filter(|&(_, &mode)| mode != Interpolation::default());
        print_list(f, vectors, |f, (word, &mode)| {
            print_word(f, word).and_then(|()| write!(f, " {}", Text(mode)))
        })
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let mut modes = [Interpolation::default(); 64];
        parse_list(cursor, |cursor| {
            let word = parse_word(cursor)?;
            Interpolation::parse(cursor).map(|mode| modes[word / 4] = mode)
        })?;
        Ok(modes)
    }
}

impl Syntax for StorageBuffer {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let Self { descriptor } = self;
        descriptor.print(f)
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        Ok(Self { descriptor: Syntax::parse(cursor)? })
    }
}

impl Syntax for HandleWord {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let Self { address, mask, shift } = *self;
        address.print(f)?;
        if mask != u32::MAX {
            write!(f, " mask {mask:#x}")?;
        }
        if shift == 0 { Ok(()) } else { write!(f, " shift {shift}") }
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        Ok(Self {
            address: ConstantAddress::parse(cursor)?,
            mask: if cursor.eat("mask") { u32::parse(cursor)? } else { u32::MAX },
            shift: if cursor.eat("shift") { u8::parse(cursor)? } else { 0 },
        })
    }
}

impl Syntax for Handle {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let Self { first, second, fixed } = *self;
        first.print(f)?;
        if let Some(second) = second {
            write!(f, " | {}", Text(second))?;
        }
        if fixed == 0 { Ok(()) } else { write!(f, " fixed {fixed:#x}") }
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        Ok(Self {
            first: HandleWord::parse(cursor)?,
            second: cursor.eat("|").then(|| HandleWord::parse(cursor)).transpose()?,
            fixed: if cursor.eat("fixed") { u32::parse(cursor)? } else { 0 },
        })
    }
}

impl Syntax for Source {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Single(handle) => handle.print(f),
            Self::Array { first, count, stride } => {
                write!(f, "array {count} stride {stride} {}", Text(first))
            }
            Self::Pool { textures, samplers } => write!(f, "pool {textures} {samplers}"),
        }
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        Ok(if cursor.eat("array") {
            let count = u32::parse(cursor)?;
            cursor.expect("stride")?;
            Self::Array { count, stride: u16::parse(cursor)?, first: Handle::parse(cursor)? }
        } else if cursor.eat("pool") {
            Self::Pool { textures: u32::parse(cursor)?, samplers: u32::parse(cursor)? }
        } else {
            Self::Single(Handle::parse(cursor)?)
        })
    }
}

/// As in the text form.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.print(f)
    }
}

impl Syntax for Texture {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let Self { source, ty, component, depth_compare } = *self;
        let compare = if depth_compare { " depth_compare" } else { "" };
        write!(f, "{} {}{compare} {}", Text(ty), Text(component), Text(source))
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        Ok(Self {
            ty: Syntax::parse(cursor)?,
            component: Syntax::parse(cursor)?,
            depth_compare: cursor.eat("depth_compare"),
            source: Syntax::parse(cursor)?,
        })
    }
}

impl Syntax for Image {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let Self { source, ty, component, format } = *self;
        let space = if format.is_some() { " " } else { "" };
        write!(f, "{} {}{space}{} {}", Text(ty), Text(component), Text(format), Text(source))
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        Ok(Self {
            ty: Syntax::parse(cursor)?,
            component: Syntax::parse(cursor)?,
            format: optional(cursor),
            source: Syntax::parse(cursor)?,
        })
    }
}
