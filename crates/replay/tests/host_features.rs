//! Lowerings of what a host lacks in memory access, demotion and sampling, and workarounds for drivers' faults.

use reglaze::ir::Opcode;
use reglaze::{Approximations, Capabilities, Error, Host, Quirks};
use reglaze_replay::Source;
use reglaze_replay::case::{Hex, MipFilter, TextureKind, Topology};

use crate::harness::{
    BUFFER, Compute, Job, Scene, covering, descriptor, hosts, hosts_with, hosts_without, ir, pass_vertices,
    pixels, texture, words,
};

/// A group of 64 threads, each with its number in `%thread`.
fn threads(body: &str) -> Source {
    ir(&format!(
        "stage compute
        workgroup_size 64 1 1
        local_memory_size 8
        shared_memory_size 256
        storage0 = c0[0x310]
        %thread: u32 = system_value [flat_thread_id_in_group]
        {body}
        return"
    ))
}

#[test]
fn threads_keep_each_others_bytes_of_a_word() {
    // Each thread writes a byte, and then turns its neighbour's into a short further on.
    let shader = threads(
        "%byte: u32 = iadd %thread, 0x1c0
        store [shared byte] %thread, %byte
        store [storage0 byte] %thread, %byte
        barrier
        %neighbour: u32 = xor %thread, 1
        %theirs: u32 = load [shared byte] %neighbour
        %place: u32 = and %thread, 7
        store [local] 0, 0xffffffff
        store [local] 4, 0xffffffff
        store [local byte] %place, %theirs
        %short: u32 = load [local short] %place
        %twice: u32 = shl %thread, 1
        %address: u32 = iadd %twice, 64
        store [storage0 short] %address, %short",
    );
    let bytes = (0..64).map(|thread| 0xc0 + thread);
    let shorts = (0..64)
        .flat_map(|thread| if thread % 2 == 0 { [0xc1 + thread, 0xff] } else { [0xff, 0xbf + thread] });
    let expected = words(&bytes.chain(shorts).chain([7; 4]).collect::<Vec<u8>>());
    let compute = Compute::new(shader, &[0x0707_0707; 49]);
    for host in [hosts(), hosts_without(Capabilities::ALIASED_DESCRIPTORS | Capabilities::STORAGE16)].concat()
    {
        assert_eq!(compute.run(&host), expected);
    }
}

const ATOMICS64: Capabilities = Capabilities::STORAGE_ATOMICS64.union(Capabilities::SHARED_ATOMICS64);

#[test]
fn a_64_bit_sum_that_nothing_watches_is_split_exactly() {
    let compute =
        Compute::new(threads("%old: u64 = atomic [storage0] 0x1c0000001:u64, 0"), &[5, 9]).groups([4, 1, 1]);
    let sum = (9 << 32 | 5) + 256 * 0x1_c000_0001_u64;
    for host in hosts_without(ATOMICS64) {
        assert_eq!(compute.run(&host), [sum as u32, (sum >> 32) as u32]);
    }
}

#[test]
fn other_64_bit_atomics_are_split_only_if_the_caller_allows_it() {
    let shader = threads(
        "%is_first: bool = ucompare [equal] %thread, 0
        if %is_first
            %a: u64 = atomic [storage0 exchange] 0x200000001:u64, 0
            %b: u64 = atomic [storage0 umax] %a, 0
            %c: u64 = compare_swap [storage0] 0x700000008:u64, %a, 0
            %d: u64 = atomic [storage0 smin] -2:u64, 8
            %e: u64 = compare_swap [storage0] 1:u64, %b, 8
            %sum: u64 = iadd %b, %d
            %words: u32x2 = bitcast %sum
            store [storage0] 16, %words
        end_if",
    );
    let compute = Compute::new(shader, &[0, 3, 4, 5, 0, 0]);
    for mut host in hosts_without(ATOMICS64) {
        let refusal = compute.refusal(&host);
        assert_eq!(refusal.downcast_ref(), Some(&Error::HostLacks("64-bit atomic operations")));
        host.approximations = Approximations::SPLIT_ATOMICS64;
        assert_eq!(compute.run(&host), [8, 7, u32::MAX - 1, u32::MAX, 5, 7]);
    }
}

/// Demotes the even columns, counts the fragments that are left, and then runs `rest`, which defines `%red`.
fn demoting_scene(rest: &str) -> Scene {
    let fragment = ir(&format!(
        "stage fragment
        storage0 = c0[0x310]
        %x: f32 = load_attribute [position.x]
        %column: u32 = float_to_unsigned %x
        %parity: u32 = and %column, 1
        %is_even: bool = ucompare [equal] %parity, 0
        if %is_even
            demote
        end_if
        %count: u32 = atomic [storage0] 1, 0
        %place: u32 = iadd %column, 4
        store [storage0 byte] %place, 1
        {rest}
        store_color [0] %red
        return"
    ));
    Scene::new([fragment]).constants(reglaze::Stage::Fragment, 0, 0x310, &descriptor(BUFFER, 8))
}

