//! The operands and results of texture instructions.

use reglaze::Host;
use reglaze::ir::{Opcode, Stage, TextureType};
use reglaze_replay::Renderer;
use reglaze_replay::case::{Compare, Format, Hex, MipFilter, Sampler, Texture, TextureKind};

use super::fragment;
use crate::harness::{BUFFER, Job, Lanes, Scene, assert_close, floats, hosts, picture, pixels};

/// A texture whose texels hold their own x, y, z or layer, and level.
pub fn grid(handle: u32, kind: TextureKind, size: [u32; 3], levels: u32) -> Texture {
    let level = |level: u32| {
        let [width, height] = [size[0], size[1]].map(|length| (length >> level).max(1));
        let depth = if kind == TextureKind::D3 { (size[2] >> level).max(1) } else { size[2] };
        let texel =
            |n| [n % width, n / width % height, n / width / height, level].map(|number| number as f32);
        Hex((0..width * height * depth).flat_map(texel).flat_map(f32::to_le_bytes).collect())
    };
    let sampler =
        Sampler { mip: if levels > 1 { MipFilter::Nearest } else { MipFilter::None }, ..Sampler::default() };
    Texture { handle, kind, format: Format::Rgba32f, size, levels: (0..levels).map(level).collect(), sampler }
}

/// Runs `body` on `R0` to `R7` from `row`, with the texture's handle in word 0, and gives `R0` to `R3`.
#[track_caller]
fn run(host: &Host, texture: &Texture, body: &str, row: [u32; 8]) -> ([f32; 4], Renderer) {
    let compute = Lanes::new(body, &[row]).compute.constants(0, 0, &[texture.handle]);
    let renderer = compute.run_with(host, |renderer| renderer.set_texture(texture));
    (*floats(&renderer.read_memory(BUFFER).unwrap()).first_chunk().unwrap(), renderer)
}

#[track_caller]
fn check(texture: &Texture, body: &str, row: [u32; 8], expected: [f32; 4]) {
    hosts().iter().for_each(|host| assert_eq!(run(host, texture, body, row).0, expected, "{body}"));
}

/// A row of registers from floats.
fn row(floats: &[f32]) -> [u32; 8] {
    std::array::from_fn(|index| floats.get(index).map_or(0, |float| float.to_bits()))
}

fn with(mut row: [u32; 8], index: usize, word: u32) -> [u32; 8] {
    row[index] = word;
    row
}

const TO_FLOATS: &str = "I2F.F32.S32 R0, R0; I2F.F32.S32 R1, R1; I2F.F32.S32 R2, R2; I2F.F32.S32 R3, R3";

#[test]
fn the_descriptor_tells_a_buffer_from_a_row_of_texels() {
    for (kind, ty) in [(TextureKind::Buffer, TextureType::Buffer), (TextureKind::D1, TextureType::D1)] {
        let texture = grid(1, kind, [8, 1, 1], 1);
        for body in ["TLD.LZ R0, R0, 0x0, 1D, 0xf", "TLDS.LZ R2, R0, R0, 0x0, 1D, RGBA"] {
            let (texel, renderer) = run(&Host::DESKTOP, &texture, body, with([0; 8], 0, 5));
            assert_eq!(
                (texel, renderer.shaders[0].info().textures[0].resource.ty),
                ([5.0, 0.0, 0.0, 0.0], ty)
            );
        }
    }
}

#[test]
fn a_rectangle_is_sampled_and_gathered_in_texels() {
    let texture = grid(1, TextureKind::D2Rect, [8, 4, 1], 1);
    check(&texture, "TEXS.LZ R2, R0, R0, R1, 0x0, 2D, RGBA", row(&[6.5, 2.5]), [6.0, 2.0, 0.0, 0.0]);
    check(&texture, "TLD4S.R R2, R0, R0, R1, 0x0", row(&[6.0, 2.0]), [5.0, 6.0, 6.0, 5.0]);
}

