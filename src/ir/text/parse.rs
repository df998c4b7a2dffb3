//! Reads a program from text, and verifies it.

use std::str::FromStr;

use hashbrown::HashMap;

use super::cursor::Cursor;
use super::declaration::{parse_declaration, parse_list};
use super::syntax::{Literal, Syntax, parse_immediate};
use super::{ParseError, Result};
use crate::ir::{ImmediateKind, Layout, Opcode, Program, Signature, Stage, Type, Value};

/// The most instructions that a text may have, constants included.
const MAX_INSTRUCTIONS: usize = 1 << 20;

impl FromStr for Program {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_ascii_lowercase();
        let mut lines = Cursor::lines(&text);
        let mut first = lines.next().unwrap_or(Cursor::new(1, ""));
        let header = first;
        first.expect("stage")?;
        let mut parser = Parser::default();
        parser.program.layout = Layout::new(Stage::parse(&mut first)?);
        parser.program.code.clear();
        first.expect_end()?;
        lines.try_for_each(|line| parser.line(line))?;
        parser.finish(header)
    }
}

#[derive(Clone, Copy)]
enum Operand<'a> {
    Known(Value),
    /// The name that the cursor is at. Its index depends on how many constants are yet to come.
    Named(Cursor<'a>),
}

struct Statement<'a> {
    start: Cursor<'a>,
    opcode: Opcode,
    ty: Type,
    imm: u32,
    operands: Vec<Operand<'a>>,
}

#[derive(Default)]
struct Parser<'a> {
    /// Holds the declarations and constants until the statements join them.
    program: Program,
    constants: HashMap<Literal, Value>,
    statements: Vec<Statement<'a>>,
    /// The statement that defines each name.
    names: HashMap<&'a str, usize>,
    operand_count: usize,
}

impl<'a> Parser<'a> {
    fn line(&mut self, mut cursor: Cursor<'a>) -> Result<()> {
        self.check_size(&cursor)?;
        if cursor.eat("constants") {
            parse_list(&mut cursor, |cursor| self.constant(cursor).map(drop))?;
        } else if !parse_declaration(&mut cursor, &mut self.program.layout, &mut self.program.resources)? {
            self.statement(&mut cursor)?;
        }
        cursor.expect_end()
    }

    fn check_size(&self, cursor: &Cursor) -> Result<()> {
        if self.statements.len() + self.constants.len() + self.operand_count / 4 > MAX_INSTRUCTIONS {
            return Err(
                cursor.error(format_args!("the program is larger than {MAX_INSTRUCTIONS} instructions"))
            );
        }
        Ok(())
    }

    fn statement(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let start = *cursor;
        let ty = self.result(cursor)?;
        let opcode = cursor.take("an opcode or a declaration", |token| {
            Opcode::ALL.iter().copied().find(|opcode| opcode.signature().name == token)
        })?;
        if matches!(opcode, Opcode::Nop | Opcode::Constant) {
            return Err(start.error(format_args!("`{}` is not written out", opcode.signature().name)));
        }
        let imm = match opcode.signature().immediate {
            Some(kind) if kind != ImmediateKind::Flag || cursor.peek() == "[" => {
                cursor.expect("[")?;
                let imm = parse_immediate(cursor, kind)?;
                cursor.expect("]")?;
                imm
            }
            _ => 0,
        };
        let operands = self.operands(cursor, opcode.signature())?;
        self.operand_count += operands.len();
        self.statements.push(Statement { start, opcode, ty, imm, operands });
        Ok(())
    }

    /// Parses `%name: type =`, if it is there.
    fn result(&mut self, cursor: &mut Cursor<'a>) -> Result<Type> {
        let name = cursor.peek();
        if !name.starts_with('%') {
            return Ok(Type::VOID);
        }
        if self.names.insert(name, self.statements.len()).is_some() {
            return Err(cursor.error(format_args!("`{name}` is defined twice")));
        }
        cursor.skip();
        cursor.expect(":")?;
        let ty = Type::parse(cursor)?;
        cursor.expect("=")?;
        Ok(ty)
    }

    fn operands(&mut self, cursor: &mut Cursor<'a>, signature: &Signature) -> Result<Vec<Operand<'a>>> {
        let absent = Operand::Known(Value::NONE);
        let mut operands = Vec::new();
        parse_list(cursor, |cursor| {
            let mut later = signature.operands.iter().skip(operands.len());
            if let Some(skipped) = cursor.take_if(|token| later.position(|operand| operand.name == token)) {
                cursor.expect(":")?;
                operands.resize(operands.len() + skipped, absent);
            }
            if operands.len() == usize::from(u16::MAX) {
                return Err(cursor.error("there are too many operands"));
            }
            let start = *cursor;
            operands.push(match cursor.take_if(|token| token.strip_prefix('%')) {
                Some(_) => Operand::Named(start),
                None => Operand::Known(self.constant(cursor)?),
            });
            Ok(())
        })?;
        operands.resize(operands.len().max(signature.operands.len()), absent);
        Ok(operands)
    }

    fn constant(&mut self, cursor: &mut Cursor) -> Result<Value> {
        self.check_size(cursor)?;
        let literal = Literal::parse(cursor)?;
        let code = &mut self.program.code;
        Ok(*self.constants.entry(literal).or_insert_with(|| code.push_constant(literal.ty, literal.bits)))
    }

    fn finish(self, header: Cursor) -> Result<Program> {
        let Self { mut program, statements, names, .. } = self;
        let body_start = program.code.insts().len();
        let resolve = |operand: &Operand| match operand {
            Operand::Known(value) => Ok(*value),
            Operand::Named(cursor) => match names.get(cursor.peek()) {
                Some(&position) => Ok(Value::new(body_start + position, statements[position].ty)),
                None => Err(cursor.error(format_args!("`{}` is not defined", cursor.peek()))),
            },
        };
        for Statement { opcode, ty, imm, operands, .. } in &statements {
            let operands = operands.iter().map(resolve).collect::<Result<Vec<_>>>()?;
            let inst = program.code.make(*opcode, *ty, *imm, operands.into_iter());
            program.code.push(inst);
        }
        program.verify().map_err(|error| {
            let statement = error.index.and_then(|index| statements.get(index.checked_sub(body_start)?));
            statement.map_or(header, |statement| statement.start).error(error.problem)
        })?;
        Ok(program)
    }
}
