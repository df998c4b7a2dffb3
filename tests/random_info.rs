//! `Info` holds all that a run depends on, nothing that is dead, and what the module declares.

use std::collections::{BTreeMap, BTreeSet};

use reglaze::interpreter::Output;
use reglaze::ir::{Attribute, AttributeMask, ConstantAddress, Opcode, Patch, SystemValue, Type};
use reglaze::{Compiler, Features, Host, Info, Module, Usage};
use reglaze_testkit::hosts::{emit, unless_refused};
use reglaze_testkit::ir::{Extras, STAGES, Sample, World};
use reglaze_testkit::property::Run;
use reglaze_testkit::validator::{disassemble_dxil, disassemble_spirv};

use crate::random_ir::finish;

const RUN: Run = Run { cases: 150, choices: 500, judged: 90 };

fn names_patch(info: &Info, word: u8, [outer, inner]: [&[bool]; 2]) -> bool {
    Patch::from_word(word).is_some_and(|patch| match patch {
        Patch::TessLevelOuter(edge) => outer[usize::from(edge)],
        Patch::TessLevelInner(axis) => inner[usize::from(axis)],
        Patch::Generic(index, _) => info.uses_patches[usize::from(index)],
    })
}

/// Changes every input that `info` does not name.
fn scramble_the_rest(mut world: World, info: &Info) -> World {
    for (buffer, &size) in world.machine.constants.iter_mut().zip(&info.constant_buffer_sizes).skip(1) {
        buffer.iter_mut().skip(size as usize).for_each(|byte| *byte ^= 0x55);
    }
    let draw_values = world.machine.draw_values.iter_mut().enumerate();
    draw_values.filter(|(word, _)| info.draw_values >> word & 1 == 0).for_each(|(_, value)| *value = !*value);
    if info.storage_buffers.is_empty() && info.constant_buffer_sizes[0] == 0 {
        world.machine.constants[0].clear();
    }
    for inputs in &mut world.inputs {
        for (word, value) in inputs.vertices.iter_mut().flat_map(|vertex| (0..=u8::MAX).zip(vertex)) {
            *value ^= u32::from(
                !Attribute::from_word(word).is_some_and(|attribute| info.loads.contains(attribute)),
            ) * 0x5555_5555;
        }
        for (word, value) in (0..).zip(&mut inputs.patch) {
            *value ^= u32::from(!names_patch(
                info,
                word,
                [&info.loads_tess_level_outer, &info.loads_tess_level_inner],
            )) * 0x5555_5555;
        }
        let unread = SystemValue::ALL.iter().filter(|&&value| !info.reads(value));
        unread.for_each(|&value| inputs.set_system_value(value, [0x5555_5555; 3]));
    }
    world
}

fn names_output(info: &Info, output: Output) -> bool {
    match output {
        Output::Attribute(word) => {
            Attribute::from_word(word).is_some_and(|attribute| info.stores.contains(attribute))
        }
        Output::Patch(word) => {
            names_patch(info, word, [&info.stores_tess_level_outer, &info.stores_tess_level_inner])
        }
        Output::Color(slot) => info.stores_color[usize::from(slot / 4)] >> (slot % 4) & 1 != 0,
        Output::Depth => info.stores_depth,
        Output::SampleMask => info.stores_sample_mask,
    }
}

#[test]
fn a_run_touches_nothing_that_info_does_not_name() {
    RUN.check(|choices| {
        let stage = choices.pick(&STAGES);
        let extras = Extras::runnable(choices);
        let sample = Sample::new(choices, stage, extras);
        let shader = finish(&mut Compiler::new(), &sample)?;
        let (program, info) = (shader.program(), shader.info());
        let outcome = sample.world.run(program)?;

        let records = outcome.outputs.iter().flat_map(|outputs| {
            outputs.emitted.iter().flat_map(|(_, vertex)| vertex).chain([&outputs.words])
        });
        let is_written = outcome.buffer != sample.world.machine.memory[&World::BUFFER];
        let mut usages = info.storage_buffers.iter().map(|buffer| buffer.usage).chain([info.global_memory]);
        let problem = if scramble_the_rest(sample.world.clone(), info).run(program)? != outcome {
            "reads"
        } else if !records.flat_map(BTreeMap::keys).all(|&output| names_output(info, output))
            || is_written && !usages.any(|usage| usage.contains(Usage::WRITTEN))
        {
            "writes"
        } else {
            return Ok(true);
        };
        Err(format!("{program}\n{problem} more than {info:?}"))
    });
}

