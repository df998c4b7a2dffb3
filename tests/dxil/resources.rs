//! Textures, images and memory in every form, and the registers that they take.

use reglaze::backend::dxil::{DxilError, RegisterClass, register_class};
use reglaze::ir::{AtomicOp, TextureType};
use reglaze::{Binding, Bindings, Bound, Compiler, Error, Request, Resource};
use reglaze_testkit::validator::validate_unsigned_dxil;

use super::{Job, Output};

const TYPES: [(TextureType, &str); 11] = [
    (TextureType::D1, "d1"),
    (TextureType::D1Array, "d1_array"),
    (TextureType::D2, "d2"),
    (TextureType::D2Array, "d2_array"),
    (TextureType::D2Rect, "d2_rect"),
    (TextureType::D2Multisample, "d2_multisample"),
    (TextureType::D2MultisampleArray, "d2_multisample_array"),
    (TextureType::D3, "d3"),
    (TextureType::Cube, "cube"),
    (TextureType::CubeArray, "cube_array"),
    (TextureType::Buffer, "buffer"),
];

/// Each source of descriptors, with its index operand.
const SOURCES: [(&str, &str); 4] = [
    ("c0[0x0]", ""),
    ("array 4 stride 8 c0[0x0]", "%u,"),
    ("array 4 stride 8 c0[0x0]", "9,"),
    ("pool 64 16", "%u,"),
];

fn vector_type(scalar: &str, lanes: usize) -> String {
    if lanes == 1 { scalar.into() } else { format!("{scalar}x{lanes}") }
}

/// The lines of a body that keeps every result alive.
#[derive(Default)]
struct Body(Vec<String>);

impl Body {
    fn define(&mut self, ty: &str, instruction: &str) -> String {
        let name = format!("%{}", self.0.len());
        self.0.push(format!("{name}: {ty} = {instruction}"));
        name
    }

    fn splat(&mut self, scalar: &str, lanes: usize, value: &str) -> String {
        match lanes {
            1 => value.into(),
            _ => self
                .define(&vector_type(scalar, lanes), &format!("construct {}", vec![value; lanes].join(", "))),
        }
    }

    fn keep(&mut self, scalar: &str, lanes: usize, instruction: &str) {
        let result = self.define(&vector_type(scalar, lanes), instruction);
        for lane in 0..lanes {
            let mut word = result.clone();
            if lanes > 1 {
                word = self.define(scalar, &format!("extract [{lane}] {word}"));
            }
            if scalar == "f32" {
                word = self.define("u32", &format!("bitcast {word}"));
            }
            self.0.push(format!("store [storage0] {}, {word}", 4 * self.0.len()));
        }
    }

    #[track_caller]
    fn job(self, stage: &str, declarations: &str) -> Job {
        Job::parse(&format!("{stage}; storage0 = c2[0x0]; {declarations}"), &self.0.join("\n"))
    }
}

fn is_cube(ty: TextureType) -> bool {
    matches!(ty, TextureType::Cube | TextureType::CubeArray)
}

fn has_levels(ty: TextureType) -> bool {
    ty != TextureType::Buffer && !ty.is_multisample()
}

/// Samples with each way to pick a level, with and without offsets, then gathers and asks for the level.
fn filter(body: &mut Body, ty: TextureType, scalar: &str, index: &str, compare: &str) {
    let (coords, slope) =
        (body.splat("f32", ty.coordinates(), "%f"), body.splat("f32", ty.dimensions(), "%f"));
    let mut offsets = vec![String::new()];
    if !is_cube(ty) {
        offsets.extend(
            ["-8", "7", "31"]
                .map(|offset| format!(", offset: {}", body.splat("u32", ty.dimensions(), offset))),
        );
    }
    let gradients = format!(", ddx: {slope}, ddy: {slope}");
    let levels = [("", ""), (", lod: %f", ""), (", lod: 0.0", ""), (", bias: %f", ""), (", bias: 99.0", "")];
    for (before, after) in levels.into_iter().chain([("", ", min_lod: %f"), ("", &gradients)]) {
        for offset in &offsets {
            let sample =
                format!("sample [texture0] {index} coords: {coords}{before}{compare}{offset}{after}");
            body.keep(scalar, if compare.is_empty() { 4 } else { 1 }, &sample);
        }
    }
    if ty.dimensions() == 2 {
        offsets.push(format!(", offset: {}", body.splat("u32", 2, "%u")));
    }
    for offset in offsets.iter().filter(|_| ty.dimensions() == 2 || is_cube(ty)) {
        body.keep(scalar, 4, &format!("gather [texture0 2] {index} coords: {coords}{compare}{offset}"));
    }
    body.keep("f32", 2, &format!("texture_lod [texture0] {index} coords: {slope}"));
}

