//! Numbers and strings.

use crate::source::{Diagnostic, ErrorKind, Span};

use super::{BRACKET_DEPTH, Parser};
use crate::syntax::ast::{Expr, ExprKind, Format, Literal, Piece};
use crate::syntax::escapes::unescape;
use crate::syntax::token::Kind;
use crate::syntax::{Margins, Result, error, margin};

const UNITS: [&str; 14] =
    ["n", "u", "m", "k", "K", "M", "G", "T", "P", "Ki", "Mi", "Gi", "Ti", "Pi"];

impl<'a> Parser<'a> {
    pub(super) fn number(&mut self) -> Result<Literal<'a>> {
        let span = self.advance().span;
        number(self.text_of(span)).or_else(|message| error(span, message))
    }

    pub(super) fn is_at_long_string(&self) -> bool {
        let written = self.text_of(self.token().span).trim_start_matches(['r', 'R']);
        self.kind() == Kind::Str && (written.starts_with("\"\"\"") || written.starts_with("'''"))
    }

    /// Parses something whose long strings no release dedents, or whose text has no effect.
    pub(super) fn keeping_margins<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let margins = std::mem::replace(&mut self.margins, Margins::Kept);
        let parsed = parse(self);
        self.margins = margins;
        parsed
    }

    pub(super) fn string(&mut self) -> Result<&'a Expr<'a>> {
        let quotes = if self.is_at_long_string() { 3 } else { 1 };
        let span = self.advance().span;
        let is_raw = self.text_of(span).starts_with(['r', 'R']);
        let inside =
            Span { start: span.start + u32::from(is_raw) + quotes, end: span.end - quotes };
        let written = self.text_of(inside);
        let margin = if quotes == 3 { Some(self.margin(written, is_raw, span)?) } else { None };
        let kind = if is_raw {
            ExprKind::Literal(Literal::Str(self.dedented(written, margin, true)))
        } else if next_hole(written).is_none() {
            let text = self.unescaped(written, margin.is_some(), span)?;
            ExprKind::Literal(Literal::Str(self.dedented(text, margin, true)))
        } else {
            ExprKind::Interpolation(self.pieces(inside, margin)?)
        };
        Ok(self.node(span, kind))
    }

    /// The width of a long string's margin.
    fn margin(&self, written: &str, is_raw: bool, span: Span) -> Result<usize> {
        // Official KCL measures with the escapes worked out, even those inside a `${}`.
        let unescaped = (!is_raw && written.contains('\\')).then(|| unescape(written, true));
        let unescaped = unescaped.and_then(|text| text.ok());
        let text = unescaped.as_deref().unwrap_or(written);
        let width = margin::width(text);
        if self.margins == Margins::Refused && (width > 0 || text.starts_with('\n')) {
            let message = "KCL's releases read this string differently: 0.12.3 keeps its indentation \
                and a line end at its start, and later ones take them out";
            return Err(Diagnostic::new(ErrorKind::Release, span, message));
        }
        Ok(width)
    }

    fn unescaped(&self, written: &'a str, is_long: bool, span: Span) -> Result<&'a str> {
        if !written.contains('\\') {
            return Ok(written);
        }
        match unescape(written, is_long) {
            Ok(text) => Ok(self.arena.alloc_str(&text)),
            Err(cause) => error(span, format!("{cause}; for a backslash itself, write \\\\")),
        }
    }

    /// Only a long string has a margin. It also drops a first line end, even an escaped one.
    fn dedented(&self, text: &'a str, margin: Option<usize>, is_first: bool) -> &'a str {
        let Some(width) = margin.filter(|_| self.margins != Margins::Kept) else { return text };
        let text = text.strip_prefix('\n').filter(|_| is_first).unwrap_or(text);
        if width == 0 { text } else { self.arena.alloc_str(&margin::remove(text, width, is_first)) }
    }

    fn pieces(&mut self, mut rest: Span, margin: Option<usize>) -> Result<&'a [Piece<'a>]> {
        let mut pieces = Vec::new();
        loop {
            let written = self.text_of(rest);
            let hole = next_hole(written);
            let text = &written[..hole.unwrap_or(written.len())];
            let text = self.unescaped(text, margin.is_some(), rest)?;
            let text = self.dedented(text, margin, pieces.is_empty());
            if !text.is_empty() {
                pieces.push(Piece::Text(text));
            }
            let Some(hole) = hole else { return Ok(self.slice(&pieces)) };
            rest.start += hole as u32;
            let Some(length) = written[hole..].find('}') else {
                return error(rest, "this '${' is never closed; for the text itself, write \\${");
            };
            let end = rest.start + length as u32;
            pieces.push(self.hole(Span { start: rest.start + 2, end })?);
            rest.start = end + 1;
        }
    }

    fn hole(&mut self, inside: Span) -> Result<Piece<'a>> {
        let written = self.text_of(inside).trim_end();
        let mut parser = Parser::new(self.arena, written, inside.start, self.depth, self.margins)?;
        let value = parser.nested(BRACKET_DEPTH, Parser::expression)?;
        self.deepest = self.deepest.max(parser.deepest);
        let format = match parser.kind() {
            Kind::End => Format::Plain,
            Kind::Mark(b':') => {
                let spec = Span { start: parser.token().span.end, end: inside.end };
                match &self.text_of(spec).trim().to_lowercase()[..] {
                    "#json" => Format::Json,
                    "#yaml" => Format::Yaml,
                    _ => return error(spec, "the format in '${}' is '#json' or '#yaml'"),
                }
            }
            _ => return parser.expected("'}'"),
        };
        Ok(Piece::Value(value, format))
    }
}

