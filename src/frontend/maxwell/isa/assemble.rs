//! From text in nvdisasm's syntax to words.

use hashbrown::HashMap;

use super::BUNDLE_SIZE;
use super::decode::{Opcode, decode};
use super::description::{Description, Kind};
use super::number::{parse_float, parse_integer, split_word};
use super::operand::{CONSTANT_TAG, GUARD, IMMEDIATE_TAG, RAW_PT, RAW_RZ};
use super::syntax::{Condition, Node, QUAD_OPS, Style, template};
use crate::lines::lines;

/// Sets and waits for no scoreboard. Only the real hardware would need stall counts.
const SCHEDULING_WORD: u64 = 0x001f_8000_fc00_07e0;
const NOP: u64 = 0x50b0_0000_0007_0f00;

/// A statement that could not be assembled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: `{statement}` {cause}")]
pub struct AssembleError {
    /// Counted from 1.
    pub line: usize,
    /// The statement's text.
    pub statement: String,
    /// What is wrong with it.
    pub cause: &'static str,
}

/// Assembles a program, without a header, into whole bundles.
///
/// A statement ends at a semicolon or with its line, and may start with `label:`. Comments are `//` and
/// `/* */` within a line. Beyond nvdisasm's syntax, integers may be decimal, a float may be given as its bits
/// in hexadecimal, an immediate that needs it gets the `32I` form, and `.word` gives an instruction's bits.
///
/// ```
/// use reglaze::frontend::maxwell::isa::{assemble, listing};
///
/// let code = assemble("again: IADD R0.CC, R0, -1; BRA CC.NE, again; EXIT").unwrap();
/// let text = "/*0008*/ IADD R0.CC, R0, -0x1;\n/*0010*/ BRA CC.NE, 0x8;\n/*0018*/ EXIT;\n";
/// assert_eq!(listing(&code), text);
/// ```
pub fn assemble(text: &str) -> Result<Vec<u8>, AssembleError> {
    let error = |line, statement: &str, cause| AssembleError { line, statement: statement.into(), cause };
    let lines: Vec<_> = lines(text).map(without_comments).collect();
    let mut labels = HashMap::new();
    let mut statements = Vec::new();
    for (line, text) in (1..).zip(&lines) {
        for mut statement in text.split(';') {
            while let Some((label, rest)) = statement.split_once(':') {
                if labels.insert(label.trim(), address_of(statements.len())).is_some() {
                    return Err(error(line, label.trim(), "is already a label"));
                }
                statement = rest;
            }
            if !statement.trim().is_empty() {
                statements.push((line, statement.trim()));
            }
        }
    }

    let mut words = Vec::new();
    for (index, (line, statement)) in statements.into_iter().enumerate() {
        let word = assemble_statement(statement, address_of(index), &labels);
        words.push(word.map_err(|cause| error(line, statement, cause))?);
    }
    words.resize(words.len().next_multiple_of(3), NOP);
    let bundles = words.chunks(3).flat_map(|bundle| [&SCHEDULING_WORD].into_iter().chain(bundle));
    Ok(bundles.flat_map(|word| word.to_le_bytes()).collect())
}

fn address_of(instruction: usize) -> u32 {
    (instruction / 3 * BUNDLE_SIZE + instruction % 3 * 8 + 8) as u32
}

fn without_comments(mut line: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = line.split_once("/*").filter(|(before, _)| !before.ends_with('/')) {
        kept += before;
        line = rest.split_once("*/").map_or("", |(_, after)| after);
    }
    kept += line;
    kept.truncate(kept.find("//").unwrap_or(kept.len()));
    kept
}

