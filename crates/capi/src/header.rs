//! Generates `reglaze.h`: declarations by cbindgen, and constants from the library's own values.

use std::fmt::Display;
use std::path::Path;
use std::{env, fs};

use bitflags::Flags;
use heck::ToShoutySnakeCase;
use reglaze::ir::{Attribute, Relation, SystemValue};
use reglaze::{Approximations, Capabilities, Features, Quirks, Usage, draw_value};

fn group<N: AsRef<str>>(
    comment: &str,
    prefix: &str,
    values: impl IntoIterator<Item = (N, impl Display)>,
) -> String {
    let prefix = prefix.to_shouty_snake_case();
    let define = |(name, value): (N, _)| {
        format!("\n#define REGLAZE_{prefix}_{} {value}", name.as_ref().to_shouty_snake_case())
    };
    format!("\n\n// {comment}{}", values.into_iter().map(define).collect::<String>())
}

fn bit(position: u32, width: usize) -> String {
    if width > 32 { format!("(UINT64_C(1) << {position})") } else { format!("(1u << {position})") }
}

fn flags<F: Flags<Bits: Into<u64>>>(comment: &str, prefix: &str) -> String {
    let value = |flag: &F| bit(flag.bits().into().trailing_zeros(), 8 * size_of::<F::Bits>());
    group(comment, prefix, F::FLAGS.iter().map(|flag| (flag.name(), value(flag.value()))))
}

fn constants() -> String {
    let mut text = format!("\n#define REGLAZE_VERSION \"{}\"", env!("CARGO_PKG_VERSION"));
    for (name, values) in crate::numbers::enums() {
        text += &group(&format!("The values of Reglaze{name}."), name, values);
    }
    text += &flags::<Capabilities>("What a device offers. docs/hosts.md describes each.", "capability");
    text += &flags::<Quirks>("Drivers' faults that the output works around.", "quirk");
    text += &flags::<Approximations>("Inexact lowerings that the caller accepts.", "approximation");
    text += &flags::<Features>("The optional features that a shader needs.", "feature");
    text += &flags::<Usage>("How a resource is used.", "usage");
    text += &flags::<Relation>("The outcomes of a comparison.", "relation");

    let system_values = SystemValue::ALL.iter().map(|&value| (format!("{value:?}"), bit(value as u32, 32)));
    text += &group("Values that the host gives each invocation.", "system_value", system_values);

    let mut attributes: Vec<_> =
        (0..=u8::MAX).filter_map(|word| Some((Attribute::from_word(word)?, word))).collect();
    attributes.dedup_by_key(|(attribute, _)| std::mem::discriminant(attribute));
    let name = |attribute| format!("{attribute:?}").split('(').next().unwrap().to_owned();
    let attributes = attributes.into_iter().map(|(attribute, word)| (name(attribute), word));
    text += &group("The first word of each attribute. A vector has four words.", "attribute", attributes);

    let draw_values = [
        ("render_area", draw_value::RENDER_AREA),
        ("resolution_scale", draw_value::RESOLUTION_SCALE),
        ("target_scale", draw_value::TARGET_SCALE),
        ("base_vertex", draw_value::BASE_VERTEX),
        ("base_instance", draw_value::BASE_INSTANCE),
        ("draw_index", draw_value::DRAW_INDEX),
        ("scale_flags", draw_value::SCALE_FLAGS),
        ("count", draw_value::COUNT),
    ];
    text + &group("The word of each draw value. docs/pipeline.md describes them.", "draw_value", draw_values)
}

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    config.after_includes = Some(constants());
    let bindings = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs")).generate();
    let mut header = Vec::new();
    bindings.unwrap().write(&mut header);

    let path = root.join("include/reglaze.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &header).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap().lines().eq(str::from_utf8(&header).unwrap().lines()),
        "the ABI has changed; if it should, run `UPDATE_HEADER=1 cargo test -p reglaze-capi --lib header`"
    );
}
