//! The Nintendo Switch's GPU, second-generation Maxwell (SM 5.3).

mod code;
mod flow;
pub mod header;
pub mod isa;
mod layout;
pub mod module;
mod program;
mod translate;

pub(crate) use self::program::Frontend;
