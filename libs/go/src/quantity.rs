//! Kubernetes quantities, such as `250m` and `2Gi`, as floats.
//!
//! Kubernetes multiplies a whole number by a power of ten, in floats, so the last bit of the result
//! depends on which two it picks. This picks the same two.

/// Kubernetes rounds a quantity up to a multiple of ten to this power.
const NANO: i64 = -9;

/// Kubernetes keeps a quantity in an `int64` only if it has at most this many digits.
const MAX_SMALL_DIGITS: usize = 18;

/// The same for a quantity with a binary suffix, whose digits count too.
const MAX_SMALL_BINARY_DIGITS: usize = 14;

/// So many zeros make any number too large for a float.
const MAX_ZEROS: i64 = 400;

enum Suffix {
    PowerOfTen(i64),
    PowerOfTwo(u32),
}

/// `resource.ParseQuantity`, and then `AsApproximateFloat64`.
pub fn parse(text: &str) -> Option<f64> {
    if text.is_empty() {
        return None;
    }
    let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
    let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let digits = [whole, fraction].concat();
    let count = whole.trim_start_matches('0').len().max(1) + fraction.len();
    let point = -(fraction.len() as i64);

    let (base, exponent) = match parse_suffix(suffix)? {
        Suffix::PowerOfTen(power) if count <= MAX_SMALL_DIGITS && power + point >= NANO => {
            (to_float(&digits), power + point)
        }
        Suffix::PowerOfTwo(power)
            if fraction.is_empty()
                && count + power as usize * 3 / 10 <= MAX_SMALL_BINARY_DIGITS =>
        {
            (to_float(&digits) * (1u64 << power) as f64, 0)
        }
        _ if digits.is_empty() => return None,
        Suffix::PowerOfTen(power) => (in_nanos(&digits, power + point), NANO),
        Suffix::PowerOfTwo(power) => match in_nanos(&doubled(&digits, power), point) {
            nanos if nanos > i64::MAX as f64 * 1e9 => (i64::MAX as f64, 0),
            nanos => (nanos, NANO),
        },
    };
    let signed = if text.starts_with('-') && base != 0.0 { -base } else { base };
    Some(signed * power_of_ten(exponent))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn parse_suffix(suffix: &str) -> Option<Suffix> {
    let among = |names: &[&str]| names.iter().position(|name| *name == suffix);
    if let Some(at) = among(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        return Some(Suffix::PowerOfTen(NANO + 3 * at as i64));
    }
    if let Some(at) = among(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        return Some(Suffix::PowerOfTwo(10 + 10 * at as u32));
    }
    let power: i64 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
    Some(Suffix::PowerOfTen((power as i32).into()))
}

/// No digits count as zero.
fn to_float(digits: &str) -> f64 {
    digits.parse().unwrap_or(0.0)
}

/// `digits` times ten to `power`, in billionths, rounded up.
fn in_nanos(digits: &str, power: i64) -> f64 {
    if power >= NANO {
        return to_float(&format!("{digits}e{}", (power - NANO).min(MAX_ZEROS)));
    }
    let (kept, dropped) = digits.split_at((digits.len() as i64 + power - NANO).max(0) as usize);
    to_float(&multiply_add(kept, 1, dropped.bytes().any(|digit| digit != b'0').into()))
}

fn doubled(digits: &str, times: u32) -> String {
    multiply_add(digits, 1 << times, 0)
}

/// Arithmetic on a decimal number of any length.
fn multiply_add(digits: &str, factor: u128, mut carry: u128) -> String {
    let mut reversed = Vec::with_capacity(digits.len());
    for digit in digits.bytes().rev() {
        carry += u128::from(digit - b'0') * factor;
        reversed.push(char::from(b'0' + (carry % 10) as u8));
        carry /= 10;
    }
    carry.to_string().chars().chain(reversed.into_iter().rev()).collect()
}

/// Go's `math.Pow10`, which combines two exact constants.
fn power_of_ten(power: i64) -> f64 {
    let constant = |power: i64| to_float(&format!("1e{power}"));
    match power {
        ..0 => 1.0 / constant(-power),
        _ => constant(power - power % 32) * constant(power % 32),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_scale() {
        for (text, want) in [
            ("250m", 0.25),
            ("-2k", -2e3),
            ("2Gi", 2_147_483_648.0),
            ("1.5Ki", 1536.0),
            ("12e3", 12e3),
            ("1E", 1e18),
            ("1E-3", 0.001),
            (".5", 0.5),
            ("Mi", 0.0),
        ] {
            assert_eq!(parse(text), Some(want), "{text}");
        }
    }

    #[test]
    fn it_rounds_as_kubernetes_does() {
        assert_eq!(parse("0.3"), Some(0.300_000_000_000_000_04));
        assert_eq!(parse("0.1n"), Some(1e-9));
        assert_eq!(parse("16Ei"), Some(i64::MAX as f64));
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "1K", "1 Gi", "1GiB", "1gi", "1e", "1.2.3", "ten", "Ei"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
