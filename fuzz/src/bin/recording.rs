//! Recorded guest state, in the form that the C API stores.

#![no_main]

use reglaze::{Compiler, PipelineState, Recording};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(recording) = postcard::from_bytes::<Recording>(bytes) else { return };
    recording.holds_for(&mut recording.code());
    let mut compiler = Compiler::new();
    let shader = compiler.replay(&recording);
    reglaze_fuzz::compile(&mut compiler, shader, &PipelineState::default());
});
