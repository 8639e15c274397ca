//! Reads the YAML that most templates render: block mappings and lists of one-line ASCII scalars.
//!
//! It gives up on anything else, errors included, so it never has the last word on a document.

use bulkhead_go_template::{Arena, List, ListKind, Value};

use crate::MAX_DEPTH;
use crate::dialect::{Dialect, Member};

/// libyaml looks no further than this for the colon after a key.
const MAX_KEY_BYTES: usize = 1000;

#[derive(Clone, Copy)]
struct Line<'a> {
    indent: usize,
    text: &'a str,
}

struct Reader<'a> {
    arena: &'a Arena,
    dialect: Dialect,
    rest: &'a str,
    line: Option<Line<'a>>,
    members: Vec<Member<'a>>,
}

pub fn read<'a>(arena: &'a Arena, text: &'a [u8], dialect: Dialect) -> Option<Value<'a>> {
    // A fold, since one that cannot stop early is vectorized.
    let is_plain = text.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n'));
    let text = str::from_utf8(text).ok().filter(|_| is_plain)?;
    let rest = text.strip_prefix("---\n").unwrap_or(text);
    let mut reader = Reader { arena, dialect, rest, line: None, members: Vec::new() };
    reader.advance();
    let document = if reader.line.is_some() { reader.block(0)? } else { Value::Nil };
    reader.line.is_none().then_some(document)
}

fn is_item(text: &str) -> bool {
    matches!(text.as_bytes(), [b'-'] | [b'-', b' ', ..])
}

fn is_blank(text: &str) -> bool {
    matches!(text.as_bytes(), [] | [b'#', ..])
}

/// Splits a plain scalar from what ends it: a comment, or the colon after a key.
fn split_plain(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let ends = |at: &usize| match bytes[*at] {
        b':' => matches!(bytes.get(at + 1), None | Some(b' ')),
        _ => bytes[..*at].ends_with(b" "),
    };
    let (plain, rest) =
        text.split_at(memchr::memchr2_iter(b':', b'#', bytes).find(ends).unwrap_or(text.len()));
    (plain.trim_ascii_end(), rest)
}

fn split_key(text: &str) -> Option<(&str, &str)> {
    let (key, rest) = split_plain(text);
    let is_key =
        key.as_bytes().first()?.is_ascii_alphanumeric() && text.len() - rest.len() < MAX_KEY_BYTES;
    Some((key, rest.strip_prefix(':').filter(|_| is_key)?.trim_ascii_start()))
}

impl<'a> Reader<'a> {
    fn advance(&mut self) {
        self.line = None;
        while self.line.is_none() && !self.rest.is_empty() {
            let end = memchr::memchr(b'\n', self.rest.as_bytes()).unwrap_or(self.rest.len());
            let text = self.rest[..end].trim_ascii_start();
            self.line = (!is_blank(text)).then_some(Line { indent: end - text.len(), text });
            self.rest = self.rest.get(end + 1..).unwrap_or("");
        }
    }

    fn block(&mut self, depth: usize) -> Option<Value<'a>> {
        let Line { indent, text } = self.line.filter(|_| depth < MAX_DEPTH)?;
        let value = if is_item(text) {
            self.list(indent, depth + 1)
        } else {
            self.mapping(indent, depth + 1)
        };
        value.filter(|_| self.line.is_none_or(|next| next.indent <= indent))
    }

    fn mapping(&mut self, indent: usize, depth: usize) -> Option<Value<'a>> {
        let start = self.members.len();
        while let Some(line) = self.line.filter(|line| line.indent == indent) {
            let (key, rest) = split_key(line.text)?;
            self.advance();
            let value = match self.line {
                _ if !is_blank(rest) => self.scalar(rest)?,
                Some(next)
                    if next.indent > indent || next.indent == indent && is_item(next.text) =>
                {
                    self.block(depth)?
                }
                _ => Value::Nil,
            };
            self.members.push(Member::Own(self.dialect.plain(self.arena, key), value));
        }
        let mapping = self.dialect.mapping(self.arena, &self.members[start..]).ok();
        self.members.truncate(start);
        mapping
    }

    fn list(&mut self, indent: usize, depth: usize) -> Option<Value<'a>> {
        let mut items = Vec::new();
        while let Some(line) = self.line.filter(|line| line.indent == indent && is_item(line.text))
        {
            let text = line.text[1..].trim_ascii_start();
            if is_item(text) || split_key(text).is_some() {
                self.line = Some(Line { indent: indent + line.text.len() - text.len(), text });
                items.push(self.block(depth)?);
            } else {
                items.push(self.scalar(text)?);
                self.advance();
            }
        }
        Some(List::of(self.arena, ListKind::Any, items))
    }

    fn scalar(&self, text: &'a str) -> Option<Value<'a>> {
        match text.as_bytes() {
            [mark @ (b'"' | b'\''), ..] => {
                let (inside, rest) = text[1..].split_once(char::from(*mark))?;
                (rest.trim_ascii().is_empty() && !inside.contains('\\')).then_some(inside.into())
            }
            b"{}" => self.dialect.mapping(self.arena, &[]).ok(),
            b"[]" => Some(List::of(self.arena, ListKind::Any, [])),
            [first, ..]
                if first.is_ascii_alphanumeric()
                    || b"/._(<$~-".contains(first) && !is_item(text) =>
            {
                let (plain, rest) = split_plain(text);
                is_blank(rest).then(|| self.dialect.plain(self.arena, plain))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const INDENTS: &[&str] = &["", "", "", "  ", "  ", " ", "    "];
    const HEADS: &[&str] =
        &["a: ", "b:", "c: ", "on: ", "1 : ", "- ", "- d: ", "- - ", "-", "# e", "", "f g: "];
    const TAILS: &[&str] = &[
        "", "", "", "x", "1", "no", "x: y", "x:", "x #y", "x#y", "'q'", "\"q\" r", "{}", "[]",
        "-1", "- z", "a:b ", "#c", "...", "---",
    ];

    #[test]
    fn a_usual_document_needs_no_libyaml() {
        let text = b"---\nkind: A # why\nspec:\n  ports:\n  - port: 80\n    name: \"web\"\n  - x\n";
        let arena = Arena::new();
        let value = read(&arena, text, Dialect::Kubernetes).unwrap();
        assert_eq!(&*value.sprint(), b"map[kind:A spec:map[ports:[map[name:web port:80] x]]]");
    }

    proptest! {
        #![proptest_config(Config { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn what_it_reads_libyaml_reads_alike(lines in prop::collection::vec((select(INDENTS), select(HEADS), select(TAILS)), 0..5)) {
            let text: String = lines.iter().map(|(indent, head, tail)| format!("{indent}{head}{tail}\n")).collect();
            let arena = Arena::new();
            if let Some(value) = read(&arena, text.as_bytes(), Dialect::Kubernetes) {
                let other = crate::events::read(&arena, text.as_bytes(), Dialect::Kubernetes);
                prop_assert!(other.is_ok_and(|other| other.deep_equals(value)), "{text}");
            }
        }
    }
}
