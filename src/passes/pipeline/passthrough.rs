//! Makes an ordinary geometry shader of one that passes its primitive through.

use super::held::HeldOutputs;
use super::interface::moves_position;
use crate::error::Result;
use crate::host::Capabilities;
use crate::info::Info;
use crate::ir::{Attribute, AttributeMask, Builder, Opcode, Program, Stage, Value};
use crate::passes::{Context, Old, Rewrite};
use crate::pipeline::InputTopology;

/// Emits each vertex of the input primitive where the program ends, with what the program has stored.
pub struct Passthrough<'a> {
    context: Context<'a>,
    /// The guest's attributes that are copied.
    copied: AttributeMask,
    stored: HeldOutputs,
}

impl<'a> Passthrough<'a> {
    pub fn of(program: &Program, info: &Info, context: Context<'a>) -> Option<Self> {
        let (layout, Context { host, state, linkage, interface }) = (program.layout(), context);
        let mask = layout.passthrough?;
        let outputs = linkage.outputs.map(|outputs| outputs.attributes);
        // The host can hand on only what needs no change.
        let is_native = host.has(Capabilities::GEOMETRY_PASSTHROUGH)
            && (interface.inputs.moved | interface.outputs.moved | interface.captured).is_empty()
            && !moves_position(host, state)
            && state.input_topology != InputTopology::Points
            && state.point_size.is_none()
            && !(outputs.unwrap_or_default() - info.stores).contains(Attribute::PrimitiveId);
        let available = match linkage.inputs {
            Some(inputs) => inputs.attributes & AttributeMask::passed_to(Stage::Geometry),
            None => (layout.inputs | AttributeMask::POSITION) & AttributeMask::VARYING,
        };
        let seen = outputs.unwrap_or(available) | AttributeMask::RASTERIZED | interface.captured;
        let stored = HeldOutputs::of(info.stores | info.loads_outputs);
        (!is_native).then_some(Self { context, copied: mask & available & seen, stored })
    }

    fn emit_vertex(&self, ir: &mut Builder, vertex: u32) {
        let (interface, vertex) = (self.context.interface, ir.u32(vertex));
        for attribute in self.copied.iter() {
            let output = interface.outputs.place(attribute);
            if !self.stored.attributes.contains(output) {
                let value = ir.load_attribute(interface.inputs.place(attribute), vertex);
                ir.store_attribute(output, value);
            }
        }
        self.stored.store(ir, AttributeMask::EMPTY);
        ir.emit_vertex(0);
    }
}

impl Rewrite for Passthrough<'_> {
    fn begin(&mut self, ir: &mut Builder) -> Result<()> {
        let ((vertices, topology), layout) = (self.context.state.input_topology.primitive(), ir.layout_mut());
        (layout.passthrough, layout.output_topology, layout.output_vertices) =
            (None, topology, vertices.len() as u32);
        self.stored.declare(ir);
        Ok(())
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        match old.inst.opcode {
            Opcode::EmitVertex | Opcode::EndPrimitive => return Ok(Value::NONE),
            Opcode::Return => {
                let (vertices, _) = self.context.state.input_topology.primitive();
                vertices.iter().for_each(|&vertex| self.emit_vertex(ir, vertex));
            }
            _ => {}
        }
        Ok(self.stored.intercept(ir, old).unwrap_or_else(|| old.copy(ir)))
    }
}
