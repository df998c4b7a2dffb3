//! The SPIR-V back end.
//!
//! It declares the interface from [`Info`], and then writes the body in one pass. A value's index is its result id,
//! so operands need no look-up; whatever else needs an id takes one above those.

mod arithmetic;
mod control;
mod descriptors;
mod feedback;
mod indexed;
mod inputs;
mod invocations;
mod memory;
mod modes;
mod module;
mod outputs;
mod patches;
mod section;
mod simple;
mod textures;
mod uniforms;
mod views;

use spirv::{FunctionControl, Op};

use self::module::{Id, Module};
use super::Job;
use crate::bindings::{BindingTable, Resource};
use crate::error::{Error, Result};
use crate::host::{Capabilities, Host};
use crate::info::Info;
use crate::ir::{Code, Inst, Layout, Opcode, Type, Value};
use crate::pipeline::{FeedbackBuffer, Linkage, PipelineState};

/// The most ids that every Vulkan driver takes.
const MAX_IDS: Id = 0x3f_ffff;
const TOO_LARGE: &str = "so many values or resources in one module";

/// The buffers that are kept from one shader to the next.
#[derive(Default)]
pub(crate) struct Emitter {
    module: Module,
    flow: control::Flow,
    inputs: inputs::Inputs,
    outputs: outputs::Outputs,
    patches: patches::Patches,
    uniforms: uniforms::Uniforms,
    memory: memory::Memory,
    textures: descriptors::Textures,
}

impl Emitter {
    /// The module for `job`, in SPIR-V 1.`minor`.
    pub(crate) fn emit(&mut self, job: &Job, minor: u8) -> Result<Vec<u32>> {
        let Self { module, flow, inputs, outputs, patches, uniforms, memory, textures } = self;
        if !(3..=6).contains(&minor) {
            return Err(Error::InvalidState("a SPIR-V version outside 1.3 to 1.6"));
        }
        if job.program.code().insts().len() >= MAX_IDS as usize {
            return Err(Error::Spirv(TOO_LARGE));
        }
        module.reset(minor, job.program.code().insts().len());
        let mut writer = Writer {
            code: job.program.code(),
            layout: job.program.layout(),
            info: job.info,
            host: job.host,
            state: job.state,
            linkage: job.linkage,
            feedback: job.feedback,
            bindings: job.bindings,
            failure: None,
            accessors: indexed::Accessors::default(),
            module,
            flow,
            inputs,
            outputs,
            patches,
            uniforms,
            memory,
            textures,
        };
        job.info.types.iter().for_each(|ty| _ = writer.module.ty(ty));
        let body_start = writer.declare_constants();
        writer.declare();
        let prologue = writer.module.body.len();
        writer.write_body(body_start);
        writer.finish(prologue)
    }
}

impl std::fmt::Debug for Emitter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Emitter").finish_non_exhaustive()
    }
}

/// The result id of `value`.
#[inline(always)]
fn id(value: Value) -> Id {
    value.index() as Id
}

/// The state of one emission. Each file of this module adds the methods for its instructions.
struct Writer<'a> {
    code: &'a Code,
    layout: &'a Layout,
    info: &'a Info,
    host: &'a Host,
    state: &'a PipelineState,
    linkage: &'a Linkage,
    feedback: &'a [FeedbackBuffer],
    bindings: &'a BindingTable,
    /// The first thing that could not be emitted. Writing goes on, and the result is dropped.
    failure: Option<Error>,
    accessors: indexed::Accessors,
    module: &'a mut Module,
    flow: &'a mut control::Flow,
    inputs: &'a mut inputs::Inputs,
    outputs: &'a mut outputs::Outputs,
    patches: &'a mut patches::Patches,
    uniforms: &'a mut uniforms::Uniforms,
    memory: &'a mut memory::Memory,
    textures: &'a mut descriptors::Textures,
}

