//! The templates from which an instruction's text is both written and read.
//!
//! | Template | Text |
//! | --- | --- |
//! | `{name}`, `{name:style}` | a field; an operand comes with the `neg_`, `abs_`, ... fields of its name |
//! | `{name?text}`, `{name!text}` | `text` if the flag is set, or if it is clear |
//! | `{name=1,2}` | nothing, but the field must have one of these values; `#0` is an immediate |
//! | `{name=#}`, `{name=c[]}` | nothing, but the operand must be an immediate, or a constant |
//! | `{name=other}`, `{form=R,C}` | nothing, but two fields must be equal, or the form one of these |
//! | `(first\|second)` | the first alternative whose conditions hold |
//! | `<text>` | left out when all its fields have their defaults |

use super::description::{Description, Kind};
use super::operand::{CONSTANT_TAG, IMMEDIATE_TAG};

/// A part of a template. Fields are named by their index in the description.
#[derive(Debug)]
pub(super) enum Node {
    Text(String),
    Field { field: usize, style: Style },
    Flag { field: usize, shown_when: bool, text: String },
    Condition(Condition),
    Choice(Vec<Vec<Node>>),
    Optional(Vec<Node>),
}

#[derive(Debug)]
pub(super) enum Condition {
    OneOf { field: usize, values: Vec<u64> },
    Tagged { field: usize, tag: u64 },
    Equal { field: usize, other: usize },
    Form(Vec<u8>),
}

/// How a field's value is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Style {
    Plain,
    Decimal,
    /// Without a sign, and cut to this many bits.
    Unsigned(u32),
    /// Sixteen bits, the top one of which is a sign.
    Signed16,
    /// A signed offset with no register before it, which is written without its sign.
    Absolute,
    Float(FloatStyle),
    /// A constant with a space between its brackets.
    Spaced,
    /// The register this many after the field's.
    Later(u8),
    /// A target that register `a` is added to.
    Indexed {
        register: usize,
    },
    /// The positions of the bits that are set, in braces.
    Set,
    /// `FSWZADD`'s four operations.
    Quad,
    /// The name at the value's position.
    Names(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum FloatStyle {
    Half,
    TwoHalves,
    Single,
    /// The high word of a double.
    Double,
}

pub(super) const QUAD_OPS: [&str; 4] = ["PP", "NP", "PN", "ZP"];
const INTEGER_ROUNDINGS: &[&str] = &[".ROUND", ".FLOOR", ".CEIL", ".TRUNC"];
const MANY_COMPONENTS: &[&str] = &["RGB", "RGA", "RBA", "GBA", "RGBA"];
const COMPONENT_MASKS: &[&str] = &[
    ".NONE", ".R", ".G", ".RG", ".B", ".RB", ".GB", ".RGB", ".A", ".RA", ".GA", ".RGA", ".BA", ".RBA",
    ".GBA", "",
];

/// The template of everything after the mnemonic.
pub(super) fn template(description: &Description) -> Vec<Node> {
    Parser { description, rest: description.syntax, expands: true }.sequence()
}

/// Templates are constants, and a test parses them all, so a malformed one is a panic.
struct Parser<'a> {
    description: &'a Description,
    rest: &'a str,
    /// Whether fields stand for their shorthands. They don't within a shorthand.
    expands: bool,
}