fn assemble_statement(text: &str, address: u32, labels: &HashMap<&str, u32>) -> Result<u64, &'static str> {
    if let Some(digits) = strip(text, ".word 0x") {
        return u64::from_str_radix(digits, 16).map_err(|_| "needs up to sixteen hexadecimal digits");
    }
    let (guard, text) = match text.strip_prefix('@') {
        Some(rest) => parse_pred(rest).ok_or("has no predicate after its `@`")?,
        None => (RAW_PT, text),
    };
    let mut cause = "is no instruction";
    for &opcode in Opcode::ALL {
        let description = opcode.description();
        let Some(operands) = strip(text, description.mnemonic) else { continue };
        if guard != RAW_PT && !opcode.has_guard() {
            return Err("cannot have a guard");
        }
        cause = "matches no form of its instruction: check its modifiers' order, its labels and its operands' ranges";
        let matcher = Matcher { description, address, labels };
        let bindings =
            Bindings { fields: vec![None; description.fields.len()], tags: Vec::new(), forms: u32::MAX };
        let finish =
            |rest: &str, bindings: Bindings| matcher.encode(&bindings).filter(|_| rest.trim().is_empty());
        if let Some(word) = matcher.sequence(&template(description), operands, bindings, &finish) {
            return Ok(if opcode.has_guard() { GUARD.write(word, guard) } else { word });
        }
    }
    Err(cause)
}

/// What the text so far says of the instruction.
#[derive(Clone)]
struct Bindings {
    fields: Vec<Option<u64>>,
    /// The fields that must turn out to be constants or immediates.
    tags: Vec<(usize, u64)>,
    /// A bit for each form that it can still have.
    forms: u32,
}

impl Bindings {
    fn with(mut self, field: usize, value: u64) -> Option<Self> {
        (*self.fields[field].get_or_insert(value) == value).then_some(self)
    }
}

/// Matches the rest of the text, and gives the word.
type Continuation<'a> = &'a dyn Fn(&str, Bindings) -> Option<u64>;

/// Matches text with a template by backtracking, to a depth that the template bounds.
struct Matcher<'a> {
    description: &'static Description,
    address: u32,
    labels: &'a HashMap<&'a str, u32>,
}

