//! The Nintendo Switch's GPU, second-generation Maxwell (SM 5.3).

pub mod header;
pub mod isa;
pub mod module;
mod translate;