impl Parser<'_> {
    fn sequence(&mut self) -> Vec<Node> {
        let mut nodes = Vec::new();
        loop {
            let length = self.rest.find(['{', '(', '<', '|', ')', '>']).unwrap_or(self.rest.len());
            let (text, rest) = self.rest.split_at(length);
            self.rest = rest;
            if !text.is_empty() {
                nodes.push(Node::Text(text.into()));
            }
            if self.eat('{') {
                let (item, rest) = self.rest.split_once('}').expect("a closing brace");
                self.rest = rest;
                nodes.extend(self.item(item));
            } else if self.eat('(') {
                let mut alternatives = vec![self.sequence()];
                while self.eat('|') {
                    alternatives.push(self.sequence());
                }
                assert!(self.eat(')'));
                nodes.push(Node::Choice(alternatives));
            } else if self.eat('<') {
                nodes.push(Node::Optional(self.sequence()));
                assert!(self.eat('>'));
            } else {
                return nodes;
            }
        }
    }

    fn eat(&mut self, token: char) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.description.fields.iter().position(|field| field.name == name)
    }

    fn field(&self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| panic!("{} has no field {name}", self.description.mnemonic))
    }

    /// What stands between braces.
    fn item(&self, item: &str) -> Vec<Node> {
        let (name, rest) = item.split_at(item.find([':', '?', '!', '=']).unwrap_or(item.len()));
        let (operator, argument) = rest.split_at(rest.len().min(1));
        vec![match operator {
            "?" | "!" => {
                Node::Flag { field: self.field(name), shown_when: operator == "?", text: argument.into() }
            }
            "=" => Node::Condition(self.condition(name, argument)),
            _ if self.expands => {
                let rest = &self.shorthand(name, argument);
                return Parser { description: self.description, rest, expands: false }.sequence();
            }
            _ => Node::Field { field: self.field(name), style: self.style(argument) },
        }]
    }

    fn condition(&self, name: &str, values: &str) -> Condition {
        if name == "form" {
            let index =
                |name| self.description.forms.iter().position(|form| form.name == name).expect("a form");
            return Condition::Form(values.split(',').map(|name| index(name) as u8).collect());
        }
        let field = self.field(name);
        let number = |text: &str| text.parse::<u64>().expect("a number");
        let value =
            |text: &str| text.strip_prefix('#').map_or_else(|| number(text), |n| IMMEDIATE_TAG | number(n));
        match self.find(values) {
            Some(other) => Condition::Equal { field, other },
            None if values == "#" => Condition::Tagged { field, tag: IMMEDIATE_TAG },
            None if values == "c[]" => Condition::Tagged { field, tag: CONSTANT_TAG },
            None => Condition::OneOf { field, values: values.split(',').map(value).collect() },
        }
    }

    /// The longer template that a field stands for.
    fn shorthand(&self, name: &str, style: &str) -> String {
        match (style, self.description.fields[self.field(name)].kind) {
            ("sign", _) => format!("({{{name}=1}}.S|{{{name}=0}}.U)"),
            ("address", _) => format!(
                "({{{name}=255}}{{offset=0}}RZ|{{{name}=255}}{{offset:absolute}}|{{{name}}}<+{{offset}}>)"
            ),
            (_, Kind::Reg | Kind::Operand) => self.operand(name, style),
            _ => format!("{{{name}:{style}}}"),
        }
    }

    /// An operand with its modifiers. An immediate has all of them after it.
    ///
    /// Before the style of its value may come `halves,`, which names a byte offset as a half, or `whole,`, which
    /// leaves out the part, or `bare,`, which leaves out an immediate's modifiers.
    fn operand(&self, name: &str, style: &str) -> String {
        let with = |prefix: &str, template: &str| {
            let field = format!("{prefix}_{name}");
            if self.find(&field).is_some() { template.replace('$', &field) } else { String::new() }
        };
        let (option, style) = style.split_once(',').unwrap_or(("", style));
        let value = format!("{{{name}:{style}}}");
        let part = match option {
            "whole" => String::new(),
            "halves" => with("byte", "({$=0}|{$=2}.H1)"),
            _ => with("byte", "<.B{$:decimal}>") + &with("high", "{$?.H1}"),
        };
        let (bar, swizzle) = (with("abs", "{$?|}"), with("swizzle", "{$}"));
        let before = with("neg", "{$?-}") + &with("invert", "{$?~}") + &bar;
        let after = with("neg", "{$?.NEG}") + &with("invert", "{$?.INV}") + &with("abs", "{$?.ABS}");
        let immediate = if option == "bare" { value.clone() } else { format!("{value}{after}{part}") };
        let constant = format!("{before}{value}{part}{bar}");
        let register = format!("{before}{value}{part}{swizzle}{bar}");
        let flags = if name == "dest" && self.find("sets_cc").is_some() { "{sets_cc?.CC}" } else { "" };
        format!("({{{name}=#}}{immediate}|{{{name}=c[]}}{constant}|{register}){flags}")
    }

    fn style(&self, name: &str) -> Style {
        match name {
            "" => Style::Plain,
            "decimal" => Style::Decimal,
            "u20" => Style::Unsigned(20),
            "u10" => Style::Unsigned(10),
            "s16" => Style::Signed16,
            "absolute" => Style::Absolute,
            "u32" => Style::Unsigned(32),
            "f16" => Style::Float(FloatStyle::Half),
            "f16x2" => Style::Float(FloatStyle::TwoHalves),
            "f32" => Style::Float(FloatStyle::Single),
            "f64" => Style::Float(FloatStyle::Double),
            "spaced" => Style::Spaced,
            "+1" => Style::Later(1),
            "+2" => Style::Later(2),
            "indexed" => Style::Indexed { register: self.field("a") },
            "set" => Style::Set,
            "quad" => Style::Quad,
            "integer" => Style::Names(INTEGER_ROUNDINGS),
            "many" => Style::Names(MANY_COMPONENTS),
            "rgba" => Style::Names(COMPONENT_MASKS),
            _ => panic!("no style {name}"),
        }
    }
}
