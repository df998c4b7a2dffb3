//! Finds the descriptors that global addresses come from.
//!
//! The trace follows the [telling word](Builder::telling_word) of an address backward into a graph of *sums*, where
//! one term is the pointer, and *choices*, where each arm may be. Then it pushes the constant words at the leaves
//! forward to the addresses.

use std::ops::Range;

use hashbrown::HashMap;

use super::spills::{Slot, Spill, Spills};
use crate::ir::{Builder, Code, ConstantAddress, Half, Inst, Layout, Opcode, StorageBuffer, Value};

/// How sure it is that a word comes from a descriptor. A sum is as sure as its best term, and a choice as its worst arm.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Confidence {
    /// On some path it comes from no constant buffer.
    Opaque,
    /// It comes from a constant buffer, as a bare pointer does, but a wide offset does too.
    Constant,
    /// It comes from the API's table of descriptors.
    Table,
}

/// Something that holds one word.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Holder {
    /// A word of an instruction's result. In a 64-bit scalar, 1 is the high word.
    Result { index: u32, word: u8 },
    /// A place in local or shared memory, at any time.
    Slot(Slot),
    /// Any place in local or shared memory.
    Memory { is_shared: bool },
}

impl Holder {
    fn result(value: Value, word: u8) -> Self {
        Self::Result { index: value.index() as u32, word }
    }
}

/// An address that the trace was asked about.
#[derive(Clone, Copy, Debug)]
pub struct Traced(u32);

/// How many elements of an array of pointers outside the table are taken for buffers.
const MOST_POINTERS: u16 = 16;

const NO_EDGE: u32 = u32::MAX;

#[derive(Debug)]
struct Node {
    holder: Holder,
    half: Half,
    is_sum: bool,
    inputs: u32,
    /// The inputs that have yet to lose confidence before this node does.
    support: u32,
    confidence: Confidence,
    /// One bit for each entry of [`Tracer::descriptors`].
    origins: u128,
    /// The head of its list in [`Tracer::edges`].
    first_user: u32,
}

/// The trace and its memory.
#[derive(Debug, Default)]
pub struct Tracer {
    nodes: Vec<Node>,
    numbers: HashMap<(Holder, Half), u32>,
    /// A user, and the next edge from the same input.
    edges: Vec<(u32, u32)>,
    descriptors: Vec<ConstantAddress>,
    spills: Spills,
    work: Vec<u32>,
}

impl Tracer {
    /// Forgets the last program.
    pub fn clear(&mut self) {
        let Self { nodes, numbers, edges, descriptors, spills, work: _ } = self;
        nodes.clear();
        numbers.clear();
        edges.clear();
        descriptors.clear();
        spills.clear();
    }

    /// Asks about the address with these words. [`solve`](Self::solve) works out the answer.
    pub fn ask(&mut self, ir: &Builder, words: [Value; 2]) -> Traced {
        let (word, half) = ir.telling_word(words);
        Traced(self.node(Holder::result(word, 0), half))
    }

    /// Asks about an address of two words, or gives what an earlier question gave.
    pub fn ask_pair(&mut self, address: Value) -> Traced {
        Traced(self.node(Holder::result(address, 1), Half::High))
    }

    /// Answers all the questions so far, in time that is linear in the instructions that they depend on.
    pub fn solve(&mut self, code: &Code, layout: &Layout) {
        let mut next = 0;
        while next < self.nodes.len() {
            self.expand(next, code, layout);
            next += 1;
        }
        self.lower_confidence(Confidence::Constant);
        self.lower_confidence(Confidence::Opaque);
        self.spread_origins();
    }

    /// Whether the address comes from one of its [`origins`](Self::origins) on every path.
    pub fn is_complete(&self, Traced(node): Traced) -> bool {
        let node = &self.nodes[node as usize];
        node.confidence > Confidence::Opaque && node.origins != 0
    }

    /// The buffers that the address may come from.
    pub fn origins(&self, Traced(node): Traced) -> impl Iterator<Item = StorageBuffer> + Clone {
        let mut rest = self.nodes[node as usize].origins;
        std::iter::from_fn(move || {
            let descriptor = *self.descriptors.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(StorageBuffer { descriptor })
        })
    }

