//! The state of the stages before the rasterizer.

use reglaze::ir::{Attribute, Builder, ConstantAddress, Layout, Relation, Type};
use reglaze::{AttributeType, DrawParameter, draw_value};
use reglaze_replay::case::{ComponentType, Format, TextureKind, Topology};

use super::*;
use crate::harness::{
    Job, Scene, assert_close, built, covering, floats, hosts, hosts_without, pass_vertices, pixels, shader,
    texture,
};

/// The host converts in the shader, as one without scaled formats must. The renderer binds no such format.
#[test]
fn attributes_arrive_as_their_type_says() {
    let integers = [-3i32 as u32, 7, 0x4000_0000, 1];
    let scene = |kind, ty| {
        let scene =
            Scene::new([pass_vertices(1), show_vector("generic1")]).typed_attribute(1, kind, &[integers; 3]);
        with_state(&scene, |state| state.attribute_types[1] = ty)
    };
    for host in hosts_without(Capabilities::SCALED_VERTEX_FORMATS) {
        let relative = |pixel: [f32; 4], exact: [f32; 4]| [std::array::from_fn(|i| pixel[i] / exact[i])];
        let signed = scene(ComponentType::I32, AttributeType::SignedScaled).run(&host)[0];
        assert_close(&relative(signed, integers.map(|word| word as i32 as f32)), &[WHITE]);
        let unsigned = scene(ComponentType::U32, AttributeType::UnsignedScaled).run(&host)[0];
        assert_close(&relative(unsigned, integers.map(|word| word as f32)), &[WHITE]);
        for (kind, ty) in
            [(ComponentType::I32, AttributeType::Signed), (ComponentType::U32, AttributeType::Unsigned)]
        {
            assert_close(&[[scene(kind, ty).run(&host)[0][2]; 4]], &[[f32::from_bits(integers[2]); 4]]);
        }
        let disabled = Scene::new([pass_vertices(1), show_vector("generic1")]);
        assert_close(&disabled.run(&host), &[[0.0, 0.0, 0.0, 1.0]; 16]);
    }
}

#[test]
fn depth_from_minus_w_is_mapped_to_the_window() {
    let scene = Scene::new([show(&["position.z"])]).vertices(Topology::Triangles, &covering(-1.0, 2.0));
    let negative = with_state(&scene, |state| state.negative_depth_range = true);
    for host in hosts() {
        assert_eq!(scene.run(&host), [BLANK; 16]);
        assert_close(&negative.run(&host), &[[0.25, 0.0, 0.0, 0.0]; 16]);
    }
}

#[test]
fn a_position_is_mapped_once_on_whichever_path_ends_the_shader() {
    let vertex = vertex(
        "%id: u32 = load_attribute [vertex_id]; %is_first: bool = ucompare [equal] %id, 0
        store_attribute [position.z] -0.5; if %is_first; return; end_if
        store_attribute [position.z] -0.25; %z: f32 = load_output [position.z]
        %twice: f32 = fadd %z, %z; store_attribute [position.z] %twice",
    );
    let scene =
        with_state(&Scene::new([vertex, show(&["position.z"])]), |state| state.negative_depth_range = true);
    for host in hosts() {
        assert_close(&scene.run(&host), &[[0.25, 0.0, 0.0, 0.0]; 16]);
    }
}

#[test]
fn positions_are_pixels_with_the_viewport_transform_off() {
    let corners = [[1.0, 0.0], [3.0, 0.0], [1.0, 1.0], [3.0, 1.0]].map(|[x, y]| [2.0 * x, 2.0 * y, 0.0, 2.0]);
    let mut scene = Scene::new([white()]).vertices(Topology::TriangleStrip, &corners);
    scene.size = [4, 2, 1];
    let off = with_state(&scene, |state| state.viewport_transform_off = true);
    for host in hosts() {
        assert_eq!(coverage(&scene.run(&host)), ["....", "...."]);
        assert_eq!(coverage(&off.run(&host)), [".##.", "...."]);
    }
}

#[test]
fn flipping_y_turns_the_picture_over() {
    let corners = [[-1.0, -1.0], [0.0, -1.0], [-1.0, 0.0], [0.0, 0.0]].map(|[x, y]| [x, y, -0.5, 1.0]);
    let mut scene = Scene::new([white()]).vertices(Topology::TriangleStrip, &corners);
    (scene.size, scene.machine.state.negative_depth_range) = ([4, 2, 1], true);
    let flipped = with_state(&scene, |state| state.flip_y = true);
    for host in hosts() {
        assert_eq!(coverage(&scene.run(&host)), ["##..", "...."]);
        assert_eq!(coverage(&flipped.run(&host)), ["....", "##.."]);
    }
}

