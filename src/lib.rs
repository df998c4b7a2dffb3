//! A shader recompiler for console emulators.

#![forbid(unsafe_code)]

pub mod backend;
mod bindings;
mod compiler;
mod error;
pub mod frontend;
mod guest;
mod handles;
mod host;
mod info;
pub mod interpreter;
pub mod ir;
mod limits;
mod link;
mod passes;
mod pipeline;
mod recording;
mod scaling;
mod vulkan;

pub use bindings::{Binding, BindingTable, Bindings, Bound, Request, Resource, SequentialBindings};
pub use compiler::{Compiler, Module, Shader};
pub use error::{Error, Result};
pub use guest::{GuestState, Launch, PoolSizes, TextureState};
pub use host::{Approximations, Capabilities, Host, Quirks, Target};
pub use info::{Features, Info, Usage, Used};
pub use ir::Stage;
pub use limits::Limit;
pub use pipeline::{
    AlphaTest, AttributeType, Domain, DrawParameter, FeedbackBuffer, InputTopology, Linkage, PipelineState,
    Spacing, Tessellation, Varyings, draw_value,
};
pub use recording::{Answers, Recording};
pub use scaling::{ScaleFlag, Scaling};
pub use vulkan::VulkanDevice;
