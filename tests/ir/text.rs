//! The text form as people write and save it.

use reglaze::ir::{Opcode, Program, Type};

use super::parse;

const PROGRAM: &str = "\
stage fragment
interpolation generic0.x flat
texture0 = d2_array float c2[0x20] mask 0xfffff | c2[0x24] shift 20

%4: f32 = load_attribute [generic0.x]
%5: bool = fcompare [less_or_nan] %4, 0.5
if [not] %5
    %7: f32x3 = construct %4, %4, 1.0
    %8: f32x4 = sample [texture0] coords: %7, bias: %4
    %9: f32 = extract [3] %8
end_if
%11: f32 = phi %9, 0xffc00001:f32
store_color [0] %11
return
";

fn error(text: &str) -> String {
    text.parse::<Program>().unwrap_err().to_string()
}

#[test]
fn a_program_prints_as_it_was_written() {
    assert_eq!(parse(PROGRAM).to_string(), PROGRAM);
}

#[test]
fn the_way_a_file_is_saved_makes_no_difference() {
    let variants = [
        PROGRAM.replace('\n', "\r\n"),
        PROGRAM.replace('\n', " ; a remark\r"),
        format!("\u{feff}{PROGRAM}"),
        PROGRAM.replace(' ', "\t"),
        format!("\n \n{}", PROGRAM.replace('\n', " ; a remark\n\t\n")),
        PROGRAM.trim_end().into(),
        PROGRAM.replace("%4", "%input"),
        PROGRAM.to_uppercase(),
    ];
    variants.iter().for_each(|variant| assert_eq!(parse(variant), parse(PROGRAM), "{variant}"));
}

#[test]
fn errors_name_the_line_and_column() {
    let cases = [
        (
            "extract [3]",
            "exctract [3]",
            "line 10, column 15: expected an opcode or a declaration, found `exctract`",
        ),
        ("[3] %8", "[3] %80", "line 10, column 27: `%80` is not defined"),
        ("%9: f32", "%8: f32", "line 10, column 5: `%8` is defined twice"),
        ("%4, 0.5", "%4, 5", "line 6, column 1: `b` of FCompare must be f32, not u32"),
        ("[3] %8", "[3 %8", "line 10, column 26: expected `]`, found `%8`"),
        ("stage fragment", "stage pixel", "line 1, column 7: expected a stage, found `pixel`"),
        ("return", "return now", "line 14, column 8: expected a value or a 32-bit constant, found `now`"),
    ];
    for (right, wrong, message) in cases {
        let text = PROGRAM.replace(right, wrong);
        assert_eq!(error(&text), message);
        for line_end in ["\r\n", "\r"] {
            assert_eq!(error(&format!("\u{feff}{}", text.replace('\n', line_end))), message);
        }
    }
    assert_eq!(error(""), "line 1, column 1: expected `stage`, found the end of the line");
}

#[test]
fn constants_keep_their_bits() {
    let cases = [
        ("-1", Type::U32, 0xffff_ffff),
        ("-32768:u16", Type::U16, 0x8000),
        ("0xffffffffffffffff:u64", Type::U64, u64::MAX),
        ("-0.0", Type::F32, (-0.0_f32).to_bits().into()),
        ("1e-45", Type::F32, 1),
        ("-inf", Type::F32, f32::NEG_INFINITY.to_bits().into()),
        ("0.1:f64", Type::F64, 0.1_f64.to_bits()),
        ("0.1:f16", Type::F16, half::f16::from_f32(0.1).to_bits().into()),
        ("0x7e01:f16", Type::F16, 0x7e01),
        ("true", Type::BOOL, 1),
    ];
    for (literal, ty, bits) in cases {
        let program = parse(&format!("stage compute\n%a: {ty} = select true, {literal}, {literal}\nreturn"));
        let (_, constant) = program.constants().last().unwrap();
        assert_eq!((constant.ty, constant.constant_bits()), (ty, bits), "{literal}");
        assert_eq!(parse(&program.to_string()), program);
    }
    for literal in ["0x100000000", "65536:u16", "-32769:u16", "2:bool", "1:u32x2"] {
        assert!(
            error(&format!("stage compute\nconstants {literal}\nreturn")).starts_with("line 2, column 11"),
            "{literal}"
        );
    }
}

#[test]
fn the_manual_lists_every_opcode_and_its_examples_parse() {
    let manual = include_str!("../../docs/ir.md");
    let written =
        Opcode::ALL.iter().filter(|opcode| !matches!(opcode, Opcode::Nop | Opcode::Alias | Opcode::Constant));
    let missing: Vec<_> =
        written.filter(|opcode| !manual.contains(&format!("`{}`", opcode.signature().name))).collect();
    assert!(missing.is_empty(), "docs/ir.md lacks {missing:?}");
    let examples: Vec<_> =
        manual.split("```").filter_map(|block| block.strip_prefix("text\nstage")).collect();
    assert!(!examples.is_empty());
    examples.iter().for_each(|example| _ = parse(&format!("stage{example}")));
}