#[test]
fn points_have_the_fixed_size_or_else_their_own_or_else_one_pixel() {
    let point = |body, [x, y]: [f32; 2]| {
        Scene::new([vertex(body), white()]).vertices(Topology::Points, &[[2.0 * x, 2.0 * y, 0.0, 2.0]])
    };
    let sized = point("store_attribute [point_size] 2.0", [0.0, -0.5]);
    let fixed = |body| with_state(&point(body, [-0.25, -0.25]), |state| state.point_size = Some(3.0));
    for host in hosts() {
        assert_eq!(coverage(&point("", [-0.25, 0.25]).run(&host)), ["....", "....", ".#..", "...."]);
        assert_eq!(coverage(&sized.run(&host)), [".##.", ".##.", "....", "...."]);
        for body in ["", "store_attribute [point_size] 1.0"] {
            assert_eq!(coverage(&fixed(body).run(&host)), ["###.", "###.", "###.", "...."]);
        }
    }
}

#[test]
fn a_point_has_its_coordinates_its_varyings_and_a_front() {
    let vertex = vertex("store_attribute [point_size] 4.0; store_attribute [generic0.x] 5.0");
    let fragment = show(&["point_coord.x", "point_coord.y", "generic0.x", "front_face"]);
    let scene = Scene::new([vertex, fragment]).vertices(Topology::Points, &[[0.0, 0.0, 0.0, 1.0]]);
    let across = |pixel: usize| (pixel as f32 + 0.5) / 4.0;
    let expected: [_; 16] = std::array::from_fn(|index| [across(index % 4), across(index / 4), 5.0, -1.0]);
    for host in hosts() {
        assert_close(&scene.run(&host), &expected);
    }
}

/// Shows four integers of the last vertex of a draw with base vertex 2 and base instance 7.
fn offset_draw(definitions: &str) -> Scene {
    let stores = LETTERS
        .map(|c| format!("%f{c}: f32 = unsigned_to_float %{c}; store_attribute [generic1.{c}] %f{c};"));
    let loads = LETTERS
        .iter()
        .zip(0..)
        .map(|(c, slot)| format!("%{c}: f32 = load_attribute [generic1.{c}]; store_color [{slot}] %{c};"));
    let fragment =
        shader("fragment", &format!("interpolation generic1.x flat; {}", loads.collect::<String>()));
    let positions = [&[BLANK; 2][..], &covering(0.0, 1.0)].concat();
    let mut scene = Scene::new([vertex(&format!("{definitions}; {}", stores.concat())), fragment])
        .attribute(0, &positions);
    (scene.draw.first, scene.draw.first_instance, scene.draw.instances) = (2, 7, 2);
    scene
}

#[test]
fn the_vertex_id_has_its_base_and_the_instance_id_has_none() {
    let scene = offset_draw(
        "%x: u32 = load_attribute [vertex_id]; %y: u32 = load_attribute [instance_id]
        %z: u32 = system_value [base_vertex]; %w: u32 = system_value [base_instance]",
    );
    for host in hosts() {
        assert_eq!(scene.run(&host), [[4.0, 1.0, 2.0, 7.0]; 16]);
    }
}

#[test]
fn draw_parameters_replace_their_constant_words() {
    let loads = LETTERS
        .iter()
        .zip((0x640..).step_by(4))
        .map(|(c, offset)| constant(&format!("c{c}"), 0, offset) + &format!("%{c}: u32 = bitcast %c{c};"));
    let scene = offset_draw(&loads.collect::<String>()).constants(Stage::Vertex, 0, 0x640, &[10, 11, 12, 13]);
    let indirect = with_state(&scene, |state| {
        let parameters = [DrawParameter::BaseVertex, DrawParameter::BaseInstance, DrawParameter::DrawIndex];
        let addresses = (0x640..).step_by(4).map(|offset| ConstantAddress { slot: 0, offset });
        state.draw_parameters = addresses.zip(parameters).collect();
    });
    for host in hosts() {
        assert_eq!(scene.run(&host), [[10.0, 11.0, 12.0, 13.0]; 16]);
        let renderer = indirect.run_with(&host, |renderer| {
            renderer.draw_values[draw_value::DRAW_INDEX as usize] = 5;
            Ok(())
        });
        // The renderer makes single draws, whose built-in index is 0.
        let index = if host.has(Capabilities::DRAW_PARAMETERS) { 0.0 } else { 5.0 };
        assert_eq!(pixels(&renderer, 0), [[2.0, 7.0, index, 13.0]; 16]);
    }
}

