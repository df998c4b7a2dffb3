//! Resolution scaling.

use anyhow::Result;
use reglaze::draw_value;
use reglaze_replay::case::{Format, Hex, Texture, TextureKind, Topology};

use super::*;
use crate::harness::{BUFFER, Compute, Job, Scene, floats, hosts, picture, pixels, shader, texture, words};

const SCALED: u32 = 1;
const UNSCALED: u32 = 2;

/// A texture whose texels hold their own column and row.
fn numbered(handle: u32, side: u32) -> Texture {
    let texels: Vec<_> =
        (0..side * side).map(|index| [(index % side) as f32, (index / side) as f32, 0.0, 1.0]).collect();
    texture(handle, TextureKind::D2, [side, side, 1], &texels)
}

/// Two textures that the guest believes to be 2 by 2, of which one is twice that, as the target may be.
fn prepare(renderer: &mut Renderer, target_scale: f32) -> Result<()> {
    renderer.draw_values[draw_value::RESOLUTION_SCALE as usize] = 2f32.to_bits();
    renderer.draw_values[draw_value::TARGET_SCALE as usize] = target_scale.to_bits();
    renderer.scaled.insert(SCALED);
    renderer.set_texture(&numbered(SCALED, 4))?;
    renderer.set_texture(&numbered(UNSCALED, 2))
}

fn scaled_scene(shaders: impl IntoIterator<Item = Source>, handle: u32) -> Scene {
    let mut scene = Scene::new(shaders).constants(Stage::Fragment, 0, 0, &[handle]);
    scene.machine.state.resolution_scaling = true;
    scene
}

fn draw(scene: &Scene, host: &Host) -> Vec<[f32; 4]> {
    pixels(&scene.run_with(host, |renderer| prepare(renderer, 2.0)), 0)
}

/// Runs a compute shader whose handles are [`UNSCALED`] and then [`SCALED`].
fn dispatch(body: &str, host: &Host, change: impl FnOnce(&mut Renderer) -> Result<()>) -> Result<Renderer> {
    let shader = shader("compute", &format!("storage0 = c0[0x310]; {body}"));
    let mut compute = Compute::new(shader, &[0; 4]).constants(0, 0, &[UNSCALED, SCALED]);
    compute.machine.state.resolution_scaling = true;
    compute.try_run(host, |renderer| prepare(renderer, 1.0).and_then(|()| change(renderer)))
}

/// The guest's pixel, as `%at`.
const OWN_PIXEL: &str = "%px: f32 = load_attribute [position.x]; %py: f32 = load_attribute [position.y]
    %column: u32 = float_to_unsigned %px; %row: u32 = float_to_unsigned %py; %at: u32x2 = construct %column, %row";
const SHOW_TEXEL: &str =
    "%r: f32 = extract [0] %texel; %g: f32 = extract [1] %texel; store_color [0] %r; store_color [1] %g";

#[test]
fn a_fragment_sees_the_guests_position() {
    let scene = scaled_scene([show(&["position.x", "position.y"])], SCALED);
    let negated = with_state(&scene, |state| state.y_negate = true);
    for host in hosts() {
        assert_eq!(draw(&scene, &host), picture(|x, y| [(x + 0.5) / 2.0, (y + 0.5) / 2.0, 0.0, 0.0]));
        assert_eq!(draw(&negated, &host), picture(|x, y| [(x + 0.5) / 2.0, 2.0 - (y + 0.5) / 2.0, 0.0, 0.0]));
    }
}

#[test]
fn a_point_grows_with_the_target() {
    let scene = scaled_scene([white()], SCALED).vertices(Topology::Points, &[[0.5, -0.5, 0.0, 1.0]]);
    for host in hosts() {
        assert_eq!(coverage(&draw(&scene, &host)), ["..##", "..##", "....", "...."]);
    }
}

#[test]
fn copying_texel_by_texel_keeps_a_scaled_textures_detail() {
    for load in [
        "texture0 = d2 float c0[0x0]; AT; %texel: f32x4 = fetch [texture0] coords: %at, lod: 0",
        "image0 = d2 float rgba32_float c0[0x0]; AT; %texel: f32x4 = image_load [image0] coords: %at",
    ] {
        let copy = |handle| {
            scaled_scene(
                [shader("fragment", &format!("{}; {SHOW_TEXEL}", load.replace("AT", OWN_PIXEL)))],
                handle,
            )
        };
        for host in hosts() {
            assert_eq!(draw(&copy(SCALED), &host), picture(|x, y| [x, y, 0.0, 0.0]));
            assert_eq!(
                draw(&copy(UNSCALED), &host),
                picture(|x, y| [(x / 2.0).floor(), (y / 2.0).floor(), 0.0, 0.0])
            );
        }
    }
}

