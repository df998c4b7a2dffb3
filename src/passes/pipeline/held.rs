//! Outputs that wait in variables until a vertex is complete.

use crate::ir::{Attribute, AttributeMask, Builder, Opcode, Type, Value, Variable};
use crate::passes::Old;

/// A variable for each of some outputs.
#[derive(Clone, Copy, Debug, Default)]
pub struct HeldOutputs {
    pub attributes: AttributeMask,
    first: Variable,
}

impl HeldOutputs {
    /// Will hold `attributes`, once they are declared.
    pub fn of(attributes: AttributeMask) -> Self {
        Self { attributes, first: Variable::default() }
    }

    /// Declares the variables, with the values of unwritten attributes.
    pub fn declare(&mut self, ir: &mut Builder) {
        self.first = ir.variables(Type::F32, self.attributes.len());
        for attribute in self.attributes.iter() {
            let value = unwritten(ir, attribute);
            self.set(ir, attribute, value);
        }
    }

    fn variable(&self, attribute: Attribute) -> Variable {
        self.first.plus(self.attributes.rank(attribute) as u32)
    }

    /// Assigns a held output.
    pub fn set(&self, ir: &mut Builder, attribute: Attribute, value: Value) {
        ir.set(self.variable(attribute), value);
    }

    /// What an output has now, or its default if it is not held.
    pub fn get(&self, ir: &mut Builder, attribute: Attribute) -> Value {
        if !self.attributes.contains(attribute) {
            return unwritten(ir, attribute);
        }
        let bits = ir.get(self.variable(attribute));
        ir.bitcast(attribute.ty(), bits)
    }

    /// Stores those of the held outputs that are not in `except`.
    pub fn store(&self, ir: &mut Builder, except: AttributeMask) {
        for attribute in (self.attributes - except).iter() {
            let value = self.get(ir, attribute);
            ir.store_attribute(attribute, value);
        }
    }

    /// Replaces `old` if it stores or loads a held output.
    pub fn intercept(&self, ir: &mut Builder, old: Old) -> Option<Value> {
        let is_output = matches!(old.inst.opcode, Opcode::StoreAttribute | Opcode::LoadOutput);
        let attribute =
            is_output.then(|| old.inst.immediate()).filter(|&output| self.attributes.contains(output))?;
        if old.inst.opcode == Opcode::LoadOutput {
            return Some(self.get(ir, attribute));
        }
        self.set(ir, attribute, old.operands[0]);
        Some(Value::NONE)
    }
}

/// What an attribute reads as if nothing has written it.
pub fn unwritten(ir: &mut Builder, attribute: Attribute) -> Value {
    if attribute.defaults_to_one() { ir.f32(1.0) } else { ir.constant(attribute.ty(), 0) }
}
