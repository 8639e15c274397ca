//! What follows the colon in `format`: `[[fill]align][sign][#][0][width][,|_][.precision][type]`.

use crate::value::{Result, Value, checked_length, growth};

use crate::stdlib::Call;

/// A float has no digits beyond this, and Rust's formatter takes no precision above 65,535.
const MAX_PRECISION: usize = 10_000;

#[derive(Default)]
struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    alternate: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    kind: Option<char>,
}

/// Appends a value. Only strings and numbers heed the spec.
pub(super) fn write(call: &Call, value: &Value, text: &str, out: &mut String) -> Result<()> {
    match value {
        Value::Str(_) | Value::Int(_) if text.is_empty() => return value.write_text(out),
        Value::Str(_) | Value::Int(_) | Value::Float(_) => {}
        _ => return value.write_text(out),
    }
    let unfit = || {
        call.error(format_args!("what follows the ':' is not a format for {}", value.type_name()))
    };
    let spec = Spec::parse(text).ok_or_else(unfit)?;
    growth::reserve_text(out, checked_length(spec.width as u128)?)?;
    let (sign, body) = match *value {
        Value::Str(ref text) => ("", spec.string(text)),
        Value::Int(value) => (spec.sign(value < 0), spec.int(value)),
        Value::Float(value) => {
            (spec.sign(value.is_sign_negative() && !value.is_nan()), spec.float(value.abs()))
        }
        _ => ("", None),
    };
    let default_align = if matches!(value, Value::Str(_)) { '<' } else { '>' };
    spec.pad(sign, &body.ok_or_else(unfit)?, default_align, out);
    Ok(())
}

fn take(rest: &mut &str, among: &str) -> Option<char> {
    let next = rest.chars().next().filter(|c| among.contains(*c))?;
    *rest = &rest[1..];
    Some(next)
}

fn take_number(rest: &mut &str) -> Option<usize> {
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = rest[..rest.len() - after.len()].parse().ok()?;
    *rest = after;
    Some(number)
}

impl Spec {
    fn parse(mut rest: &str) -> Option<Self> {
        let mut spec = Self::default();
        let mut chars = rest.chars();
        let first = chars.next();
        if chars.as_str().starts_with(['<', '>', '=', '^']) {
            (spec.fill, rest) = (first, chars.as_str());
        }
        spec.align = take(&mut rest, "<>=^");
        spec.sign = take(&mut rest, "+- ");
        spec.alternate = take(&mut rest, "#").is_some();
        if take(&mut rest, "0").is_some() && spec.fill.is_none() {
            (spec.fill, spec.align) = (Some('0'), spec.align.or(Some('=')));
        }
        spec.width = take_number(&mut rest).unwrap_or(0);
        spec.grouping = take(&mut rest, ",_");
        if take(&mut rest, ".").is_some() {
            spec.precision =
                Some(take_number(&mut rest).filter(|precision| *precision <= MAX_PRECISION)?);
        }
        spec.kind = take(&mut rest, "bdeEfFgGnosxX%");
        rest.is_empty().then_some(spec)
    }

    fn sign(&self, negative: bool) -> &'static str {
        match self.sign {
            _ if negative => "-",
            Some('+') => "+",
            Some(' ') => " ",
            _ => "",
        }
    }

    fn string(&self, text: &str) -> Option<String> {
        let fits = matches!(self.kind, None | Some('s'))
            && self.align != Some('=')
            && self.sign.is_none()
            && !self.alternate;
        fits.then(|| text.chars().take(self.precision.unwrap_or(usize::MAX)).collect())
    }

    fn int(&self, value: i64) -> Option<String> {
        let size = value.unsigned_abs();
        let (prefix, digits) = match self.kind {
            None | Some('d' | 'n') => return self.group(size.to_string(), 3),
            Some('b') => ("0b", format!("{size:b}")),
            Some('o') => ("0o", format!("{size:o}")),
            Some('x') => ("0x", format!("{size:x}")),
            Some('X') => ("0x", format!("{size:X}")),
            Some('g' | 'G') => return None,
            // Official KCL signs, pads and groups the float, and then does it all again as an int.
            Some(_) => {
                let mut float = String::new();
                self.pad(self.sign(value < 0), &self.float(size as f64)?, '>', &mut float);
                return self.group(float, 3);
            }
        };
        Some(format!("{}{}", if self.alternate { prefix } else { "" }, self.group(digits, 4)?))
    }

    fn float(&self, size: f64) -> Option<String> {
        let precision = self.precision.unwrap_or(6);
        let text = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            Some('b' | 'd' | 'n' | 'o' | 's' | 'x') => return None,
            Some('%') => format!("{:.precision$}%", size * 100.0).to_lowercase(),
            _ if !size.is_finite() => size.to_string().to_lowercase(),
            Some('f') => format!("{size:.precision$}"),
            Some('e') => scientific(&format!("{size:.precision$e}"), false),
            Some(_) => general(size, precision.max(1)),
            None if size != 0.0 && !(1e-4..1e16).contains(&size) => {
                scientific(&format!("{size:e}"), false)
            }
            None => format!("{size:?}"),
        };
        let upper = self.kind.is_some_and(|kind| kind.is_ascii_uppercase());
        self.group(if upper { text.to_uppercase() } else { text }, 3)
    }

    fn group(&self, text: String, size: usize) -> Option<String> {
        let Some(separator) = self.grouping else { return Some(text) };
        if matches!(self.kind, Some('e' | 'E' | 'g' | 'G' | '%')) {
            return None;
        }
        let whole = text.find('.').unwrap_or(text.len());
        let mut grouped = String::new();
        for (at, c) in text.char_indices() {
            if 0 < at && at < whole && (whole - at).is_multiple_of(size) {
                grouped.push(separator);
            }
            grouped.push(c);
        }
        Some(grouped)
    }

    fn pad(&self, sign: &str, body: &str, default_align: char, out: &mut String) {
        let room = self.width.saturating_sub(sign.len() + body.chars().count());
        let (before, inside) = match self.align.unwrap_or(default_align) {
            '<' => (0, 0),
            '^' => (room / 2, 0),
            '=' => (0, room),
            _ => (room, 0),
        };
        for (count, text) in [(before, sign), (inside, body), (room - before - inside, "")] {
            out.extend(std::iter::repeat_n(self.fill.unwrap_or(' '), count));
            out.push_str(text);
        }
    }
}

fn split_exponent(text: &str) -> (&str, i64) {
    text.split_once('e').map_or((text, 0), |(digits, power)| (digits, power.parse().unwrap_or(0)))
}

/// Rewrites Rust's `1.50e3` as `1.50e+03`.
fn scientific(text: &str, trim: bool) -> String {
    let (digits, power) = split_exponent(text);
    format!("{}e{power:+03}", if trim { trim_zeros(digits) } else { digits })
}

fn trim_zeros(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}

/// The type `g`.
fn general(size: f64, digits: usize) -> String {
    let rounded = format!("{size:.*e}", digits - 1);
    match split_exponent(&rounded).1 {
        power if power < -4 || power >= digits as i64 => scientific(&rounded, true),
        power => trim_zeros(&format!("{size:.*}", (digits as i64 - 1 - power) as usize)).to_owned(),
    }
}
