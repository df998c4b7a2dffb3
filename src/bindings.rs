//! Where a shader's resources are bound. The caller decides.

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::host::Host;
use crate::info::{Info, Usage};
use crate::ir::{ConstantAddress, Source, Stage, TextureType};

/// Something that a shader needs bound. Indices are into the lists of [`Info`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Resource {
    /// The constant buffer in this slot.
    ConstantBuffer(u8),
    /// A storage buffer.
    StorageBuffer(u16),
    /// A texture of type [`TextureType::Buffer`].
    TextureBuffer(u16),
    /// An image of type [`TextureType::Buffer`].
    ImageBuffer(u16),
    /// A texture and its sampler in one descriptor.
    CombinedTexture(u16),
    /// A texture without its sampler.
    Texture(u16),
    /// The sampler of this texture.
    Sampler(u16),
    /// An image.
    Image(u16),
    /// The [draw values](crate::draw_value), as a constant buffer.
    DrawValues,
}

/// A descriptor set and binding number in Vulkan, or a register space and register in Direct3D.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Binding {
    /// The set or space.
    pub set: u32,
    /// The binding number or first register.
    pub number: u32,
}

/// A resource that needs a binding.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The resource.
    pub resource: Resource,
    /// Its number of descriptors.
    pub count: u32,
    /// How many numbers it takes up: 1 in Vulkan, and `count` in Direct3D.
    pub numbers: u32,
    /// The shader's record, into which the resource points.
    pub info: &'a Info,
}

/// The caller's binding model. It must give each resource of a pipeline a place of its own.
///
/// A closure is a model with combined samplers, and with the draw values at the start of the push constants:
///
/// ```
/// use reglaze::{Binding, Compiler, Host, PipelineState, Request, Resource};
///
/// // A set for each stage. Constant buffers keep their slots, and the rest follow.
/// let mut next = 32..;
/// let mut model = |request: Request| {
///     let set = request.info.stage as u32;
///     match request.resource {
///         Resource::ConstantBuffer(slot) => Binding { set, number: slot.into() },
///         _ => Binding { set, number: next.next().unwrap_or_default() },
///     }
/// };
///
/// let mut compiler = Compiler::new();
/// let text = "stage fragment \n %red: f32 = load_constant_indexed [3] 16 \n store_color [0] %red \n return";
/// let shader = compiler.import(&text.parse()?)?;
/// let module = compiler.emit(&shader, &Host::DESKTOP, &PipelineState::default(), &mut model)?;
/// assert_eq!(module.bindings.get(Resource::ConstantBuffer(3)), Some(Binding { set: 4, number: 3 }));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Bindings {
    /// Places one resource. Calls come in the order of [`Resource`]'s variants, each sampler after its texture.
    fn bind(&mut self, request: Request) -> Binding;

    /// Whether samplers are bound apart from textures. In Direct3D and for pools they always are.
    fn separate_samplers(&self) -> bool {
        false
    }

    /// The offset in bytes of the draw values in Vulkan's push constants, or `None` to bind them as a buffer.
    fn push_constant_offset(&self, _stage: Stage) -> Option<u32> {
        Some(0)
    }
}

impl<F: FnMut(Request) -> Binding> Bindings for F {
    fn bind(&mut self, request: Request) -> Binding {
        self(request)
    }
}

/// yuzu's model: one set, with numbers that run on from each resource and stage to the next.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct SequentialBindings {
    /// What the next resource gets.
    pub next: Binding,
    /// Whether samplers are bound apart from textures.
    pub separate_samplers: bool,
}

impl Bindings for SequentialBindings {
    fn bind(&mut self, request: Request) -> Binding {
        let binding = self.next;
        self.next.number = binding.number.saturating_add(request.numbers);
        binding
    }

    fn separate_samplers(&self) -> bool {
        self.separate_samplers
    }
}

/// A resource with its binding.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Bound {
    /// The resource.
    pub resource: Resource,
    /// Where it is bound.
    pub binding: Binding,
    /// Its number of descriptors.
    pub count: u32,
}

/// Every binding of one shader: what a descriptor set layout or a root signature is built from.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct BindingTable {
    /// The resources, in the order in which they were placed.
    pub entries: SmallVec<[Bound; 12]>,
    /// The offset of the draw values in the push constants, if the shader reads them from there.
    pub push_constant_offset: Option<u32>,
}

impl BindingTable {
    /// Fills an empty table, by asking `bindings` where each resource of `info` goes.
    #[inline]
    pub(crate) fn assign(&mut self, info: &Info, host: &Host, bindings: &mut dyn Bindings) -> Result<()> {
        let direct3d = host.is_direct3d();
        let separate_samplers = direct3d || bindings.separate_samplers();
        let push_constant_offset =
            if direct3d || info.draw_values == 0 { None } else { bindings.push_constant_offset(info.stage) };
        if push_constant_offset.is_some_and(|offset| offset % 4 != 0 || offset > u16::MAX.into()) {
            return Err(Error::InvalidState("the push constants' offset is no multiple of 4 below 65,536"));
        }
        self.push_constant_offset = push_constant_offset;
        let entries = &mut self.entries;
        let mut bind = |resource, count| {
            let binding =
                bindings.bind(Request { resource, count, numbers: if direct3d { count } else { 1 }, info });
            if entries.len() == entries.capacity() {
                // Room for all that can follow, so that the table is allocated once.
                let Info { storage_buffers, textures, images, .. } = info;
                entries.reserve_exact(
                    ConstantAddress::SLOTS + storage_buffers.len() + 2 * textures.len() + images.len(),
                );
            }
            entries.push(Bound { resource, binding, count });
        };
        for (slot, _) in info.constant_buffers() {
            bind(Resource::ConstantBuffer(slot), 1);
        }
        for index in 0..info.storage_buffers.len() {
            bind(Resource::StorageBuffer(index as u16), 1);
        }
        let (textures, images) = ((0..).zip(info.textures.as_slice()), (0..).zip(info.images.as_slice()));
        for (index, used) in textures.clone().filter(|(_, used)| used.resource.ty == TextureType::Buffer) {
            bind(Resource::TextureBuffer(index), used.resource.source.count());
        }
        for (index, used) in images.clone().filter(|(_, used)| used.resource.ty == TextureType::Buffer) {
            bind(Resource::ImageBuffer(index), used.resource.source.count());
        }
        for (index, used) in textures.filter(|(_, used)| used.resource.ty != TextureType::Buffer) {
            let count = used.resource.source.count();
            let samplers = match used.resource.source {
                Source::Pool { samplers, .. } => samplers,
                _ if separate_samplers => count,
                _ => {
                    bind(Resource::CombinedTexture(index), count);
                    continue;
                }
            };
            bind(Resource::Texture(index), count);
            if used.usage.contains(Usage::SAMPLED) {
                bind(Resource::Sampler(index), samplers);
            }
        }
        for (index, used) in images.filter(|(_, used)| used.resource.ty != TextureType::Buffer) {
            bind(Resource::Image(index), used.resource.source.count());
        }
        if info.draw_values != 0 && push_constant_offset.is_none() {
            bind(Resource::DrawValues, 1);
        }
        Ok(())
    }

    /// Where `resource` is bound, if the shader uses it.
    pub fn get(&self, resource: Resource) -> Option<Binding> {
        self.entries.iter().find(|bound| bound.resource == resource).map(|bound| bound.binding)
    }
}
