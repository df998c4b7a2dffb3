//! What a translation asked of the guest, kept so that it can be done again with no game running.

use crate::compiler::{Compiler, Shader};
use crate::error::{Error, Result};
use crate::guest::{GuestState, Launch, PoolSizes, TextureState};
use crate::ir::{AttributeMask, ConstantAddress, Handle, Stage};

/// One program's code and every answer that its translation got: all that a shader cache must store of it.
///
/// With the `serde` feature it can be written in any format. [`VERSION`](Self::VERSION) is written first, and a
/// recording of another version fails to deserialize.
///
/// ```
/// use reglaze::frontend::maxwell::isa::assemble;
/// use reglaze::{Compiler, Stage};
///
/// let code = assemble("EXIT")?;
/// let mut compiler = Compiler::new();
/// let (shader, recording) = compiler.record(Stage::Compute, &mut code.as_slice())?;
///
/// // At the next boot, before the game runs:
/// assert_eq!(compiler.replay(&recording)?, shader);
/// // When the game first binds a program:
/// assert!(recording.holds_for(&mut code.as_slice()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Recording {
    version: Version,
    stage: Stage,
    code: Vec<u8>,
    answers: Answers,
}

impl Recording {
    /// The version of the serialized form. `docs/embedding.md` lists every version.
    pub const VERSION: u32 = 1;

    /// The program's stage.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The program, from its header to the furthest instruction that it can reach.
    pub fn code(&self) -> &[u8] {
        &self.code
    }

    /// What else the translation asked for.
    pub fn answers(&self) -> &Answers {
        &self.answers
    }

    /// Whether `guest` has the same code and gives the same answers, and so would give the same shader.
    ///
    /// It allocates nothing. A caller that has found the recording by its code needs only [`Answers::hold_for`].
    pub fn holds_for(&self, guest: &mut dyn GuestState) -> bool {
        const CHUNK: usize = 1024;
        let mut buffer = [0; CHUNK];
        // The code comes first: the questions of one program may make no sense for another.
        let same_code = self.code.chunks(CHUNK).enumerate().all(|(index, recorded)| {
            let live = &mut buffer[..recorded.len()];
            guest.read_code(index * CHUNK, live) >= live.len() && live == recorded
        });
        same_code && self.answers.hold_for(guest)
    }
}

/// The answers to each method of [`GuestState`]. A question that was not asked is `None`, or not in its list.
///
/// Each list is sorted by question.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Answers {
    /// Where the program starts in the code segment.
    pub code_address: Option<u32>,
    /// The slot of bound textures' handles.
    pub texture_handle_slot: Option<u8>,
    /// Words of constant buffers.
    pub constant_words: Vec<(ConstantAddress, Option<u32>)>,
    /// The sizes of constant buffers, by slot.
    pub constant_buffer_sizes: Vec<(u8, Option<u32>)>,
    /// Textures and images, by where their handles lie.
    pub textures: Vec<(Handle, Option<TextureState>)>,
    /// The sizes of the descriptor pools.
    pub pool_sizes: Option<PoolSizes>,
    /// The launch of a compute program.
    pub launch: Option<Launch>,
    /// What a passthrough geometry program hands on, as [`AttributeMask::to_words`] gives it.
    pub passthrough: Option<[u32; 8]>,
}

impl Answers {
    /// Whether `guest` gives the same answers. It asks each question once at most, and allocates nothing.
    pub fn hold_for(&self, guest: &mut dyn GuestState) -> bool {
        let Self {
            code_address,
            texture_handle_slot,
            constant_words,
            constant_buffer_sizes,
            textures,
            pool_sizes,
            launch,
            passthrough,
        } = self;
        code_address.is_none_or(|address| guest.code_address() == Some(address))
            && texture_handle_slot.is_none_or(|slot| guest.texture_handle_slot() == slot)
            && constant_words.iter().all(|&(address, word)| guest.constant_word(address) == word)
            && constant_buffer_sizes.iter().all(|&(slot, size)| guest.constant_buffer_size(slot) == size)
            && textures.iter().all(|(handle, texture)| guest.texture(handle) == *texture)
            && pool_sizes.is_none_or(|sizes| guest.pool_sizes() == sizes)
            && launch.is_none_or(|launch| guest.launch() == launch)
            && passthrough.is_none_or(|words| guest.passthrough().to_words() == words)
    }
}

impl Compiler {
    /// Translates as [`translate`](Self::translate) does, and also returns what was asked of `guest`.
    pub fn record(&mut self, stage: Stage, guest: &mut dyn GuestState) -> Result<(Shader, Recording)> {
        let mut recorder = Recorder { guest, code: Vec::new(), answers: Answers::default() };
        let shader = self.translate(stage, &mut recorder)?;
        let Recorder { code, mut answers, .. } = recorder;
        sort(&mut answers.constant_words);
        sort(&mut answers.constant_buffer_sizes);
        sort(&mut answers.textures);
        let code = code.get(..shader.code_size()).unwrap_or(&code).to_vec();
        Ok((shader, Recording { version: Version, stage, code, answers }))
    }

