//! Recorded guest state.

use std::fs;

use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::isa::assemble;
use reglaze::frontend::maxwell::module::Module;
use reglaze::ir::{AttributeMask, ConstantAddress, Handle, TextureType};
use reglaze::{Compiler, GuestState, Launch, PoolSizes, Stage, TextureState};

/// A running game, whose every answer can be changed.
#[derive(Clone)]
struct Live {
    stage: Stage,
    code: Vec<u8>,
    address: u32,
    /// The words of every constant buffer.
    constants: Vec<u32>,
    buffer_size: u32,
    slot: u8,
    texture: TextureType,
    pools: PoolSizes,
    launch: Launch,
    passthrough: [u32; 8],
}

impl Live {
    fn new(stage: Stage, code: Vec<u8>) -> Self {
        Self {
            stage,
            code,
            address: 0x1000,
            constants: Vec::new(),
            buffer_size: 0x100,
            slot: 2,
            texture: TextureType::D2,
            pools: PoolSizes::default(),
            launch: Launch::default(),
            passthrough: [!0; 8],
        }
    }

    fn of_module(file: &[u8]) -> Self {
        let module = Module::parse(file).unwrap();
        let live = Self::new(module.stage, module.code.to_vec());
        Self { launch: module.launch.unwrap_or_default(), slot: 0, ..live }
    }

    fn graphics(header: Header, assembly: &str) -> Self {
        Self::new(header.stage().unwrap(), [&header.to_bytes()[..], &assemble(assembly).unwrap()].concat())
    }

    fn fragment(assembly: &str) -> Self {
        Self::graphics(Header::new(Stage::Fragment).with_color_mask(0xf), assembly)
    }
}

#[warn(clippy::missing_trait_methods, reason = "each question needs a test")]
impl GuestState for Live {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        self.code.as_slice().read_code(offset, buffer)
    }

    fn code_address(&mut self) -> Option<u32> {
        Some(self.address)
    }

    fn constant_word(&mut self, address: ConstantAddress) -> Option<u32> {
        self.constants.get(usize::from(address.offset) / 4).copied()
    }

    fn constant_buffer_size(&mut self, _: u8) -> Option<u32> {
        Some(self.buffer_size)
    }

    fn texture_handle_slot(&mut self) -> u8 {
        self.slot
    }

    fn texture(&mut self, _: &Handle) -> Option<TextureState> {
        Some(TextureState { ty: Some(self.texture), ..TextureState::default() })
    }

    fn pool_sizes(&mut self) -> PoolSizes {
        self.pools
    }

    fn launch(&mut self) -> Launch {
        self.launch
    }

    fn passthrough(&mut self) -> AttributeMask {
        AttributeMask::from_words(self.passthrough)
    }
}

const SAMPLE: &str = "TEX R0, R0, 0x8, 2D, 0xf; EXIT";

fn fixture(name: &str) -> Live {
    Live::of_module(&fs::read(format!("tests/fixtures/shaders/{name}.dksh")).unwrap())
}

#[test]
fn every_fixture_replays_to_the_same_shader() {
    let paths = fs::read_dir("tests/fixtures/shaders").unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().unwrap() == "dksh").collect();
    // This one's jump table is not in its module.
    paths.retain(|path| !path.ends_with("algo-bytecode-machine.comp.dksh"));
    assert!(paths.len() > 20);
    let mut compiler = Compiler::new();
    for path in paths {
        let mut live = Live::of_module(&fs::read(&path).unwrap());
        let (shader, recording) = compiler.record(live.stage, &mut live).unwrap();
        assert!(compiler.translate(live.stage, &mut live).unwrap() == shader, "{path:?}");
        assert!(compiler.replay(&recording).unwrap() == shader, "{path:?}");
        assert!(
            recording.holds_for(&mut live) && recording.code() == &live.code[..shader.code_size()],
            "{path:?}"
        );
    }
}

