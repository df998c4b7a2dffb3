//! The reader of Ryujinx's caches, against files that are written here field by field.

use std::io::Write;

use reglaze::ir::{ComponentType, ConstantAddress, ImageFormat, Relation, Stage, TextureType};
use reglaze::{
    AlphaTest, AttributeType, Domain, FeedbackBuffer, GuestState, InputTopology, Launch, TextureState,
};
use reglaze_cli::cache::Cache;
use reglaze_cli::cache::ryujinx::{Files, RyujinxCache};
use reglaze_cli::guest::Role;
use reglaze_testkit::bytes::{image, words};

use crate::support::{compute, fragment, vertex};

fn compress(method: u8, bytes: &[u8]) -> Vec<u8> {
    let mut data = vec![method];
    match method {
        0 => data.write_all(bytes),
        1 => flate2::write::DeflateEncoder::new(&mut data, flate2::Compression::fast()).write_all(bytes),
        _ => brotli::CompressorWriter::new(&mut data, 4096, 4, 22).write_all(bytes),
    }
    .unwrap();
    data
}

fn empty(magic: &[u8; 4], version: u32) -> Files {
    Files { toc: image(32, &[(0, magic), (4, &version.to_le_bytes())]), data: Vec::new() }
}

/// A vertex, a fragment and a compute program, each compressed in another way. Slot 1 starts with its number.
pub fn guest_files() -> Files {
    let mut files = empty(b"TOCG", 0x1_0001);
    for (number, code) in (0..).zip([vertex(), fragment(), compute()]) {
        files.toc.extend(words([files.data.len() as u32, code.len() as u32, 4, 0xabcd]));
        files.data.extend([words([number]), compress(number as u8, &code)].concat());
    }
    files
}

fn record(tag: &[u8; 4], bytes: &[u8]) -> Vec<u8> {
    [tag, &words([bytes.len() as u32])[..], bytes].concat()
}

/// A draw with the first two programs, and a dispatch of the third.
pub fn shared_files() -> Files {
    let graphics: [(usize, &[u8]); 7] = [
        (0, &words([1, 14, 0x200])),
        (14, &[1, 1]),
        (24, &words([1, 0x204, 0.5f32.to_bits()])),
        (36, &[0, 1 | 1 << 6, 4]),
        (68, &[1]),
        (71, &[2]),
        (79, &[1]),
    ];
    let draw = [
        words([0b10_0010, 0, 1, 0b11_1000]),
        vec![0],
        record(b"GFXS", &image(80, &graphics)),
        [&[0b1_0001][..], &words([8, 4]), &[1], &record(b"PGPS", &[0xff; 40])].concat(),
        [&[1, 0][..], &record(b"TFBD", &image(140, &[(0, &words([0, 8, 2])), (12, &[28, 29, 30])]))].concat(),
        [&[1, 0][..], &record(b"TEXK", &words([4, 8, u32::MAX]))].concat(),
        record(b"TEXS", &image(12, &[(4, &words([0x08 | 3 << 7])), (9, &[1])])),
        [&[1, 0][..], &record(b"TEXK", &words([4, 0, 6])), &words([5])].concat(),
        [&[1, 0][..], &record(b"TEXK", &[1]), &words([77])].concat(),
    ];
    let dispatch =
        [words([0, 2, 0]), vec![1], record(b"COMS", &words([8, 4, 2, 0x40, 0x100, 0])), vec![0; 4]];

    let mut files = empty(b"TOCS", 0x1_0002);
    for (method, entry) in [(2, draw.concat()), (1, dispatch.concat())] {
        files.toc.extend(words([files.data.len() as u32, 0]));
        files.data.extend(compress(method, &entry));
    }
    files
}

#[test]
fn programs_alone_take_their_stages_from_their_headers() {
    let cache = RyujinxCache::new(guest_files(), None).unwrap();
    assert_eq!(cache.entries(), 3);
    let programs = [(Stage::Vertex, vertex()), (Stage::Fragment, fragment()), (Stage::Compute, compute())];
    for (number, (stage, code)) in programs.into_iter().enumerate() {
        let [guest] = cache.load(number).unwrap().programs.try_into().unwrap();
        assert_eq!((guest.role, &guest.code), (Role::Stage(stage), &code));
        assert_eq!(guest.state().constant_word(ConstantAddress { slot: 1, offset: 0 }), Some(number as u32));
        assert_eq!(guest.state().constant_word(ConstantAddress { slot: 3, offset: 0 }), None);
    }
}

#[test]
fn pipelines_have_their_state() {
    let cache = RyujinxCache::new(guest_files(), Some(shared_files())).unwrap();
    let (draw, dispatch) = (cache.load(0).unwrap(), cache.load(1).unwrap());
    assert_eq!(
        (cache.entries(), &draw.programs[0].code, &draw.programs[1].code),
        (2, &vertex(), &fragment())
    );

    let state = &draw.state;
    assert!(
        state.early_depth && state.viewport_transform_off && state.negative_depth_range && state.y_negate
    );
    assert_eq!((state.tessellation.domain, state.input_topology), (Domain::Isolines, InputTopology::Lines));
    assert_eq!(state.alpha_test, Some(AlphaTest { relation: Relation::GREATER, reference: 0.5 }));
    assert_eq!(state.attribute_types[1..3], [AttributeType::Signed, AttributeType::UnsignedScaled]);
    assert_eq!((state.target_types[1], state.draw_parameters.len()), (ComponentType::Unsigned, 3));
    assert_eq!(
        state.transform_feedback,
        [FeedbackBuffer { buffer: 0, stream: 0, stride: 8, words: vec![28, 29] }]
    );

    let handle = ConstantAddress { slot: 2, offset: 0x20 }.into();
    let (ty, format) = (Some(TextureType::D2Rect), Some(ImageFormat::Rgba8Sint));
    let mut guest = draw.programs[1].state();
    assert_eq!(guest.texture(&handle), Some(TextureState { ty, component: ComponentType::Signed, format }));
    assert_eq!((guest.constant_buffer_size(6), guest.pool_sizes().samplers), (Some(40), 77));
    assert_eq!(draw.programs[0].state().texture(&handle), None);

    let launch = Launch { workgroup_size: [8, 4, 2], shared_memory_size: 0x100, local_memory_size: 0x40 };
    assert_eq!((dispatch.programs[0].launch, &dispatch.programs[0].code), (Some(launch), &compute()));
}

#[test]
fn cut_data_names_the_file_and_the_entry() {
    let mut guest = guest_files();
    let last = u32::from_le_bytes(guest.toc[64..68].try_into().unwrap());
    guest.data.truncate(last as usize + 10);
    let cache = RyujinxCache::new(guest, Some(shared_files())).unwrap();
    assert!(cache.load(0).is_ok());
    let damage = cache.load(1).unwrap_err();
    assert_eq!((damage.file, damage.offset), (Some("guest.data"), last.into()));
}

#[test]
fn an_unknown_table_of_pipelines_leaves_the_programs() {
    let cache = RyujinxCache::new(guest_files(), Some(empty(b"TOCS", 0x2_0000))).unwrap();
    assert_eq!(cache.entries(), 3);
    assert_eq!(cache.gaps()[0].to_string(), "shared.toc at byte 4: version 2.0 is unknown");
}
