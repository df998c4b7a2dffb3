//! The instruction table against NVIDIA's disassembler, and against itself.
//!
//! `REGLAZE_RANDOM_WORDS` sets the number of random words for each encoding, and `REGLAZE_SHADERS` names
//! a folder whose modules are compared in place of the fixtures.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use reglaze::frontend::maxwell::isa::{Opcode, assemble, decode, disassemble, listing};
use reglaze::frontend::maxwell::module::Module;
use reglaze_testkit::guest::address_of;
use walkdir::WalkDir;

fn words_of(code: &[u8]) -> impl Iterator<Item = u64> {
    let words = code.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
    words.enumerate().filter(|(index, _)| index % 4 != 0).map(|(_, word)| word)
}

/// nvdisasm's text for each word, or `None` where it refuses the word.
fn nvdisasm(words: &[u64]) -> Vec<Option<String>> {
    let filler = assemble("NOP").unwrap();
    let mut code = filler.repeat(words.len().div_ceil(3));
    for (index, word) in words.iter().enumerate() {
        code[address_of(index)..][..8].copy_from_slice(&word.to_le_bytes());
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut refused = BTreeSet::new();
    // One refused word suppresses the whole listing, so each is replaced and the rest run again.
    let text = loop {
        std::fs::write(&file, &code).unwrap();
        let output = Command::new("nvdisasm").args(["-b", "SM53"]).arg(file.path()).output();
        let output = output.expect("nvdisasm is on the PATH; scripts/test installs it");
        if output.status.success() {
            break String::from_utf8(output.stdout).unwrap();
        }
        let errors = String::from_utf8(output.stderr).unwrap();
        let count = refused.len();
        for rest in errors.split("at address 0x").skip(1) {
            let address = usize::from_str_radix(&rest[..8], 16).unwrap();
            code[address..][..8].copy_from_slice(&filler[8..16]);
            refused.insert(address);
        }
        assert!(refused.len() > count, "nvdisasm failed: {errors}");
    };
    let mut lines: BTreeMap<_, _> = text
        .lines()
        .filter_map(|line| {
            let (address, text) = line.trim().strip_prefix("/*")?.split_once("*/")?;
            Some((usize::from_str_radix(address, 16).ok()?, text.trim_matches([' ', ';']).to_owned()))
        })
        .collect();
    lines.retain(|address, _| !refused.contains(address));
    (0..words.len()).map(|index| lines.remove(&address_of(index))).collect()
}

/// Whether nvdisasm has no name for one of the instruction's modifiers.
fn has_nameless_modifier(text: &str) -> bool {
    let operands: Vec<_> = text.split(", ").collect();
    let is_numbered_query = text.contains("TXQ") && !operands[2].starts_with("TEX_");
    let is_numbered_register = text.contains("S2R") && !operands[1].contains('_');
    text.contains("INVALID") || text.contains("???") || is_numbered_query || is_numbered_register
}

/// Checks that each word has nvdisasm's text, or is refused by both. Returns how many have a text.
fn compare(words: &[u64]) -> usize {
    let (mut agreed, mut differences) = (0, BTreeMap::<_, Vec<_>>::new());
    for batch in words.chunks(60_000) {
        for (index, (&word, theirs)) in batch.iter().zip(nvdisasm(batch)).enumerate() {
            let ours = disassemble(word, address_of(index) as u32).ok();
            if ours == theirs.clone().filter(|text| !has_nameless_modifier(text)) {
                agreed += usize::from(ours.is_some());
            } else {
                let row = format!("{word:016x}: {ours:?}, nvdisasm {theirs:?}");
                differences.entry(format!("{:?}", Opcode::of(word))).or_default().push(row);
            }
        }
    }
    let summary =
        |rows: &Vec<String>| format!("{} of\n{}\n", rows.len(), rows[..rows.len().min(4)].join("\n"));
    assert!(differences.is_empty(), "{}", differences.values().map(summary).collect::<String>());
    println!("{} words: {agreed} with the same text, and the rest refused by both", words.len());
    agreed
}

/// Random words of every encoding. Whole fields are often all zeros or all ones, as defaults are.
fn random_words() -> Vec<u64> {
    let count = std::env::var("REGLAZE_RANDOM_WORDS").map_or(60, |count| count.parse().unwrap());
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut operands = move || {
        let fields = [(20, 32), (0, 8), (8, 8), (20, 8), (28, 8), (39, 8), (39, 3), (48, 3)];
        fields.into_iter().fold(rng.next_u64(), |word, (position, width)| {
            let mask = ((1 << width) - 1) << position;
            match rng.next_u32() % 8 {
                0 => word & !mask,
                1 | 2 => word | mask,
                _ => word,
            }
        })
    };
    let opcodes = Opcode::ALL.iter().cycle().take(count * Opcode::ALL.len());
    opcodes.flat_map(|opcode| opcode.words(operands())).collect()
}

#[test]
fn random_words_agree_with_nvdisasm() {
    let words = random_words();
    assert!(compare(&words) > words.len() / 2);
}

#[test]
fn nvdisasm_knows_no_opcode_that_the_table_lacks() {
    let patterns = [0x0007_0201, 0x0000_7f80_0ff7_ff00];
    let words = (0..1 << 13).flat_map(|top: u64| patterns.map(|operands| top << 51 | operands));
    compare(&words.filter(|&word| Opcode::of(word).is_none()).collect::<Vec<_>>());
}

#[test]
fn text_assembles_to_a_word_with_the_same_text() {
    let mut failures = BTreeMap::new();
    for word in random_words() {
        let Ok(text) = disassemble(word, 8) else { continue };
        let again = assemble(&text).map(|code| disassemble(words_of(&code).next().unwrap(), 8).unwrap());
        // The text of a NaN does not give its bits.
        if again.as_ref() != Ok(&text) && !text.contains("NAN ") && !text.ends_with("NAN") {
            failures.insert(format!("{:?}", Opcode::of(word)), format!("{text} became {again:?}\n"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.into_values().collect::<String>());
}

#[test]
fn the_assembler_takes_text_as_people_write_it() {
    let plain = assemble("MOV32I R0, 0x12345678\nFADD R1, R0, -1.5\nBRA 0x8").unwrap();
    let loose = "\u{feff}top: mov r0, 305419896 // wide\r\n\r\n/*0010*/ FADD R1,R0,0xbfc00000; bra top\r\n";
    for line_end in ["\r\n", "\n", "\r", "\n//***** a banner\n"] {
        assert_eq!(assemble(&loose.replace("\r\n", line_end)).unwrap(), plain, "{line_end:?}");
    }
    assert_eq!(assemble(&listing(&plain)).unwrap(), plain);
}

#[test]
fn a_decimal_single_is_rounded_once() {
    // Just above the tie between 1 and the next single, and nearer to the tie than to any other double.
    let above_a_tie = assemble("FADD R0, R1, 1.00000005960464477539062501").unwrap();
    assert_eq!(above_a_tie, assemble("FADD R0, R1, 0x3f800001").unwrap());
}

#[test]
fn the_assembler_names_the_statement_that_it_refuses() {
    for statement in [
        "FOO R0",
        "BRA nowhere",
        "SHL R0, R1, 0x100000",
        "MOV R255, R0",
        "@P0 SSY 0x8",
        "FADD.é R0",
        "HADD2 R0, R1, 0.1, 1",
    ] {
        let error = assemble(&format!("NOP\n{statement}")).unwrap_err();
        assert_eq!((error.line, error.statement.as_str()), (2, statement));
    }
}

#[test]
fn a_reserved_modifier_is_an_error_that_names_its_field() {
    let error = decode(0x5080_0000_00f7_0000).unwrap_err();
    assert_eq!(error.to_string(), "MUFU has a reserved value in its `op` field");
}

#[test]
fn compiled_shaders_agree_with_nvdisasm() {
    let folder = std::env::var("REGLAZE_SHADERS")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures").into());
    let mut words = BTreeSet::new();
    let paths = WalkDir::new(folder).follow_links(true).into_iter().map(|entry| entry.unwrap().into_path());
    for path in paths.filter(|path| path.extension() == Some("dksh".as_ref())) {
        let file = std::fs::read(path).unwrap();
        words.extend(words_of(Module::parse(&file).unwrap().instructions()).filter(|&word| word != 0));
    }
    assert!(words.len() > 1000);
    assert_eq!(compare(&Vec::from_iter(words.iter().copied())), words.len());
}
