//! `reglaze info`, `reglaze ir` and `reglaze disasm`.

use reglaze_testkit::fixtures::fixture;
use reglaze_testkit::guest::Guest;
use serde_json::json;

use crate::support::{Folder, compute, fragment, vertex};

#[test]
fn info_has_the_tessellation_fields_at_the_top() {
    let control = "stage tess_control
        %id: u32 = system_value [invocation_id]
        %x: f32 = load_attribute [generic2.y] %id
        store_patch [tess_level_outer1] %x
        store_patch [tess_level_inner0] %x
        store_patch [patch3.z] %x
        return";
    let evaluation = "stage tess_eval
        %v: f32 = load_attribute [tess_coord.y]
        store_attribute [position.x] %v
        return";
    let folder = Folder::new().with("control.ir", control).with("evaluation.ir", evaluation);

    let info = folder.run("info control.ir --json").succeeds().json();
    assert_eq!(info["stores_tess_level_outer"], json!([false, true, false, false]));
    assert_eq!(info["stores_tess_level_inner"], json!([true, false]));
    assert_eq!(info["uses_patches"], json!(Vec::from_iter((0..30).map(|index| index == 3))));
    assert_eq!(info["uses_invocation_id"], true);
    assert_eq!(info["loads"], json!(["generic2.y"]));
    assert_eq!(folder.run("info evaluation.ir --json").json()["loads_tess_coord"], json!([false, true]));
}

#[test]
fn info_shows_features_by_their_dxil_names() {
    let folder = Folder::new().with("a.dksh", &fixture("double-exp-log.comp").file);
    let text = folder.run("info a.dksh --target dxil").succeeds().text();
    assert!(text.contains("EnableDoublePrecision EnableDoubleExtensions"), "{text}");
    assert!(!text.contains("WaveOps") && !text.contains("uses_patches"), "{text}");
}

#[test]
fn info_lists_resources_with_their_bindings() {
    let folder = Folder::new().with("v.bin", vertex()).with("f.bin", fragment());
    let info = folder.run("info v.bin --json").succeeds().json();
    assert_eq!(info["constant_buffers"], json!([{ "slot": 3, "size": 0x14, "indexed": false }]));

    assert!(folder.run("info f.bin").succeeds().text().contains("source=c2[0x20] ty=d2"));
    let info = folder.run("info f.bin --json --separate-samplers --descriptor-set 2").succeeds().json();
    let bound = |resource, number| json!({ "resource": resource, "index": 0, "set": 2, "number": number, "count": 1 });
    assert_eq!(info["bindings"], json!([bound("texture", 0), bound("sampler", 1)]));
}

#[test]
fn guest_state_reaches_the_translation() {
    let state = "[guest]\ntexture_handle_slot = 5\ntextures = [{ offset = 0x20, type = 'd2_rect' }]";
    let folder = Folder::new().with("f.bin", fragment()).with("c.bin", compute()).with("state.toml", state);
    let texture =
        |options| folder.run(&format!("info f.bin {options}")).succeeds().json()["textures"][0].take();

    let (plain, given) = (texture("--json"), texture("--json --state state.toml"));
    assert_eq!(plain["source"]["single"]["first"]["address"], json!({ "slot": 2, "offset": 0x20 }));
    assert_eq!(given["source"]["single"]["first"]["address"], json!({ "slot": 5, "offset": 0x20 }));
    assert_eq!((&plain["ty"], &given["ty"]), (&json!("d2"), &json!("d2_rect")));

    let text = folder.run("ir --compute c.bin --set guest.launch.workgroup_size=[8,4,2]").succeeds().text();
    assert_eq!(text.parse::<reglaze::ir::Program>().unwrap().layout().workgroup_size, [8, 4, 2]);
}

#[test]
fn a_jump_table_comes_from_the_state() {
    let code = "S2R R0, SR_TID.X; IMNMX.U32 R0, R0, 0x1, PT; SHL R0, R0, 0x2; LDC R0, c[0x2][R0+0x40]
        BRX R0 -0x38; EXIT; BAR.SYNC 0x0; EXIT";
    let folder = Folder::new().with("a.bin", Guest::kernel(code).code);
    folder.run("ir --compute a.bin").fails(1, "--state");
    let ir = |words| {
        let set = format!("guest.constants=[{{slot=2,offset=0x40,words={words}}}]");
        folder.run(&format!("ir --compute a.bin --set {set}")).succeeds().text()
    };
    assert!(ir("[0x38,0x48]").contains("barrier") && !ir("[0x38,0x38]").contains("barrier"));
}

#[test]
fn lowered_ir_has_the_pipeline_state_in_it() {
    let folder = Folder::new().with("f.bin", fragment());
    let test = "--set pipeline.alpha_test={relation='LESS',reference=0.25}";
    let ir = |options| folder.run(&format!("ir f.bin {options}{test}")).succeeds().text();
    assert!(ir("--lowered ").contains("0.25") && !ir("").contains("0.25"));
}

#[test]
fn printed_ir_reads_back() {
    let folder = Folder::new().with("a.dksh", &fixture("surface-698d9a.frag").file);
    let text = folder.run("ir a.dksh").succeeds().text();
    let folder = folder.with("a.ir", text);
    assert_eq!(folder.run("info a.ir").succeeds().text(), folder.run("info a.dksh").succeeds().text());
}

#[test]
fn disasm_skips_the_header_if_there_is_one() {
    let folder =
        Folder::new().with("full.bin", vertex()).with("code.ash", &vertex()[0x50..]).with("text", "EXIT");
    let listing = folder.run("disasm full.bin").succeeds().text();
    let first = listing.lines().find(|line| line.contains("/*0008*/")).unwrap();
    assert!(first.contains("MOV R0, c[0x3][0x10]") && listing.contains("EXIT"), "{listing}");
    assert_eq!(folder.run("disasm code.ash").succeeds().text(), listing);
    folder.run("disasm text").fails(1, "not Maxwell code");
}
