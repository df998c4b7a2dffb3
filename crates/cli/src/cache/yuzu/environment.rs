//! One guest program of an entry, with its recorded answers.

use std::io::{self, Read};

use byteorder::{LE, ReadBytesExt};
use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{AttributeMask, ConstantAddress, Stage, TextureType};
use reglaze::{DrawParameter, Launch, TextureState};

use crate::cache::{Fields, MAX_BLOB, formats, invalid, read_blob, read_words};
use crate::guest::{Guest, Pipeline, Role, TextureKey};

const ROLES: [Role; 7] = [
    Role::Stage(Stage::Vertex),
    Role::Stage(Stage::TessControl),
    Role::Stage(Stage::TessEval),
    Role::Stage(Stage::Geometry),
    Role::Stage(Stage::Fragment),
    Role::Stage(Stage::Compute),
    Role::VertexA,
];

const TEXTURE_TYPES: [TextureType; 9] = [
    TextureType::D1,
    TextureType::D1Array,
    TextureType::D2,
    TextureType::D2Array,
    TextureType::D3,
    TextureType::Cube,
    TextureType::CubeArray,
    TextureType::Buffer,
    TextureType::D2Rect,
];

const DRAW_PARAMETERS: [DrawParameter; 3] =
    [DrawParameter::BaseInstance, DrawParameter::BaseVertex, DrawParameter::DrawIndex];

/// The part of an environment that has a fixed size, and gives the size of the rest.
#[derive(Clone, Copy)]
pub struct Head {
    pub role: Role,
    code_size: u64,
    /// Where the program starts in the code segment.
    address: u32,
    /// Where it starts in the stored code.
    start: u32,
    texture_types: u64,
    texture_formats: u64,
    constants: u64,
    replacements: u64,
    local_memory_size: u32,
    handle_slot: u8,
    viewport_transform: bool,
}

impl Head {
    pub const SIZE: u64 = 68;

    pub fn read(reader: &mut impl Read) -> io::Result<Self> {
        let mut bytes = [0; Self::SIZE as usize];
        reader.read_exact(&mut bytes)?;
        let mut sizes = [0; 5];
        bytes.as_slice().read_u64_into::<LE>(&mut sizes)?;
        let [code_size, texture_types, texture_formats, constants, replacements] = sizes;
        let [local_memory_size, handle_slot, start, lowest, highest, viewport_transform, stage] =
            std::array::from_fn(|index| Fields(&bytes).word(40 + 4 * index));

        let role = *ROLES.get(stage as usize).ok_or_else(|| invalid(format!("there is no stage {stage}")))?;
        if !(lowest..=highest).contains(&start) || code_size != u64::from(highest - lowest) + 8 {
            return Err(invalid("a program's size and addresses disagree"));
        }
        if sizes.iter().any(|&size| size > MAX_BLOB) {
            return Err(invalid("a program's size or number of answers is not plausible"));
        }
        Ok(Self {
            role,
            code_size,
            address: start,
            start: start - lowest,
            texture_types,
            texture_formats,
            constants,
            replacements,
            local_memory_size,
            handle_slot: handle_slot as u8,
            viewport_transform: viewport_transform != 0,
        })
    }

    pub fn is_compute(self) -> bool {
        self.role == Role::Stage(Stage::Compute)
    }

    pub fn body_size(self) -> u64 {
        let tail = match self.role {
            Role::Stage(Stage::Compute) => 16,
            Role::Stage(Stage::Geometry) => Header::SIZE as u64 + 32,
            _ => Header::SIZE as u64,
        };
        self.code_size
            + 8 * (self.texture_types + self.texture_formats)
            + 12 * (self.constants + self.replacements)
            + tail
    }

    /// Reads the rest of the environment into `pipeline`.
    pub fn read_body(self, body: &mut &[u8], has_formats: bool, pipeline: &mut Pipeline) -> io::Result<()> {
        body.split_off(..self.start as usize).ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut guest = Guest::new(self.role, read_blob(body, self.code_size - u64::from(self.start))?);
        guest.code_address = Some(self.address);
        guest.texture_handle_slot = self.handle_slot;

        for _ in 0..self.texture_types {
            let [handle, ty] = read_words(body)?;
            texture(&mut guest, handle).ty = TEXTURE_TYPES.get(ty as usize).copied();
        }
        for _ in 0..self.texture_formats {
            let [handle, format] = read_words(body)?;
            if has_formats {
                let texture = texture(&mut guest, handle);
                (texture.component, texture.format) = formats::from_yuzu_index(format);
            }
        }
        for _ in 0..self.constants {
            guest.constants.extend(read_constant(body)?);
        }
        for _ in 0..self.replacements {
            let replaced = &mut pipeline.state.draw_parameters;
            if let Some((address, kind)) = read_constant(body)?
                && let Some(&parameter) = DRAW_PARAMETERS.get(kind as usize)
                && replaced.len() < DRAW_PARAMETERS.len()
                && !replaced.contains(&(address, parameter))
            {
                replaced.push((address, parameter));
            }
        }

        if self.is_compute() {
            let [x, y, z, shared_memory_size] = read_words(body)?;
            let local_memory_size = self.local_memory_size;
            guest.launch = Some(Launch { workgroup_size: [x, y, z], shared_memory_size, local_memory_size });
        } else {
            // The code starts with the same header.
            read_words::<{ Header::SIZE / 4 }>(body)?;
            pipeline.state.viewport_transform_off |= !self.viewport_transform;
        }
        if self.role == Role::Stage(Stage::Geometry) {
            guest.passthrough = Some(AttributeMask::from_words(read_words(body)?.map(|word| !word)));
        }
        pipeline.programs.push(guest);
        Ok(())
    }
}

fn texture(guest: &mut Guest, handle: u32) -> &mut TextureState {
    guest.textures.entry(TextureKey::Handle(handle)).or_default()
}

/// A constant word's address and a value, unless no instruction can name that address.
fn read_constant(reader: &mut impl Read) -> io::Result<Option<(ConstantAddress, u32)>> {
    let [offset, slot, value] = read_words(reader)?;
    let address = u8::try_from(slot).ok().zip(u16::try_from(offset).ok());
    Ok(address.map(|(slot, offset)| (ConstantAddress { slot, offset }, value)))
}
