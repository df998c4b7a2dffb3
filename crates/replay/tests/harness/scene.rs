//! Draws into small targets of floats.

use anyhow::Result;
use reglaze::Host;
use reglaze::ir::Stage;
use reglaze_replay::case::{
    ComponentType, Draw, Format, Hex, Sampler, Texture, TextureKind, Topology, VertexAttribute,
};
use reglaze_replay::{Machine, Renderer, Source};

use super::{Job, ir};

/// One draw. It starts as a triangle that covers a target of 4 by 4, with its positions in attribute 0.
#[derive(Clone)]
pub struct Scene {
    /// The guest's state.
    pub machine: Machine,
    /// The draw's arguments.
    pub draw: Draw,
    /// The width, height and layers of the targets.
    pub size: [u32; 3],
    /// The samples of each pixel.
    pub samples: u32,
    /// The format of each target. A depth target comes last.
    pub formats: Vec<Format>,
}

impl Scene {
    /// A scene with these shaders, and [`pass_vertices`] if none of them is a vertex shader.
    pub fn new(shaders: impl IntoIterator<Item = Source>) -> Self {
        let mut machine = Machine::default();
        let shaders = [pass_vertices(0)].into_iter().chain(shaders);
        machine.shaders.extend(shaders.map(|shader| (shader.stage(), shader)));
        let draw = Draw {
            topology: Topology::Triangles,
            first: 0,
            count: 0,
            first_instance: 0,
            instances: 1,
            patch_vertices: 0,
            attributes: Vec::new(),
        };

        Self { machine, draw, size: [4, 4, 1], samples: 1, formats: vec![Format::Rgba32f] }
            .vertices(Topology::Triangles, &covering(0.0, 1.0))
    }

    /// Draws these positions instead. Patches take all of them as one.
    pub fn vertices(mut self, topology: Topology, positions: &[[f32; 4]]) -> Self {
        (self.draw.topology, self.draw.count) = (topology, positions.len() as u32);
        self.draw.patch_vertices = if topology == Topology::Patches { self.draw.count } else { 0 };
        self.attribute(0, positions)
    }

    /// Supplies a vertex attribute of floats.
    pub fn attribute(self, location: u32, values: &[[f32; 4]]) -> Self {
        self.typed_attribute(location, ComponentType::F32, bytemuck::cast_slice(values))
    }

    /// Supplies a vertex attribute of any type, as its bits.
    pub fn typed_attribute(mut self, location: u32, kind: ComponentType, values: &[[u32; 4]]) -> Self {
        let hex = Hex(bytemuck::cast_slice(values).to_vec());
        self.draw.attributes.retain(|attribute| attribute.location != location);
        self.draw.attributes.push(VertexAttribute { location, kind, components: 4, hex });
        self
    }

    /// Writes into a constant buffer.
    pub fn constants(mut self, stage: Stage, slot: u8, offset: u16, words: &[u32]) -> Self {
        self.machine.write_constants(stage, slot.into(), offset.into(), bytemuck::cast_slice(words)).unwrap();
        self
    }

    /// The [`pixels`] of target 0 after the draw.
    #[track_caller]
    pub fn run(&self, host: &Host) -> Vec<[f32; 4]> {
        pixels(&self.execute(host), 0)
    }
}

impl Job for Scene {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn set_up(&self, renderer: &mut Renderer) -> Result<()> {
        renderer.set_targets(self.size, self.samples, &self.formats)
    }

    fn submit(&self, renderer: &mut Renderer) -> Result<()> {
        renderer.draw(&self.draw)
    }
}

/// The corners of a triangle that covers the target, at this z and w.
pub fn covering(z: f32, w: f32) -> [[f32; 4]; 3] {
    [[-w, -w, z, w], [3.0 * w, -w, z, w], [-w, 3.0 * w, z, w]]
}

/// The levels of a control shader that leaves a quad whole.
pub const WHOLE_LEVELS: &str = "
    store_patch [tess_level_outer0] 1.0; store_patch [tess_level_outer1] 1.0; store_patch [tess_level_outer2] 1.0
    store_patch [tess_level_outer3] 1.0; store_patch [tess_level_inner0] 1.0; store_patch [tess_level_inner1] 1.0;";

/// The position of an evaluation shader that spreads a quad over the target.
pub const COVER_DOMAIN: &str = "
    %u: f32 = load_attribute [tess_coord.x]; %x: f32 = ffma %u, 2.0, -1.0; store_attribute [position.x] %x
    %v: f32 = load_attribute [tess_coord.y]; %y: f32 = ffma %v, 2.0, -1.0; store_attribute [position.y] %y
    store_attribute [position.z] 0.0; store_attribute [position.w] 1.0;";

/// A vertex shader whose position is attribute 0, and which hands on the generic attributes 1 to `last`.
pub fn pass_vertices(last: u32) -> Source {
    let mut text = String::from("stage vertex\n");
    for index in 0..=last {
        let output = if index == 0 { "position".into() } else { format!("generic{index}") };
        for letter in ['x', 'y', 'z', 'w'] {
            text += &format!("%{letter}{index}: f32 = load_attribute [generic{index}.{letter}]\n");
            text += &format!("store_attribute [{output}.{letter}] %{letter}{index}\n");
        }
    }
    ir(&(text + "return"))
}

/// The pixels of a target of four floats, row after row from y = -1, and layer after layer.
pub fn pixels(renderer: &Renderer, target: usize) -> Vec<[f32; 4]> {
    bytemuck::pod_collect_to_vec(&renderer.read_target(target).unwrap())
}

/// What `color` gives for the column and row of each pixel of a target of 4 by 4.
pub fn picture(color: impl Fn(f32, f32) -> [f32; 4]) -> Vec<[f32; 4]> {
    (0..16u8).map(|pixel| color((pixel % 4).into(), (pixel / 4).into())).collect()
}

/// Compares pixels to four digits, since interpolation may round even a constant.
#[track_caller]
pub fn assert_close(got: &[[f32; 4]], expected: &[[f32; 4]]) {
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-4 * b.abs().max(1.0);
    let all_close = got.as_flattened().iter().zip(expected.as_flattened()).all(is_close);
    assert!(all_close && got.len() == expected.len(), "{got:?} is not {expected:?}");
}

/// Little-endian bytes as floats.
pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(bytes)
}

/// A texture of one level of floats, with the nearest filter.
pub fn texture(handle: u32, kind: TextureKind, size: [u32; 3], texels: &[[f32; 4]]) -> Texture {
    let levels = vec![Hex(bytemuck::cast_slice(texels).to_vec())];
    Texture { handle, kind, format: Format::Rgba32f, size, levels, sampler: Sampler::default() }
}