fn fetch_and_query(body: &mut Body, ty: TextureType, scalar: &str, index: &str) {
    let level = if ty == TextureType::Buffer { "" } else { ", lod: %u" };
    if !is_cube(ty) {
        let coords = body.splat("u32", ty.coordinates(), "%u");
        body.keep(scalar, 4, &format!("fetch [texture0] {index} coords: {coords}{level}"));
        if ty != TextureType::Buffer {
            let offset = body.splat("u32", ty.dimensions(), "-20");
            body.keep(
                scalar,
                4,
                &format!("fetch [texture0] {index} coords: {coords}{level}, offset: {offset}"),
            );
        }
    }
    let lone_index = index.trim_end_matches(',');
    let operands = if has_levels(ty) { &format!("{index} lod: %u") } else { lone_index };
    body.keep("u32", ty.size_components(), &format!("texture_size [texture0] {operands}"));
    if ty != TextureType::Buffer {
        body.keep("u32", 1, &format!("texture_levels [texture0] {lone_index}"));
    }
}

#[test]
fn every_way_to_filter_every_texture_is_valid() {
    for ((ty, name), (source, index)) in
        TYPES.into_iter().filter(|ty| has_levels(ty.0)).zip(SOURCES.iter().cycle())
    {
        let kinds =
            [("float", "f32", ""), ("signed", "u32", ""), ("float depth_compare", "f32", ", compare: %f")];
        for (kind, scalar, compare) in &kinds[..if ty == TextureType::D3 { 2 } else { 3 }] {
            let mut body = Body::default();
            filter(&mut body, ty, scalar, index, compare);
            body.job("fragment", &format!("texture0 = {name} {kind} {source}")).emit();
        }
    }
}

#[test]
fn a_gather_takes_any_offset_in_every_model() {
    let mut body = Body::default();
    let coords = body.splat("f32", 2, "%f");
    for offset in ["-32", "31", "%u"] {
        let offset = body.splat("u32", 2, offset);
        body.keep("u32", 4, &format!("gather [texture0] coords: {coords}, offset: {offset}"));
    }
    body.job("vertex", "texture0 = d2 unsigned c0[0x0]").emit_for_each_model();
}

#[test]
fn fetches_and_queries_are_valid_for_every_texture_source_and_model() {
    for (ty, name) in TYPES {
        for ((source, index), (kind, scalar)) in
            SOURCES.into_iter().zip([("float", "f32"), ("unsigned", "u32")].repeat(2))
        {
            let mut body = Body::default();
            fetch_and_query(&mut body, ty, scalar, index);
            // Helper lanes bring in the handles of shader model 6.6.
            body.0.push("%h: bool = is_helper; if %h; demote; end_if".into());
            body.job("fragment", &format!("texture0 = {name} {kind} {source}")).emit_for_each_model();
        }
    }
}

#[test]
fn every_access_to_every_image_is_valid() {
    let kinds =
        ["float", "float rgba8_unorm", "float rg16_snorm", "float r32_float", "signed r32_sint", "unsigned"];
    let images =
        TYPES.into_iter().filter(|ty| !ty.0.is_multisample()).flat_map(|ty| kinds.map(|kind| (ty, kind)));
    for (((ty, name), kind), (source, index)) in images.zip(SOURCES.iter().cycle()) {
        let (mut body, scalar) = (Body::default(), if kind.starts_with("float") { "f32" } else { "u32" });
        let at = format!("{index} coords: {}", body.splat("u32", ty.coordinates().min(3), "%u"));
        let texel = body.splat(scalar, 4, &format!("%{}", &scalar[..1]));
        body.0
            .push(format!("image_store [image0] {at}, {texel}; %h: bool = is_helper; if %h; demote; end_if"));
        body.keep(scalar, 4, &format!("image_load [image0] {at}"));
        body.keep(
            "u32",
            ty.size_components(),
            &format!("image_size [image0] {}", index.trim_end_matches(',')),
        );
        if scalar == "u32" {
            for op in AtomicOp::ALL.map(|op| format!("{op:?}").to_lowercase()) {
                body.keep("u32", 1, &format!("image_atomic [image0 {op}] {at}, %u"));
            }
            body.keep("u32", 1, &format!("image_compare_swap [image0] {at}, %u, 3"));
        }
        let job = body.job("fragment", &format!("image0 = {name} {kind} {source}"));
        assert_eq!([job.emit().model(), job.up_to(0).emit().model()], [6, 0]);
    }
}

