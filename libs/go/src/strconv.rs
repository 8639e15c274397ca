//! Go's `strconv`, and its conversions between numbers.

use std::fmt::Write;

use crate::strings;

/// A float has no more significant decimal digits than this, before or after the point. Rust
/// refuses a precision beyond `u16`, so the rest is filled with zeros.
const MAX_FLOAT_DIGITS: usize = 1100;

/// The bits of a float that follow its leading one.
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// How to write a float.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FloatFormat {
    /// `'f'`: `123.5`.
    Fixed,
    /// `'e'`: `1.235e+02`.
    Exponent,
    /// `'g'`: an exponent only if it is large.
    General,
    /// `'b'`: `8690539905941504p-46`.
    Binary,
    /// `'x'`: `0x1.eep+06`.
    Hex,
}

/// `strconv.FormatBool`.
pub fn format_bool(truth: bool) -> &'static str {
    if truth { "true" } else { "false" }
}

/// `strconv.ParseBool`.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// `int64(number)` on amd64, where whatever does not fit becomes the lowest integer.
pub fn truncate(number: f64) -> i64 {
    if number < i64::MAX as f64 { number as i64 } else { i64::MIN }
}

/// `strconv.FormatFloat`. No precision means the fewest digits that read back the same.
pub fn format_float(number: f64, format: FloatFormat, precision: Option<usize>) -> String {
    if number.is_nan() {
        return "NaN".into();
    }
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.into();
    }
    let magnitude = number.abs();
    let text = match format {
        FloatFormat::Fixed => fixed(magnitude, precision),
        FloatFormat::Exponent => {
            let (digits, exponent) = scientific(magnitude, precision);
            format!("{digits}e{exponent:+03}")
        }
        FloatFormat::General => general(magnitude, precision),
        FloatFormat::Binary => {
            let (mantissa, exponent) = decompose(magnitude);
            format!("{mantissa}p{exponent:+}")
        }
        FloatFormat::Hex => hex(magnitude, precision),
    };
    if number.is_sign_negative() { format!("-{text}") } else { text }
}

fn fixed(number: f64, precision: Option<usize>) -> String {
    let Some(precision) = precision else {
        let (digits, exponent) = shortest(number);
        return without_exponent(&digits, exponent);
    };
    let exact = precision.min(MAX_FLOAT_DIGITS);
    format!("{number:.exact$}") + &"0".repeat(precision - exact)
}

/// `d.ddd`, and the power of ten.
fn scientific(number: f64, precision: Option<usize>) -> (String, i32) {
    let Some(precision) = precision else {
        let (mut digits, exponent) = shortest(number);
        if digits.len() > 1 {
            digits.insert(1, '.');
        }
        return (digits, exponent);
    };
    let exact = precision.min(MAX_FLOAT_DIGITS);
    let text = format!("{number:.exact$e}");
    let (digits, exponent) = split_exponent(&text);
    ([digits, &"0".repeat(precision - exact)].concat(), exponent)
}

/// The fewest digits that read back the same, and the first one's power of ten.
///
/// Between two that are as near, Go and Ryu take the even one, where Rust's formatting rounds up.
fn shortest(number: f64) -> (String, i32) {
    if number == 0.0 {
        return ("0".into(), 0);
    }
    let mut buffer = ryu_js::Buffer::new();
    let (text, exponent) = split_exponent(buffer.format_finite(number));
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = [whole, fraction].concat();
    let zeros = digits.len() - digits.trim_start_matches('0').len();
    (digits.trim_matches('0').into(), exponent + whole.len() as i32 - zeros as i32 - 1)
}

fn split_exponent(text: &str) -> (&str, i32) {
    text.split_once('e').map_or((text, 0), |(digits, power)| (digits, power.parse().unwrap_or(0)))
}

