//! Stand-ins for the viewport mask and for vertex streams.

use crate::error::{Error, Result};
use crate::host::{Approximations, Capabilities, Host};
use crate::info::Info;
use crate::ir::{Attribute, Builder, Opcode, Value, expr};
use crate::passes::Old;

pub const OPCODES: [Opcode; 3] = [Opcode::StoreAttribute, Opcode::EmitVertex, Opcode::EndPrimitive];

pub fn is_needed(info: &Info, host: &Host) -> bool {
    !host.has(Capabilities::VIEWPORT_MASK) && info.stores.contains(Attribute::ViewportMask)
        || !host.has(Capabilities::GEOMETRY_STREAMS) && info.streams > 1
}

pub fn lower(ir: &mut Builder, old: Old, host: &Host) -> Result<Value> {
    let lacks = |capability| !host.has(capability);
    match old.inst.opcode {
        Opcode::StoreAttribute
            if Attribute::ViewportMask == old.inst.immediate() && lacks(Capabilities::VIEWPORT_MASK) =>
        {
            store_first_viewport(ir, old.operands[0], host)?;
        }
        // Nothing records the other streams, and only the first is drawn.
        Opcode::EmitVertex | Opcode::EndPrimitive
            if old.inst.imm != 0 && lacks(Capabilities::GEOMETRY_STREAMS) => {}
        _ => return Ok(old.copy(ir)),
    }
    Ok(Value::NONE)
}

fn store_first_viewport(ir: &mut Builder, mask: Value, host: &Host) -> Result<()> {
    let names_one = ir.as_constant(mask).is_some_and(u64::is_power_of_two);
    if !names_one && !host.approximations.contains(Approximations::FIRST_VIEWPORT_OF_MASK) {
        return Err(Error::HostLacks("the viewport mask"));
    }
    expr!(ir, store_attribute({ Attribute::ViewportIndex }, smax(find_lowest_bit(mask), 0)));
    Ok(())
}
