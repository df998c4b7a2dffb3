//! Where Direct3D's conventions differ from the guest's, and what DXIL does differently in each shader model.

use reglaze::Host;

use crate::harness::{Compute, Scene, covering, pass_vertices, shader};

/// Vulkan, to compare with, and the shader models that change what is emitted.
fn hosts() -> impl Iterator<Item = Host> {
    let models = if cfg!(feature = "run-dxil") { &[0, 2, 6, 8][..] } else { &[] };
    [Host::DESKTOP].into_iter().chain(models.iter().map(|&minor| Host::d3d12(minor)))
}

#[test]
fn the_vertex_id_includes_its_base_and_the_instance_id_does_not() {
    let vertex = shader(
        "vertex",
"%v: u32 = load_attribute [vertex_id]; %i: u32 = load_attribute [instance_id]
        %base: u32 = system_value [base_instance]
        %right: bool = ucompare [equal] %v, 6; %x: f32 = select %right, 3.0, -1.0; store_attribute [position.x] %x
        %top: bool = ucompare [equal] %v, 7; %y: f32 = select %top, 3.0, -1.0; store_attribute [position.y] %y
        store_attribute [position.z] 0.0; store_attribute [position.w] 1.0
        %a: f32 = unsigned_to_float %i; store_attribute [generic0.x] %a
        %b: f32 = unsigned_to_float %base; store_attribute [generic0.y] %b",
    );
    let fragment = shader(
        "fragment",
        "interpolation generic0.x flat; %a: f32 = load_attribute [generic0.x]; store_color [0] %a
        %b: f32 = load_attribute [generic0.y]; store_color [1] %b",
    );
    let mut scene = Scene::new([vertex, fragment]);
    (scene.draw.first, scene.draw.first_instance, scene.draw.instances) = (5, 40, 3);
    for host in hosts() {
        assert_eq!(scene.run(&host), [[2.0, 40.0, 0.0, 0.0]; 16]);
    }
}

#[test]
fn the_fragment_position_has_the_guests_depth_and_the_reciprocal_of_w() {
    let fragment = shader(
        "fragment",
        "%z: f32 = load_attribute [position.z]; store_color [0] %z
        %w: f32 = load_attribute [position.w]; store_color [1] %w",
    );
    let corners = covering(-2.0, 4.0);
    let mut scene = Scene::new([pass_vertices(0), fragment]).attribute(0, &corners);
    scene.machine.state.negative_depth_range = true;
    for host in hosts() {
        assert_eq!(scene.run(&host), [[(-2.0 / 4.0 + 1.0) / 2.0, 1.0 / 4.0, 0.0, 0.0]; 16]);
    }
}

#[test]
fn a_demoted_invocation_is_a_helper_to_its_neighbour() {
    let fragment = shader(
        "fragment",
        "%x: f32 = load_attribute [position.x]; %left: bool = fcompare [less] %x, 1.0
        if %left; demote; end_if
        %helper: bool = is_helper; %flag: f32 = select %helper, 0.0, 8.0; %step: f32 = ddx_fine %flag
        store_color [0] %step; store_color [1] %flag",
    );
    for host in hosts() {
        for row in Scene::new([fragment.clone()]).run(&host).chunks(4) {
            assert_eq!(row[..2], [[0.0; 4], [8.0, 8.0, 0.0, 0.0]]);
        }
    }
}

