//! The file readers of the `reglaze` command: shaders on their own, and emulators' caches.

#![forbid(unsafe_code)]

pub mod cache;
pub mod guest;
pub mod input;
