//! Graphics and texture instructions: what the test device cannot execute, and what is refused.

use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{
    ComponentType, ImageFormat, Interpolation, Opcode, OutputTopology, Source, Stage, TextureOperands,
    TextureType,
};
use reglaze::{Compiler, Error, Host, PoolSizes, Shader, TextureState, Usage};
use reglaze_testkit::guest::Guest;
use reglaze_testkit::hosts::emit;
use reglaze_testkit::validator::validate;

fn fragment(body: &str) -> Guest {
    Guest::fragment(&format!("{body}\nEXIT"))
}

/// The shader of a program whose modules both validators accept.
#[track_caller]
fn valid(guest: Guest) -> Shader {
    let mut compiler = Compiler::new();
    let shader = guest.translate(&mut compiler).unwrap();
    for host in [Host::DESKTOP, Host::D3D12] {
        assert_eq!(validate(&emit(&mut compiler, &shader, &host).unwrap(), &host), Ok(()), "{guest}");
    }
    shader
}

fn texture(ty: TextureType, component: ComponentType, format: Option<ImageFormat>) -> Option<TextureState> {
    Some(TextureState { ty: Some(ty), component, format })
}

/// The operands of the first instruction with this opcode.
fn operands_of(shader: &Shader, opcode: Opcode) -> TextureOperands {
    let (_, inst) = shader.program().body().find(|(_, inst)| inst.opcode == opcode).unwrap();
    TextureOperands::from_slice(shader.program().code().operands(inst))
}

#[test]
fn a_multisample_texture_is_fetched_by_sample_and_has_no_levels() {
    let texture = texture(TextureType::D2Multisample, ComponentType::Signed, None);
    let multisampled = |body: &str| valid(Guest { texture, ..fragment(body) });
    for fetch in ["TLD.LZ.MS R0, R0, R4, 0x0, 2D, 0xf", "TLDS.LZ.MS R2, R0, R0, R4, 0x0, 2D, RGBA"] {
        let shader = multisampled(&format!("MOV R4, 3; {fetch}"));
        assert_eq!(shader.info().textures[0].resource.ty, TextureType::D2Multisample);
        assert_eq!(shader.program().code().constant(operands_of(&shader, Opcode::Fetch).lod), Some(3));
    }
    let size = multisampled("TXQ R0, R0, TEX_HEADER_DIMENSION, 0x0, 0xf");
    assert!(size.info().uses(Opcode::TextureSize) && !size.info().uses(Opcode::TextureLevels));
    assert!(multisampled("TXQ R0, RZ, TEX_HEADER_TEXTURE_TYPE, 0x0, 0x4").info().uses(Opcode::TextureLevels));
}

#[test]
fn a_cubes_spread_gradients_are_found_behind_its_normalization() {
    let spread = |axis| {
        format!(
            "IPA.CONSTANT R8, a[{:#x}], RZ; SHFL.IDX PT, R{axis}, R8, 0x1, 0x1c03
            SHFL.IDX PT, R9, R8, 0x1, 0x1c03; FSWZADD.NDV R{axis}, R9, R{axis}, ZPPPZPPP
            SHFL.IDX PT, R9, R8, 0x1, 0x1c03; FSWZADD.NDV R{axis}, R9, R{axis}, ZPZPPPPP\n",
            0x80 + 4 * axis
        )
    };
    let shader = valid(fragment(&format!(
        "SAM\n{}FMNMX.FTZ R4, |R0|, |R1|, !PT; FMNMX.FTZ R4, |R2|, R4, !PT; MUFU.RCP R4, R4
        FMUL.FTZ R0, R0, R4; FMUL.FTZ R1, R4, R1; FMUL.FTZ R2, R2, R4
        TEX.NDV R0, R0, 0x0, CUBE, 0xf; RAM",
        [0, 1, 2].map(spread).concat()
    )));
    let (code, operands) = (shader.program().code(), operands_of(&shader, Opcode::Sample));
    let parts = |vector| code.operands(&code[vector]);
    assert!(
        parts(operands.coords) == parts(operands.ddx) && !shader.info().uses(Opcode::QuadBroadcast),
        "{}",
        shader.program()
    );
}

#[test]
fn a_raw_access_binds_integers_of_its_size() {
    let rows = [(".U8", ImageFormat::R8Uint), (".S16", ImageFormat::R16Uint), (".64", ImageFormat::Rg32Uint)];
    for (size, format) in rows {
        let shader =
            valid(fragment(&format!("SULD.D.2D{size}.IGN R0, [R0], 0x0; SUST.D.2D{size}.IGN [R4], R0, 0x0")));
        let [image] = shader.info().images[..] else { panic!("{:?}", shader.info().images) };
        assert_eq!(
            (image.resource.format, image.resource.component),
            (Some(format), ComponentType::Unsigned)
        );
    }
}

