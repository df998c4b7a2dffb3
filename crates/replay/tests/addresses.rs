//! Global addresses: traced to their descriptors, searched for, or followed as device addresses.

use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::isa::assemble;
use reglaze::ir::Stage;
use reglaze::{Capabilities, Compiler, GuestState, Host, Linkage, PipelineState, Shader, Usage};
use reglaze_replay::Source;

use crate::harness::{BUFFER, Compute, Job, descriptor, group, hosts, kernel, words};

/// A second buffer. It crosses a multiple of 4 GiB, and starts at no multiple of a host's alignment.
const OTHER: u64 = 0x2_ffff_ffe8;
const OTHER_WORDS: [u32; 8] = [100, 101, 102, 103, 104, 105, 106, 107];

/// Four threads that each run `body` to make an address in `R2`, add 1000 to the word there, and store the sum in the
/// first buffer. `R0` is four times the thread's number, and `P0` holds in odd threads.
fn program(body: &str) -> String {
    format!(
        "S2R R0, SR_TID.X; LOP.AND.NZ P0, RZ, R0, 0x1; SHL R0, R0, 2
        IADD R8.CC, R0, c[0x0][0x310]; IADD.X R9, RZ, c[0x0][0x314]
        {body}
        MOV32I R4, 0x3e8; RED.E.ADD [R2], R4; LDG.E R4, [R2]; STG.E [R8+0x10], R4; EXIT"
    )
}

/// Checks what the threads of a [`program`] read, with [`OTHER`] described at `place`.
#[track_caller]
fn expect(body: &str, place: (u8, u16, u32), expected: [u32; 4]) {
    let pointers = [0, 1, 2, 3].map(|thread| [OTHER + 16, BUFFER][thread % 2] + 4 * thread as u64);
    let memory = [&[0, 1, 2, 3, 0, 0, 0, 0], bytemuck::cast_slice::<_, u32>(&pointers)].concat();
    let compute = Compute::new(kernel(4, &program(body)), &memory)
        .constants(place.0, place.1, &descriptor(OTHER, place.2))
        .constants(4, 0, &[8, 0]);
    for host in hosts() {
        let renderer = compute.run_with(&host, |renderer| {
            let region = [&[0, 0][..], &OTHER_WORDS].concat();
            renderer.map_memory(OTHER - 8, 40, bytemuck::cast_slice(&region))
        });
        assert_eq!(words(&renderer.read_memory(BUFFER).unwrap())[4..8], expected.map(|word| word + 1000));
    }
}

struct Guest {
    code: Vec<u8>,
    handle_slot: u8,
}

impl GuestState for Guest {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        self.code.as_slice().read_code(offset, buffer)
    }

    fn texture_handle_slot(&mut self) -> u8 {
        self.handle_slot
    }
}

fn translate(stage: Stage, handle_slot: u8, text: &str) -> Shader {
    let header = if stage == Stage::Compute { Vec::new() } else { Header::new(stage).to_bytes().to_vec() };
    let code = [header, assemble(text).unwrap()].concat();
    Compiler::new().translate(stage, &mut Guest { code, handle_slot }).unwrap()
}

/// The slot and offset of each descriptor that is bound for `host`, in order, and whether a pointer is followed.
fn bound(shader: &Shader, host: &Host) -> (Vec<(u8, u16)>, bool) {
    let mut compiler = Compiler::new();
    let lowered = compiler.lower(shader, host, &PipelineState::default(), &Linkage::default()).unwrap();
    let lowered = compiler.import(&lowered).unwrap();
    let descriptors = lowered.info().storage_buffers.iter().map(|buffer| buffer.resource.descriptor);
    let mut places: Vec<_> = descriptors.map(|address| (address.slot, address.offset)).collect();
    places.sort();
    (places, !lowered.info().global_memory.is_empty())
}

/// Checks that `body` is bound to the descriptor at `c[0][0x320]` with no search, and what it reads there.
#[track_caller]
fn expect_traced(body: &str, expected: [u32; 4]) {
    let shader = translate(Stage::Compute, 2, &program(body));
    assert_eq!(shader.info().global_memory, Usage::empty(), "{}", shader.program());
    assert_eq!(bound(&shader, &Host::DESKTOP), (vec![(0, 0x310), (0, 0x320)], false));
    expect(body, (0, 0x320, 32), expected);
}

const OWN_WORD: &str = "IADD R2.CC, R0, c[0x0][0x320]; IADD.X R3, RZ, c[0x0][0x324]";

