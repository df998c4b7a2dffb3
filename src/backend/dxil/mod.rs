//! The DXIL back end: signed containers for Direct3D 12, straight from the IR.

mod bitstream;
mod container;
mod emit;
mod entry;
mod flags;
mod link;
mod module;
mod packed;
mod psv;
mod resource;
mod signature;
mod stream_output;
#[cfg(test)]
mod tests;

pub(crate) use emit::Emitter;
pub use emit::register_class;
pub use link::{LinkError, SignatureKind, SignatureRow, check_link, signature};
pub use resource::RegisterClass;
pub use stream_output::StreamOutputEntry;
pub(crate) use stream_output::stream_output;

pub use crate::dxil::{DxilError, ShaderKind, ShaderModel, ops};
