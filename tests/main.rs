//! Tests of the library through its public interface.

mod bindings;
mod disassembly;
mod dxil;
mod graphics;
mod hosts;
mod instruction_support;
mod recording;
mod spirv;
mod random_ir;
mod bounds;
mod random_guest;
mod ir;
mod random_info;
mod snapshots;
