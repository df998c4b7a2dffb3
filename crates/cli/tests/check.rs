//! `reglaze check`.

use reglaze_testkit::fixtures::{FIXTURES, fixture};
use reglaze_testkit::guest::Guest;
use reglaze_testkit::validator::validate_dxil;
use reglaze_testkit::yuzu::{COMPUTE, FRAGMENT, GEOMETRY, VERTEX, VERTEX_A, file, plain_entry};
use serde_json::{Value, json};

use crate::ryujinx::{guest_files, shared_files};
use crate::support::{Folder, compute, fragment, invalid, vertex};

fn counts(report: &Value) -> [u64; 3] {
    ["pipelines", "stages", "failed"].map(|key| report[key].as_u64().unwrap())
}

fn entries() -> [Vec<u8>; 3] {
    [
        plain_entry(&[(VERTEX, vertex()), (FRAGMENT, fragment())]),
        plain_entry(&[(COMPUTE, compute())]),
        plain_entry(&[(VERTEX_A, vertex()), (VERTEX, Guest::vertex("EXIT").code), (FRAGMENT, fragment())]),
    ]
}

#[test]
fn compiles_a_cache_and_leaves_it_alone() {
    let cache = file(11, &entries());
    let folder = Folder::new()
        .with("shader/0100/vulkan.bin", &cache)
        .with("shader/0100/vulkan_pipelines.bin", [0; 99]);
    let report = folder.run("check shader --json --target dxil --out-dir out").succeeds().json();
    assert_eq!(counts(&report), [3, 6, 0]);
    assert_eq!(report["stages_by_kind"], json!({ "comp": 1, "frag": 2, "vert": 2, "verta": 1 }));
    // The cache says nothing of the fragment programs' texture.
    assert_eq!(report["assumed"], 2);

    let names = ["00000.frag", "00000.vert", "00001.comp", "00002.frag", "00002.vert"];
    assert_eq!(folder.list("out"), names.map(|name| format!("0100/vulkan/{name}.dxil")));
    for name in folder.list("out") {
        validate_dxil(&folder.read(&format!("out/{name}"))).unwrap();
    }
    // The second vertex program adds nothing to the first.
    let [alone, merged] =
        ["00000", "00002"].map(|entry| folder.read(&format!("out/0100/vulkan/{entry}.vert.dxil")));
    assert!(alone == merged);
    assert_eq!((folder.list("shader").len(), folder.read("shader/0100/vulkan.bin")), (2, cache));
}

#[test]
fn compiles_the_fixtures_for_both_targets() {
    let mut folder = Folder::new().with("in/notes.txt", "no shader");
    for fixture in FIXTURES.iter() {
        folder = folder.with(&format!("in/{}", fixture.name), &fixture.file);
    }
    let count = FIXTURES.len() as u64;
    for target in ["spirv", "dxil"] {
        let report = folder.run(&format!("check in --json --target {target}")).json();
        // One kernel has a jump table that its module does not hold.
        assert_eq!(counts(&report), [count, count, 1], "{report:#}");
        assert_eq!(
            report["failures"][0]["cause"],
            "the guest state does not give the table of an indirect branch"
        );
        assert_eq!(report["slowest"][0]["microseconds"], report["shader_microseconds"]["max"]);
    }
}

#[test]
fn the_output_does_not_depend_on_the_threads() {
    let folder = Folder::new().with("vulkan.bin", file(10, &vec![entries().concat(); 20]));
    let outputs = [1, 4].map(|jobs| {
        let report =
            folder.run(&format!("check vulkan.bin --json -j {jobs} --out-dir {jobs}")).succeeds().json();
        assert_eq!((counts(&report), &report["threads"]), ([60, 120, 0], &json!(jobs)));
        Vec::from_iter(
            folder.list(&jobs.to_string()).iter().map(|name| folder.read(&format!("{jobs}/{name}"))),
        )
    });
    assert!(outputs[0].len() == 100 && outputs[0] == outputs[1]);
}

