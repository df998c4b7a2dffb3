//! The result of an instruction that a pass repeats in several branches.

use smallvec::SmallVec;

use crate::ir::{Builder, Type, Value, Variable};

/// A variable for each component of the result, of which there may be none.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    first: Variable,
    lanes: u32,
}

impl Outcome {
    /// Declares it, before the branches. It starts as zero.
    pub fn declare(ir: &mut Builder, ty: Type) -> Self {
        match ty {
            Type::VOID => Self { first: Variable::default(), lanes: 0 },
            _ => Self { first: ir.variables(ty.scalar(), ty.lanes()), lanes: ty.lanes() as u32 },
        }
    }

    pub fn set(self, ir: &mut Builder, value: Value) {
        for lane in 0..self.lanes {
            let component = ir.extract(value, lane);
            ir.set(self.first.plus(lane), component);
        }
    }

    pub fn get(self, ir: &mut Builder) -> Value {
        let components: SmallVec<[Value; 4]> =
            (0..self.lanes).map(|lane| ir.get(self.first.plus(lane))).collect();
        if self.lanes == 0 { Value::NONE } else { ir.construct(&components) }
    }
}
