//! `--map-guest`: the operator's choice of a guest for a kind of input.

use super::{Builtin, Builtins, Location};

/// `KIND[.GROUP]=SOURCE`, or `BUILTIN=SOURCE`.
#[derive(Debug, Clone)]
pub struct Mapping {
    pub(crate) input: Mapped,
    pub(crate) guest: Location,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mapped {
    /// Whatever goes to this built-in guest, whose limits and variables carry over.
    Builtin(&'static Builtin),
    /// A kind that no built-in guest takes; with no group, in any.
    Kind { kind: String, group: Option<String> },
}

impl Mapping {
    /// Reads the flag's value. The error says how to write it.
    pub fn parse(text: &str, builtins: &'static Builtins) -> Result<Self, String> {
        let (input, source) = text.split_once('=').unwrap_or_default();
        if input.is_empty() || source.is_empty() {
            return Err("write KIND=SOURCE, KIND.GROUP=SOURCE or BUILTIN=SOURCE".into());
        }
        Ok(Self {
            input: Mapped::parse(input, builtins)?,
            guest: Location::parse(source, builtins)?,
        })
    }

    /// Whether it is for a kind that no built-in guest takes.
    pub(crate) fn is_new_kind(&self) -> bool {
        matches!(self.input, Mapped::Kind { .. })
    }
}

impl Mapped {
    fn parse(text: &str, builtins: &'static Builtins) -> Result<Self, String> {
        let (kind, group) = match text.split_once('.') {
            Some((kind, group)) => (kind, Some(group)),
            None => (text, None),
        };
        let is_meant = |builtin: &&Builtin| {
            let is_in_group = group.is_none_or(|group| group == builtin.group);
            builtin.name == text || (builtin.takes_kind(kind) && is_in_group)
        };
        let meant: Vec<_> = builtins.for_steps().filter(is_meant).collect();
        match meant[..] {
            [builtin] => Ok(Self::Builtin(builtin)),
            [_, _, ..] => Err(format!("several guests take the kind {kind}; write {kind}.GROUP")),
            [] if kind == "Guest" || kind == "Chain" => {
                Err(format!("{kind} is Bulkhead's own kind"))
            }
            [] if !kind.starts_with(char::is_uppercase) || text.contains('/') => {
                let names = builtins.names().join(", ");
                Err(format!("write a Kind, a Kind.group with no version, or one of {names}"))
            }
            [] => Ok(Self::Kind { kind: kind.to_owned(), group: group.map(str::to_owned) }),
        }
    }

    /// Whether this is a new kind that takes such an input.
    pub fn takes(&self, input_kind: &str, input_group: &str) -> bool {
        let Self::Kind { kind, group } = self else { return false };
        kind == input_kind && group.as_ref().is_none_or(|group| group == input_group)
    }
}
