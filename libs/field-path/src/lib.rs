//! Parses Crossplane's field paths, such as `spec.ports[0].name` or `metadata.labels[a.io/b]`.

use std::fmt;

/// The highest index that Crossplane grows a list to when it sets a field.
pub const MAX_SET_INDEX: u32 = 1024;

/// One step of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Segment<'a> {
    /// An object's member. Digits outside brackets or inside quotes are one too.
    Field(&'a str),
    /// A list's item.
    Index(u32),
    /// Every member or item. Where wildcards are not expanded, it is the field `*`.
    Wildcard,
}

/// Why a text is not a field path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SyntaxError {
    problem: &'static str,
    offset: usize,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at position {}", self.problem, self.offset)
    }
}

impl std::error::Error for SyntaxError {}

/// Splits a path into segments. The empty path has none.
pub fn parse(path: &str) -> Result<Vec<Segment<'_>>, SyntaxError> {
    let fail = |problem, offset| Err(SyntaxError { problem, offset });
    let find = |from: usize, marks: &[u8]| {
        path.as_bytes()[from..].iter().position(|byte| marks.contains(byte)).map(|n| from + n)
    };
    let mut segments = Vec::new();
    let mut start = 0;
    while start < path.len() {
        let end = find(start, b".[]").unwrap_or(path.len());
        if end > start {
            segments.push(field(&path[start..end]));
        }
        start = match path.as_bytes()[end..] {
            [] => end,
            [b'.', b'.' | b'[', ..] => return fail("a name must follow '.'", end + 1),
            [b'.'] => return fail("a name must follow '.'", end),
            [b'.', ..] if end == 0 => return fail("unexpected '.'", end),
            [b'.', ..] => end + 1,
            [b'[', b']', ..] => return fail("empty brackets", end),
            [b'[', ..] => match find(end + 1, b"[]") {
                Some(close) if path.as_bytes()[close] == b']' => {
                    segments.push(bracketed(&path[end + 1..close]));
                    close + 1
                }
                _ => return fail("unclosed '['", end),
            },
            _ => return fail("unexpected ']'", end),
        };
    }
    Ok(segments)
}

/// A field's name without the quotes that may stand around it.
pub fn unquote(name: &str) -> &str {
    name.trim_matches(['\'', '"'])
}

fn field(name: &str) -> Segment<'_> {
    match unquote(name) {
        "*" => Segment::Wildcard,
        name => Segment::Field(name),
    }
}

fn bracketed(text: &str) -> Segment<'_> {
    match text.parse() {
        Ok(index) if !text.starts_with('+') => Segment::Index(index),
        _ => field(text),
    }
}

#[cfg(test)]
mod tests {
    use super::Segment::{Field, Index, Wildcard};
    use super::*;

    #[test]
    fn brackets_hold_indexes_and_dotted_names() {
        assert_eq!(parse("").unwrap(), []);
        assert_eq!(
            parse("a[07][b.io/c]d").unwrap(),
            [Field("a"), Index(7), Field("b.io/c"), Field("d")]
        );
        assert_eq!(parse("[*].*").unwrap(), [Wildcard, Wildcard]);
    }

    #[test]
    fn only_bare_digits_in_brackets_are_an_index() {
        assert_eq!(
            parse("0['1'][+2][4294967296]").unwrap(),
            [Field("0"), Field("1"), Field("+2"), Field("4294967296")]
        );
    }

    #[test]
    fn malformed_paths_are_refused() {
        for path in [".a", "a.", "a..b", "a.[0]", "a[", "a[]", "a]", "a[b[c]]", "a[0]."] {
            assert!(parse(path).is_err(), "{path}");
        }
        assert_eq!(parse("spec.a[1").unwrap_err().to_string(), "unclosed '[' at position 6");
    }
}