#[test]
fn a_recording_holds_until_an_answer_that_it_needed_changes() {
    type Change = fn(&mut Live);
    let passthrough = Header::new(Stage::Geometry).with_passthrough(true).with_threads_per_primitive(1);
    let handle_array =
        "IPA.PASS R0, a[0x70], RZ; LDC R2, c[0x2][R0+0x20]; TEX.B R0, R0, R2, 0x0, 2D, 0xf; EXIT";
    let switch = "S2R R0, SR_TID.X; IMNMX.U32 R0, R0, 0x1, PT; SHL R0, R0, 0x2; LDC R0, c[0x1][R0]
        BRX R0 -0x38; EXIT; EXIT";
    let switch = Live { constants: vec![0x38, 0x48], ..Live::new(Stage::Compute, assemble(switch).unwrap()) };
    let cases: [(&str, Live, Change); 8] = [
        ("code address", Live::new(Stage::Compute, assemble("JMP 0x1010; EXIT").unwrap()), |live| {
            live.address += 32
        }),
        ("jump table", switch, |live| live.constants[1] = 0x38),
        ("launch", fixture("histogram-83300b.comp"), |live| live.launch.workgroup_size[2] += 1),
        ("handle slot", Live::fragment(SAMPLE), |live| live.slot = 0),
        ("texture", Live::fragment(SAMPLE), |live| live.texture = TextureType::D2Rect),
        ("buffer size", Live::fragment(handle_array), |live| live.buffer_size *= 2),
        ("pools", Live::fragment("IPA.PASS R2, a[0x70], RZ; TEX.B R0, R0, R2, 0x0, 2D, 0xf; EXIT"), |live| {
            live.pools.samplers += 1;
        }),
        ("passthrough", Live::graphics(passthrough, "EXIT"), |live| live.passthrough[1] = 0),
    ];
    let mut compiler = Compiler::new();
    let (_, unconcerned) = compiler.record(Stage::Fragment, &mut Live::fragment("EXIT")).unwrap();
    for (name, mut live, change) in cases {
        let (shader, recording) = compiler.record(live.stage, &mut live).expect(name);
        assert!(recording.holds_for(&mut live) && compiler.replay(&recording).unwrap() == shader, "{name}");
        change(&mut live);
        assert!(!recording.holds_for(&mut live) && !recording.answers().hold_for(&mut live), "{name}");
        assert!(unconcerned.answers().hold_for(&mut live), "{name}");
    }
}

#[test]
fn only_the_code_that_is_reached_counts() {
    let mut live = fixture("surface-760f0d.frag");
    let (shader, recording) = Compiler::new().record(live.stage, &mut live).unwrap();
    let size = shader.code_size();
    for offset in [0, 1024, size - 1] {
        let mut changed = live.clone();
        changed.code[offset] ^= 1;
        assert!(!recording.holds_for(&mut changed), "{offset}");
    }
    live.code.truncate(size);
    live.code.extend([0xee; 64]);
    assert!(recording.holds_for(&mut live));
    live.code.truncate(size - 8);
    assert!(!recording.holds_for(&mut live));
}

#[cfg(feature = "serde")]
mod stored {
    use reglaze::{Error, Recording};
    use serde_json::{Value, from_value, json};

    use super::*;

    fn stored() -> (Recording, Value) {
        let (_, recording) = Compiler::new().record(Stage::Fragment, &mut Live::fragment(SAMPLE)).unwrap();
        let json = serde_json::to_value(&recording).unwrap();
        (recording, json)
    }

    /// Users' caches have this form. A change to it needs a new `Recording::VERSION`.
    #[test]
    fn the_form_is_that_of_version_1() {
        let (recording, json) = stored();
        let word = json!({ "address": { "slot": 2, "offset": 0x20 }, "mask": u32::MAX, "shift": 0 });
        let texture = json!({ "ty": "d2", "component": "float", "format": null });
        let answers = json!({
            "code_address": null,
            "texture_handle_slot": 2,
            "constant_words": [],
            "constant_buffer_sizes": [],
            "textures": [[{ "first": word, "second": null, "fixed": 0 }, texture]],
            "pool_sizes": null,
            "launch": null,
            "passthrough": null,
        });
        assert_eq!(
            json,
            json!({ "version": 1, "stage": "fragment", "code": recording.code(), "answers": answers })
        );
        assert_eq!(from_value::<Recording>(json).unwrap(), recording);
    }

    #[test]
    fn another_version_is_refused() {
        let (_, mut json) = stored();
        json["version"] = json!(2);
        assert!(from_value::<Recording>(json).unwrap_err().to_string().contains("version 2"));
    }

    #[test]
    fn a_missing_answer_is_an_error_and_no_guess() {
        let (_, mut json) = stored();
        json["answers"]["textures"] = json!([]);
        let result = Compiler::new().replay(&from_value(json).unwrap());
        assert_eq!(result, Err(Error::NotRecorded("the state of a texture")));
    }
}