#[test]
fn words_of_shared_memory_keep_apart_beside_atomics_of_64_bits() {
    let kernel = shader(
        "compute",
"workgroup_size 8 1 1; shared_memory_size 48; storage0 = c0[0x310]
        %id: u32 = system_value [flat_thread_id_in_group]; %at: u32 = shl %id, 2; %seed: u32 = load [storage0] %at
        store [shared] %at, %seed; %zeros: u32x4 = construct 0, 0, 0, 0; store [shared] 32, %zeros; barrier
        %wide: u64 = uconvert %seed; %a: u64 = atomic [shared] %wide, 32
        %b: u32 = atomic [shared umax] %seed, 40; %c: u32 = atomic [shared] %seed, 44
        %d: u32 = compare_swap [shared] %id, 0xf0000003, %at; barrier
        %own: u32 = load [shared] %at; store [storage0] %at, %own
        %sums: u32x4 = load [shared] 32; store [storage0] 32, %sums",
    );
    let seeds: Vec<u32> = (0..8).map(|id| 0xf000_0000 + id).collect();
    let sum: u64 = seeds.iter().copied().map(u64::from).sum();
    let mut expected = [&seeds[..], &[sum as u32, (sum >> 32) as u32, seeds[7], sum as u32]].concat();
    expected[3] = 3;
    for host in hosts().filter(|host| host.has(reglaze::Capabilities::SHARED_ATOMICS64)) {
        assert_eq!(Compute::new(kernel.clone(), &[&seeds[..], &[0; 4]].concat()).run(&host), expected);
    }
}

#[test]
fn a_computed_offset_picks_each_word_of_a_constant_row() {
    let kernel = shader(
        "compute",
        "workgroup_size 8 1 1; storage0 = c0[0x310]
        %id: u32 = system_value [flat_thread_id_in_group]; %at: u32 = shl %id, 2
        %any: f32 = load_constant_indexed [3] %at
        %row: u32 = shl %id, 4; %third: u32 = iadd %row, 24; %known: f32 = load_constant_indexed [3] %third
        %pair: f32x2 = construct %any, %known; %bits: u32x2 = bitcast %pair
        %out: u32 = shl %id, 3; store [storage0] %out, %bits",
    );
    let table: Vec<u32> = (0..40).map(|word| 0x4000_0000 + word).collect();
    let expected: Vec<u32> = (0..8).flat_map(|id| [table[id], table[4 * id + 6]]).collect();
    for host in hosts() {
        assert_eq!(Compute::new(kernel.clone(), &[0; 16]).constants(3, 0, &table).run(&host), expected);
    }
}

#[test]
fn a_return_leaves_three_loops_and_their_values_outlast_it() {
    let kernel = shader(
        "compute",
"workgroup_size 32 1 1; storage0 = c0[0x310]
        %id: u32 = system_value [flat_thread_id_in_group]; %at: u32 = shl %id, 2
        loop; %a: u32 = loop_phi %id, %kept
            loop; %b: u32 = loop_phi %a, %sum
                loop; %c: u32 = loop_phi %b, %next
                    %low: u32 = and %c, 31; %hit: bool = ucompare [equal] %low, 29
                    if %hit; %negated: u32 = ineg %c; store [storage0] %at, %negated; return; end_if
                    %row: f32x4 = constant_row [c3[0x0]]; %x: f32 = load_constant [c3[0x0]] %row; %step: u32 = bitcast %x
                    %next: u32 = iadd %c, %step; %two: u32 = and %next, 2; %done: bool = ucompare [equal] %two, 0
                    break %done
                latch; end_loop
                %y: f32 = load_constant [c3[0x4]] %row; %more: u32 = bitcast %y; %sum: u32 = iadd %next, %more
                %kept: u32 = xor %next, 64; %four: u32 = and %sum, 4; %enough: bool = ucompare [equal] %four, 0
                break %enough
            latch; end_loop
            %large: bool = ucompare [greater] %sum, 70; break %large
        latch; end_loop
        store [storage0] %at, %sum",
    );
    let model = |mut value: u32| loop {
        let (mut next, mut sum);
        loop {
            loop {
                if value & 31 == 29 {
                    return value.wrapping_neg();
                }
                value += 3;
                if value & 2 == 0 {
                    break;
                }
            }
            (next, sum) = (value, value + 9);
            value = sum;
            if sum & 4 == 0 {
                break;
            }
        }
        if sum > 70 {
            return sum;
        }
        value = next ^ 64;
    };
    let expected: Vec<u32> = (0..32).map(model).collect();
    assert!(expected.iter().any(|&value| value < 1000) && expected.iter().any(|&value| value > 1000));
    for host in hosts() {
        assert_eq!(Compute::new(kernel.clone(), &[0; 32]).constants(3, 0, &[3, 9]).run(&host), expected);
    }
}
