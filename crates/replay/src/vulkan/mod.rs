//! Just enough Vulkan to run one draw or dispatch and wait for it.
//!
//! It favours being plain over being fast: every image stays in the general layout, every buffer is mapped,
//! and nothing is in flight once a call has returned. That last rule is what makes it sound to read a
//! buffer, or to drop an object, at any time.

mod commands;
mod device;
mod features;
mod object;
mod pipeline;
mod resources;

pub use commands::{Bound, Descriptor, DrawCall};
pub use device::{Adapter, Device};
pub use pipeline::{Pipeline, PipelineDescription, RasterState, ShaderModule, Slot};
pub use resources::{Buffer, Image, ImageDescription, Sampler, View};
