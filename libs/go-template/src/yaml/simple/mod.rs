//! Reads the YAML that most templates render: block mappings and lists, of values that stand on one
//! `line` and of literal blocks.
//!
//! It gives up on anything else, errors included, so it never has the last word on a document.

mod line;

use crate::{List, ListKind, Text, Value};
use bulkhead_scan::{Block, find};

use self::line::{Values, is_blank, is_item};
use crate::yaml::MAX_DEPTH;
use crate::yaml::dialect::{Dialect, Member};

#[derive(Clone, Copy)]
struct Line<'a> {
    indent: usize,
    text: &'a str,
}

struct Reader<'a> {
    values: Values<'a>,
    text: &'a str,
    /// Where the line after `line` begins.
    next: usize,
    line: Option<Line<'a>>,
    members: Vec<Member>,
}

pub fn read(text: &[u8], source: &Text, dialect: Dialect) -> Option<Value> {
    let text = ordinary(text)?;
    let mut reader = Reader {
        values: Values { source, dialect },
        text: text.strip_prefix("---\n").unwrap_or(text),
        next: 0,
        line: None,
        members: Vec::with_capacity(16),
    };
    reader.advance();
    let document = if reader.line.is_some() { reader.block(0)? } else { Value::Nil };
    reader.line.is_none().then_some(document)
}

/// The text, unless it has a tab, an unusual line end, or a character that YAML forbids.
fn ordinary(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok()?;
    let unusual = |block: Block| block.below(b' ') & !block.equal(b'\n') | block.above(b'~');
    let mut from = 0;
    while let Some(at) = find(bytes, from, unusual) {
        let is_printable = |c: &char| matches!(c, '\u{a0}'..='\u{2027}' | '\u{202a}'..='\u{d7ff}');
        from = at + text[at..].chars().next().filter(is_printable)?.len_utf8();
    }
    Some(text)
}

