//! `docs/instructions.md` against what the translator does with random words of each instruction.

use std::collections::{BTreeMap, BTreeSet};

use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::isa::{Opcode, decode};
use reglaze::ir::{Interpolation, OutputTopology, Program, Stage};
use reglaze::{Compiler, Error};
use reglaze_testkit::Choices;
use reglaze_testkit::guest::{Guest, address_of};
use walkdir::WalkDir;

const PAGE: &str = include_str!("../docs/instructions.md");

/// The cells of each row of the table under `heading`.
fn rows(heading: &str) -> Vec<Vec<&'static str>> {
    let lines = PAGE.lines().skip_while(|line| *line != heading).skip_while(|line| !line.starts_with('|'));
    let rows = lines.take_while(|line| line.starts_with('|')).skip(2);
    rows.map(|row| row.trim_matches('|').split('|').map(str::trim).collect()).collect()
}

/// What the page says of each instruction.
fn support() -> BTreeMap<&'static str, &'static str> {
    let entries =
        |row: Vec<&'static str>| row[2].split(' ').map(move |name| (name.trim_matches('`'), row[1]));
    rows("## Support").into_iter().flat_map(entries).collect()
}

fn name(opcode: Opcode) -> &'static str {
    if opcode == Opcode::VoteVtg { "VOTE.VTG" } else { opcode.mnemonic() }
}

/// A program that loads its low registers and predicates, runs one word, and stores them.
struct Bench(Guest);

impl Bench {
    const TEXT: &str = "MOV R8, c[0x0][0x310]; LDG.128 R0, [R8]; R2P PR, R0, 0x7f
        NOP; P2R R4, PR, R4, 0x7f; STG.128 [R8], R0; STG [R8+0x10], R4; EXIT";
    /// The number of the `NOP`, whose place the word takes.
    const PLACE: usize = 3;

    fn new(stage: Stage) -> Self {
        let header = Header::new(stage)
            .with_max_output_vertices(3)
            .with_output_topology(OutputTopology::Points)
            .with_threads_per_primitive(1);
        Self(match stage {
            Stage::Compute => Guest::kernel(Self::TEXT),
            Stage::Fragment => {
                Guest::graphics(header.with_interpolation(0x80, Interpolation::Flat), Self::TEXT)
            }
            _ => Guest::graphics(header.with_inputs(0x70, 8).with_outputs(0x70, 8), Self::TEXT),
        })
    }

    fn translate(&self, compiler: &mut Compiler, word: Option<u64>) -> Result<Program, Error> {
        let mut guest = self.0.clone();
        if let Some(word) = word {
            let position = guest.header_size() + address_of(Self::PLACE);
            guest.code[position..][..8].copy_from_slice(&word.to_le_bytes());
        }
        Ok(guest.translate(compiler)?.program().clone())
    }
}

/// Words that always run, with a low register as destination, and other bits that are more often clear than set.
fn words(opcode: Opcode) -> impl Iterator<Item = u64> {
    let mut choices = Choices::seeded(opcode as u64, 2000);
    let sparse = move |round| (0..round % 5).fold(choices.long(), |bits, _| bits & choices.long());
    // `CC.T`, `RZ`, `PT` and an attribute, in the places where some instructions need them.
    let defaults =
        [0, 0xf, 0xff00, 0xff00 | 1 << 32, 7 << 39, 7 << 44, 7 << 47 | 0x80 << 28 | 0xff00, 7 << 45];
    let operands = (0..80).map(sparse).zip(defaults.into_iter().cycle());
    let operands = operands.map(|(bits, default)| bits & !0xf_fcfc | 0x7_0000 | default);
    operands.flat_map(move |bits| opcode.words(bits)).filter(|&word| decode(word).is_ok())
}

#[test]
fn the_page_lists_every_instruction_once() {
    let names: BTreeSet<_> = Opcode::ALL.iter().copied().map(name).collect();
    assert_eq!(BTreeSet::from_iter(support().into_keys()), names);
    assert_eq!(rows("## Support").iter().map(|row| row[2].split(' ').count()).sum::<usize>(), names.len());
}

#[test]
fn each_instruction_has_the_support_and_the_refusals_that_the_page_gives() {
    let (support, mut compiler) = (support(), Compiler::new());
    let benches = [Stage::Compute, Stage::Fragment, Stage::Geometry].map(Bench::new);
    let unchanged = benches.each_ref().map(|bench| bench.translate(&mut compiler, None).unwrap());
    let (mut causes, mut found) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for &opcode in Opcode::ALL.iter().filter(|&&opcode| support[name(opcode)] != "control flow") {
        for word in words(opcode) {
            // Each stage gets a turn, until one takes the word.
            for (bench, unchanged) in benches.iter().zip(&unchanged) {
                let outcome = match bench.translate(&mut compiler, Some(word)) {
                    Ok(program) if program == *unchanged => "no-op",
                    Ok(_) => "translated",
                    Err(Error::Unsupported { what, .. }) => {
                        causes.insert(what);
                        "refused"
                    }
                    Err(error) => panic!("{word:#018x}: {error}"),
                };
                found.entry(name(opcode)).or_default().insert(outcome);
                if outcome != "refused" {
                    break;
                }
            }
        }
    }
    found.retain(|name, outcomes| match support[name] {
        "translated" => !outcomes.contains("translated"),
        other => *outcomes != BTreeSet::from([other]),
    });
    assert!(found.is_empty(), "docs/instructions.md is wrong about {found:?}");
    rows("## Refusals").iter().for_each(|row| _ = causes.remove(row[1]));
    assert!(causes.is_empty(), "docs/instructions.md lacks the refusals {causes:#?}");
}

#[test]
fn each_control_flow_instruction_gets_to_its_target() {
    let jumps = [
        "BRA there",
        "JMP there",
        "BRX RZ 0x8",
        "JMX RZ 0x18",
        "CAL there",
        "JCAL there",
        "SSY there; SYNC",
        "PBK there; BRK",
        "PCNT there; CONT",
        "PRET there; RET",
        "PEXIT there; EXIT",
        "PLONGJMP there; LONGJMP",
    ];
    for jump in jumps {
        let guest = Guest::kernel(&format!("{jump}; RTT; there: STS [RZ], RZ; EXIT"));
        let shader = Guest { code_address: Some(0), ..guest }.translate(&mut Compiler::new());
        assert!(
            shader.as_ref().is_ok_and(|shader| shader.info().shared_memory.writes()),
            "{jump}: {shader:?}"
        );
    }
    let tested =
        jumps.iter().flat_map(|jump| jump.split("; ")).filter_map(|statement| statement.split(' ').next());
    let listed =
        support().into_iter().filter(|&(_, support)| support == "control flow").map(|(name, _)| name);
    assert_eq!(BTreeSet::from_iter(listed), tested.collect());
}

#[test]
fn the_page_lists_no_refusal_that_the_code_lacks() {
    let entries = WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    let sources: String = files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect();
    let causes = rows("## Refusals").into_iter().map(|row| row[1]);
    assert_eq!(Vec::from_iter(causes.filter(|cause| !sources.contains(&format!("\"{cause}\"")))), [""; 0]);
}
