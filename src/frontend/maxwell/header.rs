//! The header that precedes every graphics program (NVIDIA's "shader program header", SPH).

use crate::ir::{AttributeMask, Interpolation, OutputTopology, Stage};

/// A graphics program's header. Attributes are named by their address in bytes, as in `ALD`.
///
/// The `with_` methods build one, for tools and tests:
///
/// ```
/// use reglaze::frontend::maxwell::header::Header;
/// use reglaze::ir::{Interpolation, Stage};
///
/// let header = Header::new(Stage::Fragment).with_interpolation(0x80, Interpolation::Flat).with_color_mask(0xf);
/// assert_eq!(Header::from_bytes(&header.to_bytes()).interpolation(0x80), Some(Interpolation::Flat));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct Header {
    words: [u32; Header::SIZE / 4],
}

/// The bit at which the map of inputs starts.
const INPUT_MAP: u32 = 160;
/// Outside fragment programs, both maps have a bit for each of this many attribute words.
const MAP_WORDS: u32 = 240;
const OUTPUT_MAP: u32 = INPUT_MAP + MAP_WORDS;

// A fragment program's map starts as the others do, and then has these parts. A varying takes two bits.
const GENERIC_VARYINGS: u32 = 192;
const COLOR_VARYINGS: u32 = 448;
const SYSTEM_VALUES: u32 = 464;
const TEXTURE_VARYINGS: u32 = 480;

const STAGES: [(u32, Stage); 5] = [
    (1, Stage::Vertex),
    (2, Stage::TessControl),
    (3, Stage::TessEval),
    (4, Stage::Geometry),
    (5, Stage::Fragment),
];
const TOPOLOGIES: [(u32, OutputTopology); 3] =
    [(1, OutputTopology::Points), (6, OutputTopology::LineStrip), (7, OutputTopology::TriangleStrip)];
const INTERPOLATIONS: [(u32, Interpolation); 3] =
    [(1, Interpolation::Flat), (2, Interpolation::Perspective), (3, Interpolation::Linear)];

fn meaning<T: Copy>(table: &[(u32, T)], code: u32) -> Option<T> {
    table.iter().find(|row| row.0 == code).map(|row| row.1)
}

fn code<T: PartialEq>(table: &[(u32, T)], meaning: T) -> u32 {
    table.iter().find(|row| row.1 == meaning).map_or(0, |row| row.0)
}

