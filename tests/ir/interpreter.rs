//! Warps, barriers and certainty in the interpreter, and the 16-bit floats of its arithmetic.

use half::f16;
use reglaze::interpreter::{Certainty, Fault, Machine, Memory};
use reglaze::ir::eval::{from_f64, to_f64};
use reglaze::ir::{Opcode, Type};

use super::parse;

const THREADS: u32 = 40;

/// Runs `body`, which makes a word `%result` of `%thread`, on a full warp and a part of one.
fn run(body: &str) -> Result<Memory, Fault> {
    let program = parse(&format!(
        "stage compute
        workgroup_size {THREADS} 1 1
        shared_memory_size 256
        storage0 = c0[0]
        %thread: u32 = system_value [flat_thread_id_in_group]
        %own: u32 = shl %thread, 2
        {body}
        store [storage0] %own, %result
        return"
    ));
    let mut machine = Machine::default();
    machine.steps_left = 100_000;
    machine.memory.insert(0, Memory::new(vec![0; 4 * THREADS as usize]));
    machine.dispatch(&program, [1; 3]).map(|()| machine.memory[&0].clone())
}

#[track_caller]
fn gives(body: &str, result: fn(u32) -> u32) {
    assert_eq!(
        run(body),
        Ok(Memory::new((0..THREADS).flat_map(|thread| result(thread).to_le_bytes()).collect()))
    );
}

fn lanes_of_its_warp(thread: u32) -> u32 {
    if thread < 32 { u32::MAX } else { 0xff }
}

#[test]
fn a_ballot_sees_the_lanes_that_took_the_same_way() {
    let body = "%low: u32 = and %thread, 1
        %odd: bool = ucompare [equal] %low, 1
        if %odd
            %a: u32x4 = ballot true
        else
            %b: u32x4 = ballot true
        end_if
        %lanes: u32x4 = phi %a, %b
        %result: u32 = extract [0] %lanes";
    gives(body, |thread| lanes_of_its_warp(thread) & 0x5555_5555 << (thread % 2));
}

#[test]
fn lanes_leave_a_loop_one_by_one_and_meet_after_it() {
    let body = "loop
            %turn: u32 = loop_phi 0, %next
            %inside: u32x4 = ballot true
            %done: bool = ucompare [equal] %turn, %thread
            break %done
            %next: u32 = iadd %turn, 1
        latch
        end_loop
        %after: u32x4 = ballot true
        %a: u32 = extract [0] %inside
        %b: u32 = extract [0] %after
        %result: u32 = xor %a, %b";
    gives(body, |thread| (1 << (thread % 32)) - 1);
}

#[test]
fn a_row_of_phis_is_assigned_at_once() {
    let body = "loop
            %turn: u32 = loop_phi 0, %next
            %result: u32 = loop_phi 7, %other
            %other: u32 = loop_phi 9, %result
            %done: bool = ucompare [equal] %turn, %thread
            break %done
            %next: u32 = iadd %turn, 1
        latch
        end_loop";
    gives(body, |thread| [7, 9][thread as usize % 2]);
}

#[test]
fn shuffles_stay_within_their_warp_and_quad() {
    gives("%result: u32 = shuffle %thread, 3", |thread| thread / 32 * 32 + 3);
    gives("%result: u32 = quad_swap [2] %thread", |thread| thread ^ 2);
    gives("%result: u32 = quad_broadcast [1] %thread", |thread| thread / 4 * 4 + 1);
}

#[test]
fn a_barrier_shows_each_warp_what_the_others_wrote() {
    let body = |barrier| {
        format!(
            "store [shared] %own, %thread\n{barrier}\n%other: u32 = isub 156, %own\n%result: u32 = load [shared] %other"
        )
    };
    gives(&body("barrier"), |thread| 39 - thread);
    assert_eq!(run(&body("")).unwrap().certainty()[0], Certainty::Unspecified);
}

#[test]
fn results_say_how_far_hosts_agree_on_them() {
    use Certainty::*;
    let cases = [
        ("%result: u32 = shl %thread, 31", Exact),
        ("%result: u32 = shl %thread, 32", Unspecified),
        ("%open: u32 = shl %thread, 32\n%result: u32 = iadd %open, 1", Unspecified),
        ("%open: u32 = shl %thread, 32\n%result: u32 = select false, %open, 1", Exact),
        ("%result: u32 = float_to_unsigned -1.0", Unspecified),
        ("%result: u32 = shuffle %thread, 32", Unspecified),
        ("%sine: f32 = sin 1.0\n%result: u32 = bitcast %sine", Ideal),
        ("%tiny: f32 = fadd 1e-40, 0.0\n%result: u32 = bitcast %tiny", Ideal),
    ];
    for (body, certainty) in cases {
        assert_eq!(run(body).unwrap().certainty()[0], certainty, "{body}");
    }
}

#[test]
fn denormals_are_treated_as_the_layout_says() {
    let sum =
        |mode| format!("denormals32 {mode}\n%sum: f32 = fadd -1e-45, -1e-45\n%result: u32 = bitcast %sum");
    gives(&sum("preserve"), |_| (-1e-45_f32 * 2.0).to_bits());
    gives(&sum("flush"), |_| (-0.0_f32).to_bits());
}

#[test]
fn a_multiply_add_is_rounded_once() {
    let memory = run("%sum: f32 = ffma 0.1, 10.0, -1.0\n%result: u32 = bitcast %sum").unwrap();
    assert_eq!(memory.bytes()[..4], 0.1_f32.mul_add(10.0, -1.0).to_le_bytes());
}

#[test]
fn what_it_cannot_run_is_a_fault() {
    assert_eq!(run("loop\nbreak false\nlatch\nend_loop\n%result: u32 = not 0"), Err(Fault::OutOfSteps));
    let query = "texture0 = d2 float c1[0]\n%result: u32 = texture_levels [texture0]";
    assert_eq!(run(query), Err(Fault::Texture(Opcode::TextureLevels)));
}

#[test]
fn every_half_widens_exactly_and_every_tie_rounds_to_even() {
    for half in (0..=u16::MAX).map(f16::from_bits).filter(|half| !half.is_nan()) {
        let value = to_f64(Type::F16, half.to_bits().into());
        assert_eq!(value.to_bits(), half.to_f64().to_bits());
        let next = if half.is_finite() && half.to_f32().abs() < 65504.0 {
            f16::from_bits(half.to_bits() + 1).to_f32()
        } else {
            65536.0
        };
        let tie = half.to_f32().midpoint(next.copysign(half.to_f32()));
        for value in [half.to_f32(), tie.next_down(), tie, tie.next_up()] {
            assert_eq!(
                from_f64(Type::F16, value.into()),
                u64::from(f16::from_f32(value).to_bits()),
                "{value}"
            );
        }
    }
}