#[test]
fn carry_chains_are_traced() {
    expect_traced(OWN_WORD, [100, 101, 102, 103]);
    expect_traced(
        &format!(
            "{OWN_WORD}; IADD R2.CC, R2, 0x14; IADD.X R3, R3, RZ; IADD R2.CC, R2, -0x4; IADD.X R3, R3, -0x1"
        ),
        [104, 105, 106, 107],
    );
    expect_traced(
        "LEA R2.CC, R0, c[0x0][0x320], 0x1; LEA.HI.X R3, R0, c[0x0][0x324], RZ, 0x1",
        [100, 102, 104, 106],
    );
}

#[test]
fn a_wide_offset_from_a_constant_buffer_is_not_taken_for_the_pointer() {
    expect_traced(
        &format!("{OWN_WORD}; IADD R2.CC, R2, c[0x4][0x0]; IADD.X R3, R3, c[0x4][0x4]"),
        [102, 103, 104, 105],
    );
}

#[test]
fn a_pointer_that_walks_in_a_loop_is_traced() {
    let body = "MOV R2, c[0x0][0x320]; MOV R3, c[0x0][0x324]; MOV R5, R0
        again: IADD R2.CC, R2, 0x4; IADD.X R3, R3, RZ; IADD R5, R5, -0x4; ISETP.GE.AND P1, PT, R5, RZ, PT; @P1 BRA again";
    expect_traced(body, [101, 102, 103, 104]);
}

#[test]
fn a_pointer_is_traced_through_local_and_shared_memory() {
    let others = "STL.64 [0x8], R8";
    let local = format!(
        "{OWN_WORD}; STL.64 [0x10], R2; {others}; MOV R2, RZ; MOV R3, RZ; LDL R2, [0x10]; LDL R3, [0x14]"
    );
    expect_traced(&local, [100, 101, 102, 103]);
    let shared = format!(
        "{OWN_WORD}; SHL R5, R0, 1; STS.64 [R5], R2; BAR.SYNC 0x0; LOP.XOR R5, R5, 0x8; LDS.64 R2, [R5]"
    );
    expect_traced(&shared, [101, 100, 103, 102]);
}

#[test]
fn a_reused_spill_slot_gives_the_pointer_that_it_holds_then() {
    let reused =
        format!("STL.64 [0x10], R8; {OWN_WORD}; STL.64 [0x10], R2; LDL.64 R2, [0x10]; STL.64 [0x10], R8");
    expect_traced(&reused, [100, 101, 102, 103]);

    let overwritten = format!("STL.64 [0x10], R8; {OWN_WORD}; @P0 STL.64 [0x10], R2; LDL.64 R2, [0x10]");
    expect(&overwritten, (0, 0x320, 32), [0, 101, 2, 103]);
    let from_last_turn = format!(
        "STL.64 [0x10], R8; MOV R5, RZ; again: LDL.64 R6, [0x10]; {OWN_WORD}; STL.64 [0x10], R2; IADD R5, R5, 0x1
        ISETP.EQ.AND P1, PT, R5, 0x1, P0; @P1 BRA again; MOV R2, R6; MOV R3, R7"
    );
    expect(&from_last_turn, (0, 0x320, 32), [0, 101, 2, 103]);
}

#[test]
fn an_index_picks_a_descriptor_of_an_array() {
    let index = "S2R R5, SR_TID.X; LOP.AND R5, R5, 0x1";
    let add = "IADD R2.CC, R2, R0; IADD.X R3, R3, RZ";
    let as_row = format!("{index}; SHL R5, R5, 0x4; LDC.64 R2, c[0x0][R5+0x140]; {add}");
    let as_words = format!("{index}; SHL R5, R5, 0x3; LDC.64 R2, c[0x5][R5+0x40]; {add}");
    for (body, slot, places) in [(as_row, 0, [0x140, 0x150]), (as_words, 5, [0x40, 0x48])] {
        let mut compute = Compute::new(kernel(4, &program(&body)), &[0, 1, 2, 3, 0, 0, 0, 0, 8, 9, 10, 11]);
        for (place, start) in places.into_iter().zip([BUFFER, BUFFER + 32]) {
            compute = compute.constants(slot, place, &descriptor(start, 0)[..2]);
        }
        hosts().iter().for_each(|host| assert_eq!(compute.run(host)[4..8], [1000, 1009, 1002, 1011]));
    }
}

