//! Numbers as nvdisasm writes them.

use super::syntax::FloatStyle;
use crate::ir::{Type, eval};

/// Hexadecimal with a sign.
pub(super) fn signed(value: i32) -> String {
    format!("{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
}

/// The text of an immediate float.
pub(super) fn float(bits: u32, style: FloatStyle) -> String {
    let value = match style {
        FloatStyle::TwoHalves => {
            return format!(
                "{}, {}",
                float(bits >> 16, FloatStyle::Half),
                float(bits & 0xffff, FloatStyle::Half)
            );
        }
        FloatStyle::Half => eval::to_f64(Type::F16, bits.into()),
        FloatStyle::Single => f64::from(f32::from_bits(bits)).copysign(f64::from(bits as i32 | 1)),
        FloatStyle::Double => f64::from_bits(u64::from(bits) << 32),
    };
    // nvdisasm widens narrower floats, which makes their NaNs quiet.
    let is_quiet = style != FloatStyle::Double || bits & 1 << 19 != 0;
    let sign = if value.is_sign_negative() { '-' } else { '+' };
    match value {
        _ if value.is_nan() => format!("{sign}{}NAN ", if is_quiet { 'Q' } else { 'S' }),
        _ if value.is_infinite() => format!("{sign}INF "),
        0.0 if sign == '-' => "-0.0 ".into(),
        _ if value.abs() >= 1e9 => with_exponent(&format!("{value:.20e}"), false),
        _ => twenty_digits(value),
    }
}

/// What C prints for `%.20g`, below 1e20.
fn twenty_digits(value: f64) -> String {
    let scientific = format!("{value:.19e}");
    match scientific.split_once('e').and_then(|(_, exponent)| exponent.parse::<i32>().ok()) {
        Some(exponent @ -4..19) => without_zeros(&format!("{value:.*}", (19 - exponent) as usize)).into(),
        _ => with_exponent(&scientific, true),
    }
}

/// Gives the exponent a sign and at least two digits.
fn with_exponent(scientific: &str, trims_zeros: bool) -> String {
    let (digits, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    let digits = if trims_zeros { without_zeros(digits) } else { digits };
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}

fn without_zeros(decimal: &str) -> &str {
    decimal.trim_end_matches('0').trim_end_matches('.')
}

/// Splits off the letters and digits that `text` starts with.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// Reads a decimal or hexadecimal integer of 32 bits, signed or not.
pub(super) fn parse_integer(text: &str) -> Option<(u32, &str)> {
    let text = text.trim_start();
    let (digits, rest) = split_word(text.strip_prefix('-').unwrap_or(text));
    let magnitude = match digits.to_ascii_lowercase().strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok()?,
        None => digits.parse().ok()?,
    };
    let value = if text.starts_with('-') { 0i32.checked_sub_unsigned(magnitude)? as u32 } else { magnitude };
    Some((value, rest))
}

/// Reads an immediate float. Hexadecimal gives its bits; a half or a double must be exact.
pub(super) fn parse_float(text: &str, style: FloatStyle) -> Option<(u32, &str)> {
    let text = text.trim_start();
    if text.get(..2).is_some_and(|prefix| prefix.eq_ignore_ascii_case("0x")) {
        return parse_integer(text);
    }
    if style == FloatStyle::TwoHalves {
        let (high, rest) = parse_float(text, FloatStyle::Half)?;
        let (low, rest) = parse_float(rest.trim_start().strip_prefix(',')?, FloatStyle::Half)?;
        return (low <= 0xffff).then_some((high << 16 | low, rest));
    }
    let length = text.find([',', '|', ' ', '\t']).unwrap_or(text.len());
    let token = text[..length].to_ascii_uppercase();
    let token = token.trim_end_matches(".H1").trim_end_matches(".ABS").trim_end_matches(".NEG");
    let number = token.replace("QNAN", "NAN");
    let value: f64 = number.parse().ok()?;
    let bits = match style {
        // Through a double, it would be rounded twice.
        FloatStyle::Single => number.parse::<f32>().ok()?.to_bits(),
        FloatStyle::Double if value.to_bits() as u32 != 0 => return None,
        FloatStyle::Double => (value.to_bits() >> 32) as u32,
        _ if value.is_nan() => 0x7e00 | u32::from(value.is_sign_negative()) << 15,
        _ => Some(eval::from_f64(Type::F16, value)).filter(|&bits| eval::to_f64(Type::F16, bits) == value)?
            as u32,
    };
    Some((bits, &text[token.len()..]))
}
