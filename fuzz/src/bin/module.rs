//! A file as the command line reads it: a deko3d module, or a dump.

#![no_main]

use reglaze::{Compiler, PipelineState};
use reglaze_cli::input::Input;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let (mut compiler, mut state) = (Compiler::new(), PipelineState::default());
    if let Ok(Input::Guest(guest)) = Input::parse(file.to_vec(), false, &mut state) {
        let shader = compiler.translate(guest.role.stage(), &mut guest.state());
        reglaze_fuzz::compile(&mut compiler, shader, &state);
    }
});
