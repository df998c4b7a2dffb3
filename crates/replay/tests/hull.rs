//! Control shaders whose invocations work together. In DXIL each becomes the two functions of a hull shader.

use reglaze::Domain;
use reglaze_replay::case::Topology;
use reglaze_testkit::Choices;

use crate::harness::{
    BUFFER, COVER_DOMAIN, DESCRIPTOR, Job, Scene, WHOLE_LEVELS, descriptor, pass_vertices, pixels, shader,
    targets, words,
};

const INPUTS: [f32; 3] = [2.0, 30.0, 500.0];

/// A patch over the whole target, with three control points. `body` has its invocation's number in `%id`, that of the
/// next one in `%next`, and its word of [`INPUTS`] in `%in`. The colour is each point's `generic0.x`, then `patch0.x`.
fn patch(body: &str) -> Scene {
    patch_read_by(body, "%d: f32 = load_patch [patch0.x]")
}

/// As [`patch`], with the `%d` of `reader` as the colour's last component.
fn patch_read_by(body: &str, reader: &str) -> Scene {
    let control = format!(
        " output_vertices 3; local_memory_size 16; storage0 = c0[0x310]
        inputs generic1.x; outputs generic0.x, generic2.y; patches 1
        %id: u32 = system_value [invocation_id]; %in: f32 = load_attribute [generic1.x] %id
        %last: bool = ucompare [equal] %id, 2; %plus: u32 = iadd %id, 1; %next: u32 = select %last, 0, %plus
        {WHOLE_LEVELS} {body}"
    );
    let evaluation = format!(
        "{COVER_DOMAIN}
        %a: f32 = load_attribute [generic0.x] 0; store_attribute [generic0.x] %a
        %b: f32 = load_attribute [generic0.x] 1; store_attribute [generic0.y] %b
        %c: f32 = load_attribute [generic0.x] 2; store_attribute [generic0.z] %c
        {reader}; store_attribute [generic0.w] %d"
    );
    let copies = ["x", "y", "z", "w"].into_iter().zip(0..).map(|(letter, slot)| {
        format!("%{letter}: f32 = load_attribute [generic0.{letter}]; store_color [{slot}] %{letter};")
    });
    let fragment = format!("interpolation generic0.x flat; {}", copies.collect::<String>());
    let shaders =
        [shader("tess_control", &control), shader("tess_eval", &evaluation), shader("fragment", &fragment)];
    let mut scene = Scene::new([pass_vertices(1)].into_iter().chain(shaders))
        .vertices(Topology::Patches, &[[0.0; 4]; 3])
        .attribute(1, &INPUTS.map(|input| [input; 4]));
    scene.machine.state.tessellation.domain = Domain::Quads;
    scene
}

#[track_caller]
fn check(body: &str, expected: [f32; 4]) {
    for host in targets() {
        assert_eq!(patch(body).run(&host), [expected; 16]);
    }
}

#[test]
fn one_invocation_reads_the_finished_points() {
    let [a, b, c] = INPUTS;
    check(
        "store_attribute [generic0.x] %in; barrier
        if %last; %a: f32 = load_output [generic0.x] 0; %b: f32 = load_output [generic0.x] 1
        %sum: f32 = fadd %a, %b; store_patch [patch0.x] %sum; end_if",
        [a, b, c, a + b],
    );
}

#[test]
fn points_exchange_values_twice() {
    let once = [0, 1, 2].map(|id| INPUTS[(id + 1) % 3] * 2.0 + INPUTS[id]);
    let twice = [0, 1, 2].map(|id| once[(id + 1) % 3] - once[id]);
    check(
        "store_attribute [generic0.x] %in; barrier
        %a: f32 = load_output [generic0.x] %next; %once: f32 = ffma %a, 2.0, %in; barrier
        store_attribute [generic0.x] %once; barrier
        %b: f32 = load_output [generic0.x] %next; %twice: f32 = fsub %b, %once; barrier
        store_attribute [generic0.x] %twice; if %last; store_patch [patch0.x] %a; end_if",
        [twice[0], twice[1], twice[2], INPUTS[0]],
    );
}

