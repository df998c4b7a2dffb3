//! The base vertex, base instance and draw index, and the IDs that depend on them.

use crate::error::Result;
use crate::host::{Capabilities, Host};
use crate::info::Info;
use crate::ir::{Attribute, Builder, ConstantAddress, Opcode, SystemValue, Value};
use crate::passes::{Context, Old, Rewrite};
use crate::pipeline::{DrawParameter, draw_value};

/// Reads each parameter where the host has it: as a built-in value, or else among the draw values.
pub struct DrawParameters<'a> {
    host: &'a Host,
    /// The constant words that stand for a parameter.
    words: &'a [(ConstantAddress, DrawParameter)],
}

const PARAMETERS: [(DrawParameter, SystemValue, u32); 3] = [
    (DrawParameter::BaseVertex, SystemValue::BaseVertex, draw_value::BASE_VERTEX),
    (DrawParameter::BaseInstance, SystemValue::BaseInstance, draw_value::BASE_INSTANCE),
    (DrawParameter::DrawIndex, SystemValue::DrawIndex, draw_value::DRAW_INDEX),
];

impl<'a> DrawParameters<'a> {
    #[inline]
    pub fn of(info: &Info, Context { host, state, .. }: Context<'a>) -> Option<Self> {
        let pass = Self { host, words: &state.draw_parameters };
        let may_be_read = |&(ConstantAddress { slot, offset }, _): &_| {
            info.constant_buffer_sizes.get(usize::from(slot)).is_some_and(|&size| size > offset.into())
        };
        let is_needed = pass.words.iter().any(may_be_read)
            || PARAMETERS.iter().any(|&(_, value, _)| info.reads(value) && !pass.is_built_in(value))
            || pass.wrong_id().is_some_and(|id| info.loads.contains(id));
        is_needed.then_some(pass)
    }

    fn is_built_in(&self, value: SystemValue) -> bool {
        self.host.has(Capabilities::DRAW_PARAMETERS)
            && !(value == SystemValue::DrawIndex && self.host.is_direct3d())
    }

    /// The guest's vertex ID has its base and its instance ID has none. Vulkan adds both, and Direct3D neither. With
    /// draw parameters, the back ends put that right themselves.
    fn wrong_id(&self) -> Option<Attribute> {
        let id = if self.host.is_direct3d() { Attribute::VertexId } else { Attribute::InstanceId };
        (!self.host.has(Capabilities::DRAW_PARAMETERS)).then_some(id)
    }

    fn read(&self, ir: &mut Builder, parameter: DrawParameter) -> Value {
        let (_, value, word) = PARAMETERS[parameter as usize];
        if self.is_built_in(value) { ir.system_value(value) } else { ir.draw_value(word) }
    }
}

impl Rewrite for DrawParameters<'_> {
    fn may_change(&self, opcode: Opcode) -> bool {
        matches!(opcode, Opcode::SystemValue | Opcode::LoadAttribute)
            || opcode == Opcode::LoadConstant && !self.words.is_empty()
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        let parameter = match old.inst.opcode {
            Opcode::LoadConstant => {
                self.words.iter().find(|row| row.0 == old.inst.immediate()).map(|row| row.1)
            }
            Opcode::SystemValue => {
                PARAMETERS.iter().find(|row| row.1 == old.inst.immediate()).map(|row| row.0)
            }
            Opcode::LoadAttribute if self.wrong_id() == Some(old.inst.immediate()) => {
                let id = old.copy(ir);
                return Ok(if self.host.is_direct3d() {
                    let base = self.read(ir, DrawParameter::BaseVertex);
                    ir.iadd(id, base)
                } else {
                    let base = self.read(ir, DrawParameter::BaseInstance);
                    ir.isub(id, base)
                });
            }
            _ => None,
        };
        let Some(parameter) = parameter else { return Ok(old.copy(ir)) };
        let value = self.read(ir, parameter);
        Ok(ir.bitcast(old.inst.ty, value))
    }
}
