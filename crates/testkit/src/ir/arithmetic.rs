//! Random expressions. They come from the opcode table, so a new row is covered at once.

use std::sync::LazyLock;

use reglaze::ir::eval::Operation;
use reglaze::ir::{Denormals, Opcode, Returns, Type, TypeSet};

use super::writer::{Term, VARIABLES, Writer};

const ORDERINGS: [&str; 4] = ["less", "less_equal", "greater", "greater_equal"];
const EQUALITIES: [&str; 2] = ["equal", "not_equal"];

/// An arithmetic opcode with one choice of its types.
struct Form {
    opcode: Opcode,
    result: Type,
    operands: Vec<Type>,
}

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let types = || Type::SCALARS.into_iter();
    let forms = |&opcode| {
        types().flat_map(move |tied| types().filter_map(move |result| Form::new(opcode, tied, result)))
    };
    Opcode::ALL.iter().flat_map(forms).collect()
});

impl Form {
    fn new(opcode: Opcode, tied: Type, result: Type) -> Option<Self> {
        use Opcode::*;
        let signature = opcode.signature();
        let type_of = |(position, types): (usize, TypeSet)| match types.iter().next() {
            Some(only) if position != signature.tied() => only,
            _ => tied,
        };
        let operands: Vec<_> =
            signature.operands.iter().map(|operand| operand.types).enumerate().map(type_of).collect();
        let fits = signature.operands.get(signature.tied())?.types.contains(tied)
            && match signature.returns {
                Returns::Same => result == tied,
                Returns::OneOf(types) => types.contains(result),
            }
            && match opcode {
                Bitcast => result != tied && result.bits() == tied.bits(),
                FConvert | UConvert | SConvert => result != tied,
                _ => true,
            };
        let operation =
            Operation { opcode, result, operand: operands[0], imm: 0, denormals: [Denormals::Any; 3] };
        (fits && operation.evaluate(&[]).is_some()).then_some(Self { opcode, result, operands })
    }

    fn is_loose(&self) -> bool {
        self.opcode == Opcode::UnpackHalf || self.operands[0].is_float() && self.opcode != Opcode::Bitcast
    }
}

impl Writer<'_> {
    pub fn pick_favourites(&mut self) {
        self.favourites = (0..6).map(|_| FORMS[self.choices.below(FORMS.len())].opcode).collect();
        self.favourites.push(Opcode::Select);
    }

    /// A scalar of type `ty` from up to `depth` levels of operations, which is not loose unless that is allowed.
    pub fn value(&mut self, ty: Type, loose: bool, depth: usize) -> Term {
        let fits = |(other, is_loose): (Type, bool)| other == ty && (loose || !is_loose);
        let value = match self.choices.below(if depth == 0 { 7 } else { 16 }) {
            0 | 1 => return Term::constant(ty, self.choices.bits(ty)),
            2..4 => {
                let recent = self.visible.iter().rev().filter(|term| fits((term.ty, term.is_loose))).take(4);
                let recent: Vec<_> = recent.cloned().collect();
                return if recent.is_empty() { self.input(ty) } else { self.choices.pick(&recent) };
            }
            4..7 => {
                let variables: Vec<_> =
                    (0..VARIABLES.len()).filter(|&index| fits(VARIABLES[index])).collect();
                if variables.is_empty() {
                    return self.input(ty);
                }
                let variable = self.choices.pick(&variables);
                self.get(variable)
            }
            7 => self.input(ty),
            8 => self.through_vector(ty, loose),
            _ => self.operation(ty, loose, depth - 1),
        };
        self.visible.push(value.clone());
        value
    }

    fn operation(&mut self, ty: Type, loose: bool, depth: usize) -> Term {
        let usable = |form: &&Form| {
            form.result == ty
                && (loose || !form.is_loose())
                && form.operands.iter().all(|&ty| self.has_type(ty))
        };
        let mut forms: Vec<_> = FORMS.iter().filter(usable).collect();
        if self.choices.one_in(2) {
            forms.retain(|form| self.favourites.contains(&form.opcode));
        }
        let form = self.choices.pick(&forms);
        let operands: Vec<_> =
            (0..form.operands.len()).map(|position| self.operand(form, position, loose, depth)).collect();
        let name = form.opcode.signature().name;
        let head = match form.opcode {
            Opcode::SCompare => format!("{name} [{}]", self.choices.pick(&ORDERINGS)),
            Opcode::UCompare => format!("{name} [{}]", self.relation()),
            Opcode::FCompare if self.choices.one_in(7) => {
                format!("{name} [{}]", self.choices.pick(&["ordered", "unordered"]))
            }
            Opcode::FCompare => {
                format!("{name} [{}{}]", self.relation(), self.choices.pick(&["", "_or_nan"]))
            }
            _ => name.into(),
        };
        let result = self.define(ty, head, &Vec::from_iter(&operands));
        Term { is_loose: result.is_loose || form.is_loose(), ..result }
    }

    fn relation(&mut self) -> &'static str {
        self.choices.pick(&[&ORDERINGS[..], &EQUALITIES].concat())
    }

    /// An operand within the range in which the result is specified.
    fn operand(&mut self, form: &Form, position: usize, loose: bool, depth: usize) -> Term {
        match (form.opcode, form.opcode.signature().operands[position].name) {
            (Opcode::Shl | Opcode::UShr | Opcode::SShr, "count") => {
                self.masked(form.result.bits() as usize - 1)
            }
            (_, "offset" | "count") if self.choices.one_in(3) => Term::word(16),
            (_, "offset" | "count") => self.masked(15),
            (Opcode::UDiv, "b") => {
                let divisor = self.value(Type::U32, false, depth);
                self.with_word("umax", &divisor, 1)
            }
            _ => self.value(form.operands[position], loose, depth),
        }
    }

    /// A dot product, or a component of a vector that may have been cast from another shape.
    fn through_vector(&mut self, ty: Type, loose: bool) -> Term {
        let shape = ty.vector(2 + self.choices.below(3));
        if loose && matches!(ty, Type::F16 | Type::F32) && self.choices.one_in(2) {
            let [a, b] = [(); 2].map(|()| self.vector(shape, true));
            return Term { is_loose: true, ..self.define(ty, "dot", &[&a, &b]) };
        }
        let size = |ty: Type| ty.bits() as usize * ty.lanes();
        let shapes = TypeSet::of(&Type::SCALARS[1..]).any_lanes().iter();
        let sources = shapes.filter(|&other| size(other) == size(shape) && self.has_type(other));
        let sources: Vec<_> = [shape].into_iter().chain(sources).collect();
        let source = self.choices.pick(&sources);
        let vector = self.vector(source, loose);
        let vector = if source == shape { vector } else { self.define(shape, "bitcast", &[&vector]) };
        self.component(&vector)
    }
}