#[test]
fn points_read_a_patch_constant_that_another_invocation_wrote() {
    let [a, b, c] = INPUTS;
    check(
        "if %last; store_patch [patch0.x] %in; end_if; barrier
        %p: f32 = load_patch [patch0.x]; %sum: f32 = fadd %p, %in; store_attribute [generic0.x] %sum",
        [a + c, b + c, c + c, c],
    );
}

#[test]
fn local_memory_and_conditions_outlast_a_barrier_in_each_invocation() {
    let [a, b, c] = INPUTS;
    check(
        "%bits: u32 = bitcast %in; %at: u32 = shl %id, 2; store [local] 12, %bits; store [local] %at, 0
        %small: bool = fcompare [less] %in, 10.0; store_attribute [generic2.y] %in; barrier
        %kept: u32 = load [local] 12; %own: f32 = bitcast %kept; %other: f32 = load_output [generic2.y] %next
        %sum: f32 = fadd %own, %other; %out: f32 = select %small, %own, %sum; store_attribute [generic0.x] %out
        if %small; store_patch [patch0.x] %sum; end_if",
        [a, b + c, c + a, a + b],
    );
}

#[test]
fn indexed_accesses_reach_other_points() {
    let [a, b, c] = INPUTS;
    // Words 32, 36 and 41 are generic0.x, generic1.x and generic2.y, and 8 is patch0.x.
    check(
        "%zero: u32 = ushr %id, 2; %w32: u32 = iadd %zero, 32; %w36: u32 = iadd %zero, 36; %w41: u32 = iadd %zero, 41
        %a: f32 = load_attribute_indexed %w36, %next; store_attribute_indexed %w41, %a; barrier
        %b: f32 = load_output_indexed %w41, %next; store_attribute_indexed %w32, %b
        %w8: u32 = iadd %zero, 8; if %last; store_patch_indexed %w8, %b; end_if",
        [c, a, b, b],
    );
}

/// With the thirtieth, the translator of DXIL would run out of locations.
#[test]
fn more_vectors_of_a_patch_arrive_than_there_are_rows_for() {
    let words = || {
        (0..29).flat_map(|index| ["x", "y", "z", "w"].map(|letter| format!("patch{index}.{letter}"))).zip(1..)
    };
    let stores: String = words().map(|(word, number)| format!("store_patch [{word}] {number}.0;")).collect();
    let loads = words().map(|(word, number)| {
        format!(
            "%p{number}: f32 = load_patch [{word}]; %s{number}: f32 = ffma %p{number}, {number}.0, %s{};",
            number - 1
        )
    });
    let sum = format!("%s0: f32 = fmin %u, 0.0; {} %d: f32 = fabs %s116", loads.collect::<String>());
    let scene = patch_read_by(&format!("{stores} store_attribute [generic0.x] 0.0"), &sum);
    let squares: u32 = words().map(|(_, number)| number * number).sum();
    for host in targets() {
        assert_eq!(scene.run(&host), [[0.0, 0.0, 0.0, squares as f32]; 16]);
    }
}

