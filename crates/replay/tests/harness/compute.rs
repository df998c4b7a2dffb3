//! Compute shaders over one buffer.

use anyhow::Result;

use reglaze::ir::{ConstantAddress, Stage, StorageBuffer};
use reglaze::{Compiler, Host, Linkage};
use reglaze_replay::{Interpreter, Machine, Renderer, Source};

use super::{Job, kernel, words};

/// The buffer's guest address.
pub const BUFFER: u64 = 0x1_2000_0000;
/// Where its address and size lie: `c[0][0x310]`, as under NVN.
pub const DESCRIPTOR: StorageBuffer =
    StorageBuffer { descriptor: ConstantAddress { slot: 0, offset: 0x310 } };

/// The words that describe a storage buffer in a constant buffer.
pub fn descriptor(address: u64, size: u32) -> [u32; 3] {
    [address as u32, (address >> 32) as u32, size]
}

/// A dispatch that reads and writes the words at [`BUFFER`].
#[derive(Clone)]
pub struct Compute {
    /// The guest's state.
    pub machine: Machine,
    memory: Vec<u32>,
    groups: [u32; 3],
}

impl Compute {
    /// One group of `shader`, over a buffer that starts as `memory`.
    pub fn new(shader: Source, memory: &[u32]) -> Self {
        let mut machine = Machine::default();
        machine.shaders.insert(Stage::Compute, shader);
        let descriptor = descriptor(BUFFER, size_of_val(memory) as u32);
        let ConstantAddress { slot, offset } = DESCRIPTOR.descriptor;
        Self { machine, memory: memory.to_vec(), groups: [1; 3] }.constants(slot, offset, &descriptor)
    }

    /// Writes into a constant buffer.
    pub fn constants(mut self, slot: u8, offset: u16, words: &[u32]) -> Self {
        let bytes = bytemuck::cast_slice(words);
        self.machine.write_constants(Stage::Compute, slot.into(), offset.into(), bytes).unwrap();
        self
    }

    /// Sets the number of groups.
    pub fn groups(self, groups: [u32; 3]) -> Self {
        Self { groups, ..self }
    }

    /// The buffer after the dispatch.
    #[track_caller]
    pub fn run(&self, host: &Host) -> Vec<u32> {
        words(&self.execute(host).read_memory(BUFFER).unwrap())
    }

    /// The buffer after the reference interpreter has run the dispatch, with warps of 32.
    #[track_caller]
    pub fn interpret(&self) -> Vec<u32> {
        self.in_interpreter(|interpreter| interpreter.dispatch(self.groups))
    }

    /// The buffer after the interpreter has run the shader as it is lowered for `host`, with its widest subgroups.
    #[track_caller]
    pub fn interpret_for(&self, host: &Host) -> Vec<u32> {
        self.in_interpreter(|interpreter| {
            let mut compiler = Compiler::new();
            let shader = self.machine.translate(&mut compiler, Stage::Compute)?;
            let lowered = compiler.lower(&shader, host, &self.machine.state, &Linkage::default())?;
            interpreter.state.warp_size = host.max_subgroup_size as usize;
            interpreter.state.storage_alignment = host.storage_alignment;
            interpreter.run(&lowered, self.groups)
        })
    }

    #[track_caller]
    fn in_interpreter(&self, run: impl FnOnce(&mut Interpreter) -> Result<()>) -> Vec<u32> {
        let mut interpreter = Interpreter { machine: self.machine.clone(), ..Interpreter::default() };
        let bytes = bytemuck::cast_slice(&self.memory);
        if let Err(error) =
            interpreter.map_memory(BUFFER, bytes.len() as u32, bytes).and_then(|()| run(&mut interpreter))
        {
            panic!("{error:#}");
        }
        words(interpreter.read_memory(BUFFER).unwrap())
    }
}

impl Job for Compute {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn set_up(&self, renderer: &mut Renderer) -> Result<()> {
        let bytes = bytemuck::cast_slice(&self.memory);
        renderer.map_memory(BUFFER, bytes.len() as u32, bytes)
    }

    fn submit(&self, renderer: &mut Renderer) -> Result<()> {
        renderer.dispatch(self.groups)
    }
}

/// A group of `threads` that runs the Maxwell instructions of `body`.
///
/// It starts with the buffer's address in `R20`, the thread's number in `R22`, and the address of its word in `R24`.
pub fn group(threads: u32, body: &str, memory: &[u32]) -> Compute {
    let prologue = "MOV R20, c[0x0][0x310]; MOV R21, c[0x0][0x314]; S2R R22, SR_TID.X
        ISCADD R24.CC, R22, c[0x0][0x310], 2; IADD.X R25, RZ, c[0x0][0x314]";
    let mut shader = kernel(threads, &format!("{prologue}\n{body}\nEXIT"));
    if let Source::Guest(program) = &mut shader {
        // Reductions and exchanges need some of the smallest host's 16 KiB.
        program.launch.shared_memory_size = 0x400;
    }
    Compute::new(shader, memory)
}

/// A few Maxwell instructions, run by one thread for each row of inputs.
///
/// A row is loaded into the registers from `R0` up, which are the thread's result at the end. `R100` to `R103` are
/// taken. Threads come in groups of 32.
#[derive(Clone)]
pub struct Lanes<const N: usize> {
    /// The dispatch.
    pub compute: Compute,
    rows: usize,
}

impl<const N: usize> Lanes<N> {
    /// Wraps `body`, which must not exit, in the loads and stores.
    pub fn new(body: &str, rows: &[[u32; N]]) -> Self {
        let each = |line: fn(usize) -> String| (0..N).map(line).collect::<String>();
        let loads = each(|index| format!("LDG.E R{index}, [R100+{:#x}]\n", 4 * index));
        let stores = each(|index| format!("STG.E [R100+{:#x}], R{index}\n", 4 * index));
        let stride = (4 * N).next_power_of_two();
        let text = format!(
            "S2R R102, SR_TID.X; S2R R103, SR_CTAID.X; ISCADD R102, R103, R102, 5; SHL R102, R102, {}
            IADD R100.CC, R102, c[0x0][0x310]; IADD.X R101, RZ, c[0x0][0x314]
            {loads}{body}\n{stores}EXIT",
            stride.ilog2()
        );
        let groups = rows.len().div_ceil(32);
        let mut memory = vec![0; groups * 32 * stride / 4];
        memory.chunks_mut(stride / 4).zip(rows).for_each(|(place, row)| place[..N].copy_from_slice(row));
        Self {
            compute: Compute::new(kernel(32, &text), &memory).groups([groups as u32, 1, 1]),
            rows: rows.len(),
        }
    }

    /// Each thread's registers on the device.
    #[track_caller]
    pub fn run(&self, host: &Host) -> Vec<[u32; N]> {
        self.split(&self.compute.run(host))
    }

    /// Each thread's registers in the interpreter.
    #[track_caller]
    pub fn interpret(&self) -> Vec<[u32; N]> {
        self.split(&self.compute.interpret())
    }

    fn split(&self, memory: &[u32]) -> Vec<[u32; N]> {
        memory.chunks(N.next_power_of_two()).take(self.rows).flat_map(<[u32]>::first_chunk).copied().collect()
    }
}
