//! The state that Ryujinx stores with each pipeline: a run of records, most with a tag and a size.

use std::io::{self, Read};

use byteorder::{LE, ReadBytesExt};
use reglaze::ir::{ComponentType, ConstantAddress, Stage, TextureType};
use reglaze::{AttributeType, DrawParameter, Launch, PipelineState, TextureState};

use crate::cache::{Fields, formats, invalid, read_blob, read_words, registers};
use crate::guest::{Guest, NVN_HANDLE_SLOT, Pipeline, Role, TextureKey};

// The optional parts, as bits of the first word.
const HAS_FEEDBACK: u32 = 1 << 3;
const HAS_HANDLE_ARRAYS: u32 = 1 << 4;
const HAS_POOLS: u32 = 1 << 5;

/// The bytes of a texture handle in an array.
const HANDLE_SIZE: u32 = 8;

/// Where NVN keeps the parameters of a draw.
const DRAW_PARAMETERS: [(ConstantAddress, DrawParameter); 3] = [
    (ConstantAddress { slot: 0, offset: 0x640 }, DrawParameter::BaseVertex),
    (ConstantAddress { slot: 0, offset: 0x644 }, DrawParameter::BaseInstance),
    (ConstantAddress { slot: 0, offset: 0x648 }, DrawParameter::DrawIndex),
];

/// Reads the state into `pipeline`, whose programs are already listed.
pub fn read(reader: &mut impl Read, pipeline: &mut Pipeline) -> io::Result<()> {
    let parts = reader.read_u32::<LE>()?;
    if reader.read_u8()? != 0 {
        let launch = launch(Fields(&record(reader, b"COMS")?));
        pipeline.programs.iter_mut().for_each(|guest| guest.launch = Some(launch));
    } else {
        read_graphics(Fields(&record(reader, b"GFXS")?), &mut pipeline.state);
    }

    // The masks of bound constant buffers, and the host's pipeline state, don't shape a shader.
    for _ in 0..reader.read_u8()?.count_ones() {
        reader.read_u32::<LE>()?;
    }
    if reader.read_u8()? != 0 {
        record(reader, b"PGPS")?;
    }

    if parts & HAS_FEEDBACK != 0 {
        read_feedback(reader, &mut pipeline.state)?;
    }
    read_textures(reader, pipeline)?;
    if parts & HAS_HANDLE_ARRAYS != 0 {
        read_handle_arrays(reader, pipeline)?;
    }
    if parts & HAS_POOLS != 0 {
        read_pools(reader, pipeline)?;
    }
    Ok(())
}

fn record(reader: &mut impl Read, tag: &[u8; 4]) -> io::Result<Vec<u8>> {
    let [found, size] = read_words(reader)?;
    if found.to_le_bytes() != *tag || size > 0x1000 {
        return Err(invalid(format!("there is no {} record where one belongs", tag.escape_ascii())));
    }
    read_blob(reader, size.into())
}

fn launch(state: Fields) -> Launch {
    Launch {
        workgroup_size: [0, 4, 8].map(|offset| state.word(offset)),
        local_memory_size: state.word(12),
        shared_memory_size: state.word(16),
    }
}

fn read_graphics(block: Fields, state: &mut PipelineState) {
    let topology = block.word(4);
    state.early_depth = block.flag(0);
    state.tessellation =
        registers::tessellation(block.bits(8, 0, 2), block.bits(8, 4, 2), block.bits(8, 8, 2));
    registers::set_topology(topology, state);
    state.dither_alpha_to_coverage = block.flag(12) && block.flag(13);
    state.viewport_transform_off = block.flag(14);
    state.negative_depth_range = block.flag(15);
    state.point_size = (topology == registers::POINTS && !block.flag(16)).then(|| block.float(20));
    if block.flag(24) {
        // Functions count from 1, or as in OpenGL from 0x200.
        let function = block.word(28);
        state.alpha_test =
            registers::alpha_test(function.wrapping_sub((function < 0x200).into()), block.float(32));
    }
    state.attribute_types = std::array::from_fn(|index| match block.byte(36 + index) & 0x3f {
        1 => AttributeType::Signed,
        2 => AttributeType::Unsigned,
        3 => AttributeType::SignedScaled,
        4 => AttributeType::UnsignedScaled,
        _ => AttributeType::Float,
    });
    if block.flag(68) {
        state.draw_parameters.extend(DRAW_PARAMETERS);
    }
    state.target_types = std::array::from_fn(|target| match block.byte(70 + target) {
        1 => ComponentType::Signed,
        2 => ComponentType::Unsigned,
        _ => ComponentType::Float,
    });
    state.dual_source_blend = block.flag(78);
    state.y_negate = block.flag(79);
}

