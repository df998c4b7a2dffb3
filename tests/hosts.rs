//! What hosts refuse, and the workarounds whose effect a correct driver cannot show.

use reglaze::ir::{Attribute, Opcode};
use reglaze::{
    Approximations, Capabilities, Compiler, Error, FeedbackBuffer, Host, Linkage, PipelineState, Quirks,
};

use crate::spirv::{emit, emit_with, shader};

fn with_quirks(quirks: Quirks) -> Host {
    let mut host = Host::DESKTOP;
    host.quirks = quirks;
    host
}

fn lower(lines: &str, host: &Host) -> Vec<Opcode> {
    let program = Compiler::new().lower(&shader(lines), host, &PipelineState::default(), &Linkage::default());
    program.unwrap().body().map(|(_, inst)| inst.opcode).collect()
}

#[test]
fn what_has_no_lowering_is_refused_by_name() {
    let image_load = "compute; image0 = d2 float c0[0x0]; %at: u32x2 = construct 0, 0
        %texel: f32x4 = image_load [image0] coords: %at; image_store [image0] coords: %at, texel: %texel";
    let pointer = "compute; %address: u32x2 = construct 0, 1; store [global] %address, 1";
    let cases = [
        (Capabilities::GEOMETRY, "geometry; emit_vertex [0]", "geometry"),
        (Capabilities::VERTEX_STORES, "vertex; storage0 = c0[0x110]; store [storage0] 0, 1", "stores"),
        (Capabilities::INTERLOCK, "fragment; begin_interlock; end_interlock", "interlock"),
        (Capabilities::FORMATLESS_IMAGE_LOADS, image_load, "format"),
        (Capabilities::DEVICE_ADDRESSES, pointer, "address"),
    ];
    for (capability, lines, word) in cases {
        let mut host = Host::DESKTOP;
        host.capabilities |= capability;
        emit(lines, &host).unwrap();
        host.capabilities -= capability;
        let result = emit(lines, &host).map(drop);
        assert!(matches!(result, Err(Error::HostLacks(what)) if what.contains(word)), "{lines}: {result:?}");
    }
}

#[test]
fn limits_hold_to_the_last_unit() {
    let mut host = Host::DESKTOP;
    (host.max_clip_distances, host.max_shared_memory) = (6, 64);
    let clip = |index| emit(&format!("vertex; store_attribute [clip_distance{index}] 1.0"), &host).err();
    assert_eq!([clip(5), clip(6)], [None, Some(Error::HostLacks("enough clip distances"))]);
    let shared =
        |bytes| emit(&format!("compute; shared_memory_size {bytes}; store [shared] 0, 1"), &host).err();
    assert_eq!([shared(64), shared(68)], [None, Some(Error::HostLacks("enough shared memory"))]);
}

#[test]
fn transform_feedback_needs_the_host() {
    let mut state = PipelineState::default();
    state.transform_feedback.push(FeedbackBuffer { buffer: 0, stream: 1, stride: 4, words: vec![32] });
    let lines = "geometry; output_topology points; store_attribute [generic0.x] 1.0; emit_vertex [1]";
    emit_with(lines, &Host::DESKTOP, &state).unwrap();
    for missing in [Capabilities::TRANSFORM_FEEDBACK, Capabilities::GEOMETRY_STREAMS] {
        let mut host = Host::DESKTOP;
        host.capabilities -= missing;
        assert!(matches!(emit_with(lines, &host, &state), Err(Error::HostLacks(_))));
    }
}

#[test]
fn a_viewport_mask_becomes_an_index_where_that_is_exact_or_allowed() {
    let lines = |mask| format!("geometry; store_attribute [viewport_mask] {mask}; emit_vertex [0]");
    let stored_index = |mask, host: &Host| {
        let program =
            Compiler::new().lower(&shader(&lines(mask)), host, &Default::default(), &Linkage::default())?;
        let is_index = |inst: &reglaze::ir::Inst| {
            inst.opcode == Opcode::StoreAttribute && Attribute::ViewportIndex == inst.immediate()
        };
        let store = program.body().find(|(_, inst)| is_index(inst));
        Ok(store.and_then(|(_, inst)| program.code().constant(program.code().operands(inst)[0])))
    };
    let mut host = Host::DESKTOP;
    assert_eq!(stored_index(8, &host), Ok(Some(3)));
    assert_eq!(stored_index(12, &host), Err(Error::HostLacks("the viewport mask")));
    host.approximations = Approximations::FIRST_VIEWPORT_OF_MASK;
    assert_eq!(stored_index(12, &host), Ok(Some(2)));
    host.capabilities |= Capabilities::VIEWPORT_MASK;
    assert!(emit(&lines(12), &host).unwrap().contains("ViewportMaskNV"));
}

