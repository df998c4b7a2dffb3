//! Finishes each vertex of the last stage before the rasterizer.

use super::held::HeldOutputs;
use super::interface::{halves_depth, moves_position};
use crate::error::{Error, Result};
use crate::info::Info;
use crate::ir::{Attribute, AttributeMask, Builder, Opcode, OutputTopology, Program, Stage, Value, expr};
use crate::passes::{Context, Old, Rewrite};
use crate::pipeline::draw_value;

/// A geometry stage emits up to 1,024 vertices.
const MOST_SQUARES: u32 = 256;

/// Gives the host the position, point size and primitive ID that make it rasterize as the guest would.
pub struct Rasterizer<'a> {
    context: Context<'a>,
    held: HeldOutputs,
    sets_position: bool,
    sets_point_size: bool,
    sets_primitive_id: bool,
    /// Whether each point becomes a square, for a host whose points have no size.
    draws_squares: bool,
}

impl<'a> Rasterizer<'a> {
    #[inline]
    pub fn of(program: &Program, info: &Info, context: Context<'a>) -> Option<Self> {
        let (layout, Context { host, state, linkage, .. }) = (program.layout(), context);
        if layout.stage == Stage::Geometry && layout.passthrough.is_some() {
            return None;
        }
        let (is_geometry, outputs) = (layout.stage == Stage::Geometry, linkage.outputs.as_ref());
        let makes_points = state.makes_points(layout);
        let draws_squares = is_geometry
            && makes_points
            && match outputs {
                Some(outputs) => outputs.points_as_squares,
                // Points that are recorded may never be drawn, which only linking can tell.
                None => {
                    host.is_direct3d()
                        && state.sizes_points(info.stores.contains(Attribute::PointSize))
                        && !state.may_record(info.streams)
                }
            };
        let sets_position = draws_squares
            || moves_position(host, state)
                && !(info.stores & AttributeMask::POSITION).is_empty()
                && !context.interface.leaves_depth_to_back_end(info, host, state);
        let sets_point_size = match info.stores.contains(Attribute::PointSize) {
            _ if host.is_direct3d() => false,
            true => state.point_size.is_some() || state.resolution_scaling,
            // A size of 1 is the back end's default.
            false => state.point_size.is_some() || state.resolution_scaling && makes_points,
        };
        let sets_primitive_id = is_geometry
            && outputs
                .is_some_and(|outputs| (outputs.attributes - info.stores).contains(Attribute::PrimitiveId));
        if !(sets_position || sets_point_size || sets_primitive_id) {
            return None;
        }

        let mut held = if draws_squares { info.stores } else { AttributeMask::EMPTY };
        if sets_position {
            held = held | AttributeMask::POSITION;
        }
        if sets_point_size {
            held.insert(Attribute::PointSize);
        }
        let held = HeldOutputs::of(held);
        Some(Self { context, held, sets_position, sets_point_size, sets_primitive_id, draws_squares })
    }

    /// The vertex's position in the host's clip space.
    fn position(&self, ir: &mut Builder) -> [Value; 4] {
        let Context { host, state, interface, .. } = self.context;
        let mut position = [0, 1, 2, 3].map(|component| self.held.get(ir, Attribute::Position(component)));
        if let Some(slot) = interface.position_copy {
            store_vector(ir, |component| Attribute::Generic(slot, component), position);
        }
        let w = position[3];
        if state.viewport_transform_off {
            for (axis, pixels) in (0..).zip(&mut position[..2]) {
                let size = ir.float_draw_value(draw_value::RENDER_AREA + axis);
                *pixels = expr!(ir, fsub(fdiv(fadd({ *pixels }, { *pixels }), size), w));
            }
        }
        if halves_depth(host, state) {
            position[2] = expr!(ir, fmul(fadd({ position[2] }, w), f32({ 0.5 })));
        }
        position
    }

    fn store_position(&self, ir: &mut Builder, mut position: [Value; 4]) {
        if self.context.state.flip_y {
            position[1] = ir.fneg(position[1]);
        }
        store_vector(ir, Attribute::Position, position);
    }

