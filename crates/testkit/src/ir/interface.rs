//! What each stage reads and writes, and what lanes learn from each other.

use heck::ToSnakeCase;
use reglaze::ir::{Attribute, Program, Stage, SystemValue, Type};

use super::writer::{Term, Writer, stored_type};

/// The vertices that a stage after the first can read.
pub const VERTICES: usize = 3;
const INDEXED: &str = "generic1.x, generic1.y, generic2.x, generic2.w";

/// The text form's spelling of a variant.
pub fn snake_case(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_snake_case()
}

impl Writer<'_> {
    pub fn declare_stage(&mut self) {
        self.line(format_args!("stage {}", snake_case(self.stage)));
        let declarations = match self.stage {
            Stage::Compute => return self.line(format_args!("workgroup_size {} 2 1", self.threads() / 2)),
            Stage::Fragment => format!("interpolation generic0.x {}", self.choices.pick(&["linear", "flat"])),
            Stage::Geometry => {
                format!(
                    "output_vertices 16\noutput_topology {}",
                    self.choices.pick(&["points", "line_strip"])
                )
            }
            Stage::TessControl => format!("output_vertices {VERTICES}\npatches 2"),
            Stage::TessEval => "patches 2".into(),
            Stage::Vertex => String::new(),
        };
        self.line(format_args!("{declarations}\ninputs {INDEXED}\noutputs {INDEXED}"));
    }

    /// Whether the verifier lets the stage have this instruction.
    fn allows(&self, instruction: &str) -> bool {
        format!("stage {}\n{instruction}\nreturn", snake_case(self.stage)).parse::<Program>().is_ok()
    }

    /// A scalar that the compiler can't know.
    pub fn input(&mut self, ty: Type) -> Term {
        let words: Vec<_> = (0..stored_type(ty).lanes()).map(|_| self.input_word()).collect();
        let words = self.construct(&words);
        self.convert_from_words(&words, ty)
    }

    fn input_word(&mut self) -> Term {
        let can_compute = self.is_prepared;
        let word = match self.choices.below(8) {
            3 | 4 if can_compute => self.read_constant(),
            5 if can_compute => self.read_memory(),
            6 if can_compute && self.extras.warps => self.across_lanes(),
            7 if can_compute && self.extras.built_ins => self.built_in(),
            _ if self.stage == Stage::Compute => self.read_own_word(),
            _ => self.read_generic(can_compute),
        };
        let word = self.component(&word);
        if word.ty == Type::F32 { self.convert_to_words(&word) } else { word }
    }

    fn read_generic(&mut self, can_compute: bool) -> Term {
        let attribute = Attribute::Generic(self.choices.below(4) as u8, self.choices.below(4) as u8);
        let vertex = match self.stage {
            Stage::Vertex | Stage::Fragment => None,
            _ if can_compute => Some(self.masked(1)),
            _ => Some(Term::word(self.choices.below(VERTICES))),
        };
        match self.choices.below(8) {
            5 if self.stage == Stage::TessEval => {
                let word = self.patch();
                self.define(Type::F32, format_args!("load_patch [{word}]"), &[])
            }
            6 if can_compute && self.stage == Stage::TessEval => {
                let word = self.masked(31);
                self.define(Type::F32, "load_patch_indexed", &[&word])
            }
            7 if can_compute => {
                let word = self.attribute_word();
                self.define(
                    Type::F32,
                    "load_attribute_indexed",
                    &Vec::from_iter([&word].into_iter().chain(&vertex)),
                )
            }
            _ => {
                self.define(Type::F32, format_args!("load_attribute [{attribute}]"), &Vec::from_iter(&vertex))
            }
        }
    }

    /// The number of a word in or near the attributes that can be indexed.
    fn attribute_word(&mut self) -> Term {
        let offset = self.masked(15);
        self.with_word("iadd", &offset, Attribute::Generic(0, 0).word().into())
    }

    fn patch(&mut self) -> &'static str {
        self.choices.pick(&["patch0.x", "patch1.z", "patch3.w", "tess_level_outer1", "tess_level_inner0"])
    }

    /// Any attribute, and each kind about as often as another.
    fn any_attribute(&mut self) -> Attribute {
        let words =
            self.choices.pick(&[24..32, 24..32, 176..192, 176..192, 160..176, 192..200, 232..233, 255..256]);
        Attribute::from_word((words.start + self.choices.below(words.len())) as u8).unwrap_or(Attribute::Fog)
    }

    fn built_in(&mut self) -> Term {
        // A pass takes the ticket out, with all that depends on it.
        let values = SystemValue::ALL.iter().filter(|&&value| value != SystemValue::OrderingTicket);
        let (&value, attribute) = (self.choices.pick(&Vec::from_iter(values)), self.any_attribute());
        let mut candidates = vec![
            (value.ty(), format!("system_value [{}]", snake_case(value))),
            (attribute.ty(), format!("load_attribute [{attribute}]")),
            (attribute.ty(), format!("load_attribute [{attribute}] 1")),
            (Type::F32, "interpolate_at_centroid [generic1.y]".into()),
            (Type::F32, "interpolate_at_sample [generic2.x] 1".into()),
            (Type::F32, "interpolate_at_offset [generic3.z] 2, -3".into()),
            (Type::U32, format!("draw_value [{}]", self.choices.below(32))),
        ];
        candidates.retain(|(ty, head)| self.allows(&format!("%value: {ty} = {head}")));
        let (ty, head) = self.choices.pick(&candidates);
        self.define(ty, head, &[])
    }

    fn across_lanes(&mut self) -> Term {
        let condition = self.value(Type::BOOL, false, 0);
        match self.choices.pick(&["vote_all", "vote_any", "ballot", "lane"]) {
            "lane" => self.define(Type::U32, "system_value [lane_id]", &[]),
            "ballot" => {
                let lanes = self.define(Type::U32.vector(4), "ballot", &[&condition]);
                self.define(Type::U32, "extract [0]", &[&lanes])
            }
            vote => {
                let result = self.define(Type::BOOL, vote, &[&condition]);
                self.convert_to_words(&result)
            }
        }
    }

    /// Reads another lane's value, which is loose as that lane need not be active.
    pub fn shuffle(&mut self) {
        let value = self.value(Type::U32, false, 1);
        let result =
            match self.choices.pick(&["shuffle", "quad_swap [1]", "quad_swap [3]", "quad_broadcast [2]"]) {
                "shuffle" => {
                    let lane = self.masked(31);
                    self.define(Type::U32, "shuffle", &[&value, &lane])
                }
                quad => self.define(Type::U32, quad, &[&value]),
            };
        self.assign(&Term { is_loose: true, ..result });
    }

    /// Makes `value` a result of the program.
    pub fn output(&mut self, slot: usize, value: &Term) {
        let words = self.convert_to_words(value);
        if self.stage == Stage::Compute {
            return self.store_result(slot, &words);
        }
        let word = self.component(&words);
        let float = self.convert_from_words(&word, Type::F32);
        match self.stage {
            Stage::Fragment => self.line(format_args!("store_color [{slot}] {float}")),
            _ => self.line(format_args!(
                "store_attribute [{}] {float}",
                Attribute::Generic(slot as u8 / 4, slot as u8)
            )),
        }
    }

    pub fn emit_vertex(&mut self) {
        if self.stage == Stage::Geometry {
            self.line("emit_vertex [0]");
        }
    }

    /// Something that only a graphics stage does.
    pub fn stage_statement(&mut self) {
        let (attribute, patch) = (self.any_attribute(), self.patch());
        let mut candidates = vec![
            "store_attribute_indexed WORD, FLOAT".into(),
            format!("store_patch [{patch}] FLOAT"),
            "store_depth FLOAT".into(),
            "demote".into(),
            "store_sample_mask WORD".into(),
            "%result: f32 = ddx_fine FLOAT".into(),
            "%result: f32 = ddy_fine FLOAT".into(),
            "%result: f32 = load_output [generic0.x]".into(),
            "%result: f32 = load_output [generic0.x] 1".into(),
            "%result: f32 = load_output_indexed WORD".into(),
            format!("%result: f32 = load_patch [{patch}]"),
            "emit_vertex [0]".into(),
            "end_primitive [0]".into(),
        ];
        if self.extras.built_ins {
            let value = if attribute.ty() == Type::F32 { "FLOAT" } else { "WORD" };
            candidates.push(format!("store_attribute [{attribute}] {value}"));
        }
        let fill = |line: &str, float: &str, word: &str| line.replace("FLOAT", float).replace("WORD", word);
        candidates.retain(|line| self.allows(&fill(line, "1.0", "1")));
        let (float, word) = (self.value(Type::F32, true, 1), self.attribute_word());
        let line = fill(&self.choices.pick(&candidates), &float.text, &word.text);
        match line.strip_prefix("%result: f32 = ") {
            Some(head) => {
                let result = self.define(Type::F32, head, &[]);
                self.assign(&Term { is_loose: true, ..result });
            }
            None => self.line(line),
        }
    }
}
