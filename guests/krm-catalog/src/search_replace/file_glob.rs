//! `by-file-path`: `*`, `**`, `?`, `[a-z]`, `[^a]`, `{a,b}`, `\` before a character that stands for
//! itself, and a leading `!` for all other files.
//!
//! The `glob` crate has no braces and no backslash, so a pattern becomes a list of plainer ones.

use std::str::Chars;

use glob::{MatchOptions, Pattern};

/// The choices of the groups multiply, and groups in groups recurse.
const MAX_GROUPS: usize = 10;

/// A pattern. One that is malformed matches no file.
#[derive(Default)]
pub struct FileGlob {
    choices: Vec<Pattern>,
    is_negated: bool,
}

impl FileGlob {
    pub fn new(text: &str) -> Self {
        Self::parse(text).unwrap_or_default()
    }

    fn parse(text: &str) -> Option<Self> {
        let pattern = text.trim_start_matches('!');
        let is_negated = (text.len() - pattern.len()) % 2 == 1;
        let choices = Reader { rest: pattern.chars(), groups: 0 }.sequence(false)?;
        let of_files = choices.iter().filter(|choice| !choice.ends_with('/'));
        let choices = of_files.map(|choice| compile(choice)).collect::<Option<_>>()?;
        Some(Self { choices, is_negated })
    }

    pub fn matches(&self, path: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.choices.iter().any(|choice| choice.matches_with(path, options)) != self.is_negated
    }
}

/// Stars cross folders only where they are a whole name.
fn compile(pattern: &str) -> Option<Pattern> {
    let simplify = |name: &str| {
        let mut characters: Vec<char> = name.chars().collect();
        characters.dedup_by(|a, b| *a == '*' && *b == '*' && name != "**");
        String::from_iter(characters)
    };
    let names: Vec<String> = pattern.split('/').map(simplify).collect();
    Pattern::new(&names.join("/")).ok()
}

struct Reader<'a> {
    rest: Chars<'a>,
    groups: usize,
}

impl Reader<'_> {
    /// Each way to read the text up to its end, or up to the end of a group's branch.
    fn sequence(&mut self, is_in_group: bool) -> Option<Vec<String>> {
        let mut choices = vec![String::new()];
        while !(is_in_group && self.rest.as_str().starts_with([',', '}'])) {
            let endings = match self.rest.next() {
                None => break,
                Some('{') => self.group()?,
                Some('[') => vec![self.class()?],
                Some('\\') => vec![Pattern::escape(&self.rest.next()?.to_string())],
                Some(other) => vec![other.to_string()],
            };
            choices = choices
                .iter()
                .flat_map(|start| endings.iter().map(move |ending| format!("{start}{ending}")))
                .collect();
        }
        Some(choices)
    }

    fn group(&mut self) -> Option<Vec<String>> {
        self.groups += 1;
        if self.groups > MAX_GROUPS {
            return None;
        }
        let mut choices = self.sequence(true)?;
        while self.rest.next()? == ',' {
            choices.extend(self.sequence(true)?);
        }
        Some(choices)
    }

    fn class(&mut self) -> Option<String> {
        let is_negated = self.skip("!") || self.skip("^");
        let mut ranges = Vec::new();
        while ranges.is_empty() || !self.skip("]") {
            let low = self.character()?;
            let is_range = !self.rest.as_str().starts_with("-]") && self.skip("-");
            let high = if is_range { self.character()? } else { low };
            ranges.push(low..=high);
        }
        // `glob` takes `]` as a member only in first place, and `!` only in any other. No class
        // matches `/`, so that is put before each range, where it also keeps two stars apart.
        let mut class = String::from(if is_negated { "[!" } else { "[" });
        if ranges.iter().any(|range| range.contains(&']')) {
            class.push(']');
        }
        for range in ranges {
            let low = if *range.start() == ']' { '^' } else { *range.start() };
            let high = if *range.end() == ']' { '\\' } else { *range.end() };
            class += &format!("/-/{low}-{high}");
        }
        Some(class + "]")
    }

    fn character(&mut self) -> Option<char> {
        self.skip("\\");
        self.rest.next()
    }

    fn skip(&mut self, mark: &str) -> bool {
        let Some(rest) = self.rest.as_str().strip_prefix(mark) else { return false };
        self.rest = rest.chars();
        true
    }
}

#[test]
fn each_wildcard_matches_what_it_should_and_no_more() {
    for (pattern, matched, missed) in [
        ("*.yaml", ".a.yaml", "db/a.yaml"),
        ("**/a.yaml", "a.yaml", "ba.yaml"),
        ("db/**", "db/x/a.yaml", "dbs/a.yaml"),
        ("db**.yaml", "db1.yaml", "db/a.yaml"),
        ("?.yaml", "é.yaml", "ab.yaml"),
        ("[a-c]", "b", "-"),
        ("a[^b]c", "a-c", "a/c"),
        (r"[\!a\-c\]]", "]", "b"),
        ("{db,web/{a,b}}.y{a,}ml", "web/b.yml", "web.yaml"),
        (r"\{\*,}", "{*,}", "{a,}"),
        ("!db/*", "a.yaml", "db/a.yaml"),
    ] {
        assert!(FileGlob::new(pattern).matches(matched), "{pattern}");
        assert!(!FileGlob::new(pattern).matches(missed), "{pattern}");
    }
    for pattern in ["**/", "{a", "[a", r"a\", "![b"] {
        assert!(!FileGlob::new(pattern).matches("a"), "{pattern}");
    }
}
