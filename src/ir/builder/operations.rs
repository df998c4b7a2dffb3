//! The builder's methods for the rows of the opcode table that are marked `manual`, and for resources.

use super::numbering::Key;
use super::{BuildError, Builder};
use crate::ir::resource::intern;
use crate::ir::signature::operand_types::{SCALAR, VECTOR};
use crate::ir::{
    Attribute, AttributeMask, ConstantAddress, Image, Immediate, Inst, Opcode, Space, StorageBuffer,
    SystemValue, Texture, TextureOperands, TextureUse, Type, TypeError, TypeSet, Value, expr,
};
use crate::limits::Limit;

impl Builder {
    /// The bits of `value` as type `ty`, of the same total size. Between two scalars it costs nothing.
    #[inline]
    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        let from = value.ty();
        if from == ty || from.as_integer() == ty.as_integer() && ty.lanes() == 1 && ty.bits() > 1 {
            value.view(ty)
        } else {
            self.reshape(ty, value)
        }
    }

    fn reshape(&mut self, ty: Type, value: Value) -> Value {
        let size = |ty: Type| ty.bits() as usize * ty.lanes();
        if size(ty) != size(value.ty()) {
            return self.wrong_type(Opcode::Bitcast, "value", TypeSet::of(&[ty, ty.as_integer()]), value);
        }
        if let Some([original]) = self.matches(value, Opcode::Bitcast) {
            return self.bitcast(ty, original);
        }
        let width = ty.bits() as usize;
        if let Some(bits) = self.as_constant(value) {
            let parts: [Value; 4] = std::array::from_fn(|lane| match lane < ty.lanes() {
                true => self.constant(ty.scalar(), bits >> (lane * width)),
                false => Value::NONE,
            });
            return self.construct(&parts[..ty.lanes()]);
        }
        if let Some(parts @ [low, _]) = self.matches(value, Opcode::Construct).filter(|_| ty.lanes() == 1)
            && let [Some(low_bits), Some(high_bits)] = parts.map(|part| self.as_constant(part))
        {
            return self.constant(ty, low_bits | high_bits << low.ty().bits());
        }
        self.build(Opcode::Bitcast, ty, 0, [value])
    }

    /// A vector of two to four scalars of one type. One scalar is returned as it is.
    pub fn construct(&mut self, components: &[Value]) -> Value {
        let &[first, ref rest @ ..] = components else {
            return self.wrong_type(Opcode::Construct, "components", SCALAR, Value::NONE);
        };
        if rest.len() > 3 || !SCALAR.contains(first.ty()) {
            return self.wrong_type(
                Opcode::Construct,
                "components",
                SCALAR,
                first.view(first.ty().vector(4)),
            );
        }
        if let Some(&other) = rest.iter().find(|other| other.ty() != first.ty()) {
            return self.wrong_type(Opcode::Construct, "components", TypeSet::of(&[first.ty()]), other);
        }
        if rest.is_empty() {
            return first;
        }
        let ty = first.ty().vector(components.len());
        let source = self.def(first).args[0];
        let is_part_of_source = |(lane, &component): (usize, &Value)| {
            let def = self.def(component);
            def.opcode == Opcode::Extract && def.imm == lane as u32 && def.args[0] == source
        };
        if source.ty() == ty && components.iter().enumerate().all(is_part_of_source) {
            return source;
        }
        let inst = self.code.make_from(Opcode::Construct, ty, 0, components);
        self.number(inst)
    }

    /// One component of `vector`. Component 0 of a scalar is the scalar.
    pub fn extract(&mut self, vector: Value, component: u32) -> Value {
        let ty = vector.ty();
        if component as usize >= ty.lanes() {
            return self.wrong_type(Opcode::Extract, "vector", VECTOR, vector);
        }
        if ty.lanes() == 1 {
            return vector;
        }
        match self.def(vector).opcode {
            Opcode::Construct => self.operands(vector)[component as usize],
            _ => self.number(Inst::new(Opcode::Extract, ty.scalar(), component, [vector])),
        }
    }

    /// The dot product of two vectors of 2, 3 or 4 components.
    pub fn dot(&mut self, a: Value, b: Value) -> Value {
        self.build(Opcode::Dot, a.ty().scalar(), 0, [a, b])
    }

    /// An input. `vertex` is [`Value::NONE`] except in tessellation and geometry shaders.
    pub fn load_attribute(&mut self, attribute: Attribute, vertex: Value) -> Value {
        self.load_attribute_word(attribute.word(), vertex)
    }

    /// The same for the attribute with this [`Attribute::word`].
    pub(crate) fn load_attribute_word(&mut self, word: u8, vertex: Value) -> Value {
        self.build(Opcode::LoadAttribute, AttributeMask::type_of_word(word), word.into(), [vertex])
    }

    /// An output that was stored before. `vertex` is [`Value::NONE`] except in control shaders.
    pub fn load_output(&mut self, attribute: Attribute, vertex: Value) -> Value {
        self.build(Opcode::LoadOutput, attribute.ty(), attribute.pack(), [vertex])
    }

    /// Stores the bits of a 32-bit `value` in an output.
    pub fn store_attribute(&mut self, attribute: Attribute, value: Value) {
        self.store_attribute_word(attribute.word(), value);
    }

    /// The same for the attribute with this [`Attribute::word`].
    pub(crate) fn store_attribute_word(&mut self, word: u8, value: Value) {
        let is_word = value.ty().as_integer() == Type::U32;
        let value = if is_word { value.view(AttributeMask::type_of_word(word)) } else { value };
        self.build(Opcode::StoreAttribute, Type::VOID, word.into(), [value]);
    }

    /// A system value, with the type that [`SystemValue::ty`] gives.
    pub fn system_value(&mut self, value: SystemValue) -> Value {
        self.build(Opcode::SystemValue, value.ty(), value.pack(), [])
    }

    /// A word of a constant buffer, as a float.
    #[inline(always)]
    pub fn load_constant(&mut self, address: ConstantAddress) -> Value {
        let start = address.pack() & !15;
        let row = self.find_constant_row(start).unwrap_or_else(|| self.push_constant_row(start));
        Value::new(row + 1 + address.component() as usize, Type::F32)
    }

    /// Rows are numbered by address alone.
    #[inline(always)]
    fn find_constant_row(&self, start: u32) -> Option<usize> {
        let is_equal = |inst: &Inst| (inst.opcode, inst.imm) == (Opcode::ConstantRow, start);
        self.numbering.find(&self.code, Key::of(start.into()), is_equal)
    }

    /// Loads a row, and gives its index. All its words follow it, so that they need no numbering of their own.
    #[inline(never)]
    fn push_constant_row(&mut self, start: u32) -> usize {
        if usize::from(ConstantAddress::unpack(start).slot) >= ConstantAddress::SLOTS {
            self.fail(BuildError::Structure("there is no constant buffer in that slot"));
        }
        let ty = self.layout.stage.constant_type();
        let row = Inst::new(Opcode::ConstantRow, ty.vector(4), start, []);
        let row = self.numbering.push(&mut self.code, Key::of(start.into()), row);
        self.code
            .insts
            .extend((0..4).map(|word| Inst::new(Opcode::LoadConstant, ty, start + 4 * word, [row])));
        row.index()
    }

    /// Makes the body use the constant rows that have been loaded before it, instead of loading them again.
    pub(crate) fn share_hoisted_constants(&mut self) {
        for index in 1..self.body_end.unwrap_or_default() {
            if let Inst { opcode: Opcode::ConstantRow, ty, imm, .. } = self.code.insts[index]
                && let Some(hoisted) = self.find_constant_row(imm)
            {
                for word in 1..=4 {
                    let shared = Value::new(hoisted + word, ty.scalar());
                    self.code.insts[index + word] = Inst::new(Opcode::Alias, shared.ty(), 0, [shared]);
                }
            }
        }
    }

    /// The word of a constant buffer that holds the byte at `offset`, as a float.
    ///
    /// Where its place in a row is known, the whole row is loaded, once for all its words.
    pub fn load_constant_indexed(&mut self, slot: u32, offset: Value) -> Value {
        self.load_constant_after(slot, offset, 0)
    }

    /// The same at `base + displacement`, without building a sum for each word of a row.
    pub(crate) fn load_constant_after(&mut self, slot: u32, base: Value, displacement: u32) -> Value {
        let known = self.code.low_bits(base);
        let within = known.remainder(16).map(|remainder| remainder.wrapping_add(displacement) % 16);
        let start = match displacement.wrapping_sub(within.unwrap_or(0)) {
            0 => base,
            addend => expr!(self, iadd(base, u32(addend))),
        };
        let ty = Type::F32.vector(if within.is_some() { 4 } else { 1 });
        let loaded = self.build(Opcode::LoadConstantIndexed, ty, slot, [start]);
        self.extract(loaded, within.unwrap_or(0) / 4)
    }

    /// The constant word that `value` was loaded from, if it was.
    #[inline]
    pub fn as_constant_load(&self, value: Value) -> Option<ConstantAddress> {
        let def = self.def(value);
        (def.opcode == Opcode::LoadConstant).then(|| def.immediate())
    }

    /// Filters a texel of a [`texture`](Self::texture), or with `compare` the result of a depth comparison.
    pub fn sample(&mut self, texture: u16, operands: TextureOperands) -> Value {
        let ty = if operands.compare == Value::NONE { self.texel_type(texture) } else { Type::F32 };
        self.build(Opcode::Sample, ty, TextureUse { texture, component: 0 }.pack(), operands.to_array())
    }

    /// One `component` of each of the four texels that bilinear filtering would use.
    pub fn gather(&mut self, texture: u16, component: u8, operands: TextureOperands) -> Value {
        let ty = self.texel_type(texture);
        self.build(Opcode::Gather, ty, TextureUse { texture, component }.pack(), operands.to_array())
    }

    /// One texel, without a sampler.
    pub fn fetch(&mut self, texture: u16, operands: TextureOperands) -> Value {
        let ty = self.texel_type(texture);
        self.build(Opcode::Fetch, ty, TextureUse { texture, component: 0 }.pack(), operands.to_array())
    }

    fn texel_type(&mut self, texture: u16) -> Type {
        match self.resources.textures.get(usize::from(texture)) {
            Some(texture) => texture.component.ty().vector(4),
            None => self.fail(BuildError::Structure("a texture is used that was not declared")).ty(),
        }
    }

    /// Names a storage buffer, and returns its address space.
    pub fn storage_buffer(&mut self, buffer: StorageBuffer) -> Space {
        let found = intern(&mut self.resources.storage_buffers, buffer);
        Space::Storage(self.within_limit(found))
    }

    /// Names a texture, and returns its index.
    pub fn texture(&mut self, texture: Texture) -> u16 {
        let found = intern(&mut self.resources.textures, texture);
        self.within_limit(found)
    }

    /// Names an image, and returns its index.
    pub fn image(&mut self, image: Image) -> u16 {
        let found = intern(&mut self.resources.images, image);
        self.within_limit(found)
    }

    fn within_limit(&mut self, index: Result<u16, Limit>) -> u16 {
        index.unwrap_or_else(|limit| {
            self.fail(limit);
            0
        })
    }

    #[cold]
    fn wrong_type(
        &mut self,
        opcode: Opcode,
        operand: &'static str,
        expected: TypeSet,
        found: Value,
    ) -> Value {
        self.fail(TypeError { opcode, operand, expected, found: found.ty() })
    }
}
