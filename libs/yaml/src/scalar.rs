//! What the text of a scalar means.

use std::borrow::Cow;

/// What `!!` stands for.
pub const CORE_TAGS: &str = "tag:yaml.org,2002:";

/// Whose rules a reader follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// go-yaml v2, which Kubernetes reads with: `yes` is true, `010` is 8, and `1_000` is 1000.
    V2,
    /// go-yaml v3, and kyaml: the same numbers, but `yes` is text.
    V3,
    /// Official KCL, which follows YAML 1.2: `yes`, `010` and `1_000` are all text.
    Kcl,
}

/// The value of a scalar.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scalar {
    /// `null`, `~` or nothing.
    Null,
    /// A boolean.
    Bool(bool),
    /// A whole number. In Go's dialects, it fits an `i64` or a `u64`.
    Int(i128),
    /// Any other number, an infinity or NaN.
    Float(f64),
    /// The text itself. That includes dates.
    Text,
}

impl Dialect {
    /// The value of a scalar with no quotes and no tag.
    #[inline]
    pub fn plain(self, text: &str) -> Scalar {
        match text.as_bytes() {
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => self.number(text).unwrap_or(Scalar::Text),
            b"" | b"~" | b"null" | b"Null" | b"NULL" => Scalar::Null,
            b"true" | b"True" | b"TRUE" => Scalar::Bool(true),
            b"false" | b"False" | b"FALSE" => Scalar::Bool(false),
            _ if self == Self::V2 => old_bool(text).map_or(Scalar::Text, Scalar::Bool),
            _ => Scalar::Text,
        }
    }

    /// The value of a scalar whose tag is [`CORE_TAGS`] and then `tag`, such as `int`. Any tag but
    /// the four of JSON's types gives text. The error is the tag that the text does not fit.
    pub fn tagged(self, tag: &str, text: &str) -> Result<Scalar, &'static str> {
        let is_kcl = self == Self::Kcl;
        match (tag, self.plain(text)) {
            ("null", _) if is_kcl && text.is_empty() => Err("null"),
            ("float", _) if is_kcl => self.float(text).map(Scalar::Float).ok_or("float"),
            ("float", Scalar::Int(whole)) if i64::try_from(whole).is_ok() => {
                Ok(Scalar::Float(whole as f64))
            }
            ("null", scalar @ Scalar::Null)
            | ("bool", scalar @ Scalar::Bool(_))
            | ("int", scalar @ Scalar::Int(_))
            | ("float", scalar @ Scalar::Float(_)) => Ok(scalar),
            ("null", _) => Err("null"),
            ("bool", _) => Err("bool"),
            ("int", _) => Err("int"),
            ("float", _) => Err("float"),
            _ => Ok(Scalar::Text),
        }
    }

    fn number(self, text: &str) -> Option<Scalar> {
        if self == Self::Kcl && has_leading_zero(unsigned(text)) {
            return None;
        }
        self.integer(text).map(Scalar::Int).or_else(|| self.float(text).map(Scalar::Float))
    }

    /// The text as a whole number, in base 2, 8, 10 or 16.
    pub fn integer(self, text: &str) -> Option<i128> {
        let is_kcl = self == Self::Kcl;
        let text = self.without_underscores(text)?;
        let digits = unsigned(&text);
        let (radix, digits) = match digits.as_bytes() {
            [b'0', b'X' | b'O' | b'B' | b'0'..=b'9', ..] if is_kcl => return None,
            [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
            [b'0', b'o' | b'O', ..] => (8, &digits[2..]),
            [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
            [b'0', ..] => (8, digits),
            _ => (10, digits),
        };
        // Rust would take a second sign.
        if digits.starts_with('+') {
            return None;
        }
        let magnitude = u128::from_str_radix(digits, radix).ok()?;
        let whole = if text.starts_with('-') {
            0_i128.checked_sub_unsigned(magnitude)?
        } else {
            0_i128.saturating_add_unsigned(magnitude)
        };
        // Go reads a `uint64` only if it has no sign.
        let is_unsigned = u64::try_from(whole).is_ok() && !text.starts_with('+');
        (is_kcl || is_unsigned || i64::try_from(whole).is_ok()).then_some(whole)
    }

    /// The text as a decimal number, an infinity or NaN.
    pub fn float(self, text: &str) -> Option<f64> {
        if matches!(text, ".nan" | ".NaN" | ".NAN") {
            return Some(f64::NAN);
        }
        if matches!(unsigned(text), ".inf" | ".Inf" | ".INF") {
            return Some(if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY });
        }
        self.without_underscores(text)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// Nothing, if an underscore stands where the dialect's numbers have none.
    fn without_underscores(self, text: &str) -> Option<Cow<'_, str>> {
        if !text.contains('_') {
            return Some(text.into());
        }
        let is_digit = |c: char| c.is_ascii_digit();
        let is_between_digits =
            |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
        let is_allowed = match self {
            Self::Kcl => false,
            // go-yaml hands such a text to `strconv.ParseFloat` as it is.
            _ if text.starts_with('.') => text.match_indices('_').all(is_between_digits),
            _ => true,
        };
        is_allowed.then(|| text.replace('_', "").into())
    }
}

/// The booleans that YAML 1.2 dropped.
pub(crate) fn old_bool(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// Whether YAML 1.1 reads it as a number in base 60, such as `1:30`.
pub(crate) fn is_base_60(text: &str) -> bool {
    let text = unsigned(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let is_sixtieth =
        |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    whole.split_once(':').is_some_and(|(first, rest)| {
        first.starts_with(|c: char| c.is_ascii_digit())
            && is_digits(first)
            && is_digits(fraction)
            && rest.split(':').all(is_sixtieth)
    })
}

/// Whether it has the shape of a date, with or without a time.
pub(crate) fn is_timestamp(text: &str) -> bool {
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, "0:0:0"));
    let mut lengths =
        date.split('-').map(|part| part.bytes().all(|b| b.is_ascii_digit()).then_some(part.len()));
    matches!(
        [lengths.next(), lengths.next(), lengths.next(), lengths.next()],
        [Some(Some(4)), Some(Some(1 | 2)), Some(Some(1 | 2)), None]
    ) && time.matches(':').count() >= 2
        && time.bytes().all(|byte| byte.is_ascii_digit() || b":.Z+-".contains(&byte))
}

fn has_leading_zero(digits: &str) -> bool {
    digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}
