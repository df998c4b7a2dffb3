//! An LLVM 3.7 module, as much of one as DXIL needs, and its bitcode.
//!
//! Values are numbered in this order: global variables, functions with bodies, the functions of DXIL's
//! operations, constants, and then the instructions of each body. Everything is declared on first use,
//! since the validator refuses unused declarations.

mod body;
mod code;
mod constants;
mod metadata;
mod types;

use body::Base;
pub use body::{Array, Atomic, Binary, Cast, LoopPhi, Predicate};
use code::Code;
pub use code::{Label, Widths};
use constants::Constants;
pub use metadata::Meta;
use metadata::Metadata;
use types::Types;
pub use types::{AddressSpace, Type};

use super::bitstream::{BitWriter, FIRST_ABBREVIATION, Field, ID_BITS};
use super::flags::ShaderFlags;
use super::ops::{Class, Memory, Op, Overload};
use super::{DxilError, ShaderKind, ShaderModel};
use crate::ir::Denormals;

/// A constant or the result of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    /// Counted from the body's first instruction: constants are negative.
    id: i32,
    pub ty: Type,
}

impl Value {
    fn constant_index(self) -> Option<usize> {
        usize::try_from(!self.id).ok()
    }

    /// No value of the module, but a number that its user gives a meaning.
    pub fn placeholder(index: usize) -> Self {
        Self { id: index as i32, ty: Type::VOID }
    }

    pub fn placeholder_index(self) -> usize {
        self.id as usize
    }

    pub fn is_constant(self) -> bool {
        self.id < 0
    }
}

/// A function with a body.
#[derive(Clone, Copy, Debug, Default)]
pub struct Procedure(u32);

/// A declared `dx.op` function.
struct Function {
    class: &'static Class,
    overload: Overload,
    ty: Type,
    result: Type,
}

/// What a call of one overload of one operation needs, once that has been checked.
#[derive(Clone, Copy)]
struct Callee {
    op: Op,
    opcode: Value,
    /// The function's place among the declared ones, its type, and that of its result.
    function: u32,
    ty: Type,
    result: Type,
}

/// For each operation and overload, its place among the callees, counted from 1.
struct CalleeIndex([[u16; Overload::ALL.len()]; Op::ALL.len()]);

impl Default for CalleeIndex {
    fn default() -> Self {
        Self([[0; Overload::ALL.len()]; Op::ALL.len()])
    }
}

/// A module under construction. Its methods don't fail: the first error is kept for [`Module::check`].
#[derive(Default)]
pub struct Module {
    pub types: Types,
    pub constants: Constants,
    /// What 32-bit float operations do with them.
    pub denormals: Denormals,
    /// The flags that follow from the operations used.
    pub flags: ShaderFlags,
    metadata: Metadata,
    code: Code,
    /// The array type and the element type of each group-shared variable.
    globals: Vec<(Type, Type)>,
    functions: Vec<Function>,
    callees: Vec<Callee>,
    callee_index: Box<CalleeIndex>,
    /// One bit for each type that an instruction's operand or result has.
    types_used: u64,
    kind: ShaderKind,
    highest_model: ShaderModel,
    model: ShaderModel,
    error: Option<DxilError>,
}

impl Module {
    /// Empties the module, for a shader that may use operations up to `highest`.
    pub fn reset(&mut self, shader_kind: ShaderKind, highest: ShaderModel, widths: Widths) {
        let Self {
            types,
            constants,
            denormals,
            flags,
            metadata,
            code,
            globals,
            functions,
            callees,
            callee_index,
            types_used,
            kind,
            highest_model,
            model,
            error,
        } = self;
        types.clear();
        constants.clear();
        metadata.clear();
        code.reset(widths);
        globals.clear();
        functions.clear();
        callees.drain(..).for_each(|callee| callee_index.0[callee.op as usize] = Default::default());
        (*denormals, *flags, *types_used, *error) = (Denormals::Any, ShaderFlags::empty(), 0, None);
        (*kind, *highest_model, *model) = (shader_kind, highest, ShaderModel::V6_0);
    }

    pub fn kind(&self) -> ShaderKind {
        self.kind
    }

