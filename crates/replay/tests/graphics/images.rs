//! Surface instructions.

use reglaze_replay::case::{Format, Hex, Sampler, Texture, TextureKind};

use crate::harness::{BUFFER, Job, Lanes, hosts, words};

/// Runs `body` once for each row on an image of two rows, and checks each thread's `R0` and then the image.
#[track_caller]
fn check(format: Format, texels: &[u32], body: &str, rows: &[[u32; 4]], results: &[u32], after: &[u32]) {
    let levels = vec![Hex(bytemuck::cast_slice(texels).to_vec())];
    let size = [texels.len() as u32 / 2, 2, 1];
    let image =
        Texture { handle: 1, kind: TextureKind::D2, format, size, levels, sampler: Sampler::default() };
    let guarded = format!("S2R R8, SR_TID.X; ISETP.LT.AND P0, PT, R8, {}, PT; @P0 {body}", rows.len());
    let compute = Lanes::new(&guarded, rows).compute.constants(0, 0, &[1]);
    for host in hosts() {
        let renderer = compute.run_with(&host, |renderer| renderer.set_texture(&image));
        let memory = words(&renderer.read_memory(BUFFER).unwrap());
        assert_eq!(memory.into_iter().step_by(4).take(results.len()).collect::<Vec<_>>(), results, "{body}");
        assert_eq!(words(&renderer.read_texture(1).unwrap()), after, "{body}");
    }
}

const TEXELS: [u32; 4] = [0x0403_0201, 20, 30, 0xffff_fff0];

#[test]
fn a_raw_load_gives_the_bits_and_a_formatted_one_the_components() {
    check(Format::Rgba8, &TEXELS, "SULD.D.2D.IGN R0, [R0], 0x0", &[[0; 4]], &[0x0403_0201], &TEXELS);
    check(
        Format::Rgba8,
        &TEXELS,
        "SULD.P.2D.A.IGN R0, [R0], 0x0",
        &[[1, 1, 0, 0]],
        &[1f32.to_bits()],
        &TEXELS,
    );
}

#[test]
fn an_address_can_count_bytes_and_be_clamped() {
    let rows = [[4, 0, 0, 0], [-4i32 as u32, 9, 0, 0], [400, 1, 0, 0]];
    check(Format::R32u, &TEXELS, "SULD.D.BA.2D R0, [R0], 0x0", &rows, &[20, 30, 0xffff_fff0], &TEXELS);
}

#[test]
fn a_store_outside_the_image_is_ignored() {
    let rows = [[1, 0, 7, 0], [2, 0, 8, 0], [0, u32::MAX, 9, 0]];
    check(Format::R32f, &TEXELS, "SUST.D.2D.IGN [R0], R2, 0x0", &rows, &[], &[TEXELS[0], 7, 30, TEXELS[3]]);
}

#[test]
fn atomics_take_their_sign_from_the_instruction_or_the_format() {
    let (row, [a, b, c, old]) = ([[1, 1, 5, 0]], TEXELS);
    check(Format::R32u, &TEXELS, "SUATOM.D.2D.MAX.S32.IGN R0, [R0], R2, 0x0", &row, &[old], &[a, b, c, 5]);
    check(Format::R32i, &TEXELS, "SUATOM.D.2D.MAX.SD32.IGN R0, [R0], R2, 0x0", &row, &[old], &[a, b, c, 5]);
    check(Format::R32u, &TEXELS, "SUATOM.D.2D.MAX.SD32.IGN R0, [R0], R2, 0x0", &row, &[old], &TEXELS);
}

#[test]
fn compare_and_swap_takes_the_comparand_first() {
    let rows = [[1, 0, 20, 7], [0, 1, 7, 30]];
    check(
        Format::R32u,
        &TEXELS,
        "SUATOM.D.2D.CAS.IGN R0, [R0], R2, 0x0",
        &rows,
        &[20, 30],
        &[TEXELS[0], 7, 30, TEXELS[3]],
    );
}

#[test]
fn atomics_that_hosts_lack_lose_no_update() {
    check(
        Format::R32u,
        &[0; 2],
        "SURED.D.2D.INC.IGN [R0], R2, 0x0",
        &[[0, 1, 12, 0]; 30],
        &[],
        &[0, 30 % 13],
    );
    let (body, rows) =
        ("SUATOM.D.2D.ADD.F32.FTZ.RN.IGN RZ, [R0], R2, 0x0", [[0, 0, 0.5f32.to_bits(), 0]; 30]);
    check(Format::R32f, &[0; 2], body, &rows, &[], &[15f32.to_bits(), 0]);
}

#[test]
fn each_image_of_an_array_keeps_its_own_format() {
    let image = |handle, format, bytes| {
        let levels = vec![Hex(vec![0; bytes])];
        Texture { handle, kind: TextureKind::D2, format, size: [1; 3], levels, sampler: Sampler::default() }
    };
    let body = "LOP.AND R0, R102, 4; LDC R0, c[0x0][R0]; FADD R4, RZ, 1; SUST.P.2D.IGN [R8], R4, R0";
    let compute = Lanes::new(body, &[[0]]).compute.constants(0, 0, &[1, 2]);
    for host in hosts() {
        let renderer = compute.run_with(&host, |renderer| {
            renderer.set_texture(&image(1, Format::Rgba32f, 16)).and(renderer.set_texture(&image(
                2,
                Format::Rgba8,
                4,
            )))
        });
        assert_eq!(words(&renderer.read_texture(1).unwrap()), [1f32.to_bits(), 0, 0, 0]);
        assert_eq!(words(&renderer.read_texture(2).unwrap()), [0xff]);
    }
}