#[test]
fn a_size_query_takes_its_type_from_the_descriptor() {
    let rows = [
        (grid(1, TextureKind::D2, [16, 4, 1], 3), [8.0, 2.0, 1.0, 3.0]),
        (grid(1, TextureKind::D3, [16, 4, 8], 2), [8.0, 2.0, 4.0, 2.0]),
        (grid(1, TextureKind::D1Array, [16, 1, 5], 2), [8.0, 5.0, 1.0, 2.0]),
        (grid(1, TextureKind::CubeArray, [4, 4, 12], 2), [2.0, 2.0, 2.0, 2.0]),
        (grid(1, TextureKind::Buffer, [20, 1, 1], 1), [20.0, 1.0, 1.0, 1.0]),
    ];
    for (texture, expected) in rows {
        check(
            &texture,
            &format!("TXQ R0, R0, TEX_HEADER_DIMENSION, 0x0, 0xf; {TO_FLOATS}"),
            with([0; 8], 0, 1),
            expected,
        );
    }
}

#[test]
fn an_implicit_level_is_zero_outside_fragment_programs() {
    let texture = grid(1, TextureKind::D2, [8, 8, 1], 3);
    check(&texture, "TEXS R2, R0, R0, R1, 0x0, 2D, RGBA", row(&[0.7, 0.3]), [5.0, 2.0, 0.0, 0.0]);
    check(&texture, "TEX.LB R0, R0, R4, 0x0, 2D, 0xf", row(&[0.7, 0.3, 0.0, 0.0, 1.0]), [2.0, 1.0, 0.0, 1.0]);
    // The lowest level, 2, is fixed point in the high half of a register before the coordinates.
    check(
        &texture,
        "TEX.LC R0, R0, 0x0, 2D, 0xf",
        with(row(&[0.0, 0.7, 0.3]), 0, 0x200 << 16),
        [1.0, 0.0, 0.0, 2.0],
    );
}

#[test]
fn masked_components_go_to_consecutive_registers_or_halves() {
    let (texture, at) = (grid(1, TextureKind::D3, [8, 8, 8], 1), row(&[0.7, 0.3, 0.9, 9.0]));
    check(&texture, "TEX.LZ R0, R0, 0x0, 3D, 0x6", at, [2.0, 7.0, 0.9, 9.0]);
    check(&texture, "TEXS.LZ R3, R0, R0, R2, 0x0, 3D, RBA", at, [5.0, 7.0, 0.9, 0.0]);
    // 5, 2 and 7 as 16-bit floats.
    let halves = [0x4000_4500, 0x0000_4700].map(f32::from_bits);
    check(&texture, "TEXS.F16.LZ R3, R0, R0, R2, 0x0, 3D, RGBA", at, [halves[0], 0.3, 0.9, halves[1]]);
}

#[test]
fn offsets_that_vary_move_by_the_levels_texels_and_leave_the_layer() {
    let texture = grid(1, TextureKind::D2Array, [16, 16, 3], 2);
    // Layer 2, and offsets -3 and 2.
    let sample = with(with(row(&[0.0, 0.55, 0.3, 0.0, 1.0]), 0, 2), 5, 0x2d);
    check(&texture, "TEX.LL.AOFFI R0, R0, R4, 0x0, ARRAY_2D, 0xf", sample, [1.0, 4.0, 2.0, 1.0]);
    check(
        &texture,
        "TLD.LL.AOFFI R0, R0, R4, 0x0, ARRAY_2D, 0xf",
        [2, 4, 2, 0, 1, 0x2d, 0, 0],
        [1.0, 4.0, 2.0, 1.0],
    );
    let gradients = with(row(&[0.55, 0.3, 0.0, 0.0, 0.125, 0.0, 0.0, 0.125]), 2, 0x2d_0002);
    check(&texture, "TXD.AOFFI R0, R0, R4, 0x0, ARRAY_2D, 0xf", gradients, [1.0, 4.0, 2.0, 1.0]);
}

