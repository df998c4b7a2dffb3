//! Draws into small targets of floats.

use anyhow::Result;
use reglaze::Host;
use reglaze::ir::Stage;
use reglaze_replay::case::{
    ComponentType, Draw, Format, Hex, Sampler, Texture, TextureKind, Topology, VertexAttribute,
};
use reglaze_replay::{Machine, Renderer, Source};

use super::{ir, on, renderer, validate_dxil};

/// One draw. It starts as a triangle that covers a target of 4 by 4, with its positions in attribute 0.
#[derive(Clone)]
pub struct Scene {
    /// The guest's state.
    pub machine: Machine,
    /// The draw's arguments.
    pub draw: Draw,
    /// The width, height and layers of the targets.
    pub size: [u32; 3],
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
        let covering = [[-1.0, -1.0, 0.0, 1.0], [3.0, -1.0, 0.0, 1.0], [-1.0, 3.0, 0.0, 1.0]];
        Self { machine, draw, size: [4, 4, 1], formats: vec![Format::Rgba32f] }
            .vertices(Topology::Triangles, &covering)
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
        pixels(&self.run_with(host, |_| Ok(())), 0)
    }

    /// The renderer after the draw. `prepare` can first give it textures or memory.
    #[track_caller]
    pub fn run_with(&self, host: &Host, prepare: impl FnOnce(&mut Renderer) -> Result<()>) -> Renderer {
        on(host, self.try_run(host, prepare))
    }

    /// As [`run_with`](Self::run_with), for a test that expects a refusal.
    pub fn try_run(
        &self,
        host: &Host,
        prepare: impl FnOnce(&mut Renderer) -> Result<()>,
    ) -> Result<Renderer> {
        let mut renderer = renderer(host, self.machine.clone())?;
        renderer.set_targets(self.size, &self.formats)?;
        prepare(&mut renderer)?;
        renderer.draw(&self.draw)?;
        validate_dxil(&renderer, host)?;
        Ok(renderer)
    }
}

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

/// Little-endian bytes as floats.
pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(bytes)
}

/// A texture of one level of floats, with the nearest filter.
pub fn texture(handle: u32, kind: TextureKind, size: [u32; 3], texels: &[[f32; 4]]) -> Texture {
    let levels = vec![Hex(bytemuck::cast_slice(texels).to_vec())];
    Texture { handle, kind, format: Format::Rgba32f, size, levels, sampler: Sampler::default() }
}
