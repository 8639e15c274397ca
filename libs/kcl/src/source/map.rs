//! The text of a program.

use crate::source::Place;

/// A range of bytes. Each file has its own range of offsets, so a span also tells its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// Just past the last byte.
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

/// Where a span starts.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    /// The file's path.
    pub file: &'a str,
    /// Counts from 1.
    pub line: u32,
    /// The whole line, without its end.
    pub text: &'a str,
    /// The bytes of `text` that come before the span.
    pub offset: u32,
}

struct File<'a> {
    path: &'a str,
    text: &'a str,
    base: u32,
    line_starts: Vec<u32>,
}

/// All the files of a program.
#[derive(Default)]
pub struct SourceMap<'a> {
    files: Vec<File<'a>>,
}

impl<'a> SourceMap<'a> {
    /// Adds a file, and gives the offset of its first byte.
    pub fn add(&mut self, path: &'a str, text: &'a str) -> u32 {
        // The gap keeps the end of one file apart from the start of the next.
        let base = self.files.last().map_or(0, |file| file.base + file.text.len() as u32 + 1);
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        self.files.push(File { path, text, base, line_starts });
        base
    }

    /// Finds the start of a span of one of these files.
    pub fn locate(&self, span: Span) -> Location<'a> {
        let file = &self.files[self.files.partition_point(|file| file.base <= span.start) - 1];
        let at = span.start - file.base;
        let line = file.line_starts.partition_point(|&start| start <= at);
        let start = file.line_starts[line - 1];
        let end = file.line_starts.get(line).map_or(file.text.len(), |&next| next as usize - 1);
        let text = &file.text[start as usize..end];
        Location { file: file.path, line: line as u32, text, offset: at - start }
    }

    /// The same, for a report.
    pub fn place(&self, span: Span) -> Place {
        Place::from(self.locate(span))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_tells_its_file_line_and_column() {
        let mut map = SourceMap::default();
        map.add("a.k", "a = 1\n");
        let base = map.add("b.k", "b = 1\né = x");
        let place = map.place(Span { start: base + 11, end: base + 12 });
        assert_eq!((&place.file[..], place.line, place.column), ("b.k", 2, 5));
        assert_eq!(map.place(Span { start: 6, end: 6 }).file, "a.k");
    }
}
