//! What reglaze's tests and fuzzers share.

pub mod validator;
