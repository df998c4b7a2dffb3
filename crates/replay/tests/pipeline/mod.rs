//! Pipeline state and linking. Where a test compares two draws, the one without the state shows that it matters.

mod combined;
mod feedback;
mod fragment;
mod geometry;
mod linking;
mod scaling;
mod vertex;

use reglaze::backend::dxil::check_link;
use reglaze::{Capabilities, Compiler, Host, Module, PipelineState, SequentialBindings, Stage};
use reglaze_replay::{Renderer, Source};
use reglaze_testkit::validator::validate;

use crate::harness::{Scene, shader};

/// What a pixel holds until it is drawn.
const BLANK: [f32; 4] = [0.0; 4];
const WHITE: [f32; 4] = [1.0; 4];
const LETTERS: [char; 4] = ['x', 'y', 'z', 'w'];

/// Defines `%name` as a word of a constant buffer.
fn constant(name: &str, slot: u8, offset: u32) -> String {
    let row = format!("%{name}_row: f32x4 = constant_row [c{slot}[{:#x}]]", offset & !15);
    format!("{row}; %{name}: f32 = load_constant [c{slot}[{offset:#x}]] %{name}_row;")
}

/// Links and validates the shaders of `scene`, for what the device cannot run.
fn link(scene: &Scene, host: &Host) -> reglaze::Result<Vec<Module>> {
    let (machine, mut compiler) = (&scene.machine, Compiler::new());
    let shaders: Vec<_> =
        machine.shaders.keys().map(|&stage| machine.translate(&mut compiler, stage).unwrap()).collect();
    let modules = compiler.link(
        &shaders.iter().collect::<Vec<_>>(),
        host,
        &machine.state,
        &mut SequentialBindings::default(),
    )?;
    modules.iter().for_each(|module| validate(module, host).unwrap());
    for pair in modules.windows(2).filter(|_| host.is_direct3d()) {
        check_link(&pair[0].to_bytes(), &pair[1].to_bytes()).unwrap();
    }
    Ok(modules)
}

/// A vertex shader whose position is attribute 0.
fn vertex(body: &str) -> Source {
    shader("vertex", &(copy("generic0", "", "position") + body))
}

/// Copies a vector of the input `vertex` to an output.
fn copy(from: &str, vertex: &str, to: &str) -> String {
    let word = |letter| {
        let name = format!("%{to}_{}_{letter}", vertex.trim_start_matches('%'));
        format!(
            "{name}: f32 = load_attribute [{from}.{letter}] {vertex}; store_attribute [{to}.{letter}] {name};"
        )
    };
    LETTERS.map(word).concat()
}

/// Stores a constant vector.
fn store(to: &str, values: [f32; 4]) -> String {
    LETTERS
        .iter()
        .zip(values)
        .map(|(letter, value)| format!("store_attribute [{to}.{letter}] {value:?};"))
        .collect()
}

/// Stores a constant colour.
fn color(target: usize, values: [f32; 4]) -> String {
    (4 * target..).zip(values).map(|(slot, value)| format!("store_color [{slot}] {value:?};")).collect()
}

fn white() -> Source {
    shader("fragment", &color(0, WHITE))
}

/// A fragment shader whose colour is these inputs. Integers are converted.
fn show(inputs: &[&str]) -> Source {
    let component = |(slot, &input)| match input {
        "layer" | "primitive_id" | "front_face" => format!(
            "%i{slot}: u32 = load_attribute [{input}]; %c{slot}: f32 = signed_to_float %i{slot}; store_color [{slot}] %c{slot};"
        ),
        _ => format!("%c{slot}: f32 = load_attribute [{input}]; store_color [{slot}] %c{slot};"),
    };
    shader("fragment", &inputs.iter().enumerate().map(component).collect::<String>())
}

fn show_vector(vector: &str) -> Source {
    show(&LETTERS.map(|letter| format!("{vector}.{letter}")).each_ref().map(String::as_str))
}

fn with_state(scene: &Scene, change: impl FnOnce(&mut PipelineState)) -> Scene {
    let mut scene = scene.clone();
    change(&mut scene.machine.state);
    scene
}

/// Each row of a target that is four pixels wide, with `#` for a pixel that was drawn.
fn coverage(pixels: &[[f32; 4]]) -> Vec<String> {
    pixels
        .chunks(4)
        .map(|row| row.iter().map(|&pixel| if pixel == BLANK { '.' } else { '#' }).collect())
        .collect()
}

fn stages(renderer: &Renderer) -> Vec<Stage> {
    renderer.compiled.iter().map(|stage| stage.module.info.stage).collect()
}
