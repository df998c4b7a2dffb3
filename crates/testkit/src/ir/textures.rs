//! Every form of texture and image instruction that the verifier allows.

use reglaze::ir::{ComponentType, Stage, TextureType, Type};

use super::interface::snake_case;
use super::writer::{Term, Writer};

const TYPES: [TextureType; 11] = {
    use TextureType::*;
    [D2, D1, D1Array, D2Array, D2Rect, D3, Cube, CubeArray, Buffer, D2Multisample, D2MultisampleArray]
};

/// A resource that has just been declared.
struct Declared {
    name: String,
    ty: TextureType,
    texel: Type,
    /// The named operands so far.
    operands: Vec<String>,
}

impl Declared {
    fn add(&mut self, name: &str, value: Term) {
        self.operands.push(format!("{name}: {value}"));
    }

    fn is_cube(&self) -> bool {
        matches!(self.ty, TextureType::Cube | TextureType::CubeArray)
    }

    fn has_levels(&self) -> bool {
        self.ty != TextureType::Buffer && !self.ty.is_multisample()
    }
}

impl Writer<'_> {
    pub fn use_texture_or_image(&mut self) {
        let component =
            self.choices.pick(&[ComponentType::Float, ComponentType::Unsigned, ComponentType::Signed]);
        if self.choices.one_in(3) { self.use_image(component) } else { self.use_texture(component) }
    }

    fn declare(&mut self, name: String, ty: TextureType, component: ComponentType, option: &str) -> Declared {
        // No two sources are equal, so that the builder keeps each resource's index.
        let count = self.textures + self.images;
        let handle = format!("c3[{}]", 16 * count);
        let source = self
            .choices
            .pick(&[
                &handle,
                &handle,
                &format!("array 3 stride 4 {handle}"),
                &format!("pool {} 16", 8 + count),
            ])
            .to_owned();
        self.line(format_args!("{name} = {} {} {option} {source}", snake_case(ty), snake_case(component)));
        let mut declared = Declared { name, ty, texel: component.ty().vector(4), operands: Vec::new() };
        if source != handle {
            declared.add("index", self.value(Type::U32, true, 1));
        }
        declared
    }

    fn add(&mut self, resource: &mut Declared, name: &str, scalar: Type, lanes: usize) {
        resource.add(name, self.vector(scalar.vector(lanes), true));
    }

    fn finish(&mut self, resource: &Declared, opcode: &str, option: &str, result: Type) {
        let head = format!("{opcode} [{} {option}] {}", resource.name, resource.operands.join(", "));
        if result == Type::VOID {
            return self.line(head);
        }
        let result = self.define(result, head, &[]);
        let component = self.component(&result);
        self.assign(&Term { is_loose: true, ..component });
    }

    fn use_texture(&mut self, component: ComponentType) {
        let ty = self.choices.pick(&TYPES);
        let compares = component == ComponentType::Float
            && !matches!(ty, TextureType::D3 | TextureType::Buffer)
            && !ty.is_multisample()
            && self.choices.one_in(3);
        let name = format!("texture{}", self.textures);
        self.textures += 1;
        let texture = &mut self.declare(name, ty, component, if compares { "depth_compare" } else { "" });
        match self.choices.below(8) {
            0..4 if texture.has_levels() => self.sample(texture, compares),
            4 if texture.has_levels() && (ty.dimensions() == 2 || texture.is_cube()) => {
                self.gather(texture, compares)
            }
            5 if texture.has_levels() && self.stage == Stage::Fragment => {
                self.add(texture, "coords", Type::F32, ty.dimensions());
                self.finish(texture, "texture_lod", "", Type::F32.vector(2));
            }
            6 if ty != TextureType::Buffer => self.finish(texture, "texture_levels", "", Type::U32),
            ..6 if !texture.is_cube() => {
                self.add(texture, "coords", Type::U32, ty.coordinates());
                if ty != TextureType::Buffer {
                    self.add(texture, "lod", Type::U32, 1);
                    self.constant_offset(texture);
                }
                self.finish(texture, "fetch", "", texture.texel);
            }
            _ => {
                if texture.has_levels() {
                    self.add(texture, "lod", Type::U32, 1);
                }
                self.finish(texture, "texture_size", "", Type::U32.vector(ty.size_components()));
            }
        }
    }

    fn sample(&mut self, texture: &mut Declared, compares: bool) {
        let levels = ["lod", "ddx", "bias", "implicit"];
        let level = self.choices.pick(&levels[..if self.stage == Stage::Fragment { 4 } else { 2 }]);
        self.add(texture, "coords", Type::F32, texture.ty.coordinates());
        if matches!(level, "lod" | "bias") {
            self.add(texture, level, Type::F32, 1);
        }
        if compares {
            self.add(texture, "compare", Type::F32, 1);
        }
        self.constant_offset(texture);
        if level == "ddx" {
            ["ddx", "ddy"]
                .into_iter()
                .for_each(|name| self.add(texture, name, Type::F32, texture.ty.dimensions()));
        }
        if level != "lod" && self.choices.one_in(4) {
            self.add(texture, "min_lod", Type::F32, 1);
        }
        self.finish(texture, "sample", "", if compares { Type::F32 } else { texture.texel });
    }

    fn gather(&mut self, texture: &mut Declared, compares: bool) {
        self.add(texture, "coords", Type::F32, texture.ty.coordinates());
        if compares {
            self.add(texture, "compare", Type::F32, 1);
        }
        if !texture.is_cube() && self.choices.one_in(2) {
            self.add(texture, "offset", Type::U32, 2);
        }
        let component = self.choices.below(4).to_string();
        self.finish(texture, "gather", &component, texture.texel);
    }

    fn constant_offset(&mut self, texture: &mut Declared) {
        if !texture.is_cube() && self.choices.one_in(3) {
            let offset = |_| Term::constant(Type::U32, (self.choices.below(16) as i32 - 8) as u32 as u64);
            let parts: Vec<_> = (0..texture.ty.dimensions()).map(offset).collect();
            texture.add("offset", self.construct(&parts));
        }
    }

    fn use_image(&mut self, component: ComponentType) {
        let ty = self.choices.pick(&TYPES[..9]);
        let formats = match component {
            ComponentType::Float => ["", "r32_float", "rgba8_unorm", "rg11_b10_float"],
            ComponentType::Signed => ["", "r32_sint", "rgba16_sint", "r8_sint"],
            ComponentType::Unsigned => ["", "r32_uint", "rgba32_uint", "rg16_uint"],
        };
        let (name, format) = (format!("image{}", self.images), self.choices.pick(&formats));
        self.images += 1;
        let image = &mut self.declare(name, ty, component, format);
        let has_atomics = component != ComponentType::Float && formats[..2].contains(&format);
        let operation = self.choices.below(5);
        if operation == 4 {
            return self.finish(image, "image_size", "", Type::U32.vector(ty.size_components()));
        }
        self.add(image, "coords", Type::U32, ty.coordinates().min(3));
        match operation {
            1 => {
                self.add(image, "texel", image.texel.scalar(), 4);
                self.finish(image, "image_store", "", Type::VOID);
            }
            2 if has_atomics => {
                self.add(image, "value", Type::U32, 1);
                let atomic = self.choices.pick(&["add", "smin", "umax", "xor", "exchange"]);
                self.finish(image, "image_atomic", atomic, Type::U32);
            }
            3 if has_atomics => {
                ["value", "expected"].into_iter().for_each(|name| self.add(image, name, Type::U32, 1));
                self.finish(image, "image_compare_swap", "", Type::U32);
            }
            _ => self.finish(image, "image_load", "", image.texel),
        }
    }
}