    /// The lowest shader model that has all that was used so far.
    pub fn model(&self) -> ShaderModel {
        self.model
    }

    #[cfg(test)]
    pub fn force_model(&mut self, model: ShaderModel) {
        self.model = model;
    }

    /// Whether the caller's shader model has this operation in this stage.
    pub fn has(&self, op: Op, ty: Type) -> bool {
        op.since(ty.overload(), self.kind).is_some_and(|model| model <= self.highest_model)
    }

    /// Raises the shader model for something that the table of operations doesn't show.
    pub fn require(&mut self, needs: ShaderModel, feature: &'static str) {
        if needs > self.highest_model {
            self.fail(DxilError::ShaderModel { feature, needs, highest: self.highest_model });
        }
        self.model = self.model.max(needs);
    }

    #[cold]
    pub fn fail(&mut self, error: DxilError) {
        self.error.get_or_insert(error);
    }

    /// Adds the flags and the shader model that follow from the types used, and gives the first error.
    pub fn check(&mut self) -> Result<(), DxilError> {
        let types_used = self.types_used;
        let uses = |ty: Type| types_used >> ty.0 & 1 != 0;
        self.flags.set(ShaderFlags::DOUBLES, uses(Type::F64));
        self.flags.set(ShaderFlags::INT64_OPS, uses(Type::I64));
        if uses(Type::F16) || uses(Type::I16) {
            self.flags |= ShaderFlags::LOW_PRECISION | ShaderFlags::NATIVE_LOW_PRECISION;
            self.require(ShaderModel::V6_2, "a 16-bit type");
        }
        self.error.take().map_or(Ok(()), Err)
    }

    #[inline(always)]
    fn note(&mut self, ty: Type) {
        self.types_used |= 1 << ty.0.min(63);
    }

    #[inline]
    pub fn int(&mut self, value: u32) -> Value {
        self.constants.integer(Type::I32, value)
    }

    #[inline]
    pub fn byte(&mut self, value: u8) -> Value {
        self.constants.integer(Type::I8, value.into())
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constants.scalar(Type::I1, value.into())
    }

    pub fn float(&mut self, value: f32) -> Value {
        self.constants.scalar(Type::F32, value.to_bits().into())
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.constants.undef(ty)
    }

    /// An array that a thread group shares.
    pub fn shared_array(&mut self, element: Type, length: u32) -> Array {
        let ty = self.types.array(element, length);
        self.types.pointer(ty, AddressSpace::GroupShared);
        self.types.pointer(element, AddressSpace::GroupShared);
        self.globals.push((ty, element));
        Array { ty, element, base: Base::Global(self.globals.len() as u32 - 1) }
    }

    /// Calls the overload of `op` for the type `overload`, with the arguments that follow the opcode.
    ///
    /// Each length of an array of arguments gets its own copy of this function, which has no loop.
    pub fn call(&mut self, op: Op, overload: Type, arguments: &(impl AsRef<[Value]> + ?Sized)) -> Value {
        let (overload, arguments) = (overload.overload(), arguments.as_ref());
        let index = usize::from(self.callee_index.0[op as usize][overload as usize]);
        let callee = match self.callees.get(index.wrapping_sub(1)) {
            Some(&callee) => callee,
            None => self.declare(op, overload, arguments),
        };
        debug_assert!(self.fits(op, overload, arguments), "{op:?}.{overload} {arguments:?}");
        self.code.call(callee, arguments)
    }

    fn fits(&mut self, op: Op, overload: Overload, arguments: &[Value]) -> bool {
        let parameters = op.info().class.parameters.iter().map(|&slot| self.types.slot(slot, overload));
        parameters.eq(arguments.iter().map(|argument| argument.ty)) || self.error.is_some()
    }

