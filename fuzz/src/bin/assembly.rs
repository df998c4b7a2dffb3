//! Maxwell assembly, and the listing of what it assembles to.

#![no_main]

use reglaze::frontend::maxwell::isa::{assemble, listing};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(code) = assemble(text) {
        assert!(listing(&code).lines().count() >= code.len() / 32 * 3);
    }
});
