//! Durations as Go writes them. They have signs and fractions, and no unit above the hour.

/// More digits than this cannot change a count of nanoseconds, and would not fit an `i64`.
const MAX_FRACTION_DIGITS: usize = 18;

/// The length of a duration such as `1h0.5s`; `None` if it is malformed or out of range.
pub fn parse_duration(text: &str) -> Option<i64> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0_i128;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        total = total.checked_add(scale(number, unit_length(unit)?)?)?;
        if tail.is_empty() {
            return (sign * total).try_into().ok();
        }
        rest = tail;
    }
}

/// `Duration.String`.
pub fn format_duration(nanoseconds: i64) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let length = nanoseconds.unsigned_abs();
    let decimal = |count: u64, places: u32| {
        let unit = 10_u64.pow(places);
        let width = places as usize;
        let text = format!("{}.{:0width$}", count / unit, count % unit);
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    let minutes = length / 60_000_000_000;
    let seconds = decimal(length % 60_000_000_000, 9);
    match (length, minutes) {
        (1..1_000, _) => format!("{sign}{length}ns"),
        (1_000..1_000_000, _) => format!("{sign}{}\u{b5}s", decimal(length, 3)),
        (1_000_000..1_000_000_000, _) => format!("{sign}{}ms", decimal(length, 6)),
        (_, 0) => format!("{sign}{seconds}s"),
        (_, ..60) => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}

fn unit_length(unit: &str) -> Option<i64> {
    Some(match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    })
}

fn scale(number: &str, unit: i64) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
        return None;
    }
    let value = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<u64>().ok() };
    let fraction = &fraction[..fraction.len().min(MAX_FRACTION_DIGITS)];
    // In floating point, so that it rounds as Go does.
    let digit_length = unit as f64 / 10_u64.pow(fraction.len() as u32) as f64;
    let part = value(fraction)? as f64 * digit_length;
    Some(i128::from(value(whole)?) * i128::from(unit) + part as i128)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_add_up() {
        for (text, expected) in [
            ("0", 0),
            ("-0", 0),
            ("2h45m", 9_900_000_000_000),
            ("+.25s", 250_000_000),
            ("3.ms", 3_000_000),
            ("-1.5\u{b5}s1ns", -1_501),
            ("-9223372036854775808ns", i64::MIN),
        ] {
            assert_eq!(parse_duration(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn a_duration_prints_as_it_reads() {
        for text in ["0s", "7ns", "1.5\u{b5}s", "-20ms", "10s", "1m0s", "100h0m0.25s"] {
            assert_eq!(format_duration(parse_duration(text).unwrap()), text);
        }
    }

    #[test]
    fn malformed_and_huge_durations_are_refused() {
        for text in ["", "-", "5", "s", ".s", "1.2.3s", "2w", "1h 5m", "1m5", "2562048h", "1s-1s"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }
}
