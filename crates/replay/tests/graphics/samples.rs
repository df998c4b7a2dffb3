//! Targets and textures with several samples in each pixel.

use reglaze::Host;
use reglaze::ir::{Stage, TextureType};
use reglaze_replay::Source;
use reglaze_replay::case::Format;

use super::{fragment, fragment_header};
use crate::harness::{Job, Scene, assert_close, hosts, maxwell, pass_vertices, picture, pixels};

/// Where Vulkan and Direct3D put four samples in a pixel.
const POSITIONS: [[f32; 2]; 4] = [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];

/// The samples of a pixel that the first triangle of [`draw_twice`] covers.
fn coverage(column: f32, row: f32) -> u32 {
    (0..).zip(POSITIONS).map(|(sample, [x, y])| u32::from(column + x + row + y < 4.0) << sample).sum()
}

/// Draws half of a target of four samples with `first`, and then a plain one with `second`, which has that as texture 0.
///
/// Attribute 1 of `first` is the position in pixels. `second` has its pixel in `R4` and `R5`, and `word` in `R6`.
fn draw_twice(host: &Host, first: Source, second: &str, word: u32) -> Vec<[f32; 4]> {
    let in_pixels = [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]].map(|[x, y]| [x, y, 0.0, 1.0]);
    let corners = in_pixels.map(|[x, y, z, w]| [x / 2.0 - 1.0, y / 2.0 - 1.0, z, w]);
    let mut multisampled =
        Scene::new([pass_vertices(1), first]).attribute(0, &corners).attribute(1, &in_pixels);
    multisampled.samples = 4;
    let mut renderer = multisampled.execute(host);
    renderer.set_texture_to_target(0, TextureType::D2Multisample, Format::Rgba32f, 0).unwrap();

    let pixel = "IPA.PASS R4, a[0x70], RZ; F2I.S32.F32.TRUNC R4, R4; IPA.PASS R5, a[0x74], RZ; F2I.S32.F32.TRUNC R5, R5";
    let second = fragment(&format!("{pixel}; MOV R6, {word}; {second}"));
    renderer.machine.shaders.insert(Stage::Fragment, second);
    let plain = Scene::new([]);
    plain.set_up(&mut renderer).and_then(|()| plain.submit(&mut renderer)).unwrap();
    pixels(&renderer, 0)
}

const FETCH: &str = "TLD.LZ.MS R0, R4, R6, 0x0, 2D, 0xf";

#[test]
fn each_sample_is_shaded_at_its_own_position_and_fetched_by_its_number() {
    let body = "PIXLD.MY_INDEX R4, [RZ]; I2F.F32.U32 R2, R4; PIXLD.OFFSET R5, [R4]; FADD R6, RZ, 1.0
        IPA.OFFSET R0, a[0x90], R6, R5; IPA.OFFSET R1, a[0x94], R6, R5; MOV R3, RZ; EXIT";
    let first = maxwell(fragment_header().with_inputs(0x90, 2), body);
    for (sample, [right, up]) in (0u8..).zip(POSITIONS) {
        let expected = picture(|x, y| match coverage(x, y) >> sample & 1 {
            0 => [0.0; 4],
            _ => [x + right, y + up, sample.into(), 0.0],
        });
        for (host, fetch) in
            hosts().iter().zip([FETCH, "TLDS.LZ.MS R2, R0, R4, R6, 0x0, 2D, RGBA"].iter().cycle())
        {
            assert_close(&draw_twice(host, first.clone(), fetch, sample.into()), &expected);
        }
    }
}

#[test]
fn the_sample_mask_picks_the_samples_that_are_written() {
    // The mask is the pixel's column, and the colour is the coverage that came in.
    let body = "IPA.PASS R4, a[0x70], RZ; F2I.S32.F32.TRUNC R4, R4; PIXLD.COVMASK R0, [RZ]; I2F.F32.U32 R0, R0; EXIT";
    let first = maxwell(fragment_header().with_writes_sample_mask(true), body);
    for sample in 0..3 {
        let expected = picture(|x, y| {
            let is_written = (x as u32 & coverage(x, y)) >> sample & 1;
            [(is_written * coverage(x, y)) as f32, 0.0, 0.0, 0.0]
        });
        hosts().iter().for_each(|host| assert_eq!(draw_twice(host, first.clone(), FETCH, sample), expected));
    }
}

#[test]
fn a_query_counts_pixels_and_samples() {
    let query = "TXQ R0, RZ, TEX_HEADER_DIMENSION, 0x0, 0x3; TXQ R2, RZ, TEX_HEADER_TEXTURE_TYPE, 0x0, 0x4
        I2F.F32.U32 R0, R0; I2F.F32.U32 R1, R1; I2F.F32.U32 R2, R2";
    for host in hosts() {
        assert_eq!(draw_twice(&host, fragment(""), query, 0), [[4.0, 4.0, 4.0, 0.0]; 16]);
    }
}