    #[inline(never)]
    fn declare(&mut self, op: Op, overload: Overload, arguments: &[Value]) -> Callee {
        match op.require(overload, self.kind, self.highest_model) {
            Ok(model) => self.model = self.model.max(model),
            Err(error) => self.fail(error),
        }
        self.flags |= ShaderFlags::of_operation(op);
        let class = op.info().class;
        let known = self
            .functions
            .iter()
            .position(|known| std::ptr::eq(known.class, class) && known.overload == overload);
        let function = known.unwrap_or_else(|| {
            let (ty, result) =
                (self.types.function(class, overload), self.types.slot(class.result, overload));
            self.functions.push(Function { class, overload, ty, result });
            self.functions.len() - 1
        });
        let Function { ty, result, .. } = self.functions[function];
        self.note(result);
        arguments.iter().for_each(|argument| self.note(argument.ty));
        let callee = Callee { op, opcode: self.int(op.info().opcode), function: function as u32, ty, result };
        self.callees.push(callee);
        self.callee_index.0[op as usize][overload as usize] = self.callees.len() as u16;
        callee
    }
}

/// The final numbers of the module's values.
struct Numbering {
    first_procedure: u32,
    first_function: u32,
    first_constant: u32,
    first_instruction: u32,
    type_bits: u32,
}

impl Numbering {
    fn procedure(&self, procedure: Procedure) -> u32 {
        self.first_procedure + procedure.0
    }

    fn value(&self, value: Value) -> u32 {
        self.first_instruction.wrapping_add_signed(value.id)
    }
}

mod block {
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTE_LISTS: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const SYMBOLS: u32 = 14;
}

mod record {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const GLOBAL: u32 = 7;
    pub const FUNCTION: u32 = 8;
    pub const ATTRIBUTE_LIST: u32 = 2;
    pub const ATTRIBUTE_GROUP: u32 = 3;
    pub const SYMBOL: u32 = 1;
}

const MAGIC: &[u8] = b"BC\xc0\xde";
const TRIPLE: &str = "dxil-ms-dx";
const MIN_PRECISION_LAYOUT: &str =
    "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64";
const NATIVE_LAYOUT: &str = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64";
/// The attribute list of functions with bodies. Lists count from 1, and each [`Memory`] has one before it.
const DENORMAL_ATTRIBUTES: u32 = 5;

impl Module {
    fn numbering(&self) -> Numbering {
        let first_procedure = self.globals.len() as u32;
        let first_function = first_procedure + self.code.procedures.len() as u32;
        let first_constant = first_function + self.functions.len() as u32;
        let first_instruction = first_constant + self.constants.len() as u32;
        Numbering {
            first_procedure,
            first_function,
            first_constant,
            first_instruction,
            type_bits: self.types.bits(),
        }
    }

    /// Completes the bodies, once nothing more is added. If their fields were too narrow, the module must be made
    /// again with the widths in the error.
    pub fn finish(&mut self) -> Result<(), Widths> {
        let numbering = self.numbering();
        self.code.finish(&numbering)
    }

    /// Writes the bitcode of a finished module. The writer must stand at a whole word.
    pub fn write(&self, out: &mut BitWriter) {
        const RELATIVE_OPERANDS: u32 = 1;
        let numbering @ Numbering { type_bits, .. } = self.numbering();
        out.bytes(MAGIC);
        let module = out.enter_outermost(block::MODULE);
        out.record(record::VERSION, &[RELATIVE_OPERANDS]);
        self.write_attributes(out);
        self.types.write(out);
        self.write_declarations(out, type_bits);
        self.constants.write(out, numbering.first_constant, type_bits);
        self.metadata.write(out, &numbering);
        self.write_symbols(out, &numbering);
        out.bytes(self.code.blocks());
        out.leave(module);
    }

