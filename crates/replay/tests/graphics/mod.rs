//! The idioms of NVIDIA's graphics compiler and the traps around them, as Maxwell assembly.

mod flow;
mod fragments;
mod handles;
mod images;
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

/// What `color` gives for the column and row of each pixel of a scene's target.
fn picture(color: impl Fn(f32, f32) -> [f32; 4]) -> Vec<[f32; 4]> {
    (0..16u8).map(|pixel| color((pixel % 4).into(), (pixel / 4).into())).collect()
}

#[track_caller]
fn assert_close(got: &[[f32; 4]], expected: &[[f32; 4]]) {
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-4 * b.abs().max(1.0);
    let all_close = got.as_flattened().iter().zip(expected.as_flattened()).all(is_close);
    assert!(all_close && got.len() == expected.len(), "{got:?} is not {expected:?}");
}
