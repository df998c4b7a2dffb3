//! Votes and shuffles on subgroups of every size, against a plain model of a warp.

use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{Opcode, Stage};
use reglaze::{Approximations, Capabilities, Compiler, Error, Host, Linkage, PipelineState, Shader};
use reglaze_replay::Machine;
use reglaze_testkit::ir::{Extras, Sample};
use reglaze_testkit::property::Run;

use crate::harness::{Scene, group, hosts, maxwell};

/// The sizes of subgroups. 0 stands for a host that has none.
const SIZES: [u32; 7] = [0, 4, 8, 16, 32, 64, 128];
/// Four whole warps and a part of one.
const THREADS: u32 = 140;

fn host_with(size: u32) -> Host {
    let mut host = Host::DESKTOP;
    host.capabilities.set(Capabilities::SUBGROUPS, size != 0);
    (host.min_subgroup_size, host.max_subgroup_size) = (size.max(4), size.max(4));
    host
}

/// Checks what each thread leaves in `R0`, on the device and in the interpreter with each size of subgroup.
#[track_caller]
fn expect(threads: u32, body: &str, model: impl Fn(u32) -> u32) {
    let compute = group(threads, &format!("{body}\nSTG.E [R24], R0"), &vec![0; threads as usize]);
    let expected: Vec<u32> = (0..threads).map(model).collect();
    for size in SIZES {
        assert_eq!(compute.interpret_for(&host_with(size)), expected, "subgroups of {size} in\n{body}");
    }
    for host in hosts() {
        assert_eq!(compute.run(&host), expected, "{body}");
    }
}

/// The lanes of `thread`'s warp whose thread exists and meets `condition`.
fn ballot(thread: u32, condition: impl Fn(u32) -> bool) -> u32 {
    let first = thread & !31;
    (first..THREADS.min(first + 32)).filter(|&other| condition(other)).map(|other| 1 << (other % 32)).sum()
}

#[test]
fn votes_see_each_warp_apart() {
    let body = "ISETP.LT.AND P0, PT, R22, 0x2d, PT; VOTE.ALL R0, P1, P0; VOTE.ANY P2, P0; VOTE.EQ P3, !P0
        P2R R1, PR, RZ, 0xe; IADD R0, R0, R1";
    expect(THREADS, body, |thread| {
        let (yes, no) = (ballot(thread, |other| other < 45), ballot(thread, |other| other >= 45));
        yes.wrapping_add(
            u32::from(no == 0) << 1 | u32::from(yes != 0) << 2 | u32::from(yes == 0 || no == 0) << 3,
        )
    });
}

#[test]
fn lanes_and_their_masks_count_to_32() {
    expect(THREADS, "S2R R0, SR_LANEID; S2R R1, SR_LTMASK; LOP.XOR R0, R0, R1", |thread| {
        (thread % 32) ^ ((1 << (thread % 32)) - 1)
    });
}

/// `shfl` as the PTX manual defines it: the lane that is read, and whether the one asked for was in range.
fn shuffled(mode: &str, lane: i32, b: i32, c: i32) -> (i32, bool) {
    let (b, clamp, segments) = (b & 31, c & 31, c >> 8 & 31);
    let bound = lane & segments | clamp & !segments;
    let (source, in_range) = match mode {
        "UP" => (lane - b, lane - b >= bound),
        "DOWN" => (lane + b, lane + b <= bound),
        "BFLY" => (lane ^ b, lane ^ b <= bound),
        _ => (lane & segments | b & !segments, lane & segments | b & !segments <= bound),
    };
    (if in_range { source } else { lane }, in_range)
}

