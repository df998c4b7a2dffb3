//! The options that describe the host and its binding model.

use std::path::PathBuf;

use bitflags::Flags;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use reglaze::{Approximations, Binding, Capabilities, Host, Quirks, SequentialBindings, Target};

use crate::failure::{Failure, Result};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Spirv,
    Dxil,
}

#[derive(Args)]
#[command(next_help_heading = "Host")]
pub struct HostOptions {
    /// The form of the output [default: the preset's]
    #[arg(long, ignore_case = true)]
    target: Option<Format>,
    /// The host to start from [default: desktop, or d3d12 for DXIL]
    #[arg(long, visible_alias = "host", ignore_case = true, value_parser = preset())]
    preset: Option<Host>,
    /// The version of SPIR-V (1.3 to 1.6), or the highest shader model (6.0 to 6.8)
    #[arg(long, value_name = "VERSION", value_parser = version)]
    target_version: Option<Target>,
    /// Capabilities that the host has beyond the preset's
    #[arg(long, value_name = "CAPABILITY", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = flag::<Capabilities>(), hide_short_help = true)]
    enable: Vec<Capabilities>,
    /// Capabilities that the host lacks; --enable lists them
    #[arg(long, value_name = "CAPABILITY", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = flag::<Capabilities>(), hide_possible_values = true, hide_short_help = true)]
    disable: Vec<Capabilities>,
    /// Faults of the driver to work around
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = flag::<Quirks>(), hide_short_help = true)]
    quirk: Vec<Quirks>,
    /// Inexact lowerings that may be used
    #[arg(long, value_name = "APPROXIMATION", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = flag::<Approximations>(), hide_short_help = true)]
    allow: Vec<Approximations>,
    /// The lanes of a subgroup, or the fewest and the most, as in 32-64
    #[arg(long, value_name = "LANES", value_parser = lanes)]
    subgroup_size: Option<(u32, u32)>,
    /// What the offsets of storage buffers must be a multiple of
    #[arg(long, value_name = "BYTES", value_parser = power_of_two)]
    storage_alignment: Option<u32>,
    /// The descriptor set or register space of all resources
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    descriptor_set: u32,
    /// Binds samplers apart from textures
    #[arg(long)]
    separate_samplers: bool,
}

impl HostOptions {
    pub fn host(&self) -> Result<Host> {
        let formats = [self.target, self.target_version.map(format_of)];
        let mut host = self.preset.unwrap_or(if formats.contains(&Some(Format::Dxil)) {
            Host::D3D12
        } else {
            Host::DESKTOP
        });
        if formats.into_iter().flatten().any(|format| format != format_of(host.target)) {
            return Err(Failure::wrong_call(
                "--target, --target-version and --preset name different targets",
            ));
        }
        match self.target_version {
            Some(Target::Dxil { max_minor }) => host = Host::d3d12(max_minor),
            version => host.target = version.unwrap_or(host.target),
        }
        host.capabilities.extend(self.enable.iter().copied());
        host.capabilities -= self.disable.iter().copied().collect();
        host.quirks.extend(self.quirk.iter().copied());
        host.approximations.extend(self.allow.iter().copied());
        if let Some(sizes) = self.subgroup_size {
            (host.min_subgroup_size, host.max_subgroup_size) = sizes;
        }
        host.storage_alignment = self.storage_alignment.unwrap_or(host.storage_alignment);
        Ok(host)
    }

    pub fn bindings(&self) -> SequentialBindings {
        let next = Binding { set: self.descriptor_set, number: 0 };
        SequentialBindings { next, separate_samplers: self.separate_samplers }
    }
}

/// The path of one of the host's modules. An extension that `stem` has already, as in `sky.frag`, stays.
pub fn module_path(stem: PathBuf, host: &Host) -> PathBuf {
    let mut path = stem.into_os_string();
    path.push(if host.is_direct3d() { ".dxil" } else { ".spv" });
    path.into()
}

fn format_of(target: Target) -> Format {
    match target {
        Target::Spirv { .. } => Format::Spirv,
        Target::Dxil { .. } => Format::Dxil,
    }
}

fn preset() -> impl TypedValueParser<Value = Host> {
    let names = PossibleValuesParser::new(Host::PRESETS.map(|(name, _)| name));
    names.try_map(|name| Host::preset(&name).ok_or("no such preset"))
}

/// Parses the name of one flag, in any letter case.
fn flag<F: Flags + Clone + Send + Sync>() -> impl TypedValueParser<Value = F> {
    let names = PossibleValuesParser::new(F::FLAGS.iter().map(bitflags::Flag::name));
    names.try_map(|name| F::from_name(&name.to_uppercase()).ok_or("no such flag"))
}

fn version(text: &str) -> Result<Target, &'static str> {
    match text.split_once('.').map(|(major, minor)| (major, minor.parse())) {
        Some(("1", Ok(minor @ 3..=6))) => Ok(Target::Spirv { minor }),
        Some(("6", Ok(max_minor @ 0..=8))) => Ok(Target::Dxil { max_minor }),
        _ => Err("expected 1.3 to 1.6, or 6.0 to 6.8"),
    }
}

fn power_of_two(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|number: &u32| number.is_power_of_two()).ok_or("expected a power of two")
}

fn lanes(text: &str) -> Result<(u32, u32), &'static str> {
    let (fewest, most) = text.split_once('-').unwrap_or((text, text));
    let (fewest, most) = (power_of_two(fewest)?, power_of_two(most)?);
    if fewest <= most && most <= 128 { Ok((fewest, most)) } else { Err("expected a rising range up to 128") }
}