#[test]
fn info_names_only_what_some_effect_depends_on() {
    RUN.check(|choices| {
        let shader = finish(&mut Compiler::new(), &Sample::any(choices, Extras::any))?;
        let (program, code, info) = (shader.program(), shader.program().code(), shader.info());
        let mut pending: Vec<_> = program
            .body()
            .filter(|(_, inst)| inst.opcode.effect().is_root())
            .map(|(value, _)| value)
            .collect();
        let (mut live, mut loads, mut constants) =
            (BTreeSet::new(), AttributeMask::default(), [0; ConstantAddress::SLOTS]);
        while let Some(value) = pending.pop() {
            let inst = &code[value];
            if live.insert(value.index()) {
                pending.extend(code.operands(inst));
            }
            match (inst.opcode, inst.immediate()) {
                (
                    Opcode::LoadAttribute
                    | Opcode::InterpolateAtCentroid
                    | Opcode::InterpolateAtSample
                    | Opcode::InterpolateAtOffset,
                    _,
                ) => {
                    loads.insert(inst.immediate());
                }
                (Opcode::LoadAttributeIndexed, _) => loads = loads | program.layout().inputs,
                (Opcode::LoadConstant, ConstantAddress { slot, offset }) => {
                    constants[usize::from(slot)] = constants[usize::from(slot)].max(u32::from(offset) + 4);
                }
                (Opcode::LoadConstantIndexed, _) => {
                    constants[inst.imm as usize] = ConstantAddress::BUFFER_SIZE
                }
                _ => {}
            }
        }
        let dead = (1..code.insts().len()).find(|index| !live.contains(index));
        if dead.is_some() || (loads, constants) != (info.loads, info.constant_buffer_sizes) {
            return Err(format!("instruction {dead:?} is dead, or {info:?} says too much of\n{program}"));
        }
        Ok(true)
    });
}

/// What a module declares, from its disassembly.
#[derive(PartialEq, Debug, Default)]
struct Declared {
    inputs: BTreeSet<u32>,
    outputs: BTreeSet<u32>,
    bindings: BTreeSet<u32>,
    types: Features,
    has_shared_memory: bool,
}

impl Declared {
    fn by_spirv(module: &Module) -> Result<Self, String> {
        let text = disassemble_spirv(module);
        let lines: Vec<Vec<_>> = text.lines().map(|line| line.split(' ').collect()).collect();
        let code = lines.iter().skip_while(|line| !line.contains(&"OpFunction"));
        let used: BTreeSet<_> = code.flatten().collect();
        let decoration = |id, name| {
            lines
                .iter()
                .find(|line| line.starts_with(&["OpDecorate", id, name]))
                .map(|line| line.get(3).map_or(0, |n| n.parse().unwrap()))
        };
        // Several views may share a binding.
        let is_used = |id| {
            let views = lines.iter().filter(|line| line.get(2) == Some(&"Binding")).map(|line| line[1]);
            let mut aliases = views.filter(|&view| decoration(view, "Binding") == decoration(id, "Binding"));
            used.contains(&id) || aliases.any(|alias| used.contains(&alias))
        };
        let mut declared = Self::default();
        for line in &lines {
            match line[..] {
                [id, _, "OpVariable", _, class, ..] => {
                    if !is_used(id) && decoration(id, "BuiltIn").is_none() {
                        return Err(format!("{id} is never used in\n{text}"));
                    }
                    let location = decoration(id, "Location").filter(|_| decoration(id, "Patch").is_none());
                    declared.inputs.extend(location.filter(|_| class == "Input"));
                    declared.outputs.extend(location.filter(|_| class == "Output"));
                    declared.bindings.extend(decoration(id, "Binding"));
                    declared.has_shared_memory |= class == "Workgroup";
                }
                [_, _, "OpTypeFloat", "64"] => declared.types |= Features::DOUBLE_PRECISION,
                [_, _, "OpTypeFloat", "16"] => declared.types |= Features::LOW_PRECISION,
                [_, _, "OpTypeInt", "64", _] => declared.types |= Features::INT64_OPS,
                _ => {}
            }
        }
        Ok(declared)
    }

