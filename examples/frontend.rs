//! A second front end, for a made-up vertex unit in the style of older consoles. It uses the public builder alone.
//!
//! The unit has 16 registers of four floats. An instruction is four bytes: an operation, a destination, and two
//! sources. A front end only says what each instruction does, with a [`Variable`] for each register. SSA form,
//! folding, dead code, [`Info`](reglaze::Info), pipeline state and both back ends come with the builder.
//!
//! ```text
//! cargo run --example frontend
//! ```

use std::error::Error;

use reglaze::ir::{Attribute, Builder, ConstantAddress, Layout, Relation, Stage, Type, Value, Variable};
use reglaze::{Compiler, Host, PipelineState, SequentialBindings, Shader};

/// `d = input[a]`
const INPUT: u8 = 0;
/// `d = uniform[a]`
const UNIFORM: u8 = 1;
/// `d = a + b`
const ADD: u8 = 2;
/// `d = a * b`
const MUL: u8 = 3;
/// Each component of `d` becomes the dot product of `a` and `b`.
const DOT: u8 = 4;
/// `output[d] = a`, where output 0 is the position.
const OUTPUT: u8 = 5;
/// Repeats what follows, up to `END`, while `a.x < b.x`.
const WHILE_LESS: u8 = 6;
const END: u8 = 7;

const REGISTERS: u8 = 16;

/// Scales the position until it reaches a limit, and lights the vertex.
const PROGRAM: [[u8; 4]; 12] = [
    [INPUT, 0, 0, 0],
    [UNIFORM, 1, 0, 0],
    [UNIFORM, 2, 1, 0],
    [WHILE_LESS, 0, 0, 2],
    [MUL, 0, 0, 1],
    [END, 0, 0, 0],
    [OUTPUT, 0, 0, 0],
    [INPUT, 3, 1, 0],
    [UNIFORM, 4, 2, 0],
    [DOT, 3, 3, 4],
    [ADD, 3, 3, 1],
    [OUTPUT, 1, 3, 0],
];

struct Translator {
    ir: Builder,
    /// The first of four variables for each register.
    registers: Variable,
}

impl Translator {
    fn component(&self, register: u8, component: u8) -> Variable {
        self.registers.plus((register % REGISTERS * 4 + component).into())
    }

    fn read(&mut self, register: u8) -> Value {
        let components = [0, 1, 2, 3].map(|index| self.ir.get(self.component(register, index)));
        self.ir.construct(&components)
    }

    fn write(&mut self, register: u8, mut component: impl FnMut(&mut Builder, u8) -> Value) {
        for index in 0..4 {
            let value = component(&mut self.ir, index);
            self.ir.set(self.component(register, index), value);
        }
    }

    fn instruction(&mut self, [operation, d, a, b]: [u8; 4]) -> Result<(), String> {
        let (left, right) = (self.read(a), self.read(b));
        match operation {
            INPUT => self.write(d, |ir, index| ir.load_attribute(Attribute::Generic(a, index), Value::NONE)),
            UNIFORM => self.write(d, |ir, index| {
                ir.load_constant(ConstantAddress {
                    slot: 0,
                    offset: 16 * u16::from(a) + 4 * u16::from(index),
                })
            }),
            ADD | MUL => {
                let result =
                    if operation == ADD { self.ir.fadd(left, right) } else { self.ir.fmul(left, right) };
                self.write(d, |ir, index| ir.extract(result, index.into()));
            }
            DOT => self.write(d, |ir, _| ir.dot(left, right)),
            OUTPUT => {
                for index in 0..4 {
                    let output =
                        if d == 0 { Attribute::Position(index) } else { Attribute::Generic(d - 1, index) };
                    let value = self.ir.extract(left, index.into());
                    self.ir.store_attribute(output, value);
                }
            }
            WHILE_LESS => {
                self.ir.begin_loop();
                let [left, right] = [a, b].map(|register| self.ir.get(self.component(register, 0)));
                let is_done = self.ir.fcompare(!Relation::LESS, left, right);
                self.ir.break_if(is_done);
            }
            END => self.ir.end_loop(),
            _ => return Err(format!("unknown operation {operation}")),
        }
        Ok(())
    }
}

fn translate(compiler: &mut Compiler, code: &[[u8; 4]]) -> Result<Shader, Box<dyn Error>> {
    let mut ir = Builder::new(Layout::new(Stage::Vertex));
    let registers = ir.variables(Type::F32, 4 * usize::from(REGISTERS));
    let mut translator = Translator { ir, registers };
    code.iter().try_for_each(|&instruction| translator.instruction(instruction))?;
    // A misuse of the builder, such as an `END` with no loop, shows here.
    Ok(compiler.finish(&mut translator.ir)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut compiler = Compiler::new();
    let shader = translate(&mut compiler, &PROGRAM)?;
    println!("{}", shader.program());
    for (name, host) in [("SPIR-V", Host::DESKTOP), ("DXIL", Host::D3D12)] {
        let module =
            compiler.emit(&shader, &host, &PipelineState::default(), &mut SequentialBindings::default())?;
        println!("{name}: {} bytes", 4 * module.words.len());
    }
    Ok(())
}

#[test]
fn the_program_computes_what_its_instructions_say() {
    use reglaze::interpreter::{Inputs, Machine, Output};

    let mut machine = Machine::default();
    let uniforms: [f32; 12] = [2.0, 3.0, 1.0, 1.0, 7.0, 0.0, 0.0, 0.0, 0.5, 0.25, 0.0, 1.0];
    machine.constants[0] = uniforms.map(f32::to_le_bytes).concat();
    let mut attributes = [0; 256];
    let values = [1.0, 1.0, 5.0, 1.0, 2.0, 4.0, 9.0, 1.0].map(f32::to_bits);
    attributes[Attribute::Generic(0, 0).word().into()..][..8].copy_from_slice(&values);
    let mut inputs = Inputs::default();
    inputs.vertices.push(attributes);

    let shader = translate(&mut Compiler::new(), &PROGRAM).unwrap();
    let words = &machine.shade(shader.program(), &[inputs]).unwrap()[0].words;
    let output =
        |attribute: Attribute| f32::from_bits(words[&Output::Attribute(attribute.word())].bits as u32);
    assert_eq!([0, 1, 2, 3].map(Attribute::Position).map(output), [8.0, 27.0, 5.0, 1.0]);
    assert_eq!([0, 1, 2, 3].map(|index| output(Attribute::Generic(0, index))), [5.0, 6.0, 4.0, 4.0]);
    assert!(translate(&mut Compiler::new(), &[[END, 0, 0, 0]]).is_err());
}
