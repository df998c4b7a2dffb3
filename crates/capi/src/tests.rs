//! The functions of the API against the Rust API. `tests/` has what needs a C++ compiler.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};
use std::slice;

use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{ComponentType, ConstantAddress, Relation, Stage, TextureType};
use reglaze::*;
use reglaze_testkit::guest::Guest;

use super::*;
use crate::boundary::call;
use crate::numbers::Numbered;

fn vertex() -> Vec<u8> {
    Guest::vertex("MOV R0, c[0x3][0x10]; AST a[0x70], R0; AST a[0x80], R0; EXIT").code
}

fn fragment() -> Vec<u8> {
    Guest::fragment("TEX R0, R0, 0x8, 2D, 0xf; EXIT").code
}

fn guest(code: &[u8]) -> ReglazeGuest {
    ReglazeGuest { code: code.as_ptr(), code_size: code.len(), ..ReglazeGuest::default() }
}

fn message(compiler: &ReglazeCompiler) -> String {
    unsafe { CStr::from_ptr(reglaze_error_message(Some(compiler))) }.to_str().unwrap().to_owned()
}

fn translate(
    compiler: &mut ReglazeCompiler,
    stage: Stage,
    guest: &ReglazeGuest,
) -> Result<Box<ReglazeShader>, ReglazeStatus> {
    let mut shader = std::ptr::dangling_mut();
    let status =
        unsafe { reglaze_translate(Some(compiler), stage.number().into(), Some(guest), &mut shader) };
    assert_eq!(shader.is_null(), status != ReglazeStatus::Ok);
    assert_eq!(message(compiler).is_empty(), status == ReglazeStatus::Ok);
    if shader.is_null() { Err(status) } else { Ok(unsafe { Box::from_raw(shader) }) }
}

/// Copies a module out, and frees it.
fn take(module: *mut ReglazeModule) -> (Vec<u32>, Vec<ReglazeResource>, Option<u32>) {
    unsafe {
        let fields = &*module;
        let words = slice::from_raw_parts(fields.words, fields.word_count).to_vec();
        let resources = slice::from_raw_parts(fields.resources, fields.resource_count).to_vec();
        let offset = fields.uses_push_constants.then_some(fields.push_constant_offset);
        reglaze_module_free(module);
        (words, resources, offset)
    }
}

fn emit(
    shader: &ReglazeShader,
    state: &ReglazePipelineState,
    bindings: &mut ReglazeBindings,
) -> *mut ReglazeModule {
    let (mut compiler, host, mut module) = (reglaze_compiler_new(), Host::DESKTOP.into(), null_mut());
    let status = unsafe {
        reglaze_emit(
            Some(&mut compiler),
            Some(shader),
            Some(&host),
            Some(state),
            None,
            Some(bindings),
            &mut module,
        )
    };
    assert_eq!(status, ReglazeStatus::Ok, "{}", message(&compiler));
    module
}

#[test]
fn presets_survive_the_way_through_c() {
    for (name, preset) in Host::PRESETS {
        let (name, mut host) = (std::ffi::CString::new(name).unwrap(), MaybeUninit::uninit());
        assert!(unsafe { reglaze_host_preset(name.as_ptr(), Some(&mut host)) });
        assert_eq!(unsafe { host.assume_init() }.get().unwrap(), preset);
    }
    assert!(!unsafe { reglaze_host_preset(c"toaster".as_ptr(), Some(&mut MaybeUninit::uninit())) });
    assert!(!unsafe { reglaze_host_preset(null(), None) });
}

