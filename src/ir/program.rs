//! A finished program, and the facts about it that its instructions don't hold.

use super::{
    Attribute, AttributeMask, Code, ConstantAddress, Inst, Opcode, Patch, Resources, StorageBuffer, Type,
    Value,
};

/// The lanes of a warp, until the passes have fitted a program to its host.
pub const WARP_SIZE: u32 = 32;

/// A pipeline stage, in the order in which they run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Stage {
    #[default]
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
    Compute,
}

impl Stage {
    /// The type in which constant buffers are read, so that few words need a cast: compute shaders mostly read
    /// addresses and counts, and the others floats.
    pub(crate) const fn constant_type(self) -> Type {
        if matches!(self, Self::Compute) { Type::U32 } else { Type::F32 }
    }
}

/// How a fragment shader's input varies over a primitive.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Interpolation {
    /// Linearly in clip space.
    #[default]
    Perspective,
    /// Linearly on the screen.
    Linear,
    /// Not at all.
    Flat,
}

/// What a geometry shader emits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[expect(missing_docs, reason = "the names say it all")]
pub enum OutputTopology {
    Points,
    LineStrip,
    #[default]
    TriangleStrip,
}

/// What float arithmetic does with denormal operands and results.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Denormals {
    /// Whatever the host does.
    #[default]
    Any,
    /// They count as zero.
    Flush,
    /// They are kept.
    Preserve,
}

/// What a program declares about itself. Fields that belong to other stages are ignored.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Layout {
    /// The stage that it runs in.
    pub stage: Stage,
    /// The size of [`Space::Local`](super::Space::Local) in bytes.
    pub local_memory_size: u32,
    /// The size of [`Space::Shared`](super::Space::Shared) in bytes.
    pub shared_memory_size: u32,
    /// The first of the descriptors, 16 bytes apart, in which the guest's API passes storage buffers. A global
    /// address of unknown origin is looked for among them.
    pub descriptor_table: Option<ConstantAddress>,
    /// The number of those descriptors.
    pub descriptor_count: u8,
    /// The threads of a compute group, in x, y and z.
    pub workgroup_size: [u32; 3],
    /// The vertices of a control shader's output patch, or the most that a geometry shader emits.
    pub output_vertices: u32,
    /// How many times a geometry shader runs for each primitive.
    pub invocations: u32,
    /// What a geometry shader emits.
    pub output_topology: OutputTopology,
    /// The attributes that a passthrough geometry shader hands on unchanged; `None` for any other program.
    pub passthrough: Option<AttributeMask>,
    /// The inputs that an indexed load can reach.
    pub inputs: AttributeMask,
    /// The outputs that an indexed load or store can reach.
    pub outputs: AttributeMask,
    /// The number of generic patch vectors that an indexed load or store can reach.
    pub patches: u8,
    /// The interpolation of each vector of fragment inputs, at [`Attribute::word`] / 4.
    pub interpolation: [Interpolation; 64],
    /// The treatment of 16-bit denormals.
    pub denormals16: Denormals,
    /// The treatment of 32-bit denormals. Those of 64 bits are always kept.
    pub denormals32: Denormals,
}

impl Layout {
    /// One thread and one vertex, with no memory.
    pub fn new(stage: Stage) -> Self {
        Self {
            stage,
            local_memory_size: 0,
            shared_memory_size: 0,
            descriptor_table: None,
            descriptor_count: 16,
            workgroup_size: [1; 3],
            output_vertices: 1,
            invocations: 1,
            output_topology: OutputTopology::default(),
            passthrough: None,
            inputs: AttributeMask::default(),
            outputs: AttributeMask::default(),
            patches: 0,
            interpolation: [Interpolation::default(); 64],
            denormals16: Denormals::default(),
            denormals32: Denormals::default(),
        }
    }

    /// The number of threads in a compute group.
    pub fn group_threads(&self) -> u32 {
        self.workgroup_size.into_iter().fold(1, u32::saturating_mul)
    }

    /// The buffers of the [`descriptor_table`](Self::descriptor_table).
    pub fn descriptors(&self) -> impl Iterator<Item = StorageBuffer> + use<> {
        let (first, count) =
            self.descriptor_table.map(|first| (first, self.descriptor_count)).unwrap_or_default();
        (0..count).map(move |index| StorageBuffer { descriptor: first.plus(16 * u16::from(index)) })
    }

    /// How many descriptors of the table lie from `descriptor` on: 0 if it is not one of them.
    pub(crate) fn descriptors_from(&self, descriptor: ConstantAddress) -> u16 {
        let table = self.descriptor_table.filter(|first| first.slot == descriptor.slot);
        let distance =
            table.map(|first| descriptor.offset.wrapping_sub(first.offset)).filter(|bytes| bytes % 16 == 0);
        distance.map_or(0, |bytes| u16::from(self.descriptor_count).saturating_sub(bytes / 16))
    }

    /// Adds `bytes` to the end of shared memory, and returns their address.
    pub(crate) fn reserve_shared(&mut self, bytes: u32) -> u32 {
        let start = self.shared_memory_size.saturating_add(3) & !3;
        self.shared_memory_size = start.saturating_add(bytes);
        start
    }

    /// The words of the patch that an indexed load or store can reach.
    pub fn indexed_patches(&self) -> impl Iterator<Item = Patch> + use<> {
        (0..Patch::Generic(0, 0).word() + 4 * self.patches.min(Patch::GENERICS)).filter_map(Patch::from_word)
    }

    /// How the fragment input `attribute` is interpolated.
    pub fn interpolation_of(&self, attribute: Attribute) -> Interpolation {
        self.interpolation[usize::from(attribute.word() / 4)]
    }

    /// Sets the interpolation of the vector that `attribute` belongs to.
    pub fn set_interpolation(&mut self, attribute: Attribute, interpolation: Interpolation) {
        self.interpolation[usize::from(attribute.word() / 4)] = interpolation;
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self::new(Stage::default())
    }
}

/// A finished program: its constants, then its body, with nothing dead in either.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Program {
    pub(crate) layout: Layout,
    pub(crate) resources: Resources,
    pub(crate) code: Code,
}

impl Program {
    /// What the program declares about itself.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The resources that its instructions name.
    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    /// Its instructions.
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// Each constant, with the value that it defines.
    pub fn constants(&self) -> impl Iterator<Item = (Value, &Inst)> + Clone {
        let insts = self.code.insts[..self.body_start()].iter().enumerate().skip(1);
        insts.map(|(index, inst)| (Value::new_constant(index, inst.ty), inst))
    }

    /// Each instruction after the constants, with the value that it defines.
    pub fn body(&self) -> impl DoubleEndedIterator<Item = (Value, &Inst)> + Clone {
        let start = self.body_start();
        let insts = self.code.insts[start..].iter().enumerate();
        insts.map(move |(offset, inst)| (Value::new(start + offset, inst.ty), inst))
    }

    /// The index of the first instruction after the constants.
    pub fn body_start(&self) -> usize {
        self.code.insts.partition_point(|inst| matches!(inst.opcode, Opcode::Nop | Opcode::Constant))
    }
}