impl Matcher<'_> {
    fn sequence(
        &self,
        nodes: &[Node],
        text: &str,
        mut bindings: Bindings,
        then: Continuation,
    ) -> Option<u64> {
        let Some((node, nodes)) = nodes.split_first() else { return then(text, bindings) };
        let next = |text: &str, bindings| self.sequence(nodes, text, bindings, then);
        let bind = |field: usize, value, text: &str| next(text, bindings.clone().with(field, value)?);
        match node {
            Node::Text(expected) => next(strip(text, expected)?, bindings),
            Node::Flag { field, shown_when, text: expected } => strip(text, expected)
                .and_then(|rest| bind(*field, u64::from(*shown_when), rest))
                .or_else(|| bind(*field, u64::from(!shown_when), text)),
            Node::Field { field, style: Style::Indexed { register } } => {
                let (index, target, rest) = self.indexed_target(text, *field)?;
                next(rest, bindings.with(*register, index)?.with(*field, target)?)
            }
            Node::Field { field, style: Style::Later(n) } => {
                let (register, rest) = parse_reg(text)?;
                (register == (bindings.fields[*field]? + u64::from(*n)).min(RAW_RZ))
                    .then(|| next(rest, bindings))?
            }
            Node::Field { field, style } => self
                .values(*field, *style, text)
                .into_iter()
                .find_map(|(value, rest)| bind(*field, value, rest)),
            Node::Condition(Condition::OneOf { field, values }) => {
                values.iter().find_map(|&value| bind(*field, value, text))
            }
            Node::Condition(Condition::Equal { field, other }) => {
                bind(*field, bindings.fields[*other]?, text)
            }
            Node::Condition(Condition::Tagged { field, tag }) => {
                bindings.tags.push((*field, *tag));
                next(text, bindings)
            }
            Node::Condition(Condition::Form(forms)) => {
                bindings.forms &= forms.iter().map(|form| 1 << form).sum::<u32>();
                next(text, bindings)
            }
            Node::Choice(alternatives) => {
                alternatives.iter().find_map(|nodes| self.sequence(nodes, text, bindings.clone(), &next))
            }
            Node::Optional(nodes) => {
                self.sequence(nodes, text, bindings.clone(), &next).or_else(|| next(text, bindings))
            }
        }
    }

    /// Each value of a field that `text` can start with, and the text after it.
    fn values<'t>(&self, field: usize, style: Style, text: &'t str) -> Vec<(u64, &'t str)> {
        let spelled = |value: u64, spelling: &str| Some((value, strip(text, spelling)?));
        let value = match (self.description.fields[field].kind, style) {
            (_, Style::Names(names)) => {
                return (0..).zip(names).filter_map(|(n, name)| spelled(n, name)).collect();
            }
            (Kind::Modifier(names), _) => {
                return names.iter().filter_map(|&(value, name)| spelled(value.into(), name)).collect();
            }
            (_, Style::Quad) => (0..4).try_fold((0, text), |(ops, text), _| {
                (0..).zip(QUAD_OPS).find_map(|(op, name)| Some((ops << 2 | op, strip(text, name)?)))
            }),
            (_, Style::Absolute) => {
                let layout = self.description.fields[field].layout;
                let widths = (0..self.description.forms.len()).map(|form| layout(form as u8).width());
                return widths.filter_map(|width| parse_immediate(text, Style::Unsigned(width))).collect();
            }
            (_, Style::Set) => parse_set(text),
            (Kind::Reg, _) => parse_reg(text),
            (Kind::Pred, _) => parse_pred(text),
            (Kind::Flag | Kind::Unsigned | Kind::Signed, _) => parse_immediate(text, style),
            (Kind::Operand, _) => parse_reg(text)
                .or_else(|| parse_constant(text))
                .or_else(|| parse_immediate(text, style).map(|(bits, rest)| (bits | IMMEDIATE_TAG, rest))),
            (Kind::Target, _) => self.target(text, field),
        };
        value.into_iter().collect()
    }

    /// The tag that all of a target field's values have: it is that of immediates if they are absolute.
    fn target_tag(&self, field: usize) -> u64 {
        (self.description.fields[field].layout)(0).read(0)
    }

    fn target<'t>(&self, text: &'t str, field: usize) -> Option<(u64, &'t str)> {
        let tag = self.target_tag(field);
        if let Some((constant, rest)) = parse_constant(text) {
            return Some((constant | tag, rest));
        }
        let (address, rest) = parse_integer(text).or_else(|| {
            let (label, rest) = split_word(text.trim_start());
            Some((*self.labels.get(label)?, rest))
        })?;
        let origin = if tag == 0 { self.address + 8 } else { 0 };
        Some((u64::from(address.wrapping_sub(origin)) | tag, rest))
    }

    /// The register and the target of `BRX` or `JMX`.
    fn indexed_target<'t>(&self, text: &'t str, field: usize) -> Option<(u64, u64, &'t str)> {
        let tag = self.target_tag(field);
        if let Some((register, rest)) = parse_reg(text) {
            let (offset, rest) = parse_integer(rest).unwrap_or((0, rest));
            return Some((register, u64::from(offset) | tag, rest));
        }
        if let Some((constant, rest)) = parse_constant(text) {
            return Some((RAW_RZ, constant | tag, rest));
        }
        let (slot, rest) = parse_integer(strip(text, "c[")?)?;
        let (register, rest) = parse_reg(strip(rest, "][")?)?;
        let (offset, rest) = strip(rest, "+").map_or(Some((0, rest)), parse_integer)?;
        Some((register, constant(slot, offset)? | tag, strip(rest, "]")?))
    }

    /// The first form, with any choice of its fields' alternative layouts, that holds every bound value.
    fn encode(&self, bindings: &Bindings) -> Option<u64> {
        if !bindings.tags.iter().all(|&(field, tag)| bindings.fields[field].is_some_and(|raw| raw & tag != 0))
        {
            return None;
        }
        let fields = self.description.fields;
        let selectors: Vec<u8> =
            fields.iter().flat_map(|field| field.alternative).map(|choice| choice.0).collect();
        let forms = (0u8..).zip(self.description.forms).filter(|(index, _)| bindings.forms >> index & 1 != 0);
        let mut candidates =
            forms.flat_map(|form| (0..1u64 << selectors.len()).map(move |choice| (form, choice)));
        candidates.find_map(|((index, form), choice)| {
            let start =
                (0..).zip(&selectors).fold(form.value, |word, (n, bit)| word | (choice >> n & 1) << bit);
            let values = || fields.iter().zip(&bindings.fields);
            let defaults =
                values().filter(|(_, value)| value.is_none()).map(|(field, _)| (field, field.default()));
            let mut bound = values().filter_map(|(field, value)| Some((field, (*value)?)));
            let word = defaults
                .chain(bound.clone())
                .fold(start, |word, (field, value)| field.layout_in(start, index).write(word, value));
            let fits = bound.all(|(field, value)| field.layout_in(word, index).read(word) == value);
            (fits && word & form.mask == form.value && decode(word).is_ok()).then_some(word)
        })
    }
}

