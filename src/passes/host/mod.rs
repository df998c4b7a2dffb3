//! Fits a program to its host: what the device lacks is lowered or refused, and its driver's faults are avoided.

mod atomics64;
mod barriers;
mod demote;
mod denormals;
mod double;
mod double_as_float;
mod half;
mod int64;
mod requirements;
mod stages;
mod subwords;
mod textures;

pub use self::barriers::Divergence;
use super::vectors::map_components;
use super::{Context, Old, Only, Unit};
use crate::error::Result;
use crate::host::{Approximations, Capabilities, Host, Quirks};
use crate::info::Features;
use crate::ir::{Builder, ConstantAddress, Opcode, Stage, Type, Value, expr};

/// Runs the lowerings that this program needs on this host. Each may leave work for those after it.
pub fn fit(unit: &mut Unit, context: Context) -> Result<()> {
    let host = context.host;
    if host.quirks.contains(Quirks::DIVERGENT_BARRIER_HANGS) && unit.info().stage == Stage::Compute {
        barriers::make_uniform(unit)?;
    }
    requirements::check(unit.program(), unit.info(), context)?;
    if stages::is_needed(unit.info(), host) {
        unit.rewrite(Only(stages::OPCODES, |ir: &mut Builder, old: Old| stages::lower(ir, old, host)))?;
    }
    if textures::is_needed(unit.info(), host) {
        unit.rewrite(Only(textures::OPCODES, |ir: &mut Builder, old: Old| textures::lower(ir, old, host)))?;
    }
    if host.quirks.contains(Quirks::UNCHECKED_CONSTANT_READS) && unit.info().indexed_constant_buffers != 0 {
        unit.rewrite(Only([Opcode::LoadConstantIndexed], |ir: &mut Builder, old: Old| {
            Ok(check_constant_read(ir, old))
        }))?;
    }
    if let Some(pass) = atomics64::Split::if_needed(unit.program(), unit.info(), host)? {
        unit.rewrite(pass)?;
    }
    if let Some(pass) = subwords::Widen::if_needed(unit.info(), host) {
        unit.rewrite(pass)?;
    }
    if let Some(pass) = demote::Defer::if_needed(unit.info(), host) {
        unit.rewrite(pass)?;
    }
    denormals::emulate(unit, host)?;
    let optional_types = Features::DOUBLE_PRECISION | Features::LOW_PRECISION | Features::INT64_OPS;
    if unit.info().features.intersects(optional_types) { replace_types(unit, host) } else { Ok(()) }
}

/// Replaces the types that the host lacks. Doubles come first, as their emulation needs the others.
#[inline(never)]
fn replace_types(unit: &mut Unit, host: &Host) -> Result<()> {
    let lacks = |unit: &Unit, ty, capability| !host.has(capability) && unit.info().types.contains_scalar(ty);
    if lacks(unit, Type::F64, Capabilities::FLOAT64) {
        if host.approximations.contains(Approximations::FLOAT64_AS_FLOAT32) {
            unit.rewrite(double_as_float::Approximate)?;
        } else {
            unit.rewrite(double::Emulate)?;
        }
    }
    let (floats, integers) =
        (lacks(unit, Type::F16, Capabilities::FLOAT16), lacks(unit, Type::U16, Capabilities::INT16));
    if floats || integers {
        unit.rewrite(half::Widen { floats, integers })?;
    }
    if lacks(unit, Type::U64, Capabilities::INT64) {
        unit.rewrite(int64::Pairs)?;
    }
    Ok(())
}

/// Makes an indexed read give zero past the end of the largest constant buffer.
fn check_constant_read(ir: &mut Builder, old: Old) -> Value {
    let (Opcode::LoadConstantIndexed, &[offset]) = (old.inst.opcode, old.operands) else {
        return old.copy(ir);
    };
    let is_inside = expr!(ir, uless(offset, u32({ ConstantAddress::BUFFER_SIZE })));
    let inside = expr!(ir, select(is_inside, offset, 0));
    let loaded = Old { operands: &[inside], ..old }.copy(ir);
    map_components(ir, loaded, |ir, word| expr!(ir, select(is_inside, word, f32({ 0.0 }))))
}

/// The first three new operands, padded with [`Value::NONE`].
fn first_operands(old: Old) -> [Value; 3] {
    std::array::from_fn(|position| old.operands.get(position).copied().unwrap_or_default())
}

/// Whether the instruction's result or an operand has components of a type that is `wanted`.
///
/// Those with more than three operands take only words, apart from vectors, whose result tells.
fn involves(old: Old, wanted: impl Fn(Type) -> bool) -> bool {
    let operands = if old.inst.is_pooled() { &[][..] } else { &old.inst.args };
    wanted(old.inst.ty.scalar()) || operands.iter().any(|operand| wanted(operand.ty().scalar()))
}
