//! Writes yuzu's pipeline cache field by field.

use reglaze::frontend::maxwell::header::Header;

use crate::bytes::{image, words};

/// The number of a vertex program.
pub const VERTEX: u32 = 0;
/// The number of a geometry program.
pub const GEOMETRY: u32 = 3;
/// The number of a fragment program.
pub const FRAGMENT: u32 = 4;
/// The number of a compute program.
pub const COMPUTE: u32 = 5;
/// The number of the program that runs before a vertex program.
pub const VERTEX_A: u32 = 6;

/// The address of every program.
pub const START: u32 = 0x4000;
/// The size of a graphics pipeline's key in versions 10 and 11.
pub const KEY_SIZE: usize = 1032;

/// What a program's translation has asked for.
#[derive(Default)]
pub struct Answers {
    /// A handle and its texture's type.
    pub types: Vec<[u32; 2]>,
    /// A handle and its texture's format.
    pub formats: Vec<[u32; 2]>,
    /// The offset, slot and value of a constant word.
    pub constants: Vec<[u32; 3]>,
    /// The offset and slot of a constant word, and the draw parameter that it holds.
    pub replacements: Vec<[u32; 3]>,
}

/// One program of an entry. The stored code starts 16 bytes before it.
pub fn environment(stage: u32, code: &[u8], answers: Answers) -> Vec<u8> {
    let Answers { types, formats, constants, replacements } = answers;
    let sizes = [code.len() + 16, types.len(), formats.len(), constants.len(), replacements.len()];
    let mut bytes = words(sizes.into_iter().flat_map(|size| [size as u32, 0]));
    bytes.extend(words([0x40, 2, START, START - 16, START + code.len() as u32 - 8, 1, stage, 0, 0, 0, 0]));
    bytes.extend(code);
    bytes.extend(words(
        [types.concat(), formats.concat(), constants.concat(), replacements.concat()].concat(),
    ));
    bytes.extend(if stage == COMPUTE { words([8, 4, 2, 0x100]) } else { code[..Header::SIZE].to_vec() });
    if stage == GEOMETRY {
        bytes.extend(words([!(1 << 28), !0, !0, !0, !0, !0, !0, !0]));
    }
    bytes
}

/// One pipeline.
pub fn entry(environments: &[Vec<u8>], key: &[u8]) -> Vec<u8> {
    [words([environments.len() as u32]), environments.concat(), key.to_vec()].concat()
}

/// A key with this state, whose offsets count from the end of the six hashes.
pub fn key(size: usize, fields: &[(usize, &[u8])]) -> Vec<u8> {
    [vec![0xab; 48], image(size - 48, fields)].concat()
}

/// An entry that draws triangles with no alpha test, or a compute entry.
pub fn plain_entry(programs: &[(u32, Vec<u8>)]) -> Vec<u8> {
    let environments = programs.iter().map(|(stage, code)| environment(*stage, code, Answers::default()));
    let key =
        if programs[0].0 == COMPUTE { vec![0xab; 24] } else { key(KEY_SIZE, &[(3, &[4]), (4, &[7 << 1])]) };
    entry(&Vec::from_iter(environments), &key)
}

/// A whole cache.
pub fn file(version: u32, entries: &[Vec<u8>]) -> Vec<u8> {
    [b"yuzucach".to_vec(), words([version]), entries.concat()].concat()
}
