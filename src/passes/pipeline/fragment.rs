//! What the guest's hardware does with a fragment's colours, and the host's does not.

use crate::error::Result;
use crate::info::Info;
use crate::ir::{Attribute, Builder, ComponentType, Opcode, Relation, Type, Value, Variable, expr};
use crate::passes::{Context, Old, Rewrite};
use crate::pipeline::AlphaTest;

/// The slot of target 0's alpha.
const ALPHA: u32 = 3;

/// Applies the alpha test and dithering where the shader ends, and drops targets that dual-source blending rules out.
pub struct FragmentTests {
    alpha_test: Option<AlphaTest>,
    dithers: bool,
    targets: u32,
    alpha: Variable,
}

impl FragmentTests {
    #[inline]
    pub fn of(info: &Info, Context { state, .. }: Context) -> Option<Self> {
        if state.alpha_test.is_none() && !state.dither_alpha_to_coverage && !state.dual_source_blend {
            return None;
        }
        // Integers are not tested, and without an alpha only a test that never passes has an outcome.
        let is_float = state.target_types[0] == ComponentType::Float;
        let has_alpha = is_float && info.stores_color[0] >> ALPHA & 1 != 0;
        let applies =
            |test: &AlphaTest| is_float && test.relation.is_empty() || has_alpha && !test.relation.is_all();
        let (alpha_test, dithers) =
            (state.alpha_test.filter(applies), has_alpha && state.dither_alpha_to_coverage);
        let targets = if state.dual_source_blend { 2 } else { 8 };
        let has_others = info.stores_color[targets as usize..].iter().any(|&components| components != 0);
        (alpha_test.is_some() || dithers || has_others).then_some(Self {
            alpha_test,
            dithers,
            targets,
            alpha: Variable::default(),
        })
    }
}

impl Rewrite for FragmentTests {
    fn begin(&mut self, ir: &mut Builder) -> Result<()> {
        self.alpha = ir.variable(Type::F32);
        expr!(ir, set({ self.alpha }, f32({ 1.0 })));
        Ok(())
    }

    fn may_change(&self, opcode: Opcode) -> bool {
        opcode == Opcode::StoreColor
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        match old.inst.opcode {
            Opcode::StoreColor if old.inst.imm / 4 >= self.targets => return Ok(Value::NONE),
            Opcode::StoreColor if old.inst.imm == ALPHA => ir.set(self.alpha, old.operands[0]),
            Opcode::Return => {
                let (alpha, mut passes) = (ir.get(self.alpha), ir.bool(true));
                if let Some(AlphaTest { relation, reference }) = self.alpha_test {
                    let reference = ir.f32(reference);
                    passes = ir.fcompare(relation, alpha, reference);
                }
                if self.dithers {
                    let threshold = dither_threshold(ir);
                    let covers = ir.fcompare(Relation::GREATER_EQUAL, alpha, threshold);
                    passes = ir.logical_and(passes, covers);
                }
                expr!(ir, begin_if(logical_not(passes)));
                ir.demote();
                ir.end_if();
            }
            _ => {}
        }
        Ok(old.copy(ir))
    }
}

/// The least alpha that covers this pixel: an ordered dither over each square of four.
fn dither_threshold(ir: &mut Builder) -> Value {
    let [odd_column, odd_row] = [0, 1].map(|axis| {
        let position = ir.load_attribute(Attribute::Position(axis), Value::NONE);
        expr!(ir, equal(and(float_to_unsigned({ Type::U32 }, position), 1), 1))
    });
    let [in_even_row, in_odd_row] = [[1.0, 5.0], [7.0, 3.0]].map(|eighths| {
        let [even, odd] = eighths.map(|count: f32| ir.f32(count / 8.0));
        ir.select(odd_column, odd, even)
    });
    ir.select(odd_row, in_odd_row, in_even_row)
}
