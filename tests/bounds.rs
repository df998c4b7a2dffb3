//! The stated limits, and the stack and memory that compiling takes.

use allocation_counter::measure;
use reglaze::frontend::maxwell::isa::assemble;
use reglaze::ir::{Builder, Layout, Program, SystemValue};
use reglaze::{Compiler, Error, GuestState, Host, Limit, Stage};
use reglaze_testkit::fixtures::FIXTURES;
use reglaze_testkit::guest::Guest;
use reglaze_testkit::hosts::emit;
use reglaze_testkit::shapes::Shape;
use reglaze_testkit::validator::validate;

const HOSTS: [Host; 2] = [Host::DESKTOP, Host::D3D12];
const START: &str =
    "MOV R2, c[0x0][0x310]; MOV R3, c[0x0][0x314]; LDG.E R0, [R2]; ISETP.NE.AND P0, PT, R0, RZ, PT\n";
const STORE: &str = "STG.E [R2], R0\n";

/// Runs `work` on a thread with a stack of 256 KiB, and checks that it needs less than half of 1 GiB.
fn confined<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let measured = || {
        let mut result = None;
        let peak = measure(|| result = Some(work())).bytes_max;
        assert!(peak < 512 << 20, "it takes {peak} bytes");
        result.unwrap()
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    std::thread::scope(|scope| thread.spawn_scoped(scope, measured).unwrap().join().unwrap())
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn kernel(body: &str) -> Guest {
    Guest::kernel(&format!("{START}{body}{STORE}EXIT"))
}

fn refusal(stage: Stage, guest: &mut (dyn GuestState + Send)) -> Error {
    confined(|| Compiler::new().translate(stage, guest).map(drop).unwrap_err())
}

fn limit_passed_by(guest: &Guest) -> Limit {
    match refusal(guest.stage, &mut &*guest) {
        Error::Limit(limit) => limit,
        other => panic!("{other}"),
    }
}

fn compiles_confined(guest: &Guest) {
    confined(|| {
        let mut compiler = Compiler::new();
        let shader = guest.translate(&mut compiler).unwrap();
        HOSTS.iter().for_each(|host| _ = emit(&mut compiler, &shader, host).unwrap());
    });
}

fn nested_syncs(depth: usize) -> Guest {
    let opening = lines(depth, |level| {
        format!("SSY l{level}; LDG.E R0, [R2]; ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 SYNC")
    });
    kernel(&(opening + &lines(depth, |level| format!("SYNC; l{}: {STORE}", depth - 1 - level))))
}

fn nested_loops(depth: usize) -> Guest {
    let closing = lines(depth, |level| {
        format!("LDG.E R0, [R2]; ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 BRA l{}", depth - 1 - level)
    });
    kernel(&(lines(depth, |level| format!("l{level}: {STORE}")) + &closing))
}

/// Subroutines that each call the next `calls` times.
fn call_tree(depth: usize, calls: usize) -> Guest {
    let subroutines =
        lines(depth, |level| format!("f{level}: {}RET", format!("CAL f{}; ", level + 1).repeat(calls)));
    Guest::kernel(&format!("{START}CAL f0; EXIT\n{subroutines}f{depth}: {STORE}RET"))
}

#[test]
fn every_fixture_compiles_on_a_small_stack() {
    for fixture in FIXTURES.iter() {
        let mut compiler = Compiler::new();
        let shader = confined(|| fixture.guest.translate(&mut compiler)).unwrap();
        confined(|| HOSTS.map(|host| emit(&mut compiler, &shader, &host).unwrap()));
    }
}

#[test]
fn every_shape_of_control_flow_gives_valid_output() {
    for shape in Shape::ALL {
        let mut compiler = Compiler::new();
        let shader = confined(|| shape.kernel(500, 16).translate(&mut compiler)).unwrap();
        for host in &HOSTS {
            assert_eq!(
                validate(&confined(|| emit(&mut compiler, &shader, host)).unwrap(), host),
                Ok(()),
                "{shape:?}"
            );
        }
    }
}

#[test]
fn deep_nests_compile_on_a_small_stack() {
    [nested_syncs(300), nested_loops(300), call_tree(1000, 1)].iter().for_each(compiles_confined);
}

#[test]
fn long_chains_of_one_operation_compile_on_a_small_stack() {
    let chains = [
        "IADD R0, R0, 1",
        "IADD R0, -R0, R2",
        "SEL R0, R0, R2, P0",
        "@P0 IADD R0, R0, R3",
        "FADD R0, -|R0|, RZ",
        "PSETP.AND.AND P0, PT, !P0, PT, PT; SEL R0, R2, R0, P0",
        "XMAD.PSL R0, R0, R2, R0",
        "IADD R2.CC, R2, R0; IADD.X R3, R3, RZ",
        "LOP.OR R0, R0, c[0x2][0x10]; I2I.U32.U16 R0, R0",
    ];
    for link in chains {
        // Assembled once, as whole bundles can be repeated.
        let [start, links, end] =
            [START, &[link; 3].join(";"), "TEX.B.LZ R0, R4, R0, 0x0, 2D, 0x1; STG.E [R2], R0; EXIT"]
                .map(|text| assemble(text).unwrap());
        compiles_confined(&Guest::new(Stage::Compute, [start, links.repeat(2000), end].concat()));
    }
}

#[test]
fn nesting_is_accepted_up_to_its_limit_and_no_further() {
    let nest = |depth| {
        let mut ir = Builder::new(Layout::new(Stage::Fragment));
        let (sample, one) = (ir.system_value(SystemValue::SampleId), ir.f32(1.0));
        for level in 0..depth {
            let level = ir.u32(level as u32);
            let goes_on = ir.ucompare(reglaze::ir::Relation::GREATER, sample, level);
            ir.begin_if(goes_on);
            ir.store_color(0, one);
        }
        (0..depth).for_each(|_| ir.end_if());
        Compiler::new().finish(&mut ir)
    };
    let most = Limit::Nesting.maximum();
    assert_eq!(confined(|| nest(most + 1)), Err(Limit::Nesting.into()));
    let shader = confined(|| nest(most)).unwrap();
    assert_eq!(confined(|| shader.program().to_string().parse::<Program>()).as_ref(), Ok(shader.program()));
    for host in HOSTS {
        validate(&confined(|| emit(&mut Compiler::new(), &shader, &host)).unwrap(), &host).unwrap();
    }
}

#[test]
fn guests_that_nest_too_deeply_are_refused() {
    assert_eq!(limit_passed_by(&nested_loops(2000)), Limit::Nesting);
    assert_eq!(limit_passed_by(&nested_syncs(2000)), Limit::StackDepth);
    assert_eq!(limit_passed_by(&call_tree(2000, 1)), Limit::StackDepth);
}

#[test]
fn stacks_that_grow_for_ever_are_refused() {
    for body in ["again: SSY out; @P0 BRA again; SYNC; out: ", "again: @P0 EXIT; CAL again\n"] {
        assert_eq!(limit_passed_by(&kernel(body)), Limit::StackDepth);
    }
}

#[test]
fn a_call_tree_of_exponential_size_is_refused() {
    assert_eq!(limit_passed_by(&call_tree(60, 2)), Limit::GuestInstructions);
}

#[test]
fn code_that_never_ends_is_refused() {
    /// Memory that holds one bundle over and over.
    struct Endless(Vec<u8>);
    impl GuestState for Endless {
        fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
            buffer.iter_mut().zip(offset..).for_each(|(byte, offset)| *byte = self.0[offset % self.0.len()]);
            buffer.len()
        }
    }
    let refusal = |text| refusal(Stage::Compute, &mut Endless(assemble(text).unwrap()));
    let straight = refusal("IADD R0, R0, R1; NOP; NOP");
    assert!(matches!(straight, Error::Limit(Limit::CodeSize | Limit::GuestInstructions)), "{straight}");
    assert_eq!(refusal("BRA 0x700008"), Limit::CodeSize.into());
}