    /// The buffer that the address comes from, if there is no doubt.
    pub fn only_origin(&self, traced: Traced) -> Option<StorageBuffer> {
        let is_certain = self.is_complete(traced) && self.nodes[traced.0 as usize].origins.is_power_of_two();
        self.origins(traced).next().filter(|_| is_certain)
    }

    fn node(&mut self, holder: Holder, half: Half) -> u32 {
        *self.numbers.entry((holder, half)).or_insert_with(|| {
            self.nodes.push(Node {
                holder,
                half,
                is_sum: false,
                inputs: 0,
                support: 0,
                confidence: Confidence::Table,
                origins: 0,
                first_user: NO_EDGE,
            });
            self.nodes.len() as u32 - 1
        })
    }

    fn connect(&mut self, user: usize, input: Holder) {
        let input = self.node(input, self.nodes[user].half) as usize;
        self.edges.push((user as u32, self.nodes[input].first_user));
        self.nodes[input].first_user = self.edges.len() as u32 - 1;
        self.nodes[user].inputs += 1;
    }

    /// What can't be a pointer is no input. In a sum it is an offset. In a choice it is null, or what a register held
    /// on a path that never gets to the access.
    fn connect_values(&mut self, user: usize, code: &Code, values: &[Value], word: u8) {
        use Opcode::*;
        for &value in values {
            if !matches!(code[value].opcode, Nop | Constant | IMul | BitInsert | FAdd | FMul | FFma) {
                self.connect(user, Holder::result(value, word));
            }
        }
    }

    /// Connects a node to its inputs, or makes a leaf of it.
    fn expand(&mut self, node: usize, code: &Code, layout: &Layout) {
        match self.nodes[node].holder {
            Holder::Result { index, word } => self.expand_result(node, index as usize, word, code, layout),
            Holder::Slot(slot) => match self.spills.to_slot(slot) {
                // The store names the place in another way.
                none if none.is_empty() => self.connect(node, Holder::Memory { is_shared: slot.is_shared }),
                spills => self.connect_spills(node, code, spills),
            },
            Holder::Memory { is_shared } => self.connect_spills(node, code, self.spills.to_memory(is_shared)),
        }
        let node = &mut self.nodes[node];
        if node.inputs == 0 && node.origins == 0 {
            node.confidence = Confidence::Opaque;
        }
    }

    fn expand_result(&mut self, node: usize, index: usize, word: u8, code: &Code, layout: &Layout) {
        let inst = &code.insts()[index];
        let operands = code.operands(inst);
        let words_in = |value: Value| value.ty().bits() as u8 / 32;
        match inst.opcode {
            Opcode::IAdd | Opcode::Or => {
                self.nodes[node].is_sum = true;
                self.connect_values(node, code, operands, word);
            }
            Opcode::ISub
            | Opcode::Alias
            | Opcode::Bitcast
            | Opcode::Shuffle
            | Opcode::QuadSwap
            | Opcode::QuadBroadcast => self.connect_values(node, code, &operands[..1], word),
            // A mask that aligns or cuts an address.
            Opcode::And if operands[1].is_constant() => self.connect_values(node, code, &operands[..1], word),
            Opcode::SMad | Opcode::UMad => self.connect_values(node, code, &operands[2..], word),
            Opcode::Select => self.connect_values(node, code, &operands[1..], word),
            Opcode::Phi | Opcode::LoopPhi => self.connect_values(node, code, operands, word),
            Opcode::Extract if words_in(operands[0]) == 1 => {
                self.connect_values(node, code, operands, inst.imm as u8)
            }
            Opcode::Construct if words_in(operands[0]) == 1 => {
                self.connect_values(
                    node,
                    code,
                    operands.get(usize::from(word)).map_or(&[], std::slice::from_ref),
                    0,
                );
            }
            Opcode::LoadConstant => self.add_origin(node, inst.immediate(), layout),
            Opcode::LoadConstantIndexed => self.add_indexed_origins(node, inst, word, code, layout),
            Opcode::Load => {
                let Some(slot) = Slot::of(inst, word, code) else { return };
                self.spills.collect(code);
                match self.spills.only_one_seen(slot, index) {
                    Some(spill) => self.connect_values(node, code, &[spill.value], spill.word),
                    None => self.connect(node, Holder::Slot(slot)),
                }
            }
            _ => {}
        }
    }

