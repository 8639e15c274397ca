//! `--map-guest`: the operator's choice of a guest for a kind of input.

use std::str::FromStr;

use super::Location;
use super::builtin::{BUILTINS, Builtin};

/// `KIND[.GROUP]=SOURCE`, or `BUILTIN=SOURCE`.
#[derive(Debug, Clone)]
pub struct Mapping {
    pub(crate) input: Mapped,
    pub(crate) guest: Location,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mapped {
    /// Whatever goes to this built-in guest, whose limits and variables carry over.
    Builtin(usize),
    /// A kind that no built-in guest takes; with no group, in any.
    Kind { kind: String, group: Option<String> },
}

impl FromStr for Mapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts =
            text.split_once('=').filter(|(input, source)| !input.is_empty() && !source.is_empty());
        let (input, source) =
            parts.ok_or("write KIND=SOURCE, KIND.GROUP=SOURCE or BUILTIN=SOURCE")?;
        Ok(Self { input: Mapped::parse(input)?, guest: Location::parse(source)? })
    }
}

impl Mapping {
    /// Whether it is for a kind that no built-in guest takes.
    pub(crate) fn is_new_kind(&self) -> bool {
        matches!(self.input, Mapped::Kind { .. })
    }
}

impl Mapped {
    fn parse(text: &str) -> Result<Self, String> {
        let (kind, group) = text.split_once('.').map_or((text, None), |(k, g)| (k, Some(g)));
        let takes = |builtin: &Builtin| {
            builtin.name == text
                || builtin.kinds.contains(&kind) && group.is_none_or(|group| group == builtin.group)
        };
        let builtins: Vec<_> =
            (0..BUILTINS.len()).filter(|index| takes(&BUILTINS[*index])).collect();
        match builtins[..] {
            [index] => Ok(Self::Builtin(index)),
            [_, _, ..] => Err(format!("several guests take the kind {kind}; write {kind}.GROUP")),
            [] if kind == "Guest" || kind == "Chain" => {
                Err(format!("{kind} is Bulkhead's own kind"))
            }
            [] if !kind.starts_with(char::is_uppercase) || text.contains('/') => {
                let names: Vec<_> = BUILTINS.iter().map(|builtin| builtin.name).collect();
                Err(format!(
                    "write a Kind, a Kind.group with no version, or one of {}",
                    names.join(", ")
                ))
            }
            [] => Ok(Self::Kind { kind: kind.to_owned(), group: group.map(str::to_owned) }),
        }
    }

    /// Whether this is a new kind that takes such an input.
    pub fn takes(&self, its_kind: &str, its_group: &str) -> bool {
        matches!(self, Self::Kind { kind, group }
            if kind == its_kind && group.as_ref().is_none_or(|group| group == its_group))
    }
}
