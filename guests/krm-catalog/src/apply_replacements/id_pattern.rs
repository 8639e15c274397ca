//! The names in a target's `select` and `reject`, each of which is a regular expression.

use bulkhead_sdk::Result;
use bulkhead_sdk::krm::Reference;
use regex_lite::Regex;

use super::config::Id;
use crate::resource;
use crate::search_replace::compile;

/// The parts of an [`Id`], in the order of [`Id::parts`].
pub struct IdPattern<'a>(Vec<Part<'a>>);

enum Part<'a> {
    Any,
    /// Most are plain words, which need no regular expression.
    Exactly(&'a str),
    Matching(Regex),
}

impl<'a> IdPattern<'a> {
    pub fn new(id: &'a Id) -> Result<Self> {
        id.parts().into_iter().map(Part::new).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Part::Any))
    }

    pub fn selects(&self, resource: &Reference) -> bool {
        let (group, version) = resource::group_version(resource);
        // As in a source, the word `default` also names a resource that has no namespace.
        let asks_for_default = matches!(self.0.last(), Some(Part::Exactly("default")));
        let is_default = asks_for_default && resource.namespace.is_empty();
        let namespace = if is_default { "default" } else { &resource.namespace };
        let own = [&resource.kind, version, group, &resource.name, namespace];
        self.0.iter().zip(own).all(|(part, own)| part.fits(own))
    }
}

impl<'a> Part<'a> {
    fn new(pattern: &'a str) -> Result<Self> {
        if pattern.is_empty() {
            Ok(Self::Any)
        } else if pattern.chars().all(|c| c.is_alphanumeric() || c == '-') {
            Ok(Self::Exactly(pattern))
        } else {
            compile(&format!("^(?:{pattern})$")).map(Self::Matching)
        }
    }

    fn fits(&self, own: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(word) => *word == own,
            Self::Matching(pattern) => pattern.is_match(own),
        }
    }
}
