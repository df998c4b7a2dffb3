//! Running compute shaders on reglaze's reference interpreter, with no device.

use std::path::Path;

use anyhow::{Context, Result, bail};
use reglaze::Compiler;
use reglaze::interpreter::{self, Memory};
use reglaze::ir::{Program, Stage};

use crate::Machine;
use crate::case::{Case, Step};
use crate::machine::region;

/// The guest's state with its memory, for the interpreter. It has warps of 32, and no textures.
#[derive(Default)]
pub struct Interpreter {
    /// The guest's registers and constants.
    pub machine: Machine,
    /// The guest's memory, and the interpreter's settings.
    pub state: interpreter::Machine,
}

impl Interpreter {
    /// Runs the steps of `case`, which belongs to the folder `set`, up to the first that fails.
    pub fn replay(set: &Path, case: &Case) -> Result<()> {
        let mut interpreter = Self { machine: Machine::for_case(set, case)?, ..Self::default() };
        case.for_each_step(|step| interpreter.step(step))
    }

    /// Creates a region of guest memory that begins with `data`, in place of any that it overlaps.
    pub fn map_memory(&mut self, address: u64, size: u32, data: &[u8]) -> Result<()> {
        let end = region(address, size, data)?.end;
        let mut bytes = data.to_vec();
        bytes.resize(size as usize, 0);
        let regions = &mut self.state.memory;
        regions.retain(|&start, other| start >= end || start + other.bytes().len() as u64 <= address);
        regions.insert(address, Memory::new(bytes));
        Ok(())
    }

    /// The bytes from `address` to the end of its region.
    pub fn read_memory(&self, address: u64) -> Result<&[u8]> {
        let region = self.state.memory.range(..=address).next_back();
        let bytes = region.and_then(|(start, memory)| memory.bytes().get((address - start) as usize..));
        bytes.with_context(|| format!("no memory is at {address:#x}"))
    }

    /// Runs the compute shader.
    pub fn dispatch(&mut self, groups: [u32; 3]) -> Result<()> {
        let shader = self.machine.translate(&mut Compiler::new(), Stage::Compute);
        self.run(shader.context("reglaze refuses the Compute shader")?.program(), groups)
    }

    /// Runs `program` in the compute shader's place.
    pub fn run(&mut self, program: &Program, groups: [u32; 3]) -> Result<()> {
        for (slot, buffer) in (0..).zip(&mut self.state.constants) {
            *buffer = self.machine.constants(Stage::Compute, slot).to_vec();
        }
        Ok(self.state.dispatch(program, groups)?)
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Constants { .. } | Step::Texture(_) => self.machine.apply(step),
            Step::Memory { address, size, hex } => self.map_memory(*address, *size, &hex.0),
            Step::Dispatch { groups } => self.dispatch(*groups),
            Step::ExpectMemory(expected) => expected.check(self.read_memory(expected.address)?),
            Step::Clear { .. } | Step::Draw(_) | Step::ExpectPixels(_) | Step::ExpectTexture { .. } => {
                bail!("the interpreter has no targets or textures")
            }
        }
    }
}
