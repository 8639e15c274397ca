//! The indentation that the lines of a long string share, and lose.

/// What becomes of that indentation, and of a line end at a long string's start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Margins {
    /// Both stay, as up to KCL 0.12.3.
    Kept,
    /// Both go, as in later releases.
    #[default]
    Removed,
    /// A string that has either is an error, of the kind [`ErrorKind::Release`](crate::source::ErrorKind).
    Refused,
}

/// How many spaces and tabs each line loses. A tab counts as one.
pub fn width(text: &str) -> usize {
    // The line of the closing quotes counts even if it is blank, unless it is empty.
    let counts = |line: &&str| !line.ends_with('\n') || !line.trim().is_empty();
    text.split_inclusive('\n').filter(counts).map(indentation).min().unwrap_or(0)
}

/// A part of a long string without its margin. Only the first part begins at a line's start.
pub fn remove(text: &str, width: usize, is_first: bool) -> String {
    let lines = text.split_inclusive('\n').enumerate().map(|(at, line)| {
        if at > 0 || is_first { &line[indentation(line).min(width)..] } else { line }
    });
    lines.collect()
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}
