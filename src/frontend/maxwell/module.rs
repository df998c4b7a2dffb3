//! deko3d's shader modules (`.dksh`), the usual container of Maxwell programs outside games.

use super::header::Header;
use crate::guest::Launch;
use crate::ir::Stage;
use crate::pipeline::{Domain, Spacing, Tessellation};

/// Why bytes are no module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModuleError {
    /// They don't start with [`Module::MAGIC`].
    #[error("not a deko3d module: it does not start with `DKSH`")]
    NotAModule,
    /// A part of the module lies outside the file.
    #[error("the module's {0} lies outside the file")]
    Truncated(&'static str),
    /// The module has no program, or several.
    #[error("the module has {0} programs, and only modules with one are read")]
    ProgramCount(u32),
    /// The program's stage is none of the six.
    #[error("the module names stage {0}, which does not exist")]
    UnknownStage(u32),
    /// The tessellator's mode has a reserved domain or spacing.
    #[error("the module's tessellation mode {0:#x} is reserved")]
    UnknownTessellation(u32),
}

/// A module with one program, which borrows the file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Module<'a> {
    /// The stage that the program runs in.
    pub stage: Stage,
    /// The program as the guest sees it, with a [`Header`] first unless it is a compute program.
    /// Other data may follow its last instruction.
    pub code: &'a [u8],
    /// What constant slot [`Module::CONSTANT_SLOT`] starts with.
    pub constants: &'a [u8],
    /// The registers that each thread needs.
    pub registers: u32,
    /// The tessellator's state, for an evaluation program.
    pub tessellation: Option<Tessellation>,
    /// How a compute program is launched.
    pub launch: Option<Launch>,
    /// Whether depth and stencil are tested before a fragment program runs.
    pub early_tests: bool,
    /// Whether a fragment program's sample mask is the coverage after those tests.
    pub post_depth_coverage: bool,
    /// Whether a fragment program runs for each sample.
    pub per_sample: bool,
}

const STAGES: [Stage; 6] =
    [Stage::Vertex, Stage::Fragment, Stage::Geometry, Stage::TessControl, Stage::TessEval, Stage::Compute];

impl<'a> Module<'a> {
    /// The bytes that every module starts with.
    pub const MAGIC: &'static [u8; 4] = b"DKSH";
    /// The constant slot of the module's own data.
    pub const CONSTANT_SLOT: u8 = 1;

    /// Reads a module.
    pub fn parse(file: &'a [u8]) -> Result<Self, ModuleError> {
        if !file.starts_with(Self::MAGIC) {
            return Err(ModuleError::NotAModule);
        }
        let [_, _, control_size, code_size, programs_offset, programs] = words(file, 0, "header")?;
        if programs != 1 {
            return Err(ModuleError::ProgramCount(programs));
        }
        let program: [u32; 16] = words(file, programs_offset, "program description")?;
        let [stage_code, entry, registers, constants_offset, constants_size, _, details @ ..] = program;
        let stage = *STAGES.get(stage_code as usize).ok_or(ModuleError::UnknownStage(stage_code))?;

        let section = slice(file, control_size, code_size, "code section")?;
        // The constants follow the code, and are no instructions.
        let end = if constants_size != 0 && constants_offset > entry { constants_offset } else { code_size };
        let code = slice(section, entry, end.saturating_sub(entry), "code")?;
        if stage != Stage::Compute && code.len() < Header::SIZE {
            return Err(ModuleError::Truncated("program header"));
        }
        let constants = match constants_size {
            0 => &[],
            size => slice(section, constants_offset, size, "constant data")?,
        };

        let [x, y, z, shared_memory_size, local_memory_size, ..] = details;
        let launch = Launch { workgroup_size: [x, y, z], shared_memory_size, local_memory_size };
        let [_, early_tests, post_depth_coverage, per_sample] =
            details[0].to_le_bytes().map(|byte| stage == Stage::Fragment && byte != 0);
        Ok(Self {
            stage,
            code,
            constants,
            registers,
            tessellation: (stage == Stage::TessEval).then(|| tessellation(details[0])).transpose()?,
            launch: (stage == Stage::Compute).then_some(launch),
            early_tests,
            post_depth_coverage,
            per_sample,
        })
    }

    /// The program's instructions, without its header.
    pub fn instructions(&self) -> &'a [u8] {
        let start = if self.stage == Stage::Compute { 0 } else { Header::SIZE };
        self.code.get(start..).unwrap_or_default()
    }
}

fn tessellation(mode: u32) -> Result<Tessellation, ModuleError> {
    let field = |position: u32| (mode >> position & 3) as usize;
    let domain = [Domain::Isolines, Domain::Triangles, Domain::Quads].get(field(0)).copied();
    let spacing = [Spacing::Equal, Spacing::FractionalOdd, Spacing::FractionalEven].get(field(4)).copied();
    let (domain, spacing) = domain.zip(spacing).ok_or(ModuleError::UnknownTessellation(mode))?;
    Ok(Tessellation { domain, spacing, clockwise: field(8) == 3, point_mode: field(8) == 0 })
}

fn slice<'a>(bytes: &'a [u8], offset: u32, size: u32, part: &'static str) -> Result<&'a [u8], ModuleError> {
    bytes
        .get(offset as usize..)
        .and_then(|rest| rest.get(..size as usize))
        .ok_or(ModuleError::Truncated(part))
}

fn words<const N: usize>(bytes: &[u8], offset: u32, part: &'static str) -> Result<[u32; N], ModuleError> {
    let (words, _) = slice(bytes, offset, 4 * N as u32, part)?.as_chunks();
    Ok(std::array::from_fn(|i| u32::from_le_bytes(words[i])))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A module with 0x60 bytes of code, then 0x20 of constants.
    fn file(stage: u32, details: [u32; 5]) -> Vec<u8> {
        let mut words =
            vec![u32::from_le_bytes(*Module::MAGIC), 24, 0x100, 0x80, 24, 1, stage, 0, 8, 0x60, 0x20, 0];
        words.extend(details);
        words.resize(0x40, 0);
        words.extend(0..0x20);
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    #[test]
    fn reads_a_compute_module() {
        let file = file(5, [8, 4, 2, 0x100, 0x20]);
        let module = Module::parse(&file).unwrap();
        assert_eq!((module.code, module.constants), (&file[0x100..0x160], &file[0x160..]));
        let launch = Launch { workgroup_size: [8, 4, 2], shared_memory_size: 0x100, local_memory_size: 0x20 };
        assert_eq!(module.launch, Some(launch));
    }

    #[test]
    fn reads_the_tessellation_mode() {
        let mode = |mode| Module::parse(&file(4, [mode, 0, 0, 0, 0])).map(|module| module.tessellation);
        let (domain, spacing) = (Domain::Quads, Spacing::FractionalOdd);
        assert_eq!(
            mode(0x312),
            Ok(Some(Tessellation { domain, spacing, clockwise: true, point_mode: false }))
        );
        assert_eq!(mode(0x303), Err(ModuleError::UnknownTessellation(0x303)));
    }

    #[test]
    fn refuses_every_truncation() {
        let file = file(1, [0; 5]);
        assert!(Module::parse(&file).is_ok());
        assert!((0..file.len()).all(|length| Module::parse(&file[..length]).is_err()));
    }
}
