//! A shader recompiler for console emulators: Nintendo Switch (Maxwell) shaders to SPIR-V and DXIL.
//!
//! A [`Compiler`] works in two steps. [`translate`](Compiler::translate) turns the program of a [`GuestState`] into a
//! [`Shader`], once. [`emit`](Compiler::emit) fits that to a [`Host`] and a [`PipelineState`], and gives a [`Module`]
//! whose [`Info`] says what to bind. Other consoles' front ends use [`ir::Builder`] for the first step.
//!
//! ```
//! use reglaze::frontend::maxwell::isa::assemble;
//! use reglaze::{Compiler, Host, PipelineState, SequentialBindings, Stage};
//!
//! let code = assemble("MOV R0, c[3][0x10]; STS [RZ], R0; EXIT")?;
//! let mut compiler = Compiler::new();
//! let shader = compiler.translate(Stage::Compute, &mut code.as_slice())?;
//!
//! for host in [Host::DESKTOP, Host::D3D12] {
//!     let module = compiler.emit(&shader, &host, &PipelineState::default(), &mut SequentialBindings::default())?;
//!     assert_eq!(module.info.constant_buffer_sizes[3], 0x14);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

pub mod backend;
mod bindings;
mod bits;
mod compiler;
mod dxil;
mod error;
pub mod frontend;
mod guest;
mod handles;
mod host;
mod info;
pub mod interpreter;
pub mod ir;
mod limits;
mod lines;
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

/// Runs the examples of the embedding guide.
#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingGuide;

/// Runs the examples of the page on pipelines.
#[cfg(doctest)]
#[doc = include_str!("../docs/pipeline.md")]
struct PipelineGuide;