#[test]
fn every_access_to_memory_is_valid_at_any_address() {
    let declarations = "local_memory_size 32; shared_memory_size 64";
    for (space, has_wide_atomics) in
        [("local", false), ("shared", false), ("shared", true), ("storage0", true)]
    {
        let mut body = Body::default();
        body.0.push(
            "%w: u64 = uconvert %u; barrier; memory_barrier [workgroup]; memory_barrier [device]".into(),
        );
        for address in ["%u", "0", "30", "0xfffffffe"] {
            for (lanes, width) in [(1, "byte"), (1, "short"), (1, "coherent"), (2, ""), (4, "")] {
                let value = body.splat("u32", lanes, "%u");
                body.0.push(format!("store [{space} {width}] {address}, {value}"));
                body.keep("u32", lanes, &format!("load [{space} {width}] {address}"));
            }
            let widths = [("u32", "%u", space != "local"), ("u64", "%w", has_wide_atomics)];
            for (ty, value, _) in widths.into_iter().filter(|width| width.2) {
                for op in AtomicOp::ALL.map(|op| format!("{op:?}").to_lowercase()) {
                    body.define(ty, &format!("atomic [{space} {op}] {value}, {address}"));
                }
                body.define(ty, &format!("compare_swap [{space}] {value}, {value}, {address}"));
            }
            body.keep("f32", 1, &format!("load_constant_indexed [3] {address}"));
        }
        body.job("compute", declarations).up_to(if has_wide_atomics { 6 } else { 0 }).emit();
    }
}

/// A pixel shader with a resource of every kind.
fn with_every_resource() -> Job {
    let mut body = Body::default();
    body.keep("f32", 4, "sample [texture0] %u, %f");
    body.keep("f32", 4, "fetch [texture1] coords: %u");
    body.keep("u32", 1, "image_atomic [image0] coords: %u, 1");
    body.keep("u32", 1, "draw_value [3]");
    body.job(
        "fragment",
        "texture0 = d1 float array 3 stride 8 c0[0x0]; texture1 = buffer float c0[0x40]; image0 = d1 signed c0[0x48]",
    )
}

struct Placer<F>(F);

impl<F: FnMut(Request) -> Binding> Bindings for Placer<F> {
    fn bind(&mut self, request: Request) -> Binding {
        self.0(request)
    }
}

fn emit_placed(job: &Job, place: impl FnMut(Request) -> Binding) -> Result<Output, Error> {
    let module = Compiler::new().emit(&job.shader, &job.host, &job.state, &mut Placer(place))?;
    Ok(Output { bytes: module.to_bytes(), module })
}

/// The container with a root signature of version 1.0 that has a table for each range.
fn with_root_signature(output: &Output, ranges: &[Bound]) -> Vec<u8> {
    const HEADER_BYTES: u32 = 24;
    let count = ranges.len() as u32;
    let mut signature = vec![1, count, HEADER_BYTES, 0, 0, 0];
    let table_offset = |index| HEADER_BYTES + 12 * count + 28 * index;
    signature.extend((0..count).flat_map(|index| [0, 0, table_offset(index)]));
    for (index, Bound { resource, binding, count }) in (0..).zip(ranges) {
        let class = register_class(*resource) as u32;
        signature.extend([1, table_offset(index) + 8, class, *count, binding.number, binding.set, 0]);
    }
    let mut words = output.module.words.clone();
    let parts = words[7] as usize;
    words[8..][..parts].iter_mut().for_each(|offset| *offset += 4);
    words.insert(8 + parts, 4 * (words.len() as u32 + 1));
    words.extend([u32::from_le_bytes(*b"RTS0"), 4 * signature.len() as u32]);
    words.extend(signature);
    (words[6], words[7]) = (4 * words.len() as u32, parts as u32 + 1);
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn the_binding_table_makes_a_root_signature_that_covers_the_shader_and_has_nothing_spare() {
    let mut next = Binding { set: 1, number: 100 };
    let output = emit_placed(&with_every_resource(), |request| {
        next = Binding { set: next.set * 3 % 7, number: next.number - request.numbers };
        next
    });
    let output = output.unwrap();
    let ranges = &output.module.bindings.entries;
    assert_eq!(ranges.len(), 7);
    assert_eq!(validate_unsigned_dxil(&with_root_signature(&output, ranges)), Ok(()));
    for left_out in 0..ranges.len() {
        let mut fewer = ranges.clone();
        fewer.remove(left_out);
        let message = validate_unsigned_dxil(&with_root_signature(&output, &fewer)).unwrap_err();
        assert!(message.contains("not fully bound in root signature"), "{message}");
    }
}

#[test]
fn classes_have_registers_of_their_own_and_an_overlap_within_one_is_refused() {
    let job = with_every_resource();
    let mut next = [0; 4];
    let by_class = emit_placed(&job, |request| {
        let next = &mut next[register_class(request.resource) as usize];
        Binding { set: 0, number: std::mem::replace(next, *next + request.numbers) }
    });
    assert_eq!(validate_unsigned_dxil(&by_class.unwrap().bytes), Ok(()));

    let mut space = 10;
    let overlapping = emit_placed(&job, |request| {
        space += 1;
        match (register_class(request.resource), request.resource) {
            (_, Resource::TextureBuffer(_)) => Binding { set: 5, number: 2 },
            (RegisterClass::Srv, _) => Binding { set: 5, number: 0 },
            _ => Binding { set: space, number: 0 },
        }
    });
    let conflict = DxilError::RegisterConflict { class: 't', register: 2, space: 5 };
    assert_eq!(overlapping.err(), Some(conflict.into()));
}
