//! The inputs and outputs of fragment programs.
//!
//! The guest interpolates `value / w` and `1 / w` on the screen, and multiplies the first by the reciprocal of the
//! second itself. The host hands over `value`, so `IPA` multiplies it by `1 / w` again, and the pair cancels.

use super::Translator;
use super::attribute::Word;
use crate::bits::ones;
use crate::error::Result;
use crate::frontend::maxwell::isa::{
    ConditionCode, Ipa, IpaLocation, IpaOp, Kil, PixelQuery, Pixld, Pred, Reg,
};
use crate::ir::{
    Attribute, AttributeMask, Immediate, Inst, Interpolation, Opcode, Relation, Stage, SystemValue, Type,
    Value, expr,
};

const INVERSE_W: Attribute = Attribute::Position(3);

/// An offset within the pixel has x in its low half and y in its high half, with this many fraction bits.
const OFFSET_FRACTION_BITS: u32 = 12;

/// What a fragment program's instructions have to know of each other.
#[derive(Default)]
pub(super) struct FragmentState {
    /// One bit for each vector of attributes whose interpolation is in the layout.
    declared: u64,
    /// Whether an index can reach linear inputs, and ones with perspective.
    indexed_modes: Option<[bool; 2]>,
    /// The offset that `PIXLD.OFFSET` gave last, and its sample.
    sample_offset: Option<(Value, Value)>,
}

/// Where in the pixel an input is interpolated.
#[derive(Clone, Copy)]
enum Location {
    Center,
    Centroid,
    Sample(Value),
    /// In sixteenths of a pixel.
    Offset([Value; 2]),
}

