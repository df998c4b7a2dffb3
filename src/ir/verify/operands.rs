//! The types, immediate and resource of one instruction, beyond what the opcode table says.

use super::declarations::{check_address, check_slot};
use super::{Problem, Result, require};
use crate::ir::{
    Access, AtomicOp, Attribute, ConstantAddress, ImageUse, Inst, Opcode, Program, Relation, Source, Space,
    SystemValue, TextureOperands, TextureType, TextureUse, Type, TypeError, TypeSet, Value, Width,
};

pub(super) fn check(program: &Program, inst: &Inst) -> Result {
    let check = Check { program, inst, operands: program.code.operands(inst) };
    check.count()?;
    inst.opcode.check(inst.ty, check.operands)?;
    check.by_opcode()
}

struct Check<'a> {
    program: &'a Program,
    inst: &'a Inst,
    operands: &'a [Value],
}

impl Check<'_> {
    fn count(&self) -> Result {
        let (opcode, found) = (self.inst.opcode, self.operands.len());
        let expected = match opcode {
            Opcode::Phi => found,
            Opcode::Construct => self.inst.ty.lanes(),
            _ => opcode.signature().operands.len(),
        };
        if found == expected { Ok(()) } else { Err(Problem::OperandCount { opcode, expected, found }) }
    }

    fn by_opcode(&self) -> Result {
        use Opcode::*;
        let &Inst { opcode, ty, imm, .. } = self.inst;
        let first = self.operands.first().map_or(Type::VOID, |operand| operand.ty());
        match opcode {
            Constant => require(self.inst.constant_bits() <= ty.mask(), "a constant is wider than its type"),
            Phi => self.operands.iter().try_for_each(|operand| self.expect("value", operand.ty(), ty)),
            Construct => {
                self.operands.iter().try_for_each(|part| self.expect("component", part.ty(), ty.scalar()))
            }
            Extract => {
                require((imm as usize) < first.lanes(), "the vector has no such component")?;
                self.result(first.scalar())
            }
            Dot => self.result(first.scalar()),
            Bitcast => {
                let size = |ty: Type| ty.bits() as usize * ty.lanes();
                require(
                    size(ty) == size(first) && ty != first,
                    "a bitcast must give another type of the same size",
                )
            }
            FConvert | UConvert | SConvert => require(ty != first, "a conversion must change the width"),
            SCompare | UCompare | FCompare => self.relation(),
            Leave | Break | Continue => require(first != Type::VOID || imm == 0, "`not` needs a condition"),

            LoadAttribute | LoadOutput => self.result(self.inst.immediate::<Attribute>().ty()),
            StoreAttribute => self.operand("value", self.inst.immediate::<Attribute>().ty()),
            Opcode::SystemValue => self.result(self.inst.immediate::<self::SystemValue>().ty()),
            StoreColor => require(imm < 32, "there are 8 colour targets of 4 components"),
            DrawValue => require(imm < u32::BITS, "there are 32 draw values"),
            EmitVertex | EndPrimitive => require(imm < 4, "there are 4 vertex streams"),
            QuadSwap => require((1..4).contains(&imm), "a quad's mask must be 1, 2 or 3"),
            QuadBroadcast => require(imm < 4, "a quad has 4 lanes"),

            ConstantRow | LoadConstant => self.constant(),
            LoadConstantIndexed => check_slot(imm),
            Load | Store | Atomic | CompareSwap => self.memory(),
            Sample | Gather | Fetch | TextureSize | TextureLevels | TextureLod => self.texture(),
            ImageLoad | ImageStore | ImageAtomic | ImageCompareSwap | ImageSize => self.image(),
            _ => Ok(()),
        }
    }

    fn expect(&self, operand: &'static str, found: Type, expected: Type) -> Result {
        let error =
            TypeError { opcode: self.inst.opcode, operand, expected: TypeSet::of(&[expected]), found };
        if found == expected { Ok(()) } else { Err(error.into()) }
    }

    fn result(&self, expected: Type) -> Result {
        self.expect("result", self.inst.ty, expected)
    }

    /// The type of the operand with this name, if the opcode has one.
    fn type_of(&self, name: &str) -> Option<Type> {
        let mut operands = self.inst.opcode.signature().operands.iter().zip(self.operands);
        operands.find(|(declared, _)| declared.name == name).map(|(_, operand)| operand.ty())
    }

    fn operand(&self, name: &'static str, expected: Type) -> Result {
        self.type_of(name).map_or(Ok(()), |found| self.expect(name, found, expected))
    }

    /// Checks the number of components of an operand, if it is present.
    fn lanes(&self, name: &'static str, lanes: usize) -> Result {
        let present = self.type_of(name).filter(|&found| found != Type::VOID);
        present.map_or(Ok(()), |found| self.expect(name, found, found.vector(lanes)))
    }

    fn relation(&self) -> Result {
        let relation: Relation = self.inst.immediate();
        let is_ordering = relation.contains(Relation::LESS) != relation.contains(Relation::GREATER);
        let is_equality = matches!(relation, Relation::EQUAL | Relation::NOT_EQUAL);
        let is_ordered = !relation.contains(Relation::UNORDERED);
        match self.inst.opcode {
            Opcode::SCompare => require(is_ordered && is_ordering, "`scompare` takes only <, <=, > and >="),
            Opcode::UCompare => require(
                is_ordered && (is_ordering || is_equality),
                "`ucompare` takes only <, <=, >, >=, == and !=",
            ),
            _ => require(!relation.is_empty() && !relation.is_all(), "`fcompare` can't hold never or always"),
        }
    }

    fn constant(&self) -> Result {
        let address: ConstantAddress = self.inst.immediate();
        check_address(address)?;
        let row_address = ConstantAddress { offset: address.offset & !15, ..address };
        let row = self.operands.first().map_or(self.inst, |&row| &self.program.code[row]);
        let is_its_row =
            row.opcode == Opcode::ConstantRow && row.immediate::<ConstantAddress>() == row_address;
        self.result(row.ty.vector(self.inst.ty.lanes()))?;
        require(is_its_row, "a constant must come from the aligned `constant_row` that holds it")
    }

    fn memory(&self) -> Result {
        let Access { space, width, atomic, .. } = self.inst.immediate();
        let opcode = self.inst.opcode;
        self.operand("address", if space == Space::Global { Type::U32.vector(2) } else { Type::U32 })?;
        require(
            opcode == Opcode::Atomic || atomic == AtomicOp::default(),
            "only `atomic` takes an operation",
        )?;
        if width != Width::Full {
            require(matches!(opcode, Opcode::Load | Opcode::Store), "atomic operations take whole values")?;
            if opcode == Opcode::Load { self.result(Type::U32) } else { self.operand("value", Type::U32) }?;
        }
        match space {
            Space::Storage(buffer) => {
                let buffers = self.program.resources.storage_buffers.len();
                require(usize::from(buffer) < buffers, "this storage buffer is not declared")
            }
            Space::Local => require(
                matches!(opcode, Opcode::Load | Opcode::Store),
                "local memory has no atomic operations",
            ),
            Space::Shared | Space::Global => Ok(()),
        }
    }

    fn index(&self, source: Source) -> Result {
        self.operand("index", if matches!(source, Source::Single(_)) { Type::VOID } else { Type::U32 })
    }

    fn texture(&self) -> Result {
        let TextureUse { texture, component } = self.inst.immediate();
        let textures = &self.program.resources.textures;
        let texture =
            textures.get(usize::from(texture)).ok_or(Problem::Rule("this texture is not declared"))?;
        let (opcode, ty) = (self.inst.opcode, texture.ty);
        let has_levels = ty.has_levels();
        self.index(texture.source)?;
        require(component == 0 || opcode == Opcode::Gather, "only `gather` picks a component")?;
        match opcode {
            Opcode::TextureLevels => return require(ty != TextureType::Buffer, "a buffer has no levels"),
            Opcode::TextureSize => {
                self.operand("lod", if has_levels { Type::U32 } else { Type::VOID })?;
                return self.result(Type::U32.vector(ty.size_components()));
            }
            Opcode::Fetch => {
                require(!ty.is_cube(), "a cube can't be fetched from")?;
                self.operand("lod", if ty == TextureType::Buffer { Type::VOID } else { Type::U32 })?;
            }
            _ => require(has_levels, "buffers and multisample textures can't be sampled")?,
        }
        if opcode == Opcode::TextureLod {
            return self.lanes("coords", ty.dimensions());
        }
        self.texel_read(ty)?;
        if opcode != Opcode::Fetch {
            self.operand("compare", if texture.depth_compare { Type::F32 } else { Type::VOID })?;
        }
        let is_scalar = opcode == Opcode::Sample && texture.depth_compare;
        self.result(texture.component.ty().vector(if is_scalar { 1 } else { 4 }))
    }

    /// The operands of a sample, gather or fetch.
    fn texel_read(&self, ty: TextureType) -> Result {
        let TextureOperands { lod, bias, offset, ddx, ddy, min_lod, .. } =
            TextureOperands::from_slice(self.operands);
        let has = |operand: Value| operand != Value::NONE;
        self.lanes("coords", ty.coordinates())?;
        ["offset", "ddx", "ddy"].into_iter().try_for_each(|name| self.lanes(name, ty.dimensions()))?;
        require(has(ddx) == has(ddy), "`ddx` and `ddy` go together")?;
        let levels = [lod, bias, ddx].into_iter().filter(|&operand| has(operand));
        require(levels.count() <= 1, "`lod`, `bias` and derivatives exclude each other")?;
        require(!has(lod) || !has(min_lod), "`lod` and `min_lod` exclude each other")?;
        require(
            !has(offset) || !ty.is_cube() && ty != TextureType::Buffer,
            "cubes and buffers take no offset",
        )?;
        if self.inst.opcode == Opcode::Gather {
            return require(
                ty.dimensions() == 2 || ty.is_cube(),
                "only 2D textures and cubes can be gathered from",
            );
        }
        Ok(())
    }

    fn image(&self) -> Result {
        let ImageUse { image, atomic, .. } = self.inst.immediate();
        let images = &self.program.resources.images;
        let image = images.get(usize::from(image)).ok_or(Problem::Rule("this image is not declared"))?;
        let (opcode, texel) = (self.inst.opcode, image.component.ty().vector(4));
        self.index(image.source)?;
        require(!image.ty.is_multisample(), "an image can't have several samples")?;
        // The faces of a cube are layers here.
        self.lanes("coords", image.ty.coordinates().min(3))?;
        require(
            opcode == Opcode::ImageAtomic || atomic == AtomicOp::default(),
            "only `image_atomic` takes an operation",
        )?;
        match opcode {
            Opcode::ImageLoad => self.result(texel),
            Opcode::ImageStore => self.operand("texel", texel),
            Opcode::ImageSize => self.result(Type::U32.vector(image.ty.size_components())),
            _ => require(texel.is_integer(), "atomic operations need an image of integers"),
        }
    }
}