impl<'a> Reader<'a> {
    /// Moves past a line, be it blank or not.
    #[inline(always)]
    fn take_line(&mut self) -> Option<Line<'a>> {
        let bytes = self.text.as_bytes();
        let start = self.next;
        if start >= bytes.len() {
            return None;
        }
        let first =
            find(bytes, start, |block| block.equal(b' ') ^ Block::ALL).unwrap_or(bytes.len());
        let end = find(bytes, first, |block| block.equal(b'\n')).unwrap_or(bytes.len());
        self.next = end + 1;
        Some(Line { indent: first - start, text: &self.text[first..end] })
    }

    fn advance(&mut self) {
        self.line = std::iter::from_fn(|| self.take_line()).find(|line| !is_blank(line.text));
    }

    fn block(&mut self, depth: usize) -> Option<Value> {
        let Line { indent, text } = self.line.filter(|_| depth < MAX_DEPTH)?;
        let value = if is_item(text) {
            self.list(indent, depth + 1)
        } else {
            self.mapping(indent, depth + 1)
        };
        value.filter(|_| self.line.is_none_or(|next| next.indent <= indent))
    }

    fn mapping(&mut self, indent: usize, depth: usize) -> Option<Value> {
        let start = self.members.len();
        while let Some(line) = self.line.filter(|line| line.indent == indent) {
            let (key, rest) = self.values.key(line.text)?;
            let value = if is_blank(rest) {
                self.advance();
                let is_below = |next: Line<'_>| {
                    next.indent > indent || next.indent == indent && is_item(next.text)
                };
                if self.line.is_some_and(is_below) { self.block(depth)? } else { Value::Nil }
            } else {
                self.value(rest, indent, depth)?
            };
            self.members.push(Member::Own(key, value));
        }
        if depth == 1 {
            self.values.dialect.check_document(&self.members).ok()?;
        }
        self.values.dialect.mapping(self.members.drain(start..)).ok()
    }

    fn list(&mut self, indent: usize, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        while let Some(line) = self.line.filter(|line| line.indent == indent && is_item(line.text))
        {
            let text = line.text[1..].trim_ascii_start();
            if is_item(text) || self.values.key(text).is_some() {
                self.line = Some(Line { indent: indent + line.text.len() - text.len(), text });
                items.push(self.block(depth)?);
            } else {
                items.push(self.value(text, indent, depth)?);
            }
        }
        Some(List::of(ListKind::Any, items))
    }

    /// Reads the value that begins with the rest of the line, and moves past it.
    #[inline]
    fn value(&mut self, text: &'a str, indent: usize, depth: usize) -> Option<Value> {
        let value = match text {
            "|" => self.literal(indent, "\n"),
            "|-" => self.literal(indent, ""),
            _ => self.values.value(text, depth),
        };
        self.advance();
        value
    }

    /// The lines below, whose first sets their indentation. `ending` replaces the last line ends.
    fn literal(&mut self, parent: usize, ending: &str) -> Option<Value> {
        let first =
            self.take_line().filter(|line| line.indent > parent && !line.text.is_empty())?;
        let mut text = first.text.to_owned();
        let mut end = self.next;
        let is_inside = |line: &Line<'_>| line.indent >= first.indent || line.text.is_empty();
        while let Some(line) = self.take_line().filter(is_inside) {
            text.push('\n');
            text.push_str(&self.text[end + line.indent.min(first.indent)..self.next - 1]);
            end = self.next;
        }
        self.next = end;
        text.truncate(text.trim_end_matches('\n').len());
        (end <= self.text.len()).then(|| Value::text(text + ending))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const INDENTS: &[&str] = &["", "", "", "  ", "  ", " ", "    "];
    const HEADS: &[&str] = &[
        "a: ", "b:", "c: ", "on: ", "1 : ", "- ", "- d: ", "- - ", "-", "# e", "", "f g: ",
        "'h': ", "\"i\":",
    ];
    const TAILS: &[&str] = &[
        "", "", "", "x", "1", "no", "x: y", "x:", "x #y", "x#y", "'q'", "\"q\" r", "{}", "[]",
        "-1", "- z", "a:b ", "#c", "...", "---", "|", "|", "|-", "é\u{a0}", "\u{85}", "'q' #r",
        "'q'#r",
    ];
    const FLOW: &[&str] = &[
        "[",
        "[",
        "]",
        "]",
        "{",
        "}",
        "{a: ",
        "{\"b\":",
        ",",
        ", ",
        " ",
        ":",
        ": ",
        "x",
        "no",
        "-1",
        "-",
        "'q'",
        r#""\"\n\\""#,
        r#""\e""#,
        " #c",
        "a.b/c",
        "null",
    ];
    const LITERAL: &[&str] =
        &["", " ", "  ", "     ", "  x", "  # y", "    z ", " w", "# v", "k: 1", "- 2"];

    fn check_against_libyaml(text: &str) -> Result<(), TestCaseError> {
        for dialect in [Dialect::Kubernetes, Dialect::V3] {
            if let Some(value) = read(text.as_bytes(), &Text::EMPTY, dialect) {
                let other = crate::yaml::events::read(text.as_bytes(), dialect);
                prop_assert!(other.is_ok_and(|other| other.deep_equals(&value)), "{text:?}");
            }
        }
        Ok(())
    }

    #[test]
    fn brackets_and_literal_blocks_need_no_libyaml() {
        let text = "a: [b, {\"c\":1, d: 'é'}] # e\nf: |\n  g\n\n   h\n\n\"i\": \"j\\n\"\n";
        let value = read(text.as_bytes(), &Text::EMPTY, Dialect::Kubernetes).unwrap();
        assert_eq!(&*value.sprint(), "map[a:[b map[c:1 d:é]] f:g\n\n h\n i:j\n]".as_bytes());
    }

    #[test]
    fn a_usual_document_needs_no_libyaml() {
        let text = b"---\nkind: A # why\nspec:\n  ports:\n  - port: 80\n    name: \"web\"\n  - x\n";
        let value = read(text, &Text::EMPTY, Dialect::Kubernetes).unwrap();
        assert_eq!(&*value.sprint(), b"map[kind:A spec:map[ports:[map[name:web port:80] x]]]");
    }

    proptest! {
        #![proptest_config(Config { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn what_it_reads_libyaml_reads_alike(lines in prop::collection::vec((select(INDENTS), select(HEADS), select(TAILS)), 0..5)) {
            let text: String = lines.iter().map(|(indent, head, tail)| format!("{indent}{head}{tail}\n")).collect();
            check_against_libyaml(&text)?;
        }

        #[test]
        fn so_with_brackets(first in select(&FLOW[..8]), parts in prop::collection::vec(select(FLOW), 0..5), last in select(&FLOW[2..6])) {
            check_against_libyaml(&format!("k: {first}{}{last}\n", parts.concat()))?;
        }

        #[test]
        fn so_with_literal_blocks(head in select(&["a: |", "- |-", "- a: |", "a:\n- |"][..]), lines in prop::collection::vec(select(LITERAL), 0..6)) {
            check_against_libyaml(&format!("{head}\n{}", lines.join("\n")))?;
        }
    }
}