#[test]
fn vertex_a_hands_its_outputs_to_vertex_b() {
    let stores = "store_attribute [generic1.x] 2.0; store_attribute [generic2.y] 3.0
        %is_set: bool = fcompare [greater] %flag, 0.0; if %is_set; store_attribute [generic1.z] 9.0; end_if";
    let first = vertex(&(constant("flag", 2, 0) + stores));
    let second = shader(
        "vertex",
        "%x: f32 = load_attribute [generic1.x]; %z: f32 = load_attribute [generic1.z]; %w: f32 = load_attribute [generic1.w]
        store_attribute [generic2.x] %x; store_attribute [generic2.z] %z; store_attribute [generic2.w] %w",
    );
    let mut scene =
        Scene::new([second, show_vector("generic2")]).attribute(1, &[[10.0, 20.0, 30.0, 40.0]; 3]);
    scene.machine.vertex_a = Some(first);
    let flagged = scene.clone().constants(Stage::Vertex, 2, 0, &[1f32.to_bits()]);
    for host in hosts() {
        assert_close(&scene.run(&host), &[[2.0, 3.0, 30.0, 40.0]; 16]);
        assert_close(&flagged.run(&host), &[[2.0, 3.0, 9.0, 40.0]; 16]);
    }
}

#[test]
fn vertex_b_runs_after_vertex_a_exits_from_inside_its_loops() {
    let mut ir = Builder::new(Layout::new(Stage::Vertex));
    let (count, one) = (ir.variable(Type::F32), ir.f32(1.0));
    let [exit_at, break_at] = [0, 4].map(|offset| ir.load_constant(ConstantAddress { slot: 2, offset }));
    ir.begin_loop();
    ir.begin_loop();
    let before = ir.get(count);
    let now = ir.fadd(before, one);
    ir.set(count, now);
    ir.store_attribute(Attribute::Generic(1, 0), now);
    let [exits, breaks] = [exit_at, break_at].map(|limit| ir.fcompare(Relation::GREATER_EQUAL, now, limit));
    ir.begin_if(exits);
    ir.return_();
    ir.end_if();
    ir.break_if(breaks);
    ir.end_loop();
    ir.store_attribute(Attribute::Generic(1, 1), one);
    let now = ir.get(count);
    let limit = ir.fadd(break_at, one);
    let is_done = ir.fcompare(Relation::GREATER, now, limit);
    ir.break_if(is_done);
    ir.end_loop();
    ir.store_attribute(Attribute::Generic(1, 2), one);

    let mut scene = Scene::new([pass_vertices(1), show_vector("generic1")]).attribute(1, &[[-1.0; 4]; 3]);
    scene.machine.vertex_a = Some(built(&mut ir));
    for (exit_at, expected) in
        [(2.0, [2.0, -1.0, -1.0, -1.0]), (4.0, [4.0, 1.0, -1.0, -1.0]), (99.0, [5.0, 1.0, 1.0, -1.0])]
    {
        let scene = scene.clone().constants(Stage::Vertex, 2, 0, &[exit_at, 3.0].map(f32::to_bits));
        for host in hosts() {
            assert_close(&scene.run(&host), &[expected; 16]);
        }
    }
}

#[test]
fn merged_programs_keep_their_own_textures_and_indexed_attributes() {
    let fetch = |offset: u32, rest: &str| {
        format!(
            "texture0 = d2 float c0[{offset:#x}]; inputs generic1.x, generic1.y; %at: u32x2 = construct 0, 0
            %texel: f32x4 = fetch [texture0] coords: %at, lod: 0; %red: f32 = extract [0] %texel; {rest}"
        )
    };
    let first = shader("vertex", &fetch(0, "store_attribute [generic1.y] %red"));
    let indexed = "%word: u32 = bitcast %bits; %handed: f32 = load_attribute_indexed %word
        store_attribute [generic2.x] %handed; store_attribute [generic2.y] %red;";
    let second =
        shader("vertex", &fetch(4, &(copy("generic0", "", "position") + &constant("bits", 2, 0) + indexed)));
    let word = Attribute::Generic(1, 1).word().into();
    let mut scene = Scene::new([second, show_vector("generic2")])
        .constants(Stage::Vertex, 0, 0, &[1, 2])
        .constants(Stage::Vertex, 2, 0, &[word]);
    scene.machine.vertex_a = Some(first);
    for host in hosts() {
        let renderer = scene.run_with(&host, |renderer| {
            [1, 2].into_iter().try_for_each(|handle| {
                renderer.set_texture(&texture(handle, TextureKind::D2, [1; 3], &[[handle as f32 * 10.0; 4]]))
            })
        });
        assert_close(&pixels(&renderer, 0), &[[10.0, 20.0, 0.0, 1.0]; 16]);
    }
}

#[test]
fn the_depth_target_gets_the_guests_window_depth() {
    let mut scene = with_state(&Scene::new([white()]), |state| state.negative_depth_range = true);
    scene.formats.push(Format::D32f);
    for host in hosts() {
        let renderer = scene.run_with(&host, |renderer| renderer.clear(1, WHITE));
        assert_eq!(floats(&renderer.read_target(1).unwrap()), [0.5; 16]);
    }
}