#[test]
fn a_branch_table_without_a_useful_bound_is_refused() {
    let mut guest =
        kernel("IMNMX.U32 R0, R0, 0x7ffff, PT; SHL R0, R0, 2; LDC R0, c[0x1][R0]; BRX R0 -0x58\n");
    guest.constants = vec![8; 0x10000];
    assert_eq!(limit_passed_by(&guest), Limit::BranchTable);
}

#[test]
fn too_many_textures_are_refused() {
    let textures = |count| kernel(&lines(count, |index| format!("TEX.LZ R0, R0, {index:#x}, 1D, 0x1")));
    assert_eq!(limit_passed_by(&textures(Limit::Resources.maximum() + 1)), Limit::Resources);
    compiles_confined(&textures(Limit::Resources.maximum()));
}

#[test]
fn too_much_memory_is_refused() {
    let mut guest = kernel("STL [R0], R2; LDL R0, [R3]\n");
    guest.launch.local_memory_size = u32::MAX;
    assert_eq!(limit_passed_by(&guest), Limit::Memory);
}

#[test]
fn many_registers_at_many_branches_are_refused_before_memory_runs_out() {
    let registers = lines(240, |index| format!("IADD R{}, R0, {index}", index + 8));
    let uses = lines(240, |index| format!("IADD R0, R0, R{}", index + 8));
    let [start, branches, end] = [
        format!("{START}PBK 0x200008\n{registers}"),
        "@P0 BRK; @!P0 BRK; @P0 BRK".into(),
        format!("{uses}{STORE}EXIT"),
    ]
    .map(|text| assemble(&text).unwrap());
    let mut code = [start, branches.repeat(1 << 16)].concat();
    code.truncate(0x20_0000);
    let limit = limit_passed_by(&Guest::new(Stage::Compute, [code, end].concat()));
    assert!(matches!(limit, Limit::Instructions | Limit::BranchesToOnePlace), "{limit}");
}

