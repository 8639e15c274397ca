//! The names of the resources that the steps so far may make.

use std::collections::BTreeSet;

/// Each needed name is tried against every pattern, outside the sandbox. Past this many bytes of
/// them, which is a thousand real ones, any name counts as possible.
const MAX_PATTERN_BYTES: usize = 16 << 10;

/// Enough to recognise the steps by.
const MAX_NAMES_SHOWN: usize = 8;

/// Suggestions cost time for each name, and no real pipeline makes more.
const MAX_NAMES_COMPARED: usize = 1000;

#[derive(Default)]
pub struct Made {
    exact: BTreeSet<String>,
    patterns: Vec<Vec<String>>,
    pattern_bytes: usize,
    could_be_any: bool,
}

impl Made {
    /// Adds what a step may make; `None` for anything.
    pub fn add(&mut self, names: Option<Vec<Vec<String>>>) {
        self.could_be_any |= names.is_none();
        for mut parts in names.into_iter().flatten() {
            if parts.len() > 1 {
                self.pattern_bytes += parts.iter().map(|part| part.len() + 1).sum::<usize>();
                self.patterns.push(parts);
            } else {
                self.exact.extend(parts.pop());
            }
        }
        self.could_be_any |= self.pattern_bytes > MAX_PATTERN_BYTES;
    }

    pub fn is_nothing(&self) -> bool {
        !self.could_be_any && self.exact.is_empty() && self.patterns.is_empty()
    }

    pub fn may_have(&self, name: &str) -> bool {
        self.could_be_any
            || self.exact.contains(name)
            || self.patterns.iter().any(|parts| fits(parts, name).is_some())
    }

    /// What to tell someone who needs a name that is not here.
    pub fn advice(&self, name: &str) -> String {
        let exact = self.exact.iter().map(String::as_str);
        if let Some(likely) = bulkhead_strict::nearest(name, exact.take(MAX_NAMES_COMPARED)) {
            return format!("did you mean {likely:?}?");
        }
        let all =
            self.exact.iter().cloned().chain(self.patterns.iter().map(|parts| parts.join("*")));
        let shown = all.take(MAX_NAMES_SHOWN).collect::<Vec<_>>().join(", ");
        match self.exact.len() + self.patterns.len() {
            0 => "earlier steps make nothing".into(),
            1..=MAX_NAMES_SHOWN => format!("earlier steps make only {shown}"),
            count => format!("earlier steps make {shown} and {} more", count - MAX_NAMES_SHOWN),
        }
    }
}

fn fits<'a>(parts: &[String], name: &'a str) -> Option<&'a str> {
    let [first, middle @ .., last] = parts else { return None };
    let inside = name.strip_prefix(first)?.strip_suffix(last)?;
    middle.iter().try_fold(inside, |rest, part| Some(rest.split_once(part)?.1))
}

#[test]
fn a_pattern_has_its_parts_in_order_and_apart() {
    let mut made = Made::default();
    made.add(Some(vec![vec!["ab".into(), "-".into(), "ba".into()], vec!["x".into()], vec![]]));
    let names = ["ab-ba", "ab1-2ba", "x", "aba", "abba", "ab-ba!", "xx", ""];
    assert_eq!(
        names.map(|name| made.may_have(name)),
        [true, true, true, false, false, false, false, false]
    );
    assert_eq!(made.advice("queue"), "earlier steps make only x, ab*-*ba");
}
