//! What DXIL has and lacks: its operations, shader models and stages, and the error that names them.
//!
//! They stand apart from the back end, which re-exports them, so that [`Error`](crate::Error) imports no back end.

mod error;
pub mod ops;
mod target;

pub use error::DxilError;
pub(crate) use error::check_limit;
pub use target::{ShaderKind, ShaderModel};
