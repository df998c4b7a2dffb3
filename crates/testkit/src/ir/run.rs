//! Runs a random program, and compares two runs.

use std::collections::BTreeMap;

use reglaze::interpreter::{Certainty, Inputs, Machine, Memory, Output, Outputs, Scalar};
use reglaze::ir::{Attribute, Program, Stage, SystemValue, Type};

use super::interface::VERTICES;
use crate::Choices;
use crate::property::Verdict;

/// The bytes of each constant buffer that are read.
pub const CONSTANTS: usize = 64;
/// The bytes of the storage buffer that belong to each thread.
pub const THREAD_BYTES: usize = 144;
/// Where the words that all threads write begin.
pub const COMMON: usize = 64 * THREAD_BYTES;

/// The input that numbers the fragments.
pub const NUMBER: Attribute = Attribute::Generic(7, 0);

/// Everything that a random program can read.
#[derive(Clone, Debug)]
pub struct World {
    /// The constant buffers and the storage buffer, whose descriptor is at the start of slot 0.
    pub machine: Machine,
    /// The inputs of each invocation of a graphics stage.
    pub inputs: Vec<Inputs>,
}

impl World {
    /// The storage buffer's guest address.
    pub const BUFFER: u64 = 0x1_0000;

    pub(super) fn new(seed: u64) -> Self {
        let choices = &mut Choices::seeded(seed, 512);
        let pool: [u32; 127] =
            std::array::from_fn(|index| choices.bits([Type::U32, Type::F32][index % 2]) as u32);
        let mut words = pool.into_iter().cycle();
        let mut word = || words.next().unwrap_or_default();
        let mut bytes = |count: usize| (0..count / 4).flat_map(|_| word().to_le_bytes()).collect::<Vec<_>>();

        let (mut machine, size) = (Machine::default(), COMMON + 96);
        machine.steps_left = 1_000_000;
        machine.constants[1..].fill_with(|| bytes(CONSTANTS));
        machine.constants[0] = [Self::BUFFER, size as u64].into_iter().flat_map(u64::to_le_bytes).collect();
        machine.memory.insert(Self::BUFFER, Memory::new(bytes(size)));
        machine.draw_values.fill_with(&mut word);
        let invocation = |index: u32| {
            let mut inputs = Inputs::default();
            inputs.vertices = (0..VERTICES).map(|_| std::array::from_fn(|_| word())).collect();
            inputs.vertices[0][usize::from(NUMBER.word())] = index;
            inputs.patch = (0..32).map(|_| word()).collect();
            SystemValue::ALL
                .iter()
                .for_each(|&value| inputs.set_system_value(value, [word(), word(), word()]));
            inputs.set_system_value(SystemValue::InvocationId, [index, 0, 0]);
            inputs
        };
        Self { machine, inputs: (0..4).map(invocation).collect() }
    }

    /// Interprets `program`.
    pub fn run(&self, program: &Program) -> Result<Outcome, String> {
        let mut machine = self.machine.clone();
        let outputs = match program.layout().stage {
            Stage::Compute => machine.dispatch(program, [1; 3]).map(|()| Vec::new()),
            Stage::TessControl => machine.shade(program, &self.inputs[..VERTICES]),
            _ => machine.shade(program, &self.inputs),
        };
        let outputs = outputs.map_err(|fault| format!("{fault} in\n{program}"))?;
        Ok(Outcome { buffer: machine.memory[&Self::BUFFER].clone(), outputs, certainty: machine.certainty })
    }
}

/// What a run has left behind.
#[derive(Clone, PartialEq, Debug)]
pub struct Outcome {
    /// The storage buffer.
    pub buffer: Memory,
    /// What each invocation of a graphics stage gave.
    pub outputs: Vec<Outputs>,
    /// How far the way that it took can be relied on.
    pub certainty: Certainty,
}

impl Outcome {
    /// Checks that `other` has every result of this run that all hosts agree on.
    pub fn is_kept_by(&self, other: &Self) -> Verdict {
        if !self.is_kept_in(other.buffer.bytes())? {
            return Ok(false);
        }
        for (invocation, (ours, theirs)) in self.outputs.iter().zip(&other.outputs).enumerate() {
            let shape = |outputs: &Outputs| {
                let emitted = outputs.emitted.iter().map(|(stream, vertex)| (*stream, vertex.is_some()));
                (outputs.is_demoted, Vec::from_iter(emitted))
            };
            if shape(ours) != shape(theirs) {
                return Err(format!("invocation {invocation} gives {theirs:?}, not {ours:?}"));
            }
            let vertices =
                ours.emitted.iter().zip(&theirs.emitted).filter_map(|(a, b)| a.1.as_ref().zip(b.1.as_ref()));
            let mut records = vertices.chain((!ours.is_demoted).then_some((&ours.words, &theirs.words)));
            records
                .try_for_each(compare_words)
                .map_err(|problem| format!("invocation {invocation}: {problem}"))?;
        }
        Ok(true)
    }

    /// As [`is_kept_by`](Self::is_kept_by), for the storage buffer alone.
    pub fn is_kept_in(&self, buffer: &[u8]) -> Verdict {
        if self.certainty != Certainty::Exact {
            return Ok(false);
        }
        let ours = self.buffer.bytes();
        let differs = |&offset: &usize| {
            ours[offset] != buffer[offset] && self.buffer.certainty()[offset] == Certainty::Exact
        };
        let Some(offset) = (0..ours.len()).find(differs).map(|offset| offset & !3) else { return Ok(true) };
        let [want, got] =
            [ours, buffer].map(|bytes| u32::from_le_bytes([0, 1, 2, 3].map(|byte| bytes[offset + byte])));
        Err(format!(
            "thread {} leaves {got:#x} at its byte {:#x}, not {want:#x}",
            offset / THREAD_BYTES,
            offset % THREAD_BYTES
        ))
    }
}

fn compare_words(
    (ours, theirs): (&BTreeMap<Output, Scalar>, &BTreeMap<Output, Scalar>),
) -> Result<(), String> {
    let mut exact = ours.iter().filter(|(_, value)| value.certainty == Certainty::Exact);
    match exact.find(|(output, value)| theirs.get(output).map(|other| other.bits) != Some(value.bits)) {
        Some((output, value)) => {
            Err(format!("{output:?} is {:x?}, not {:#x}", theirs.get(output), value.bits))
        }
        None => Ok(()),
    }
}
