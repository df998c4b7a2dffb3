//! The IR instructions that become one DXIL instruction with the same operands, as most do.
//!
//! The first with an opcode leaves its [`Template`] here, and the later ones of the same type are written from that.

use super::super::module::{Module, Pattern, Template, Value};
use super::Translator;
use crate::ir::{ConstantAddress, Inst, Opcode};

const OPCODES: usize = Opcode::ALL.len();
const NO_TYPES: [u8; OPCODES] = [u8::MAX; OPCODES];

/// The latest template of each opcode.
pub struct Templates {
    /// The code of the type that it is for.
    types: [u8; OPCODES],
    templates: [Template; OPCODES],
}

impl Default for Templates {
    fn default() -> Self {
        Self { types: NO_TYPES, templates: [Template::default(); OPCODES] }
    }
}

impl Templates {
    pub fn clear(&mut self) {
        self.types = NO_TYPES;
    }

    #[inline(always)]
    pub fn serve(&self, inst: &Inst) -> bool {
        usize::from(self.types[inst.opcode as usize]) == inst.ty.code()
    }

    /// Emits the instructions from `start` on that have a template, and returns the index of the first that has none.
    #[inline(never)]
    pub fn emit_run(&self, module: &mut Module, insts: &[Inst], values: &mut [Value], start: usize) -> usize {
        module.with_filler(insts.len() - start, |filler| {
            let mut index = start;
            for inst in insts[start..].iter().take_while(|inst| self.serve(inst)) {
                let (operands, member) = operands(inst, values);
                values[index] = filler.fill(&self.templates[inst.opcode as usize], operands, member);
                index += 1;
            }
            index
        })
    }
}

/// The operands, and the member if the instruction is a `LoadConstant`. No other pattern takes one.
#[inline(always)]
fn operands(inst: &Inst, values: &[Value]) -> ([Value; 3], u32) {
    let [a, b, c] = inst.args;
    (
        [values[a.index()], values[b.index()], values[c.index()]],
        inst.immediate::<ConstantAddress>().component(),
    )
}

impl Translator<'_> {
    /// Emits `inst` in a pattern that serves every instruction of its opcode and type.
    #[inline(always)]
    pub(super) fn emit_pattern(&mut self, inst: &Inst, pattern: Pattern) -> Value {
        if let Some(template) = self.module.template(pattern) {
            let (known, opcode) = (&mut self.scratch.templates, inst.opcode as usize);
            (known.types[opcode], known.templates[opcode]) = (inst.ty.code() as u8, template);
        }
        let (operands, member) = operands(inst, &self.scratch.values);
        self.module.instruction(pattern, operands, member)
    }
}
