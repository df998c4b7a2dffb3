//! Guest programs that no compiler wrote: random instructions of every encoding, and damaged shaders.

use std::sync::LazyLock;

use reglaze::frontend::maxwell::isa::{BUNDLE_SIZE, Opcode, assemble, decode};
use reglaze::{Compiler, Launch, Stage};

use crate::Choices;
use crate::fixtures::FIXTURES;
use crate::guest::Guest;
use crate::ir::STAGES;

/// Where instructions have registers.
const REGISTER_FIELDS: [u32; 4] = [0, 8, 20, 39];
const ALWAYS: u64 = 7 << 16;
/// The bytes of a header from which on it maps attributes.
const MAPS: usize = 0x14;
const NOP: u64 = 0x50b0_0000_0007_0f00;

/// Makes `R0` to `R15`, the predicates and the flags unknown before the random instructions, and live after them.
static FRAME: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let pointer = "MOV R32, c[0x0][0x310]; MOV R33, c[0x0][0x314]";
    let each = |line: fn(usize, usize) -> String| {
        [0, 4, 8, 12].map(|register| line(register, 4 * register)).join(";")
    };
    let loads = each(|register, offset| format!("LDG.E.128 R{register}, [R32+{offset:#x}]"));
    let stores = each(|register, offset| format!("STG.E.128 [R32+{offset:#x}], R{register}"));
    [
        format!("{pointer}; {loads}; R2P PR, R0, 0x7f; IADD RZ.CC, R1, R2"),
        format!(
            "{pointer}; {stores}; P2R R16, PR, R16, 0x7f; IADD.X R16, R16, RZ; STG.E [R32+0x40], R16; EXIT"
        ),
    ]
    .map(|text| assemble(&text).unwrap_or_else(|error| panic!("{error}")))
});

/// A word of any encoding. Most have few modifiers and low registers, and so get past decoding and into the output.
fn instruction(choices: &mut Choices) -> u64 {
    let opcode = choices.pick(Opcode::ALL);
    let mut word = 0;
    for _ in 0..4 {
        let mut operands = (0..choices.below(3)).fold(choices.long(), |bits, _| bits & choices.long());
        if !choices.one_in(8) {
            let fields = REGISTER_FIELDS.iter().filter(|_| !choices.one_in(8));
            operands = fields.fold(operands, |bits, field| bits & !(0xf0 << field))
                | (ALWAYS * u64::from(!choices.one_in(4)));
        }
        word = choices.pick(&Vec::from_iter(opcode.words(operands)));
        if decode(word).is_ok() {
            break;
        }
    }
    word
}

/// Up to 12 random instructions in any stage. Few of them are refused on their own, or there would be no output.
pub fn random_instructions(choices: &mut Choices) -> Guest {
    let stage = choices.pick(&STAGES);
    let model =
        &FIXTURES.iter().find(|fixture| fixture.guest.stage == stage).expect("a fixture of each stage").guest;
    let mut header = model.code[..model.header_size()].to_vec();
    let fill = choices.pick(&[0xff, 0xaa, 0x11, 0]);
    header.iter_mut().skip(MAPS).for_each(|byte| *byte |= fill);
    let program = |words: &[u64]| {
        let bundle = |words: &[u64]| [0, 1, 2].map(|slot| words.get(slot).copied().unwrap_or(NOP));
        let body =
            words.chunks(3).flat_map(|words| [0].into_iter().chain(bundle(words))).flat_map(u64::to_le_bytes);
        Guest::new(stage, [&header[..], &FRAME[0], &Vec::from_iter(body), &FRAME[1]].concat())
    };
    let (mut words, mut compiler) = (Vec::new(), Compiler::new());
    while words.len() < 12 && !choices.is_spent() {
        let word = instruction(choices);
        let translated = program(&[word]).translate(&mut compiler);
        if !translated.is_err_and(|error| crate::hosts::is_refusal(&error)) || choices.one_in(64) {
            words.push(word);
        }
    }
    program(&words)
}

/// A real shader with a few faults in its code, header, constants or launch.
pub fn damaged_shader(choices: &mut Choices) -> Guest {
    // The smaller of three, as the largest take a hundred times as long.
    let index = [(); 3].map(|()| choices.below(FIXTURES.len())).into_iter().min().unwrap_or_default();
    let mut guest = FIXTURES[index].guest.clone();
    (0..=choices.below(4)).for_each(|_| damage(choices, &mut guest));
    guest
}

fn damage(choices: &mut Choices, guest: &mut Guest) {
    let flip = |choices: &mut Choices, bytes: &mut [u8]| {
        if let Some(byte) = bytes.get_mut(choices.below(bytes.len())) {
            *byte ^= 1 << choices.below(8);
        }
    };
    let header_size = guest.header_size();
    let (header, body) = guest.code.split_at_mut(header_size);
    let (words, _) = body.as_chunks_mut::<8>();
    // Modules are padded with zeros.
    let used = words.iter().rposition(|word| *word != [0; 8]).map_or(0, |last| last + 1);
    let [here, there] = [(); 2].map(|()| choices.below(used));
    match choices.below(32) {
        _ if used == 0 => {}
        0..14 => flip(choices, &mut words[here]),
        14..17 => words[here] = words[there],
        17..20 => words.swap(here, there),
        20..23 => words[here] = instruction(choices).to_le_bytes(),
        23 => words[here] = choices.long().to_le_bytes(),
        24 => flip(choices, &mut guest.constants),
        25..29 => flip(choices, header),
        29 => guest.code.truncate(header_size + 8 * here + choices.below(BUNDLE_SIZE)),
        30 => guest.stage = choices.pick::<Stage>(&STAGES),
        _ => {
            let [x, y, shared_memory_size, local_memory_size] =
                [(); 4].map(|()| choices.word() >> (8 + choices.below(24)));
            guest.launch =
                Launch { workgroup_size: [x % 64, y % 64, 1], shared_memory_size, local_memory_size };
        }
    }
}