#[test]
fn a_vulkan_device_describes_the_host() {
    let enabled = [c"shaderInt64".as_ptr(), c"VK_KHR_swapchain".as_ptr()];
    let device = ReglazeVulkanDevice {
        enabled: enabled.as_ptr(),
        enabled_count: 2,
        api_version: 1 << 22 | 2 << 12,
        min_subgroup_size: 8,
        max_subgroup_size: 16,
        min_storage_buffer_offset_alignment: 64,
        max_compute_shared_memory_size: 0x8000,
        max_clip_distances: 6,
        ..unsafe { std::mem::zeroed() }
    };
    let mut host = MaybeUninit::uninit();
    let status = unsafe {
        reglaze_host_from_vulkan(Some(&mut reglaze_compiler_new()), Some(&device), Some(&mut host))
    };
    assert_eq!(status, ReglazeStatus::Ok);
    let host = unsafe { host.assume_init() }.get().unwrap();
    assert!(host.has(Capabilities::INT64) && !host.has(Capabilities::FLOAT64));
    assert_eq!(
        (host.target, host.min_subgroup_size, host.max_subgroup_size),
        (Target::Spirv { minor: 5 }, 8, 16)
    );
    assert_eq!((host.storage_alignment, host.max_shared_memory, host.max_clip_distances), (64, 0x8000, 6));
}

#[test]
fn two_vertex_programs_become_one_shader() {
    let mut compiler = reglaze_compiler_new();
    let second =
        Guest::graphics(Header::new(Stage::Vertex).with_outputs(0x90, 1), "AST a[0x90], RZ; EXIT").code;
    let [a, b] =
        [vertex(), second].map(|code| translate(&mut compiler, Stage::Vertex, &guest(&code)).unwrap());
    let mut merged = null_mut();
    let status =
        unsafe { reglaze_merge_vertex_shaders(Some(&mut compiler), Some(&a), Some(&b), &mut merged) };
    assert_eq!(status, ReglazeStatus::Ok);
    assert_eq!(unsafe { Box::from_raw(merged) }.0.info().stores.generics(), 0b11);
}

#[test]
fn a_state_of_zeros_is_the_default() {
    let zeros = unsafe { std::mem::zeroed() };
    assert_eq!(unsafe { ReglazePipelineState::get(Some(&zeros)) }.unwrap(), PipelineState::default());
}

#[test]
fn every_field_of_the_pipeline_state_can_be_set() {
    let (words, replacements) = ([28, 29], [ReglazeReplacement { slot: 0, parameter: 2, offset: 0x648 }]);
    let mut transform_feedback = [ReglazeFeedbackBuffer::default(); 4];
    transform_feedback[2] =
        ReglazeFeedbackBuffer { words: words.as_ptr(), word_count: 2, stride: 12, stream: 1 };
    let fields = ReglazePipelineState {
        attribute_types: [4; 32],
        target_types: [1; 8],
        transform_feedback,
        draw_parameters: replacements.as_ptr(),
        draw_parameter_count: 1,
        tessellation: ReglazeTessellation { domain: 1, spacing: 2, clockwise: true, point_mode: false },
        patch_vertices: 5,
        alpha_test: ReglazeAlphaTest { enabled: true, relation: 4, reference: 0.5 },
        point_size: 2.0,
        has_point_size: true,
        input_topology: 4,
        negative_depth_range: true,
        viewport_transform_off: true,
        flip_y: true,
        dither_alpha_to_coverage: true,
        quads_as_triangles: true,
        y_negate: true,
        early_depth: true,
        dual_source_blend: true,
        resolution_scaling: true,
    };
    let state = unsafe { ReglazePipelineState::get(Some(&fields)) }.unwrap();
    assert_eq!(
        (state.attribute_types[31], state.target_types[7]),
        (AttributeType::UnsignedScaled, ComponentType::Signed)
    );
    assert_eq!(
        state.transform_feedback,
        [FeedbackBuffer { buffer: 2, stream: 1, stride: 12, words: words.into() }]
    );
    assert_eq!(
        state.draw_parameters[..],
        [(ConstantAddress { slot: 0, offset: 0x648 }, DrawParameter::DrawIndex)]
    );
    assert_eq!(
        (state.tessellation.domain, state.tessellation.spacing),
        (Domain::Quads, Spacing::FractionalEven)
    );
    assert_eq!(state.alpha_test, Some(AlphaTest { relation: Relation::GREATER, reference: 0.5 }));
    assert_eq!((state.point_size, state.input_topology), (Some(2.0), InputTopology::Points));

    let [set, default] = [state, PipelineState::default()].map(|state| serde_json::to_value(state).unwrap());
    for (name, value) in set.as_object().unwrap() {
        assert_ne!(*value, default[name], "C has no way to set `{name}`");
    }
}

