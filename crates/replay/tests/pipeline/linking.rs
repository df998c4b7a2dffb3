//! What passes between the stages of a pipeline.

use reglaze::ir::{Attribute, AttributeMask, Opcode};
use reglaze::{Domain, Error, Linkage, Shader};
use reglaze_replay::case::Topology;

use super::*;
use crate::harness::{COVER_DOMAIN, Job, Scene, WHOLE_LEVELS, assert_close, hosts, pixels, shader};

/// All five stages, of which the middle ones hand on `vectors`.
fn five_stages(vertex_body: &str, vectors: &[&str], fragment: Source) -> Scene {
    let copies = |vertex| vectors.iter().map(|vector| copy(vector, vertex, vector)).collect::<String>();
    let emit = |vertex| copy("position", vertex, "position") + &copies(vertex) + "emit_vertex [0];";
    let mut scene = Scene::new([
        shader("vertex", vertex_body),
        shader("tess_control", &(WHOLE_LEVELS.to_owned() + &copies("0") + "store_patch [patch3.x] 1.0")),
        shader("tess_eval", &(copies("0") + COVER_DOMAIN)),
        shader("geometry", &format!("output_vertices 3; {}", ["0", "1", "2"].map(emit).concat())),
        fragment,
    ]);
    scene.machine.state.tessellation.domain = Domain::Quads;
    scene.vertices(Topology::Patches, &[BLANK])
}

fn translate(source: &Source) -> Shader {
    let Source::Built(program) = source else { unreachable!() };
    Compiler::new().import(program).unwrap()
}

#[test]
fn an_output_that_the_last_stage_ignores_is_dropped_from_every_stage() {
    let costly = constant("angle", 3, 0) + "%sine: f32 = sin %angle; store_attribute [generic2.x] %sine";
    let body = store("generic1", [1.0, 2.0, 3.0, 4.0]) + &costly;
    let scene = five_stages(&body, &["generic1", "generic2"], show(&["generic1.y", "generic1.z"]));
    for host in hosts() {
        let renderer = scene.execute(&host);
        assert_close(&pixels(&renderer, 0), &[[2.0, 3.0, 0.0, 0.0]; 16]);
        for stage in &renderer.compiled[..4] {
            let info = &stage.module.info;
            assert_eq!(
                info.stores & AttributeMask::GENERICS,
                AttributeMask::of(&[Attribute::Generic(1, 1), Attribute::Generic(1, 2)])
            );
            assert!(
                !info.uses(Opcode::Sin) && info.patch_mask() == 0 && stage.module.bindings.entries.is_empty()
            );
        }
        assert!(renderer.shaders[0].info().uses(Opcode::Sin));
    }
}

#[test]
fn an_input_that_no_stage_wrote_has_its_default() {
    let fragment = show(&["generic1.x", "generic1.w", "generic2.w", "tex_coord3.w"]);
    let five = five_stages("store_attribute [generic1.x] 5.0", &["generic1"], fragment.clone());
    let two = Scene::new([vertex("store_attribute [generic1.x] 5.0"), fragment]);
    let zeros = Scene::new([show(&["generic7.z", "layer", "clip_distance2", "generic7.w"])]);
    for host in hosts() {
        assert_close(&five.run(&host), &[[5.0, 1.0, 1.0, 1.0]; 16]);
        assert_close(&two.run(&host), &[[5.0, 1.0, 1.0, 1.0]; 16]);
        let renderer = zeros.execute(&host);
        assert_eq!(pixels(&renderer, 0), [[0.0, 0.0, 0.0, 1.0]; 16]);
        assert!(renderer.compiled[1].module.info.loads.is_empty());
    }
}

#[test]
fn outputs_that_a_shader_reads_back_or_the_rasterizer_needs_stay() {
    let body = "store_attribute [generic0.x] 6.0; store_attribute [fog] 7.0; store_attribute [color0.x] 1.0
        %a: f32 = load_output [generic0.x]; %b: f32 = load_output [fog]; store_attribute [color0.y] %a; store_attribute [color0.z] %b
        store_attribute [clip_distance1] %position__x";
    let scene = Scene::new([vertex(body), show_vector("color0")]);
    for host in hosts() {
        let pixels = scene.run(&host);
        assert_eq!(coverage(&pixels), ["..##"; 4]);
        assert_close(&pixels[3..4], &[[1.0, 6.0, 7.0, 1.0]]);
    }
}

