//! Random well-typed programs with nested control flow, for every stage.
//!
//! A program is first written as text in the plainest way: nothing is folded, there are no phis, and its variables
//! lie in local memory. What the interpreter makes of that is the result that the builder and each pass must keep.

mod arithmetic;
mod build;
mod interface;
mod memory;
mod run;
mod statements;
mod textures;
mod writer;

use reglaze::ir::{Program, Stage};

pub use self::run::{Outcome, World};
use self::writer::Writer;
use crate::Choices;

/// Every stage, with the one that can do most first.
pub const STAGES: [Stage; 6] =
    [Stage::Compute, Stage::Fragment, Stage::Vertex, Stage::Geometry, Stage::TessEval, Stage::TessControl];

/// What a program may use beyond 32-bit arithmetic, control flow, memory and generic attributes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    /// 16-bit types.
    pub narrow: bool,
    /// 64-bit types.
    pub wide: bool,
    /// Votes and shuffles.
    pub warps: bool,
    /// Every attribute and system value that the stage has. Passes may move these, or get them another way.
    pub built_ins: bool,
    /// Textures and images, which the interpreter lacks.
    pub textures: bool,
}

impl Extras {
    /// Any that the interpreter can run.
    pub fn runnable(choices: &mut Choices) -> Self {
        let [narrow, wide, warps, built_ins] = [3, 3, 5, 4].map(|times| choices.one_in(times));
        Self { narrow, wide, warps, built_ins, textures: false }
    }

    /// Any at all.
    pub fn any(choices: &mut Choices) -> Self {
        Self { textures: choices.one_in(3), ..Self::runnable(choices) }
    }
}

/// A random program, and the inputs to run it with.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The program in its plain form.
    pub plain: Program,
    /// What it may use.
    pub extras: Extras,
    /// What it runs against.
    pub world: World,
}

impl Sample {
    /// A program of any stage.
    pub fn any(choices: &mut Choices, extras: fn(&mut Choices) -> Extras) -> Self {
        let stage = if choices.one_in(2) { choices.pick(&STAGES) } else { Stage::Compute };
        let extras = extras(choices);
        Self::new(choices, stage, extras)
    }

    /// A program of `stage`.
    pub fn new(choices: &mut Choices, stage: Stage, extras: Extras) -> Self {
        let world = World::new(choices.word().into());
        let text = Writer::new(choices, stage, extras).program();
        let plain = text.parse().unwrap_or_else(|error| panic!("{error} in\n{text}"));
        Self { plain, extras, world }
    }
}