#[test]
fn each_invocation_writes_memory_once() {
    let [a, b, c] = INPUTS;
    let count = "%add: u32 = shl 1, %id; %old: u32 = atomic [storage0] %add, 0";
    for (body, expected) in [
        ("store_attribute [generic0.x] %in; store_patch [patch0.x] 1.0", [a, b, c, 1.0]),
        (
            "%own: u32 = and %old, %add; %zero: f32 = bitcast %own; %sum: f32 = fadd %in, %zero
            store_attribute [generic0.x] %sum; store_patch [patch0.x] 1.0",
            [a, b, c, 1.0],
        ),
        (
            "store_attribute [generic2.y] %in; barrier; %other: f32 = load_output [generic2.y] %next
            store_attribute [generic0.x] %other; store_patch [patch0.x] 1.0",
            [b, c, a, 1.0],
        ),
    ] {
        let scene = patch(&format!("{count}; {body}"));
        let scene = scene.constants(
            reglaze::Stage::TessControl,
            0,
            DESCRIPTOR.descriptor.offset,
            &descriptor(BUFFER, 4),
        );
        for host in targets() {
            let renderer = scene.run_with(&host, |renderer| renderer.map_memory(BUFFER, 4, &[]));
            assert_eq!(pixels(&renderer, 0), [expected; 16]);
            assert_eq!(words(&renderer.read_memory(BUFFER).unwrap())[0], 1 + 2 + 4);
        }
    }
}

/// A random control shader with no races, and what plain arithmetic makes of it.
struct Model {
    text: String,
    /// The name of each value, and what each invocation has in it.
    values: Vec<(String, [f32; 3])>,
    /// `generic0.x` and `generic2.y` of each point, then `patch0.x` and `patch0.y` three times.
    state: [[f32; 3]; 4],
}

impl Model {
    const WORDS: [&str; 4] = ["generic0.x", "generic2.y", "patch0.x", "patch0.y"];

    fn new(choices: &mut Choices) -> Self {
        let text = "%is0: bool = ucompare [equal] %id, 0; %is1: bool = ucompare [equal] %id, 1
            store_attribute [generic0.x] 0.0; store_attribute [generic2.y] 0.0
            store_patch [patch0.x] 0.0; store_patch [patch0.y] 0.0";
        let mut model =
            Self { text: text.into(), values: vec![("%in".into(), INPUTS)], state: [[0.0; 3]; 4] };
        for _ in 0..1 + choices.below(4) {
            model.text += "; barrier";
            let is_written = [(); 4].map(|()| choices.one_in(2));
            for (word, is_written) in is_written.into_iter().enumerate() {
                if is_written { model.store(choices, word) } else { model.load(choices, word) }
            }
        }
        model
    }

    fn load(&mut self, choices: &mut Choices, word: usize) {
        let (name, (other, others)) = (format!("%v{}", self.values.len()), choices.pick(&self.values));
        let (vertex, points) = choices.pick(&[("%id", [0, 1, 2]), ("%next", [1, 2, 0]), ("1", [1; 3])]);
        let load = if word < 2 {
            format!("output [{}] {vertex}", Self::WORDS[word])
        } else {
            format!("patch [{}]", Self::WORDS[word])
        };
        self.text += &format!("; {name}_: f32 = load_{load}; {name}: f32 = ffma {name}_, 2.0, {other}");
        self.values.push((name, [0, 1, 2].map(|id| self.state[word][points[id]] * 2.0 + others[id])));
    }

    fn store(&mut self, choices: &mut Choices, word: usize) {
        let (name, values) =
            self.values[self.values.len() - 1 - choices.below(self.values.len().min(3))].clone();
        let writer = choices.below(if word < 2 { 6 } else { 3 });
        let store =
            format!("store_{} [{}] {name}", if word < 2 { "attribute" } else { "patch" }, Self::WORDS[word]);
        match ["%is0", "%is1", "%last"].get(writer) {
            Some(condition) => self.text += &format!("; if {condition}; {store}; end_if"),
            None => self.text += &format!("; {store}"),
        }
        match writer {
            3.. => self.state[word] = values,
            _ if word < 2 => self.state[word][writer] = values[writer],
            _ => self.state[word] = [values[writer]; 3],
        }
    }
}

#[test]
fn random_exchanges_give_what_a_plain_model_does() {
    for seed in 0..40 {
        let Model { text, state: [[a, b, c], _, [patch, ..], _], .. } =
            Model::new(&mut Choices::seeded(seed, 100));
        println!("{text}");
        check(&text, [a, b, c, patch]);
    }
}
