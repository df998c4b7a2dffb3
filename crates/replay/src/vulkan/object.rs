//! Ownership of a device's objects.

use std::rc::Rc;

use ash::prelude::VkResult;
use ash::vk;

use super::Device;

/// A handle that a device can destroy.
pub trait Destroy: Copy {
    /// # Safety
    ///
    /// The handle was made by `device`, and is not used again.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destroyed_by {
    ($($handle:ident: $function:ident,)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &ash::Device) {
                unsafe { device.$function(self, None) }
            }
        }
    )*};
}

destroyed_by! {
    Buffer: destroy_buffer,
    BufferView: destroy_buffer_view,
    CommandPool: destroy_command_pool,
    DescriptorPool: destroy_descriptor_pool,
    DescriptorSetLayout: destroy_descriptor_set_layout,
    DeviceMemory: free_memory,
    Framebuffer: destroy_framebuffer,
    Image: destroy_image,
    ImageView: destroy_image_view,
    Pipeline: destroy_pipeline,
    PipelineLayout: destroy_pipeline_layout,
    RenderPass: destroy_render_pass,
    Sampler: destroy_sampler,
    ShaderModule: destroy_shader_module,
}

/// An object that is destroyed when it is dropped, and keeps its device until then.
pub struct Owned<H: Destroy> {
    pub device: Rc<Device>,
    pub handle: H,
}

impl<H: Destroy> Owned<H> {
    /// Owns what `create` makes with the device.
    pub fn new(device: &Rc<Device>, create: impl FnOnce(&ash::Device) -> VkResult<H>) -> VkResult<Self> {
        Ok(Self { handle: create(&device.raw)?, device: Rc::clone(device) })
    }
}

impl<H: Destroy> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: the handle is this device's, and no command is in flight.
        unsafe { self.handle.destroy(&self.device.raw) }
    }
}
