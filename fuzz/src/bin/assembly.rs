//! Maxwell assembly. Its first instruction must keep its text through another round.

#![no_main]

use reglaze::frontend::maxwell::isa::{assemble, disassemble};

/// The text of the first instruction.
fn first(code: &[u8]) -> Option<String> {
    disassemble(u64::from_le_bytes(*code.as_chunks().0.get(1)?), 8).ok()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The text of a NaN does not give its bits.
    if let Some(text) = assemble(text).ok().and_then(|code| first(&code)).filter(|text| !text.contains("NAN"))
    {
        assert_eq!(assemble(&text).map(|code| first(&code)), Ok(Some(text)));
    }
});
