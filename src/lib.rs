//! A shader recompiler for console emulators.

#![forbid(unsafe_code)]

pub mod backend;
pub mod frontend;
