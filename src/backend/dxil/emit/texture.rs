//! Textures and images.

use smallvec::SmallVec;

use super::super::ShaderModel;
use super::super::flags::ShaderFlags;
use super::super::module::{Binary, Type, Value};
use super::super::ops::Op;
use super::{Translator, scalar_type};
use crate::ir::{self, ImageUse, Inst, Opcode, TextureOperands, TextureType, TextureUse};

const CUBE_FACES: u64 = 6;
/// The member of `GetDimensions` that has the number of levels or of samples.
const LEVELS: u32 = 3;
const BIAS_RANGE: (f32, f32) = (-16.0, 15.99);
const OFFSET_RANGE: std::ops::RangeInclusive<i32> = -8..=7;

fn is_cube(ty: TextureType) -> bool {
    matches!(ty, TextureType::Cube | TextureType::CubeArray)
}

fn is_zero(float_bits: u64) -> bool {
    f32::from_bits(float_bits as u32) == 0.0
}

impl<'a> Translator<'a> {
    fn texture(&self, inst: &Inst) -> (usize, &'a ir::Texture) {
        let index = usize::from(inst.immediate::<TextureUse>().texture);
        (index, &self.job.program.resources().textures[index])
    }

    fn texture_handle(&mut self, inst: &Inst) -> Value {
        let (index, texture) = self.texture(inst);
        self.handle(self.scratch.views.textures[index], &texture.source, self.code.operands(inst)[0])
    }

    fn sampler_handle(&mut self, inst: &Inst) -> Value {
        let (index, texture) = self.texture(inst);
        self.handle(self.scratch.views.samplers[index], &texture.source, self.code.operands(inst)[0])
    }

    /// Offsets as DXC gives them: zeros if there are none, and undefined where the shape has none.
    fn offsets(&mut self, offset: ir::Value, ty: TextureType) -> [Value; 3] {
        let mut offsets = self.padded(if is_cube(ty) { ir::Value::NONE } else { offset }, Type::I32);
        if offset.present().is_none() && !is_cube(ty) {
            offsets[..ty.dimensions()].fill(self.module.int(0));
        }
        offsets
    }

    /// The two handles and the four coordinates that every sample and gather starts with.
    fn sampling_arguments(&mut self, inst: &Inst, coords: ir::Value) -> SmallVec<[Value; 20]> {
        let mut arguments = SmallVec::new();
        arguments.extend_from_slice(&[self.texture_handle(inst), self.sampler_handle(inst)]);
        arguments.extend_from_slice(&self.padded::<4>(coords, Type::F32));
        arguments
    }

    fn sample_op(&self, operands: &TextureOperands) -> Op {
        let has = |operand: ir::Value| operand.present().is_some();
        let ops = match () {
            _ if has(operands.ddx) => [Op::SampleGrad, Op::SampleCmpGrad],
            _ if has(operands.bias) => [Op::SampleBias, Op::SampleCmpBias],
            _ if !has(operands.lod) => [Op::Sample, Op::SampleCmp],
            _ if self.code.constant(operands.lod).is_some_and(is_zero) => {
                [Op::SampleLevel, Op::SampleCmpLevelZero]
            }
            _ => [Op::SampleLevel, Op::SampleCmpLevel],
        };
        ops[usize::from(has(operands.compare))]
    }

    pub(super) fn sample(&mut self, inst: &Inst) -> Value {
        let (operands, (_, texture)) =
            (TextureOperands::from_slice(self.code.operands(inst)), self.texture(inst));
        let op = self.sample_op(&operands);
        let mut arguments = self.sampling_arguments(inst, operands.coords);
        let offsets = self.offsets(operands.offset, texture.ty);
        let is_far = |offset| {
            self.module.constants.bits(offset).is_some_and(|bits| !OFFSET_RANGE.contains(&(bits as i32)))
        };
        if offsets.into_iter().any(is_far) {
            self.module.require(ShaderModel::V6_7, "a texel offset outside -8 to 7");
        }
        arguments.extend_from_slice(&offsets);
        arguments.extend(operands.compare.present().map(|compare| self.value(compare)));
        match op {
            Op::SampleCmpLevelZero => {}
            Op::SampleLevel | Op::SampleCmpLevel => arguments.push(self.value(operands.lod)),
            _ => self.push_level_selection(op, &operands, &mut arguments),
        }
        let texel = self.module.call(op, scalar_type(inst.ty), &arguments);
        self.members(texel, inst.ty)
    }