#[test]
fn a_late_demotion_comes_after_every_input() {
    let lines = "fragment; %x: f32 = load_attribute [generic0.x]; %is_nan: bool = is_nan %x
        if %is_nan; demote; end_if; %y: f32 = interpolate_at_centroid [generic0.y]; store_color [0] %y";
    let order = |host: &Host| {
        let opcodes = lower(lines, host);
        let position = |wanted| opcodes.iter().position(|&opcode| opcode == wanted).unwrap();
        position(Opcode::Demote).cmp(&position(Opcode::InterpolateAtCentroid))
    };
    assert!(order(&Host::DESKTOP).is_lt());
    assert!(order(&with_quirks(Quirks::LATE_DEMOTE)).is_gt());
}

#[test]
fn only_a_barrier_that_some_threads_may_miss_changes_a_program() {
    let is_unchanged = |body: &str| {
        let lines = format!(
            "compute; storage0 = c0[0x310]; %thread: u32 = system_value [flat_thread_id_in_group]
            %count: u32 = load [storage0] 0; %some: bool = ucompare [less] %thread, %count
            %all: bool = ucompare [less] %count, 9; {body}"
        );
        lower(&lines, &with_quirks(Quirks::DIVERGENT_BARRIER_HANGS)) == lower(&lines, &Host::DESKTOP)
    };
    let counted = |step: &str| {
        format!(
            "loop; %i: u32 = loop_phi 0, %next; %done: bool = ucompare [greater] %i, %count; barrier; break %done
            %next: u32 = iadd %i, {step}; latch; end_loop"
        )
    };
    let store = "store [storage0] 4, 1";
    for (body, is_kept) in [
        ("if %all; barrier; end_if".into(), true),
        ("if %some; barrier; end_if".into(), false),
        (format!("if %some; {store}; else; barrier; end_if"), false),
        (format!("if %some; {store}; end_if; barrier"), true),
        ("if %all; return; end_if; barrier".into(), true),
        ("if %some; return; end_if; barrier".into(), false),
        ("block; leave %some; barrier; end_block".into(), false),
        (format!("block; leave %some; {store}; end_block; barrier"), true),
        (format!("if %some; {store}; end_if; %p: bool = phi %all, false; if %p; barrier; end_if"), false),
        (counted("1"), true),
        (counted("%thread"), false),
    ] {
        assert_eq!(is_unchanged(&body), is_kept, "{body}");
    }
}

#[test]
fn each_workaround_avoids_its_pattern() {
    let saturate =
        "fragment; %x: f32 = load_attribute [generic0.x]; %y: f32 = saturate %x; store_color [0] %y";
    let facing = "fragment; %front: u32 = load_attribute [front_face]; store_sample_mask %front";
    let position =
        "geometry; %x: f32 = load_attribute [position.x] 1; store_attribute [position.x] %x; emit_vertex [0]";
    for (quirk, lines, instruction) in [
        (Quirks::BROKEN_CLAMP, saturate, "NMax"),
        (Quirks::BROKEN_FRONT_FACING, facing, "OpSNegate"),
        (Quirks::POSITION_IN_BLOCK, position, "0 BuiltIn Position"),
    ] {
        let has = |host| emit(lines, &host).unwrap().contains(instruction);
        assert!(has(with_quirks(quirk)) && !has(Host::DESKTOP), "{quirk:?}");
    }
}

#[test]
fn no_sum_swaps_the_halves_of_a_word() {
    let adds = |count| {
        let lines = format!(
            "compute; storage0 = c0[0x310]; %word: u32 = load [storage0] 0; %high: u32 = shl %word, 16
            %low: u32 = ushr %word, {count}; %sum: u32 = iadd %low, %high; store [storage0] 0, %sum"
        );
        lower(&lines, &Host::DESKTOP).contains(&Opcode::IAdd)
    };
    assert!(!adds(16) && adds(15));
}
