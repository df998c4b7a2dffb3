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
mod operations;
mod pipeline;
mod random_ir;
mod warps;
