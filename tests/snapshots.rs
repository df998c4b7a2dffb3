//! What each pass makes of a small program. `UPDATE_EXPECT=1` rewrites the files in `tests/snapshots`.
//!
//! A snapshot shows a change to a reviewer. That the result is right is for the executed tests to say.

use expect_test::expect_file;
use reglaze::ir::{Attribute, ConstantAddress, Program, Relation};
use reglaze::{
    AlphaTest, Approximations, AttributeType, Capabilities, Compiler, DrawParameter, Host, Info, Linkage,
    PipelineState, Quirks, Varyings,
};

const KERNEL: &str =
    "stage compute\nworkgroup_size 32 1 1\nstorage0 = c0[0x310]\n%word: u32 = load [storage0] 0\n";
const FRAGMENT: &str =
    "stage fragment\n%input: f32 = load_attribute [generic0.x]\n%word: u32 = bitcast %input\n";
const VERTEX: &str = "stage vertex\n%input: f32 = load_attribute [generic0.x]\n%word: u32 = bitcast %input\n";
const POINTER: &str = "%row: f32x4 = constant_row [c0[0x310]]
    %a: f32 = load_constant [c0[0x310]] %row
    %b: f32 = load_constant [c0[0x314]] %row
    %low: u32 = bitcast %a
    %high: u32 = bitcast %b\n";
const DOUBLE: &str = "%double: f64 = unsigned_to_float %word
    %words: u32x2 = bitcast %double
    store [storage0] 0, %words";

/// What a program is fitted to.
#[derive(Default)]
struct Setting {
    host: Host,
    state: PipelineState,
    linkage: Linkage,
}

fn parse(parts: &[&str]) -> Program {
    (parts.concat() + "\nreturn").parse().unwrap_or_else(|error| panic!("{error}"))
}

fn compare(name: &str, before: &impl std::fmt::Display, after: &impl std::fmt::Display) {
    assert_ne!(before.to_string(), after.to_string(), "{name} changes nothing");
    expect_file![format!("snapshots/{name}.txt")].assert_eq(&format!("{before}\n; becomes\n\n{after}"));
}

/// A pass that runs after translation.
fn translation(name: &str, parts: &[&str]) {
    let before = parse(parts);
    compare(name, &before, Compiler::new().import(&before).unwrap().program());
}

/// A pass that runs before emitting, once `change` has made it needed.
fn lowering(name: &str, change: impl FnOnce(&mut Setting), parts: &[&str]) {
    let (mut compiler, mut setting) = (Compiler::new(), Setting::default());
    change(&mut setting);
    let shader = compiler.import(&parse(parts)).unwrap();
    let after = compiler.lower(&shader, &setting.host, &setting.state, &setting.linkage).unwrap();
    compare(name, shader.program(), &after);
}

fn without(capabilities: Capabilities) -> impl FnOnce(&mut Setting) {
    move |setting| setting.host.capabilities -= capabilities
}

fn with(quirks: Quirks) -> impl FnOnce(&mut Setting) {
    move |setting| setting.host.quirks |= quirks
}

fn subgroups_of(lanes: u32) -> impl FnOnce(&mut Setting) {
    move |Setting { host, .. }| (host.min_subgroup_size, host.max_subgroup_size) = (lanes, lanes)
}

#[test]
fn folding() {
    let body = "%a: u32 = iadd %word, 3
        %b: u32 = isub %a, 1
        %big: bool = ucompare [greater] %b, 9
        %mask: u32 = select %big, -1, 0
        %c: u32 = and %mask, %word
        store [storage0] 0, %c";
    translation("folding", &[KERNEL, body]);
}

#[test]
fn dead_code() {
    let body = "storage1 = c0[0x320]
        %unused: u32 = load [storage1] 0
        loop
            %dead: u32 = loop_phi %unused, %next
            %next: u32 = imul %dead, %word
            %flag: u32 = load [storage0 coherent] 4
            %done: bool = ucompare [equal] %flag, %word
            break %done
        latch
        end_loop";
    translation("dead_code", &[KERNEL, body]);
}

