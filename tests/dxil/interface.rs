//! Signatures, alone and between stages.

use reglaze::backend::dxil::{LinkError, SignatureKind, check_link, signature};
use reglaze::{AttributeType, Domain};

use super::Job;

fn writer(stage: &str, attributes: &[&str]) -> Job {
    let value = |name: &str| if name.contains(['.', 'z']) || name.starts_with("clip") { "%f" } else { "%u" };
    let stores: String =
        attributes.iter().map(|name| format!("store_attribute [{name}] {};", value(name))).collect();
    Job::parse(stage, &stores)
}

fn reader(attribute: &str) -> Job {
    Job::parse("fragment", &format!("%x: f32 = load_attribute [{attribute}]; store_color [0] %x"))
}

#[test]
fn vertex_inputs_are_named_by_location_and_typed_by_the_state() {
    let body = "%a: f32 = load_attribute [generic3.y]; %b: f32 = load_attribute [generic9.x]
        %c: f32 = load_attribute [generic20.w]; %i: u32 = load_attribute [instance_id]
        store_attribute [position.x] %a; store_attribute [position.y] %b; store_attribute [position.z] %c
        store_attribute [layer] %i";
    let mut job = Job::parse("vertex", body);
    (job.state.attribute_types[9], job.state.attribute_types[20]) =
        (AttributeType::Signed, AttributeType::Unsigned);
    let output = job.emit();
    let rows = signature(&output.bytes, SignatureKind::Input).unwrap();
    let rows: Vec<_> = rows.iter().map(|row| (row.name, row.index, row.component_type, row.mask)).collect();
    let (unsigned, signed, float) = (1, 2, 3);
    let expected = [
        ("TEXCOORD", 3, float, 0b11),
        ("TEXCOORD", 9, signed, 1),
        ("TEXCOORD", 20, unsigned, 0xf),
        ("SV_InstanceID", 0, unsigned, 1),
    ];
    assert_eq!(rows, expected);
}

#[test]
fn stages_that_are_emitted_apart_link_if_each_input_is_written() {
    let written = ["generic2.x", "generic17.w", "clip_distance1", "position.x"];
    let vertex = writer("vertex", &[&written[..], &["layer", "point_size"]].concat()).emit();
    for attribute in written {
        assert_eq!(check_link(&vertex.bytes, &reader(attribute).emit().bytes), Ok(()), "{attribute}");
    }
    let missing = LinkError::Input { name: "TEXCOORD".into(), index: 3 };
    assert_eq!(check_link(&vertex.bytes, &reader("generic3.x").emit().bytes), Err(missing));
}

#[test]
fn the_check_finds_an_input_in_another_row() {
    // The last generic has no fixed row, so it is packed.
    let vertex = writer("vertex", &["generic0.x", "generic31.x"]).emit();
    let misplaced = LinkError::Input { name: "TEXCOORD".into(), index: 31 };
    assert_eq!(check_link(&vertex.bytes, &reader("generic31.x").emit().bytes), Err(misplaced));
}

#[test]
fn the_check_finds_a_domain_shader_that_differs_from_its_hull_shader() {
    let hull = |declarations, body| Job::parse(&format!("tess_control; {declarations}"), body).emit();
    let domain = || Job::parse("tess_eval", "");
    let check = |hull: super::Output, domain: Job| check_link(&hull.bytes, &domain.emit().bytes);
    let differs = |what| Err(LinkError::Tessellation(what));
    assert_eq!(check(hull("output_vertices 32", ""), domain()), Ok(()));
    assert_eq!(check(hull("output_vertices 3", ""), domain()), differs("number of control points"));
    let extra_output = hull("output_vertices 32", "store_attribute [generic0.x] %f");
    assert_eq!(check(extra_output, domain()), differs("control point signature"));
    let quads = domain().with(|job| job.state.tessellation.domain = Domain::Quads);
    assert_eq!(check(hull("output_vertices 32", ""), quads), differs("patch constant signature"));
}

#[test]
fn a_container_that_is_cut_short_is_malformed() {
    let (vertex, pixel) = (writer("vertex", &["generic0.x"]).emit(), reader("generic0.x").emit());
    let end_of_signatures = vertex.bytes.windows(4).position(|name| name == b"PSV0").unwrap();
    for length in 0..end_of_signatures {
        assert_eq!(check_link(&vertex.bytes[..length], &pixel.bytes), Err(LinkError::Malformed));
    }
}
