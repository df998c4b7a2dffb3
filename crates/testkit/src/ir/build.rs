//! Plays a plain program into the builder, as a front end would: with variables where it has their memory.

use reglaze::ir::{Access, Builder, Inst, Layout, Opcode, Relation, Space, Type, Value, Variable};

use super::Sample;
use super::writer::{DEPTH, SCRATCH, VARIABLES, stored_type, variable_kind};

impl Sample {
    /// A builder that holds the program.
    pub fn build(&self) -> Builder {
        let (program, code) = (&self.plain, self.plain.code());
        let mut ir = Builder::new(Layout { local_memory_size: SCRATCH as u32, ..*program.layout() });
        let resources = program.resources();
        resources.storage_buffers.iter().for_each(|&buffer| _ = ir.storage_buffer(buffer));
        resources.textures.iter().for_each(|&texture| _ = ir.texture(texture));
        resources.images.iter().for_each(|&image| _ = ir.image(image));
        let variables: Vec<_> =
            (0..VARIABLES.len() + DEPTH).map(|index| ir.variable(variable_kind(index).0)).collect();

        let mut values = vec![Value::NONE; code.insts().len()];
        for (value, inst) in program.constants() {
            values[value.index()] = ir.constant(inst.ty, inst.constant_bits());
        }
        for (value, inst) in program.body() {
            let operands: Vec<_> =
                code.operands(inst).iter().map(|operand| values[operand.index()]).collect();
            let is_local = matches!(inst.opcode, Opcode::Load | Opcode::Store)
                && inst.immediate::<Access>().space == Space::Local;
            let offset = is_local.then(|| code.constant(code.operands(inst)[0])).flatten();
            values[value.index()] = match offset.and_then(|offset| (offset as usize).checked_sub(SCRATCH)) {
                Some(offset) => {
                    access(&mut ir, variables[offset / 8], variable_kind(offset / 8).0, operands.get(1))
                }
                None => instruction(&mut ir, inst, &operands),
            };
        }
        ir
    }
}

/// Sets a variable to `stored` words, or else gives its value as words.
fn access(ir: &mut Builder, variable: Variable, ty: Type, stored: Option<&Value>) -> Value {
    let (zero, one) = (ir.u32(0), ir.u32(1));
    if let Some(&words) = stored {
        let value = match ty.bits() {
            1 => ir.ucompare(Relation::NOT_EQUAL, words, zero),
            16 => ir.uconvert(Type::U16, words),
            _ => ir.bitcast(ty, words),
        };
        ir.set(variable, value);
        return Value::NONE;
    }
    let value = ir.get(variable);
    match ty.bits() {
        1 => ir.select(value, one, zero),
        16 => {
            let bits = ir.bitcast(Type::U16, value);
            ir.uconvert(Type::U32, bits)
        }
        _ => ir.bitcast(stored_type(ty), value),
    }
}

fn instruction(ir: &mut Builder, inst: &Inst, operands: &[Value]) -> Value {
    let mut branch = |method: fn(&mut Builder, Value)| {
        let condition = if inst.immediate() { ir.logical_not(operands[0]) } else { operands[0] };
        method(ir, condition);
    };
    match inst.opcode {
        Opcode::If => branch(Builder::begin_if),
        Opcode::Leave => branch(Builder::leave_if),
        Opcode::Break => branch(Builder::break_if),
        Opcode::Continue => branch(Builder::continue_if),
        Opcode::Else => ir.begin_else(),
        Opcode::EndIf => ir.end_if(),
        Opcode::Block => ir.begin_block(),
        Opcode::EndBlock => ir.end_block(),
        Opcode::Loop => ir.begin_loop(),
        Opcode::EndLoop => ir.end_loop(),
        Opcode::Return => ir.return_(),
        Opcode::Latch | Opcode::ConstantRow => {}
        Opcode::LoadConstant => return ir.load_constant(inst.immediate()),
        opcode => return ir.instruction(opcode, inst.ty, inst.imm, operands),
    }
    Value::NONE
}