#[test]
fn linking_gives_the_modules_of_the_rust_api() {
    let mut compiler = reglaze_compiler_new();
    let shaders = [(Stage::Vertex, vertex()), (Stage::Fragment, fragment())];
    let shaders = shaders.map(|(stage, code)| translate(&mut compiler, stage, &guest(&code)).unwrap());
    let pointers = shaders.each_ref().map(|shader| &raw const **shader);
    for (_, host) in Host::PRESETS {
        let mut sequence =
            SequentialBindings { next: Binding { set: 1, number: 4 }, separate_samplers: true };
        let next = ReglazeBinding { set: 1, number: 4 };
        let mut bindings = ReglazeBindings { next, separate_samplers: true, ..ReglazeBindings::default() };
        let expected = Compiler::new().link(
            &[&shaders[0].0, &shaders[1].0],
            &host,
            &PipelineState::default(),
            &mut sequence,
        );

        let mut pipeline = MaybeUninit::uninit();
        let pipeline = unsafe {
            let (compiler, bindings) = (Some(&mut *compiler), Some(&mut bindings));
            let status = reglaze_link(
                compiler,
                pointers.as_ptr(),
                2,
                Some(&host.into()),
                None,
                bindings,
                Some(&mut pipeline),
            );
            assert_eq!(status, ReglazeStatus::Ok);
            pipeline.assume_init()
        };
        let words: Vec<_> = pipeline.modules[..pipeline.count].iter().map(|&module| take(module).0).collect();
        assert_eq!(words, Vec::from_iter(expected.unwrap().into_iter().map(|module| module.words)));
        assert_eq!(bindings.next.number, sequence.next.number);
    }
}

#[test]
fn callbacks_give_the_code_the_textures_and_the_bindings() {
    unsafe extern "C-unwind" fn read_code(
        user: *mut c_void,
        offset: usize,
        buffer: *mut u8,
        size: usize,
    ) -> usize {
        unsafe {
            (*user.cast::<Vec<u8>>()).as_slice().read_code(offset, slice::from_raw_parts_mut(buffer, size))
        }
    }
    unsafe extern "C-unwind" fn texture(
        _: *mut c_void,
        handle: *const ReglazeHandle,
        state: *mut ReglazeTextureState,
    ) -> bool {
        unsafe {
            (*state).shape = TextureType::D2Rect.number();
            (*handle).words[0] == ReglazeHandleWord { slot: 2, shift: 0, offset: 0x20, mask: !0 }
        }
    }
    unsafe extern "C-unwind" fn bind(
        _: *mut c_void,
        stage: u32,
        resource: *const ReglazeResource,
    ) -> ReglazeBinding {
        ReglazeBinding { set: stage, number: unsafe { (*resource).source.handle.words[0].offset }.into() }
    }
    let mut code = fragment();
    let guest = ReglazeGuest {
        user: (&raw mut code).cast(),
        read_code: Some(read_code),
        texture: Some(texture),
        texture_handle_slot: 2,
        ..ReglazeGuest::default()
    };
    let shader = translate(&mut reglaze_compiler_new(), Stage::Fragment, &guest).unwrap();
    let mut bindings = ReglazeBindings { bind: Some(bind), ..ReglazeBindings::default() };
    let [resource] =
        take(emit(&shader, &ReglazePipelineState::default(), &mut bindings)).1.try_into().unwrap();

    assert_eq!((resource.kind, resource.count), (ReglazeResourceKind::CombinedTexture, 1));
    assert_eq!(resource.register_class as u8, b't');
    assert_eq!(resource.binding, ReglazeBinding { set: 4, number: 0x20 });
    assert_eq!(resource.view.shape, TextureType::D2Rect.number());
    assert_eq!(
        resource.source.handle.words[1],
        ReglazeHandleWord { slot: 2, shift: 0, offset: 0x20, mask: 0 }
    );
}

