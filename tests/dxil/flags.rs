//! Each shader flag, with a shader that sets it and one that nearly does.
//!
//! The validator recomputes the entry point's flags and the SFI0 part, so it has judged both when a test looks.

use reglaze::Features;

use super::{Job, Output};

const COMPUTE: &str = "compute; shared_memory_size 64; storage0 = c0[0x0]";

/// Checks a bit of SFI0, and the same in `Info` if that has it.
#[track_caller]
fn check(bit: u32, feature: Features, set: &[Job], near_misses: &[Job]) {
    for (jobs, expected) in [(set, true), (near_misses, false)] {
        for job in jobs {
            let (output, program) = (job.emit(), job.shader.program());
            assert_eq!(output.has_feature(bit), expected, "{program}");
            assert_eq!(
                output.module.info.features & feature,
                if expected { feature } else { Features::empty() },
                "{program}"
            );
        }
    }
}

/// A pixel shader whose colour is the float `%out`.
#[track_caller]
fn pixel(declarations: &str, body: &str) -> Job {
    Job::parse(&format!("fragment; {declarations}"), &format!("{body}; store_color [0] %out"))
}

/// A pixel shader that turns the double `%d` into `%e`.
#[track_caller]
fn double(body: &str) -> Job {
    pixel("", &format!("%d: f64 = fconvert %f; {body}; %out: f32 = fconvert %e"))
}

/// The flags of the entry point, from the disassembly.
fn entry_flags(output: &Output) -> u64 {
    let text = output.text();
    let digits = text.split_once("!{i32 0, i64 ").and_then(|(_, rest)| rest.split([',', '}']).next());
    digits.map_or(0, |digits| digits.parse().unwrap())
}

#[test]
fn more_than_eight_uavs() {
    let uavs = |buffers: u32, images: u32| {
        let declarations = (0..buffers).map(|index| format!("storage{index} = c0[{}];", 16 * index));
        let stores = (0..buffers).map(|index| format!("store [storage{index}] 0, %u;"));
        let image = format!("image0 = d1 unsigned array {images} stride 4 c2[0x0]");
        Job::parse(
            &format!("compute; {} {image}", declarations.collect::<String>()),
            &format!("{} %old: u32 = image_atomic [image0] %u, %u, 1", stores.collect::<String>()),
        )
    };
    check(3, Features::MANY_UAVS, &[uavs(8, 1), uavs(1, 8)], &[uavs(7, 1), uavs(1, 7)]);
}

#[test]
fn double_precision() {
    let dead = pixel("", "%d: f64 = fconvert %f; %e: f64 = fadd %d, %d; %out: f32 = fadd %f, %f");
    let compared = pixel("", "%d: f64 = fconvert %f; %c: bool = is_inf %d; %out: f32 = select %c, %f, 1.0");
    check(0, Features::DOUBLE_PRECISION, &[double("%e: f64 = fmul %d, %d"), compared], &[dead]);
}

#[test]
fn double_extensions() {
    let set = [
        "%e: f64 = ffma %d, %d, %d",
        "%e: f64 = fdiv 3.0:f64, %d",
        "%e: f64 = signed_to_float %u",
        "%e: f64 = unsigned_to_float %u",
        "%i: u32 = float_to_signed %d; %b: f32 = bitcast %i; %w: f64 = fconvert %b; %e: f64 = fadd %w, %d",
        "%i: u32 = float_to_unsigned %d; %b: f32 = bitcast %i; %w: f64 = fconvert %b; %e: f64 = fadd %w, %d",
    ];
    let near_misses = [
        "%m: f64 = fmul %d, %d; %e: f64 = fadd %m, %d",
        "%m: f64 = fmul %d, %d; %e: f64 = floor %m",
        "%s: f32 = ffma %f, %f, %f; %q: f32 = fdiv %f, %s; %w: f64 = fconvert %q; %e: f64 = fadd %w, %d",
    ];
    check(5, Features::DOUBLE_EXTENSIONS, &set.map(double), &near_misses.map(double));
}

#[test]
fn uav_load_additional_formats() {
    let load = |format| {
        let body = "%t: f32x4 = image_load [image0] coords: %u; %out: f32 = extract [0] %t";
        pixel(&format!("image0 = d1 float {format} c0[0x0]"), body)
    };
    let body = "%t: f32x4 = construct %f, %f, %f, %f; image_store [image0] coords: %u, %t";
    let store = Job::parse("compute; image0 = d1 float rgba8_unorm c0[0x0]", body);
    let set = ["", "rgba8_unorm", "rg32_float"].map(load);
    check(11, Features::UAV_LOAD_ADDITIONAL_FORMATS, &set, &[load("r32_float"), store]);
}