    /// The bias or the gradients, if `op` takes any, and the lowest level.
    fn push_level_selection(
        &mut self,
        op: Op,
        operands: &TextureOperands,
        arguments: &mut SmallVec<[Value; 20]>,
    ) {
        if matches!(op, Op::SampleGrad | Op::SampleCmpGrad) {
            arguments.extend_from_slice(&self.padded::<3>(operands.ddx, Type::F32));
            arguments.extend_from_slice(&self.padded::<3>(operands.ddy, Type::F32));
        } else if matches!(op, Op::SampleBias | Op::SampleCmpBias) {
            arguments.push(match self.code.constant(operands.bias) {
                Some(bits) => {
                    self.module.float(f32::from_bits(bits as u32).clamp(BIAS_RANGE.0, BIAS_RANGE.1))
                }
                None => self.value(operands.bias),
            });
        }
        let [lowest] = self.padded(operands.min_lod, Type::F32);
        if !lowest.is_constant() || self.module.constants.bits(lowest).is_some_and(|bits| !is_zero(bits)) {
            self.module.flags |= ShaderFlags::TILED_RESOURCES;
        }
        arguments.push(lowest);
        // Validator 1.8 lets the last of these operations alone decide.
        self.module.flags.set(
            ShaderFlags::COMPARE_WITH_GRADIENT_OR_BIAS,
            matches!(op, Op::SampleCmpGrad | Op::SampleCmpBias),
        );
    }

    pub(super) fn gather(&mut self, inst: &Inst) -> Value {
        let (operands, (_, texture)) =
            (TextureOperands::from_slice(self.code.operands(inst)), self.texture(inst));
        let mut arguments = self.sampling_arguments(inst, operands.coords);
        arguments.extend_from_slice(&self.offsets(operands.offset, texture.ty)[..2]);
        let compare = operands.compare.present().map(|compare| self.value(compare));
        let component = if compare.is_some() { 0 } else { inst.immediate::<TextureUse>().component };
        arguments.push(self.module.int(component.into()));
        arguments.extend(compare);
        let op = if compare.is_some() { Op::TextureGatherCmp } else { Op::TextureGather };
        let texels = self.module.call(op, scalar_type(inst.ty), &arguments);
        self.members(texels, inst.ty)
    }

    pub(super) fn fetch(&mut self, inst: &Inst) -> Value {
        let (operands, (_, texture)) =
            (TextureOperands::from_slice(self.code.operands(inst)), self.texture(inst));
        let handle = self.texture_handle(inst);
        let mut coords = self.padded(operands.coords, Type::I32);
        // Adding is exact, and puts no limit on the offsets.
        if operands.offset.present().is_some() {
            for (coord, &offset) in coords.iter_mut().zip(self.scratch.lanes(operands.offset)) {
                *coord = self.module.binary(Binary::Add, *coord, offset);
            }
        }
        let level = self.value_or_zero(operands.lod);
        let texel = self.load_texel(handle, texture.ty, level, coords, scalar_type(inst.ty));
        self.members(texel, inst.ty)
    }

    fn load_texel(
        &mut self,
        handle: Value,
        ty: TextureType,
        level: Value,
        [x, y, z]: [Value; 3],
        texel: Type,
    ) -> Value {
        let none = self.module.undef(Type::I32);
        if ty == TextureType::Buffer {
            return self.module.call(Op::BufferLoad, texel, &[handle, x, none]);
        }
        self.module.call(Op::TextureLoad, texel, &[handle, level, x, y, z, none, none, none])
    }

