//! The case format: what an emulator sees of a few draws or dispatches, and what must come out.
//!
//! `docs/cases.md` describes it field by field.

#![allow(missing_docs, reason = "the names are the format's, which has a page of its own")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

/// The version of the format that this reads.
const VERSION: u32 = 1;

/// One file of a set's `cases` folder.
#[derive(Clone, Debug, Deserialize)]
pub struct Case {
    pub version: u32,
    pub name: String,
    #[serde(default)]
    pub tags: Vec<String>,
    /// Modules, relative to the set's folder.
    pub shaders: BTreeMap<StageName, PathBuf>,
    pub target: Option<TargetSize>,
    pub steps: Vec<Step>,
}

/// Reads a text file, without the byte order mark that some editors put first.
pub fn read_text(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

impl Case {
    /// Reads a case from its file.
    pub fn load(path: &Path) -> Result<Self> {
        let case: Self = serde_json::from_str(&read_text(path)?)
            .with_context(|| format!("{} is no case", path.display()))?;
        ensure!(case.version == VERSION, "{} has version {}, not {VERSION}", path.display(), case.version);
        Ok(case)
    }

    /// Hands each step to `run`, up to the first that fails.
    pub fn for_each_step(&self, mut run: impl FnMut(&Step) -> Result<()>) -> Result<()> {
        let mut steps = self.steps.iter().enumerate();
        steps.try_for_each(|(index, step)| run(step).with_context(|| format!("step {index}")))
    }
}

/// The files under `folder` with this extension, in the order of their paths.
pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension)) {
            files.push(path);
        }
    }
    Ok(files)
}

/// The stages, in pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StageName {
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
    Compute,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetSize {
    pub width: u32,
    pub height: u32,
}

/// Bytes, written as hexadecimal digits.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Hex(#[serde(with = "hex")] pub Vec<u8>);

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    Constants {
        stage: StageName,
        slot: u32,
        offset: u32,
        hex: Hex,
    },
    Memory {
        address: u64,
        size: u32,
        #[serde(default)]
        hex: Hex,
    },
    Texture(Texture),
    Clear {
        color: [f32; 4],
    },
    Draw(Draw),
    Dispatch {
        groups: [u32; 3],
    },
    ExpectPixels(ExpectPixels),
    ExpectMemory(ExpectMemory),
    ExpectTexture {
        handle: u32,
        hex: Hex,
    },
}

/// A texture, an image or a texel buffer, with its sampler.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Texture {
    pub handle: u32,
    #[serde(rename = "type")]
    pub kind: TextureKind,
    pub format: Format,
    /// Width, height, and depth or layers or cube faces.
    pub size: [u32; 3],
    pub levels: Vec<Hex>,
    #[serde(default)]
    pub sampler: Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextureKind {
    #[serde(rename = "1d")]
    D1,
    #[serde(rename = "1d_array")]
    D1Array,
    #[serde(rename = "2d")]
    D2,
    #[serde(rename = "2d_array")]
    D2Array,
    #[serde(rename = "2d_rect")]
    D2Rect,
    #[serde(rename = "3d")]
    D3,
    Cube,
    CubeArray,
    Buffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Rgba8,
    Rgba32f,
    Rgba32u,
    Rgba32i,
    R32f,
    R32u,
    R32i,
    D32f,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampler {
    pub min: Filter,
    pub mag: Filter,
    pub mip: MipFilter,
    pub wrap: Wrap,
    pub compare: Option<Compare>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MipFilter {
    #[default]
    None,
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wrap {
    #[default]
    Clamp,
    Repeat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compare {
    Never,
    Less,
    Equal,
    Lequal,
    Greater,
    Notequal,
    Gequal,
    Always,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draw {
    pub topology: Topology,
    #[serde(default)]
    pub first: u32,
    pub count: u32,
    #[serde(default)]
    pub first_instance: u32,
    pub instances: u32,
    #[serde(default)]
    pub patch_vertices: u32,
    #[serde(default)]
    pub attributes: Vec<VertexAttribute>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topology {
    Points,
    Lines,
    LineStrip,
    Triangles,
    TriangleStrip,
    TriangleFan,
    LinesAdjacency,
    LineStripAdjacency,
    TrianglesAdjacency,
    TriangleStripAdjacency,
    Patches,
}

/// One attribute's values, tightly packed, one element for each vertex.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VertexAttribute {
    pub location: u32,
    #[serde(rename = "type")]
    pub kind: ComponentType,
    pub components: u32,
    pub hex: Hex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ComponentType {
    F32,
    I32,
    U32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectPixels {
    /// x, y, width and height.
    pub rect: [u32; 4],
    /// `None` is not checked.
    pub color: [Option<f64>; 4],
    #[serde(default)]
    pub tolerance: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectMemory {
    pub address: u64,
    #[serde(rename = "type")]
    pub kind: NumberType,
    /// `None` is not checked.
    pub values: Vec<Option<Number>>,
    #[serde(default)]
    pub tolerance: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NumberType {
    U32,
    I32,
    F32,
    F64,
}

/// A number of any [`NumberType`]: a double holds each of them exactly.
#[derive(Clone, Copy, Debug, Deserialize)]
pub enum Number {
    #[serde(rename = "nan")]
    Nan,
    #[serde(rename = "inf")]
    Infinity,
    #[serde(rename = "-inf")]
    NegativeInfinity,
    #[serde(untagged)]
    Finite(f64),
}

impl From<Number> for f64 {
    fn from(number: Number) -> Self {
        match number {
            Number::Nan => f64::NAN,
            Number::Infinity => f64::INFINITY,
            Number::NegativeInfinity => f64::NEG_INFINITY,
            Number::Finite(value) => value,
        }
    }
}
