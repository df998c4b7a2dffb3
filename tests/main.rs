//! Tests of the library through its public interface.

mod bindings;
mod disassembly;
mod instruction_support;
mod dxil;
mod hosts;
mod recording;
mod spirv;
