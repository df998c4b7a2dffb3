//! Tests that execute shaders on a Vulkan device. `harness` says how to write one.

pub mod harness;

mod addresses;
mod arithmetic;
mod commands;
mod direct3d;
mod graphics;
mod harness_itself;
mod host_features;
mod host_types;
mod hull;
mod memory;
mod pipeline;
mod warps;
mod operations;
mod random_ir;
