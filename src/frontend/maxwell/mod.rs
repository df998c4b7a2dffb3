//! The Nintendo Switch's GPU, second-generation Maxwell (SM 5.3).

pub mod isa;