/// The text after `expected`, whatever the letter case and the spaces.
fn strip<'t>(text: &'t str, expected: &str) -> Option<&'t str> {
    expected.chars().filter(|&c| c != ' ').try_fold(text, |text, expected| {
        text.trim_start().strip_prefix(|c: char| c.eq_ignore_ascii_case(&expected))
    })
}

/// A numbered register, or the one after the last, which has a name.
fn parse_numbered<'t>(text: &'t str, prefix: &str, last: &str, last_number: u64) -> Option<(u64, &'t str)> {
    let (name, rest) = split_word(strip(text, prefix)?);
    let number = name.parse().ok().filter(|&number| number < last_number);
    Some((number.or(name.eq_ignore_ascii_case(last).then_some(last_number))?, rest))
}

fn parse_reg(text: &str) -> Option<(u64, &str)> {
    parse_numbered(text, "R", "Z", RAW_RZ)
}

fn parse_pred(text: &str) -> Option<(u64, &str)> {
    let negated = strip(text, "!");
    let (index, rest) = parse_numbered(negated.unwrap_or(text), "P", "T", RAW_PT)?;
    Some((index | u64::from(negated.is_some()) << 3, rest))
}

fn constant(slot: u32, offset: u32) -> Option<u64> {
    let fits = slot < 32 && (-0x8000..0x10000).contains(&(offset as i32));
    fits.then_some(CONSTANT_TAG | u64::from(slot) << 16 | u64::from(offset as u16))
}

fn parse_constant(text: &str) -> Option<(u64, &str)> {
    let (slot, rest) = parse_integer(strip(text, "c[")?)?;
    let (offset, rest) = parse_integer(strip(rest, "][")?)?;
    Some((constant(slot, offset)?, strip(rest, "]")?))
}

fn parse_immediate(text: &str, style: Style) -> Option<(u64, &str)> {
    let (bits, rest) = match style {
        Style::Float(style) => parse_float(text, style)?,
        _ => parse_integer(text)?,
    };
    let bits = match style {
        Style::Signed16 if (-0x8000..0).contains(&(bits as i32)) => bits & 0xffff,
        // An attribute's address is cut below its sign.
        Style::Unsigned(10) => bits,
        Style::Unsigned(width @ ..32) if bits >> (width - 1) == 1 => bits | u32::MAX << width,
        _ => bits,
    };
    Some((bits.into(), rest))
}

fn parse_set(text: &str) -> Option<(u64, &str)> {
    let (members, rest) = strip(text, "{")?.split_once('}')?;
    let add = |set: u64, member: &str| Some(set | 1u64.checked_shl(member.trim().parse().ok()?)?);
    Some((members.split(',').try_fold(0, add)?, rest))
}