#[test]
fn an_image_is_coherent_only_if_an_access_passes_the_first_cache() {
    for (access, is_coherent) in
        [("SULD.P.2D R0, [R0]", false), ("SULD.P.2D.CG R0, [R0]", true), ("SUST.P.2D.CG [R0], R0", true)]
    {
        let shader = valid(fragment(&format!("{access}, 0x0")));
        assert_eq!(shader.info().images[0].usage.contains(Usage::COHERENT), is_coherent, "{access}");
    }
}

#[test]
fn a_shared_index_picks_the_sampler_with_the_textures_number() {
    let body = "IPA.CONSTANT R4, a[0x80], RZ; TEX.B.LZ R0, RZ, R4, 0x0, 2D, 0xf";
    for shared_index in [false, true] {
        let pool_sizes = PoolSizes { textures: 100, samplers: 50, shared_index };
        let shader = valid(Guest { pool_sizes, ..fragment(body) });
        assert_eq!(shader.info().textures[0].resource.source, Source::Pool { textures: 100, samplers: 50 });
        let (code, index) = (shader.program().code(), operands_of(&shader, Opcode::Sample).index);
        let copies_low_bits = matches!(*code.operands(&code[index]), [base, field, position, width]
            if base == field && [position, width].map(|value| code.constant(value)) == [Some(20), Some(12)]);
        assert_eq!(copies_low_bits, shared_index);
    }
}

#[test]
fn an_index_reaches_the_built_in_attributes_too_without_a_branch_for_each() {
    let declared = [(0x6c, 5), (0x80, 126), (0x2c0, 6)];
    let header = Header::new(Stage::TessControl).with_threads_per_primitive(3);
    let header = declared
        .iter()
        .fold(header, |header, &(at, words)| header.with_inputs(at, words).with_outputs(at, words));
    let size = |copies| {
        let copy = "ALD.PHYS R1, a[R0], R2; ALD.O.PHYS R0, a[R1], R2; AST.PHYS a[R0], R1\n".repeat(copies);
        let guest = Guest::graphics(header, &format!("S2R R0, SR_INVOCATION_ID\n{copy}EXIT"));
        let shader = guest.translate(&mut Compiler::new()).unwrap();
        let module = emit(&mut Compiler::new(), &shader, &Host::DESKTOP).unwrap();
        assert_eq!(validate(&module, &Host::DESKTOP), Ok(()));
        module.words.len()
    };
    assert!(size(2) - size(1) < 100);
}

#[test]
fn what_hosts_cannot_do_is_refused_at_its_address() {
    let fragment = Header::new(Stage::Fragment).with_color_mask(0xf);
    let mixed = fragment
        .with_interpolation(0x80, Interpolation::Flat)
        .with_interpolation(0x84, Interpolation::Linear);
    let vertex = Header::new(Stage::Vertex);
    let rows = [
        (mixed, "IPA.PASS R0, a[0x84], RZ"),
        (fragment, "ALD R0, a[0x80]"),
        (fragment, "OUT.EMIT R0, R0, RZ"),
        (fragment, "PIXLD R0, [RZ]"),
        (fragment, "CS2R R0, SR_CLOCKLO"),
        (fragment, "TEX.DC R0, R0, R4, 0x0, 3D, 0x1"),
        (fragment, "TEX.AOFFI R0, R0, R4, 0x0, CUBE, 0x1"),
        (fragment, "TLD4.R R0, R0, 0x0, 3D, 0x1"),
        (fragment, "TXQ R0, R0, TEX_SAMPLER_FILTER, 0x0, 0x1"),
        (fragment, "SULD.D.2D.64.IGN R0, [R0], 0x0"),
        (fragment, "SUATOM.D.2D.ADD.U64.IGN R0, [R0], R2, 0x0"),
        (vertex, "KIL"),
        (vertex, "ALD.P R0, a[0x20]"),
        (vertex, "ISBERD.ATTR R0, [R0]"),
        (vertex.with_outputs(0x60, 1), "AST a[0x60], R0"),
    ];
    for (header, text) in rows {
        let first =
            if header.stage() == Some(Stage::Fragment) { "IPA.CONSTANT R1, a[0x80], RZ" } else { "NOP" };
        let texture = texture(TextureType::D2, ComponentType::Float, Some(ImageFormat::Rgba8Unorm));
        let guest = Guest { texture, ..Guest::graphics(header, &format!("{first}; {text}; EXIT")) };
        let result = guest.translate(&mut Compiler::new());
        assert!(matches!(result, Err(Error::Unsupported { address: 0x10, .. })), "{text}: {result:?}");
    }
}

#[test]
fn a_header_that_no_host_can_follow_is_refused() {
    let geometry = Header::new(Stage::Geometry).with_output_topology(OutputTopology::Points);
    let translate = |header| Guest::graphics(header, "EXIT").translate(&mut Compiler::new());
    assert!(translate(geometry).is_ok());
    let headers = [
        Header::new(Stage::TessControl),
        Header::new(Stage::TessControl).with_threads_per_primitive(33),
        Header::new(Stage::Geometry),
        geometry.with_threads_per_primitive(33),
        geometry.with_max_output_vertices(1025),
    ];
    for header in headers {
        assert!(matches!(translate(header), Err(Error::InvalidHeader(_))), "{header:?}");
    }
}