    /// Microsoft's disassembler puts the flags, the signatures and the resources in comments before the code.
    fn by_dxil(module: &Module) -> Result<Self, String> {
        let text = disassemble_dxil(&module.to_bytes());
        let mut declared =
            Self { has_shared_memory: text.contains("addrspace(3) global"), ..Self::default() };
        let mut heading = "";
        for line in text.lines().map_while(|line| line.strip_prefix(';')).map(str::trim) {
            heading = line.strip_suffix(':').unwrap_or(heading);
            match (heading, &Vec::from_iter(line.split_whitespace())[..]) {
                ("Input signature", ["TEXCOORD", index, ..]) => declared.inputs.extend(index.parse::<u32>()),
                ("Output signature", ["TEXCOORD" | "SV_Target", index, ..]) => {
                    declared.outputs.extend(index.parse::<u32>())
                }
                ("Resource Bindings", [.., register, _]) => {
                    declared.bindings.extend(register.trim_start_matches(char::is_alphabetic).parse::<u32>());
                }
                (_, ["Double-precision", "floating", "point"]) => {
                    declared.types |= Features::DOUBLE_PRECISION
                }
                (_, ["Use", "native", "low", "precision"]) => declared.types |= Features::LOW_PRECISION,
                (_, ["64-Bit", "integer"]) => declared.types |= Features::INT64_OPS,
                _ => {}
            }
        }
        Ok(declared)
    }

    fn by_info(module: &Module) -> Self {
        let info = &module.info;
        let bits = |mask: u32| (0..32).filter(move |bit| mask >> bit & 1 != 0);
        let colors = (0..8).filter(|&target| info.stores_color[target as usize] != 0);
        Self {
            inputs: bits(info.loads.generics()).collect(),
            outputs: bits((info.stores | info.loads_outputs).generics()).chain(colors).collect(),
            bindings: module.bindings.entries.iter().map(|bound| bound.binding.number).collect(),
            types: info.features
                & (Features::DOUBLE_PRECISION | Features::INT64_OPS | Features::LOW_PRECISION),
            has_shared_memory: info.shared_memory_size != 0,
        }
    }
}

fn check_declarations(host: Host, read: fn(&Module) -> Result<Declared, String>) {
    Run { cases: 100, judged: 75, ..RUN }.check(|choices| {
        let (sample, mut compiler) = (Sample::any(choices, Extras::any), Compiler::new());
        let shader = finish(&mut compiler, &sample)?;
        let Some(module) = unless_refused(emit(&mut compiler, &shader, &host))? else { return Ok(false) };
        let (declared, mut expected) = (read(&module)?, Declared::by_info(&module));
        if host.is_direct3d() {
            // A container has no flag that `Info` lacks, but loses one with code that the emitter leaves out.
            expected.types &= declared.types;
        } else {
            // SPIR-V also declares 16-bit integers to access memory by, so only halves tell.
            expected.types.set(Features::LOW_PRECISION, module.info.types.contains_scalar(Type::F16));
        }
        if declared == expected {
            Ok(true)
        } else {
            Err(format!("{declared:?} is not {expected:?} for\n{}", shader.program()))
        }
    });
}

#[test]
fn a_spirv_module_declares_what_its_info_says_and_uses_all_of_it() {
    check_declarations(Host::DESKTOP, Declared::by_spirv);
}

#[test]
fn a_dxil_container_declares_what_its_info_says() {
    check_declarations(Host::D3D12, Declared::by_dxil);
}
