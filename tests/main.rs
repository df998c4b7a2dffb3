//! Tests of the library through its public interface.

mod bindings;
mod disassembly;
mod dxil;
mod hosts;
mod recording;
mod spirv;
