//! Recorded guest state.

use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{AttributeMask, ComponentType, ImageFormat, TextureType};
use reglaze::{Compiler, Error, Launch, PoolSizes, Recording, Shader, Stage, TextureState};
use reglaze_testkit::bytes::words;
use reglaze_testkit::fixtures::{FIXTURES, fixture};
use reglaze_testkit::guest::Guest;
use serde_json::{Value, json};

const SAMPLE: &str = "TEX R0, R0, 0x8, 2D, 0xf";
const SAMPLE_OF_ARRAY: &str =
    "IPA.PASS R4, a[0x70], RZ; LDC R6, c[0x2][R4+0x20]; TEX.B R0, R0, R6, 0x0, 2D, 0xf";
const SAMPLE_OF_POOL: &str = "IPA.PASS R4, a[0x70], RZ; TEX.B R0, R0, R4, 0x0, 2D, 0xf";
/// Takes the first six instructions, and branches to the address in one of the first two constant words.
const SWITCH: &str = "S2R R0, SR_TID.X; IMNMX.U32 R0, R0, 0x1, PT; SHL R0, R0, 0x2; LDC R0, c[0x1][R0]
    BRX R0 -0x38; EXIT";

fn record(guest: &Guest) -> (Shader, Recording) {
    Compiler::new().record(guest.stage, &mut &*guest).unwrap_or_else(|error| panic!("{error} in {guest}"))
}

fn passthrough() -> Guest {
    Guest::graphics(Header::new(Stage::Geometry).with_passthrough(true).with_threads_per_primitive(1), "EXIT")
}

#[test]
fn every_fixture_replays_to_the_same_shader() {
    let mut compiler = Compiler::new();
    for fixture in FIXTURES.iter() {
        let (guest, name) = (&fixture.guest, &fixture.name);
        let (shader, recording) = record(guest);
        assert!(guest.translate(&mut compiler).unwrap() == shader, "{name}");
        assert!(compiler.replay(&recording).unwrap() == shader, "{name}");
        assert!(recording.holds_for(&mut &*guest), "{name}");
        assert!(recording.code() == &guest.code[..shader.code_size()], "{name}");
    }
}

#[test]
fn a_recording_holds_until_an_answer_that_it_needed_changes() {
    type Change = fn(&mut Guest);
    let jump = Guest { code_address: Some(0x1000), ..Guest::kernel("JMP 0x1010; EXIT") };
    let switch = Guest { constants: words([0x38, 0x48]), ..Guest::kernel(&format!("{SWITCH}; EXIT")) };
    let fragment = |body| Guest::fragment(&format!("{body}; EXIT"));
    let cases: [(&str, Guest, Change); 8] = [
        ("code address", jump, |guest| guest.code_address = Some(0x1020)),
        ("jump table", switch, |guest| guest.constants[4] = 0x38),
        ("launch", Guest::kernel("EXIT"), |guest| guest.launch.workgroup_size[2] += 1),
        ("handle slot", fragment(SAMPLE), |guest| guest.texture_handle_slot = 2),
        ("texture", fragment(SAMPLE), |guest| guest.texture = Some(TextureState::default())),
        ("buffer size", fragment(SAMPLE_OF_ARRAY), |guest| guest.constant_buffer_size = Some(0x100)),
        ("pools", fragment(SAMPLE_OF_POOL), |guest| guest.pool_sizes.samplers += 1),
        ("passthrough", passthrough(), |guest| guest.passthrough = AttributeMask::POSITION),
    ];
    let (_, unconcerned) = record(&Guest::fragment("EXIT"));
    for (name, mut guest, change) in cases {
        let (shader, recording) = record(&guest);
        assert!(recording.holds_for(&mut &guest), "{name}");
        assert_eq!(Compiler::new().replay(&recording), Ok(shader), "{name}");
        change(&mut guest);
        assert!(!recording.holds_for(&mut &guest) && !recording.answers().hold_for(&mut &guest), "{name}");
        assert!(unconcerned.answers().hold_for(&mut &guest), "{name}");
    }
}

#[test]
fn only_the_code_that_is_reached_counts() {
    let mut guest = fixture("surface-760f0d.frag").guest.clone();
    let (shader, recording) = record(&guest);
    let size = shader.code_size();
    for offset in [0, 1024, size - 1] {
        let mut changed = guest.clone();
        changed.code[offset] ^= 1;
        assert!(!recording.holds_for(&mut &changed), "{offset}");
    }
    guest.code.truncate(size);
    guest.code.extend([0xee; 64]);
    assert!(recording.holds_for(&mut &guest));
    guest.code.truncate(size - 8);
    assert!(!recording.holds_for(&mut &guest));
}

/// The programs behind the files of version 1, which between them ask every question.
///
/// They have the last variant of each stored enum, whose number in a binary format any insertion would change.
fn stored_programs() -> [(&'static str, Guest); 3] {
    let texture = |ty, component, format| Some(TextureState { ty: Some(ty), component, format });
    let compute = Guest {
        code_address: Some(0x1000),
        constants: words([0x38, 0x48]),
        texture_handle_slot: 2,
        texture: texture(TextureType::Buffer, ComponentType::Float, Some(ImageFormat::Rg11B10Float)),
        launch: Launch { workgroup_size: [8, 4, 2], shared_memory_size: 0x100, local_memory_size: 0x40 },
        ..Guest::kernel(&format!("{SWITCH}; JMP 0x1050; SUST.P.1D_BUFFER [R0], R4, 0x8; EXIT"))
    };
    let fragment = Guest {
        constant_buffer_size: Some(0x100),
        texture: texture(TextureType::D2, ComponentType::Unsigned, None),
        pool_sizes: PoolSizes { textures: 300, samplers: 20, shared_index: true },
        ..Guest::fragment(&format!("{SAMPLE_OF_ARRAY}; {SAMPLE_OF_POOL}; EXIT"))
    };
    let geometry = Guest { passthrough: AttributeMask::POSITION, ..passthrough() };
    [("compute", compute), ("fragment", fragment), ("geometry", geometry)]
}

fn stored(name: &str) -> Value {
    let path = format!("{}/tests/fixtures/recordings/version-1/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Users' caches hold such files. A change of their form needs a new `Recording::VERSION`.
#[test]
fn stored_recordings_of_version_1_still_replay() {
    for (name, guest) in stored_programs() {
        let recording: Recording = serde_json::from_value(stored(name)).unwrap();
        assert!(recording.holds_for(&mut &guest), "{name}");
        assert_eq!(Compiler::new().replay(&recording), Ok(record(&guest).0), "{name}");
        assert_eq!(json!(recording), stored(name));
    }
}

#[test]
fn another_version_is_refused() {
    let mut json = stored("fragment");
    json["version"] = json!(2);
    assert!(serde_json::from_value::<Recording>(json).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn a_missing_answer_is_an_error_and_no_guess() {
    let mut json = stored("fragment");
    json["answers"]["textures"] = json!([]);
    let result = Compiler::new().replay(&serde_json::from_value(json).unwrap());
    assert_eq!(result, Err(Error::NotRecorded("the state of a texture")));
}
