//! Arithmetic in every type, and the table of operations.

use reglaze::backend::dxil::ops::{Op, Overload};
use reglaze::backend::dxil::{DxilError, ShaderKind, ShaderModel};
use reglaze::ir::{
    Access, Builder, ConstantAddress, Immediate, Layout, Opcode, Relation, Returns, Stage, StorageBuffer,
    Type, TypeSet, Value, eval,
};
use reglaze::{Compiler, Host, Target};

use super::{Job, MODELS};

/// A compute shader that stores each value that it is given.
struct Kernel {
    ir: Builder,
    unknowns: u16,
    stores: u32,
}

impl Kernel {
    fn new() -> Self {
        Self { ir: Builder::new(Layout::new(Stage::Compute)), unknowns: 0, stores: 0 }
    }

    fn unknown(&mut self, ty: Type) -> Value {
        if ty.lanes() > 1 {
            let lanes: Vec<_> = (0..ty.lanes()).map(|_| self.unknown(ty.scalar())).collect();
            return self.ir.construct(&lanes);
        }
        self.unknowns += 1;
        let [low, high] = [0, 4].map(|half| {
            let word = self.ir.load_constant(ConstantAddress { slot: 1, offset: 8 * self.unknowns + half });
            self.ir.bitcast(Type::U32, word)
        });
        let bits = match ty.bits() {
            1 => return self.ir.ucompare(Relation::LESS, low, high),
            16 => self.ir.uconvert(Type::U16, low),
            32 => low,
            _ => self.ir.construct(&[low, high]),
        };
        self.ir.bitcast(ty, bits)
    }

    fn store(&mut self, value: Value) {
        let ty = value.ty();
        if ty.lanes() > 1 {
            return (0..ty.lanes() as u32).for_each(|lane| {
                let lane = self.ir.extract(value, lane);
                self.store(lane);
            });
        }
        let (address, other) = (self.ir.u32(8 * self.stores), self.ir.u32(1));
        let words = match ty.bits() {
            1 => self.ir.select(value, address, other),
            16 => {
                let bits = self.ir.bitcast(Type::U16, value);
                self.ir.uconvert(Type::U32, bits)
            }
            bits => self.ir.bitcast(Type::U32.vector(bits as usize / 32), value),
        };
        let space = self.ir.storage_buffer(StorageBuffer { descriptor: ConstantAddress::default() });
        self.ir.store(Access::new(space), address, words);
        self.stores += 1;
    }

    fn finish(mut self) -> Job {
        Job::new(Compiler::new().finish(&mut self.ir).unwrap())
    }
}

/// The constants that the validator has rules about.
fn edge_values(ty: Type) -> Vec<u64> {
    if ty.is_float() {
        [0.0, -0.0, 2.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]
            .map(|value| eval::from_f64(ty, value))
            .into()
    } else {
        vec![0, 1, 32, 64, ty.mask() / 2 + 1, ty.mask()]
    }
}

/// Each way to type an arithmetic opcode: its result, then its operands.
fn typings(opcode: Opcode) -> Vec<(Type, Vec<Type>)> {
    let signature = opcode.signature();
    let mut typings = Vec::new();
    for tied in signature.operands[signature.tied()].types.iter() {
        let operand = |types: TypeSet| types.iter().next().filter(|_| !types.contains(tied)).unwrap_or(tied);
        let operands: Vec<_> = signature.operands.iter().map(|declared| operand(declared.types)).collect();
        let results = match signature.returns {
            Returns::OneOf(types) if opcode != Opcode::Dot => types,
            _ => TypeSet::of(&[tied.scalar()]),
        };
        let converts = matches!(opcode, Opcode::FConvert | Opcode::UConvert | Opcode::SConvert);
        let results = results.iter().filter(|&result| !converts || result != tied);
        typings.extend(results.map(|result| (result, operands.clone())));
    }
    typings
}

#[test]
fn arithmetic_is_valid_in_every_type_with_any_constant_operand() {
    let arithmetic = Opcode::LogicalAnd as u8..=Opcode::PackHalf as u8;
    for &opcode in
        Opcode::ALL.iter().filter(|&&opcode| opcode == Opcode::Select || arithmetic.contains(&(opcode as u8)))
    {
        let mut kernel = Kernel::new();
        for (result, types) in typings(opcode) {
            let unknowns: Vec<_> = types.iter().map(|&ty| kernel.unknown(ty)).collect();
            let mut lists = vec![unknowns.clone()];
            for (position, &ty) in types.iter().enumerate().filter(|(_, ty)| ty.lanes() == 1) {
                for bits in edge_values(ty) {
                    let mut operands = unknowns.clone();
                    operands[position] = kernel.ir.constant(ty, bits);
                    lists.push(operands);
                }
            }
            let relations = if opcode.signature().immediate.is_some() { 16 } else { 1 };
            for (relation, operands) in
                (0..relations).flat_map(|bits| lists.iter().map(move |list| (bits, list)))
            {
                let value =
                    kernel.ir.instruction(opcode, result, Relation::unpack(relation).pack(), operands);
                kernel.store(value);
            }
        }
        kernel.finish().emit_for_each_model();
    }
}

