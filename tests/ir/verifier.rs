//! Each rule of the verifier, with a program that keeps it and one that only just breaks it.

use reglaze::ir::Program;

use super::parse;

/// Checks `template`, in which `{good|bad}` marks the difference and a slash ends a line.
#[track_caller]
fn rule(template: &str, message: &str) {
    let (before, rest) = template.split_once('{').unwrap();
    let (choices, after) = rest.split_once('}').unwrap();
    let (good, bad) = choices.split_once('|').unwrap();
    let text = |choice| format!("stage {before}{choice}{after}").replace('/', "\n");
    parse(&text(good));
    let error = text(bad).parse::<Program>().map(drop).unwrap_err();
    assert!(error.message.contains(message), "{error}");
}

#[test]
fn markers_nest() {
    rule("compute / {if true|block} / else / end_if / return", "`else` has no `if`");
    rule("compute / if true / else / {|else} / end_if / return", "`else` has no `if`");
    rule("compute / block / {end_block|end_if} / return", "`end_if` has no `if`");
    rule("compute / loop / break true / {latch|} / end_loop / return", "`end_loop` has no `latch`");
    rule("compute / loop / break true / latch / {|barrier} / end_loop / return", "only phis may follow");
    rule("compute / if true / {end_if|} / return", "still open");
}

#[test]
fn jumps_have_somewhere_to_go() {
    rule(
        "compute / block / loop / {break|leave} true / break true / latch / end_loop / end_block / return",
        "no loop in between",
    );
    rule("compute / block / {leave|continue} true / end_block / return", "need a `loop`");
    rule("compute / block / leave {|[not]} / end_block / return", "`not` needs a condition");
}

#[test]
fn every_path_returns_and_nothing_is_unreachable() {
    rule("compute / if true / return / end_if / {return|}", "must end in `return`");
    rule("compute / if true / return / else / {|return} / end_if / return", "no path leads");
    rule("compute / loop / {break true|} / latch / end_loop / return", "no path leads");
    rule("compute / block / leave {true|} / barrier / end_block / return", "no path leads");
}

#[test]
fn definitions_dominate_their_uses() {
    let undefined = "is not defined on every path";
    rule("compute / %a: u32 = not {1|%a} / return", undefined);
    rule("compute / if true / %a: u32 = not 1 / else / %b: u32 = not {1|%a} / end_if / return", undefined);
    rule(
        "compute / if true / %a: u32 = not 1 / else / {return|} / end_if / %b: u32 = not %a / return",
        undefined,
    );
    rule(
        "compute / block / {|leave true} / %a: u32 = not 1 / leave true / end_block / %b: u32 = not %a / return",
        undefined,
    );
    rule("compute / if true / %a: u32 = not 1 / end_if / %b: u32 = phi {%a, 0|0, %a} / return", undefined);
    let carried = "compute / loop / %p: u32 = loop_phi";
    rule(
        &format!("{carried} {{0|%a}}, %a / %a: u32 = not %p / break true / latch / end_loop / return"),
        undefined,
    );
    rule(
        &format!(
            "{carried} 0, %a / {{break|continue}} true / %a: u32 = not %p / break true / latch / end_loop / return"
        ),
        undefined,
    );
}

#[test]
fn phis_stand_where_edges_meet() {
    rule(
        "compute / block / leave true / leave true / end_block / %a: u32 = phi {1, 2, 3|1, 2} / return",
        "needs 3 operands",
    );
    rule("compute / if true / end_if / {|barrier} / %a: u32 = phi 1, 2 / return", "must follow a marker");
    rule("compute / if true / {|return} / end_if / %a: u32 = phi 1, 2 / return", "two or more edges");
    rule("compute / if true / end_if / %a: u32 = phi 1, {2|2.0} / return", "must be u32, not f32");
    rule(
        "compute / loop / {|barrier} / %a: u32 = loop_phi 1, 2 / break true / latch / end_loop / return",
        "must follow `loop`",
    );
}