#[test]
fn a_register_that_held_another_pointer_does_not_confuse_a_guarded_access() {
    let own_word = "IADD R2.CC, R0, c[0x0][0x320]; @!P0 IADD.X R3, RZ, c[0x0][0x324]";
    // The two guarded runs meet in selects, and then, with a load in the other arm, in phis.
    for other_arm in ["", "@P0 LDG.E R4, [R8];"] {
        let text = format!(
            "S2R R0, SR_TID.X; ISETP.EQ.AND P0, PT, R0, RZ, PT; MOV R8, c[0x0][0x310]; MOV R9, c[0x0][0x314]
            LDG.E R4, [R8+0x4]; MOV R2, R8; MOV R3, R9; {other_arm} @!P0 {own_word}; IADD R4, R4, 0x1
            @!P0 STG.E [R2+0x4], R4; IADD R4, R4, 0x1; @P0 RED.E.ADD [R2], R4; EXIT"
        );
        let info = translate(Stage::Compute, 2, &text).info().clone();
        let uses = info
            .storage_buffers
            .iter()
            .map(|used| (used.resource.descriptor.offset, used.usage - Usage::WORDS));
        let expected = [(0x310, Usage::READ | Usage::WRITTEN | Usage::ATOMIC), (0x320, Usage::WRITTEN)];
        assert_eq!((Vec::from_iter(uses), info.global_memory), (expected.into(), Usage::empty()));
    }
}

#[test]
fn a_choice_of_pointers_is_searched_among_its_origins() {
    let body = "MOV R2, c[0x0][0x310]; MOV R3, c[0x0][0x314]; SEL R2, R2, c[0x5][0x48], P0; SEL R3, R3, c[0x5][0x4c], P0
        IADD R2.CC, R2, R0; IADD.X R3, R3, RZ";
    let shader = translate(Stage::Compute, 2, &program(body));
    assert_eq!(bound(&shader, &Host::DESKTOP), (vec![(0, 0x310), (5, 0x48)], false));
    expect(body, (5, 0x48, 32), [100, 1, 102, 3]);
    // A bare pointer, with no size after it.
    expect(body, (5, 0x48, 0), [100, 1, 102, 3]);
}

#[test]
fn a_choice_of_two_buffers_is_bound_to_both() {
    let body =
        "IADD R4.CC, R0, c[0x0][0x320]; IADD.X R5, RZ, c[0x0][0x324]; SEL R2, R8, R4, P0; SEL R3, R9, R5, P0";
    let shader = translate(Stage::Compute, 2, &program(body));
    assert_eq!(shader.info().global_memory, Usage::empty(), "{}", shader.program());
    expect(body, (0, 0x320, 32), [100, 1, 102, 3]);
}

#[test]
fn an_array_of_buffers_is_searched_from_its_first_descriptor_on() {
    let searched = |body: &str| {
        let mut places = bound(&translate(Stage::Compute, 0, &program(body)), &Host::DESKTOP).0;
        places.retain(|&place| place != (0, 0x310));
        places
    };
    let in_table = "SHL R5, R0, 0x4; LDC.64 R2, c[0x0][R5+0x200]";
    assert_eq!(searched(in_table), [0x200, 0x210, 0x220, 0x230].map(|offset| (0, offset)));
    assert_eq!(searched("SEL R5, RZ, 0x28, P0; LDC.64 R2, c[0x5][R5+0x20]"), [(5, 0x20), (5, 0x48)]);

    let bare = "S2R R5, SR_TID.X; LOP.AND R5, R5, 0x1; SHL R5, R5, 0x3; LDC.64 R2, c[0x5][R5+0x40]; @!P0 MOV R2, R8; @!P0 MOV R3, R9
        @P0 IADD R2.CC, R2, R0; @P0 IADD.X R3, R3, RZ";
    assert_eq!(searched(bare), Vec::from_iter((0..16).map(|index| (5, 0x40 + 8 * index))));
    expect(bare, (5, 0x48, 0), [0, 101, 2, 103]);
}

#[test]
fn a_search_ends_with_the_constant_buffer() {
    let body = "S2R R5, SR_TID.X; LOP.AND R5, R5, 0x1; SHL R5, R5, 0x4; LDC.64 R2, c[0x0][R5+0x310]";
    let mut compute =
        Compute::new(kernel(4, &program(body)), &[]).constants(0, 0x330, &descriptor(OTHER, 32));
    if let Some(Source::Guest(program)) = compute.machine.shaders.get_mut(&Stage::Compute) {
        program.handle_slot = 2;
    }
    let shader = compute.machine.translate(&mut Compiler::new(), Stage::Compute).unwrap();
    assert_eq!(bound(&shader, &Host::DESKTOP).0, [(0, 0x310), (0, 0x320), (0, 0x330)]);
}

