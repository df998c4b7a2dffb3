//! The DXBC container: its parts, and the digest without which the runtime refuses it.

use super::bitstream::BitWriter;
use super::entry::Entry;
use super::module::Module;
use super::{ShaderKind, psv};

pub const MAGIC: &[u8] = b"DXBC";
const DIGEST: std::ops::Range<usize> = 4..20;
const SIZE_OFFSET: usize = 24;
/// Where the number of parts stands; the offset of each follows it.
pub const PART_COUNT_OFFSET: usize = 28;

/// Assembles and signs the container of a module that `entry` has described.
pub fn write<'a>(out: &'a mut BitWriter, module: &Module, entry: &Entry) -> &'a [u8] {
    const VERSION_1_0: u32 = 1;
    let (kind, domain) = (module.kind(), entry.properties.domain());
    let has_patch = !entry.patch.elements.is_empty();
    let part_count = 5 + u32::from(has_patch);
    out.clear();
    out.bytes(MAGIC);
    out.words(&[0, 0, 0, 0, VERSION_1_0, 0, part_count]);
    let mut next_offset = out.position();
    out.append(4 * part_count as usize);
    let mut part = |name: &[u8; 4], contents: &dyn Fn(&mut BitWriter)| {
        out.set_word(next_offset, out.position() as u32);
        next_offset += 4;
        out.bytes(name);
        let size = out.reserve_length();
        contents(out);
        out.fill_length(size, 1);
    };
    part(b"SFI0", &|out| out.bytes(&module.flags.feature_bits().to_le_bytes()));
    part(b"ISG1", &|out| entry.inputs.write_part(out, false, domain));
    part(b"OSG1", &|out| entry.outputs.write_part(out, true, domain));
    if has_patch {
        part(b"PSG1", &|out| entry.patch.write_part(out, kind == ShaderKind::Hull, domain));
    }
    part(b"PSV0", &|out| psv::write(out, entry, kind));
    part(b"DXIL", &|out| write_program(out, module));
    out.set_word(SIZE_OFFSET, out.position() as u32);
    let digest = digest(&out.written()[DIGEST.end..]);
    DIGEST.step_by(4).zip(digest).for_each(|(position, word)| out.set_word(position, word));
    out.written()
}

fn write_program(out: &mut BitWriter, module: &Module) {
    const BITCODE_OFFSET: u32 = 16;
    let (start, minor) = (out.position(), u32::from(module.model().minor()));
    out.words(&[(module.kind() as u32) << 16 | 6 << 4 | minor, 0]);
    out.bytes(b"DXIL");
    out.words(&[1 << 8 | minor, BITCODE_OFFSET]);
    let bitcode = out.reserve_length();
    module.write(out);
    out.fill_length(bitcode, 1);
    out.set_word(start + 4, ((out.position() - start) / 4) as u32);
}

/// MD5, but for the last block, which has the length at its start as well as its end.
fn digest(bytes: &[u8]) -> [u32; 4] {
    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    let (blocks, rest) = bytes.as_chunks();
    md5::block_api::compress(&mut state, blocks);
    let mut ending = [[0; 64]; 2];
    let (first_block, rest_offset) = if rest.len() < 56 { (1, 64 + 4) } else { (0, 0) };
    let (flat, length) = (ending.as_flattened_mut(), bytes.len() as u32);
    flat[rest_offset..][..rest.len()].copy_from_slice(rest);
    flat[rest_offset + rest.len()] = 0x80;
    flat[64..68].copy_from_slice(&(length << 3).to_le_bytes());
    flat[124..].copy_from_slice(&(length << 1 | 1).to_le_bytes());
    md5::block_api::compress(&mut state, &ending[first_block..]);
    state
}