#[test]
fn each_element_of_an_array_has_its_own_flag_and_offsets_count_guest_texels() {
    let body = "workgroup_size 2 1 1; texture0 = d2 float array 2 stride 4 c0[0x0]
        %thread: u32 = system_value [flat_thread_id_in_group]; %at: u32x2 = construct 0, 0; %step: u32x2 = construct 1, 0
        %texel: f32x4 = fetch [texture0] index: %thread, coords: %at, lod: 0, offset: %step
        %r: f32 = extract [0] %texel; %g: f32 = extract [1] %texel; %rb: u32 = bitcast %r; %gb: u32 = bitcast %g
        %both: u32x2 = construct %rb, %gb; %address: u32 = shl %thread, 3; store [storage0] %address, %both";
    for host in hosts() {
        let renderer = dispatch(body, &host, |_| Ok(())).unwrap();
        assert_eq!(floats(&renderer.read_memory(BUFFER).unwrap()), [1.0, 0.0, 3.0, 1.0]);
    }
}

#[test]
fn sizes_are_the_guests_at_every_level() {
    let body = "texture0 = d2 float c0[0x4]
        %top: u32x2 = texture_size [texture0] lod: 0; store [storage0] 0, %top
        %next: u32x2 = texture_size [texture0] lod: 1; store [storage0] 8, %next";
    let levels = vec![Hex(vec![0; 14 * 2 * 16]), Hex(vec![0; 7 * 16])];
    let wide = Texture { size: [14, 2, 1], levels, ..numbered(SCALED, 1) };
    for host in hosts() {
        let renderer = dispatch(body, &host, |renderer| renderer.set_texture(&wide)).unwrap();
        assert_eq!(words(&renderer.read_memory(BUFFER).unwrap()), [7, 1, 3, 1]);
    }
}

/// Which texels of a texture have a blue of 1.
fn marked(renderer: &Renderer, handle: u32) -> Vec<usize> {
    let texels = floats(&renderer.read_texture(handle).unwrap());
    texels.chunks(4).enumerate().filter(|(_, texel)| texel[2] == 1.0).map(|(index, _)| index).collect()
}

#[test]
fn a_store_fills_all_that_stands_for_the_guests_texel() {
    let body = "image0 = d2 float rgba32_float c0[0x0]; image1 = d2 float rgba32_float c0[0x4]
        %at: u32x2 = construct 1, 0; %texel: f32x4 = construct 0.0, 0.0, 1.0, 0.0
        image_store [image0] coords: %at, texel: %texel; image_store [image1] coords: %at, texel: %texel";
    for host in hosts() {
        let renderer = dispatch(body, &host, |_| Ok(())).unwrap();
        assert_eq!((marked(&renderer, UNSCALED), marked(&renderer, SCALED)), (vec![1], vec![2, 3, 6, 7]));
    }
}

#[test]
fn a_fragment_of_a_scaled_target_stores_its_own_texel() {
    let body = format!(
        "image0 = d2 float rgba32_float c0[0x0]; {OWN_PIXEL}
        %texel: f32x4 = construct %px, %py, 0.0, 0.0; image_store [image0] coords: %at, texel: %texel"
    );
    let scene = scaled_scene([shader("fragment", &body)], SCALED);
    for host in hosts() {
        let renderer = scene.run_with(&host, |renderer| prepare(renderer, 2.0));
        let expected = picture(|x, y| [(x + 0.5) / 2.0, (y + 0.5) / 2.0, 0.0, 0.0]);
        assert_eq!(floats(&renderer.read_texture(SCALED).unwrap()), expected.as_flattened());
    }
}

#[test]
fn an_image_with_atomics_must_stay_unscaled() {
    let body = "image0 = d2 unsigned r32_uint c0[0x4]; %at: u32x2 = construct 0, 0; %old: u32 = image_atomic [image0] coords: %at, value: 1";
    let counters = Texture { format: Format::R32u, levels: vec![Hex(vec![0; 4])], ..numbered(SCALED, 1) };
    let refusal = dispatch(body, &Host::DESKTOP, |renderer| renderer.set_texture(&counters)).err().unwrap();
    assert!(refusal.to_string().contains("needs the guest's size"), "{refusal:#}");
}
