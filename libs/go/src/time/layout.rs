//! Splits a layout, which is the reference time `01/02 03:04:05PM '06 -0700` in some spelling.

/// One piece of a layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(char),
    /// One of [`FIELDS`].
    Field(&'a str),
    /// A mark and a run of `0` or of `9`.
    Fraction(&'a str),
}

/// Where one begins another, the longer comes first.
const FIELDS: [&str; 33] = [
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "002",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "15",
    "1",
    "2006",
    "2",
    "__2",
    "_2",
    "3",
    "4",
    "5",
    "PM",
    "pm",
    "-070000",
    "-07:00:00",
    "-0700",
    "-07:00",
    "-07",
    "Z070000",
    "Z07:00:00",
    "Z0700",
    "Z07:00",
    "Z07",
];

pub fn pieces(mut layout: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some(first) = layout.chars().next() {
        let is_word = |field: &str| {
            matches!(field, "Jan" | "Mon")
                && layout[3..].starts_with(|c: char| c.is_ascii_lowercase())
        };
        let field = FIELDS.iter().find(|field| layout.starts_with(**field) && !is_word(field));
        let (piece, length) = match (field, fraction(layout)) {
            (Some(field), _) if !layout.starts_with("_2006") => (Piece::Field(field), field.len()),
            (_, Some(fraction)) => (Piece::Fraction(fraction), fraction.len()),
            _ => (Piece::Literal(first), first.len_utf8()),
        };
        pieces.push(piece);
        layout = &layout[length..];
    }
    pieces
}

fn fraction(layout: &str) -> Option<&str> {
    let digits = layout.strip_prefix(['.', ','])?;
    let rest = digits.trim_start_matches(digits.chars().next().filter(|c| matches!(c, '0' | '9'))?);
    (!rest.starts_with(|c: char| c.is_ascii_digit())).then(|| &layout[..layout.len() - rest.len()])
}
