//! The instance, the validation layer and the device.

use std::ffi::{CStr, c_void};
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use ash::{ext, khr, vk};
use reglaze::Host;

use super::features::{self, Features};
use super::object::Owned;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// What the validation layer has reported since the last check.
type Reports = Mutex<Vec<String>>;

unsafe extern "system" fn record_report(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    reports: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes its message, and the pointer that the messenger was created with.
    let (message, reports) = unsafe { ((*data).message_as_c_str(), &*reports.cast::<Reports>()) };
    let message = message.unwrap_or_default().to_string_lossy().into_owned();
    reports.lock().unwrap_or_else(PoisonError::into_inner).push(message);
    vk::FALSE
}

struct Instance {
    _entry: ash::Entry,
    raw: ash::Instance,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// Boxed, since the messenger points at it.
    reports: Box<Reports>,
}

impl Instance {
    fn new(version: u32, validate: bool) -> Result<Self> {
        let entry = unsafe { ash::Entry::load() }.context("cannot load Vulkan")?;
        let application = vk::ApplicationInfo::default().api_version(version);
        let (layers, extensions) = ([VALIDATION_LAYER.as_ptr()], [ext::debug_utils::NAME.as_ptr()]);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if validate {
            info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions);
        }
        let raw = unsafe { entry.create_instance(&info, None) }.context("cannot create a Vulkan instance")?;
        let utilities = validate.then(|| ext::debug_utils::Instance::new(&entry, &raw));
        let mut instance = Self { _entry: entry, raw, messenger: None, reports: Box::default() };

        if let Some(utilities) = utilities {
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(record_report))
                .user_data(std::ptr::from_ref(&*instance.reports).cast_mut().cast());
            let messenger = unsafe { utilities.create_debug_utils_messenger(&info, None)? };
            instance.messenger = Some((utilities, messenger));
        }
        Ok(instance)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        unsafe {
            if let Some((utilities, messenger)) = &self.messenger {
                utilities.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

/// The first physical device.
pub struct Adapter {
    instance: Instance,
    physical: vk::PhysicalDevice,
    /// The lower of the device's version and the one that was asked for.
    version: u32,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
}

impl Adapter {
    fn new(version: u32, validate: bool) -> Result<Self> {
        let instance = Instance::new(version, validate)?;
        let all = unsafe { instance.raw.enumerate_physical_devices() }.unwrap_or_default();
        let &physical = all.first().context("no Vulkan device was found")?;
        let version =
            version.min(unsafe { instance.raw.get_physical_device_properties(physical) }.api_version);
        ensure!(version >= vk::API_VERSION_1_1, "the device does not have Vulkan 1.1");
        let memory = unsafe { instance.raw.get_physical_device_memory_properties(physical) };
        Ok(Self { instance, physical, version, memory })
    }

    /// Describes to reglaze all that the first device can do.
    pub fn describe() -> Result<Host> {
        let adapter = Self::new(vk::API_VERSION_1_3, false)?;
        features::describe(&adapter.instance.raw, adapter.physical, adapter.version)
    }

    /// Fails with what the validation layer has reported since the last call, if it is on.
    pub fn check_validation(&self) -> Result<()> {
        let reports =
            std::mem::take(&mut *self.instance.reports.lock().unwrap_or_else(PoisonError::into_inner));
        match reports.first() {
            Some(report) => bail!("the validation layer reports: {report}"),
            None => Ok(()),
        }
    }

    /// Fails unless the device can make this image.
    pub(super) fn check_image(&self, info: &vk::ImageCreateInfo) -> Result<()> {
        let &vk::ImageCreateInfo { format, image_type, tiling, usage, flags, extent, .. } = info;
        let limits = unsafe {
            let raw = &self.instance.raw;
            raw.get_physical_device_image_format_properties(
                self.physical,
                format,
                image_type,
                tiling,
                usage,
                flags,
            )?
        };
        let levels = u32::BITS - (extent.width | extent.height | extent.depth).leading_zeros();
        let sizes = [
            (extent.width, limits.max_extent.width),
            (extent.height, limits.max_extent.height),
            (extent.depth, limits.max_extent.depth),
            (info.array_layers, limits.max_array_layers),
            (info.mip_levels, levels),
        ];
        ensure!(
            sizes.iter().all(|&(size, most)| (1..=most).contains(&size)),
            "the device has no image of {extent:?} with {} layers and {} levels",
            info.array_layers,
            info.mip_levels
        );
        ensure!(
            limits.sample_counts.contains(info.samples),
            "the device has no {format:?} image of that many samples"
        );
        Ok(())
    }
}

/// A logical device with one queue.
pub struct Device {
    pub(super) raw: ash::Device,
    /// The physical device.
    pub adapter: Adapter,
    pub(super) transform_feedback: Option<ext::transform_feedback::Device>,
    pub(super) addresses: Option<khr::buffer_device_address::Device>,
    family: u32,
    queue: vk::Queue,
}

impl Device {
    /// Opens the first device with the features that `host` names and no others, so that the validation
    /// layer objects to a shader that needs more.
    pub fn new(host: &Host, validate: bool) -> Result<Rc<Self>> {
        let adapter = Adapter::new(features::vulkan_version(host), validate)?;
        let (instance, physical) = (&adapter.instance.raw, adapter.physical);
        let families = unsafe { instance.get_physical_device_queue_family_properties(physical) };
        let (family, _) = (0..)
            .zip(families)
            .find(|(_, family)| {
                family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
            })
            .context("the device has no graphics queue")?;
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];

        let mut features = Features::supported(instance, physical)?.limited_to(host);
        let has_feedback = features.has_extension(ext::transform_feedback::NAME);
        let has_addresses = features.has_extension(khr::buffer_device_address::NAME);
        let extensions: Vec<_> = features.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut chain = features.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        let raw = unsafe { instance.create_device(physical, &info, None) }
            .context("cannot open the Vulkan device")?;
        let queue = unsafe { raw.get_device_queue(family, 0) };
        let transform_feedback = has_feedback.then(|| ext::transform_feedback::Device::new(instance, &raw));
        let addresses = has_addresses.then(|| khr::buffer_device_address::Device::new(instance, &raw));
        Ok(Rc::new(Self { raw, adapter, transform_feedback, addresses, family, queue }))
    }

    /// Records commands, runs them, and waits until what they wrote is visible to everything.
    pub(super) fn submit(
        self: &Rc<Self>,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<()> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
        let pool = Owned::new(self, |raw| unsafe { raw.create_command_pool(&info, None) })?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.handle).command_buffer_count(1);
        let barrier =
            vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::MEMORY_WRITE).dst_access_mask(
                vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE | vk::AccessFlags::HOST_READ,
            );
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let raw = &self.raw;
        unsafe {
            let commands = raw.allocate_command_buffers(&info)?[0];
            raw.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            record(raw, commands);
            let readers = all | vk::PipelineStageFlags::HOST;
            raw.cmd_pipeline_barrier(commands, all, readers, Default::default(), &[barrier], &[], &[]);
            raw.end_command_buffer(commands)?;
            self.adapter.check_validation()?;
            raw.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?;
            raw.queue_wait_idle(self.queue)?;
        }
        self.adapter.check_validation()
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every object of the device holds a reference to it, so none is left.
        unsafe { self.raw.destroy_device(None) }
    }
}