#[test]
fn a_clamped_fetch_takes_the_nearest_texel_of_its_level() {
    let (texture, body) =
        (grid(1, TextureKind::D2Array, [16, 16, 3], 2), "TLD.LL.AOFFI.CL R0, R0, R4, 0x0, ARRAY_2D, 0xf");
    check(&texture, body, [9, 2, 6, 0, 1, 0x2d, 0, 0], [0.0, 7.0, 2.0, 1.0]);
    check(&texture, body, [1, 9, 2, 0, 1, 0x2d, 0, 0], [6.0, 4.0, 1.0, 1.0]);
}

/// Leaves coordinates in `R4` and `R5` that step by a sixteenth for each pixel.
const SIXTEENTHS: &str =
    "IPA.PASS R4, a[0x70], RZ; IPA.PASS R5, a[0x74], RZ; FMUL R4, R4, 0.0625; FMUL R5, R5, 0.0625";

fn draw(host: &Host, texture: &Texture, body: &str, word: u32) -> Renderer {
    let scene = Scene::new([fragment(&format!("{SIXTEENTHS}\n{body}"))]);
    let scene = scene.constants(Stage::Fragment, 0, 0, &[texture.handle, word]);
    scene.run_with(host, |renderer| renderer.set_texture(texture))
}

#[test]
fn an_offset_that_varies_follows_an_implicit_level() {
    let texture = grid(1, TextureKind::D2, [32, 32, 1], 3);
    for host in hosts() {
        let renderer = draw(&host, &texture, "MOV R6, c[0x0][0x4]; TEX.AOFFI R0, R4, R6, 0x0, 2D, 0xf", 0x53);
        assert_eq!(pixels(&renderer, 0), picture(|x, y| [x + 3.0, y + 5.0, 0.0, 1.0]));
    }
}

#[test]
fn a_constant_offset_from_outside_a_loop_stays_constant() {
    let body = "MOV32I R5, 0x1f
        again: TEX.LL.AOFFI R0, R6, R4, 0x0, 2D, 0xf; IADD R8, R8, 1; ISETP.LT.AND P0, PT, R8, 2, PT; @P0 BRA again";
    let (texel, renderer) = run(
        &Host::DESKTOP,
        &grid(1, TextureKind::D2, [8, 8, 1], 1),
        body,
        row(&[0., 0., 0., 0., 0., 0., 0.7, 0.3]),
    );
    assert_eq!(texel, [4.0, 3.0, 0.0, 0.0]);
    assert!(!renderer.shaders[0].info().uses(Opcode::TextureSize));
}

#[test]
fn a_constant_offset_beside_a_layer_that_varies_stays_constant() {
    let body = "MOV R3, 0x2d; BFI R2, R3, 0xc10, R2; TXD.AOFFI R0, R0, R4, 0x0, ARRAY_2D, 0xf";
    let texture = grid(1, TextureKind::D2Array, [8, 8, 3], 1);
    let (texel, renderer) = run(&Host::DESKTOP, &texture, body, with(row(&[0.55, 0.3]), 2, 2));
    assert_eq!(texel, [1.0, 4.0, 2.0, 0.0]);
    assert!(!renderer.shaders[0].info().uses(Opcode::TextureSize));
}

#[test]
fn the_level_query_gives_fixed_point_with_the_unclamped_level_first() {
    // The sixteenths span eight texels, which is level 3 of a texture that has only two.
    let texture = grid(1, TextureKind::D2, [128, 128, 1], 2);
    for host in hosts() {
        let renderer = draw(&host, &texture, &format!("TMML.LOD R0, R4, 0x0, 2D, 0x3; {TO_FLOATS}"), 0);
        assert_close(&pixels(&renderer, 0), &[[768.0, 256.0, 0.0, 0.0]; 16]);
    }
}