macro_rules! fields {
    ($($(#[$doc:meta])* $visibility:vis $name:ident $with:ident: $type:ident = $position:literal $(+ $width:literal)?;)*) => {$(
        $(#[$doc])*
        $visibility fn $name(&self) -> $type {
            fields!(@$type self.get($position, fields!(@width $($width)?)))
        }

        #[doc = concat!("Sets `", stringify!($name), "`.")]
        #[must_use]
        $visibility fn $with(self, value: $type) -> Self {
            self.set($position, fields!(@width $($width)?), value.into())
        }
    )*};
    (@width) => { 1 };
    (@width $width:literal) => { $width };
    (@bool $value:expr) => { $value != 0 };
    (@u32 $value:expr) => { $value };
}

impl Header {
    /// The size in bytes. The instructions follow.
    pub const SIZE: usize = 0x50;

    /// A header with no inputs and no outputs. Compute programs have none; for them this one names no stage.
    pub fn new(stage: Stage) -> Self {
        let layout = if stage == Stage::Fragment { 2 } else { 1 };
        Self::default().with_layout(layout).with_version(3).with_stage_code(code(&STAGES, stage))
    }

    /// Reads a header. Any bytes are one, but [`Self::stage`] may find no stage in it.
    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
        Self { words: std::array::from_fn(|i| u32::from_le_bytes(bytes.as_chunks().0[i])) }
    }

    /// The header as it lies in guest memory.
    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        std::array::from_fn(|i| self.words[i / 4].to_le_bytes()[i % 4])
    }

    fields! {
        /// 2 for a fragment program's maps, and 1 for those of the other stages.
        pub layout with_layout: u32 = 0 + 5;
        /// The header's version, 3 on Maxwell.
        pub version with_version: u32 = 5 + 5;
        stage_code with_stage_code: u32 = 10 + 4;
        /// Whether each colour target has its own output. Otherwise the first goes to all.
        pub multiple_targets with_multiple_targets: bool = 14;
        /// Whether the program can discard a fragment.
        pub kills_pixels with_kills_pixels: bool = 15;
        /// Whether it writes global memory.
        pub stores_global with_stores_global: bool = 16;
        /// The version of the instruction set.
        pub isa_version with_isa_version: u32 = 17 + 4;
        /// Whether a geometry program hands its primitive on, and only adds per-primitive outputs.
        pub passthrough with_passthrough: bool = 24;
        /// Whether it reads or writes memory.
        pub uses_memory with_uses_memory: bool = 26;
        /// Whether it computes with doubles.
        pub uses_doubles with_uses_doubles: bool = 27;
        /// The streams that a geometry program emits to.
        pub stream_mask with_stream_mask: u32 = 28 + 4;
        /// The bytes of local memory from address 0 up.
        pub local_memory_low_size with_local_memory_low_size: u32 = 32 + 24;
        /// The words of a control program's patch outputs, tessellation levels included.
        pub patch_words with_patch_words: u32 = 56 + 8;
        /// The bytes of local memory below the top of its window.
        pub local_memory_high_size with_local_memory_high_size: u32 = 64 + 24;
        /// A control program's output vertices, or a geometry program's invocations.
        pub threads_per_primitive with_threads_per_primitive: u32 = 88 + 8;
        /// The bytes of the call and reconvergence stack.
        pub stack_size with_stack_size: u32 = 96 + 24;
        topology_code with_topology_code: u32 = 120 + 4;
        /// The most vertices that a geometry program emits.
        pub max_output_vertices with_max_output_vertices: u32 = 128 + 12;
        /// The first output word that the program reads back.
        pub first_reread_output with_first_reread_output: u32 = 140 + 8;
        /// The last output word that the program reads back.
        pub last_reread_output with_last_reread_output: u32 = 152 + 8;
        /// The components that a fragment program writes: four bits for each of eight targets.
        pub color_mask with_color_mask: u32 = 576 + 32;
        /// Whether a fragment program writes the sample mask.
        pub writes_sample_mask with_writes_sample_mask: bool = 608;
        /// Whether a fragment program writes depth.
        pub writes_depth with_writes_depth: bool = 609;
    }

    /// The stage, unless the header names none.
    pub fn stage(&self) -> Option<Stage> {
        meaning(&STAGES, self.stage_code())
    }

    /// What a geometry program emits, unless the header names nothing.
    pub fn output_topology(&self) -> Option<OutputTopology> {
        meaning(&TOPOLOGIES, self.topology_code())
    }

    /// Sets [`Self::output_topology`].
    #[must_use]
    pub fn with_output_topology(self, topology: OutputTopology) -> Self {
        self.with_topology_code(code(&TOPOLOGIES, topology))
    }

    /// The attributes that the program reads.
    pub fn inputs(&self) -> AttributeMask {
        if self.stage() != Some(Stage::Fragment) {
            return self.map(INPUT_MAP);
        }
        let varyings16 = |position| used_pairs(self.get(position, 32));
        let varyings32 = |position| varyings16(position) | varyings16(position + 32) << 16;
        let generics = |part: u32| varyings32(GENERIC_VARYINGS + 64 * part);
        AttributeMask::from_words([
            self.get(INPUT_MAP, 32),
            generics(0),
            generics(1),
            generics(2),
            generics(3),
            varyings16(COLOR_VARYINGS) & 0xff | self.get(SYSTEM_VALUES, 16) << 16,
            varyings32(TEXTURE_VARYINGS),
            varyings16(TEXTURE_VARYINGS + 64) & 0xff,
        ])
    }

    /// The attributes that the program writes. A fragment program has [`Self::color_mask`] instead.
    pub fn outputs(&self) -> AttributeMask {
        if self.stage() == Some(Stage::Fragment) { AttributeMask::default() } else { self.map(OUTPUT_MAP) }
    }

    /// How a fragment program's varying is interpolated, or `None` for an unused one and for a system value.
    pub fn interpolation(&self, address: u32) -> Option<Interpolation> {
        match fragment_input(address)? {
            (position, 2) => meaning(&INTERPOLATIONS, self.get(position, 2)),
            _ => None,
        }
    }

    /// Declares a varying of a fragment program.
    #[must_use]
    pub fn with_interpolation(self, address: u32, interpolation: Interpolation) -> Self {
        match fragment_input(address) {
            Some((position, 2)) => self.set(position, 2, code(&INTERPOLATIONS, interpolation)),
            Some((position, _)) => self.set(position, 1, 1),
            None => self,
        }
    }

    /// Declares `words` inputs from `address` on. A fragment program's are interpolated with perspective.
    #[must_use]
    pub fn with_inputs(self, address: u32, words: u32) -> Self {
        map_words(address, words).fold(self, |header, word| match header.stage() {
            Some(Stage::Fragment) => header.with_interpolation(word * 4, Interpolation::Perspective),
            _ => header.set(INPUT_MAP + word, 1, 1),
        })
    }

    /// Declares `words` outputs from `address` on, of any program but a fragment one.
    #[must_use]
    pub fn with_outputs(self, address: u32, words: u32) -> Self {
        map_words(address, words).fold(self, |header, word| header.set(OUTPUT_MAP + word, 1, 1))
    }

    fn map(&self, start: u32) -> AttributeMask {
        AttributeMask::from_words(std::array::from_fn(|i| {
            let first = 32 * i as u32;
            self.get(start + first, (MAP_WORDS - first).min(32))
        }))
    }

    fn get(&self, position: u32, width: u32) -> u32 {
        let word = |index: u32| self.words.get(index as usize).map_or(0, |&word| u64::from(word));
        let pair = word(position / 32) | word(position / 32 + 1) << 32;
        (pair >> (position % 32) & ((1 << width) - 1)) as u32
    }

    /// Sets a field that lies within one word.
    fn set(mut self, position: u32, width: u32, value: u32) -> Self {
        let mask = u32::MAX >> (32 - width) << (position % 32);
        let word = &mut self.words[position as usize / 32];
        *word = *word & !mask | value << (position % 32) & mask;
        self
    }
}