#[test]
fn groups_failures_by_cause() {
    let endless = |assembly| Guest::kernel(assembly).code;
    let mut bad_fragment = fragment();
    bad_fragment[0x58..0x60].fill(0xff);
    let entries = [
        plain_entry(&[(COMPUTE, invalid())]),
        plain_entry(&[(COMPUTE, endless("NOP; NOP; NOP"))]),
        plain_entry(&[(VERTEX, vertex()), (FRAGMENT, bad_fragment)]),
        plain_entry(&[(COMPUTE, endless("NOP; NOP; NOP; NOP; NOP; NOP"))]),
        plain_entry(&[(COMPUTE, invalid())]),
    ];
    let folder = Folder::new().with("a.bin", file(11, &entries));
    let run = folder.run("check a.bin --json");
    assert_eq!(run.status, 1);
    let report = run.json();
    assert_eq!(counts(&report), [5, 6, 5]);
    let groups =
        report["failures"].as_array().unwrap().iter().map(|group| json!([group["count"], group["cause"]]));
    assert_eq!(
        Value::from_iter(groups),
        json!([[3, "unknown opcode"], [2, "the code ends before the program does"]])
    );
    assert_eq!(report["failures"][0]["examples"][1]["shader"], "a.bin #2 frag");

    let text = folder.run("check a.bin").text();
    assert!(text.contains("passed     1 (16.66%)") && text.contains("3  unknown opcode"), "{text}");
}

#[test]
fn blames_the_stage_that_the_host_can_t_take() {
    let geometry = fixture("particle-6cc2c5.geom").guest.code.clone();
    let entry = plain_entry(&[(VERTEX, vertex()), (GEOMETRY, geometry), (FRAGMENT, fragment())]);
    let report =
        Folder::new().with("a.bin", file(11, &[entry])).run("check a.bin --json --disable geometry").json();
    assert_eq!(counts(&report), [1, 3, 1]);
    assert_eq!(report["failures"][0]["examples"][0]["shader"], "a.bin #0 geom");
}

#[test]
fn a_cut_cache_gives_what_can_be_read() {
    let (entries, cache) = (entries(), file(11, &entries()));
    let folder = Folder::new().with("vulkan.bin", &cache[..cache.len() - 5]);
    let run = folder.run("check vulkan.bin --json");
    assert_eq!(run.status, 1);
    let (report, offset) = (run.json(), cache.len() - entries[2].len());
    assert_eq!((counts(&report), &report["damage"][0]["offset"]), ([2, 3, 0], &json!(offset)));
    assert!(folder.run("check .").text().contains(&format!("at byte {offset}: the data is cut short")));
}

#[test]
fn a_cache_that_can_t_be_read_does_not_stop_the_others() {
    let folder = Folder::new()
        .with("a/vulkan.bin", file(5, &entries()))
        .with("b/vulkan.bin", "")
        .with("c/vulkan.bin", file(11, &entries()))
        .with("d/broken.dksh", "DKSH");
    let report = folder.run("check a b c d c/vulkan.bin --json --out-dir out").json();
    assert_eq!(counts(&report), [4, 7, 1]);
    assert!(report["damage"][0]["cause"].as_str().unwrap().contains("version 5"));
    assert_eq!(report["damage"][1]["cause"], "the data is cut short");
    assert_eq!(folder.list("out")[0], "vulkan-3/00000.frag.spv");
}

#[test]
fn reads_the_cache_of_ryujinx_by_its_folder_or_any_file() {
    let (guest, shared) = (guest_files(), shared_files());
    let folder = Folder::new().with("cache/GUEST.TOC", guest.toc).with("cache/guest.data", guest.data);
    for paths in ["cache", "cache/GUEST.TOC", "cache/guest.data", "cache/GUEST.TOC cache/guest.data"] {
        assert_eq!(counts(&folder.run(&format!("check --json {paths}")).succeeds().json()), [3, 3, 0]);
    }
    let folder = folder.with("cache/shared.toc", shared.toc).with("cache/shared.data", shared.data);
    assert_eq!(counts(&folder.run("check --json cache").json())[..2], [2, 3]);
}

#[test]
fn reads_dumps_once_each() {
    let folder = Folder::new()
        .with("Dumps01/Full/Shader0001.bin", vertex())
        .with("Dumps01/Code/Shader0001.bin", &vertex()[0x50..])
        .with("Dumps01/Full/Shader0002.bin", compute())
        .with("Dumps01/Code/Shader0002.bin", compute())
        .with("yuzu/0123_CS_4567.ash", compute())
        .with("yuzu/0123_VB_4567.ash", &vertex()[0x50..]);
    let report = folder.run("check . --json").succeeds().json();
    assert_eq!(report["stages_by_kind"], json!({ "comp": 2, "vert": 1 }));
    assert_eq!(report["skipped"], 1);
}

#[test]
fn nothing_to_check_is_a_wrong_call() {
    let folder = Folder::new().with("notes/a.txt", "").with("new.bin", file(11, &[]));
    folder.run("check missing").fails(2, "missing");
    folder.run("check notes").fails(2, "no shader");
    assert_eq!(counts(&folder.run("check new.bin --json").succeeds().json()), [0, 0, 0]);
}
