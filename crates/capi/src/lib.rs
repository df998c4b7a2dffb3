//! The C API of reglaze. `include/reglaze.h` is generated from this crate, and states the rules for callers.

#![expect(clippy::missing_safety_doc, reason = "every function has the one contract that opens the header")]

mod bindings;
mod boundary;
mod compiler;
mod guest;
#[cfg(test)]
mod header;
mod host;
mod module;
mod numbers;
mod pipeline;
mod recording;
#[cfg(test)]
mod tests;

pub use bindings::*;
pub use boundary::{
    ReglazeCompiler, ReglazeStatus, reglaze_compiler_free, reglaze_compiler_new, reglaze_error_message,
};
pub use compiler::*;
pub use guest::*;
pub use host::*;
pub use module::*;
pub use numbers::*;
pub use pipeline::*;
pub use recording::*;