    /// Translates a recorded program again.
    ///
    /// Another release may ask a question that the recording can't answer. That is [`Error::NotRecorded`], never a
    /// guess: drop the recording, and make a new one when the game next uses the program.
    pub fn replay(&mut self, recording: &Recording) -> Result<Shader> {
        let mut player = Player { code: &recording.code, answers: &recording.answers, missing: None };
        let shader = self.translate(recording.stage, &mut player);
        player.missing.map_or(shader, |what| Err(Error::NotRecorded(what)))
    }
}

/// Two different answers to one question both stay, so that a recording of state in flux never holds.
fn sort<Q: Ord + Copy, A: PartialEq>(list: &mut Vec<(Q, A)>) {
    list.sort_by_key(|&(question, _)| question);
    list.dedup();
    list.shrink_to_fit();
}

/// Passes questions on, and notes the answers.
struct Recorder<'a> {
    guest: &'a mut dyn GuestState,
    /// The program from its start, with no holes.
    code: Vec<u8>,
    answers: Answers,
}

fn note<Q, A: Copy>(list: &mut Vec<(Q, A)>, question: Q, answer: A) -> A {
    list.push((question, answer));
    answer
}

#[warn(clippy::missing_trait_methods, reason = "a new question must not get the default unnoticed")]
impl GuestState for Recorder<'_> {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        let (known, end) = (self.code.len(), offset + buffer.len());
        if end > known {
            self.code.resize(end, 0);
            let length = self.guest.read_code(known, &mut self.code[known..]);
            self.code.truncate(known.saturating_add(length));
        }
        self.code.as_slice().read_code(offset, buffer)
    }

    fn code_address(&mut self) -> Option<u32> {
        self.answers.code_address = self.answers.code_address.or_else(|| self.guest.code_address());
        self.answers.code_address
    }

    fn constant_word(&mut self, address: ConstantAddress) -> Option<u32> {
        note(&mut self.answers.constant_words, address, self.guest.constant_word(address))
    }

    fn constant_buffer_size(&mut self, slot: u8) -> Option<u32> {
        note(&mut self.answers.constant_buffer_sizes, slot, self.guest.constant_buffer_size(slot))
    }

    fn texture_handle_slot(&mut self) -> u8 {
        *self.answers.texture_handle_slot.get_or_insert_with(|| self.guest.texture_handle_slot())
    }

    fn texture(&mut self, handle: &Handle) -> Option<TextureState> {
        note(&mut self.answers.textures, *handle, self.guest.texture(handle))
    }

    fn pool_sizes(&mut self) -> PoolSizes {
        *self.answers.pool_sizes.get_or_insert_with(|| self.guest.pool_sizes())
    }

    fn launch(&mut self) -> Launch {
        *self.answers.launch.get_or_insert_with(|| self.guest.launch())
    }

    fn passthrough(&mut self) -> AttributeMask {
        let words = self.answers.passthrough.get_or_insert_with(|| self.guest.passthrough().to_words());
        AttributeMask::from_words(*words)
    }
}

/// Answers from a recording.
struct Player<'a> {
    code: &'a [u8],
    answers: &'a Answers,
    /// The first question that had no answer.
    missing: Option<&'static str>,
}

impl Player<'_> {
    fn require<A: Default>(&mut self, what: &'static str, answer: Option<A>) -> A {
        answer.unwrap_or_else(|| {
            self.missing.get_or_insert(what);
            A::default()
        })
    }
}

fn find<Q: Ord, A: Copy>(list: &[(Q, A)], question: &Q) -> Option<A> {
    list.binary_search_by(|(other, _)| other.cmp(question)).ok().map(|index| list[index].1)
}

#[warn(clippy::missing_trait_methods, reason = "a new question must not get the default unnoticed")]
impl GuestState for Player<'_> {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        self.code.read_code(offset, buffer)
    }

    fn code_address(&mut self) -> Option<u32> {
        self.require("the program's address", self.answers.code_address.map(Some))
    }

    fn constant_word(&mut self, address: ConstantAddress) -> Option<u32> {
        self.require("a constant word", find(&self.answers.constant_words, &address))
    }

    fn constant_buffer_size(&mut self, slot: u8) -> Option<u32> {
        self.require("the size of a constant buffer", find(&self.answers.constant_buffer_sizes, &slot))
    }

    fn texture_handle_slot(&mut self) -> u8 {
        self.require("the slot of texture handles", self.answers.texture_handle_slot)
    }

    fn texture(&mut self, handle: &Handle) -> Option<TextureState> {
        self.require("the state of a texture", find(&self.answers.textures, handle))
    }

    fn pool_sizes(&mut self) -> PoolSizes {
        self.require("the sizes of the descriptor pools", self.answers.pool_sizes)
    }

    fn launch(&mut self) -> Launch {
        self.require("the launch", self.answers.launch)
    }

    fn passthrough(&mut self) -> AttributeMask {
        AttributeMask::from_words(self.require("the passthrough mask", self.answers.passthrough))
    }
}

/// Stands for [`Recording::VERSION`], and deserializes from no other number.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "u32", try_from = "u32")
)]
struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        Recording::VERSION
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            Recording::VERSION => Ok(Self),
            _ => Err(format!("the recording has version {version}, and only {} is read", Recording::VERSION)),
        }
    }
}
