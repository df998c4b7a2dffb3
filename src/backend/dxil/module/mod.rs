//! An LLVM 3.7 module, as much of one as DXIL needs, and its bitcode.
//!
//! Values are numbered in this order: global variables, functions with bodies, the functions of DXIL's
//! operations, constants, and then the instructions of each body. Everything is declared on first use,
//! since the validator refuses unused declarations. Operations' functions and constants are listed newest first, so
//! that one more of them moves no earlier one further from the instructions.
//!
//! The digest's time grows with every bit, so each block defines abbreviations for its common records.

mod bitcode;
mod body;
mod code;
mod constants;
mod metadata;
mod pattern;
mod template;
mod types;
mod widths;

use body::Base;
pub use body::{Array, Atomic, Binary, Cast, LoopPhi, Predicate};
use code::Code;
pub use code::Label;
use constants::Constants;
pub use metadata::Meta;
use metadata::Metadata;
pub use pattern::Pattern;
use pattern::{Form, Part};
use template::Filler;
pub use template::Template;
use types::Types;
pub use types::{AddressSpace, Type};
use widths::MAX_VALUES;
pub use widths::Widths;

use super::bitstream::CHUNK_BITS;
use super::flags::ShaderFlags;
use super::ops::{Op, Overload};
use super::packed::Name;
use super::{DxilError, ShaderKind, ShaderModel};
use crate::dxil::check_limit;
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
    /// The first of its class's operations that was called.
    op: Op,
    overload: Overload,
    ty: Type,
}

/// What a call of one overload of one operation needs, once that has been checked.
#[derive(Clone, Copy)]
struct Callee {
    op: Op,
    /// The ids of the function and of the opcode. The function's is as if there were no constants.
    function: i32,
    opcode: i32,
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
    procedures: Vec<&'static Name>,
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
            metadata: _,
            code,
            globals,
            procedures,
            functions,
            callees,
            callee_index,
            types_used,
            kind,
            highest_model,
            model,
            error,
        } = self;
        types.reset(widths.ty);
        constants.reset();
        procedures.clear();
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
        let uses = |ty: Type| types_used & ty.bit() != 0;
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
        self.types_used |= ty.bit();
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
        let arguments = arguments.as_ref();
        let pattern = self.call_pattern(op, overload, arguments.len());
        debug_assert!(self.fits(op, overload.overload(), arguments), "{op:?} {overload:?} {arguments:?}");
        self.code.write(pattern, Default::default(), 0, arguments)
    }

    #[inline(always)]
    pub fn call_pattern(&mut self, op: Op, overload: Type, arguments: usize) -> Pattern {
        let index = usize::from(self.callee_index.0[op as usize][overload.overload() as usize]);
        let Callee { function, opcode, result, .. } = match self.callees.get(index.wrapping_sub(1)) {
            Some(&callee) => callee,
            None => self.new_callee(op, overload.overload()),
        };
        let form = Form::of_call(arguments);
        let length = if form == Form::Call { Part::Field(arguments as u32, CHUNK_BITS) } else { Part::NONE };
        Pattern { form, parts: [Part::Global(function), Part::Global(opcode), length], arguments, result }
    }

    fn fits(&mut self, op: Op, overload: Overload, arguments: &[Value]) -> bool {
        let parameters = op.info().class.parameters.iter().map(|&slot| self.types.slot(slot, overload));
        parameters.eq(arguments.iter().map(|argument| argument.ty)) || self.error.is_some()
    }

    #[inline(never)]
    fn new_callee(&mut self, op: Op, overload: Overload) -> Callee {
        match op.require(overload, self.kind, self.highest_model) {
            Ok(model) => self.model = self.model.max(model),
            Err(error) => self.fail(error),
        }
        self.flags |= ShaderFlags::of_operation(op);
        let class = op.info().class;
        let is_wanted =
            |known: &Function| std::ptr::eq(known.op.info().class, class) && known.overload == overload;
        let function =
            self.functions.iter().position(is_wanted).unwrap_or_else(|| self.declare(op, overload));
        let (result, opcode) = (self.types.slot(class.result, overload), self.int(op.info().opcode));
        let callee = Callee { op, function: !(function as i32), opcode: opcode.id, result };
        self.callees.push(callee);
        self.callee_index.0[op as usize][overload as usize] = self.callees.len() as u16;
        callee
    }

    fn declare(&mut self, op: Op, overload: Overload) -> usize {
        let ty = self.types.function(op.info().class, overload, |ty| self.types_used |= ty.bit());
        self.functions.push(Function { op, overload, ty });
        self.functions.len() - 1
    }

    fn numbering(&self) -> Numbering {
        let first_procedure = self.globals.len() as u32;
        let first_function = first_procedure + self.procedures.len() as u32;
        let first_constant = first_function + self.functions.len() as u32;
        let first_instruction = first_constant + self.constants.len();
        Numbering { first_procedure, first_function, first_constant, first_instruction }
    }

    /// Completes the module, once nothing more is added. If its fields were too narrow, it must be made again with
    /// the widths that this returns.
    pub fn finish(&mut self) -> Result<Option<Widths>, DxilError> {
        let numbering = self.numbering();
        let (used, values) = (self.metadata.widths, numbering.first_instruction + self.code.longest);
        check_limit("values in a function", values.max(self.types.count), MAX_VALUES)?;
        let needed = used.holding(values, self.types.count, self.metadata.count);
        if needed != used {
            return Ok(Some(needed));
        }
        self.types.finish();
        self.metadata.finish(&numbering);
        self.code.finish(&numbering);
        Ok(None)
    }
}

/// The numbers of the module's values. Each is final once all that precedes it has been declared.
struct Numbering {
    first_procedure: u32,
    first_function: u32,
    first_constant: u32,
    first_instruction: u32,
}

impl Numbering {
    fn value(&self, id: i32) -> u32 {
        self.first_instruction.wrapping_add_signed(id)
    }
}
