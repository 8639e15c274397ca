//! How far a text indents its mappings and lists.

use std::collections::BTreeSet;

use crate::yaml::{Document, Node, Style};

/// A block scalar states its indentation in one digit.
const MAX_COLUMNS: usize = 9;

/// Where the dashes of a list stand.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SeqIndent {
    /// Under their key.
    #[default]
    Compact,
    /// Two columns further in.
    Wide,
}

impl SeqIndent {
    /// The style of the first list in a text that has one of the two.
    pub fn of(text: &str) -> Self {
        let depth = |line: &str| line.len() - line.trim_start_matches(' ').len();
        let mut above = "";
        for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
            let key = above.split('#').next().unwrap_or_default().trim_end();
            if line[depth(line)..].starts_with("- ")
                && key.strip_suffix(':').is_some_and(|name| !name.contains(':'))
            {
                match depth(line).checked_sub(depth(key)) {
                    Some(0) => return Self::Compact,
                    Some(2) => return Self::Wide,
                    _ => {}
                }
            }
            above = line;
        }
        Self::Compact
    }

    /// Its name in kyaml's `seqindent` annotation.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compact => "compact",
            Self::Wide => "wide",
        }
    }
}

/// How many columns further in than its key a value stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    /// For a mapping or a block of text: from 1 to 9.
    pub maps: usize,
    /// For the dashes of a list.
    pub lists: usize,
}

impl From<SeqIndent> for Layout {
    fn from(lists: SeqIndent) -> Self {
        Self { maps: 2, lists: if lists == SeqIndent::Wide { 2 } else { 0 } }
    }
}

impl Layout {
    /// The layout that a text keeps to throughout, if [`SeqIndent`] cannot describe it.
    pub fn unusual(text: &str, documents: &[Document]) -> Option<Self> {
        let mut found = Steps { lines: text.lines().collect(), ..Steps::default() };
        documents.iter().for_each(|document| found.visit(&document.root));
        let only = |steps: BTreeSet<_>, otherwise| match steps.len() {
            0 | 1 => steps.first().copied().unwrap_or(Some(otherwise)),
            _ => None,
        };
        let maps = only(found.maps, 2).filter(|maps| (1..=MAX_COLUMNS).contains(maps))?;
        let layout = Self { maps, lists: only(found.lists, maps)? };
        let is_usual = [SeqIndent::Compact, SeqIndent::Wide].map(Self::from).contains(&layout);
        (!is_usual).then_some(layout)
    }
}

/// The distinct steps from a key to its value. `None` is one that could not be measured.
#[derive(Default)]
struct Steps<'a> {
    lines: Vec<&'a str>,
    maps: BTreeSet<Option<usize>>,
    lists: BTreeSet<Option<usize>>,
}

impl Steps<'_> {
    fn visit(&mut self, node: &Node) {
        if node.style == Style::Flow {
            return;
        }
        node.items().iter().for_each(|item| self.visit(item));
        for (key, value) in node.as_map().unwrap_or_default() {
            // What an alias or a merge key brings in was read further up.
            let is_own = |first: &&Node| value.style != Style::Flow && first.line > key.line;
            let first_key = value.as_map().and_then(<[_]>::first).map(|(first, _)| first);
            if let Some(first) = first_key.filter(is_own) {
                self.maps.insert(self.step(key, first));
            } else if let Some(first) = value.items().first().filter(is_own) {
                self.lists.insert(self.step(key, first));
            }
            self.visit(value);
        }
    }

    fn step(&self, key: &Node, first: &Node) -> Option<usize> {
        let column = |node: &Node, before: &[char]| {
            let line = self.lines.get((node.line as usize).checked_sub(1)?)?;
            Some(line.len() - line.trim_start_matches(before).len())
        };
        column(first, &[' '])?.checked_sub(column(key, &[' ', '-'])?)
    }
}
