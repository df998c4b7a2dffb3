//! Modules of every size, whose fields have widths that are guessed before they are written.

use super::Job;

#[test]
fn each_operand_is_the_right_one_at_every_width() {
    // Each count doubles the values. A multiply-add's record outgrows one word past 4,095 of them.
    for steps in (3..13).map(|power| 1 << power) {
        let step = |index| {
            format!(
                "%m{index}: f32 = fmul %v{index}, %v0; %v{}: f32 = ffma %m{index}, %v0, %v{index};",
                index + 1
            )
        };
        let chain: String = (0..steps).map(step).collect();
        let body = format!("%v0: f32 = load_attribute [generic0.x]; {chain} store_color [0] %v{steps}");
        let function = Job::parse("fragment", &body).emit().function("main");
        let lines: Vec<_> = function.lines().skip_while(|line| !line.contains("fmul")).collect();
        for (index, pair) in lines.as_chunks::<2>().0[..steps].iter().enumerate() {
            let (previous, product, sum) = (2 * index + 1, 2 * index + 2, 2 * index + 3);
            let call = format!("tertiary.f32(i32 46, float %{product}, float %1, float %{previous})");
            assert!(pair[0].ends_with(&format!("%{product} = fmul float %{previous}, %1")), "{pair:?}");
            assert!(pair[1].contains(&format!("%{sum} = call float @dx.op.{call}")), "{pair:?}");
        }
    }
}

#[test]
fn an_opcode_that_takes_turns_between_types_keeps_each() {
    let body =
        "%h: f16 = fconvert %f; %a: f32 = fmin %f, 2.0; %b: f16 = fmin %h, 3.0:f16; %w: f32 = fconvert %b
        %c: f32 = fmin %a, %w; store_color [0] %c";
    let function = Job::parse("fragment", body).emit().function("main");
    assert_eq!(["f32", "f16"].map(|ty| function.matches(&format!("binary.{ty}(i32 36,")).count()), [2, 1]);
}

#[test]
fn a_shader_with_far_more_types_and_metadata_than_most_is_valid() {
    // An array of each length takes two types and several pieces of metadata of its own.
    for textures in (1..100).step_by(3) {
        let declare =
            |index| format!("texture{index} = d1 float array {} stride 4 c0[{}];", 200 + index, 4 * index);
        let fetch = |index| {
            format!(
                "%t{index}: f32x4 = fetch [texture{index}] %u, coords: %u, lod: %u
                %x{index}: f32 = extract [0] %t{index}; %s{}: f32 = fadd %s{index}, %x{index};",
                index + 1
            )
        };
        let (declarations, fetches): (String, String) =
            (0..textures).map(|index| (declare(index), fetch(index))).unzip();
        let body = format!("%s0: f32 = fmul %f, %f; {fetches} store_color [0] %s{textures}");
        let text = Job::parse(&format!("fragment; {declarations}"), &body).emit().text();
        assert!((0..textures).all(|index| text.contains(&format!("[{} x %", 200 + index))), "{text}");
    }
}

#[test]
fn a_shader_that_grows_far_more_than_most_is_valid() {
    // Each rounding of a double takes some twenty instructions, and the last value is far from the first.
    for steps in [20, 1000] {
        let step =
            |index| format!("%m{index}: f64 = fmul %d{index}, %d0; %d{}: f64 = ceil %m{index};", index + 1);
        let chain: String = (0..steps).map(step).collect();
        let body =
            format!("%d0: f64 = fconvert %f; {chain} %out: f32 = fconvert %d{steps}; store_color [0] %out");
        assert_eq!(
            Job::parse("fragment", &body).emit().function("main").matches("fmul double").count(),
            steps
        );
    }
}
