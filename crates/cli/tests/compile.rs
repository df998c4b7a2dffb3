//! `reglaze compile`.

use reglaze::{Compiler, Host, PipelineState, SequentialBindings};
use reglaze_testkit::fixtures::fixture;
use reglaze_testkit::hosts::emit;
use reglaze_testkit::validator::{validate, validate_dxil};

use crate::support::{Folder, compute, invalid, vertex};

const TEXT: &str = "stage fragment\n%x: f32 = load_attribute [generic0.x]\nstore_color [3] %x\nreturn\n";

#[test]
fn gives_the_library_s_bytes_for_each_preset() {
    let fixture = fixture("mesh-43918e.vert");
    let mut compiler = Compiler::new();
    let shader = fixture.guest.translate(&mut compiler).unwrap();
    let folder = Folder::new().with("a.dksh", &fixture.file);
    for (name, host) in Host::PRESETS {
        let module = emit(&mut compiler, &shader, &host).unwrap();
        validate(&module, &host).unwrap();
        assert_eq!(
            folder.run(&format!("compile a.dksh --preset {name} -o -")).succeeds().stdout,
            module.to_bytes()
        );
    }
}

#[test]
fn names_outputs_after_inputs() {
    let folder =
        Folder::new().with("in/A.VERT.DKSH", &fixture("mesh-43918e.vert").file).with("in/b.bin", vertex());
    folder.run("compile in/A.VERT.DKSH in/b.bin --target DXIL --out-dir out/deep").succeeds();
    assert_eq!(folder.list("out"), ["deep/A.VERT.dxil", "deep/b.dxil"]);
    validate_dxil(&folder.read("out/deep/b.dxil")).unwrap();

    folder.run("compile in/b.bin").succeeds();
    assert!(folder.read("b.spv").starts_with(&0x0723_0203u32.to_le_bytes()));
}

#[test]
fn host_options_reach_the_module() {
    let folder = Folder::new().with("a.bin", vertex());
    let spirv = folder.run("compile a.bin --target-version 1.4 -o -").succeeds().stdout;
    assert_eq!(spirv[4..8], 0x0001_0400u32.to_le_bytes());
    assert!(folder.run("compile a.bin --target-version 6.0 -o -").succeeds().stdout.starts_with(b"DXBC"));

    let folder = folder.with("g.dksh", &fixture("particle-6cc2c5.geom").file);
    folder.run("compile g.dksh --disable geometry").fails(1, "the host lacks");
}

#[test]
fn text_as_people_save_it_gives_the_same_module() {
    let saved = format!("\u{feff}\r\n{}", TEXT.replace('\n', "\r\n\r\n").replace(' ', "\t"));
    let folder = Folder::new().with("a.ir", TEXT).with("B.IR", saved).with("c.ir", TEXT.replace('\n', "\r"));
    let module = |name| folder.run(&format!("compile {name} -o -")).succeeds().stdout;
    assert_eq!([module("B.IR"), module("c.ir")], [module("a.ir"), module("a.ir")]);
}

#[test]
fn a_dump_that_starts_like_a_byte_order_mark_is_no_text() {
    let marked = [&[0xfe, 0xff], &compute()[2..]].concat();
    let folder = Folder::new().with("plain.bin", compute()).with("marked.bin", marked);
    let module = |name| folder.run(&format!("compile --compute {name} -o -")).succeeds().stdout;
    assert_eq!(module("marked.bin"), module("plain.bin"));
}

#[test]
fn a_refused_shader_does_not_stop_the_others() {
    let folder = Folder::new().with("bad.bin", invalid()).with("good.bin", compute());
    let run = folder.run("compile --compute bad.bin good.bin --out-dir out");
    run.fails(1, "bad.bin: at 0x8: 0xffffffffffffffff is not a valid instruction");
    assert_eq!(folder.list("out"), ["good.spv"]);
}

