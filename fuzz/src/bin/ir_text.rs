//! IR text, which must print and parse back, and compile or be refused.

#![no_main]

use reglaze::ir::Program;
use reglaze::{Compiler, PipelineState};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(program) = text.parse::<Program>() else { return };
    assert_eq!(program.to_string().parse().as_ref(), Ok(&program));
    let mut compiler = Compiler::new();
    let shader = compiler.import(&program);
    reglaze_fuzz::compile(&mut compiler, shader, &PipelineState::default());
});