#[test]
fn draw_values_live_where_the_caller_says() {
    let text = "stage vertex\n%v: u32 = draw_value [0]\nstore_attribute [layer] %v\nreturn";
    let shader = ReglazeShader(Compiler::new().import(&text.parse().unwrap()).unwrap());
    let mut bindings =
        ReglazeBindings { push_constant_offsets: [64, 0, 0, 0, 0, 0], ..ReglazeBindings::default() };
    let (_, resources, offset) = take(emit(&shader, &ReglazePipelineState::default(), &mut bindings));
    assert_eq!((resources.len(), offset), (0, Some(64)));

    bindings.draw_values_in_buffer = true;
    let (_, resources, offset) = take(emit(&shader, &ReglazePipelineState::default(), &mut bindings));
    assert_eq!((resources[0].kind, offset), (ReglazeResourceKind::DrawValues, None));
}

#[test]
fn a_module_lists_its_feedback_and_its_scaled_textures() {
    let text =
        "TLD.LZ R0, R0, 0x8, 2D, 0x1; TLD.LZ R4, R4, 0xa, 3D, 0x1; AST a[0x70], R0; AST a[0x80], R4; EXIT";
    let code = Guest::vertex(text).code;
    let shader = translate(&mut reglaze_compiler_new(), Stage::Vertex, &guest(&code)).unwrap();
    let (mut state, words) = (ReglazePipelineState { resolution_scaling: true, ..Default::default() }, [32]);
    state.transform_feedback[3] =
        ReglazeFeedbackBuffer { words: words.as_ptr(), word_count: 1, stride: 8, stream: 0 };
    let module = emit(&shader, &state, &mut ReglazeBindings::default());
    unsafe {
        let scaling = slice::from_raw_parts((*module).scaling, (*module).scaling_count).iter();
        let scaling = scaling.map(|entry| (entry.source.handle.words[0].offset, entry.may_be_scaled));
        assert_eq!(Vec::from_iter(scaling), [(0x20, true), (0x28, false)]);
        assert_eq!((*module).feedback.map(|buffer| buffer.stride), [0, 0, 0, 8]);
        assert_eq!(*(*module).feedback[3].words, 32);
        reglaze_module_free(module);
    }
}

#[test]
fn a_dxil_module_declares_its_stream_output() {
    let mut compiler = reglaze_compiler_new();
    let shader = translate(&mut compiler, Stage::Vertex, &guest(&vertex())).unwrap();
    let (mut state, words, mut module) = (ReglazePipelineState::default(), [0, 28], null_mut());
    state.transform_feedback[1] =
        ReglazeFeedbackBuffer { words: words.as_ptr(), word_count: 2, stride: 8, stream: 0 };
    unsafe {
        reglaze_emit(
            Some(&mut compiler),
            Some(&shader),
            Some(&Host::D3D12.into()),
            Some(&state),
            None,
            None,
            &mut module,
        );
        assert_eq!(message(&compiler), "");
        let entries = slice::from_raw_parts((*module).stream_output, (*module).stream_output_count).iter();
        let entries = entries.map(|entry| (CStr::from_ptr(entry.semantic_name.as_ptr()), entry.output_slot));
        assert_eq!(Vec::from_iter(entries), [(c"", 1), (c"SV_Position", 1)]);
        reglaze_module_free(module);
    }
}

fn parse(compiler: &mut ReglazeCompiler, bytes: &[u8]) -> Result<Box<ReglazeRecording>, ReglazeStatus> {
    let mut recording = null_mut();
    let status =
        unsafe { reglaze_recording_parse(Some(compiler), bytes.as_ptr(), bytes.len(), &mut recording) };
    if status == ReglazeStatus::Ok { Ok(unsafe { Box::from_raw(recording) }) } else { Err(status) }
}

fn bytes_of(recording: &ReglazeRecording) -> Vec<u8> {
    let mut size = MaybeUninit::uninit();
    let bytes = reglaze_recording_bytes(Some(recording), Some(&mut size));
    unsafe { slice::from_raw_parts(bytes, size.assume_init()) }.to_vec()
}

fn replay(compiler: &mut ReglazeCompiler, recording: &ReglazeRecording) -> Shader {
    let mut shader = null_mut();
    assert_eq!(unsafe { reglaze_replay(Some(compiler), Some(recording), &mut shader) }, ReglazeStatus::Ok);
    unsafe { Box::from_raw(shader) }.0
}

