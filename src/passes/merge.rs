//! Joins the two programs of a vertex stage that the guest runs one after the other.

use std::sync::Arc;

use super::pipeline::HeldOutputs;
use super::{Old, Passes, Rewrite, indexed_attributes};
use crate::error::Result;
use crate::info::Info;
use crate::ir::{
    AttributeMask, Builder, Denormals, Layout, Opcode, Program, Resources, Type, Value, Variable, expr,
};

impl Passes {
    /// Leaves as the draft a program that runs `first` and then `second`.
    pub fn merge(&mut self, first: (&Program, &Arc<Info>), second: (&Program, &Arc<Info>)) -> Result<()> {
        let (plain_first, plain_second) = (self.without_indices(first)?, self.without_indices(second)?);
        let first = (plain_first.as_ref().unwrap_or(first.0), first.1);
        let second = (plain_second.as_ref().unwrap_or(second.0), second.1);
        let Self { ir, rewriter, .. } = self;
        ir.reset(merged_layout(first.0.layout(), second.0.layout()));
        ir.resources.copy_from(first.0.resources());

        // Where the first program writes nothing, the second sees the vertex buffer's value.
        let mut handed = HeldOutputs::of(first.1.stores & second.1.loads & AttributeMask::GENERICS);
        handed.declare(ir);
        for attribute in handed.attributes.iter() {
            let input = ir.load_attribute(attribute, Value::NONE);
            handed.set(ir, attribute, input);
        }

        let mut returns = first.0.body().rev().skip(1).filter(|(_, inst)| inst.opcode == Opcode::Return);
        let has_ended = returns.next().map(|_| ir.variable(Type::BOOL));
        has_ended.inspect(|_| ir.begin_loop());
        rewriter.append(first.0, ir, &mut First { handed, has_ended })?;
        has_ended.inspect(|_| ir.end_loop());
        rewriter.append(second.0, ir, &mut Second { handed, resources: second.0.resources() })
    }

    /// The program with each attribute named, if it indexes any.
    fn without_indices(&mut self, (program, info): (&Program, &Arc<Info>)) -> Result<Option<Program>> {
        if !indexed_attributes::is_needed(info) {
            return Ok(None);
        }
        let mut unit = self.unit(program, info);
        unit.rewrite(indexed_attributes::lower_indexed_attributes)?;
        Ok(Some(unit.program().clone()))
    }
}

fn merged_layout(first: &Layout, second: &Layout) -> Layout {
    let either = |first, second| if second == Denormals::Any { first } else { second };
    Layout {
        local_memory_size: first.local_memory_size.max(second.local_memory_size),
        inputs: first.inputs | second.inputs,
        outputs: first.outputs | second.outputs,
        denormals16: either(first.denormals16, second.denormals16),
        denormals32: either(first.denormals32, second.denormals32),
        ..*second
    }
}

/// Copies the first program so that it goes on to the second where it would end.
struct First {
    handed: HeldOutputs,
    /// If it can end early, it stands in a loop that runs once, and this flag leads out of its own loops.
    has_ended: Option<Variable>,
}

impl Rewrite for First {
    fn after_loop(&mut self, ir: &mut Builder) {
        if let Some(has_ended) = self.has_ended {
            expr!(ir, break_if(get(has_ended)));
        }
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        if old.inst.opcode == Opcode::StoreAttribute {
            self.handed.intercept(ir, old);
        }
        if old.inst.opcode != Opcode::Return {
            return Ok(old.copy(ir));
        }
        if let Some(has_ended) = self.has_ended {
            let always = ir.bool(true);
            ir.set(has_ended, always);
            ir.break_if(always);
        }
        Ok(Value::NONE)
    }
}

/// Copies the second program, whose resources join the first's.
struct Second<'a> {
    handed: HeldOutputs,
    resources: &'a Resources,
}

impl Rewrite for Second<'_> {
    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        let mut inst = *old.inst;
        if inst.opcode == Opcode::LoadAttribute && self.handed.attributes.contains(inst.immediate()) {
            return Ok(self.handed.get(ir, inst.immediate()));
        }
        inst.imm = ir.resources.adopt(&inst, self.resources)?;
        Ok(Old { inst: &inst, ..old }.copy(ir))
    }
}
