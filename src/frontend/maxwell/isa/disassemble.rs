//! From words to text in nvdisasm's syntax.

use super::decode::{DecodeError, Instruction, decode, encoding, guard};
use super::description::{Description, FieldType, Kind};
use super::number::{float, signed};
use super::operand::{Operand, Pred, Reg, Target};
use super::syntax::{Condition, Node, QUAD_OPS, Style, template};
use super::{BUNDLE_SIZE, BarrierOp};

/// The text of the instruction `word` at `address`, without a closing semicolon.
///
/// ```
/// use reglaze::frontend::maxwell::isa::disassemble;
///
/// assert_eq!(disassemble(0x3858_003f_8008_0100, 8).unwrap(), "@!P0 FADD R0, R1, 1");
/// ```
pub fn disassemble(word: u64, address: u32) -> Result<String, DecodeError> {
    let is_sync_all = matches!(decode(word)?, Instruction::Bar(bar) if bar.op() == BarrierOp::SyncAll);
    let (opcode, form) = encoding(word).ok_or(DecodeError::UnknownOpcode)?;
    let description = opcode.description();
    let mut text = match guard(word) {
        guard if guard != Pred::TRUE && opcode.has_guard() && !is_sync_all => format!("@{guard} "),
        _ => String::new(),
    };
    text += description.mnemonic;
    Printer { description, word, form, address }.print(&template(description), &mut text);
    text.truncate(text.trim_end().len());
    Ok(text)
}

/// A line for each instruction of `code`, which starts with a scheduling word, up to its last word that
/// is not zero. A word that is no instruction gets a comment with its bits and the cause.
pub fn listing(code: &[u8]) -> String {
    let (words, _) = code.as_chunks();
    let used = words.iter().rposition(|word| *word != [0; 8]).map_or(0, |last| last + 1);
    let addressed =
        words[..used].iter().enumerate().map(|(index, word)| (8 * index, u64::from_le_bytes(*word)));
    addressed
        .filter(|(address, _)| address % BUNDLE_SIZE != 0)
        .map(|(address, word)| match disassemble(word, address as u32) {
            Ok(text) => format!("/*{address:04x}*/ {text};\n"),
            Err(error) => format!("/*{address:04x}*/ // {word:#018x}: {error}\n"),
        })
        .collect()
}

impl std::fmt::Display for Reg {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_zero() { f.write_str("RZ") } else { write!(f, "R{}", self.0) }
    }
}

impl std::fmt::Display for Pred {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.negated { "!P" } else { "P" })?;
        if self.index == Self::TRUE.index { f.write_str("T") } else { write!(f, "{}", self.index) }
    }
}

struct Printer {
    description: &'static Description,
    word: u64,
    form: u8,
    address: u32,
}

impl Printer {
    fn print(&self, nodes: &[Node], out: &mut String) {
        for node in nodes {
            match node {
                Node::Text(text) => *out += text,
                Node::Field { field, style } => *out += &self.field(*field, *style),
                Node::Flag { field, shown_when, text } if (self.raw(*field) != 0) == *shown_when => {
                    *out += text
                }
                Node::Choice(alternatives) => self.print(self.choose(alternatives), out),
                Node::Optional(nodes) if !self.has_defaults(nodes) => self.print(nodes, out),
                Node::Flag { .. } | Node::Optional(_) | Node::Condition(_) => {}
            }
        }
    }

    fn raw(&self, field: usize) -> u64 {
        self.description.fields[field].layout_in(self.word, self.form).read(self.word)
    }