/// The library's tests check the JSON form of the same recordings against their programs.
#[test]
fn stored_recordings_of_version_1_still_replay() {
    let mut compiler = reglaze_compiler_new();
    for name in ["compute", "fragment", "geometry"] {
        let read = |extension| {
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/recordings/version-1");
            std::fs::read(format!("{folder}/{name}.{extension}")).unwrap()
        };
        let expected: Recording = serde_json::from_slice(&read("json")).unwrap();
        let recording = parse(&mut compiler, &read("bin")).unwrap();
        assert_eq!(replay(&mut compiler, &recording), Compiler::new().replay(&expected).unwrap(), "{name}");
        assert_eq!(bytes_of(&expected.into()), read("bin"), "{name}");
    }
}

#[test]
fn a_recording_goes_through_bytes() {
    let (mut compiler, code) = (reglaze_compiler_new(), fragment());
    let mut live = guest(&code);
    let (mut shader, mut recording) = (null_mut(), null_mut());
    let (shader, mut bytes) = unsafe {
        let status = reglaze_record(Some(&mut compiler), 4, Some(&live), &mut shader, &mut recording);
        assert_eq!(status, ReglazeStatus::Ok);
        (Box::from_raw(shader), bytes_of(&Box::from_raw(recording)))
    };

    let recording = parse(&mut compiler, &bytes).unwrap();
    assert_eq!(replay(&mut compiler, &recording), shader.0);
    let holds = |live: &ReglazeGuest| {
        [true, false].map(|compare_code| unsafe {
            reglaze_recording_holds(Some(&recording), Some(live), compare_code)
        })
    };
    assert_eq!(holds(&live), [true, true]);
    live.code_size = 0;
    assert_eq!(holds(&live), [false, true]);
    live.texture_handle_slot = 2;
    assert_eq!(holds(&live), [false, false]);

    for length in 0..bytes.len() {
        assert_eq!(parse(&mut compiler, &bytes[..length]).unwrap_err(), ReglazeStatus::InvalidRecording);
    }
    assert!(parse(&mut compiler, &[&bytes[..], &[0]].concat()).is_err());
    bytes[0] = 9;
    assert!(parse(&mut compiler, &bytes).is_err() && message(&compiler).contains("version 9"));
}

#[test]
fn errors_have_a_status_and_a_message() {
    unsafe extern "C-unwind" fn texture(
        _: *mut c_void,
        _: *const ReglazeHandle,
        state: *mut ReglazeTextureState,
    ) -> bool {
        unsafe { (*state).format = 200 };
        true
    }
    let (mut compiler, code) = (reglaze_compiler_new(), fragment());
    let mut invalid = code.clone();
    invalid[0x58..0x60].fill(0xff);
    let no_table = Guest::kernel("BRA c[0x1][0x0]; EXIT").code;
    for (stage, guest, status, text) in [
        (Stage::Fragment, guest(&invalid), ReglazeStatus::InvalidShader, "at 0x8"),
        (Stage::Compute, guest(&no_table), ReglazeStatus::MissingGuestState, "branch target"),
        (
            Stage::Fragment,
            ReglazeGuest { code: null(), ..guest(&code) },
            ReglazeStatus::InvalidArgument,
            "`code` is null",
        ),
        (
            Stage::Fragment,
            ReglazeGuest { texture: Some(texture), ..guest(&code) },
            ReglazeStatus::InvalidArgument,
            "200",
        ),
    ] {
        assert_eq!(translate(&mut compiler, stage, &guest).unwrap_err(), status);
        assert!(message(&compiler).contains(text), "{}", message(&compiler));
    }
    assert!(translate(&mut compiler, Stage::Fragment, &guest(&code)).is_ok());
}

#[test]
fn a_panic_stops_at_the_boundary() {
    let mut compiler = reglaze_compiler_new();
    assert_eq!(call(Some(&mut compiler), |_| panic!("planted")), ReglazeStatus::Internal);
    assert_eq!(message(&compiler), "internal error: planted");
    assert!(translate(&mut compiler, Stage::Vertex, &guest(&vertex())).is_ok());
}