    fn write_attributes(&self, out: &mut BitWriter) {
        const OF_FUNCTION: u32 = u32::MAX;
        const KEYWORD: u32 = 0;
        const KEY_AND_VALUE: u32 = 4;
        const NO_DUPLICATE: u32 = 12;
        const NO_UNWIND: u32 = 18;
        const READ_NONE: u32 = 20;
        const READ_ONLY: u32 = 21;
        let groups = out.enter(block::ATTRIBUTE_GROUPS);
        let group = |memory: Memory| memory as u32 + 1;
        let code = record::ATTRIBUTE_GROUP;
        out.record(code, &[group(Memory::Writes), OF_FUNCTION, KEYWORD, NO_UNWIND]);
        out.record(code, &[group(Memory::ReadNone), OF_FUNCTION, KEYWORD, NO_UNWIND, KEYWORD, READ_NONE]);
        out.record(code, &[group(Memory::ReadOnly), OF_FUNCTION, KEYWORD, NO_UNWIND, KEYWORD, READ_ONLY]);
        out.record(
            code,
            &[group(Memory::NoDuplicate), OF_FUNCTION, KEYWORD, NO_DUPLICATE, KEYWORD, NO_UNWIND],
        );
        let denormals = match self.denormals {
            Denormals::Any => None,
            Denormals::Preserve => Some("fp32-denorm-mode\0preserve\0"),
            Denormals::Flush => Some("fp32-denorm-mode\0ftz\0"),
        };
        if let Some(text) = denormals {
            out.begin_record(record::ATTRIBUTE_GROUP, 3 + text.len());
            let head = [DENORMAL_ATTRIBUTES, OF_FUNCTION, KEY_AND_VALUE];
            head.into_iter()
                .chain(text.bytes().map(u32::from))
                .for_each(|operand| out.operand(operand.into()));
        }
        out.leave(groups);
        let lists = out.enter(block::ATTRIBUTE_LISTS);
        for group in 1..DENORMAL_ATTRIBUTES + u32::from(denormals.is_some()) {
            out.record(record::ATTRIBUTE_LIST, &[group]);
        }
        out.leave(lists);
    }

    fn write_declarations(&self, out: &mut BitWriter, type_bits: u32) {
        const TEXT: u32 = FIRST_ABBREVIATION;
        const FUNCTION: u32 = FIRST_ABBREVIATION + 1;
        const EXPLICIT_TYPE: u32 = 1 << 1;
        out.define([Field::Fixed(2), Field::Array, Field::Fixed(8)]);
        let is_native = self.flags.contains(ShaderFlags::NATIVE_LOW_PRECISION);
        for (code, text) in [
            (record::TRIPLE, TRIPLE),
            (record::DATA_LAYOUT, if is_native { NATIVE_LAYOUT } else { MIN_PRECISION_LAYOUT }),
        ] {
            out.id(TEXT);
            out.fixed(code.into(), 2);
            out.text([text]);
        }
        for &(ty, element) in &self.globals {
            let (place, no_initializer, external, no_section) =
                ((AddressSpace::GroupShared as u32) << 2, 0, 0, 0);
            let alignment = body::alignment(element);
            out.record(
                record::GLOBAL,
                &[ty.0, place | EXPLICIT_TYPE, no_initializer, external, alignment, no_section],
            );
        }
        // The fields that vary are the type, "has no body" and the attribute list.
        let mut fields = [Field::Literal(0); 15];
        (fields[0], fields[1]) = (Field::Literal(record::FUNCTION), Field::Fixed(type_bits));
        (fields[3], fields[5]) = (Field::Fixed(1), Field::Fixed(3));
        out.define(fields);
        let mut function = |ty: Type, is_declaration: bool, attributes: u32| {
            out.id(FUNCTION);
            out.fixed(
                u64::from(ty.0) | u64::from(u32::from(is_declaration) | attributes << 1) << type_bits,
                type_bits + 4,
            );
        };
        let attributes = if self.denormals == Denormals::Any { 0 } else { DENORMAL_ATTRIBUTES };
        self.code.procedures.iter().for_each(|_| function(Type::PROCEDURE, false, attributes));
        self.functions
            .iter()
            .for_each(|declared| function(declared.ty, true, declared.class.memory as u32 + 1));
    }

    fn write_symbols(&self, out: &mut BitWriter, numbering: &Numbering) {
        let block = out.enter(block::SYMBOLS);
        out.define([Field::Literal(record::SYMBOL), Field::Vbr(6), Field::Array, Field::Fixed(8)]);
        let start = |out: &mut BitWriter, id: u32| out.tagged((FIRST_ABBREVIATION, ID_BITS), id, 6);
        let globals = std::iter::repeat_n(&"shared", self.globals.len());
        for (id, name) in (0..).zip(globals.chain(&self.code.procedures)) {
            start(out, id);
            out.text([name]);
        }
        for (id, function) in (numbering.first_function..).zip(&self.functions) {
            start(out, id);
            out.text(["dx.op.", function.class.name, function.overload.suffix()]);
        }
        out.leave(block);
    }
}