    /// `TextureSize` or `TextureLevels`.
    pub(super) fn query(&mut self, inst: &Inst) -> Value {
        let (handle, ty) = (self.texture_handle(inst), self.texture(inst).1.ty);
        let has_levels = ty.has_levels();
        let level = if has_levels { self.value_or_zero(inst.args[1]) } else { self.module.undef(Type::I32) };
        let dimensions = self.module.call(Op::GetDimensions, Type::VOID, &[handle, level]);
        match inst.opcode {
            Opcode::TextureSize => self.members(dimensions, inst.ty),
            _ if ty == TextureType::Buffer => self.module.int(1),
            _ => self.module.extract(dimensions, LEVELS, Type::I32),
        }
    }

    pub(super) fn level_of_detail(&mut self, inst: &Inst) -> Value {
        if self.texture(inst).1.depth_compare {
            self.module.require(ShaderModel::V6_8, "the level of detail of a comparison sampler");
        }
        let mut arguments = self.sampling_arguments(inst, inst.args[1]);
        self.map_lanes(inst.ty, |this, lane| {
            let is_clamped = lane == 0;
            arguments[5] = this.module.bool(is_clamped);
            this.module.call(Op::CalculateLOD, Type::F32, &arguments)
        })
    }

    /// Any of the image opcodes.
    pub(super) fn image(&mut self, inst: &Inst) -> Value {
        let (ImageUse { image: index, atomic, .. }, operands) = (inst.immediate(), self.code.operands(inst));
        let used = &self.job.info.images[usize::from(index)];
        let handle =
            self.handle(self.scratch.views.images[usize::from(index)], &used.resource.source, operands[0]);
        if inst.opcode == Opcode::ImageSize {
            return self.image_size(handle, used.resource.ty, inst.ty);
        }
        let [x, y, z] = self.padded(operands[1], Type::I32);
        match inst.opcode {
            Opcode::ImageLoad => {
                self.image_load(handle, used.resource.ty, [x, y, z], used.components(), inst.ty)
            }
            Opcode::ImageStore => {
                let [r, g, b, a] = self.padded(operands[2], scalar_type(operands[2].ty()));
                let all = self.module.byte(0xf);
                match used.resource.ty {
                    TextureType::Buffer => {
                        self.module.call(Op::BufferStore, r.ty, &[handle, x, y, r, g, b, a, all])
                    }
                    _ => self.module.call(Op::TextureStore, r.ty, &[handle, x, y, z, r, g, b, a, all]),
                }
            }
            _ => {
                let expected = operands.get(3).map(|&expected| self.value(expected));
                self.view_atomic(atomic, handle, [x, y, z], self.value(operands[2]), expected)
            }
        }
    }

    fn image_load(
        &mut self,
        handle: Value,
        ty: TextureType,
        coords: [Value; 3],
        components: u8,
        result: ir::Type,
    ) -> Value {
        let (no_level, element) = (self.module.undef(Type::I32), scalar_type(result));
        let texel = self.load_texel(handle, ty, no_level, coords, element);
        if components > 1 {
            self.module.flags |= ShaderFlags::UAV_LOAD_ADDITIONAL_FORMATS;
        }
        self.map_lanes(result, |this, lane| match lane {
            _ if lane < components.into() => this.module.extract(texel, lane as u32, element),
            3 if element.is_float() => this.module.float(1.0),
            _ => this.module.constants.scalar(element, (lane == 3).into()),
        })
    }

    fn image_size(&mut self, handle: Value, ty: TextureType, result: ir::Type) -> Value {
        let level = if ty == TextureType::Buffer { self.module.undef(Type::I32) } else { self.module.int(0) };
        let dimensions = self.module.call(Op::GetDimensions, Type::VOID, &[handle, level]);
        self.map_lanes(result, |this, lane| {
            let size = this.module.extract(dimensions, lane as u32, Type::I32);
            if is_cube(ty) && lane == 2 { this.with_constant(Binary::UDiv, size, CUBE_FACES) } else { size }
        })
    }
}
