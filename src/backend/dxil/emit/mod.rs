//! From a program to a module and its entry point.

mod arithmetic;
mod attribute;
mod escape;
mod flow;
mod hull;
mod instruction;
mod interface;
mod memory;
mod slice;
mod stage;
mod table;
mod templates;
mod texture;
mod views;

use escape::Escapes;
use flow::Flow;
use hull::Hull;
use interface::Interface;
use memory::Memory;
use table::Table;
use templates::Templates;
use views::Views;
pub use views::register_class;

use super::bitstream::BitWriter;
use super::entry::{ENTRY_SYMBOL, Entry, Properties};
use super::module::{Module, Type, Value, Widths};
use super::resource::HandleStyle;
use super::{DxilError, ShaderKind, ShaderModel, container};
use crate::backend::Job;
use crate::dxil::check_limit;
use crate::ir::{self, Inst, Opcode};

/// Emits DXIL containers. It keeps its buffers, so a warm one allocates only its result.
#[derive(Default)]
pub(crate) struct Emitter {
    module: Module,
    entry: Entry,
    scratch: Scratch,
    hull: Hull,
    out: BitWriter,
}

impl std::fmt::Debug for Emitter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Emitter").finish_non_exhaustive()
    }
}

impl Emitter {
    /// The signed container of a program that the passes have fitted to the host.
    pub(crate) fn emit(&mut self, job: &Job, max_minor: u8) -> Result<Vec<u32>, DxilError> {
        let highest = ShaderModel::from_minor(max_minor).unwrap_or(ShaderModel::V6_8);
        // The way to make handles and the widths of fields depend on what is known only at the end. The guesses for
        // both seldom fail.
        let (mut handles, mut widths) = (HandleStyle::ById, Widths::guess(expected_values(job)));
        loop {
            self.module.reset(job.program.layout().stage.into(), highest, widths);
            self.translate(job, handles)?;
            let needs_annotations =
                self.module.model() >= ShaderModel::V6_6 && !self.entry.resources.is_empty();
            if needs_annotations && handles == HandleStyle::ById {
                handles = HandleStyle::Annotated;
                continue;
            }
            self.module.flags = self.module.flags.with_features(job.info.features);
            self.entry.describe(&mut self.module);
            match self.module.finish()? {
                None => break,
                Some(needed) => widths = needed,
            }
        }
        let container = container::write(&mut self.out, &self.module, &self.entry);
        Ok(container.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    fn translate(&mut self, job: &Job, handles: HandleStyle) -> Result<(), DxilError> {
        let Self { module, entry, scratch, hull, out: _ } = self;
        let code = job.program.code();
        entry.clear();
        scratch.vectors.clear();
        scratch.templates.clear();
        if scratch.values.len() < code.insts().len() {
            scratch.values.resize(code.insts().len(), Value::default());
        }
        let mut translator = Translator {
            job,
            code,
            module,
            entry,
            scratch,
            handles,
            shared: None,
            local: None,
            outputs: None,
            invocation: None,
            was_demoted: None,
            depth: None,
        };
        translator.run(hull)?;
        module.check()
    }
}

/// A little more than the values that most modules have: instructions, constants and functions.
fn expected_values(job: &Job) -> usize {
    let instructions = job.program.code().insts().len();
    let own = instructions + 4 * job.bindings.entries.len() + 64;
    if job.info.stage == ir::Stage::TessControl { 2 * own } else { own }
}

#[derive(Default)]
struct Scratch {
    /// What each IR value became. Entries are written before they are read, so they are never cleared.
    values: Vec<Value>,
    /// DXIL has no vectors: such a value is a placeholder for its lanes here.
    vectors: Vec<[Value; 4]>,
    /// By word, the addresses of the patch constants, in a function that runs a whole patch.
    patch: Vec<Option<Value>>,
    templates: Box<Templates>,
    flow: Flow,
    escapes: Escapes,
    views: Views,
    interface: Interface,
}

impl Scratch {
    /// The components of a vector, or a scalar alone.
    #[inline]
    fn lanes(&self, value: ir::Value) -> &[Value] {
        let mapped = &self.values[value.index()];
        match value.ty().lanes() {
            1 => std::slice::from_ref(mapped),
            lanes => &self.vectors[mapped.placeholder_index()][..lanes],
        }
    }
}

struct Translator<'a> {
    job: &'a Job<'a>,
    code: &'a ir::Code,
    module: &'a mut Module,
    entry: &'a mut Entry,
    scratch: &'a mut Scratch,
    handles: HandleStyle,
    shared: Option<Memory>,
    // The rest belongs to the current function.
    local: Option<Memory>,
    /// With a table, outputs reach the signature only when a vertex is finished.
    outputs: Option<Table>,
    /// The invocation that is being run, where one function runs a whole patch.
    invocation: Option<Value>,
    /// The address of a flag.
    was_demoted: Option<Value>,
    /// The addresses of the position's z and w, while z waits to be moved into Direct3D's range.
    depth: Option<[Value; 2]>,
}

/// The type of a scalar, or of a vector's components.
#[inline]
fn scalar_type(ty: ir::Type) -> Type {
    const TYPES: [Type; ir::Type::CODES] = {
        let pairs = [Type::I1, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
        let (mut types, mut index) = ([Type::VOID; ir::Type::CODES], 0);
        while index < pairs.len() {
            types[ir::Type::SCALARS[index].code()] = pairs[index];
            index += 1;
        }
        types
    };
    TYPES[ty.scalar().code()]
}

impl Translator<'_> {
    fn run(&mut self, hull: &mut Hull) -> Result<(), DxilError> {
        self.declare_resources()?;
        self.declare_shared_memory()?;
        self.declare_interface()?;
        let mut properties = self.declare_stage()?;
        let (info, body_start) = (self.job.info, self.job.program.body_start());
        self.emit_constants();
        if let Properties::Hull { patch_function, .. } = &mut properties {
            *patch_function = self.hull_functions(hull)?;
        } else {
            let is_table_needed = info.uses(Opcode::LoadOutput) || info.streams > 1;
            self.entry_function(is_table_needed, |this| this.emit_range(body_start..this.code.insts().len()));
        }
        self.entry.properties = properties;
        Ok(())
    }

    fn begin_function(&mut self) {
        self.outputs = None;
        self.scratch.patch.clear();
        self.scratch.flow.clear();
        self.scratch.escapes.clear();
        self.module.begin_procedure();
        self.create_handles();
    }

    /// The entry point of a shader that runs one invocation.
    fn entry_function(&mut self, is_table_needed: bool, emit_body: impl FnOnce(&mut Self)) {
        self.begin_function();
        self.allocate_local_memory(1);
        self.track_demotion();
        self.hold_depth();
        if is_table_needed {
            self.allocate_outputs(1);
            self.initialize_outputs(None);
        }
        let kind = self.module.kind();
        let has_one_vertex = matches!(kind, ShaderKind::Vertex | ShaderKind::Hull | ShaderKind::Domain);
        if has_one_vertex && !is_table_needed {
            self.complete_outputs(None, 0);
        } else if kind == ShaderKind::Geometry && (is_table_needed || !self.job.info.uses(Opcode::EmitVertex))
        {
            // The validator wants every system value stored, even in a stream that gets no vertex.
            (0..4).for_each(|stream| self.complete_stream(stream));
        }
        self.run_invocation(emit_body);
        if has_one_vertex && is_table_needed {
            self.complete_outputs(None, 0);
        }
        self.halve_depth();
        self.module.ret();
        self.entry.function = self.module.end_procedure(&ENTRY_SYMBOL);
    }

    /// A scalar.
    #[inline(always)]
    fn value(&self, value: ir::Value) -> Value {
        self.scratch.values[value.index()]
    }

    fn value_or_zero(&mut self, value: ir::Value) -> Value {
        if value.present().is_some() { self.value(value) } else { self.module.int(0) }
    }

    #[inline]
    fn lanes(&self, value: ir::Value) -> &[Value] {
        self.scratch.lanes(value)
    }

    /// The lanes of an optional operand, filled up with undefined values.
    fn padded<const N: usize>(&mut self, value: ir::Value, ty: Type) -> [Value; N] {
        let undefined = self.module.undef(ty);
        let lanes = if value.present().is_some() { self.lanes(value) } else { &[] };
        std::array::from_fn(|lane| lanes.get(lane).copied().unwrap_or(undefined))
    }

    /// A scalar or a vector of type `ty`, made lane by lane.
    #[inline]
    fn map_lanes(&mut self, ty: ir::Type, mut make: impl FnMut(&mut Self, usize) -> Value) -> Value {
        if ty.lanes() == 1 {
            return make(self, 0);
        }
        let vector = self.scratch.vectors.len();
        self.scratch.vectors.push([Value::default(); 4]);
        (0..ty.lanes()).for_each(|lane| self.scratch.vectors[vector][lane] = make(self, lane));
        Value::placeholder(vector)
    }

    /// The first members of the structure that an operation returned.
    fn members(&mut self, structure: Value, ty: ir::Type) -> Value {
        self.map_lanes(ty, |this, lane| this.module.extract(structure, lane as u32, scalar_type(ty)))
    }

    /// Records an error, and stands in for the instruction's result.
    #[cold]
    fn unsupported(&mut self, what: &'static str, inst: &Inst) -> Value {
        self.module.fail(DxilError::Unsupported(what));
        self.map_lanes(inst.ty, |this, _| this.module.undef(scalar_type(inst.ty)))
    }
}
