//! The builder's methods for the rows of the opcode table that are marked `manual`, and for resources.

use super::numbering::Key;
use super::{BuildError, Builder};
use crate::ir::signature::operand_types::{SCALAR, VECTOR};
use crate::ir::{
    Attribute, ConstantAddress, Image, Immediate, Inst, Opcode, Relation, Space, StorageBuffer, SystemValue,
    Texture, TextureOperands, TextureUse, Type, TypeError, TypeSet, Value, expr,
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
        self.build(Opcode::LoadAttribute, attribute.ty(), attribute.pack(), [vertex])
    }

    /// An output that was stored before. `vertex` is [`Value::NONE`] except in control shaders.
    pub fn load_output(&mut self, attribute: Attribute, vertex: Value) -> Value {
        self.build(Opcode::LoadOutput, attribute.ty(), attribute.pack(), [vertex])
    }

    /// Stores the bits of a 32-bit `value` in an output.
    pub fn store_attribute(&mut self, attribute: Attribute, value: Value) {
        let value = if value.ty().as_integer() == Type::U32 { value.view(attribute.ty()) } else { value };
        self.build(Opcode::StoreAttribute, Type::VOID, attribute.pack(), [value]);
    }

    /// A system value, with the type that [`SystemValue::ty`] gives.
    pub fn system_value(&mut self, value: SystemValue) -> Value {
        self.build(Opcode::SystemValue, value.ty(), value.pack(), [])
    }

    /// A word of a constant buffer, as a float.
    #[inline]
    pub fn load_constant(&mut self, address: ConstantAddress) -> Value {
        let imm = address.pack() & !3;
        self.find_constant_load(imm).unwrap_or_else(|| self.push_constant_load(imm))
    }

    fn push_constant_load(&mut self, imm: u32) -> Value {
        if usize::from(ConstantAddress::unpack(imm).slot) >= ConstantAddress::SLOTS {
            return self.fail(BuildError::Structure("there is no constant buffer in that slot"));
        }
        let ty = self.layout.stage.constant_type();
        let row = self.number(Inst::new(Opcode::ConstantRow, ty.vector(4), imm & !15, []));
        let word = Inst::new(Opcode::LoadConstant, ty, imm, [row]);
        self.numbering.push(&mut self.code, Key::of(imm.into()), word).view(Type::F32)
    }

    /// Makes the body use the constant words that have been loaded before it, instead of loading them again.
    pub(crate) fn share_hoisted_constants(&mut self) {
        for index in 1..self.body_end.unwrap_or_default() {
            if let Inst { opcode: Opcode::LoadConstant, ty, imm, .. } = self.code.insts[index]
                && let Some(hoisted) = self.find_constant_load(imm)
            {
                self.code.insts[index] = Inst::new(Opcode::Alias, ty, 0, [hoisted.view(ty)]);
            }
        }
    }

    /// Words are numbered by address alone, which spares a second lookup for the row.
    #[inline]
    fn find_constant_load(&self, address: u32) -> Option<Value> {
        let is_equal = |inst: &Inst| (inst.opcode, inst.imm) == (Opcode::LoadConstant, address);
        self.numbering
            .find(&self.code, Key::of(address.into()), is_equal)
            .map(|index| Value::new(index, Type::F32))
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

    /// The low and the high word of a 64-bit address plus `offset`.
    ///
    /// The high word is dead once the address is traced, so no time is spent on folding or numbering it.
    pub(crate) fn displace_address(&mut self, [low, high]: [Value; 2], offset: i32) -> [Value; 2] {
        let sign = (offset >> 31) as u32;
        let (displacement, with_carry, without) =
            (self.u32(offset as u32), self.u32(sign.wrapping_add(1)), self.u32(sign));
        let low = self.iadd(low, displacement);
        let less = Relation::LESS.pack();
        let carries = self.code.push(Inst::new(Opcode::UCompare, Type::BOOL, less, [low, displacement]));
        let rest = self.code.push(Inst::new(Opcode::Select, Type::U32, 0, [carries, with_carry, without]));
        [low, self.code.push(Inst::new(Opcode::IAdd, Type::U32, 0, [high, rest]))]
    }

    /// A global address for the very next instruction, which must access it. Nothing else may use it, as it becomes
    /// an offset in a storage buffer if it can be traced to one.
    pub(crate) fn global_address(&mut self, low: Value, high: Value) -> Value {
        let address = self.code.push(Inst::new(Opcode::Construct, Type::U32.vector(2), 0, [low, high]));
        self.global_addresses.push(address);
        address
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

fn intern<T: PartialEq>(table: &mut Vec<T>, entry: T) -> Result<u16, Limit> {
    let index = table.iter().position(|other| *other == entry).unwrap_or(table.len());
    if index == table.len() {
        Limit::Resources.check(index + 1)?;
        table.push(entry);
    }
    Ok(index as u16)
}
