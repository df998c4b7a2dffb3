//! The reader of yuzu's caches, against files that are written field by field.

use std::io::Cursor;

use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{Attribute, ComponentType, ConstantAddress, ImageFormat, Relation, Stage, TextureType};
use reglaze::{
    AlphaTest, AttributeType, Domain, DrawParameter, FeedbackBuffer, GuestState, InputTopology, Launch,
    Spacing, Tessellation, TextureState,
};
use reglaze_cli::cache::Cache;
use reglaze_cli::cache::yuzu::YuzuCache;
use reglaze_cli::guest::{Pipeline, Role};
use reglaze_testkit::bytes::words;
use reglaze_testkit::guest::Guest;
use reglaze_testkit::yuzu::*;

use crate::support::{compute, fragment, vertex};

fn load_all(file: Vec<u8>) -> Vec<Pipeline> {
    let cache = YuzuCache::new(Cursor::new(file)).unwrap();
    assert_eq!(cache.gaps(), []);
    (0..cache.entries()).map(|entry| cache.load(entry).unwrap()).collect()
}

fn load_with_key(version: u32, key: &[u8]) -> Pipeline {
    let entry = entry(&[environment(VERTEX, &vertex(), Answers::default())], key);
    let mut pipelines = load_all(file(version, &[entry.clone(), entry]));
    assert_eq!(pipelines.len(), 2);
    pipelines.remove(1)
}

#[test]
fn reads_programs_and_their_answers() {
    let answers = || Answers {
        types: vec![[0x77, 8]],
        formats: vec![[0x77, 3]],
        constants: vec![[0x20, 2, 0x77]],
        replacements: vec![[0x640, 0, 1]],
    };
    let geometry = environment(
        GEOMETRY,
        &Guest::graphics(Header::new(Stage::Geometry), "EXIT").code,
        Answers::default(),
    );
    let graphics = entry(&[geometry, environment(FRAGMENT, &fragment(), answers())], &key(KEY_SIZE, &[]));
    let entries = [graphics, plain_entry(&[(COMPUTE, compute())])];
    let [graphics, dispatch] = load_all(file(11, &entries)).try_into().unwrap();

    let handle = ConstantAddress { slot: 2, offset: 0x20 }.into();
    let (ty, format) = (Some(TextureType::D2Rect), Some(ImageFormat::Rgba8Uint));
    let guest = &graphics.programs[1];
    assert_eq!(
        (guest.role, &guest.code, guest.code_address),
        (Role::Stage(Stage::Fragment), &fragment(), Some(START))
    );
    assert_eq!(
        guest.state().texture(&handle),
        Some(TextureState { ty, component: ComponentType::Unsigned, format })
    );
    assert_eq!(guest.state().texture(&ConstantAddress { slot: 2, offset: 0x28 }.into()), None);
    assert_eq!(graphics.programs[0].state().passthrough(), [Attribute::Position(0)].into_iter().collect());
    let replaced = (ConstantAddress { slot: 0, offset: 0x640 }, DrawParameter::BaseVertex);
    assert_eq!(graphics.state.draw_parameters[..], [replaced]);
    let launch = Launch { workgroup_size: [8, 4, 2], shared_memory_size: 0x100, local_memory_size: 0x40 };
    assert_eq!(dispatch.programs[0].launch, Some(launch));

    // Version 10 numbers formats in another way.
    let old = load_all(file(10, &entries)).remove(0);
    assert_eq!(
        old.programs[1].state().texture(&handle),
        Some(TextureState { ty, ..TextureState::default() })
    );
}