    /// Notes that a leaf is the constant `word`, if that can be its half of a descriptor.
    fn add_origin(&mut self, node: usize, word: ConstantAddress, layout: &Layout) {
        let node = &mut self.nodes[node];
        let Some(descriptor) = node.half.descriptor_at(word) else { return };
        let known = self.descriptors.iter().position(|&other| other == descriptor);
        let Some(bit) = 1u128.checked_shl(known.unwrap_or(self.descriptors.len()) as u32) else { return };
        if known.is_none() {
            self.descriptors.push(descriptor);
        }
        node.origins |= bit;
        if layout.descriptors_from(descriptor) == 0 {
            node.confidence = Confidence::Constant;
        }
    }

    /// An array of buffers is read from its first descriptor on, and ends with the table if it starts in it.
    fn add_indexed_origins(&mut self, node: usize, load: &Inst, word: u8, code: &Code, layout: &Layout) {
        let (mut offset, mut first) = (load.args[0], 4 * u16::from(word));
        // The load's own displacement and mask, and the array's start.
        for _ in 0..4 {
            let Inst { opcode: opcode @ (Opcode::IAdd | Opcode::And), args: [rest, operand, _], .. } =
                code[offset]
            else {
                break;
            };
            let Some(bits) = code.constant(operand) else { break };
            (offset, first) =
                (rest, first.wrapping_add(if opcode == Opcode::IAdd { bits as u16 } else { 0 }));
        }
        let first = ConstantAddress { slot: load.imm as u8, offset: first };
        let Inst { opcode, args: [_, a, b], .. } = code[offset];
        let in_table = layout.descriptors_from(ConstantAddress { offset: first.offset & !7, ..first });
        let (count, stride) = match (opcode, code.constant(a), code.constant(b)) {
            (Opcode::Select, Some(a), Some(b)) => {
                return [a, b]
                    .into_iter()
                    .for_each(|arm| self.add_origin(node, first.plus(arm as u16), layout));
            }
            _ if in_table > 0 => (in_table, 16),
            (Opcode::Shl, Some(shift @ 3..=4), _) => (MOST_POINTERS, 1 << shift),
            _ => return,
        };
        (0..count).for_each(|index| self.add_origin(node, first.plus(index * stride), layout));
    }

    fn connect_spills(&mut self, node: usize, code: &Code, spills: Range<usize>) {
        for position in spills {
            let Spill { value, word, .. } = self.spills.get(position);
            // A pointer in a vector is aligned, so every other word is the wrong half.
            if value.ty().lanes() == 1 || word % 2 == self.nodes[node].half as u8 {
                self.connect_values(node, code, &[value], word);
            }
        }
    }

    /// Lowers to `level` every node that the leaves at or below it leave no better.
    fn lower_confidence(&mut self, level: Confidence) {
        for (number, node) in (0..).zip(&mut self.nodes) {
            node.support = if node.is_sum { node.inputs } else { 1 };
            if node.confidence <= level {
                self.work.push(number);
            }
        }
        while let Some(input) = self.work.pop() {
            for number in users(&self.edges, self.nodes[input as usize].first_user) {
                let user = &mut self.nodes[number as usize];
                user.support = user.support.saturating_sub(1);
                if user.support == 0 && user.confidence > level {
                    user.confidence = level;
                    self.work.push(number);
                }
            }
        }
    }

    fn spread_origins(&mut self) {
        self.work
            .extend((0..).zip(&self.nodes).filter(|(_, node)| node.origins != 0).map(|(number, _)| number));
        while let Some(input) = self.work.pop() {
            let Node { origins, confidence, first_user, .. } = self.nodes[input as usize];
            for number in users(&self.edges, first_user) {
                let user = &mut self.nodes[number as usize];
                let is_offset = user.is_sum && confidence < user.confidence;
                if !is_offset && origins & !user.origins != 0 {
                    user.origins |= origins;
                    self.work.push(number);
                }
            }
        }
    }
}

fn users(edges: &[(u32, u32)], mut edge: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let (user, next) = *edges.get(edge as usize)?;
        edge = next;
        Some(user)
    })
}