/// Depths that rise by an eighth from column to column, compared by `reference < depth`.
fn ramp() -> Texture {
    let depths = (0..64u8).flat_map(|texel| (f32::from(texel % 8) / 8.0).to_le_bytes());
    let sampler = Sampler { compare: Some(Compare::Less), ..Sampler::default() };
    Texture {
        format: Format::D32f,
        levels: vec![Hex(depths.collect())],
        sampler,
        ..grid(1, TextureKind::D2, [8, 8, 1], 1)
    }
}

#[test]
fn a_gathers_offset_comes_before_its_reference() {
    // The offset moves from columns 1 and 2 to columns 4 and 5.
    let operands = with(row(&[0.25, 0.5, 0.0, 4.5 / 8.0]), 2, 3);
    check(&ramp(), "TLD4S.R.AOFFI.DC R2, R0, R0, R2, 0x0", operands, [0.0, 1.0, 1.0, 0.0]);
    check(&ramp(), "TLD4.R.AOFFI.DC R0, R0, R2, 0x0, 2D, 0xf", operands, [0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn each_texel_of_a_gather_can_have_its_own_offset() {
    let operands = with(with(row(&[0.5, 0.5]), 4, 0x0202_3f3d), 5, 0x0400_3e04);
    let texture = grid(1, TextureKind::D2, [8, 8, 1], 1);
    check(&texture, "TLD4.R.PTP R0, R0, R4, 0x0, 2D, 0xf", operands, [0.0, 5.0, 7.0, 3.0]);
    check(&texture, "TLD4.G.PTP R0, R0, R4, 0x0, 2D, 0xf", operands, [2.0, 5.0, 1.0, 7.0]);
}

#[test]
fn a_gradient_sample_that_is_spread_over_the_quad_needs_no_neighbours() {
    // The coordinates are in R0 to R2. Each steps by R3 in x, and not at all in y. Only odd lanes take part.
    let turn = |lane: u32| {
        let shuffle =
            |dest: u32, source: &str| format!("SHFL.IDX PT, R{dest}, {source}, {lane:#x}, 0x1c03\n");
        let coordinate = |axis: u32| {
            let sum = 12 + axis;
            let add =
                |source, ops| format!("{}FSWZADD.NDV R{sum}, R16, R{sum}, {ops}\n", shuffle(16, source));
            shuffle(sum, &format!("R{axis}"))
                + &add(if axis == 0 { "R3" } else { "RZ" }, "ZPPPZPPP")
                + &add("RZ", "ZPZPPPPP")
        };
        let keep =
            |n| format!("SHFL.IDX PT, R{n}, R{n}, RZ, 0x1c03; MOV R{}, R{n}, {:#x}\n", n - 4, 1 << lane);
        let (coordinates, kept): (String, String) =
            ((0..3).map(coordinate).collect(), (12..16).map(keep).collect());
        format!("SAM\n{coordinates}TEX.NDV R12, R12, 0x0, 3D, 0xf\n{kept}RAM\n")
    };
    let turns: String = (0..4).map(turn).collect();
    let body = format!(
        "S2R R16, SR_TID.X; LOP.AND.Z P0, RZ, R16, 1; SSY done; @P0 SYNC
        {turns} MOV R0, R8; MOV R1, R9; MOV R2, R10; MOV R3, R11; SYNC
        done:"
    );
    let rows = [[9.0; 4], [0.7, 0.3, 0.9, 0.25], [9.0; 4], [0.3, 0.7, 0.1, 0.5]];
    let compute = Lanes::new(&body, &rows.map(|row| row.map(f32::to_bits))).compute.constants(0, 0, &[1]);
    for host in hosts() {
        let renderer =
            compute.run_with(&host, |renderer| renderer.set_texture(&grid(1, TextureKind::D3, [8; 3], 3)));
        let expected = [rows[0], [2.0, 1.0, 3.0, 1.0], rows[2], [0.0, 1.0, 0.0, 2.0]];
        assert_eq!(floats(&renderer.read_memory(BUFFER).unwrap())[..16], *expected.as_flattened());
        assert!(!renderer.shaders[0].info().uses(Opcode::QuadBroadcast));
    }
}
