//! `reglaze-replay` as a user runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use reglaze_testkit::validator::validate_dxil;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::fixtures;

fn replay(command: &str, set: &Path) -> Command {
    let mut replay = Command::new(env!("CARGO_BIN_EXE_reglaze-replay"));
    replay.arg(command).arg(set);
    replay
}

/// The exit status, and the lines that were printed.
fn outcome(output: std::io::Result<Output>) -> (i32, Vec<String>) {
    let Output { status, stdout, stderr } = output.unwrap();
    let text = String::from_utf8([stdout, stderr].concat()).unwrap();
    (status.code().unwrap(), text.lines().map(String::from).collect())
}

fn fixture(name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixtures().join(format!("cases/{name}.json"))).unwrap()).unwrap()
}

/// A set with the fixtures' shaders and these files as its cases.
fn set_of(cases: &[String]) -> TempDir {
    let set = TempDir::new().unwrap();
    std::os::unix::fs::symlink(fixtures().join("shaders"), set.path().join("shaders")).unwrap();
    fs::create_dir(set.path().join("cases")).unwrap();
    for (index, case) in cases.iter().enumerate() {
        fs::write(set.path().join(format!("cases/{index:02}.json")), case).unwrap();
    }
    set
}

/// A fixture with its first step of kind `op` changed.
fn changed(name: &str, op: &str, change: impl FnOnce(&mut Value)) -> String {
    let mut case = fixture(name);
    change(case["steps"].as_array_mut().unwrap().iter_mut().find(|step| step["op"] == op).unwrap());
    case.to_string()
}

#[track_caller]
fn check_fixtures(arguments: &[&str]) {
    let (status, lines) = outcome(replay("run", &fixtures()).args(arguments).output());
    assert_eq!(status, 0, "{lines:#?}");
    assert_eq!(lines.last().unwrap(), &format!("{} passed, 0 failed", lines.len() - 1));
}

#[test]
fn the_fixtures_pass_as_spirv() {
    check_fixtures(&["--validate"]);
}

#[test]
#[cfg_attr(not(feature = "run-dxil"), ignore = "needs `--features run-dxil`")]
fn the_fixtures_pass_as_dxil() {
    check_fixtures(&["--target", "dxil"]);
}

#[test]
fn the_graphics_fixtures_pass_with_only_the_baselines_features() {
    check_fixtures(&["--validate", "--preset", "baseline", "phong", "geometry/", "tessellation/"]);
}

#[test]
fn the_interpreter_runs_a_kernel() {
    check_fixtures(&["--target", "interpreter", "irreducible"]);
}

#[test]
fn a_wrong_result_or_a_broken_case_fails_with_its_cause() {
    let (kernel, picture) = ("cuda/flow/irreducible-duff", "post/tonemap-simple");
    let cases = [
        (changed(kernel, "expect_memory", |step| step["values"][1] = json!(123456)), "value 1 at"),
        (changed(kernel, "expect_memory", |step| step["address"] = json!(8)), "no memory is at 0x8"),
        (changed(kernel, "memory", |step| step["hex"] = json!("0g")), "is no case"),
        (changed(picture, "expect_pixels", |step| step["color"][3] = json!(-1)), "pixel ("),
        (changed(picture, "expect_pixels", |step| step["rect"][0] = json!(u32::MAX)), "leaves the target"),
        (changed(picture, "texture", |step| step["size"][0] = json!(0)), "the device has no image"),
        (changed(picture, "texture", |step| step["levels"][0] = json!("00")), "level 0 has 1 bytes"),
        (changed(picture, "draw", |step| step["topology"] = json!("patches")), "both tessellation stages"),
        (changed(picture, "draw", |step| step["blend"] = json!(true)), "unknown field `blend`"),
        ("{".into(), "is no case"),
    ];
    let windows_text = format!("\u{feff}{:#}", fixture(kernel)).replace('\n', "\r\n");
    let files: Vec<_> = cases.iter().map(|case| case.0.clone()).chain([windows_text]).collect();
    let (status, lines) = outcome(replay("run", set_of(&files).path()).output());
    for ((_, cause), line) in cases.iter().zip(&lines) {
        assert!(line.starts_with("FAIL ") && line.contains(cause), "{line} should name {cause}");
    }
    assert_eq!((status, lines.last().unwrap().as_str()), (1, "1 passed, 10 failed"));
}

/// A set whose first case never ends, since its shader is a pipe. The path of that pipe comes second.
fn set_with_stuck_case(others: &[String]) -> (TempDir, PathBuf) {
    let stuck = json!({"version": 1, "name": "stuck", "shaders": {"compute": "pipe"}, "steps": []});
    let set = set_of(&[&[stuck.to_string()], others].concat());
    let pipe = set.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    (set, pipe)
}

