//! What the text of a scalar means.

/// A node's type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    /// `null`, `~` or nothing.
    Null,
    /// `true` or `false`. `yes` and `on` are strings.
    Bool,
    /// A whole number.
    Int,
    /// Any other number.
    Float,
    /// Text, which includes dates.
    String,
    /// A sequence.
    List,
    /// A mapping.
    Map,
}

impl Type {
    /// The type of a scalar with no quotes and no tag.
    pub fn of_plain(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Self::Bool,
            _ if !text.starts_with(|c| matches!(c, '0'..='9' | '+' | '-' | '.')) => Self::String,
            _ if integer(text).is_some() => Self::Int,
            _ if float(text).is_some() => Self::Float,
            _ => Self::String,
        }
    }

    pub(crate) fn of_tag(tag: &str) -> Self {
        match tag {
            "!!null" => Self::Null,
            "!!bool" => Self::Bool,
            "!!int" => Self::Int,
            "!!float" => Self::Float,
            _ => Self::String,
        }
    }
}

pub(crate) fn integer(text: &str) -> Option<i128> {
    let digits = unsigned(text).replace('_', "").to_ascii_lowercase();
    let (radix, digits) = [(16, "0x"), (8, "0o"), (2, "0b")]
        .into_iter()
        .find_map(|(radix, prefix)| Some((radix, digits.strip_prefix(prefix)?)))
        .unwrap_or((if digits.starts_with('0') { 8 } else { 10 }, &digits));
    let size = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    if text.starts_with('-') {
        0_i64.checked_sub_unsigned(size).map(i128::from)
    } else {
        Some(size.into())
    }
}

pub(crate) fn float(text: &str) -> Option<f64> {
    match (text, unsigned(text)) {
        (".nan" | ".NaN" | ".NAN", _) => Some(f64::NAN),
        (_, ".inf" | ".Inf" | ".INF") => text.replace('.', "").parse().ok(),
        _ => text.replace('_', "").parse().ok().filter(|number: &f64| number.is_finite()),
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// Whether some reader would take the text, without quotes, for something else than a string.
pub(crate) fn is_ambiguous(text: &str) -> bool {
    const OLD_WORDS: [&str; 17] = [
        "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "n", "N", "no", "No", "NO", "off", "Off",
        "OFF", "<<",
    ];
    Type::of_plain(text) != Type::String || OLD_WORDS.contains(&text) || is_timestamp(text)
}

fn is_timestamp(text: &str) -> bool {
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, "0:0:0"));
    let mut lengths =
        date.split('-').map(|part| part.bytes().all(|b| b.is_ascii_digit()).then_some(part.len()));
    matches!(
        [lengths.next(), lengths.next(), lengths.next(), lengths.next()],
        [Some(Some(4)), Some(Some(1 | 2)), Some(Some(1 | 2)), None]
    ) && time.matches(':').count() >= 2
        && time.bytes().all(|byte| byte.is_ascii_digit() || b":.Z+-".contains(&byte))
}