#[test]
fn every_bit_cast_is_valid() {
    let types: Vec<_> = Opcode::Bitcast.signature().operands[0].types.iter().collect();
    let size = |ty: Type| ty.bits() as usize * ty.lanes();
    for &from in &types {
        let mut kernel = Kernel::new();
        for &to in types.iter().filter(|&&to| size(to) == size(from)) {
            let value = kernel.unknown(from);
            let value = kernel.ir.bitcast(to, value);
            kernel.store(value);
        }
        kernel.finish().emit_for_each_model();
    }
}

#[test]
fn wave_operations_are_valid_in_every_stage() {
    let body = "%c: bool = ucompare [less] %u, 7
        %all: bool = vote_all %c; %any: bool = vote_any %all
        %ballot: u32x4 = ballot %any; store [storage0] 0, %ballot
        %lane: u32 = system_value [lane_id]; %a: u32 = shuffle %u, %lane
        %b: u32 = quad_swap [1] %a; %d: u32 = quad_swap [3] %b; %e: u32 = quad_broadcast [2] %d
        store [storage0] 16, %e";
    for stage in ["vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute"] {
        Job::parse(&format!("{stage}; storage0 = c0[0x0]"), body).emit_for_each_model();
    }
}

#[test]
fn a_double_is_tested_for_nan_without_the_operation_that_lacks_its_overload() {
    let test = |ty| {
        let body = format!("%x: {ty} = unsigned_to_float %u; %n: bool = is_nan %x; if %n; demote; end_if");
        Job::parse("fragment", &body).emit().function("main")
    };
    assert!(test("f32").contains("@dx.op.isSpecialFloat.f32(i32 8,"));
    assert!(test("f64").contains("fcmp uno double"));
}

#[test]
fn an_error_names_the_operation_its_overload_the_stage_and_the_models() {
    let message =
        |op: Op, overload, stage, model| op.require(overload, stage, model).unwrap_err().to_string();
    assert_eq!(
        message(Op::IsNaN, Overload::F64, ShaderKind::Pixel, ShaderModel::V6_8),
        "DXIL has no IsNaN (opcode 8) with overload f64 in a Pixel shader of model 6.8: no shader model has it"
    );
    assert_eq!(
        message(Op::DerivFineX, Overload::F32, ShaderKind::Compute, ShaderModel::V6_2),
        "DXIL has no DerivFineX (opcode 85) with overload f32 in a Compute shader of model 6.2: it needs 6.6"
    );
    assert_eq!(
        message(Op::Discard, Overload::Void, ShaderKind::Hull, ShaderModel::V6_0),
        "DXIL has no Discard (opcode 82) with overload void in a Hull shader of model 6.0: no shader model has it"
    );
}

#[test]
fn the_lowest_model_that_serves_is_declared() {
    let shadow = "fragment; texture0 = d2 float depth_compare c0[0x0]";
    let compare = |level| {
        format!(
            "%p: f32x2 = construct %f, %f
            %s: f32 = sample [texture0] coords: %p, {level}; store_color [0] %s"
        )
    };
    for (declarations, body, lowest) in [
        ("fragment", "store_color [0] %f", 0),
        ("fragment; denormals32 flush", "%s: f32 = fadd %f, 1.0; store_color [0] %s", 2),
        (
            "fragment",
            "%h: f16 = fconvert %f; %s: f16 = fmul %h, %h; %w: f32 = fconvert %s; store_color [0] %w",
            2,
        ),
        ("compute; storage0 = c0[0x0]", "%w: u64 = uconvert %u; %old: u64 = atomic [storage0] %w, 8", 6),
        ("fragment", "%h: bool = is_helper; %s: f32 = select %h, %f, 1.0; store_color [0] %s", 6),
        (shadow, &compare("lod: 0.0, compare: %f"), 0),
        (shadow, &compare("lod: %f, compare: %f"), 7),
        (shadow, &compare("bias: %f, compare: %f"), 8),
        ("vertex", "%b: u32 = system_value [base_instance]; store_attribute [layer] %b", 8),
    ] {
        assert_eq!(Job::parse(declarations, body).emit().model(), lowest, "{body}");
    }
}

#[test]
fn what_a_model_lacks_is_lowered_even_if_the_device_has_it() {
    let body = "%h: f16 = fconvert %f; %s: f16 = fmul %h, %h; %w: f32 = fconvert %s; store_color [0] %w";
    for max_minor in MODELS {
        let mut job = Job::parse("fragment; denormals32 preserve", body);
        job.host = Host::DESKTOP;
        job.host.target = Target::Dxil { max_minor };
        assert_eq!(job.emit().model(), max_minor.min(2));
    }
}

#[test]
fn an_operation_without_an_exact_lowering_is_refused_below_its_model() {
    let body = "%p: f32x2 = construct %f, %f
        %s: f32 = sample [texture0] coords: %p, lod: %f, compare: %f; store_color [0] %s";
    let error = Job::parse("fragment; texture0 = d2 float depth_compare c0[0x0]", body).up_to(6).refusal();
    let (op, overload, stage) = (Op::SampleCmpLevel, Overload::F32, ShaderKind::Pixel);
    let (highest, needs) = (ShaderModel::V6_6, Some(ShaderModel::V6_7));
    assert_eq!(error, DxilError::InvalidOperation { op, overload, stage, highest, needs });
}
