//! The caller's binding model, and the record of one resource.

use std::ffi::{c_char, c_void};

use reglaze::backend::dxil::{self, RegisterClass};
use reglaze::ir::{ConstantAddress, Source, Stage, StorageBuffer};
use reglaze::{Binding, Bindings, Info, Request, Resource, SequentialBindings, Usage, draw_value};

use crate::guest::{ReglazeHandle, ReglazeTextureState};
use crate::numbers::{Numbered, ReglazeStage};

/// What kind of descriptor a resource needs. Resources are placed in this order, each sampler after its texture.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum ReglazeResourceKind {
    /// A guest constant buffer.
    #[default]
    ConstantBuffer,
    /// A range of guest memory. Bind it from its address rounded down to the host's `storage_alignment`.
    StorageBuffer,
    /// A texel buffer that is read as a texture.
    TextureBuffer,
    /// A texel buffer that is used as an image.
    ImageBuffer,
    /// A texture and its sampler in one descriptor.
    CombinedTexture,
    /// A texture without its sampler.
    Texture,
    /// The sampler of the texture before it.
    Sampler,
    /// A storage image.
    Image,
    /// The words of `REGLAZE_DRAW_VALUE_*`, as a constant buffer.
    DrawValues,
}

/// A descriptor set and binding number in Vulkan, or a register space and register in Direct3D.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct ReglazeBinding {
    /// The set or space.
    pub set: u32,
    /// The binding number or first register.
    pub number: u32,
}

/// Which of the guest's descriptors a resource stands for.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct ReglazeSource {
    /// Where the handle lies. That of element `i` of an array lies `i * stride` bytes further.
    pub handle: ReglazeHandle,
    /// The distance between the handles of an array, in bytes.
    pub stride: u16,
    /// Whether they are the guest's whole pool, and there is no handle.
    pub is_pool: bool,
}

impl From<Source> for ReglazeSource {
    fn from(source: Source) -> Self {
        match source {
            Source::Single(handle) => Self { handle: handle.into(), ..Self::default() },
            Source::Array { first, stride, .. } => Self { handle: first.into(), stride, is_pool: false },
            Source::Pool { .. } => Self { is_pool: true, ..Self::default() },
        }
    }
}

/// All that a renderer needs to bind one resource. Fields that belong to other kinds are 0.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct ReglazeResource {
    /// The kind of descriptor.
    pub kind: ReglazeResourceKind,
    /// Its class of register in Direct3D: 'b', 't', 'u' or 's'.
    pub register_class: c_char,
    /// A constant buffer's slot, or the slot that holds a storage buffer's address.
    pub slot: u8,
    /// Where in that slot a storage buffer's 64-bit address lies. Its 32-bit size follows.
    pub offset: u16,
    /// Where it is bound.
    pub binding: ReglazeBinding,
    /// The number of descriptors.
    pub count: u32,
    /// How many bytes of a constant buffer the shader can read.
    pub size: u32,
    /// Which of the guest's textures, samplers or images to bind.
    pub source: ReglazeSource,
    /// `REGLAZE_USAGE_*`.
    pub usage: u16,
    /// The resource's number among the shader's storage buffers, textures or images.
    pub index: u16,
    /// The shape of a texture or image, what its texels are, and the format that an image's view must have.
    pub view: ReglazeTextureState,
    /// Whether a texture is sampled with a depth comparison.
    pub depth_compare: bool,
    /// Whether a constant buffer is read at a computed offset.
    pub is_indexed: bool,
}