#[test]
fn says_why_a_file_is_no_shader() {
    let utf16: Vec<u8> = format!("\u{feff}{TEXT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&[u8], _); 7] = [
        (b"", "empty"),
        (&fixture("mesh-43918e.vert").file[..300], "outside the file"),
        (&compute(), "needs --compute"),
        (b"yuzucach\x0b\0\0\0", "reglaze check"),
        (b"stage fragment\n  frobnicate\n", "line 2, column 3"),
        (b"stage fragment\n\xe9\n", "at byte 15: the text is not UTF-8"),
        (&utf16, "UTF-16"),
    ];
    for (bytes, message) in files {
        Folder::new().with("a", bytes).run("compile a").fails(1, message);
    }
}

#[test]
fn a_wrong_call_has_status_2_and_writes_nothing() {
    let folder = Folder::new().with("a/x.bin", vertex()).with("b/x.bin", vertex()).with("x.spv", vertex());
    for (arguments, message) in [
        ("compile", "required"),
        ("compile missing.dksh", "missing.dksh"),
        ("compile a", "a: "),
        ("compile a/x.bin --target glsl", "glsl"),
        ("compile a/x.bin --target dxil --preset mobile", "different targets"),
        ("compile a/x.bin --subgroup-size 48", "power of two"),
        ("compile a/x.bin b/x.bin -o out.spv", "--out-dir"),
        ("compile a/x.bin b/x.bin --out-dir out", "both"),
        ("compile x.spv", "replace its input"),
        ("compile a/x.bin -o no/folder.spv", "folder.spv"),
        ("compile a/x.bin --set pipeline.y_negat=true", "y_negat"),
        ("compile a/x.bin --set guest.launch.shared_memory=1", "shared_memory"),
        ("compile a/x.bin --set pipeline.attribute_types.32=signed", "no element `32`"),
        ("compile a/x.bin --set guest.texture_handle_slot=18", "no constant slot 18"),
        ("compile a/x.bin --set guest.constants=[{slot=18,offset=0,words=[1]}]", "no constant slot 18"),
        ("compile a/x.bin --set guest.textures=[{offset=0x21}]", "0x21 is no multiple of 4"),
        ("compile a/x.bin --set y_negate=true", "`guest` or in `pipeline`"),
    ] {
        folder.run(arguments).fails(2, message);
    }
    assert_eq!(folder.list(""), ["a/x.bin", "b/x.bin", "x.spv"]);
    assert_eq!(folder.read("x.spv"), vertex());
}

#[test]
fn pipeline_state_comes_from_a_file_and_then_from_flags() {
    let mut compiler = Compiler::new();
    let shader = compiler.import(&TEXT.parse().unwrap()).unwrap();
    let mut state = PipelineState::default();
    state.target_types[0] = reglaze::ir::ComponentType::Signed;
    let plain = compiler.emit(&shader, &Host::DESKTOP, &state, &mut SequentialBindings::default()).unwrap();
    state.early_depth = true;
    let early = compiler.emit(&shader, &Host::DESKTOP, &state, &mut SequentialBindings::default()).unwrap();
    assert_ne!(plain.words, early.words);

    let file = "\u{feff}[pipeline]\r\n\r\nearly_depth\t= true\r\ntarget_types.0 = 'signed'\r\n";
    let folder = Folder::new().with("a.ir", TEXT).with("state.toml", file);
    let module = |options| folder.run(&format!("compile a.ir -o - {options}")).succeeds().stdout;
    assert_eq!(module("--state state.toml"), early.to_bytes());
    assert_eq!(module("--set pipeline.early_depth=false --state state.toml"), plain.to_bytes());
    assert_eq!(module("--set pipeline.target_types.0=signed"), plain.to_bytes());
}

#[test]
fn the_state_file_of_the_manual_is_valid() {
    let manual = include_str!("../../../docs/cli.md");
    let state = manual.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
    Folder::new()
        .with("a.bin", vertex())
        .with("state.toml", state)
        .run("compile a.bin --state state.toml")
        .succeeds();
}

#[test]
fn an_error_in_a_state_file_names_its_place() {
    let folder = Folder::new().with("a.ir", TEXT).with("state.toml", "[pipeline]\n\n  y_negate = 3\n");
    folder.run("compile a.ir --state state.toml").fails(2, "state.toml: line 3, column 3");
    let folder = folder.with("state.toml", "[pipeline]\ry_negate = true\r");
    folder.run("compile a.ir --state state.toml").fails(2, "carriage return");
}
