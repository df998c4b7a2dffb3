//! The bits of every instruction, a file for each family. [`super::description`] explains the rows.
//!
//! The usual forms are named for their second source: `R` a register, `C` a constant, `I` a 20-bit
//! immediate, `I32` a 32-bit one, and `RC` a register with a constant as the third source.

mod attribute;
mod convert;
mod float;
mod flow;
mod half;
mod integer;
mod logic;
mod memory;
mod surface;
mod system;
mod texture;
mod video;
mod warp;

pub use self::{
    attribute::*, convert::*, float::*, flow::*, half::*, integer::*, logic::*, memory::*, surface::*,
    system::*, texture::*, video::*, warp::*,
};

/// What every family's rows are written with.
mod prelude {
    pub(super) use super::super::bits::{Bits, bit, bits, fixed};
    pub(super) use super::super::description::{
        Description, Field, FieldType, Form, Kind, instructions, modifiers,
    };
    pub(super) use super::super::operand::*;
}