impl ReglazeResource {
    pub(crate) fn new(resource: Resource, count: u32, info: &Info) -> Self {
        use ReglazeResourceKind as Kind;
        let register_class = match dxil::register_class(resource) {
            RegisterClass::Cbv => b'b',
            RegisterClass::Srv => b't',
            RegisterClass::Uav => b'u',
            RegisterClass::Sampler => b's',
        } as c_char;
        let blank = Self { count, register_class, ..Self::default() };
        let texture = |kind, index: u16| {
            let used = &info.textures[usize::from(index)];
            let texture = used.resource;
            let view = ReglazeTextureState::new(texture.ty, texture.component, None);
            Self {
                kind,
                index,
                view,
                depth_compare: texture.depth_compare,
                usage: used.usage.bits(),
                source: texture.source.into(),
                ..blank
            }
        };
        let image = |kind, index: u16| {
            let used = &info.images[usize::from(index)];
            let image = used.resource;
            let view = ReglazeTextureState::new(image.ty, image.component, image.format);
            Self { kind, index, view, usage: used.usage.bits(), source: image.source.into(), ..blank }
        };
        let read = Usage::READ.bits();
        match resource {
            Resource::ConstantBuffer(slot) => {
                let size = info.constant_buffer_sizes[usize::from(slot)];
                let is_indexed = info.indexed_constant_buffers >> slot & 1 != 0;
                Self { kind: Kind::ConstantBuffer, slot, size, is_indexed, usage: read, ..blank }
            }
            Resource::StorageBuffer(index) => {
                let used = &info.storage_buffers[usize::from(index)];
                let StorageBuffer { descriptor: ConstantAddress { slot, offset } } = used.resource;
                Self { kind: Kind::StorageBuffer, index, slot, offset, usage: used.usage.bits(), ..blank }
            }
            Resource::TextureBuffer(index) => texture(Kind::TextureBuffer, index),
            Resource::CombinedTexture(index) => texture(Kind::CombinedTexture, index),
            Resource::Texture(index) => texture(Kind::Texture, index),
            Resource::Sampler(index) => texture(Kind::Sampler, index),
            Resource::ImageBuffer(index) => image(Kind::ImageBuffer, index),
            Resource::Image(index) => image(Kind::Image, index),
            Resource::DrawValues => {
                Self { kind: Kind::DrawValues, size: 4 * draw_value::COUNT, usage: read, ..blank }
            }
        }
    }
}

/// A binding model. All zeros is yuzu's: set 0, with numbers that run on from each resource and stage to the next.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ReglazeBindings {
    /// The first argument of `bind`.
    pub user: *mut c_void,
    /// Places one resource, whose `binding` is not set yet. In Direct3D it takes up `count` registers.
    pub bind: Option<
        unsafe extern "C-unwind" fn(
            user: *mut c_void,
            stage: ReglazeStage,
            resource: *const ReglazeResource,
        ) -> ReglazeBinding,
    >,
    /// Without `bind`, what the next resource gets. Emitting moves it on.
    pub next: ReglazeBinding,
    /// For each stage, the offset in bytes of the draw values in Vulkan's push constants.
    pub push_constant_offsets: [u32; 6],
    /// Whether the draw values are bound as a buffer instead. In Direct3D they always are.
    pub draw_values_in_buffer: bool,
    /// Whether samplers are bound apart from textures. In Direct3D and for pools they always are.
    pub separate_samplers: bool,
}

/// A [`ReglazeBindings`] whose callback is valid.
pub(crate) struct Model<'a>(&'a mut ReglazeBindings);

impl<'a> Model<'a> {
    /// # Safety
    ///
    /// `bindings.bind` is null, or can be called with `bindings.user`.
    pub unsafe fn new(bindings: &'a mut ReglazeBindings) -> Self {
        Self(bindings)
    }
}

impl Bindings for Model<'_> {
    fn bind(&mut self, request: Request) -> Binding {
        let ReglazeBindings { user, bind, next, .. } = self.0;
        let Some(bind) = bind else {
            let first = Binding { set: next.set, number: next.number };
            let mut sequence = SequentialBindings { next: first, ..SequentialBindings::default() };
            let binding = sequence.bind(request);
            next.number = sequence.next.number;
            return binding;
        };
        let resource = ReglazeResource::new(request.resource, request.count, request.info);
        // SAFETY: the promise made to `Model::new`.
        let ReglazeBinding { set, number } =
            unsafe { bind(*user, request.info.stage.number().into(), &resource) };
        Binding { set, number }
    }

    fn separate_samplers(&self) -> bool {
        self.0.separate_samplers
    }

    fn push_constant_offset(&self, stage: Stage) -> Option<u32> {
        (!self.0.draw_values_in_buffer).then_some(self.0.push_constant_offsets[usize::from(stage.number())])
    }
}
