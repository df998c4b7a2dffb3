//! Vectors, component by component.

use smallvec::SmallVec;

use crate::ir::{Builder, Type, Value, Variable};

/// The components of a vector, or a scalar alone.
pub fn components(ir: &mut Builder, vector: Value) -> SmallVec<[Value; 4]> {
    (0..vector.ty().lanes() as u32).map(|lane| ir.extract(vector, lane)).collect()
}

/// `each` of every component of a vector, or of a scalar.
pub fn map_components(
    ir: &mut Builder,
    vector: Value,
    mut each: impl FnMut(&mut Builder, Value) -> Value,
) -> Value {
    map_first_components(ir, vector, usize::MAX, |ir, _, component| each(ir, component))
}

/// The same of the first `count` components, given their lanes. The others stay.
pub fn map_first_components(
    ir: &mut Builder,
    vector: Value,
    count: usize,
    mut each: impl FnMut(&mut Builder, u32, Value) -> Value,
) -> Value {
    let mut components = components(ir, vector);
    for (lane, component) in (0..).zip(&mut components).take(count) {
        *component = each(ir, lane, *component);
    }
    ir.construct(&components)
}

/// The first `count` components of a vector.
pub fn truncated(ir: &mut Builder, vector: Value, count: usize) -> Value {
    let components = components(ir, vector);
    ir.construct(&components[..count])
}

/// A variable for each component of a value, of which there may be none.
#[derive(Clone, Copy, Debug)]
pub struct VectorVariable {
    first: Variable,
    lanes: u32,
}

impl VectorVariable {
    /// Declares one that starts as zero.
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
        match self.lanes {
            0 => Value::NONE,
            1 => ir.get(self.first),
            lanes => {
                let components: SmallVec<[Value; 4]> =
                    (0..lanes).map(|lane| ir.get(self.first.plus(lane))).collect();
                ir.construct(&components)
            }
        }
    }
}
