//! The instructions that read textures and access images.

use smallvec::SmallVec;
use spirv::{Capability, GlslStd450Op as Glsl, ImageOperands, Op, Scope, StorageClass};

use super::module::Id;
use super::{Writer, id};
use crate::ir::{
    ComponentType, ImageFormat, ImageUse, Inst, Stage, TextureOperands, TextureType, TextureUse, Type, Value,
};

/// The optional operands of an image instruction, which must be added in the order of their bits.
#[derive(Default)]
struct Extras {
    /// The mask, and then the operands.
    words: [u32; 6],
    count: usize,
}

impl Extras {
    fn add(&mut self, kind: ImageOperands, operand: Id) {
        if operand != 0 {
            self.words[0] |= kind.bits();
            self.count += 1;
            self.words[self.count] = operand;
        }
    }

    fn words(&self) -> &[u32] {
        &self.words[..self.count + usize::from(self.count != 0)]
    }
}

impl Writer<'_> {
    /// Writes an instruction that gives a texel, and makes signed components the IR's integers.
    #[inline(always)]
    fn write_texel(
        &mut self,
        op: Op,
        result: Id,
        ty: Type,
        component: ComponentType,
        operands: &[Id],
        extras: &Extras,
    ) {
        let host_type = self.component_type(component, ty.lanes());
        let ty = self.module.ty(ty);
        let texel = if host_type == ty { result } else { self.module.fresh() };
        let words = self.module.body.begin(op, 2 + operands.len() + extras.words().len());
        let (fixed, optional) = words.split_at_mut(2 + operands.len());
        fixed[..2].copy_from_slice(&[host_type, texel]);
        fixed[2..].copy_from_slice(operands);
        optional.copy_from_slice(extras.words());
        if texel != result {
            self.module.define(result, Op::Bitcast, ty, [texel]);
        }
    }

    fn add_offset(&mut self, extras: &mut Extras, offset: Value, may_vary: bool) {
        let Some(offset) = offset.present() else { return };
        if self.code.is_constant_vector(offset) {
            let signed = self.signed_offset(offset);
            extras.add(ImageOperands::CONST_OFFSET, signed);
        } else if may_vary {
            self.module.require(Capability::ImageGatherExtended);
            extras.add(ImageOperands::OFFSET, id(offset));
        } else {
            self.refuse("a computed texel offset outside a gather");
        }
    }

    /// A constant offset in a type that keeps its value: an unsigned one would put -1 past the device's limit.
    fn signed_offset(&mut self, offset: Value) -> Id {
        let code = self.code;
        let parts = if offset.is_constant() { &[offset] } else { code.operands(&code[offset]) };
        let numbers = parts.iter().map(|&part| code[part].imm as i32);
        if numbers.clone().all(|number| number >= 0) {
            return id(offset);
        }
        let parts: SmallVec<[Id; 3]> = numbers.map(|number| self.module.i32(number)).collect();
        if let [only] = parts[..] {
            return only;
        }
        let (ty, vector) = (self.module.signed_type(parts.len()), self.module.fresh());
        self.module.globals.push_list(Op::ConstantComposite, [ty, vector], &parts);
        vector
    }

    pub(super) fn sample(&mut self, result: Id, inst: &Inst) {
        let operands = TextureOperands::from_slice(self.code.operands(inst));
        let (texture, image) = self.load_texture(inst, operands.index, true);
        let [mut lod, bias, compare, ddx, ddy, mut min_lod] =
            [operands.lod, operands.bias, operands.compare, operands.ddx, operands.ddy, operands.min_lod]
                .map(id);
        let float = self.module.ty(Type::F32);
        if lod == 0 && ddx == 0 && self.layout.stage != Stage::Fragment {
            lod = self.module.zero(float);
        }
        if lod != 0 && min_lod != 0 {
            lod = self.module.glsl(Glsl::NMax, float, [lod, std::mem::take(&mut min_lod)]);
        }
        let mut extras = Extras::default();
        if lod != 0 {
            extras.add(ImageOperands::LOD, lod);
        } else if ddx != 0 {
            [ddx, ddy].into_iter().for_each(|derivatives| extras.add(ImageOperands::GRAD, derivatives));
        } else {
            extras.add(ImageOperands::BIAS, bias);
        }
        self.add_offset(&mut extras, operands.offset, false);
        if min_lod != 0 {
            self.module.require(Capability::MinLod);
            extras.add(ImageOperands::MIN_LOD, min_lod);
        }
        let op = match (compare != 0, lod != 0 || ddx != 0) {
            (false, false) => Op::ImageSampleImplicitLod,
            (false, true) => Op::ImageSampleExplicitLod,
            (true, false) => Op::ImageSampleDrefImplicitLod,
            (true, true) => Op::ImageSampleDrefExplicitLod,
        };
        let fixed = [image, id(operands.coords), compare];
        self.write_texel(
            op,
            result,
            inst.ty,
            texture.component,
            &fixed[..2 + usize::from(compare != 0)],
            &extras,
        );
    }

    pub(super) fn gather(&mut self, result: Id, inst: &Inst) {
        let operands = TextureOperands::from_slice(self.code.operands(inst));
        let (texture, image) = self.load_texture(inst, operands.index, true);
        let mut extras = Extras::default();
        self.add_offset(&mut extras, operands.offset, true);
        let (op, last) = match operands.compare.present() {
            Some(compare) => (Op::ImageDrefGather, id(compare)),
            None => (Op::ImageGather, self.module.u32(inst.immediate::<TextureUse>().component.into())),
        };
        self.write_texel(
            op,
            result,
            inst.ty,
            texture.component,
            &[image, id(operands.coords), last],
            &extras,
        );
    }

    pub(super) fn fetch(&mut self, result: Id, inst: &Inst) {
        let operands = TextureOperands::from_slice(self.code.operands(inst));
        let (texture, image) = self.load_texture(inst, operands.index, false);
        let mut extras = Extras::default();
        if texture.ty.has_levels() {
            extras.add(ImageOperands::LOD, id(operands.lod));
        }
        self.add_offset(&mut extras, operands.offset, false);
        if texture.ty.is_multisample() {
            extras.add(ImageOperands::SAMPLE, self.or_zero(operands.lod));
        }
        self.write_texel(
            Op::ImageFetch,
            result,
            inst.ty,
            texture.component,
            &[image, id(operands.coords)],
            &extras,
        );
    }

    fn or_zero(&mut self, value: Value) -> Id {
        value.present().map_or_else(|| self.module.u32(0), id)
    }

    pub(super) fn texture_size(&mut self, result: Id, inst: &Inst) {
        let ((texture, image), ty) = (self.load_texture(inst, inst.args[0], false), self.module.ty(inst.ty));
        if texture.ty.has_levels() {
            let lod = self.or_zero(inst.args[1]);
            self.module.define(result, Op::ImageQuerySizeLod, ty, [image, lod]);
        } else {
            self.module.define(result, Op::ImageQuerySize, ty, [image]);
        }
    }

    pub(super) fn texture_levels(&mut self, result: Id, inst: &Inst) {
        let ((texture, image), ty) = (self.load_texture(inst, inst.args[0], false), self.module.ty(inst.ty));
        match texture.ty {
            TextureType::Buffer => self.module.define_constant(result, Type::U32, 1),
            shape if shape.is_multisample() => self.module.define(result, Op::ImageQuerySamples, ty, [image]),
            _ => self.module.define(result, Op::ImageQueryLevels, ty, [image]),
        }
    }

    pub(super) fn texture_lod(&mut self, result: Id, inst: &Inst) {
        let ty = self.module.ty(inst.ty);
        if self.layout.stage != Stage::Fragment {
            return self.module.globals.push(Op::ConstantNull, [ty, result]);
        }
        let (_, image) = self.load_texture(inst, inst.args[0], true);
        self.module.define(result, Op::ImageQueryLod, ty, [image, id(inst.args[1])]);
    }

    pub(super) fn image_load(&mut self, result: Id, inst: &Inst) {
        let (image, loaded) = self.load_image_descriptor(inst);
        self.write_texel(
            Op::ImageRead,
            result,
            inst.ty,
            image.component,
            &[loaded, id(inst.args[1])],
            &Extras::default(),
        );
    }

    pub(super) fn image_store(&mut self, inst: &Inst) {
        let ((image, loaded), [_, coords, texel]) = (self.load_image_descriptor(inst), inst.args);
        let texel = self.as_components(texel, image.component);
        self.module.body.push(Op::ImageWrite, [loaded, id(coords), texel]);
    }

    /// `value` with the type that an image of `component` has.
    fn as_components(&mut self, value: Value, component: ComponentType) -> Id {
        let ty = self.component_type(component, value.ty().lanes());
        if ty == self.module.ty(value.ty()) {
            id(value)
        } else {
            self.module.op(Op::Bitcast, ty, [id(value)])
        }
    }

    pub(super) fn image_atomic(&mut self, result: Id, inst: &Inst) {
        let operands = self.code.operands(inst);
        let (image, variable) = self.image_pointer(inst, operands[0]);
        let is_word = matches!(image.format, None | Some(ImageFormat::R32Uint | ImageFormat::R32Sint));
        if image.component == ComponentType::Float || !is_word {
            self.refuse("an atomic operation on an image whose texels are not one 32-bit integer");
        }
        let (ty, sample) = (self.component_type(image.component, 1), self.module.u32(0));
        let pointer_type = self.module.pointer_type(StorageClass::Image, ty);
        let pointer =
            self.module.op(Op::ImageTexelPointer, pointer_type, [variable, id(operands[1]), sample]);
        self.mark_non_uniform(pointer, operands[0]);

        let value = self.as_components(operands[2], image.component);
        let expected = operands.get(3).map(|&expected| self.as_components(expected, image.component));
        let word = self.module.ty(Type::U32);
        let old = if ty == word { result } else { self.module.fresh() };
        self.write_atomic(
            [ty, old, pointer],
            Scope::Device,
            inst.immediate::<ImageUse>().atomic,
            value,
            expected,
        );
        if old != result {
            self.module.define(result, Op::Bitcast, word, [old]);
        }
    }

    pub(super) fn image_size(&mut self, result: Id, inst: &Inst) {
        let ((_, loaded), ty) = (self.load_image_descriptor(inst), self.module.ty(inst.ty));
        self.module.define(result, Op::ImageQuerySize, ty, [loaded]);
    }
}
