//! What reglaze's tests and benchmarks share, and what its fuzzers start from.

pub mod bytes;
mod choices;
pub mod fixtures;
pub mod flow;
pub mod guest;
pub mod hostile;
pub mod hosts;
pub mod ir;
pub mod property;
pub mod shapes;
mod spirv_tools;
pub mod validator;
pub mod yuzu;

pub use choices::Choices;
