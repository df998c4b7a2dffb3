//! Tests of the library through its public interface.

mod bindings;
mod bounds;
mod disassembly;
mod dxil;
mod graphics;
mod hosts;
mod instruction_support;
mod ir;
mod random_guest;
mod random_info;
mod random_ir;
mod recording;
mod snapshots;
mod spirv;