#[test]
fn a_pointer_from_memory_is_searched_among_all_known_descriptors() {
    let body =
        "SHL R5, R0, 1; IADD R2.CC, R5, c[0x0][0x310]; IADD.X R3, RZ, c[0x0][0x314]; LDG.E.64 R2, [R2+0x20]";
    expect(body, (0, 0x170, 32), [104, 1, 106, 3]);

    let shader = translate(Stage::Compute, 2, &program(body));
    let mut host = Host::DESKTOP;
    host.capabilities |= Capabilities::DEVICE_ADDRESSES;
    assert_eq!(bound(&shader, &host), (vec![(0, 0x310)], true));
}

#[test]
fn a_pointer_from_memory_is_followed_with_device_addresses() {
    // Each thread copies a byte, a short, a word and a vector of its own row, and adds to a common word.
    let body = "LDG.E.64 R8, [R20]; ISCADD R10.CC, R22, R8, 6; IADD.X R11, RZ, R9
        LDG.E.128 R0, [R10+0x10]; STG.E.128 [R10+0x20], R0; LDG.E.S8 R4, [R10+0x13]; STG.E [R10+0x30], R4
        LDG.E.U16 R4, [R10+0x16]; STG.E.U8 [R10+0x35], R4; STG.E.U16 [R10+0x3a], R4; RED.E.ADD [R8+0x4], R0";
    let row = |thread: u32| [0x8000_0000 + thread, 0x1234_0000 + (thread << 16), 3, 4];
    let before: Vec<_> = (0..4).flat_map(|thread| [[0; 4], row(thread), [0; 4], [!0; 4]]).flatten().collect();
    let narrow = |thread: u32| [0xffff_ff80, 0xffff_34ff + (thread << 8), 0x1234_ffff + (thread << 16), !0];
    let mut after: Vec<_> =
        (0..4).flat_map(|thread| [[0; 4], row(thread), row(thread), narrow(thread)]).flatten().collect();
    after[1] = (0..4).map(|thread| row(thread)[0]).fold(0, u32::wrapping_add);

    for mut host in [Host::DESKTOP, Host::BASELINE] {
        host.capabilities |= Capabilities::DEVICE_ADDRESSES;
        let mut address = 0;
        let renderer = group(4, body, &[]).constants(0, 0x318, &[8]).run_with(&host, |renderer| {
            address = renderer.allocate_memory(bytemuck::cast_slice(&before))?;
            renderer.map_memory(BUFFER, 8, &address.to_le_bytes())
        });
        assert_eq!(words(&renderer.read_memory(address).unwrap()), after);
    }
}

#[test]
fn a_pointer_into_no_buffer_reads_zero_and_writes_nothing() {
    let text =
        "MOV R8, c[0x0][0x310]; MOV R9, c[0x0][0x314]; LDG.E.64 R2, [R8]; STG.E [R2], R2; LDG.E R4, [R2]
        STG.E [R8+0x8], R4; EXIT";
    let memory = [BUFFER as u32, 0x77, 5, 5];
    for host in hosts() {
        assert_eq!(Compute::new(kernel(1, text), &memory).run(&host), [BUFFER as u32, 0x77, 0, 5]);
    }
}

#[test]
fn each_stage_searches_its_own_descriptors_under_nvn() {
    let stages =
        [(Stage::Vertex, 0x110), (Stage::TessEval, 0x310), (Stage::Fragment, 0x510), (Stage::Compute, 0x310)];
    for (stage, first) in stages {
        let shader = translate(stage, 2, "LDL.64 R0, [RZ]; STG.E [R0], RZ; EXIT");
        assert_eq!(
            bound(&shader, &Host::DESKTOP).0,
            Vec::from_iter((0..16).map(|index| (0, first + 16 * index)))
        );
    }
}

#[test]
fn constant_buffers_that_compute_shaders_reach_through_memory_are_read_only_storage() {
    let text = "MOV R0, c[0x0][0x260]; MOV R1, c[0x0][0x264]; LDG.E.CI.128 R4, [R0+0x40]
        MOV R0, c[0x0][0x310]; STG.128 [R0], R4; EXIT";
    let info = translate(Stage::Compute, 2, text).info().clone();
    let uses: Vec<_> =
        info.storage_buffers.iter().map(|buffer| (buffer.resource.descriptor.offset, buffer.usage)).collect();
    assert_eq!(uses, [(0x260, Usage::READ | Usage::VECTORS), (0x310, Usage::WRITTEN | Usage::VECTORS)]);
}
