//! The SPIR-V back end: what it declares, how compactly it writes, and what it refuses.

use reglaze::ir::{ComponentType, Program};
use reglaze::{
    AttributeType, Compiler, Error, FeedbackBuffer, Host, PipelineState, SequentialBindings, Shader, Target,
};
use reglaze_testkit::validator::{disassemble_spirv, validate};

/// The shader with these lines, which semicolons separate.
pub fn shader(lines: &str) -> Shader {
    let text = format!("stage {lines}\nreturn").replace(';', "\n");
    let program: Program = text.parse().unwrap_or_else(|error| panic!("{error} in\n{text}"));
    Compiler::new().import(&program).unwrap()
}

/// The shader's validated module, in SPIR-V's assembly language.
pub fn emit_with(lines: &str, host: &Host, state: &PipelineState) -> Result<String, Error> {
    let module = Compiler::new().emit(&shader(lines), host, state, &mut SequentialBindings::default())?;
    let text = disassemble_spirv(&module);
    validate(&module, host).unwrap_or_else(|message| panic!("{message}\n{text}"));
    Ok(text)
}

pub fn emit(lines: &str, host: &Host) -> Result<String, Error> {
    emit_with(lines, host, &PipelineState::default())
}

/// The last word of each line that has `instruction`.
fn declared<'a>(text: &'a str, instruction: &str) -> Vec<&'a str> {
    let lines = text.lines().filter(|line| line.contains(instruction));
    lines.filter_map(|line| line.split_whitespace().last()).collect()
}

#[test]
fn a_capability_is_declared_only_for_live_code() {
    let double =
        "%x: f32 = load_attribute [generic0.x]; %wide: f64 = fconvert %x; %square: f64 = fmul %wide, %wide
        %y: f32 = fconvert %square; %slope: f32 = ddx_fine %x";
    let mut host = Host::BASELINE;
    host.capabilities |= reglaze::Capabilities::FLOAT64;
    for (stored, capabilities) in [
        ("%x", &["Shader"][..]),
        ("%y", &["Shader", "Float64"]),
        ("%slope", &["Shader", "DerivativeControl"]),
    ] {
        let text = emit(&format!("fragment; {double}; store_color [0] {stored}"), &host).unwrap();
        assert_eq!(declared(&text, "OpCapability"), capabilities);
    }
}

#[test]
fn an_extension_is_named_until_the_version_includes_it() {
    let lines = "compute; storage0 = c0[0x310]; store [storage0 byte] 1, 2";
    for (minor, is_named) in [(3, true), (4, true), (5, false), (6, false)] {
        let mut host = Host::DESKTOP;
        host.target = Target::Spirv { minor };
        assert_eq!(emit(lines, &host).unwrap().contains("SPV_KHR_8bit_storage"), is_named);
    }
    for minor in [2, 7] {
        let mut host = Host::DESKTOP;
        host.target = Target::Spirv { minor };
        assert!(matches!(emit(lines, &host), Err(Error::InvalidState(_))));
    }
}

#[test]
fn vectors_are_loaded_and_stored_whole_and_once() {
    let mut lines = String::from("vertex");
    for (index, axis) in ['x', 'y', 'z', 'w'].into_iter().enumerate() {
        lines += &format!(
            "; %in{axis}: f32 = load_attribute [generic0.{axis}]
            %row{axis}: f32x4 = constant_row [c3[0x10]]; %scale{axis}: f32 = load_constant [c3[{:#x}]] %row{axis}
            %out{axis}: f32 = fmul %in{axis}, %scale{axis}; store_attribute [position.{axis}] %out{axis}",
            0x10 + 4 * index
        );
    }
    let text = emit(&lines, &Host::DESKTOP).unwrap();
    assert_eq!(["OpLoad", "OpStore"].map(|instruction| text.matches(instruction).count()), [2, 1]);
}

#[test]
fn interface_types_follow_the_pipeline() {
    let mut state = PipelineState::default();
    let vertex = "vertex; %x: f32 = load_attribute [generic2.x]; store_attribute [position.x] %x";
    let fragment = "fragment; store_color [5] 1.0";
    let has_signed_type = |lines, state: &PipelineState| {
        let text = emit_with(lines, &Host::DESKTOP, state).unwrap();
        text.contains("OpTypeInt 32 1")
    };
    assert!(!has_signed_type(vertex, &state) && !has_signed_type(fragment, &state));
    (state.attribute_types[2], state.target_types[1]) = (AttributeType::Signed, ComponentType::Signed);
    assert!(has_signed_type(vertex, &state) && has_signed_type(fragment, &state));
}

#[test]
fn part_of_a_vector_is_recorded_through_copies_while_locations_last() {
    let mut state = PipelineState::default();
    state.transform_feedback.push(FeedbackBuffer { buffer: 0, stream: 0, stride: 8, words: vec![33, 32] });
    let storing = |vectors| {
        let stores: String =
            (0..vectors).map(|index| format!("; store_attribute [generic{index}.x] 1.0")).collect();
        emit_with(&format!("vertex{stores}"), &Host::DESKTOP, &state)
    };
    assert_eq!(declared(&storing(31).unwrap(), " Offset "), ["0", "4"]);
    assert!(matches!(storing(32), Err(Error::Spirv(what)) if what.contains("32 locations")));
}

#[test]
fn float_modes_are_asked_for_only_where_floats_are_computed() {
    let asks = |operation| {
        let lines = format!(
            "fragment; denormals32 flush; %x: f32 = load_attribute [generic0.x]; %y: f32 = fadd %x, %x
            store_color [0] {operation}"
        );
        emit(&lines, &Host::DESKTOP).unwrap().contains("DenormFlushToZero 32")
    };
    assert!(asks("%y") && !asks("%x"));
}