/// Where the next `${` is. One after a backslash is text, up to its `}`.
fn next_hole(written: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let found = from + written[from..].find("${")?;
        if !written[..found].ends_with('\\') {
            return Some(found);
        }
        from = found + written[found..].find('}')?;
    }
}

fn number(written: &str) -> std::result::Result<Literal<'_>, String> {
    let (radix, digits) = match written.as_bytes() {
        [b'0', b'x', ..] => (16, &written[2..]),
        [b'0', b'o', ..] => (8, &written[2..]),
        [b'0', b'b', ..] => (2, &written[2..]),
        [b'0', b'0'..=b'9', ..] => (8, written),
        _ => (10, written),
    };
    let length = |text: &str, marks: &str| {
        text.find(|c: char| !c.is_digit(radix.max(10)) && !marks.contains(c)).unwrap_or(text.len())
    };
    let invalid = || format!("'{written}' is not a number; if it is text, put it in quotes");
    let (whole, suffix) = digits.split_at(length(digits, "_"));
    if radix == 10 && suffix.starts_with(['.', 'e', 'E']) {
        // Official KCL ignores a unit after a float.
        let float = digits[..length(digits, "_.eE+-")].replace('_', "");
        return float.parse().map(Literal::Float).map_err(|_| invalid());
    }
    // It also reads 64 bits with no sign, which lets the smallest integer be written.
    let value = u64::from_str_radix(&whole.replace('_', ""), radix).map_err(|e| match e.kind() {
        std::num::IntErrorKind::PosOverflow => format!("{written} does not fit in 64 bits"),
        _ => invalid(),
    })? as i64;
    match suffix {
        "" => Ok(Literal::Int(value)),
        unit if UNITS.contains(&unit) => Ok(Literal::Quantity(value, unit)),
        _ => Err(format!("{}; the units are {}", invalid(), UNITS.join(", "))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_way_to_write_a_number() {
        for (written, value) in [("010", 8), ("0o17", 15), ("0xFF", 255), ("1_000", 1_000)] {
            assert_eq!(number(written), Ok(Literal::Int(value)));
        }
        assert_eq!(number("1E-2"), Ok(Literal::Float(0.01)));
        assert_eq!(number("4Gi"), Ok(Literal::Quantity(4, "Gi")));
        for written in ["09", "1X", "1e", "0x", "99999999999999999999"] {
            assert!(number(written).is_err(), "{written}");
        }
    }
}
