//! The smallest use of each part of the harness.

use crate::harness::{Compute, Job, Scene, hosts, ir, pass_vertices, pixels};

#[test]
#[cfg_attr(not(feature = "run-dxil"), ignore = "no test executes DXIL without `--features run-dxil`")]
fn dxil_is_executed() {
    let scene = Scene::new([ir("stage fragment\nstore_color [0] 0.5\nreturn")]);
    let renderer = scene.execute(&reglaze::Host::D3D12);
    assert!(renderer.compiled[1].module.to_bytes().starts_with(b"DXBC"));
    assert_eq!(pixels(&renderer, 0)[0][0], 0.5);
}

#[test]
fn a_compute_shader_changes_the_buffer() {
    let shader = ir("stage compute
        storage0 = c0[0x310]
        %word: u32 = load [storage0] 4
        %twice: u32 = iadd %word, %word
        store [storage0] 0, %twice
        return");
    let compute = Compute::new(shader, &[0, 21]);
    assert_eq!(compute.interpret(), [42, 21]);
    for host in hosts() {
        assert_eq!(compute.run(&host), [42, 21]);
    }
}

#[test]
fn a_scene_covers_its_target() {
    let fragment = ir("stage fragment
        %x: f32 = load_attribute [generic1.y]
        store_color [0] %x
        return");
    let scene = Scene::new([pass_vertices(1), fragment]).attribute(1, &[[0.0, 0.5, 0.0, 0.0]; 3]);
    for host in hosts() {
        assert_eq!(scene.run(&host), [[0.5, 0.0, 0.0, 0.0]; 16]);
    }
}
