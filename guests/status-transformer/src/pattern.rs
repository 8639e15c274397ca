//! A regular expression that may match any part of a name or a message.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use bulkhead_go::regexp::{self, Regex};
use serde::{Deserialize, Serialize};

/// What groups captured, by their names.
pub type Captured = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
pub enum Pattern {
    /// Most names need no regular expression.
    Plain(String),
    Translated {
        source: String,
        /// Each group's name, in order. One with no name is kept under the empty one.
        groups: Vec<String>,
        #[serde(skip)]
        compiled: OnceCell<Regex>,
    },
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self, regexp::Error> {
        if regexp::is_plain(text) {
            return Ok(Self::Plain(text.to_owned()));
        }
        let source = regexp::translate(text)?;
        let mut groups = vec![String::new(); regexp::compile(&source)?.captures_len() - 1];
        for (name, number) in regexp::group_names(text)? {
            groups[number - 1] = name.to_owned();
        }
        Ok(Self::Translated { source, groups, compiled: OnceCell::new() })
    }

    /// What the groups capture in a text; `None` if it does not match.
    pub fn find(&self, text: &str) -> Option<Captured> {
        let (source, groups, compiled) = match self {
            Self::Plain(part) => return text.contains(part.as_str()).then(Captured::new),
            Self::Translated { source, groups, compiled } => (source, groups, compiled),
        };
        let regex = compiled.get_or_init(|| regexp::compile(source).expect("`new` compiled it"));
        let found = regex.captures(text)?;
        let mut captured = Captured::new();
        for (name, group) in groups.iter().zip(found.iter().skip(1)) {
            captured.insert(name.clone(), group.map_or("", |group| group.as_str()).to_owned());
        }
        Some(captured)
    }
}