#[test]
fn low_precision() {
    let set = [
        "%h: f16 = fconvert %f; %s: f16 = fmul %h, %h; %out: f32 = fconvert %s",
        "%h: u16 = uconvert %u; %s: u16 = imul %h, %h; %out: f32 = signed_to_float %s",
    ];
    let packed = pixel("", "%h: u32 = pack_half %f; %s: u32 = xor %h, %u; %out: f32 = unpack_half %s");
    check(
        18,
        Features::LOW_PRECISION,
        &set.map(|body| pixel("", body)),
        &[packed, pixel("", set[0]).up_to(0)],
    );
    assert_eq!(entry_flags(&pixel("", set[0]).emit()), 1 << 5 | 1 << 23);
}

#[test]
fn int64_operations() {
    let wide = pixel("", "%w: u64 = uconvert %u; %s: u64 = imul %w, %w; %out: f32 = unsigned_to_float %s");
    let halves = double("%p: u32x2 = construct %u, 7; %b: f64 = bitcast %p; %e: f64 = fadd %b, %d");
    let high = pixel("", "%h: u32 = umul_high %u, %u; %out: f32 = bitcast %h");
    check(15, Features::INT64_OPS, &[wide], &[halves, high]);
}

#[test]
fn wave_operations() {
    let set = [
        "%c: bool = is_nan %f; %v: bool = vote_any %c; %out: f32 = select %v, %f, 1.0",
        "%l: u32 = system_value [lane_id]; %out: f32 = bitcast %l",
        "%q: u32 = quad_broadcast [1] %u; %out: f32 = bitcast %q",
    ];
    let derivative = pixel("", "%x: f32 = load_attribute [generic0.x]; %out: f32 = ddx_fine %x");
    check(14, Features::WAVE_OPS, &set.map(|body| pixel("", body)), &[derivative]);
}

#[test]
fn uavs_at_every_stage() {
    let store = |stage| Job::parse(&format!("{stage}; storage0 = c0[0x0]"), "store [storage0] 0, %u");
    let set = ["vertex", "tess_control", "tess_eval", "geometry"].map(store);
    check(2, Features::empty(), &set, &["fragment", "compute"].map(store));
}

#[test]
fn layer_and_viewport_from_any_stage() {
    let store = |stage, attribute| Job::parse(stage, &format!("store_attribute [{attribute}] %u"));
    let geometry = Job::parse("geometry", "store_attribute [layer] %u; emit_vertex [0]");
    let load = pixel("", "%l: u32 = load_attribute [layer]; %out: f32 = bitcast %l");
    check(
        13,
        Features::empty(),
        &[store("vertex", "layer"), store("tess_eval", "viewport_index")],
        &[geometry, load],
    );
}

#[test]
fn rasterizer_ordered_views() {
    let store = |body| Job::parse("fragment; storage0 = c0[0x0]", body);
    let set = store("begin_interlock; store [storage0] 0, %u; end_interlock");
    check(12, Features::empty(), &[set], &[store("store [storage0] 0, %u")]);
}

#[test]
fn atomics_of_64_bits_on_shared_memory() {
    let atomic =
        |space| Job::parse(COMPUTE, &format!("%w: u64 = uconvert %u; %old: u64 = atomic [{space}] %w, 8"));
    let narrow = Job::parse(COMPUTE, "%old: u32 = atomic [shared] %u, 8");
    check(23, Features::empty(), &[atomic("shared")], &[atomic("storage0"), narrow]);
}

#[test]
fn sampling_features() {
    let shadow = |operands: &str| {
        let body =
            format!("%p: f32x2 = construct %f, %f; %out: f32 = sample [texture0] coords: %p, {operands}");
        pixel("texture0 = d2 float depth_compare c0[0x0]", &body)
    };
    let [clamped, level, bias, gradients] = [
        "compare: %f, min_lod: %f",
        "lod: %f, compare: %f",
        "bias: %f, compare: %f",
        "compare: %f, ddx: %p, ddy: %p",
    ];
    check(8, Features::empty(), &[shadow(clamped)], &[shadow("compare: %f, min_lod: 0.0")]);
    check(29, Features::empty(), &[shadow(level)], &[shadow("lod: 0.0, compare: %f")]);
    check(31, Features::empty(), &[bias, gradients].map(shadow), &[shadow("compare: %f")]);
}

#[test]
fn extended_command_info() {
    let id = |name| {
        Job::parse("vertex", &format!("%i: u32 = load_attribute [{name}]; store_attribute [layer] %i"))
    };
    check(32, Features::empty(), &[id("vertex_id")], &[id("vertex_id").up_to(7), id("instance_id")]);
}

#[test]
fn flags_that_only_the_entry_point_has() {
    let plain = || Job::parse("fragment", "store_color [0] %f");
    assert_eq!(entry_flags(&plain().emit()), 0);
    assert_eq!(entry_flags(&plain().with(|job| job.state.early_depth = true).emit()), 1 << 3);
    assert_eq!(entry_flags(&Job::parse(COMPUTE, "store [storage0] 0, %u").emit()), 1 << 4);
    assert_eq!(entry_flags(&Job::parse(COMPUTE, "store [shared] 0, %u").emit()), 0);
}
