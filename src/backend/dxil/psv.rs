//! The PSV0 part, version 3: what the runtime reads to validate a pipeline without parsing bitcode.

use smallvec::SmallVec;

use super::ShaderKind;
use super::bitstream::BitWriter;
use super::entry::{ENTRY_NAME, Entry, Properties};
use super::resource::{Contents, RegisterClass, Resource};
use super::signature::{Element, Semantic};

const INFO_BYTES: u32 = 52;
const RESOURCE_BYTES: u32 = 24;
const ELEMENT_BYTES: u32 = 16;

/// The rows that each signature uses.
struct Rows {
    inputs: u8,
    outputs: [u8; 4],
    patch: u8,
}

pub fn write(out: &mut BitWriter, entry: &Entry, kind: ShaderKind) {
    let streams = if kind == ShaderKind::Geometry { 4 } else { 1 };
    let outputs = [0, 1, 2, 3].map(|stream| if stream < streams { entry.outputs.rows(stream) } else { 0 });
    let rows = Rows { inputs: entry.inputs.rows(0), outputs, patch: entry.patch.rows(0) };
    write_info(out, entry, kind, &rows);
    write_resources(out, &entry.resources);
    write_elements(out, entry);
    write_dependencies(out, kind, &rows);
}

fn elements(entry: &Entry) -> impl Iterator<Item = &Element> {
    entry.inputs.elements.iter().chain(&entry.outputs.elements).chain(&entry.patch.elements)
}

/// The bytes that an element's name takes in the string table. System values have none.
fn name_bytes(element: &Element) -> u32 {
    if element.semantic.kind() == 0 { element.semantic.name().len() as u32 + 1 } else { 0 }
}

fn write_info(out: &mut BitWriter, entry: &Entry, kind: ShaderKind, rows: &Rows) {
    let has_position = entry.outputs.has(Semantic::Position).into();
    let (mut threads, mut vertices_or_patch_rows) = ([0; 3], rows.patch.into());
    let stage = match entry.properties {
        Properties::Vertex => [has_position, 0, 0, 0],
        Properties::Hull { input_points, output_points, domain, output, .. } => {
            [input_points, output_points, domain as u32, output as u32]
        }
        Properties::Domain { input_points, domain } => [input_points, has_position, domain as u32, 0],
        Properties::Geometry { input, output, max_vertices, streams, .. } => {
            vertices_or_patch_rows = max_vertices;
            [input as u32, output as u32, streams, has_position]
        }
        Properties::Pixel => {
            let per_sample = entry.inputs.has(Semantic::SampleIndex);
            [u32::from(entry.outputs.has(Semantic::Depth)) | u32::from(per_sample) << 8, 0, 0, 0]
        }
        Properties::Compute { threads: size } => {
            threads = size;
            [0; 4]
        }
    };
    let (fewest_lanes, most_lanes) = (0, u32::MAX);
    let [inputs, outputs, patch] =
        [&entry.inputs, &entry.outputs, &entry.patch].map(|of| of.elements.len() as u8);
    out.words(&[INFO_BYTES]);
    out.words(&stage);
    out.words(&[fewest_lanes, most_lanes, kind as u32 | vertices_or_patch_rows << 16]);
    out.words(&[[inputs, outputs, patch, rows.inputs], rows.outputs].map(u32::from_le_bytes));
    out.words(&threads);
    let entry_name = 1 + elements(entry).map(name_bytes).sum::<u32>();
    out.words(&[entry_name]);
}

fn write_resources(out: &mut BitWriter, resources: &[Resource]) {
    out.words(&[resources.len() as u32]);
    if !resources.is_empty() {
        out.words(&[RESOURCE_BYTES]);
    }
    for (class, ty) in [
        (RegisterClass::Cbv, 2),
        (RegisterClass::Sampler, 1),
        (RegisterClass::Srv, 3),
        (RegisterClass::Uav, 6),
    ] {
        for resource in resources.iter().filter(|resource| resource.class == class) {
            // The type of a raw view follows that of a typed one.
            let ty = ty + u32::from(resource.contents == Contents::Bytes);
            let (kind, flags) = (resource.contents.kind(), resource.has_64_bit_atomics.into());
            out.words(&[ty, resource.space, resource.register, resource.last_register(), kind, flags]);
        }
    }
}

/// The string table, the table of semantic indices, and the elements that refer to both.
fn write_elements(out: &mut BitWriter, entry: &Entry) {
    const IS_PLACED: u8 = 0x40;
    let strings = out.reserve_length();
    out.c_string("");
    elements(entry)
        .filter(|element| name_bytes(element) != 0)
        .for_each(|element| out.c_string(element.semantic.name()));
    out.c_string(ENTRY_NAME);
    out.align_to_word();
    out.fill_length(strings, 1);

    let mut indices = SmallVec::<[u32; 128]>::new();
    let mut runs = SmallVec::<[u32; 128]>::new();
    for element in elements(entry) {
        let known =
            indices.windows(element.rows.into()).position(|run| run.iter().copied().eq(element.indices()));
        runs.push(known.unwrap_or(indices.len()) as u32);
        if known.is_none() {
            indices.extend(element.indices());
        }
    }
    out.words(&[indices.len() as u32]);
    out.words(&indices);

    if !runs.is_empty() {
        out.words(&[ELEMENT_BYTES]);
    }
    let mut next_name = 1;
    for (element, &run) in elements(entry).zip(&runs) {
        let name = if name_bytes(element) == 0 { 0 } else { next_name };
        next_name += name_bytes(element);
        let (row, place) = element.row.map_or((0, 0), |row| (row, IS_PLACED | element.column << 4));
        let shape = [element.rows, row, place | element.columns, element.semantic.kind()];
        let usage = [element.component.in_parts(), element.mode as u8, element.stream << 4, 0];
        out.words(&[name, run, u32::from_le_bytes(shape), u32::from_le_bytes(usage)]);
    }
}

/// Which outputs depend on which inputs. Only view instancing asks, so the tables are all zeros.
fn write_dependencies(out: &mut BitWriter, kind: ShaderKind, rows: &Rows) {
    let table = |from: u8, to: u8| 4 * usize::from(from) * usize::from(to).div_ceil(8);
    let patch_words = match kind {
        ShaderKind::Hull => table(rows.inputs, rows.patch),
        ShaderKind::Domain => table(rows.patch, rows.outputs[0]),
        _ => 0,
    };
    let words = patch_words + rows.outputs.iter().map(|&outputs| table(rows.inputs, outputs)).sum::<usize>();
    out.append(4 * words).fill(0);
}