#[test]
fn legacy_varyings_pass_through_every_stage_beside_generic_ones() {
    let body = store("generic0", [1.0; 4])
        + &store("color1", [2.0; 4])
        + &store("generic2", [3.0; 4])
        + &store("tex_coord9", [4.0; 4]);
    let fragment = show(&["generic0.x", "color1.y", "generic2.z", "tex_coord9.w"]);
    let scene = five_stages(&body, &["generic0", "color1", "generic2", "tex_coord9"], fragment);
    for host in hosts() {
        assert_close(&scene.run(&host), &[[1.0, 2.0, 3.0, 4.0]; 16]);
    }
}

#[test]
fn a_legacy_varying_keeps_its_interpolation() {
    let fragment = shader(
        "fragment",
        "interpolation color0.x flat; %flat: f32 = load_attribute [color0.x]; %smooth: f32 = load_attribute [fog]
        store_color [0] %flat; store_color [1] %smooth",
    );
    let mut scene = Scene::new([
        vertex("store_attribute [color0.x] %position__y; store_attribute [fog] %position__y"),
        fragment,
    ]);
    scene.size = [1, 2, 1];
    for host in hosts() {
        assert_close(&scene.run(&host), &[[3.0, -0.5, 0.0, 0.0], [3.0, 0.5, 0.0, 0.0]]);
    }
}

#[test]
fn stages_that_are_emitted_apart_agree_on_legacy_varyings() {
    let emit = |source: &Source| {
        Compiler::new().emit(
            &translate(source),
            &Host::DESKTOP,
            &PipelineState::default(),
            &mut SequentialBindings::default(),
        )
    };
    let writer = emit(&shader(
        "vertex",
        "store_attribute [color0.x] 1.0; store_attribute [tex_coord4.y] 1.0; store_attribute [fog] 1.0",
    ))
    .unwrap();
    let [first, second] = [["tex_coord4.y"].as_slice(), &["fog", "color0.x"]]
        .map(|inputs| emit(&show(inputs)).unwrap().info.loads);
    assert_eq!((first | second, first.len(), second.len()), (writer.info.stores, 1, 2));
    assert!((writer.info.stores - AttributeMask::GENERICS).is_empty());

    let taken = first.iter().next().unwrap().to_string();
    assert!(matches!(emit(&show(&["tex_coord4.y", &taken])), Err(Error::InvalidState(_))));
}

#[test]
fn more_varyings_than_the_host_has_are_refused() {
    let names: Vec<_> = (0..32).map(|index| format!("generic{index}.x")).chain(["fog".into()]).collect();
    let stores = names.iter().map(|name| format!("store_attribute [{name}] 1.0;")).collect::<String>();
    let loads = names
        .iter()
        .zip(0..)
        .map(|(name, index)| format!("%v{index}: f32 = load_attribute [{name}]; store_color [0] %v{index};"));
    let scene = Scene::new([shader("vertex", &stores), shader("fragment", &loads.collect::<String>())]);
    assert!(matches!(link(&scene, &Host::DESKTOP), Err(Error::HostLacks(_))));
}

#[test]
fn stages_out_of_order_are_refused() {
    let [vertex, fragment, compute] = [vertex(""), white(), shader("compute", "")].each_ref().map(translate);
    for shaders in [[&fragment, &vertex], [&vertex, &vertex], [&vertex, &compute]] {
        let linked = Compiler::new().link(
            &shaders,
            &Host::DESKTOP,
            &PipelineState::default(),
            &mut SequentialBindings::default(),
        );
        assert!(matches!(linked, Err(Error::InvalidState(_))));
    }
    assert!(matches!(Compiler::new().merge_vertex_shaders(&vertex, &fragment), Err(Error::InvalidState(_))));
}

#[test]
fn the_default_state_changes_no_program() {
    let scene = five_stages(
        &store("generic1", WHITE),
        &["generic1"],
        show(&["generic1.x", "position.y", "primitive_id"]),
    );
    for shader in scene.machine.shaders.values().map(translate) {
        for host in [Host::DESKTOP, Host::D3D12] {
            let lowered =
                Compiler::new().lower(&shader, &host, &PipelineState::default(), &Linkage::default());
            assert_eq!(&lowered.unwrap(), shader.program());
        }
    }
}
