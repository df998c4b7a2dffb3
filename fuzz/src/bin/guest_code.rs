//! Maxwell code, as the stage that its header names and as a kernel. Its end stands in for the constant buffers.

#![no_main]

use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::ConstantAddress;
use reglaze::{Compiler, GuestState, PipelineState, Stage};

struct Guest<'a>(&'a [u8]);

impl GuestState for Guest<'_> {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        self.0.read_code(offset, buffer)
    }

    fn constant_word(&mut self, address: ConstantAddress) -> Option<u32> {
        let from_end = self.0.rchunks_exact(4).nth(usize::from(address.offset / 4))?;
        from_end.try_into().ok().map(u32::from_le_bytes)
    }
}

libfuzzer_sys::fuzz_target!(|code: &[u8]| {
    let named = code.first_chunk().and_then(|header| Header::from_bytes(header).stage());
    let mut compiler = Compiler::new();
    for stage in named.into_iter().chain([Stage::Compute]) {
        let shader = compiler.translate(stage, &mut Guest(code));
        reglaze_fuzz::compile(&mut compiler, shader, &PipelineState::default());
    }
});