#[test]
fn shuffles_follow_their_bounds() {
    let forms = [
        ("IDX", 19, 0x1f),
        ("IDX", 2, 0x1c03),
        ("IDX", 13, 0x1805),
        ("UP", 3, 0),
        ("UP", 2, 0x1800),
        ("DOWN", 9, 0x1f),
        ("DOWN", 1, 0x1c03),
        ("BFLY", 3, 0x1c03),
        ("BFLY", 2, 0x1e1f),
        ("BFLY", 21, 0x101f),
    ];
    let result = |mode, thread: u32, b, c| {
        let (lane, in_range) = shuffled(mode, thread as i32 % 32, b, c);
        (thread & !31 | lane as u32) + if in_range { 0x1000 } else { 0 }
    };
    let mark = "@P0 IADD R0, R0, 0x1000";
    for (mode, b, c) in forms {
        expect(128, &format!("SHFL.{mode} P0, R0, R22, {b:#x}, {c:#x}; {mark}"), |thread| {
            result(mode, thread, b, c)
        });
    }
    for mode in ["IDX", "UP", "DOWN", "BFLY"] {
        let body = format!("IMUL R1, R22, 0xb; IMUL R2, R22, 0x335; SHFL.{mode} P0, R0, R22, R1, R2; {mark}");
        expect(128, &body, |thread| result(mode, thread, 11 * thread as i32, 0x335 * thread as i32));
    }
}

#[test]
fn votes_count_only_the_threads_that_took_the_branch() {
    let body =
        "ISETP.EQ.AND P1, PT, R22, 0x21, PT; @P1 EXIT; LOP.AND.NZ P0, RZ, R22, 0x5; SSY joined; @P0 BRA other
        VOTE.ANY R0, PT, PT; SYNC
        other: ISETP.LT.AND P1, PT, R22, 0x50, PT; VOTE.ANY R0, PT, P1; SYNC
        joined: VOTE.ANY R1, PT, PT; ISCADD R0, R1, R0, 1";
    expect(THREADS, body, |thread| {
        let arm = ballot(thread, |other| {
            other != 33 && if thread & 5 == 0 { other & 5 == 0 } else { other & 5 != 0 && other < 80 }
        });
        if thread == 33 { 0 } else { arm.wrapping_add(ballot(thread, |other| other != 33) << 1) }
    });
}

#[test]
fn a_thread_keeps_its_values_while_others_stay_in_a_loop() {
    let body = "IMUL R1, R22, 0x7; SHR.U32 R1, R1, 0x5; LOP.AND R1, R1, 0xf; MOV R2, RZ; MOV R3, RZ; PBK done
        again: VOTE.ANY R4, PT, PT; IMUL R5, R2, 0x1f; IADD R5, R5, R4; ISETP.EQ.AND P0, PT, R3, R1, PT; @P0 BRK
        MOV R2, R5; IADD R3, R3, 0x1; BRA again
        done: IADD R0, R5, R3";
    let turns = |thread: u32| (7 * thread) >> 5 & 15;
    expect(THREADS, body, |thread| {
        let masks = (0..=turns(thread)).map(|turn| ballot(thread, |other| turns(other) >= turn));
        masks.fold(0u32, |hash, mask| hash.wrapping_mul(31).wrapping_add(mask)).wrapping_add(turns(thread))
    });
}

#[test]
fn exchanges_leave_the_guests_shared_memory_and_barriers_alone() {
    let body = "SHL R1, R22, 2; STS [R1], R22; ISETP.GE.AND P0, PT, R22, 0x60, PT; @P0 EXIT
        SHFL.BFLY PT, R2, R22, 0x10, 0x1f; BAR.SYNC 0x0; LDS R0, [R1+0x80]; ISCADD R0, R2, R0, 8";
    expect(128, body, |thread| if thread < 96 { ((thread ^ 16) << 8) + thread + 32 } else { 0 });
}

#[test]
fn each_lane_of_a_quad_takes_two_bits_of_the_swizzle() {
    let body = "I2F.F32.U32 R1, R22; MOV32I R2, 0x43fa0000; FSWZADD R0, R1, R2, NPZPPPPN";
    expect(THREADS, body, |thread| {
        let a = thread as f32;
        [500.0 - a, 500.0, a + 500.0, a - 500.0][thread as usize % 4].to_bits()
    });
}