impl Translator<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn ipa(&mut self, ipa: Ipa) -> Result<()> {
        self.require_fragment("IPA outside a fragment program")?;
        if ipa.pred() != Pred::TRUE {
            return Err(self.unsupported("IPA with a predicate operand"));
        }
        let location = self.location(ipa);
        let word = match ipa.indexed() {
            true => self.attribute_word(ipa.index(), 0),
            false => Word::Known(ipa.offset() / 4),
        };
        let (input, interpolation) = match word {
            Word::Known(word) => self.fragment_input(word, ipa.op(), location)?,
            Word::Computed(word) => self.indexed_fragment_input(word, ipa.op(), location)?,
        };
        let is_divided = interpolation == Interpolation::Perspective && ipa.op() != IpaOp::Constant;
        let multiplies = matches!(ipa.op(), IpaOp::Multiply | IpaOp::ShadeControl);
        let multiplier = multiplies.then(|| self.freg(ipa.multiplier()));
        let mut value = input;
        if !is_divided || !multiplier.is_some_and(|multiplier| self.is_w(multiplier)) {
            if is_divided {
                let inverse_w = self.ir.load_attribute(INVERSE_W, Value::NONE);
                value = self.ir.fmul(value, inverse_w);
            }
            value = multiplier.map_or(value, |multiplier| self.ir.fmul(value, multiplier));
            match multiplier {
                Some(_) if is_divided => self.revisits.note(value),
                None if is_divided => self.revisits.note_all_from(value),
                _ => {}
            }
        }
        if ipa.saturate() {
            value = self.ir.saturate(value);
        }
        self.set_reg(ipa.dest(), value);
        Ok(())
    }

    pub(super) fn pixld(&mut self, pixld: Pixld) -> Result<()> {
        self.require_fragment("PIXLD outside a fragment program")?;
        let (index, offset) = (self.reg(pixld.index()), self.ir.u32(pixld.offset() as u32));
        let sample = self.ir.iadd(index, offset);
        if pixld.query() != PixelQuery::Covered && pixld.dest_pred() != Pred::TRUE {
            return Err(self.unsupported("the predicate result of this PIXLD"));
        }
        let value = match pixld.query() {
            PixelQuery::SampleIndex => self.ir.system_value(SystemValue::SampleId),
            PixelQuery::CoverageMask => self.ir.system_value(SystemValue::SampleMask),
            PixelQuery::Covered => {
                let [one, last] = [1, 31].map(|number| self.ir.u32(number));
                let (mask, bit) = (self.ir.system_value(SystemValue::SampleMask), self.ir.and(sample, last));
                let covered = self.ir.ubit_extract(mask, bit, one);
                let holds = self.ir.ucompare(Relation::EQUAL, covered, one);
                self.set_pred(pixld.dest_pred(), holds);
                covered
            }
            PixelQuery::SampleOffset => {
                let offset = self.sample_offset(sample);
                self.fragment.sample_offset = Some((offset, sample));
                offset
            }
            PixelQuery::SampleCount | PixelQuery::CentroidOffset => {
                return Err(self.unsupported("PIXLD of the sample count or the centroid's offset"));
            }
        };
        self.set_reg(pixld.dest(), value);
        Ok(())
    }

    /// Discards the fragment. As on the guest, its thread goes on as a helper.
    pub(super) fn kil(&mut self, kil: Kil) -> Result<()> {
        self.require_fragment("KIL outside a fragment program")?;
        if kil.condition() == ConditionCode::True {
            self.ir.demote();
        } else {
            let holds = self.test_flags(kil.condition());
            self.ir.begin_if(holds);
            self.ir.demote();
            self.ir.end_if();
        }
        Ok(())
    }

    /// Stores the registers from `R0` up: four for each target with any component, then sample mask and depth.
    pub(super) fn store_fragment_outputs(&mut self) {
        let (mask, mut next) = (self.header.color_mask(), Reg(0));
        let mut last_target = mask.trailing_zeros() / 4;
        for slot in ones(mask).map(u32::from) {
            next = next.offset(if slot / 4 == last_target { 0 } else { 4 });
            last_target = slot / 4;
            let value = self.freg(next.offset(slot as u8 % 4));
            self.ir.store_color(slot, value);
        }
        next = next.offset(if mask == 0 { 0 } else { 4 });
        if self.header.writes_sample_mask() {
            let mask = self.reg(next);
            self.ir.store_sample_mask(mask);
        }
        if self.header.writes_depth() {
            let depth = self.freg(next.offset(1));
            self.ir.store_depth(depth);
        }
    }

    /// What an `FMul` or `FFma` comes to if it completes a pair, whose rounding would be visible.
    pub(super) fn without_perspective_pair(&self, inst: &Inst) -> Option<Inst> {
        let [a, b, addend] = inst.args;
        let divided = [(a, b), (b, a)].into_iter().find(|&(_, factor)| self.is_w(factor))?.0;
        let input = self.undivided(divided)?;
        Some(match inst.opcode {
            Opcode::FMul => Inst::new(Opcode::Alias, Type::F32, 0, [input]),
            _ => Inst::new(Opcode::FAdd, Type::F32, 0, [input, addend]),
        })
    }

    fn require_fragment(&self, otherwise: &'static str) -> Result<()> {
        if self.stage() == Stage::Fragment { Ok(()) } else { Err(self.unsupported(otherwise)) }
    }

    fn is_inverse_w(&self, value: Value) -> bool {
        let def = self.ir.def(self.ir.resolve(value));
        def.opcode == Opcode::LoadAttribute && def.imm == INVERSE_W.word().into()
    }

    #[inline]
    fn is_w(&self, value: Value) -> bool {
        self.ir.matches(self.ir.resolve(value), Opcode::FDiv).is_some_and(|[one, divisor]| {
            self.ir.as_constant(one) == Some(1f32.to_bits().into()) && self.is_inverse_w(divisor)
        })
    }

    /// The input that `IPA` multiplied by `1 / w` to give `value`.
    fn undivided(&self, value: Value) -> Option<Value> {
        use Opcode::*;
        let [input, factor] = self.ir.matches(self.ir.resolve(value), FMul)?;
        let is_input = matches!(
            self.ir.def(input).opcode,
            LoadAttribute
                | LoadAttributeIndexed
                | InterpolateAtCentroid
                | InterpolateAtSample
                | InterpolateAtOffset
                | Select
        );
        (is_input && self.is_inverse_w(factor)).then_some(input)
    }

    fn location(&mut self, ipa: Ipa) -> Location {
        match ipa.location() {
            IpaLocation::Center => Location::Center,
            IpaLocation::Centroid => Location::Centroid,
            IpaLocation::Offset => {
                let packed = self.reg(ipa.sample_offset());
                match self.fragment.sample_offset {
                    Some((offset, sample)) if offset == packed => Location::Sample(sample),
                    _ => Location::Offset([0, 16].map(|half| {
                        let [position, width] =
                            [half + OFFSET_FRACTION_BITS - 4, 4].map(|number| self.ir.u32(number));
                        self.ir.sbit_extract(packed, position, width)
                    })),
                }
            }
        }
    }

    /// The packed offset of a sample. Hosts tell only that of the current one: for another, the value is good for
    /// `IPA.OFFSET` alone, and emitting refuses any other use.
    fn sample_offset(&mut self, sample: Value) -> Value {
        let own = self.ir.system_value(SystemValue::SampleId);
        let [x, y] = [0, 1].map(|axis| {
            let within_pixel = if sample == own {
                let position = self.ir.system_value(SystemValue::SamplePosition);
                self.ir.extract(position, axis.into())
            } else {
                let position = self.ir.interpolate_at_sample(Attribute::Position(axis), sample);
                self.ir.frac(position)
            };
            let unit = (1 << OFFSET_FRACTION_BITS) as f32;
            let [scale, center] = [unit, -unit / 2.0].map(|number| self.ir.f32(number));
            let offset = self.ir.ffma(within_pixel, scale, center);
            self.ir.float_to_signed(Type::U32, offset)
        });
        let half = self.ir.u32(16);
        self.ir.bit_insert(x, y, half, half)
    }

    /// An input as the host gives it, and how that interpolates it.
    #[inline]
    fn fragment_input(&mut self, word: u32, op: IpaOp, location: Location) -> Result<(Value, Interpolation)> {
        if !AttributeMask::inputs_of(Stage::Fragment).contains_word(word) {
            return Ok((self.absent_input(word)?, Interpolation::Flat));
        }
        let interpolation = self.declare_interpolation(word, op)?;
        let value = match location {
            Location::Center => self.ir.load_attribute_word(word as u8, Value::NONE),
            _ => self.input_at(Attribute::unpack(word), interpolation, location),
        };
        Ok((value.view(Type::F32), interpolation))
    }

    fn input_at(&mut self, attribute: Attribute, interpolation: Interpolation, location: Location) -> Value {
        let varies = is_interpolated(attribute.word().into()) && interpolation != Interpolation::Flat;
        match location {
            Location::Offset(offset) if matches!(attribute, Attribute::Position(0 | 1)) => {
                let (center, sixteenths) = (
                    self.ir.load_attribute(attribute, Value::NONE),
                    offset[usize::from(attribute.word() % 4)],
                );
                expr!(self.ir, ffma(signed_to_float({ Type::F32 }, sixteenths), f32({ 1.0 / 16.0 }), center))
            }
            Location::Centroid if varies => self.ir.interpolate_at_centroid(attribute),
            Location::Sample(sample) if varies => self.ir.interpolate_at_sample(attribute, sample),
            Location::Offset([x, y]) if varies => self.ir.interpolate_at_offset(attribute, x, y),
            // The centre's `1 / w` serves anywhere in the pixel, since it only cancels itself.
            _ => self.ir.load_attribute(attribute, Value::NONE),
        }
    }

    /// The elements of an array share one interpolation, which the instruction's form shows.
    fn indexed_fragment_input(
        &mut self,
        word: Value,
        op: IpaOp,
        location: Location,
    ) -> Result<(Value, Interpolation)> {
        let [has_linear, has_perspective] = match self.fragment.indexed_modes {
            Some(modes) => modes,
            None => self.declare_indexed_interpolation()?,
        };
        if op == IpaOp::Pass && has_linear && has_perspective {
            return Ok((self.choose_input(word, op, location, true)?, Interpolation::Linear));
        }
        let value = match location {
            Location::Center => self.ir.load_attribute_indexed(word, Value::NONE),
            _ => self.choose_input(word, op, location, false)?,
        };
        Ok((value, if has_perspective { Interpolation::Perspective } else { Interpolation::Linear }))
    }

    fn declare_indexed_interpolation(&mut self) -> Result<[bool; 2]> {
        self.declare_indexed_inputs();
        let mut modes = [false; 2];
        for attribute in (self.ir.layout().inputs - AttributeMask::POSITION).iter() {
            let interpolation = self.declare_interpolation(attribute.word().into(), IpaOp::Multiply)?;
            modes[0] |= interpolation == Interpolation::Linear;
            modes[1] |= interpolation == Interpolation::Perspective;
        }
        self.fragment.indexed_modes = Some(modes);
        Ok(modes)
    }

    /// Selects among all declared inputs. With `divides`, those with perspective are multiplied by `1 / w`.
    fn choose_input(&mut self, word: Value, op: IpaOp, location: Location, divides: bool) -> Result<Value> {
        let (inputs, mut chosen) = (self.ir.layout().inputs, self.ir.f32(0.0));
        let candidates = self.ir.code.low_bits(word);
        for attribute in inputs.iter().filter(|attribute| candidates.allow(attribute.word().into())) {
            let (mut value, interpolation) = self.fragment_input(attribute.word().into(), op, location)?;
            if divides && interpolation == Interpolation::Perspective {
                let inverse_w = self.ir.load_attribute(INVERSE_W, Value::NONE);
                value = self.ir.fmul(value, inverse_w);
            }
            let number = self.ir.u32(attribute.word().into());
            let is_chosen = self.ir.ucompare(Relation::EQUAL, word, number);
            chosen = self.ir.select(is_chosen, value, chosen);
        }
        Ok(chosen)
    }

    /// Puts an input's interpolation in the layout. Where the header names none, `op` shows what was meant.
    #[inline]
    fn declare_interpolation(&mut self, word: u32, op: IpaOp) -> Result<Interpolation> {
        if !is_interpolated(word) {
            let is_corrected = AttributeMask::CLIP_DISTANCES.contains_word(word) && op == IpaOp::Multiply;
            return Ok(if is_corrected { Interpolation::Perspective } else { Interpolation::Linear });
        }
        let vector = word as usize / 4;
        let earlier =
            (self.fragment.declared >> vector & 1 != 0).then(|| self.ir.layout().interpolation[vector]);
        let interpolation = self.header.interpolation(word * 4).or(earlier).unwrap_or(match op {
            IpaOp::Pass => Interpolation::Linear,
            IpaOp::Constant => Interpolation::Flat,
            IpaOp::Multiply | IpaOp::ShadeControl => Interpolation::Perspective,
        });
        if earlier.is_some_and(|earlier| earlier != interpolation) {
            return Err(
                self.unsupported("a vector of inputs whose components are interpolated in different ways")
            );
        }
        self.fragment.declared |= 1 << vector;
        self.ir.layout_mut().interpolation[vector] = interpolation;
        Ok(interpolation)
    }
}

/// Whether the header can say how the attribute with this number is interpolated.
#[inline]
fn is_interpolated(word: u32) -> bool {
    AttributeMask::GENERICS.contains_word(word) || AttributeMask::LEGACY.contains_word(word)
}