fn read_feedback(reader: &mut impl Read, state: &mut PipelineState) -> io::Result<()> {
    let count = reader.read_u16::<LE>()?;
    if count > 4 {
        return Err(invalid(format!("transform feedback can't have {count} buffers")));
    }
    for buffer in 0..count as u8 {
        let record = record(reader, b"TFBD")?;
        let fields = Fields(&record);
        let layout = [0, 8, 4].map(|offset| fields.word(offset));
        state.transform_feedback.extend(registers::feedback_buffer(buffer, layout, fields.from(12)));
    }
    Ok(())
}

fn read_textures(reader: &mut impl Read, pipeline: &mut Pipeline) -> io::Result<()> {
    for _ in 0..reader.read_u16::<LE>()? {
        let (stage, address) = read_texture_key(reader)?;
        let texture = texture_state(Fields(&record(reader, b"TEXS")?));
        for guest in programs_of(pipeline, stage) {
            guest.textures.insert(TextureKey::Address(address), texture);
        }
    }
    Ok(())
}

fn read_handle_arrays(reader: &mut impl Read, pipeline: &mut Pipeline) -> io::Result<()> {
    for _ in 0..reader.read_u16::<LE>()? {
        let (stage, address) = read_texture_key(reader)?;
        let size = reader.read_u32::<LE>()?.saturating_mul(HANDLE_SIZE);
        for guest in programs_of(pipeline, stage) {
            guest.constant_buffer_sizes.insert(address.slot, size);
        }
    }
    Ok(())
}

fn read_pools(reader: &mut impl Read, pipeline: &mut Pipeline) -> io::Result<()> {
    for _ in 0..reader.read_u16::<LE>()? {
        let of_samplers = Fields(&record(reader, b"TEXK")?).flag(0);
        let length = reader.read_u32::<LE>()?;
        for guest in &mut pipeline.programs {
            let pool_sizes = guest.pool_sizes.get_or_insert_default();
            *(if of_samplers { &mut pool_sizes.samplers } else { &mut pool_sizes.textures }) = length;
        }
    }
    Ok(())
}

/// A stage's number, and the address of the word that names the texture. A negative slot is that of bound handles.
fn read_texture_key(reader: &mut impl Read) -> io::Result<(u32, ConstantAddress)> {
    let record = record(reader, b"TEXK")?;
    let key = Fields(&record);
    let slot = if key.word(8).cast_signed() < 0 { NVN_HANDLE_SLOT } else { key.byte(8) };
    Ok((key.word(0), ConstantAddress { slot, offset: key.bits(4, 0, 14) as u16 * 4 }))
}

fn texture_state(fields: Fields) -> TextureState {
    let (component, format) = formats::from_descriptor(fields.word(4));
    let ty = match fields.byte(9) {
        0 => Some(TextureType::D1),
        1 | 7 => Some(if fields.flag(10) { TextureType::D2 } else { TextureType::D2Rect }),
        2 => Some(TextureType::D3),
        3 => Some(TextureType::Cube),
        4 => Some(TextureType::D1Array),
        5 => Some(TextureType::D2Array),
        6 => Some(TextureType::Buffer),
        8 => Some(TextureType::CubeArray),
        _ => None,
    };
    TextureState { ty, component, format }
}

/// The programs of the stage with this number, which is 0 for both vertex programs and for compute.
fn programs_of(pipeline: &mut Pipeline, stage: u32) -> impl Iterator<Item = &mut Guest> {
    pipeline.programs.iter_mut().filter(move |guest| match guest.role {
        Role::VertexA | Role::Stage(Stage::Compute) => stage == 0,
        Role::Stage(other) => stage == other as u32,
    })
}