#[test]
fn a_demoted_fragment_helps_its_quad_but_stores_nothing() {
    let helped = "%is_helper: bool = is_helper
        %marked: f32 = select %is_helper, -4.0, %x
        %red: f32 = ddx_fine %marked";
    for (rest, reds) in [(helped, [0.0, 5.5, 0.0, 7.5]), ("%red: f32 = fneg %x", [0.0, -1.5, 0.0, -3.5])] {
        for host in [hosts(), hosts_with(Quirks::LATE_DEMOTE)].concat() {
            let renderer =
                demoting_scene(rest).run_with(&host, |renderer| renderer.map_memory(BUFFER, 8, &[]));
            assert_eq!(pixels(&renderer, 0).iter().map(|pixel| pixel[0]).collect::<Vec<_>>(), reds.repeat(4));
            assert_eq!(words(&renderer.read_memory(BUFFER).unwrap()), [8, 0x0100_0100]);
        }
    }
}

#[test]
fn a_lower_bound_on_the_level_needs_no_host_support() {
    // Level 0 is right for the first two, and level 2 for the third, which its bias moves there.
    let fragment = ir("stage fragment
        texture0 = d2 float c0[0x0]
        %x: f32 = load_attribute [position.x]
        %u: f32 = fmul %x, 0.25
        %coords: f32x2 = construct %u, 0.5
        %free: f32x4 = sample [texture0] coords: %coords, min_lod: 0.0
        %bound: f32x4 = sample [texture0] coords: %coords, min_lod: 1.0
        %biased: f32x4 = sample [texture0] coords: %coords, bias: 2.0, min_lod: 1.0
        %both: f32x4 = sample [texture0] coords: %coords, bias: 1.0, min_lod: 2.0
        %r: f32 = extract [0] %free
        %g: f32 = extract [0] %bound
        %b: f32 = extract [0] %biased
        %a: f32 = extract [0] %both
        store_color [0] %r
        store_color [1] %g
        store_color [2] %b
        store_color [3] %a
        return");
    let mut levels = texture(0, TextureKind::D2, [4, 4, 1], &[[10.0; 4]; 16]);
    levels.levels.extend([(11f32, 16), (12.0, 4)].map(|(red, count)| Hex(red.to_le_bytes().repeat(count))));
    levels.sampler.mip = MipFilter::Nearest;
    for host in hosts_without(Capabilities::MIN_LOD) {
        let renderer =
            Scene::new([fragment.clone()]).run_with(&host, |renderer| renderer.set_texture(&levels));
        assert_eq!(pixels(&renderer, 0), [[10.0, 11.0, 12.0, 12.0]; 16]);
    }
}

#[test]
fn a_biased_gather_rounds_its_coordinates_as_the_guest_does() {
    // 1/1024 and 1/256 of a texel before the centre of texel 2: the bias carries only the first over it.
    let [near, far] = [1024.0, 256.0].map(|parts: f32| (2.5 - 1.0 / parts) / 4.0);
    let fragment = ir(&format!(
        "stage fragment
        texture0 = d2 float c0[0x0]
        %near: f32x2 = construct {near}, 0.5
        %far: f32x2 = construct {far}, 0.5
        %first: f32x4 = gather [texture0] coords: %near
        %second: f32x4 = gather [texture0] coords: %far
        %r: f32 = extract [0] %first
        %g: f32 = extract [0] %second
        store_color [0] %r
        store_color [1] %g
        return"
    ));
    let row = texture(0, TextureKind::D2, [4, 1, 1], &[0.0, 1.0, 2.0, 3.0].map(|red| [red; 4]));
    for (quirks, left_texels) in [(Quirks::empty(), [1.0, 1.0]), (Quirks::GATHER_BIAS, [2.0, 1.0])] {
        for host in hosts_with(quirks) {
            let renderer =
                Scene::new([fragment.clone()]).run_with(&host, |renderer| renderer.set_texture(&row));
            assert_eq!(pixels(&renderer, 0)[0][..2], left_texels);
        }
    }
}

#[test]
fn threads_that_have_left_still_come_to_each_barrier() {
    // The first 40 threads swap with their mirror images, after as many barriers as their number has eights.
    let shader = threads(
        "%is_idle: bool = ucompare [greater_equal] %thread, 40
        if %is_idle
            return
        end_if
        %place: u32 = shl %thread, 2
        store [shared] %place, %thread
        loop
            %round: u32 = loop_phi 0, %next
            barrier
            %next: u32 = iadd %round, 8
            %done: bool = ucompare [greater] %next, %thread
            break %done
        latch
        end_loop
        %mirror: u32 = isub 156, %place
        %theirs: u32 = load [shared] %mirror
        %sum: u32 = iadd %theirs, %round
        store [storage0] %place, %sum",
    );
    let expected: Vec<u32> =
        (0..64).map(|thread| if thread < 40 { 39 - thread + thread / 8 * 8 } else { 0 }).collect();
    for host in hosts_with(Quirks::DIVERGENT_BARRIER_HANGS) {
        let renderer = Compute::new(shader.clone(), &[0; 64]).execute(&host);
        assert_eq!(words(&renderer.read_memory(BUFFER).unwrap()), expected);
        // The group votes on whether the loop goes on.
        assert!(renderer.compiled[0].module.info.uses(Opcode::Atomic));
    }
}

#[test]
fn checked_constant_reads_give_zero_past_the_end() {
    let shader = threads(
        "%place: u32 = shl %thread, 2
        %offset: u32 = load [storage0] %place
        %word: f32 = load_constant_indexed [3] %offset
        %bits: u32 = bitcast %word
        store [storage0] %place, %bits",
    );
    let compute = Compute::new(shader, &[4, 0x1_0004, 0xffff_fffc, 0].repeat(16)).constants(3, 0, &[7, 8]);
    for host in hosts_with(Quirks::UNCHECKED_CONSTANT_READS) {
        let renderer = compute.execute(&host);
        assert_eq!(words(&renderer.read_memory(BUFFER).unwrap()), [8, 0, 0, 7].repeat(16));
        assert!(renderer.compiled[0].module.info.uses(Opcode::Select));
    }
}

#[test]
fn clamps_and_facing_survive_their_workarounds() {
    let fragment = ir("stage fragment
        %x: f32 = load_attribute [generic1.x]
        %clamped: f32 = saturate %x
        %front: u32 = load_attribute [front_face]
        %sign: f32 = signed_to_float %front
        store_color [0] %clamped
        store_color [1] %sign
        return");
    let [a, b, c] = covering(0.0, 1.0);
    let mut facings = Vec::new();
    for (corners, x, clamped) in [([a, b, c], 3.0, 1.0), ([a, c, b], f32::NAN, 0.0)] {
        let scene = Scene::new([pass_vertices(1), fragment.clone()]).vertices(Topology::Triangles, &corners);
        let scene = scene.attribute(1, &[[x; 4]; 3]);
        let facing = scene.run(&Host::DESKTOP)[0][1];
        for host in hosts_with(Quirks::BROKEN_CLAMP | Quirks::BROKEN_FRONT_FACING) {
            assert_eq!(scene.run(&host)[0][..2], [clamped, facing]);
        }
        facings.push(facing);
    }
    facings.sort_by(f32::total_cmp);
    assert_eq!(facings, [-1.0, 0.0]);
}

#[test]
fn a_geometry_shader_needs_neither_streams_nor_a_loose_position() {
    let mut text = String::from("stage geometry\noutput_vertices 6\n");
    for vertex in 0..3 {
        text += "store_attribute [position.w] 1.0\nemit_vertex [1]\n";
        for axis in ['x', 'y', 'z', 'w'] {
            text += &format!("%{axis}{vertex}: f32 = load_attribute [position.{axis}] {vertex}\n");
            text += &format!("store_attribute [position.{axis}] %{axis}{vertex}\n");
        }
        text += "emit_vertex [0]\n";
    }
    let scene = Scene::new([ir(&(text + "return")), ir("stage fragment\nstore_color [0] 1.0\nreturn")]);
    for mut host in hosts_without(Capabilities::GEOMETRY_STREAMS) {
        host.quirks = Quirks::POSITION_IN_BLOCK;
        assert_eq!(scene.run(&host), [[1.0, 0.0, 0.0, 0.0]; 16]);
    }
}

#[test]
fn a_computed_constant_word_is_found_with_or_without_an_array_of_words() {
    let shader = threads(
        "%place: u32 = shl %thread, 2
        %offset: u32 = load [storage0] %place
        %word: f32 = load_constant_indexed [3] %offset
        %row: f32x4 = load_constant_indexed [3] %offset
        %last: f32 = extract [3] %row
        %sum: f32 = fadd %word, %last
        %whole: u32 = float_to_unsigned %sum
        store [storage0] %place, %whole",
    );
    let constants: Vec<u32> = (0..64).map(|word| (word as f32).to_bits()).collect();
    let offsets: Vec<u32> = (0..64).map(|word| 4 * word + word % 3).collect();
    let mut with_words = Host::DESKTOP;
    with_words.capabilities |= Capabilities::STANDARD_UNIFORM_LAYOUT;
    for host in [hosts(), vec![with_words]].concat() {
        let sums = Compute::new(shader.clone(), &offsets).constants(3, 0, &constants).run(&host);
        assert_eq!(sums, (0..64).map(|word| word + (word | 3)).collect::<Vec<_>>());
    }
}
