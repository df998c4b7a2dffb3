//! Emulates a program's treatment of denormals, on a host that cannot be asked for it.
//!
//! Such hosts keep 16-bit denormals, so those are always flushed here. Most of them flush 32-bit ones, and no picture
//! shows the difference, so those are left to the host unless [`Quirks::OWN_DENORMALS`] is set.

use super::first_operands;
use crate::error::Result;
use crate::host::{Capabilities, Host, Quirks};
use crate::ir::exact::{self, Rounding};
use crate::ir::{Builder, Denormals, Opcode, Type, Value};
use crate::passes::{Old, Unit};

pub fn emulate(unit: &mut Unit, host: &Host) -> Result<()> {
    let (layout, types) = (unit.program().layout(), unit.info().types);
    let (halves, singles) = (layout.denormals16, layout.denormals32);
    let controls_singles = host.controls_denormals(32, singles) && types.contains_scalar(Type::F32);
    // Unless the widths are independent, that of 32 bits decides.
    let may_differ = host.has(Capabilities::INDEPENDENT_DENORMALS) || !controls_singles || halves == singles;
    // Without 16-bit floats, their lowering flushes.
    if halves == Denormals::Flush
        && host.has(Capabilities::FLOAT16)
        && !(host.controls_denormals(16, halves) && may_differ)
    {
        unit.rewrite(|ir: &mut Builder, old: Old| Ok(flush(ir, old, Type::F16)))?;
    }
    match singles {
        _ if controls_singles || !host.quirks.contains(Quirks::OWN_DENORMALS) => Ok(()),
        Denormals::Any => Ok(()),
        Denormals::Flush => unit.rewrite(|ir: &mut Builder, old: Old| Ok(flush(ir, old, Type::F32))),
        Denormals::Preserve => unit.rewrite(|ir: &mut Builder, old: Old| Ok(keep(ir, old))),
    }
}

/// The instruction, with its operands and its result flushed where they have type `ty`.
fn flush(ir: &mut Builder, old: Old, ty: Type) -> Value {
    use Opcode::*;
    let inst = old.inst;
    let computes = (FAdd as u8..=FConvert as u8).contains(&(inst.opcode as u8));
    if !computes || matches!(inst.opcode, FNeg | FAbs | IsNan | IsInf) {
        return old.copy(ir);
    }
    let flushed = |ir: &mut Builder, float: Value| match float.ty().scalar() == ty {
        true => super::map_components(ir, float, exact::flush),
        false => float,
    };
    let operands = first_operands(old).map(|operand| flushed(ir, operand));
    let result = ir.instruction(inst.opcode, inst.ty, inst.imm, &operands[..old.operands.len()]);
    flushed(ir, result)
}

/// The instruction, as a host that keeps 32-bit denormals computes it. The approximate functions stay the host's.
fn keep(ir: &mut Builder, old: Old) -> Value {
    const NEAREST: Rounding = Rounding::NearestEven;
    let ([a, b, c], inst) = (first_operands(old), old.inst);
    match inst.opcode {
        Opcode::FConvert if [a.ty(), inst.ty].iter().all(|ty| ty.bits() >= 32) => {
            exact::convert(ir, inst.ty, a, NEAREST)
        }
        _ if a.ty() != Type::F32 => old.copy(ir),
        Opcode::FAdd => exact::add(ir, a, b, NEAREST),
        Opcode::FSub => {
            let negated = ir.fneg(b);
            exact::add(ir, a, negated, NEAREST)
        }
        Opcode::FMul => exact::multiply(ir, a, b, 0, NEAREST),
        Opcode::FFma => exact::fused_multiply_add(ir, a, b, c, NEAREST),
        Opcode::FMin => exact::lifted_min_max(ir, a, b, Builder::fmin),
        Opcode::FMax => exact::lifted_min_max(ir, a, b, Builder::fmax),
        Opcode::Saturate => exact::saturate(ir, a),
        Opcode::FCompare => {
            let [a, b] = exact::lift(ir, a, b);
            ir.fcompare(inst.immediate(), a, b)
        }
        Opcode::Floor | Opcode::Ceil => {
            let lifted = exact::lift_alone(ir, a);
            ir.instruction(inst.opcode, inst.ty, 0, &[lifted])
        }
        _ => old.copy(ir),
    }
}