fn child_of(parent: u32) -> String {
    let child = |entry: fs::DirEntry| {
        let status = fs::read_to_string(entry.path().join("status")).ok()?;
        status.contains(&format!("\nPPid:\t{parent}\n")).then(|| entry.file_name().into_string().unwrap())
    };
    fs::read_dir("/proc").unwrap().flatten().find_map(child).unwrap()
}

#[test]
fn a_crash_fails_its_own_case_only() {
    let (set, pipe) = set_with_stuck_case(&[fixture("cuda/flow/irreducible-duff").to_string()]);
    let supervisor = replay("run", set.path()).args(["--jobs", "1"]).stdout(Stdio::piped()).spawn().unwrap();
    // This returns once the worker is in the case.
    let _writer = fs::File::create(pipe).unwrap();
    assert!(
        Command::new("sh")
            .args(["-c", "kill -KILL $0", &child_of(supervisor.id())])
            .status()
            .unwrap()
            .success()
    );
    let (status, lines) = outcome(supervisor.wait_with_output());
    assert!(lines[0].starts_with("FAIL stuck: the driver crashed"), "{lines:?}");
    assert_eq!((status, lines[2].as_str()), (1, "1 passed, 1 failed"));
}

#[test]
fn a_case_that_hangs_fails() {
    let (set, _) = set_with_stuck_case(&[]);
    let (status, lines) = outcome(replay("run", set.path()).args(["--timeout", "1"]).output());
    assert_eq!((status, lines[0].as_str()), (1, "FAIL stuck: no result after 1 s"));
}

#[test]
fn a_saved_picture_has_row_zero_at_the_bottom() {
    let mut case = fixture("post/tonemap-simple");
    case["name"] = json!("../a/b");
    let set = set_of(&[case.to_string()]);
    let folder = set.path().join("pictures");
    assert_eq!(outcome(replay("run", set.path()).arg("--png").arg(&folder).output()).0, 0);

    let file = std::io::Cursor::new(fs::read(folder.join("..-a-b.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut rgb).unwrap();
    let probes = case["steps"].as_array().unwrap().iter().filter(|step| step["op"] == "expect_pixels");
    assert!(probes.clone().count() > 10);
    for probe in probes {
        let [x, y] = [0, 1].map(|index| probe["rect"][index].as_u64().unwrap() as u32);
        let green = f64::from(rgb[3 * ((frame.height - 1 - y) * frame.width + x) as usize + 1]) / 255.0;
        assert!(
            (green - probe["color"][1].as_f64().unwrap()).abs()
                <= probe["tolerance"].as_f64().unwrap() + 1e-6
        );
    }
}

#[test]
fn emit_writes_a_module_for_each_shader() {
    let out = TempDir::new().unwrap();
    for target in ["spirv", "dxil"] {
        let (status, lines) =
            outcome(replay("emit", &fixtures()).arg(out.path()).args(["land-", "--target", target]).output());
        assert_eq!((status, lines), (0, vec!["4 emitted, 0 failed".into()]));
    }
    assert_eq!(fs::read_dir(out.path()).unwrap().count(), 8);
    validate_dxil(&fs::read(out.path().join("land-649e1a.tesc.dxil")).unwrap()).unwrap();
    assert!(fs::read(out.path().join("land-649e1a.tesc.spv")).unwrap().starts_with(&[3, 2, 0x23, 7]));
}

#[test]
fn bench_prints_a_row_for_each_shader_and_a_cause_for_a_broken_one() {
    let set = TempDir::new().unwrap();
    let shaders = set.path().join("shaders");
    fs::create_dir(&shaders).unwrap();
    fs::copy(fixtures().join("shaders/fullscreen-30edb5.vert.dksh"), shaders.join("a.vert.dksh")).unwrap();
    fs::write(shaders.join("b.vert.dksh"), "DKSH").unwrap();
    assert_eq!(outcome(replay("emit", set.path()).arg(set.path()).output()).0, 1);

    let (_, lines) = outcome(replay("bench", set.path()).args(["--runs", "2"]).output());
    let rows: Vec<Vec<_>> = lines.iter().map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows[0], ["shader", "status", "instructions", "total_us", "front_us", "back_us", "bytes"]);
    let bytes = fs::metadata(set.path().join("a.vert.spv")).unwrap().len().to_string();
    assert_eq!([rows[1][0], rows[1][1], rows[1][6]], ["a.vert.dksh", "ok", &bytes]);
    assert!(rows[2][1].contains("outside the file") && rows[2].len() == 7, "{:?}", rows[2]);
}

#[test]
fn nothing_to_do_is_an_error() {
    for (command, arguments) in
        [("run", ["no such case"].as_slice()), ("bench", &["no such shader"]), ("run", &["--preset", "none"])]
    {
        assert_eq!(outcome(replay(command, &fixtures()).args(arguments).output()).0, 2);
    }
    assert_eq!(outcome(replay("run", &fixtures().join("missing")).output()).0, 2);
}