    fn choose<'a>(&self, alternatives: &'a [Vec<Node>]) -> &'a [Node] {
        let holds = |node: &Node| match node {
            Node::Condition(Condition::OneOf { field, values }) => values.contains(&self.raw(*field)),
            Node::Condition(Condition::Tagged { field, tag }) => self.raw(*field) & tag != 0,
            Node::Condition(Condition::Equal { field, other }) => self.raw(*field) == self.raw(*other),
            Node::Condition(Condition::Form(forms)) => forms.contains(&self.form),
            _ => true,
        };
        alternatives.iter().find(|nodes| nodes.iter().all(holds)).map_or(&[], Vec::as_slice)
    }

    fn has_defaults(&self, nodes: &[Node]) -> bool {
        let is_default = |field: usize| self.raw(field) == self.description.fields[field].default();
        nodes.iter().all(|node| match node {
            Node::Field { field, .. } | Node::Flag { field, .. } => is_default(*field),
            Node::Condition(Condition::OneOf { field, .. }) => is_default(*field),
            Node::Choice(alternatives) => self.has_defaults(self.choose(alternatives)),
            Node::Optional(nodes) => self.has_defaults(nodes),
            Node::Text(_) | Node::Condition(_) => true,
        })
    }

    fn field(&self, field: usize, style: Style) -> String {
        let raw = self.raw(field);
        match (self.description.fields[field].kind, style) {
            (_, Style::Names(names)) => names.get(raw as usize).copied().unwrap_or_default().into(),
            (_, Style::Absolute) => {
                let width = (self.description.fields[field].layout)(self.form).width();
                immediate(raw as u32, Style::Unsigned(width))
            }
            (_, Style::Decimal) => raw.to_string(),
            (_, Style::Quad) => (0..4).rev().map(|lane| QUAD_OPS[(raw >> (2 * lane) & 3) as usize]).collect(),
            (_, Style::Set) => {
                let members: Vec<_> =
                    (0..8).rev().filter(|bit| raw >> bit & 1 != 0).map(|n| n.to_string()).collect();
                format!("{{{}}}", members.join(","))
            }
            (_, Style::Later(n)) => Reg::from_raw(raw).offset(n).to_string(),
            (Kind::Modifier(spellings), _) => spellings
                .iter()
                .find(|(value, _)| u64::from(*value) == raw)
                .map_or("", |(_, text)| text)
                .into(),
            (Kind::Reg, _) => Reg::from_raw(raw).to_string(),
            (Kind::Pred, _) => Pred::from_raw(raw).to_string(),
            (Kind::Flag | Kind::Unsigned, _) => format!("{raw:#x}"),
            (Kind::Signed, _) => immediate(raw as u32, style),
            (Kind::Operand, _) => match Operand::from_raw(raw) {
                Operand::Reg(register) => register.to_string(),
                Operand::Constant { slot, offset } => constant(slot, offset, style),
                Operand::Immediate(bits) => immediate(bits, style),
            },
            (Kind::Target, Style::Indexed { register }) => {
                indexed_target(Target::from_raw(raw), Reg::from_raw(self.raw(register)))
            }
            (Kind::Target, _) => match Target::from_raw(raw) {
                Target::Constant { slot, offset } => constant(slot, offset, style),
                Target::Absolute(address) => format!("{address:#x}"),
                target => signed(target.resolve(self.address).unwrap_or_default() as i32),
            },
        }
    }
}

fn immediate(bits: u32, style: Style) -> String {
    match style {
        Style::Float(style) => float(bits, style),
        Style::Unsigned(width) => format!("{:#x}", bits & u32::MAX >> (32 - width)),
        Style::Signed16 => signed((bits as i16).into()),
        _ => signed(bits as i32),
    }
}

fn constant(slot: u8, offset: u16, style: Style) -> String {
    let space = if style == Style::Spaced { " " } else { "" };
    format!("c[{slot:#x}]{space}[{}]", signed((offset as i16).into()))
}

fn indexed_target(target: Target, register: Reg) -> String {
    match target {
        Target::Constant { slot, offset: 0 } => format!("c[{slot:#x}][{register}]"),
        Target::Constant { slot, offset } if register.is_zero() => constant(slot, offset, Style::Plain),
        Target::Constant { slot, offset } => {
            format!("c[{slot:#x}][{register}+{}]", signed((offset as i16).into()))
        }
        Target::Relative(0) | Target::Absolute(0) => register.to_string(),
        Target::Relative(offset) => format!("{register} {}", signed(offset)),
        Target::Absolute(address) => format!("{register} {}", signed(address as i32)),
    }
}
