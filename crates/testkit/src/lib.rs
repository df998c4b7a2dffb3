//! What reglaze's tests and fuzzers share.

mod choices;
pub mod hosts;
pub mod ir;
pub mod property;
pub mod validator;

pub use choices::Choices;
