//! What the builder makes of a few calls, and how it reports misuse.

use reglaze::ir::{Attribute, BuildError, Builder, Layout, Opcode, Program, Relation, Stage, Type, Value};
use reglaze::{Compiler, Error};

/// Builds a fragment shader from two inputs, and stores the value that `body` gives.
fn build(body: impl FnOnce(&mut Builder, [Value; 2]) -> Value) -> Result<Program, Error> {
    let mut ir = Builder::new(Layout::new(Stage::Fragment));
    let inputs = [0, 1].map(|component| ir.load_attribute(Attribute::Generic(0, component), Value::NONE));
    let result = body(&mut ir, inputs);
    let color = ir.bitcast(Type::F32, result);
    ir.store_color(0, color);
    Compiler::new().finish(&mut ir).map(|shader| shader.program().clone())
}

/// The names of the instructions between the loads of inputs and the last store.
fn opcodes(body: impl FnOnce(&mut Builder, [Value; 2]) -> Value) -> String {
    let program = build(body).unwrap();
    let opcodes =
        program.body().map(|(_, inst)| inst.opcode).filter(|&opcode| opcode != Opcode::LoadAttribute);
    let names: Vec<_> = opcodes.map(|opcode| opcode.signature().name).collect();
    names.join(" ").trim_end_matches("store_color return").trim_end().into()
}

fn misuse(body: impl FnOnce(&mut Builder, [Value; 2]) -> Value) -> String {
    build(body).unwrap_err().to_string()
}

#[test]
fn a_wrong_type_names_the_opcode_and_the_operand() {
    assert_eq!(
        misuse(|ir, [a, _]| ir.find_signed_highest_bit(a)),
        "`a` of FindSignedHighestBit must be u32, not f32"
    );
    let mixed = misuse(|ir, [a, _]| {
        let double = ir.f64(1.0);
        ir.ffma(a, a, double)
    });
    assert_eq!(mixed, "`c` of FFma must be f32, not f64");
    assert_eq!(misuse(|ir, [a, b]| ir.select(a, a, b)), "`condition` of Select must be bool, not f32");
    assert!(misuse(|ir, [a, b]| ir.dot(a, b)).starts_with("`a` of Dot must be f16x2 or f32x2"));
}

#[test]
fn vectors_of_different_lengths_do_not_mix() {
    let message = misuse(|ir, [a, b]| {
        let (short, long) = (ir.construct(&[a, b]), ir.construct(&[a, b, a]));
        ir.fadd(short, long)
    });
    assert!(message.contains("of FAdd must be"), "{message}");
}

#[test]
fn every_opcode_refuses_an_operand_of_a_wrong_type() {
    let plain = Opcode::ALL.iter().filter(|&&opcode| opcode as u8 > Opcode::Extract as u8);
    for &opcode in plain.filter(|opcode| !opcode.signature().operands.is_empty()) {
        let operands = opcode.signature().operands;
        let mut ir = Builder::default();
        let wrong = if operands[0].types.contains(Type::BOOL) { ir.u32(0) } else { ir.bool(true) };
        ir.instruction(opcode, Type::U32, 0, &vec![wrong; operands.len()]);
        let Err(BuildError::Type(error)) = ir.status() else { panic!("{opcode:?}: {:?}", ir.status()) };
        assert_eq!((error.opcode, error.operand, error.found), (opcode, operands[0].name, wrong.ty()));
    }
}

#[test]
fn the_first_misuse_is_the_one_reported() {
    let message = misuse(|ir, [a, b]| {
        let sum = ir.iadd(a, b);
        ir.end_loop();
        ir.sin(sum)
    });
    assert!(message.starts_with("`a` of IAdd"), "{message}");
}

#[test]
fn constructs_must_nest() {
    let misuses: [fn(&mut Builder, Value); 7] = [
        |ir, _| ir.end_if(),
        |ir, _| ir.begin_else(),
        |ir, _| ir.begin_loop(),
        |ir, condition| ir.break_if(condition),
        |ir, _| [Builder::begin_block, Builder::end_loop].iter().for_each(|step| step(ir)),
        |ir, condition| {
            ir.begin_if(condition);
            [Builder::begin_else, Builder::begin_else, Builder::end_if].iter().for_each(|step| step(ir));
        },
        |ir, condition| {
            [Builder::begin_block, Builder::begin_loop].iter().for_each(|step| step(ir));
            ir.leave_if(condition);
            [Builder::end_loop, Builder::end_block].iter().for_each(|step| step(ir));
        },
    ];
    for (index, misuse) in misuses.into_iter().enumerate() {
        let result = build(|ir, [a, _]| {
            let condition = ir.is_nan(a);
            misuse(ir, condition);
            a
        });
        assert!(matches!(result, Err(Error::Build(BuildError::Structure(_)))), "{index}: {result:?}");
    }
}

#[test]
fn a_value_does_not_outlive_its_arm() {
    let message = misuse(|ir, [a, b]| {
        let condition = ir.is_nan(a);
        ir.begin_if(condition);
        let slope = ir.ddx_fine(b);
        ir.end_if();
        slope
    });
    assert!(message.contains("not defined on every path"), "{message}");
}

