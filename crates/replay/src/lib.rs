//! A small headless Vulkan renderer that embeds [`reglaze`] as an emulator would, and replays recorded draws.
//!
//! To see how to embed reglaze, read these files in order:
//!
//! | File | What it shows |
//! | --- | --- |
//! | `machine.rs` | answering reglaze's questions about the guest |
//! | `vulkan/features.rs` | describing a Vulkan device as a [`Host`](reglaze::Host) |
//! | `renderer.rs` | translating, linking and emitting a pipeline |
//! | `bind.rs` | binding resources from [`Info`](reglaze::Info) on each draw |

mod bind;
pub mod case;
mod draw;
#[cfg(feature = "run-dxil")]
mod dxil;
mod expect;
mod gpu;
mod interpret;
mod machine;
mod memory;
mod renderer;
mod replay;
mod textures;
mod vulkan;

pub use expect::Picture;
pub use gpu::Gpu;
pub use interpret::Interpreter;
pub use machine::{GuestProgram, Machine, Source};
pub use renderer::{CompiledStage, Renderer};
pub use replay::Replay;
