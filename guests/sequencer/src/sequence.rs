//! Which resources the entries of a sequence stand for.

use std::collections::BTreeMap;

use bulkhead_go::regexp;
use bulkhead_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

/// One name or pattern of a sequence.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub text: String,
    pub pattern: Pattern,
}

#[derive(Serialize, Deserialize)]
pub enum Pattern {
    /// Most entries name one resource, which needs no regular expression.
    Plain,
    /// Nor does `^name`.
    Start,
    Translated(String),
    /// Why it is no regular expression. That fails only a run which needs the entry.
    Invalid(String),
}

impl Entry {
    /// A pattern must match a whole name, unless it has an anchor of its own.
    pub fn new(text: &str) -> Self {
        let translated = if regexp::is_plain(text) {
            Ok(Pattern::Plain)
        } else if text.strip_prefix('^').is_some_and(regexp::is_plain) {
            Ok(Pattern::Start)
        } else if text.starts_with('^') || text.ends_with('$') {
            regexp::translate(text).map(Pattern::Translated)
        } else {
            regexp::translate_whole(text).map(Pattern::Translated)
        };
        let pattern = translated.unwrap_or_else(|error| Pattern::Invalid(error.to_string()));
        Self { text: text.to_owned(), pattern }
    }

    fn select<'a>(&self, names: &[&'a str]) -> Result<Vec<&'a str>> {
        match &self.pattern {
            Pattern::Plain => {
                let found = names.binary_search(&self.text.as_str());
                Ok(found.map(|index| names[index]).into_iter().collect())
            }
            Pattern::Start => {
                let start = &self.text['^'.len_utf8()..];
                Ok(names.iter().copied().filter(|name| name.starts_with(start)).collect())
            }
            Pattern::Translated(pattern) => {
                let regex = regexp::compile(pattern)?;
                Ok(names.iter().copied().filter(|name| regex.is_match(name)).collect())
            }
            Pattern::Invalid(cause) => Err(Error::new(cause)),
        }
    }
}

/// A sequence, matched with the names of one request.
///
/// Entries may overlap, as in `[app-db, app-.*]`. So that no resource then comes after itself, each
/// has one place: the entry that spells its name, or else the first that matches it.
pub struct Sequence<'a> {
    pub entries: &'a [Entry],
    matched: Vec<Result<Vec<&'a str>>>,
    places: BTreeMap<&'a str, usize>,
}

impl<'a> Sequence<'a> {
    /// The names are sorted.
    pub fn new(entries: &'a [Entry], names: &[&'a str]) -> Self {
        let matched = Vec::from_iter(entries.iter().map(|entry| entry.select(names)));
        let mut places = BTreeMap::new();
        for (index, (entry, names)) in entries.iter().zip(&matched).enumerate() {
            for name in names.iter().flatten() {
                let place = places.entry(*name).or_insert(index);
                if entry.text == *name && entries[*place].text != *name {
                    *place = index;
                }
            }
        }
        Self { entries, matched, places }
    }

    /// Every name that an entry matches.
    pub fn matched(&self, index: usize) -> Result<&[&'a str]> {
        let blame = |error: &Error| error.clone().at(&format!("/sequence/{index}"));
        self.matched[index].as_deref().map_err(blame)
    }

    /// The names whose place an entry is. A name that is spelt out twice stands at both.
    pub fn members(&self, index: usize) -> Result<Vec<&'a str>> {
        let is_member =
            |name: &&str| self.places[name] == index || self.entries[index].text == *name;
        Ok(self.matched(index)?.iter().copied().filter(is_member).collect())
    }

    /// The names that the entry `earlier` matches, and whose place is before `later`.
    pub fn predecessors(&self, earlier: usize, later: usize) -> Result<Vec<&'a str>> {
        Ok(self
            .matched(earlier)?
            .iter()
            .copied()
            .filter(|name| self.places[name] < later)
            .collect())
    }
}

#[test]
fn a_start_selects_what_its_regular_expression_does() {
    let names = ["", "a-db", "db", "db\nx", "db-1", "dé-1", "x\ndb"];
    for text in ["^", "^db", "^db-", "^dé", "^none"] {
        let entry = Entry::new(text);
        assert!(matches!(entry.pattern, Pattern::Start));
        let pattern = Pattern::Translated(regexp::translate(text).unwrap());
        let by_engine = Entry { text: text.to_owned(), pattern };
        assert_eq!(entry.select(&names).unwrap(), by_engine.select(&names).unwrap(), "{text}");
    }
}