fn general(number: f64, precision: Option<usize>) -> String {
    let precision = precision.map(|precision| precision.clamp(1, MAX_FLOAT_DIGITS));
    let (digits, exponent) = scientific(number, precision.map(|precision| precision - 1));
    let digits = if digits.contains('.') {
        digits.trim_end_matches('0').trim_end_matches('.')
    } else {
        &digits
    };
    if exponent < -4 || exponent >= precision.unwrap_or(6) as i32 {
        return format!("{digits}e{exponent:+03}");
    }
    without_exponent(&digits.replace('.', ""), exponent)
}

/// Puts the point where the first digit's power of ten says.
fn without_exponent(digits: &str, exponent: i32) -> String {
    match usize::try_from(exponent) {
        Err(_) => format!("0.{}{digits}", "0".repeat(exponent.unsigned_abs() as usize - 1)),
        Ok(last) if last + 1 >= digits.len() => format!("{digits:0<width$}", width = last + 1),
        Ok(last) => format!("{}.{}", &digits[..=last], &digits[last + 1..]),
    }
}

/// The whole number and the power of two whose product is this positive float.
fn decompose(number: f64) -> (u64, i32) {
    let fraction = number.to_bits() & ((1 << FRACTION_BITS) - 1);
    match (number.to_bits() >> FRACTION_BITS) as i32 {
        0 => (fraction, -1074),
        biased => (fraction | 1 << FRACTION_BITS, biased - 1075),
    }
}

fn hex(number: f64, precision: Option<usize>) -> String {
    const DIGITS: usize = FRACTION_BITS as usize / 4;
    let (mut mantissa, mut exponent) = decompose(number);
    if mantissa == 0 {
        exponent = 0;
    } else {
        let shift = FRACTION_BITS - mantissa.ilog2();
        mantissa <<= shift;
        exponent += (FRACTION_BITS - shift) as i32;
    }
    if let Some(precision) = precision.filter(|precision| *precision < DIGITS) {
        let dropped = 4 * (DIGITS - precision) as u32;
        mantissa = shift_rounding(mantissa, dropped) << dropped;
        if mantissa >> FRACTION_BITS > 1 {
            (mantissa, exponent) = (mantissa >> 1, exponent + 1);
        }
    }
    let digits = format!("{mantissa:014x}");
    let whole = &digits[..1];
    let fraction = digits[1..].trim_end_matches('0');
    let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(fraction.len()));
    let point = if fraction.is_empty() && zeros.is_empty() { "" } else { "." };
    format!("0x{whole}{point}{fraction}{zeros}p{exponent:+03}")
}

/// Divides by a power of two, rounding half to even.
fn shift_rounding(number: u64, bits: u32) -> u64 {
    let number = u128::from(number);
    let bits = bits.min(u64::BITS + 1);
    let quotient = number >> bits;
    let twice_rest = (number & ((1 << bits) - 1)) << 1;
    (quotient + u128::from(twice_rest + (quotient & 1) > 1 << bits)) as u64
}

/// `strconv.ParseInt` with base 0, which reads Go's prefixes and underscores. The result is wide
/// enough for `strconv.ParseUint` too, so the caller checks the range.
pub fn parse_integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.is_empty() || unsigned.starts_with('_') || text.ends_with('_') || text.contains("__")
    {
        return None;
    }
    let add =
        |sum: u64, c: char| sum.checked_mul(radix.into())?.checked_add(c.to_digit(radix)?.into());
    let magnitude = i128::from(digits.chars().filter(|c| *c != '_').try_fold(0, add)?);
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// `strconv.ParseFloat`; `None` for bad syntax and for a number that is too large.
pub fn parse_float(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text).to_ascii_lowercase();
    let magnitude = match &unsigned[..] {
        "nan" => return (text.len() == unsigned.len()).then_some(f64::NAN),
        "inf" | "infinity" => f64::INFINITY,
        _ if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') => return None,
        _ => Some(match unsigned.strip_prefix("0x") {
            // An underscore may follow the prefix as it follows a digit.
            Some(digits) => parse_hex(&without_underscores(&format!("0{digits}"), 16)?[1..])?,
            None => without_underscores(&unsigned, 10)?.parse().ok()?,
        })
        .filter(|number| number.is_finite())?,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Takes out underscores, which must stand between digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let digit = |c: char| c.is_digit(radix);
    let between = |(at, _)| text[..at].ends_with(digit) && text[at + 1..].starts_with(digit);
    text.match_indices('_').all(between).then(|| text.replace('_', ""))
}

