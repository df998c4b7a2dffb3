//! Tests of the library through its public interface.

mod disassembly;
mod dxil;
mod hosts;
mod spirv;