    /// The point's size in the guest's pixels.
    fn point_size(&self, ir: &mut Builder) -> Value {
        match self.context.state.point_size {
            Some(size) => ir.f32(size),
            None => self.held.get(ir, Attribute::PointSize),
        }
    }

    fn finish_vertex(&self, ir: &mut Builder) {
        if self.sets_position {
            let position = self.position(ir);
            self.store_position(ir, position);
        }
        if self.sets_point_size {
            let mut size = self.point_size(ir);
            if self.context.state.resolution_scaling {
                let scale = ir.float_draw_value(draw_value::TARGET_SCALE);
                size = ir.fmul(size, scale);
            }
            ir.store_attribute(Attribute::PointSize, size);
        }
        self.forward_primitive_id(ir);
    }

    /// After a geometry stage, the hardware no longer numbers the primitives.
    fn forward_primitive_id(&self, ir: &mut Builder) {
        if self.sets_primitive_id {
            let id = ir.load_attribute(Attribute::PrimitiveId, Value::NONE);
            ir.store_attribute(Attribute::PrimitiveId, id);
        }
    }

    fn emit_square(&self, ir: &mut Builder) {
        let (centre, size) = (self.position(ir), self.point_size(ir));
        let size = ir.fmul(size, centre[3]);
        // Clip space is two units wide, so this is half the square.
        let reach = [0, 1].map(|axis| {
            let pixels = ir.float_draw_value(draw_value::RENDER_AREA + axis);
            ir.fdiv(size, pixels)
        });
        let outputs = &self.context.interface.outputs;
        for corner in [[false, false], [true, false], [false, true], [true, true]] {
            let mut position = centre;
            for (axis, is_far) in corner.into_iter().enumerate() {
                position[axis] = if is_far {
                    ir.fadd(centre[axis], reach[axis])
                } else {
                    ir.fsub(centre[axis], reach[axis])
                };
            }
            self.store_position(ir, position);
            self.held.store(ir, AttributeMask::POSITION | AttributeMask::of(&[Attribute::PointSize]));
            for attribute in (outputs.moved & AttributeMask::OF_SPRITES).iter() {
                let value = match attribute {
                    Attribute::PointCoord(axis) => ir.f32(corner[usize::from(axis)].into()),
                    _ => ir.u32(u32::MAX),
                };
                ir.store_attribute(outputs.place(attribute), value);
            }
            self.forward_primitive_id(ir);
            ir.emit_vertex(0);
        }
        ir.end_primitive(0);
    }
}

fn store_vector(ir: &mut Builder, attribute: impl Fn(u8) -> Attribute, values: [Value; 4]) {
    (0..).zip(values).for_each(|(component, value)| ir.store_attribute(attribute(component), value));
}

impl Rewrite for Rasterizer<'_> {
    fn begin(&mut self, ir: &mut Builder) -> Result<()> {
        if self.draws_squares {
            let layout = ir.layout_mut();
            if layout.output_vertices > MOST_SQUARES {
                return Err(Error::HostLacks("room in a geometry stage to draw so many points as squares"));
            }
            (layout.output_topology, layout.output_vertices) =
                (OutputTopology::TriangleStrip, 4 * layout.output_vertices);
        }
        self.held.declare(ir);
        Ok(())
    }

    fn may_change(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        matches!(opcode, StoreAttribute | LoadOutput | EmitVertex | EndPrimitive)
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        match old.inst.opcode {
            Opcode::EmitVertex if self.draws_squares => self.emit_square(ir),
            Opcode::EndPrimitive if self.draws_squares => {}
            opcode => {
                if opcode == Opcode::EmitVertex
                    || opcode == Opcode::Return && ir.layout().stage != Stage::Geometry
                {
                    self.finish_vertex(ir);
                }
                return Ok(self.held.intercept(ir, old).unwrap_or_else(|| old.copy(ir)));
            }
        }
        Ok(Value::NONE)
    }
}
