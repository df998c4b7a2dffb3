//! The idioms of NVIDIA's graphics compiler and the traps around them, as Maxwell assembly.

mod flow;
mod fragments;
mod handles;
mod images;
mod samples;
mod tessellation;
mod textures;
mod vertices;

use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::Stage;
use reglaze_replay::Source;

use crate::harness::maxwell;

/// The header of a fragment program that writes target 0.
fn fragment_header() -> Header {
    Header::new(Stage::Fragment).with_color_mask(0xf).with_inputs(0x70, 4)
}

/// A fragment program whose colour is `R0` to `R3` after `body`.
fn fragment(body: &str) -> Source {
    maxwell(fragment_header(), &format!("{body}\nEXIT"))
}

/// A fragment program whose colour is generic attribute 1 of the last vertex.
fn show_flat() -> Source {
    fragment(&(0..4).map(|n| format!("IPA.CONSTANT R{n}, a[{:#x}], RZ\n", 0x90 + 4 * n)).collect::<String>())
}
