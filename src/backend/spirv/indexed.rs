//! Indexed attributes, as calls to a function that switches on the word.
//!
//! Where no pass has to see each attribute, this keeps an access to one instruction however many it can reach.

use smallvec::SmallVec;
use spirv::{FunctionControl, Op, SelectionControl, StorageClass};

use super::inputs::{CLIP_DISTANCES, POINT_SIZE};
use super::module::Id;
use super::{Writer, bits, id};
use crate::ir::{AttributeMask, Inst, Opcode, Stage, Type, Value};

const ACCESSES: [Opcode; 3] =
    [Opcode::LoadAttributeIndexed, Opcode::LoadOutputIndexed, Opcode::StoreAttributeIndexed];

/// The function for each of [`ACCESSES`], or 0 until it is called. It takes a word, a vertex and any value to store.
pub(super) type Accessors = [Id; ACCESSES.len()];

impl Writer<'_> {
    #[cold]
    pub(super) fn access_indexed(&mut self, result: Id, inst: &Inst) {
        let ([word, other, _], is_input) = (inst.args, inst.opcode == Opcode::LoadAttributeIndexed);
        let stage = self.layout.stage;
        if stage == Stage::Vertex || !is_input && stage != Stage::TessControl {
            return self.refuse("an indexed attribute that no pass has lowered");
        }
        let kind = ACCESSES.iter().position(|&opcode| opcode == inst.opcode).unwrap_or_default();
        if self.accessors[kind] == 0 {
            self.accessors[kind] = self.module.fresh();
        }
        if !is_input {
            self.flush_outputs();
        }
        let (function, ty) = (self.accessors[kind], self.module.ty(inst.ty));
        if inst.ty == Type::VOID {
            let vertex = self.load_builtin(spirv::BuiltIn::InvocationId, Type::U32);
            self.module.define(result, Op::FunctionCall, ty, [function, id(word), vertex, id(other)]);
        } else {
            let vertex = self.vertex_of(other, is_input);
            self.module.define(result, Op::FunctionCall, ty, [function, id(word), vertex]);
        }
    }

    fn vertex_of(&mut self, vertex: Value, is_input: bool) -> Id {
        let count = if is_input { self.inputs.vertices } else { self.output_vertices() };
        self.vertex_index(vertex, count)
    }

    /// Writes the functions that were called, after the main one.
    #[inline]
    pub(super) fn write_accessors(&mut self) {
        for (kind, opcode) in ACCESSES.into_iter().enumerate() {
            if self.accessors[kind] != 0 {
                self.write_accessor(opcode, self.accessors[kind]);
            }
        }
    }

    #[cold]
    fn write_accessor(&mut self, opcode: Opcode, function: Id) {
        let (is_input, stores) =
            (opcode == Opcode::LoadAttributeIndexed, opcode == Opcode::StoreAttributeIndexed);
        let (reach, class) = match is_input {
            true => (self.layout.inputs & self.inputs.supplied, StorageClass::Input),
            false => (self.layout.outputs & self.outputs.declared, StorageClass::Output),
        };
        let [word, vertex, value] = self.begin_accessor(function, stores);
        let [float, integer] = [Type::F32, Type::U32].map(|ty| self.module.ty(ty));
        let [in_vector, in_clip_distances] = [3, 7].map(|mask| {
            let mask = self.module.u32(mask);
            self.module.op(Op::BitwiseAnd, integer, [word, mask])
        });
        let (otherwise, pointer_type) = (self.module.fresh(), self.module.pointer_type(class, float));
        let labels = self.switch_on_vector(word, reach, otherwise);

        let has_vertices = self.layout.stage != Stage::Fragment;
        for vector in bits(reach.vectors()) {
            let (port, element) = match vector {
                POINT_SIZE => (vector, None),
                _ if vector / 2 == CLIP_DISTANCES / 2 => (CLIP_DISTANCES, Some(in_clip_distances)),
                _ => (vector, Some(in_vector)),
            };
            let variable = if is_input { self.inputs.variable(port) } else { self.outputs.variable(port) };
            let path: SmallVec<[Id; 2]> = has_vertices.then_some(vertex).into_iter().chain(element).collect();
            let pointer = self.module.fresh();
            self.module.body.push(Op::Label, [labels[vector]]);
            self.module.body.push_list(Op::AccessChain, [pointer_type, pointer, variable], &path);
            if stores {
                self.module.body.push(Op::Store, [pointer, value]);
                self.module.body.push(Op::Return, []);
            } else {
                let loaded = self.module.op(Op::Load, float, [pointer]);
                self.module.body.push(Op::ReturnValue, [loaded]);
            }
        }
        self.module.body.push(Op::Label, [otherwise]);
        let zero = (!stores).then(|| self.module.zero(float));
        self.module.body.push_list(if stores { Op::Return } else { Op::ReturnValue }, [], zero.as_slice());
        self.module.body.push(Op::FunctionEnd, []);
    }

    /// Opens a function and its first block, and gives its parameters.
    fn begin_accessor(&mut self, function: Id, stores: bool) -> [Id; 3] {
        let returns = self.module.ty(if stores { Type::VOID } else { Type::F32 });
        let types = [Type::U32, Type::U32, Type::F32].map(|ty| self.module.ty(ty));
        let types = &types[..2 + usize::from(stores)];
        let signature = self.module.intern([Op::TypeFunction as u32, returns, 0], |module, signature| {
            module.globals.push_list(Op::TypeFunction, [signature, returns], types);
        });
        self.module.define(function, Op::Function, returns, [FunctionControl::NONE.bits(), signature]);
        let mut parameters = [0; 3];
        for (parameter, &ty) in parameters.iter_mut().zip(types) {
            *parameter = self.module.op(Op::FunctionParameter, ty, []);
        }
        let entry = self.module.fresh();
        self.module.body.push(Op::Label, [entry]);
        parameters
    }

    /// Sends each word in `reach` to its vector's label, and gives those by vector.
    fn switch_on_vector(&mut self, word: Id, reach: AttributeMask, otherwise: Id) -> [Id; 64] {
        let mut labels = [0; 64];
        bits(reach.vectors()).for_each(|vector| labels[vector] = self.module.fresh());
        let (mut cases, mut count) = ([[0; 2]; 256], 0);
        for (first, words) in (0..).step_by(32).zip(reach.to_words()) {
            for word in bits(words).map(|bit| first + bit) {
                (cases[count], count) = ([word as u32, labels[word / 4]], count + 1);
            }
        }
        self.module.body.push(Op::SelectionMerge, [otherwise, SelectionControl::NONE.bits()]);
        self.module.body.push_list(Op::Switch, [word, otherwise], cases[..count].as_flattened());
        labels
    }
}
