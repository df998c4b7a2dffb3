//! Collect-shader-info: one sweep over a finished program records what it uses.

use crate::bits::ones;
use crate::info::{Features, Info, Usage, Used};
use crate::ir::{
    Access, Attribute, ConstantAddress, Image, ImageUse, Inst, Opcode, Patch, Program, Space, Stage,
    SystemValue, TextureOperands, TextureUse, Type, TypeSet, Value, Width, by_opcode,
};

/// More writable resources than this need [`Features::MANY_UAVS`].
const FEW_UAVS: u64 = 8;

/// By opcode: whether an instruction says more than its opcode and type. The table lists those that don't first.
static SAYS_MORE: [u8; Opcode::ALL.len()] = by_opcode!(
    |opcode| opcode as u8 >= Opcode::LoadAttribute as u8 && !matches!(opcode, Opcode::ConstantRow)
);

/// Replaces `info` with what `program` uses.
pub fn collect_shader_info(program: &Program, info: &mut Info) {
    let resources = program.resources();
    // A record that no program has filled in yet has no types.
    if info.types != TypeSet::default() {
        clear_keeping_memory(info);
    }
    info.stage = program.layout().stage;
    list_unused(&mut info.storage_buffers, &resources.storage_buffers);
    list_unused(&mut info.textures, &resources.textures);
    list_unused(&mut info.images, &resources.images);
    let insts = &program.code().insts()[1..];
    let mut types = TypeSet::default();
    for chunk in insts.chunks(u64::BITS as usize) {
        // Noting those that say more spares a branch for each, which could not be predicted.
        let mut others = 0u64;
        for inst in chunk.iter().rev() {
            info.opcodes.insert(inst.opcode);
            types = types.with(inst.ty);
            others = 2 * others + u64::from(SAYS_MORE[inst.opcode as usize]);
        }
        ones(others).for_each(|position| visit(info, program, &chunk[usize::from(position)]));
    }
    info.types = types;
    if types.contains(Type::F64) && insts.iter().any(needs_double_extensions) {
        info.features |= Features::DOUBLE_EXTENSIONS;
    }
    summarize(info, program);
}

#[inline(never)]
fn clear_keeping_memory(info: &mut Info) {
    let Info { mut storage_buffers, mut textures, mut images, .. } = std::mem::take(info);
    storage_buffers.clear();
    textures.clear();
    images.clear();
    (info.storage_buffers, info.textures, info.images) = (storage_buffers, textures, images);
}

#[inline(always)]
fn list_unused<T: Copy>(list: &mut impl Extend<Used<T>>, resources: &[T]) {
    if !resources.is_empty() {
        list.extend(resources.iter().map(|&resource| Used { resource, usage: Usage::empty() }));
    }
}

fn needs_double_extensions(inst: &Inst) -> bool {
    use Opcode::*;
    matches!(inst.opcode, FFma | FDiv | SignedToFloat | UnsignedToFloat | FloatToSigned | FloatToUnsigned)
        && (inst.ty == Type::F64 || inst.args[0].ty() == Type::F64)
}

fn visit(info: &mut Info, program: &Program, inst: &Inst) {
    use Opcode::*;
    let layout = program.layout();
    match inst.opcode {
        LoadAttribute | InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
            info.loads.insert_word(inst.imm as u8);
        }
        LoadOutput => info.loads_outputs.insert_word(inst.imm as u8),
        StoreAttribute => info.stores.insert_word(inst.imm as u8),
        LoadAttributeIndexed => {
            (info.loads, info.loads_indexed_attributes) = (info.loads | layout.inputs, true)
        }
        LoadOutputIndexed => {
            (info.loads_outputs, info.loads_indexed_attributes) = (info.loads_outputs | layout.outputs, true);
        }
        StoreAttributeIndexed => {
            (info.stores, info.stores_indexed_attributes) = (info.stores | layout.outputs, true)
        }
        LoadPatch | StorePatch => visit_patch(info, inst.immediate(), inst.opcode == StorePatch),
        LoadPatchIndexed | StorePatchIndexed => {
            layout
                .indexed_patches()
                .for_each(|patch| visit_patch(info, patch, inst.opcode == StorePatchIndexed));
        }
        StoreColor => info.stores_color[inst.imm as usize / 4 % 8] |= 1 << (inst.imm % 4),
        SystemValue => info.system_values |= 1 << (inst.imm % 32),
        DrawValue => info.draw_values |= 1 << (inst.imm % 32),
        EmitVertex | EndPrimitive => info.streams |= 1 << (inst.imm % 4),

        LoadConstant => {
            let ConstantAddress { slot, offset } = inst.immediate();
            read_constants(info, slot.into(), u32::from(offset) + 4);
        }
        LoadConstantIndexed => {
            read_constants(info, inst.imm, ConstantAddress::BUFFER_SIZE);
            info.indexed_constant_buffers |= 1 << (inst.imm % 32);
        }
        Load | Store | Atomic | CompareSwap => match Access::if_usual(inst.imm) {
            Some(usual) => visit_memory(info, inst, usual),
            None => visit_memory(info, inst, inst.immediate()),
        },

        Sample | Gather | TextureLod | Fetch | TextureSize | TextureLevels => {
            let code = program.code();
            let TextureOperands { min_lod, offset, .. } = TextureOperands::from_slice(code.operands(inst));
            info.bounds_lod |= min_lod != Value::NONE;
            if let Some(texture) = info.textures.get_mut(usize::from(inst.immediate::<TextureUse>().texture))
            {
                let sampled = matches!(inst.opcode, Sample | Gather | TextureLod);
                texture.usage |= if sampled { Usage::READ | Usage::SAMPLED } else { Usage::READ };
                if matches!(inst.opcode, Fetch | TextureSize) {
                    texture.usage |= Usage::TEXELS;
                }
                if offset != Value::NONE && inst.opcode != Gather && !code.is_constant_vector(offset) {
                    texture.usage |= Usage::VARIABLE_OFFSET;
                }
            }
        }
        ImageLoad | ImageStore | ImageAtomic | ImageCompareSwap => {
            let ImageUse { image, coherent, .. } = inst.immediate();
            if let Some(image) = info.images.get_mut(usize::from(image)) {
                image.usage |= access_usage(inst.opcode, coherent);
            }
        }
        _ => {}
    }
}