#[test]
fn types_and_immediates_fit() {
    rule("compute / %a: {u32|f32} = iadd 1, 2 / return", "`result` of IAdd");
    rule("compute / %a: u32 = iadd 1, 2{|, 3} / return", "needs 2 operands");
    rule("compute / %a: u32x2 = construct 1, 2 / %b: u32 = extract [{1|2}] %a / return", "no such component");
    rule("compute / %a: u32{x2|x3} = construct 1, 2 / return", "needs 3 operands");
    rule("compute / %a: {u16x2|u64} = bitcast 1 / return", "same size");
    rule("compute / %a: {u64|u32} = uconvert 1 / return", "change the width");
    rule("compute / %a: bool = {u|s}compare [equal] 1, 2 / return", "takes only");
    rule("compute / %a: bool = fcompare [{ordered|always}] 1.0, 2.0 / return", "never or always");
    rule("compute / %a: u32 = quad_swap [{3|0}] 1 / return", "1, 2 or 3");
    rule("fragment / store_color [{31|32}] 1.0 / return", "8 colour targets");
    rule("geometry / emit_vertex [{3|4}] / return", "4 vertex streams");
}

#[test]
fn memory_is_declared_and_addressed_properly() {
    rule("compute / storage0 = c0[0] / store [storage{0|1}] 0, 0 / return", "not declared");
    rule("compute / store [{shared|global}] 0, 0 / return", "must be u32x2");
    rule("compute / %a: u32 = atomic [{shared|local}] 1, 0 / return", "no atomic operations");
    rule("compute / %a: u32 = atomic [shared {|byte}] 1, 0 / return", "whole values");
    rule("compute / %a: {u32|u32x2} = load [local short] 0 / return", "must be u32");
    rule(
        "compute / %r: f32x4 = constant_row [c1[16]] / %a: f32 = load_constant [c1[{28|32}]] %r / return",
        "aligned",
    );
    rule("compute / %a: f32 = load_constant_indexed [{17|18}] 0 / return", "below 18");
}

#[test]
fn textures_take_the_operands_of_their_type() {
    let flat = "texture0 = d1 float c0[0]";
    rule(
        &format!("{{fragment|vertex}} / {flat} / %a: f32x4 = sample [texture0] coords: 0.0 / return"),
        "can't have this Sample",
    );
    rule(
        "fragment / texture0 = {d1|d2} float c0[0] / %a: f32x4 = sample [texture0] coords: 0.0 / return",
        "must be f32x2",
    );
    rule(
        "fragment / texture0 = d1 {float|signed} c0[0] / %a: f32x4 = sample [texture0] coords: 0.0 / return",
        "must be u32x4",
    );
    rule(
        "fragment / texture0 = d1 float {c0[0]|pool 4 4} / %a: f32x4 = sample [texture0] coords: 0.0 / return",
        "`index`",
    );
    rule(
        &format!(
            "fragment / {flat} / %a: f32x4 = sample [texture0] coords: 0.0, lod: 0.0{{|, bias: 0.0}} / return"
        ),
        "exclude",
    );
    rule("fragment / texture0 = {d2|d3} float depth_compare c0[0] / return", "no depth comparison");
    rule(
        "compute / image0 = d1 {unsigned|float} c0[0] / %a: u32 = image_atomic [image0] coords: 0, value: 1 / return",
        "integers",
    );
}

#[test]
fn a_stage_has_only_what_is_its_own() {
    let foreign = "can't have this";
    rule("{fragment|vertex} / demote / return", foreign);
    rule("{compute|fragment} / store [shared] 0, 0 / return", foreign);
    rule("{tess_control|tess_eval} / store_patch [patch0.x] 1.0 / return", foreign);
    rule("{compute|vertex} / %a: u32x3 = system_value [thread_id] / return", foreign);
    rule("{geometry|tess_control} / store_attribute [layer] 1 / return", foreign);
    rule("geometry / %a: f32 = load_attribute [generic0.x] {0|} / return", "`vertex` must be there");
}

#[test]
fn the_layout_is_one_that_hosts_can_have() {
    rule("compute / workgroup_size 32 {32|33} 1 / return", "1,024 threads");
    rule("compute / workgroup_size 1 {1|0} 1 / return", "1,024 threads");
    rule("compute / local_memory_size {524288|524289} / return", "bytes of local or shared memory");
    rule("tess_control / output_vertices {32|33} / return", "1 to 32 vertices");
    rule("geometry / invocations {1|0} / return", "1 to 32 invocations");
    rule("compute / storage0 = c0[{4|2}] / return", "multiple of 4");
}
