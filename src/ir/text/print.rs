//! Writes a program as text. It takes programs that the verifier would refuse too, to show what is wrong.

use std::fmt::{self, Display, Formatter};

use super::declaration::{print_declarations, print_list};
use super::syntax::{Literal, Syntax, print_immediate};
use crate::ir::{Code, ImmediateKind, Inst, Opcode, Program, Type, Value};

/// Deeper constructs are indented no further, which keeps the text's size linear.
const MAX_INDENT: usize = 24;

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        print_declarations(f, &self.layout, &self.resources)?;
        if !constants_follow_first_use(self) {
            f.write_str("constants ")?;
            print_list(f, self.constants(), |f, (value, _)| print_value(f, &self.code, value))?;
            writeln!(f)?;
        }
        writeln!(f)?;
        let mut depth = 0_usize;
        for (value, inst) in self.body() {
            depth = depth.saturating_sub(inst.opcode.ends_part().into());
            write!(f, "{:1$}", "", 4 * depth.min(MAX_INDENT))?;
            print_inst(f, &self.code, value, inst)?;
            writeln!(f)?;
            depth += usize::from(inst.opcode.begins_part());
        }
        Ok(())
    }
}

/// Whether the parser would put the constants in their order without being told.
fn constants_follow_first_use(program: &Program) -> bool {
    let operands = program.body().flat_map(|(_, inst)| program.code.operands(inst));
    let mut constants = operands.filter(|operand| operand.is_constant()).map(|constant| constant.index());
    let next = constants.try_fold(1, |next, index| (index <= next).then_some(next.max(index + 1)));
    next == Some(program.body_start())
}

fn print_inst(f: &mut Formatter, code: &Code, value: Value, inst: &Inst) -> fmt::Result {
    let signature = inst.opcode.signature();
    if inst.ty != Type::VOID {
        write!(f, "%{}: {} = ", value.index(), inst.ty)?;
    }
    f.write_str(signature.name)?;
    if let Some(kind) = signature.immediate.filter(|&kind| kind != ImmediateKind::Flag || inst.imm != 0) {
        f.write_str(" [")?;
        print_immediate(f, kind, inst.imm)?;
        f.write_str("]")?;
    }
    let present = code.operands(inst).iter().enumerate().filter(|(_, operand)| **operand != Value::NONE);
    for (printed, (position, &operand)) in present.enumerate() {
        f.write_str(if printed == 0 { " " } else { ", " })?;
        if let Some(declared) = signature.operands.get(position).filter(|_| printed != position) {
            write!(f, "{}: ", declared.name)?;
        }
        print_value(f, code, operand)?;
    }
    Ok(())
}

fn print_value(f: &mut Formatter, code: &Code, value: Value) -> fmt::Result {
    match code.insts().get(value.index()) {
        Some(inst) if inst.opcode == Opcode::Constant => {
            Literal { ty: inst.ty, bits: inst.constant_bits() }.print(f)
        }
        _ => write!(f, "%{}", value.index()),
    }
}