#[test]
fn oversized_text_is_refused() {
    let text = format!("stage compute\n{}", "if true\n".repeat(1_100_000));
    let error = confined(|| text.parse::<Program>()).unwrap_err();
    assert!(error.message.contains("larger than"), "{error}");
}

#[test]
fn a_warm_compiler_allocates_only_its_results() {
    let mut compiler = Compiler::new();
    compiler.set_verifying(false);
    let mut wasteful = Vec::new();
    for is_warm in [false, false, true] {
        for fixture in FIXTURES.iter() {
            let mut note = |step: &str, is_frugal: bool| {
                wasteful.extend((is_warm && !is_frugal).then(|| format!("{step} {}", fixture.name)));
            };
            let mut shader = None;
            let translating = measure(|| shader = fixture.guest.translate(&mut compiler).ok());
            for host in HOSTS {
                let mut module = None;
                let emitting = measure(|| module = emit(&mut compiler, shader.as_ref().unwrap(), &host).ok());
                note(&format!("{:?}", host.target), emitting.count_total == blocks_of(module.unwrap()));
            }
            note("translate", translating.count_total == blocks_of(shader.unwrap()));
        }
    }
    assert!(wasteful.is_empty(), "{wasteful:#?}");
}

#[test]
fn a_rewrite_does_not_depend_on_the_memory_that_a_compiler_has() {
    let mut state = reglaze::PipelineState::default();
    (state.dither_alpha_to_coverage, state.viewport_transform_off) = (true, true);
    let mut warm = Compiler::new();
    for fixture in FIXTURES.iter() {
        let shader = fixture.guest.translate(&mut warm).unwrap();
        let lower = |compiler: &mut Compiler| {
            compiler.lower(&shader, &Host::DESKTOP, &state, &reglaze::Linkage::default()).unwrap()
        };
        assert!(lower(&mut warm) == lower(&mut Compiler::new()), "{}", fixture.name);
    }
}

/// The number of allocations that `value` owns.
fn blocks_of<T>(value: T) -> u64 {
    measure(|| drop(value)).count_current.unsigned_abs()
}