#[test]
fn reads_the_state_of_every_key_layout() {
    for (version, size, shift) in [(10, 1032, 0), (11, 1032, 0), (14, 1048, 0), (18, 1056, 8), (18, 1032, 0)]
    {
        let flags = 1 << 6 | 1 << 7 | 2 << 10 | 1 << 12 | 3 << 15;
        let fields: [(usize, &[u8]); 6] = [
            (0, &words([flags, 4 << 1 | 1 << 4 | 1 << 11])),
            (8, &[0xd5, 0xd9, 0xd8]),
            (16 + shift, &words([0.25f32.to_bits(), 3f32.to_bits()])),
            (104 + shift, &words([1 | 7 << 20, 1 | 3 << 20, 1 | 5 << 20, 4 << 20])),
            (424 + 12 + shift, &words([1, 2, 16])),
            (424 + 48 + 128 + shift, &[28, 32, 33]),
        ];
        let state = load_with_key(version, &key(size, &fields)).state;

        assert!(
            state.negative_depth_range
                && state.early_depth
                && state.y_negate
                && !state.viewport_transform_off
        );
        let Tessellation { domain, spacing, .. } = state.tessellation;
        assert_eq!((domain, spacing, state.patch_vertices), (Domain::Quads, Spacing::FractionalOdd, 4));
        assert_eq!((state.input_topology, state.point_size), (InputTopology::Points, Some(3.0)));
        assert_eq!(state.alpha_test, Some(AlphaTest { relation: Relation::GREATER, reference: 0.25 }));
        assert_eq!(
            state.target_types[..3],
            [ComponentType::Float, ComponentType::Unsigned, ComponentType::Signed]
        );
        use AttributeType::*;
        assert_eq!(state.attribute_types[..4], [Float, Signed, UnsignedScaled, Disabled]);
        assert_eq!(
            state.transform_feedback,
            [FeedbackBuffer { buffer: 1, stream: 1, stride: 16, words: vec![28, 32] }]
        );
    }
}

#[test]
fn ignores_state_that_a_flag_turns_off() {
    let stale = [0xff; 100];
    let fields: [(usize, &[u8]); 4] =
        [(0, &words([1 << 5 | 4 << 24, 7 << 1])), (16, &stale), (56, &[0b00_11_10_01]), (424, &stale)];
    let state = load_with_key(11, &key(KEY_SIZE, &fields)).state;
    use AttributeType::*;
    assert_eq!(state.attribute_types[..4], [Float, Signed, Unsigned, Disabled]);
    assert_eq!((state.alpha_test, state.point_size, state.transform_feedback), (None, None, vec![]));
}

#[test]
fn reads_the_key_of_opengl() {
    let fields: [(usize, &[u8]); 3] = [(0, &[1 | 1 << 2]), (16, &words([0, 1, 4])), (64, &[31])];
    let state = load_with_key(10, &key(624, &fields)).state;
    assert_eq!(state.input_topology, InputTopology::Lines);
    assert_eq!(
        state.transform_feedback,
        [FeedbackBuffer { buffer: 0, stream: 0, stride: 4, words: vec![31] }]
    );
}

fn three_entries() -> [Vec<u8>; 3] {
    let graphics = plain_entry(&[(VERTEX, vertex()), (FRAGMENT, fragment())]);
    [plain_entry(&[(COMPUTE, compute())]), graphics.clone(), graphics]
}

#[test]
fn a_cut_file_gives_its_whole_entries_and_the_place_of_the_cut() {
    let entries = three_entries();
    let file = file(11, &entries);
    let ends = [0, 1, 2, 3].map(|count| 12 + entries[..count].concat().len());
    // Cut here, the file is a whole cache of OpenGL, whose keys are shorter.
    let ambiguous = ends[2] - (KEY_SIZE - 624);
    for length in (0..file.len()).filter(|&length| length != ambiguous) {
        let cache = YuzuCache::new(Cursor::new(&file[..length]));
        let Some(whole) = ends.iter().rposition(|&end| end <= length) else {
            assert!(cache.is_err());
            continue;
        };
        let cache = cache.unwrap();
        let gaps: Vec<_> = cache.gaps().iter().map(|gap| gap.offset as usize).collect();
        let expected = Vec::from_iter((ends[whole] != length).then_some(ends[whole]));
        assert_eq!((cache.entries(), gaps), (whole, expected), "cut at {length}");
    }
}

#[test]
fn damage_to_one_entry_spares_the_others() {
    let entries = three_entries();
    let (start, size) = (12 + entries[0].len(), entries[1].len());
    for offset in start..start + size {
        let mut file = file(11, &entries);
        file[offset] ^= 0x81;
        let cache = YuzuCache::new(Cursor::new(file)).unwrap();
        let pipelines: Vec<_> = (0..cache.entries()).filter_map(|entry| cache.load(entry).ok()).collect();
        assert_eq!(pipelines[0].programs[0].code, compute(), "byte {offset}");
        assert_eq!(pipelines.last().unwrap().programs[1].code, fragment(), "byte {offset}");
        assert!(pipelines.len() == 3 || !cache.gaps().is_empty(), "byte {offset}");
    }
}
