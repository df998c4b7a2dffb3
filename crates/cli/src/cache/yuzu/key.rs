//! The key of a graphics pipeline: six hashes of code, then a block of state.

use reglaze::{AttributeType, PipelineState};

use crate::cache::{Fields, formats, registers};

const HASHES_SIZE: usize = 48;

/// The known forms of the key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyLayout {
    /// Versions 10 and 11.
    Yuzu,
    /// Eden's versions 12 to 17, with more state at the end.
    Eden12,
    /// Eden's version 18, which also has 8 bytes inserted at offset 16 of the state.
    Eden18,
    /// That of `opengl.bin`.
    OpenGl,
}

impl KeyLayout {
    pub fn by_likelihood(version: u32) -> [Self; 4] {
        match version {
            ..12 => [Self::Yuzu, Self::OpenGl, Self::Eden12, Self::Eden18],
            12..18 => [Self::Eden12, Self::Yuzu, Self::Eden18, Self::OpenGl],
            18.. => [Self::Eden18, Self::Eden12, Self::Yuzu, Self::OpenGl],
        }
    }

    pub fn size(self) -> u64 {
        match self {
            Self::Yuzu => 1032,
            Self::Eden12 => 1048,
            Self::Eden18 => 1056,
            Self::OpenGl => 624,
        }
    }

    pub fn read(self, key: Fields, state: &mut PipelineState) {
        let block = key.from(HASHES_SIZE);
        match self {
            Self::Yuzu | Self::Eden12 => read_vulkan(block, block, state),
            Self::Eden18 => {
                read_vulkan(block, block.from(8), state);
                state.dual_source_blend = block.bits(0, 21, 1) != 0;
            }
            Self::OpenGl => read_opengl(block, state),
        }
    }
}

/// `front` has the first 16 bytes of the state at their usual offsets, and `back` the rest.
fn read_vulkan(front: Fields, back: Fields, state: &mut PipelineState) {
    let flag = |bit| front.bits(0, bit, 1) != 0;
    let topology = front.bits(0, 24, 4);
    read_primitives(topology, front.bits(0, 10, 5), state);
    state.patch_vertices = front.bits(0, 15, 5) + 1;
    state.negative_depth_range = flag(7);
    state.point_size = (topology == registers::POINTS).then(|| back.float(20));
    state.alpha_test = registers::alpha_test(front.bits(4, 1, 3), back.float(16));
    state.early_depth = front.bits(4, 4, 1) != 0;
    state.y_negate = front.bits(4, 11, 1) != 0;
    state.target_types = std::array::from_fn(|target| formats::target_type(front.byte(8 + target)));
    state.attribute_types = std::array::from_fn(|index| {
        if flag(5) { dynamic_attribute(back.from(56), index) } else { fixed_attribute(back.from(104), index) }
    });
    if flag(6) {
        read_feedback(back.from(424), state);
    }
}

fn read_opengl(block: Fields, state: &mut PipelineState) {
    read_primitives(block.bits(0, 2, 4), block.bits(0, 6, 5), state);
    state.early_depth = block.bits(0, 1, 1) != 0;
    if block.bits(0, 0, 1) != 0 {
        read_feedback(block.from(16), state);
    }
}

/// `mode` has two bits of domain, two of spacing, and one that says whether the register's output field was 2.
fn read_primitives(topology: u32, mode: u32, state: &mut PipelineState) {
    state.tessellation = registers::tessellation(mode & 3, mode >> 2 & 3, 3 - (mode >> 4));
    registers::set_topology(topology, state);
}

fn dynamic_attribute(types: Fields, index: usize) -> AttributeType {
    match types.byte(index / 4) >> (index % 4 * 2) & 3 {
        0 => AttributeType::Disabled,
        1 => AttributeType::Float,
        2 => AttributeType::Signed,
        _ => AttributeType::Unsigned,
    }
}

fn fixed_attribute(attributes: Fields, index: usize) -> AttributeType {
    match (attributes.bits(4 * index, 0, 1), attributes.bits(4 * index, 20, 3)) {
        (0, _) => AttributeType::Disabled,
        (_, 3) => AttributeType::Signed,
        (_, 4) => AttributeType::Unsigned,
        (_, 5) => AttributeType::UnsignedScaled,
        (_, 6) => AttributeType::SignedScaled,
        _ => AttributeType::Float,
    }
}

fn read_feedback(block: Fields, state: &mut PipelineState) {
    state.transform_feedback.extend((0..4).filter_map(|buffer| {
        let layout = std::array::from_fn(|field| block.word(12 * buffer + 4 * field));
        registers::feedback_buffer(buffer as u8, layout, block.from(48 + 128 * buffer))
    }));
}