fn visit_patch(info: &mut Info, patch: Patch, stores: bool) {
    let flag = match (patch, stores) {
        (Patch::TessLevelOuter(edge), true) => &mut info.stores_tess_level_outer[usize::from(edge)],
        (Patch::TessLevelOuter(edge), false) => &mut info.loads_tess_level_outer[usize::from(edge)],
        (Patch::TessLevelInner(axis), true) => &mut info.stores_tess_level_inner[usize::from(axis)],
        (Patch::TessLevelInner(axis), false) => &mut info.loads_tess_level_inner[usize::from(axis)],
        (Patch::Generic(index, _), _) => &mut info.uses_patches[usize::from(index)],
    };
    *flag = true;
}

fn read_constants(info: &mut Info, slot: u32, bytes: u32) {
    if let Some(size) = info.constant_buffer_sizes.get_mut(slot as usize) {
        *size = bytes.max(*size);
    }
}

fn access_usage(opcode: Opcode, coherent: bool) -> Usage {
    let direction = match opcode {
        Opcode::Load | Opcode::ImageLoad => Usage::READ,
        Opcode::Store | Opcode::ImageStore => Usage::WRITTEN,
        _ => Usage::READ | Usage::WRITTEN | Usage::ATOMIC,
    };
    if coherent { direction | Usage::COHERENT } else { direction }
}

#[inline(always)]
fn visit_memory(info: &mut Info, inst: &Inst, access: Access) {
    let [_, stored, _]: [Value; 3] = inst.args;
    let ty = if inst.opcode == Opcode::Store { stored.ty() } else { inst.ty };
    let size = match access.width {
        Width::Byte => Usage::BYTES,
        Width::Short => Usage::SHORTS,
        Width::Full if ty == Type::U64 => Usage::ATOMIC64,
        Width::Full if ty.lanes() > 1 => Usage::VECTORS,
        Width::Full => Usage::WORDS,
    };
    let usage = match access.space {
        Space::Local => &mut info.local_memory,
        Space::Shared => &mut info.shared_memory,
        Space::Global => &mut info.global_memory,
        Space::Storage(index) => match info.storage_buffers.get_mut(usize::from(index)) {
            Some(buffer) => &mut buffer.usage,
            None => return,
        },
    };
    *usage |= access_usage(inst.opcode, access.coherent) | size;
}

/// Fills in what follows from the rest.
fn summarize(info: &mut Info, program: &Program) {
    use Opcode::*;
    let layout = program.layout();
    info.stores_depth = info.uses(StoreDepth);
    info.stores_sample_mask = info.uses(StoreSampleMask);
    info.loads_tess_coord = [0, 1].map(|axis| info.loads.contains(Attribute::TessCoord(axis)));
    info.uses_invocation_id = info.reads(self::SystemValue::InvocationId)
        || info.stage == Stage::TessControl && !info.stores.is_empty();
    info.local_memory_size = if info.local_memory.is_empty() { 0 } else { layout.local_memory_size };
    info.shared_memory_size = if info.shared_memory.is_empty() { 0 } else { layout.shared_memory_size };
    if info.uses(BeginInterlock) {
        // A critical section must see what the one before it wrote.
        let buffers = info.storage_buffers.iter_mut().map(|buffer| &mut buffer.usage);
        let usages = buffers.chain(info.images.iter_mut().map(|image| &mut image.usage));
        usages.filter(|usage| usage.writes()).for_each(|usage| *usage |= Usage::COHERENT);
    }
    if info.stage == Stage::Fragment {
        for index in ones(info.loads.generics()) {
            info.interpolation[usize::from(index)] =
                Some(layout.interpolation_of(Attribute::Generic(index, 0)));
        }
    }

    let images = info.images.iter().map(|image| u64::from(image.resource.source.count()));
    let uavs = images.sum::<u64>() + info.storage_buffers.len() as u64;
    let has = |scalar| info.types.contains_scalar(scalar);
    let rules = [
        (Features::MANY_UAVS, uavs > FEW_UAVS),
        (Features::DOUBLE_PRECISION, has(Type::F64)),
        (Features::LOW_PRECISION, has(Type::F16) || has(Type::U16)),
        (Features::INT64_OPS, has(Type::U64)),
        (Features::UAV_LOAD_ADDITIONAL_FORMATS, info.images.iter().any(loads_several_components)),
        (
            Features::WAVE_OPS,
            info.uses_any(&[VoteAll, VoteAny, Ballot, Shuffle, QuadSwap, QuadBroadcast])
                || info.reads(self::SystemValue::LaneId),
        ),
    ];
    rules.into_iter().filter(|&(_, holds)| holds).for_each(|(feature, _)| info.features |= feature);
}

/// Whether the image may be loaded from with a format other than one component of 32 bits.
fn loads_several_components(image: &Used<Image>) -> bool {
    image.usage.contains(Usage::READ) && image.components() > 1
}