#[test]
fn what_the_stage_lacks_is_refused() {
    let message = misuse(|ir, [a, _]| {
        ir.barrier();
        a
    });
    assert!(message.contains("a Fragment shader can't have this Barrier"), "{message}");
}

#[test]
fn constants_fold_only_where_every_host_agrees() {
    let product = |a: f32, b: f32| {
        opcodes(|ir, _| {
            let (a, b) = (ir.f32(a), ir.f32(b));
            ir.fmul(a, b)
        })
    };
    assert_eq!(product(1.5, 3.0), "");
    assert_eq!(product(f32::MIN_POSITIVE, 0.5), "fmul");
    assert_eq!(product(f32::INFINITY, 0.0), "fmul");
}

#[test]
fn equal_operations_are_merged_unless_they_are_convergent() {
    let twice = |operation: fn(&mut Builder, Value) -> Value| {
        opcodes(|ir, [a, _]| {
            let (first, second) = (operation(ir, a), operation(ir, a));
            ir.fadd(first, second)
        })
    };
    assert_eq!(twice(Builder::sin), "sin fadd");
    assert_eq!(twice(Builder::ddx_fine), "ddx_fine ddx_fine fadd");
}

#[test]
fn a_short_pure_arm_becomes_a_select_and_any_other_stays() {
    let guarded = |operation: fn(&mut Builder, Value) -> Value| {
        opcodes(|ir, [a, b]| {
            let (variable, condition) = (ir.variable(Type::F32), ir.is_inf(a));
            ir.begin_if(condition);
            let value = operation(ir, b);
            ir.set(variable, value);
            ir.end_if();
            ir.get(variable)
        })
    };
    assert_eq!(guarded(Builder::floor), "is_inf floor select");
    assert_eq!(guarded(Builder::ddy_fine), "is_inf if ddy_fine end_if phi");
}

#[test]
fn a_loop_has_phis_only_for_what_it_changes() {
    let names = opcodes(|ir, [a, b]| {
        let [sum, step] = [a, b].map(|initial| {
            let variable = ir.variable(Type::F32);
            ir.set(variable, initial);
            variable
        });
        ir.begin_loop();
        let (before, increment) = (ir.get(sum), ir.get(step));
        let after = ir.fadd(before, increment);
        ir.set(sum, after);
        ir.set(step, increment);
        let is_done = ir.is_inf(after);
        ir.break_if(is_done);
        ir.end_loop();
        ir.get(sum)
    });
    assert_eq!(names, "loop loop_phi fadd is_inf break latch end_loop");
}

#[test]
fn unreachable_effects_are_dropped() {
    let names = opcodes(|ir, [a, _]| {
        let always = ir.bool(true);
        ir.begin_block();
        ir.leave_if(always);
        assert!(!ir.is_reachable());
        ir.demote();
        ir.end_block();
        a
    });
    assert!(!names.contains("demote"), "{names}");
}

#[test]
fn a_value_is_cast_once_however_often_it_is_viewed() {
    let names = opcodes(|ir, [a, _]| {
        let [first, second] = [(); 2].map(|()| ir.bitcast(Type::U32, a));
        let reversed = ir.bit_reverse(first);
        ir.umin(reversed, second)
    });
    assert_eq!(names, "bitcast bit_reverse umin bitcast");
}

#[test]
fn every_relation_of_integers_means_what_it_says() {
    use reglaze::interpreter::{Inputs, Machine, Output};
    for (relation, is_signed, constant_first) in
        (0..64).map(|bits| (Relation::from_bits_truncate(bits), bits & 16 != 0, bits >= 32))
    {
        let program = build(|ir, [a, _]| {
            let (a, b) = (ir.bitcast(Type::U32, a), ir.u32(5));
            let (a, b) = if constant_first { (b, a) } else { (a, b) };
            let holds = if is_signed { ir.scompare(relation, a, b) } else { ir.ucompare(relation, a, b) };
            let (yes, no) = (ir.u32(1), ir.u32(0));
            ir.select(holds, yes, no)
        });
        for input in [4, 5, 6, u32::MAX] {
            let mut inputs = Inputs::default();
            inputs.vertices.push([input; 256]);
            let outputs = Machine::default().shade(program.as_ref().unwrap(), &[inputs]).unwrap();
            let order = if is_signed { (input as i32).cmp(&5) } else { input.cmp(&5) };
            let order = if constant_first { order.reverse() } else { order };
            let outcome = [Relation::LESS, Relation::EQUAL, Relation::GREATER][(order as i8 + 1) as usize];
            assert_eq!(
                outputs[0].words[&Output::Color(0)].bits,
                u64::from(relation.contains(outcome)),
                "{relation:?} of {input}"
            );
        }
    }
}

#[test]
fn a_reset_builder_forgets_everything() {
    let fill = |ir: &mut Builder| {
        let value = ir.f32(2.0);
        ir.store_depth(value);
        Compiler::new().finish(ir)
    };
    let mut used = Builder::new(Layout::new(Stage::Compute));
    used.begin_loop();
    let variable = used.variable(Type::U64);
    used.set(variable, Value::NONE);
    used.return_();
    assert!(used.status().is_err());
    used.reset(Layout::new(Stage::Fragment));
    assert_eq!(fill(&mut used).unwrap(), fill(&mut Builder::new(Layout::new(Stage::Fragment))).unwrap());
}
