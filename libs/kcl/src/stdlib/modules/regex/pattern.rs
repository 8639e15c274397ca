//! Compiles patterns, once each.
//!
//! KCL's patterns are those of `fancy-regex`, which spells out every Unicode class when it compiles
//! one. A fresh instance would pay for that on each request. On ASCII text `regex-lite` finds the
//! same matches and compiles in microseconds, so it takes all the patterns that it reads alike.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use crate::value::{Error, Result};
use rustc_hash::FxHashMap;

/// The cache is emptied at this size, so patterns that a program generates do not pile up.
const MAX_CACHED: usize = 256;

/// What `regex-lite` accepts, and reads in another way.
const READ_DIFFERENTLY: [&str; 8] = ["++", "*+", "?+", "}+", "\\b{", "\\x", "\\u", "\\U"];

/// Where each group matched. The first is the whole match.
pub(super) type Groups = [Option<Range<usize>>];

pub(super) enum Pattern {
    Ascii(regex_lite::Regex),
    Full(fancy_regex::Regex),
}

thread_local! {
    /// The patterns for other text, and those for ASCII text.
    static CACHES: [RefCell<FxHashMap<Box<str>, Rc<Pattern>>>; 2] = Default::default();
}

impl Pattern {
    /// A pattern that is good for searching `text`.
    pub fn for_text(source: &str, text: &str) -> std::result::Result<Rc<Self>, String> {
        let ascii = text.is_ascii();
        CACHES.with(|caches| {
            let mut cache = caches[usize::from(ascii)].borrow_mut();
            if let Some(pattern) = cache.get(source) {
                return Ok(pattern.clone());
            }
            let pattern = Rc::new(Self::compile(source, ascii)?);
            if cache.len() == MAX_CACHED {
                cache.clear();
            }
            cache.insert(source.into(), pattern.clone());
            Ok(pattern)
        })
    }

    fn compile(source: &str, for_ascii: bool) -> std::result::Result<Self, String> {
        let source = &plain_angle_brackets(source);
        if for_ascii
            && source.is_ascii()
            && !READ_DIFFERENTLY.iter().any(|syntax| source.contains(syntax))
            && let Ok(regex) = regex_lite::Regex::new(source)
        {
            return Ok(Self::Ascii(regex));
        }
        fancy_regex::Regex::new(source).map(Self::Full).map_err(describe)
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        match self {
            Self::Ascii(regex) => Ok(regex.is_match(text)),
            Self::Full(regex) => regex.is_match(text).map_err(gave_up),
        }
    }

    /// Calls `visit` with the place and the groups of each of the first `limit` matches.
    pub fn each_match(
        &self,
        text: &str,
        limit: usize,
        visit: &mut dyn FnMut(Range<usize>, &Groups) -> Result<()>,
    ) -> Result<()> {
        let mut visit = |groups: Vec<Option<_>>| visit(groups[0].clone().unwrap_or(0..0), &groups);
        match self {
            Self::Ascii(regex) => regex.captures_iter(text).take(limit).try_for_each(|found| {
                visit(found.iter().map(|group| Some(group?.range())).collect())
            }),
            Self::Full(regex) => regex.captures_iter(text).take(limit).try_for_each(|found| {
                visit(found.map_err(gave_up)?.iter().map(|group| Some(group?.range())).collect())
            }),
        }
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        match self {
            Self::Ascii(regex) => regex.capture_names().position(|group| group == Some(name)),
            Self::Full(regex) => regex.capture_names().position(|group| group == Some(name)),
        }
    }
}

/// In KCL `\<` and `\>` are those characters. Both engines would take them for the ends of a word.
fn plain_angle_brackets(source: &str) -> String {
    let parts = source.split(r"\\").map(|part| part.replace(r"\<", "<").replace(r"\>", ">"));
    parts.collect::<Vec<_>>().join(r"\\")
}

/// The engine's own messages quote parts of the pattern.
fn describe(cause: fancy_regex::Error) -> String {
    match cause {
        fancy_regex::Error::ParseError(at, _) => format!("it has a syntax error at byte {at}"),
        _ => "check its classes, repeats, look-behinds and references to groups".to_owned(),
    }
}

fn gave_up(cause: fancy_regex::Error) -> Error {
    Error::new(format!("the regular expression is too costly for this string: {cause}"))
}