fn map_words(address: u32, words: u32) -> std::ops::Range<u32> {
    address / 4..(address / 4).saturating_add(words).min(MAP_WORDS)
}

/// The position and width of an attribute's entry in a fragment program's map of inputs.
fn fragment_input(address: u32) -> Option<(u32, u32)> {
    match address / 4 {
        word @ 0..32 => Some((INPUT_MAP + word, 1)),
        word @ 32..160 => Some((GENERIC_VARYINGS + 2 * (word - 32), 2)),
        // Only the two front colours are there.
        word @ 160..168 => Some((COLOR_VARYINGS + 2 * (word - 160), 2)),
        word @ 176..192 => Some((SYSTEM_VALUES + word - 176, 1)),
        word @ 192..232 => Some((TEXTURE_VARYINGS + 2 * (word - 192), 2)),
        _ => None,
    }
}

/// A bit for each of sixteen pairs of bits, set if the pair is not zero.
fn used_pairs(pairs: u32) -> u32 {
    let bits = (pairs | pairs >> 1) & 0x5555_5555;
    let bits = (bits | bits >> 1) & 0x3333_3333;
    let bits = (bits | bits >> 2) & 0x0f0f_0f0f;
    let bits = (bits | bits >> 4) & 0x00ff_00ff;
    (bits | bits >> 8) & 0xffff
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(word: u32) -> AttributeMask {
        AttributeMask::from_words(std::array::from_fn(|i| u32::from(word / 32 == i as u32) << (word % 32)))
    }

    #[test]
    fn reads_a_compiled_fragment_header() {
        // From uam: a shader that reads `gl_FragCoord.w` and a smooth vec3 at location 0, and writes one colour.
        let mut bytes = [0; Header::SIZE];
        bytes[..4].copy_from_slice(&0x0006_5462u32.to_le_bytes());
        (bytes[23], bytes[24], bytes[72]) = (0x80, 0x2a, 0x0f);
        let header = Header::from_bytes(&bytes);
        assert_eq!((header.stage(), header.version(), header.color_mask()), (Some(Stage::Fragment), 3, 0xf));
        assert_eq!(header.inputs(), AttributeMask::from_words([1 << 31, 7, 0, 0, 0, 0, 0, 0]));
        assert_eq!(header.interpolation(0x88), Some(Interpolation::Perspective));
        assert_eq!(header.interpolation(0x8c), None);
        assert_eq!(header.to_bytes(), bytes);
    }

    #[test]
    fn each_declared_attribute_is_read_back_alone() {
        for word in 0..MAP_WORDS {
            let vertex = Header::new(Stage::Vertex);
            assert_eq!(vertex.with_inputs(word * 4, 1).inputs(), only(word));
            assert_eq!(vertex.with_outputs(word * 4, 1).outputs(), only(word));
            if fragment_input(word * 4).is_some() {
                assert_eq!(Header::new(Stage::Fragment).with_inputs(word * 4, 1).inputs(), only(word));
            }
        }
    }
}
