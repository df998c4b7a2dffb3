//! The caller's binding model, as the two disassemblers see it in the output.

use reglaze::Resource::*;
use reglaze::ir::{
    self, Builder, ComponentType, ConstantAddress, ImageFormat, ImageUse, Layout, Source, TextureOperands,
    TextureType, Value,
};
use reglaze::{
    Binding, Bindings, Compiler, Error, Host, Module, PipelineState, Request, SequentialBindings, Stage,
};
use reglaze_testkit::validator::{disassemble_dxil, disassemble_spirv, validate};

/// Uses an image, an image buffer, an array of three textures, a texture buffer, two constant buffers and a draw
/// value: the reverse of the order in which they are bound.
fn emit(host: &Host, bindings: &mut dyn Bindings) -> reglaze::Result<Module> {
    let mut ir = Builder::new(Layout::new(Stage::Fragment));
    let handle = |offset| ConstantAddress { slot: 2, offset }.into();
    let (component, zero, half) = (ComponentType::Float, ir.u32(0), ir.f32(0.5));
    let (origin, centre, texel) =
        (ir.construct(&[zero; 2]), ir.construct(&[half; 2]), ir.construct(&[half; 4]));
    for (ty, coords) in [(TextureType::D2, origin), (TextureType::Buffer, zero)] {
        let format = Some(ImageFormat::Rgba8Unorm);
        let image = ir.image(ir::Image { source: Source::Single(handle(0)), ty, component, format });
        ir.image_store(
            ImageUse { image, atomic: ir::AtomicOp::Add, coherent: false },
            Value::NONE,
            coords,
            texel,
        );
    }
    let mut texture = |source, ty| ir.texture(ir::Texture { source, ty, component, depth_compare: false });
    let array = texture(Source::Array { first: handle(8), count: 3, stride: 8 }, TextureType::D2);
    let buffer = texture(Source::Single(handle(4)), TextureType::Buffer);
    let sample =
        ir.sample(array, TextureOperands { index: zero, coords: centre, ..TextureOperands::default() });
    let fetched = ir.fetch(buffer, TextureOperands { coords: zero, ..TextureOperands::default() });
    let scale = ir.draw_value(reglaze::draw_value::TARGET_SCALE);
    let colors = [
        ir.extract(sample, 0),
        ir.extract(fetched, 0),
        ir.load_constant(ConstantAddress { slot: 7, offset: 0 }),
        ir.load_constant(ConstantAddress { slot: 3, offset: 0 }),
        ir.bitcast(ir::Type::F32, scale),
    ];
    (0..).zip(colors).for_each(|(slot, color)| ir.store_color(slot, color));

    let mut compiler = Compiler::new();
    let shader = compiler.finish(&mut ir).unwrap();
    let module = compiler.emit(&shader, host, &PipelineState::default(), bindings)?;
    validate(&module, host).unwrap();
    Ok(module)
}

/// The last word of each line that has `pattern`, as a number, in rising order.
fn numbers(text: &str, pattern: &str) -> Vec<u32> {
    let lines = text.lines().filter(|line| line.contains(pattern));
    let mut numbers: Vec<_> = lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

#[test]
fn the_preset_has_yuzu_s_order_and_runs_on() {
    let mut bindings = SequentialBindings { next: Binding { set: 0, number: 10 }, separate_samplers: false };
    let module = emit(&Host::DESKTOP, &mut bindings).unwrap();
    let entries =
        Vec::from_iter(module.bindings.entries.iter().map(|bound| (bound.resource, bound.binding.number)));
    let order = [
        ConstantBuffer(3),
        ConstantBuffer(7),
        TextureBuffer(1),
        ImageBuffer(1),
        CombinedTexture(0),
        Image(0),
    ];
    assert_eq!(entries, Vec::from_iter(order.into_iter().zip(10..)));
    assert_eq!(numbers(&disassemble_spirv(&module), " Binding "), Vec::from_iter(10..16));
    assert_eq!((bindings.next.number, module.bindings.push_constant_offset), (16, Some(0)));
}

/// Scatters resources over sets and numbers, with samplers apart.
struct Scattered {
    placed: u32,
    push_constant_offset: Option<u32>,
}

impl Bindings for Scattered {
    fn bind(&mut self, _: Request) -> Binding {
        self.placed += 1;
        Binding { set: self.placed % 3 + 1, number: 100 - 10 * self.placed }
    }

    fn separate_samplers(&self) -> bool {
        true
    }

    fn push_constant_offset(&self, _: Stage) -> Option<u32> {
        self.push_constant_offset
    }
}

#[test]
fn spirv_has_the_caller_s_sets_numbers_and_samplers() {
    let module = emit(&Host::DESKTOP, &mut Scattered { placed: 0, push_constant_offset: None }).unwrap();
    let text = disassemble_spirv(&module);
    assert_eq!(numbers(&text, " Binding "), [20, 30, 40, 50, 60, 70, 80, 90]);
    assert_eq!(numbers(&text, " DescriptorSet "), [1, 2, 3]);
    assert!(text.contains("OpTypeSampler") && !text.contains("PushConstant"));
    assert_eq!(module.bindings.get(Sampler(0)), Some(Binding { set: 1, number: 40 }));
    assert_eq!(module.bindings.get(DrawValues), Some(Binding { set: 3, number: 20 }));
}

#[test]
fn push_constants_start_where_the_caller_says() {
    let with =
        |offset| emit(&Host::BASELINE, &mut Scattered { placed: 0, push_constant_offset: Some(offset) });
    let offsets = |offset| numbers(&disassemble_spirv(&with(offset).unwrap()), " Offset ").pop().unwrap();
    assert_eq!(offsets(68), offsets(0) + 68);
    for offset in [2, u32::MAX - 3] {
        assert!(matches!(with(offset), Err(Error::InvalidState(_))));
    }
}

#[test]
fn dxil_has_the_caller_s_spaces_and_registers() {
    let module = emit(&Host::D3D12, &mut Scattered { placed: 0, push_constant_offset: Some(0) }).unwrap();
    let text = disassemble_dxil(&module.to_bytes());
    let places = "cb90,space2 cb80,space3 t70,space1 u60,space2 t50,space3 s40,space1 u30,space2 cb20,space3";
    assert!(places.split(' ').all(|place| text.contains(place)), "{text}");
}

#[test]
fn an_array_takes_a_register_for_each_element() {
    let module = emit(&Host::D3D12, &mut SequentialBindings::default()).unwrap();
    let numbers =
        [Texture(0), Sampler(0), Image(0)].map(|resource| module.bindings.get(resource).unwrap().number);
    assert_eq!(numbers, [4, 7, 10]);
}