#[test]
fn random_programs_keep_their_result_on_any_subgroup() {
    Run { cases: 300, choices: 800, judged: 80 }.check(|choices| {
        let host = host_with(choices.pick(&SIZES));
        let sample = Sample::new(choices, Stage::Compute, Extras { warps: true, ..Extras::default() });
        let shader = Compiler::new().finish(&mut sample.build()).map_err(|error| error.to_string())?;
        let fitted = lower(&shader, &host).map_err(|error| format!("{error} from\n{}", shader.program()))?;
        let mut world = sample.world.clone();
        let expected = world.run(shader.program())?;
        world.machine.warp_size = host.max_subgroup_size as usize;
        let verdict = expected.is_kept_in(world.run(&fitted)?.buffer.bytes());
        verdict.map_err(|problem| format!("{problem}, when\n{}\nbecomes\n{fitted}", shader.program()))
    });
}

fn lower(shader: &Shader, host: &Host) -> Result<reglaze::ir::Program, Error> {
    Compiler::new().lower(shader, host, &PipelineState::default(), &Linkage::default())
}

fn translate(stage: Stage, text: &str) -> Shader {
    let mut machine = Machine::default();
    let header = Header::new(stage);
    let header =
        if stage == Stage::Fragment { header.with_color_mask(0xf) } else { header.with_outputs(0x70, 1) };
    machine.shaders.insert(stage, maxwell(header, text));
    machine.translate(&mut Compiler::new(), stage).unwrap()
}

#[test]
fn a_graphics_shuffle_on_narrow_subgroups_needs_the_callers_consent() {
    let shader = translate(Stage::Fragment, "S2R R0, SR_LANEID; SHFL.BFLY PT, R0, R0, 0x10, 0x1f; EXIT");
    let mut host = host_with(16);
    assert!(matches!(lower(&shader, &host), Err(Error::HostLacks(_))));
    host.approximations |= Approximations::NARROW_WARPS;
    assert!(lower(&shader, &host).is_ok());
}

#[test]
fn a_vertex_is_a_warp_of_its_own_where_the_stage_has_no_subgroups() {
    let shader = translate(
        Stage::Vertex,
        "VOTE.ANY R0, PT, PT; S2R R1, SR_LANEID; IADD R0, R0, R1; AST a[0x70], R0; EXIT",
    );
    let fitted = lower(&shader, &Host::BASELINE).unwrap();
    let outputs = reglaze::interpreter::Machine::default()
        .shade(&fitted, &[Default::default(), Default::default()])
        .unwrap();
    let x = reglaze::interpreter::Output::Attribute(reglaze::ir::Attribute::Position(0).word());
    assert_eq!(Vec::from_iter(outputs.iter().map(|outputs| outputs.words[&x].bits)), [1, 1]);
}

#[test]
fn the_quad_idioms_become_derivatives_with_the_right_sign() {
    // R4 is x * y. The first two results are NVIDIA's idioms, and the other two their negations, which stay shuffles.
    let derivatives = "IPA.PASS R4, a[0x70], RZ; IPA.PASS R5, a[0x74], RZ; FMUL R4, R4, R5
        SHFL.BFLY PT, R5, R4, 0x1, 0x1c03; SHFL.BFLY PT, R6, R4, 0x2, 0x1c03
        FSWZADD R0, R5, R4, PNNPPNNP; FSWZADD R1, R4, R6, NPNPPNPN\n";
    let info = translate(Stage::Fragment, &format!("{derivatives}EXIT")).info().clone();
    assert!(info.uses(Opcode::DdxFine) && info.uses(Opcode::DdyFine) && !info.uses(Opcode::QuadSwap));

    let text = format!("{derivatives}FSWZADD R2, R5, R4, NPPNNPPN; FSWZADD R3, R6, R4, NPNPPNPN; EXIT");
    let scene = Scene::new([maxwell(Header::new(Stage::Fragment).with_color_mask(0xf), &text)]);
    let expected =
        (0..16).map(|pixel| [pixel / 4, pixel % 4].map(|at| at as f32 + 0.5)).map(|[y, x]| [y, x, -y, -x]);
    for host in hosts() {
        assert_eq!(scene.run(&host), Vec::from_iter(expected.clone()));
    }
}
