//! Inputs that mean something else to the host than to the guest.

use crate::error::Result;
use crate::host::Capabilities;
use crate::info::Info;
use crate::ir::{Attribute, AttributeMask, Builder, Opcode, Stage, Type, Value, expr};
use crate::passes::{Context, Old, Rewrite};
use crate::pipeline::{AttributeType, PipelineState, draw_value};

/// Gives scaled attributes, the fragment's position and the primitive ID the guest's values.
pub struct Inputs<'a> {
    state: &'a PipelineState,
    converted: AttributeMask,
}

impl<'a> Inputs<'a> {
    #[inline]
    pub fn of(info: &Info, Context { host, state, .. }: Context<'a>) -> Option<Self> {
        let mut pass = Self { state, converted: AttributeMask::EMPTY };
        match info.stage {
            Stage::Vertex => {
                let is_scaled =
                    |ty: &_| matches!(ty, AttributeType::SignedScaled | AttributeType::UnsignedScaled);
                if !host.has(Capabilities::SCALED_VERTEX_FORMATS)
                    && state.attribute_types.iter().any(is_scaled)
                {
                    for (index, _) in (0..).zip(&state.attribute_types).filter(|(_, ty)| is_scaled(ty)) {
                        pass.converted = pass.converted | AttributeMask::run(Attribute::Generic(index, 0), 4);
                    }
                    pass.converted = pass.converted & info.loads;
                }
            }
            Stage::Fragment => {
                for (attribute, differs) in [
                    (Attribute::Position(0), state.resolution_scaling),
                    (Attribute::Position(1), state.resolution_scaling || state.y_negate),
                    (Attribute::PrimitiveId, state.quads_as_triangles),
                ] {
                    if differs && info.loads.contains(attribute) {
                        pass.converted.insert(attribute);
                    }
                }
            }
            _ => {}
        }
        (!pass.converted.is_empty()).then_some(pass)
    }

    fn convert(&self, ir: &mut Builder, attribute: Attribute, mut value: Value) -> Value {
        match attribute {
            Attribute::Generic(index, _) => {
                let integer = ir.bitcast(Type::U32, value);
                match self.state.attribute_types[usize::from(index)] {
                    AttributeType::SignedScaled => ir.signed_to_float(Type::F32, integer),
                    _ => ir.unsigned_to_float(Type::F32, integer),
                }
            }
            Attribute::Position(axis) => {
                if self.state.resolution_scaling {
                    let scale = ir.float_draw_value(draw_value::TARGET_SCALE);
                    value = ir.fdiv(value, scale);
                }
                if self.state.y_negate && axis == 1 {
                    let height = ir.float_draw_value(draw_value::RENDER_AREA + 1);
                    value = ir.fsub(height, value);
                }
                value
            }
            // Each quad was drawn as two triangles.
            _ => expr!(ir, ushr(bits_of(value), 1)),
        }
    }
}

impl Rewrite for Inputs<'_> {
    fn may_change(&self, opcode: Opcode) -> bool {
        opcode.reads_input()
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        let value = old.copy(ir);
        if !old.inst.opcode.reads_input() || !self.converted.contains(old.inst.immediate()) {
            return Ok(value);
        }
        let converted = self.convert(ir, old.inst.immediate(), value);
        Ok(ir.bitcast(old.inst.ty, converted))
    }
}

impl Builder {
    pub(super) fn float_draw_value(&mut self, word: u32) -> Value {
        let bits = self.draw_value(word);
        self.bitcast(Type::F32, bits)
    }
}
