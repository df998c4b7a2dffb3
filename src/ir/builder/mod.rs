//! Builds a program in one forward sweep: types are checked, constants folded, values numbered and phis placed as
//! the instructions arrive.

mod addresses;
mod constants;
mod control;
mod fold;
mod numbering;
mod operations;
mod variables;

pub(crate) use self::addresses::Half;
use self::constants::Constants;
use self::control::Constructs;
use self::numbering::Numbering;
pub(crate) use self::numbering::Region;
pub use self::variables::Variable;
use self::variables::Variables;
use super::{Code, Effect, Inst, Layout, Opcode, Resources, Type, TypeError, Value};
use crate::limits::Limit;

type Operands = smallvec::SmallVec<[Value; 4]>;

/// A misuse of the [`Builder`].
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// An operand has the wrong type.
    #[error(transparent)]
    Type(#[from] TypeError),
    /// Control flow is not properly nested, or a variable or resource is used where it does not exist.
    #[error("{0}")]
    Structure(&'static str),
    /// The program is past a stated limit.
    #[error(transparent)]
    Limit(#[from] Limit),
}

/// Makes a program, which [`Compiler::finish`](crate::Compiler::finish) turns into a shader.
///
/// There is a method for each [`Opcode`]. Those that work on scalars take vectors too, component by component.
/// Methods don't fail: the first misuse is remembered, and finishing reports it.
///
/// ```
/// use reglaze::ir::{Attribute, Builder, Layout, Stage, Value};
///
/// let mut ir = Builder::new(Layout::new(Stage::Fragment));
/// let angle = ir.load_attribute(Attribute::Generic(0, 0), Value::NONE);
/// let red = ir.sin(angle);
/// ir.store_color(0, red);
///
/// let shader = reglaze::Compiler::new().finish(&mut ir)?;
/// assert_eq!(shader.info().stores_color[0], 0b0001);
/// # Ok::<(), reglaze::Error>(())
/// ```
#[derive(Debug)]
pub struct Builder {
    pub(crate) layout: Layout,
    pub(crate) resources: Resources,
    pub(crate) code: Code,
    pub(crate) constants: Constants,
    /// What [`global_address`](Self::global_address) has made, in order.
    pub(crate) global_addresses: Vec<Value>,
    numbering: Numbering,
    variables: Variables,
    constructs: Constructs,
    /// Counts the instructions that must not run where they weren't asked for.
    guarded: u32,
    /// Where the body ends, once it has. What is built after that runs before the body.
    pub(crate) body_end: Option<usize>,
    error: Option<BuildError>,
}

impl Default for Builder {
    fn default() -> Self {
        Self::new(Layout::default())
    }
}

impl Builder {
    /// Starts a program.
    pub fn new(layout: Layout) -> Self {
        let mut builder = Self {
            layout,
            resources: Resources::default(),
            code: Code::default(),
            constants: Constants::default(),
            global_addresses: Vec::new(),
            numbering: Numbering::default(),
            variables: Variables::default(),
            constructs: Constructs::default(),
            guarded: 0,
            body_end: None,
            error: None,
        };
        builder.reset(layout);
        builder
    }

    /// Starts another program, keeping the memory of the last.
    pub fn reset(&mut self, new_layout: Layout) {
        let Self {
            layout,
            resources,
            code,
            constants,
            global_addresses,
            numbering,
            variables,
            constructs,
            guarded,
            body_end,
            error,
        } = self;
        (*layout, *guarded, *body_end, *error) = (new_layout, 0, None, None);
        resources.clear();
        code.clear();
        constants.clear();
        global_addresses.clear();
        numbering.clear();
        variables.clear();
        constructs.clear();
    }

    /// What the program declares about itself.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The layout, to be changed at any time.
    pub fn layout_mut(&mut self) -> &mut Layout {
        &mut self.layout
    }

    /// The resources that have been named so far.
    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    /// The first misuse so far, or the limit that has been passed.
    #[inline]
    pub fn status(&self) -> Result<(), BuildError> {
        if let Some(error) = &self.error {
            return Err(*error);
        }
        Ok(Limit::Instructions.check(self.size())?)
    }

    /// The instructions and phi operands so far, dead ones included.
    pub(crate) fn size(&self) -> usize {
        self.code.insts.len() + self.constructs.work
    }

    /// The bits of `value` if it is a constant.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.code.constant(value)
    }

    /// The instruction that defines `value`. Its type may be the other one of the same width.
    #[inline]
    pub fn def(&self, value: Value) -> &Inst {
        &self.code[value]
    }

    /// The operands of the instruction that defines `value`.
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        self.code.operands(&self.code[value])
    }

    /// The operands of the instruction that defines `value`, if it has this opcode and that many.
    #[inline]
    pub fn matches<const N: usize>(&self, value: Value, opcode: Opcode) -> Option<[Value; N]> {
        let def = self.def(value);
        if def.opcode == opcode { self.code.operand_array(def) } else { None }
    }

    /// What `value` stands for, if it is a loop phi that turned out never to change.
    #[inline]
    pub(crate) fn resolve(&self, value: Value) -> Value {
        self.code.resolve(value)
    }

    /// Adds any instruction other than a constant, a phi or control flow.
    pub fn instruction(&mut self, opcode: Opcode, ty: Type, imm: u32, operands: &[Value]) -> Value {
        match (opcode, operands) {
            (Opcode::Bitcast, &[value]) => self.bitcast(ty, value),
            (Opcode::Construct, _) => self.construct(operands),
            (Opcode::Extract, &[vector]) => self.extract(vector, imm),
            _ if has_own_method(opcode) => {
                self.fail(BuildError::Structure("constants, phis and control flow have methods of their own"))
            }
            _ if operands.len() != opcode.signature().operands.len() => {
                self.fail(BuildError::Structure("an instruction has the wrong number of operands"))
            }
            _ => self.build_from(opcode, ty, imm, operands),
        }
    }

    /// Appends instructions of a finished program as they are, from `start` up to the first that `is_excepted` or that
    /// needs the builder, and counts them. `copies` has the new value of each old one.
    ///
    /// They are folded already, so only an operand that has become a constant calls for that again.
    #[inline(never)]
    pub(crate) fn copy_unchanged(
        &mut self,
        old: &[Inst],
        start: usize,
        copies: &mut [Value],
        is_excepted: impl Fn(Opcode) -> bool,
    ) -> usize {
        // With the list in a local and no call to grow it, the loop stays in registers.
        let (mut insts, copies) = (std::mem::take(&mut self.code.insts), &mut copies[..old.len()]);
        let before = insts.len();
        insts.reserve(old.len() - start);
        for index in start..old.len() {
            let inst = &old[index];
            if has_own_method(inst.opcode) || is_excepted(inst.opcode) || inst.is_pooled() {
                break;
            }
            let args = inst.args.map(|operand| copies[operand.index()]);
            let are_alike =
                (0..args.len()).fold(true, |all, position| all & inst.args[position].is_like(args[position]));
            if !are_alike || insts.len() == insts.capacity() {
                break;
            }
            let (position, ty) = (insts.len(), inst.ty);
            insts.push(*inst);
            (insts[position].args, copies[index]) = (args, Value::new(position, ty));
        }
        let count = insts.len() - before;
        self.code.insts = insts;
        // Their effects are not looked at, so none may be speculated.
        self.guarded += count as u32;
        count
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn build<const N: usize>(
        &mut self,
        opcode: Opcode,
        ty: Type,
        imm: u32,
        operands: [Value; N],
    ) -> Value {
        self.build_from(opcode, ty, imm, &operands)
    }

    /// Inlined into each opcode's method, where the check and the choice of path cost next to nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build_from(&mut self, opcode: Opcode, ty: Type, imm: u32, operands: &[Value]) -> Value {
        let can_evaluate = opcode.is_arithmetic() && operands.iter().all(|operand| operand.is_constant());
        if can_evaluate
            || opcode.check(ty, operands).is_err()
            || self.code.insts.len() == self.code.insts.capacity()
        {
            // A copy lets the operands stay in registers on the other paths.
            return match *operands {
                [a] => self.build_slowly(opcode, ty, imm, &[a]),
                [a, b] => self.build_slowly(opcode, ty, imm, &[a, b]),
                [a, b, c] => self.build_slowly(opcode, ty, imm, &[a, b, c]),
                _ => self.build_slowly(opcode, ty, imm, operands),
            };
        }
        self.append(opcode, ty, imm, operands)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn append(&mut self, opcode: Opcode, ty: Type, imm: u32, operands: &[Value]) -> Value {
        let inst = self.code.make_from(opcode, ty, imm, operands);
        if opcode.effect() > Effect::Guarded {
            self.guarded += 1;
            self.code.push(inst)
        } else if fold::has_rules(opcode) {
            self.fold(inst)
        } else if matches!(opcode, Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FFma) {
            // These are half of a shader, and the guest's compiler has left no two of them equal.
            self.code.push(inst)
        } else {
            self.number(inst)
        }
    }

    /// What [`build_from`](Self::build_from) leaves out, so that most methods call nothing and save no registers.
    #[cold]
    #[inline(never)]
    fn build_slowly(&mut self, opcode: Opcode, ty: Type, imm: u32, operands: &[Value]) -> Value {
        if opcode.check(ty, operands).is_err() {
            return self.build_by_components(opcode, ty, imm, operands);
        }
        self.evaluate(opcode, ty, imm, operands).unwrap_or_else(|| self.append(opcode, ty, imm, operands))
    }

    /// Applies a scalar operation to vectors, or reports the operand that is wrong.
    #[cold]
    fn build_by_components(&mut self, opcode: Opcode, ty: Type, imm: u32, operands: &[Value]) -> Value {
        let lanes = operands.iter().map(|operand| operand.ty().lanes()).max().unwrap_or(1);
        let fits = |operand: &Value| [1, lanes].contains(&operand.ty().lanes());
        let scalars: Operands = operands.iter().map(|operand| operand.view(operand.ty().scalar())).collect();
        let by_components = lanes > 1 && opcode.effect() != Effect::Write && operands.iter().all(fits);
        if !by_components || opcode.check(ty.scalar(), &scalars).is_err() {
            return opcode.check(ty, operands).map_or_else(|error| self.fail(error), |()| Value::NONE);
        }
        let mut components = [Value::NONE; 4];
        for (lane, component) in components[..lanes].iter_mut().enumerate() {
            let pick = |&operand: &Value| match operand.ty().lanes() {
                1 => operand,
                _ => self.extract(operand, lane as u32),
            };
            let scalars: Operands = operands.iter().map(pick).collect();
            *component = self.instruction(opcode, ty.scalar(), imm, &scalars);
        }
        self.construct(&components[..lanes])
    }

    /// Appends `inst`, unless an equal instruction dominates this point.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&mut self, inst: Inst) -> Value {
        self.guarded += u32::from(inst.opcode.effect() != Effect::Pure);
        self.numbering.find_or_push(&mut self.code, inst)
    }

    #[cold]
    fn fail(&mut self, error: impl Into<BuildError>) -> Value {
        self.error.get_or_insert(error.into());
        Value::NONE
    }
}

/// Whether [`Builder::instruction`] leaves this opcode to a method that keeps track of the program's structure.
#[inline(always)]
const fn has_own_method(opcode: Opcode) -> bool {
    opcode.is_structure() || matches!(opcode, Opcode::Return)
}