#[test]
fn collect_shader_info() {
    let program = parse(&["stage tess_control
        output_vertices 3
        %id: u32 = system_value [invocation_id]
        %x: f32 = load_attribute [position.x] %id
        %dead: f32 = load_attribute [generic1.y] %id
        %level: f32 = load_constant_indexed [3] %id
        store_attribute [generic0.z] %x
        store_patch [tess_level_outer2] %level
        store_patch [patch4.x] %x"]);
    let shader = Compiler::new().import(&program).unwrap();
    let Info { loads, stores, stores_tess_level_outer, uses_invocation_id, features, .. } = shader.info();
    let (patches, constants) = (shader.info().patch_mask(), Vec::from_iter(shader.info().constant_buffers()));
    let info = format!(
        "loads {loads:?}\nstores {stores:?}\nouter levels {stores_tess_level_outer:?}\npatches {patches:#b}\n\
        invocation ID {uses_invocation_id}\nconstant buffers {constants:?}\n{features:?}\n"
    );
    compare("collect_shader_info", &program, &info);
}

#[test]
fn addresses() {
    let store = "%address: u32x2 = construct %low, %high\nstore [global] %address, 7";
    translation("addresses_traced", &["stage compute\n", POINTER, store]);
    let chase = "%pointer: u32x2 = load [storage0] 8\nstore [global] %pointer, 7";
    lowering("addresses_searched", |_| {}, &[KERNEL, chase]);
}

#[test]
fn handles_and_texel_offsets() {
    let fetch = |operands| format!("%texel: u32x4 = fetch [texture0] {operands}\nstore [storage0] 0, %texel");
    let pool = format!("texture0 = d1 unsigned pool {0} {0}\n", u32::MAX);
    translation("handles", &[KERNEL, &pool, POINTER, &fetch("%low, %word, 0")]);
    translation(
        "texel_offsets",
        &[KERNEL, "texture0 = d1 unsigned c2[0]\n", &fetch("coords: 5, lod: 0, offset: %word")],
    );
    let array = "texture0 = d1 unsigned array 2 stride 4 c2[0]\n";
    lowering(
        "descriptor_arrays",
        without(Capabilities::NON_UNIFORM_INDEXING),
        &[KERNEL, array, &fetch("%word, 5, 0")],
    );
}

#[test]
fn lockstep() {
    let program = "stage tess_control
        output_vertices 2
        %x: f32 = load_attribute [generic0.x] 0
        store_attribute [generic0.x] %x
        %other: f32 = load_output [generic0.x] 1
        store_patch [patch0.x] %other";
    translation("lockstep", &[program]);
}

#[test]
fn interlock() {
    let body = "%ticket: u32 = system_value [ordering_ticket]
        storage0 = c0[0x310]
        loop
            %turn: u32 = load [storage0 coherent] %ticket
            %is_ours: bool = ucompare [equal] %turn, %ticket
            break %is_ours
        latch
        end_loop
        store [storage0] 0, %word";
    translation("interlock", &[FRAGMENT, body]);
}

#[test]
fn indexed_attributes() {
    let body =
        "inputs generic1.x, generic1.y\n%value: f32 = load_attribute_indexed %word\nstore_color [0] %value";
    lowering("indexed_attributes", |setting| setting.host = Host::D3D12, &[FRAGMENT, body]);
}

#[test]
fn warps() {
    let shuffle = "%other: u32 = shuffle %word, 3\nstore [storage0] 0, %other";
    lowering("warps_split", subgroups_of(64), &[KERNEL, shuffle]);
    lowering("warps_exchanged", subgroups_of(8), &[KERNEL, shuffle]);
    let barrier = "%lane: u32 = system_value [flat_thread_id_in_group]
        %low: bool = ucompare [less] %lane, %word
        if %low
            barrier
            store [storage0] 4, %lane
        end_if";
    lowering("barriers", with(Quirks::DIVERGENT_BARRIER_HANGS), &[KERNEL, barrier]);
}

#[test]
fn missing_types() {
    let half = "%half: f16 = unsigned_to_float %word
        %sum: f16 = fadd %half, 0.5:f16
        %whole: u32 = float_to_unsigned %sum
        store [storage0] 0, %whole";
    lowering("half", without(Capabilities::FLOAT16), &[KERNEL, half]);
    let long = "%long: u64 = sconvert %word\n%sum: u64 = iadd %long, 5:u64\n%words: u32x2 = bitcast %sum\nstore [storage0] 0, %words";
    lowering("int64", without(Capabilities::INT64), &[KERNEL, long]);
    lowering("double", without(Capabilities::FLOAT64), &[KERNEL, DOUBLE]);
    let approximate = |Setting { host, .. }: &mut Setting| {
        (host.capabilities, host.approximations) =
            (!Capabilities::FLOAT64, Approximations::FLOAT64_AS_FLOAT32);
    };
    lowering("double_as_float", approximate, &[KERNEL, DOUBLE]);
}

#[test]
fn missing_accesses() {
    lowering("subwords", without(Capabilities::STORAGE8), &[KERNEL, "store [storage0 byte] %word, 7"]);
    let atomic = "%long: u64 = sconvert %word\n%old: u64 = atomic [storage0] %long, 8";
    lowering("atomics64", without(Capabilities::STORAGE_ATOMICS64), &[KERNEL, atomic]);
    let constant = "%value: f32 = load_constant_indexed [1] %word\nstore_color [0] %value";
    lowering("constant_reads", with(Quirks::UNCHECKED_CONSTANT_READS), &[FRAGMENT, constant]);
}

#[test]
fn missing_graphics_features() {
    let demote = "%bad: bool = is_nan %input\nif %bad\ndemote\nend_if\n%slope: f32 = ddx_fine %input\nstore_color [0] %slope";
    lowering("demote", without(Capabilities::DEMOTE), &[FRAGMENT, demote]);
    let sample = "texture0 = d1 float c2[0]
        %texel: f32x4 = sample [texture0] coords: %input, min_lod: 2.0
        %red: f32 = extract [0] %texel
        store_color [0] %red";
    lowering("min_lod", without(Capabilities::MIN_LOD), &[FRAGMENT, sample]);
    let first_viewport =
        |setting: &mut Setting| setting.host.approximations = Approximations::FIRST_VIEWPORT_OF_MASK;
    lowering("viewport_mask", first_viewport, &[VERTEX, "store_attribute [viewport_mask] %word"]);
    lowering("passthrough", |_| {}, &["stage geometry\npassthrough position.x\nstore_attribute [layer] 1"]);
}

#[test]
fn pipeline_state() {
    let position = "store_attribute [position.z] %input\nstore_attribute [position.w] 2.0";
    let depth_range = |Setting { host, state, .. }: &mut Setting| {
        (*host, state.negative_depth_range, state.point_size) = (Host::BASELINE, true, Some(4.0))
    };
    lowering("rasterizer", depth_range, &[VERTEX, position]);
    let scaled = |setting: &mut Setting| {
        (setting.host, setting.state.attribute_types[0]) = (Host::D3D12, AttributeType::SignedScaled);
    };
    lowering("inputs", scaled, &[VERTEX, position]);
    let alpha_test = Some(AlphaTest { relation: Relation::GREATER, reference: 0.5 });
    lowering(
        "fragment_tests",
        |setting| setting.state.alpha_test = alpha_test,
        &[FRAGMENT, "store_color [3] %input"],
    );
    let parameter = (ConstantAddress { slot: 0, offset: 0x310 }, DrawParameter::BaseInstance);
    let layer = [VERTEX, POINTER, "store_attribute [generic0.x] %a"];
    lowering("draw_parameters", |setting| setting.state.draw_parameters.push(parameter), &layer);
    let size =
        "texture0 = d2 float c2[0]\n%size: u32x2 = texture_size [texture0] lod: 0\nstore [storage0] 0, %size";
    lowering("scaling", |setting| setting.state.resolution_scaling = true, &[KERNEL, size]);
}

#[test]
fn neighbouring_stages() {
    let passed =
        Varyings { attributes: [Attribute::Generic(1, 0)].into_iter().collect(), ..Varyings::default() };
    let body =
        "%sine: f32 = sin %input\nstore_attribute [generic0.x] %sine\nstore_attribute [generic1.x] %input";
    lowering("varyings", |setting| setting.linkage.outputs = Some(passed), &[VERTEX, body]);

    let mut compiler = Compiler::new();
    let [first, second] = ["store_attribute [position.x] %input", body]
        .map(|body| compiler.import(&parse(&[VERTEX, body])).unwrap());
    let merged = compiler.merge_vertex_shaders(&first, &second).unwrap();
    compare("merge", &format!("{}\n; and\n\n{}", first.program(), second.program()), merged.program());
}