impl Writer<'_> {
    #[cold]
    fn refuse(&mut self, what: &'static str) {
        self.failure.get_or_insert(Error::Spirv(what));
    }

    /// Refuses the shader unless the host has `capabilities`.
    fn need(&mut self, capabilities: Capabilities, what: &'static str) {
        if !self.host.has(capabilities) {
            self.failure.get_or_insert(Error::HostLacks(what));
        }
    }

    /// Declares the program's constants, and gives the index of the instruction after them.
    fn declare_constants(&mut self) -> usize {
        let mut index = 1;
        while let Some(constant) = self.code.insts().get(index).filter(|inst| inst.opcode == Opcode::Constant)
        {
            match constant.ty {
                Type::U32 | Type::F32 => self.module.define_word(index as Id, constant.ty, constant.imm),
                ty => self.module.define_constant(index as Id, ty, constant.constant_bits()),
            }
            index += 1;
        }
        index
    }

    /// Declares everything that `Info` lists, and starts the function with the loads of its inputs.
    fn declare(&mut self) {
        let void = self.module.ty(Type::VOID);
        let function_type = self.module.fresh();
        self.module.globals.push(Op::TypeFunction, [function_type, void]);
        self.module.define(
            self.module.main,
            Op::Function,
            void,
            [FunctionControl::NONE.bits(), function_type],
        );
        self.begin_function();

        self.declare_modes();
        self.declare_inputs();
        let mut locations = self.declare_outputs();
        self.declare_patches(&mut locations);
        self.declare_feedback(&mut locations);
        self.declare_uniforms();
        self.declare_memory();
        self.declare_textures();
    }

    /// Gives `variable` the binding of `resource`.
    fn bind(&mut self, variable: Id, resource: Resource) {
        self.module.bind(variable, self.bindings.get(resource).unwrap_or_default());
    }

    #[inline(never)]
    fn write_body(&mut self, start: usize) {
        let insts = self.code.insts();
        let mut precise = std::mem::take(&mut self.module.precise);
        let mut runs = simple::Runs::new(self.implied_operands(), precise.spare(insts.len()));
        let mut next = start;
        while let Some(inst) = insts.get(next) {
            if simple::takes(inst.opcode) {
                next = runs.write(self.module, insts, next);
            } else {
                self.write_special(next as Id, inst);
                next += 1;
            }
        }
        let count = runs.precise_count;
        precise.keep(count);
        self.module.precise = precise;
        self.end_function();
        self.write_accessors();
    }

    /// Writes an instruction that is more than one row of a table.
    #[inline(always)]
    fn write_special(&mut self, result: Id, inst: &Inst) {
        use Opcode::*;
        let [a, b, _] = inst.args;
        match inst.opcode {
            // The marker before a phi has written it.
            Nop | Alias | Constant | Phi | LoopPhi => {}
            If => self.begin_if(a, inst.immediate()),
            Else => self.begin_else(),
            EndIf => self.end_if(result),
            Block => self.begin_block(),
            Leave => self.jump(control::Jump::Leave, a, inst.immediate()),
            EndBlock => self.end_construct(control::Jump::Leave, result),
            Loop => self.begin_loop(result),
            Continue => self.jump(control::Jump::Continue, a, inst.immediate()),
            Break => self.jump(control::Jump::Break, a, inst.immediate()),
            Latch => self.end_construct(control::Jump::Continue, result),
            EndLoop => self.end_loop(result),
            Return => self.write_return(),

            Construct => self.construct(result, inst),
            SMad | UMad => self.multiply_add(result, inst),
            SMulHigh => self.multiply_high(result, Op::SMulExtended, a, b),
            UMulHigh => self.multiply_high(result, Op::UMulExtended, a, b),
            BitInsert => self.bit_insert(result, inst),
            BitReverse => self.bit_reverse(result, a),
            FindLowestBit => self.find_lowest_bit(result, a),
            SCompare | UCompare | FCompare => self.compare(result, inst),
            Saturate => self.saturate(result, a),
            UnpackHalf => self.unpack_half(result, a),
            PackHalf => self.pack_half(result, a),

            LoadAttribute => self.load_attribute(result, inst),
            LoadOutput => self.load_output(result, inst.immediate(), a),
            StoreAttribute => self.outputs.hold(inst.imm as u8, id(a)),
            StoreColor => self.outputs.hold(outputs::color_word(inst.imm), id(a)),
            StoreDepth => self.store_depth(a),
            StoreSampleMask => self.store_sample_mask(a),
            LoadAttributeIndexed | LoadOutputIndexed | StoreAttributeIndexed => {
                self.access_indexed(result, inst)
            }
            LoadPatchIndexed | StorePatchIndexed => {
                self.refuse("an indexed patch word that no pass has lowered")
            }
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                self.interpolate(result, inst)
            }
            LoadPatch => self.load_patch(result, inst.immediate()),
            StorePatch => self.store_patch(inst.immediate(), a),
            SystemValue => self.system_value(result, inst.immediate()),
            DrawValue => self.draw_value(result, inst.imm),
            EmitVertex => self.emit_vertex(inst.imm),
            EndPrimitive => self.on_stream(Op::EndPrimitive, Op::EndStreamPrimitive, inst.imm),

            Demote => self.demote(result),
            IsHelper => self.is_helper(result),
            BeginInterlock => self.module.body.push(Op::BeginInvocationInterlockEXT, []),
            EndInterlock => self.module.body.push(Op::EndInvocationInterlockEXT, []),
            Barrier => self.barrier(),
            MemoryBarrier => self.memory_barrier(inst.immediate()),
            VoteAll | VoteAny | Ballot | Shuffle | QuadSwap | QuadBroadcast => self.subgroup(result, inst),

            ConstantRow => self.constant_row(result, inst),
            LoadConstantIndexed => self.load_constant_indexed(result, inst),
            Load => self.load(result, inst),
            Store => self.store(inst),
            Atomic | CompareSwap => self.atomic(result, inst),

            Sample => self.sample(result, inst),
            Gather => self.gather(result, inst),
            Fetch => self.fetch(result, inst),
            TextureSize => self.texture_size(result, inst),
            TextureLevels => self.texture_levels(result, inst),
            TextureLod => self.texture_lod(result, inst),
            ImageLoad => self.image_load(result, inst),
            ImageStore => self.image_store(inst),
            ImageAtomic | ImageCompareSwap => self.image_atomic(result, inst),
            ImageSize => self.image_size(result, inst),

            simple::simple_opcodes!() => {}
        }
    }

    /// Puts the sections together. The first `prologue` words of the body declare the function and load its inputs.
    fn finish(&mut self, prologue: usize) -> Result<Vec<u32>> {
        // Only now is it known which outputs need defaults. Their stores are written last, and moved to the front.
        let end = self.module.body.len();
        self.initialize_outputs();
        if self.module.bound() >= MAX_IDS || !self.module.interface_fits() {
            self.refuse(TOO_LARGE);
        }
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        Ok(self.module.assemble(modes::execution_model(self.layout.stage), prologue, end))
    }

    /// Defines `result` as another name for `source`.
    fn copy(&mut self, result: Id, ty: Type, source: Id) {
        let ty = self.module.ty(ty);
        self.module.define(result, Op::CopyObject, ty, [source]);
    }

    /// The 32-bit `index`, or `last` if that is less.
    fn clamp_index(&mut self, index: Value, last: u32) -> Id {
        match self.code.constant(index) {
            Some(constant) => self.module.u32(last.min(constant as u32)),
            None => self.at_most(id(index), last),
        }
    }

    fn at_most(&mut self, index: Id, last: u32) -> Id {
        let (ty, last) = (self.module.ty(Type::U32), self.module.u32(last));
        self.module.glsl(spirv::GlslStd450Op::UMin, ty, [index, last])
    }

    /// `op` of a 32-bit integer and a constant.
    #[inline(always)]
    fn with_constant(&mut self, op: Op, value: Id, constant: u32) -> Id {
        let (ty, constant) = (self.module.ty(Type::U32), self.module.u32(constant));
        self.module.op(op, ty, [value, constant])
    }
}

/// The position of each set bit, lowest first, to index tables with.
fn bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    crate::bits::ones(mask).map(usize::from)
}