fn parse_hex(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa.leading_zeros() >= 4 {
            mantissa = mantissa << 4 | digit;
        } else {
            // A digit that does not fit can still break a tie.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    let Some(top) = mantissa.checked_ilog2() else { return Some(0.0) };
    let unit = (exponent + i64::from(top) - i64::from(FRACTION_BITS)).max(-1074);
    let mantissa = match u32::try_from(unit - exponent) {
        Ok(dropped) => shift_rounding(mantissa, dropped),
        Err(_) => mantissa << (exponent - unit),
    };
    // The leading one, if there is one, carries into the exponent's bits.
    let biased = u64::try_from(unit + 1074).ok().filter(|biased| *biased < 2046)?;
    Some(f64::from_bits((biased << FRACTION_BITS) + mantissa))
}

/// `strconv.Quote`, or `strconv.QuoteToASCII`. With `'` as the mark, `strconv.QuoteRune`.
pub fn quote(text: &[u8], mark: char, ascii_only: bool) -> String {
    let mut out = String::from(mark);
    for (c, bytes) in strings::runes(text) {
        let code = u32::from(c);
        _ = match c {
            _ if c == mark || c == '\\' => write!(out, "\\{c}"),
            '\u{7}'..='\r' => write!(out, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
            ' '..='~' => out.write_char(c),
            _ if bytes.len() == 1 => write!(out, "\\x{:02x}", bytes[0]),
            _ if !ascii_only && strings::is_print(c) => out.write_char(c),
            ..='\u{ffff}' => write!(out, "\\u{code:04x}"),
            _ => write!(out, "\\U{code:08x}"),
        };
    }
    out.push(mark);
    out
}

/// `strconv.CanBackquote`.
pub(crate) fn can_backquote(text: &[u8]) -> bool {
    let unfit = |c: char| c.is_ascii_control() && c != '\t' || matches!(c, '`' | '\u{feff}');
    str::from_utf8(text).is_ok_and(|text| !text.contains(unfit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_between_two_shortest_forms_goes_to_the_even_one() {
        let tie = 1_340_395_697_829_979.0 + 0.25;
        assert_eq!(format_float(tie, FloatFormat::Fixed, None), "1340395697829979.2");
        assert_eq!(format_float(tie, FloatFormat::General, None), "1.3403956978299792e+15");
        assert_eq!(format_float(tie + 0.5, FloatFormat::Fixed, None), "1340395697829979.8");
    }

    #[test]
    fn floats_parse_in_gos_syntax() {
        for (text, want) in [
            ("1_000.5", 1000.5),
            ("+.5e1", 5.0),
            ("5.", 5.0),
            ("-0X1.8p1", -3.0),
            ("0x1p-1074", 5e-324),
            ("0x1.fffffffffffffp1023", f64::MAX),
            ("-Infinity", f64::NEG_INFINITY),
        ] {
            assert_eq!(parse_float(text), Some(want), "{text}");
        }
        for text in ["", " 1", "1e999", "_1", "1__0", "1_.0", "0x10", "+nan", "--1", "0x1p1024"] {
            assert_eq!(parse_float(text), None, "{text}");
        }
    }

    #[test]
    fn what_does_not_fit_truncates_to_the_lowest_integer() {
        assert_eq!([-2.9, 1e19, -1e19, f64::NAN].map(truncate), [-2, i64::MIN, i64::MIN, i64::MIN]);
    }

    #[test]
    fn a_huge_precision_is_filled_with_zeros() {
        assert_eq!(format_float(0.5, FloatFormat::Fixed, Some(70_000)).len(), 70_002);
    }
}
