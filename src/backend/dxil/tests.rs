//! The table of operations against Microsoft's validator, for each operation that needs no resource or signature element.

use reglaze_testkit::validator::validate_dxil;

use super::bitstream::BitWriter;
use super::container;
use super::entry::{
    ENTRY_SYMBOL, Entry, InputPrimitive, OutputTopology, Partitioning, Properties, TessellatorOutput,
};
use super::module::{Module, Type, Widths};
use super::ops::{Op, Overload, Slot};
use super::packed::Name;
use super::signature::{Component, Domain, Element, Mode, Semantic};
use super::{ShaderKind, ShaderModel};

fn stands_alone(op: Op) -> bool {
    let class = op.info().class;
    let names_an_element = class.parameters.starts_with(&[Slot::I32, Slot::I32, Slot::I8]);
    let has_handle = class.result == Slot::Handle || class.parameters.contains(&Slot::Handle);
    !names_an_element && !has_handle && op != Op::CheckAccessFullyMapped
}

fn declare_stage(module: &mut Module, entry: &mut Entry) -> Properties {
    let (input_points, domain) = (1, Domain::Isoline);
    let factors =
        Element { rows: 2, ..Element::new(Semantic::TessFactor, Component::Float, Mode::None, Some(0), 1) };
    match module.kind() {
        ShaderKind::Pixel => Properties::Pixel,
        ShaderKind::Vertex => Properties::Vertex,
        ShaderKind::Compute => Properties::Compute { threads: [4, 4, 1] },
        ShaderKind::Geometry => {
            let (input, output) = (InputPrimitive::Point, OutputTopology::Points);
            Properties::Geometry { input, output, max_vertices: 1, streams: 1, instances: 1 }
        }
        ShaderKind::Domain => {
            entry.patch.push(factors);
            Properties::Domain { input_points, domain }
        }
        ShaderKind::Hull => {
            entry.patch.push(factors);
            module.begin_procedure();
            let arguments = [module.int(0), module.int(0), module.byte(0), module.float(1.0)];
            module.call(Op::StorePatchConstant, Type::F32, &arguments);
            module.ret();
            let patch_function = module.end_procedure(&const { Name::new("patch") });
            let (partitioning, output) = (Partitioning::Integer, TessellatorOutput::Line);
            Properties::Hull { patch_function, input_points, output_points: 1, domain, partitioning, output }
        }
    }
}

/// The validator's verdict on a shader of exactly this model that makes one call.
fn validate(op: Op, overload: Overload, stage: ShaderKind, model: ShaderModel) -> Result<(), String> {
    let (mut module, mut entry) = (Module::default(), Entry::default());
    module.reset(stage, ShaderModel::V6_8, Widths::guess(100));
    entry.properties = declare_stage(&mut module, &mut entry);
    module.begin_procedure();
    let arguments: Vec<_> = (op.info().class.parameters.iter())
        .map(|&slot| {
            let ty = module.types.slot(slot, overload);
            module.constants.scalar(ty, if op == Op::Barrier { 2 } else { 0 })
        })
        .collect();
    module.call(op, Type::of(overload), &arguments);
    module.ret();
    entry.function = module.end_procedure(&ENTRY_SYMBOL);
    // What the table forbids is emitted all the same.
    _ = module.check();
    module.force_model(model);
    entry.describe(&mut module);
    assert_eq!(module.finish(), Ok(None));
    validate_dxil(container::write(&mut BitWriter::default(), &module, &entry))
}

#[test]
fn the_validator_accepts_a_call_exactly_where_the_table_does() {
    let mut disagreements = Vec::new();
    for &op in Op::ALL.iter().filter(|&&op| stands_alone(op)) {
        let exists = |overload, stage| op.since(overload, stage).is_some();
        let mut pairs =
            Overload::ALL.into_iter().flat_map(|overload| ShaderKind::ALL.map(|stage| (overload, stage)));
        let (usual_overload, usual_stage) = (pairs.clone().rev())
            .find(|&(overload, stage)| {
                matches!(overload, Overload::I32 | Overload::F32) && exists(overload, stage)
            })
            .or_else(|| pairs.find(|&(overload, stage)| exists(overload, stage)))
            .unwrap();
        let models = (0..).map_while(ShaderModel::from_minor);
        let places = models.flat_map(|model| ShaderKind::ALL.map(|stage| (usual_overload, stage, model)));
        let is_overloaded = op.info().class.parameters.contains(&Slot::T);
        let overloads = Overload::ALL[1..].iter().filter(|_| is_overloaded);
        for (overload, stage, model) in
            places.chain(overloads.map(|&overload| (overload, usual_stage, ShaderModel::V6_8)))
        {
            let verdict = validate(op, overload, stage, model);
            if verdict.is_ok() != op.is_valid(overload, stage, model) {
                disagreements.push(format!("{op:?}.{overload} in {stage:?} {model}: {verdict:?}"));
            }
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
