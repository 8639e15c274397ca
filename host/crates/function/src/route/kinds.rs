//! Tells whose input a document is.
//!
//! Crossplane never checks an input, so the replaced functions accept any `apiVersion`, and inputs
//! with a wrong one are in use. The kind decides. Where several guests share it, the group
//! does, and then the fields.

use bulkhead_proto::{Document, DocumentError};
use bulkhead_strict::{nearest, pointer};

use super::Routes;
use crate::guests::{Builtin, Builtins};

/// Of `Guest` and `Chain`.
const OWN_GROUP: &str = "bulkhead.fn.crossplane.io";

/// The fields that most inputs take, which say nothing of whose input it is.
const ENVELOPE: [&str; 4] = ["apiVersion", "kind", "metadata", "ttl"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An empty object, which stands for no input.
    Nothing,
    Builtin(&'static Builtin),
    /// An index into the operator's mappings.
    Mapped(usize),
    Guest,
    Chain,
}

#[derive(Debug, thiserror::Error)]
pub enum Unknown {
    #[error(transparent)]
    Unreadable(#[from] DocumentError),
    #[error("expected an object with an apiVersion and a kind")]
    NotAnObject,
    #[error("no guest takes kind {kind:?} of apiVersion {api_version:?}; {hint}")]
    Kind { api_version: String, kind: String, hint: String },
}

/// Whose input it is, in a step that calls Bulkhead.
pub fn of(input: &Document, routes: &Routes) -> Result<Kind, Unknown> {
    // The originals do not check the kind either, so the fields may be all that there is to go by.
    declared(input, routes).or_else(
        |unknown| match marked(input, routes.builtins.for_steps())[..] {
            [builtin] => Ok(Kind::Builtin(builtin)),
            _ => Err(unknown),
        },
    )
}

/// Whose input it is, if that guest has its kind or its group.
pub fn declared(input: &Document, routes: &Routes) -> Result<Kind, Unknown> {
    let members = input.members()?.ok_or(Unknown::NotAnObject)?;
    let text = |key| match members.get(key) {
        Some(value) => value.as_str().map(Option::unwrap_or_default),
        None => Ok(""),
    };
    let api_version = text("apiVersion")?;
    let kind = text("kind")?;
    let group = group_of(api_version);
    match kind {
        "Guest" => return Ok(Kind::Guest),
        "Chain" => return Ok(Kind::Chain),
        _ if members.is_empty() => return Ok(Kind::Nothing),
        _ => {}
    }
    if let Some(index) =
        routes.mappings.iter().rposition(|mapping| mapping.input.takes(kind, group))
    {
        return Ok(Kind::Mapped(index));
    }

    let builtins = routes.builtins;
    let of_this_kind = || builtins.for_steps().filter(|builtin| builtin.takes_kind(kind));
    // A kind that only one function has, or a shared kind in its own group.
    let by_kind =
        || of_this_kind().find(|builtin| builtin.marks.is_empty() || builtin.group == group);
    // A shared kind in an unknown group. With no fields of its own, it goes to the first guest.
    let by_fields = || match marked(input, of_this_kind())[..] {
        [builtin] => Some(builtin),
        _ if members.keys().all(|key| ENVELOPE.contains(key)) => of_this_kind().next(),
        _ => None,
    };
    // A misspelt kind, which the guest itself will judge.
    let by_group = || builtins.for_steps().find(|builtin| builtin.group == group);

    let is_shared = of_this_kind().nth(1).is_some();
    let builtin = by_kind().or_else(by_fields).or_else(by_group);
    builtin.map(Kind::Builtin).ok_or_else(|| Unknown::Kind {
        api_version: api_version.into(),
        kind: kind.into(),
        hint: if is_shared { undecided(of_this_kind()) } else { hint(kind, builtins) },
    })
}

/// Those of the guests that alone take one of the input's fields.
fn marked(
    input: &Document,
    guests: impl Iterator<Item = &'static Builtin>,
) -> Vec<&'static Builtin> {
    guests.filter(|builtin| builtin.marks.iter().any(|mark| has(input, mark))).collect()
}

pub fn is_in_own_group(input: &Document, routes: &Routes) -> bool {
    let own_group = match declared(input, routes) {
        Ok(Kind::Builtin(builtin)) => &builtin.group,
        Ok(Kind::Guest | Kind::Chain) => OWN_GROUP,
        Ok(Kind::Mapped(_)) => return true,
        Ok(Kind::Nothing) | Err(_) => return false,
    };
    let Ok(Some(api_version)) = input.get("apiVersion") else { return false };
    matches!(api_version.as_str(), Ok(Some(text)) if group_of(text) == own_group)
}

fn group_of(api_version: &str) -> &str {
    api_version.split('/').next().unwrap_or_default()
}

fn has(input: &Document, at: &str) -> bool {
    let mut keys = pointer::keys(at).into_iter().flatten();
    keys.try_fold(input.clone(), |parent, key| parent.get(&key).ok().flatten()).is_some()
}

fn undecided(guests: impl Iterator<Item = &'static Builtin>) -> String {
    let groups: Vec<&str> = guests.map(|builtin| builtin.group.as_str()).collect();
    format!(
        "several have that kind, and the fields do not tell which is meant; \
         give the apiVersion one of these groups: {}",
        groups.join(", ")
    )
}

fn hint(kind: &str, builtins: &Builtins) -> String {
    let mut known = Vec::new();
    for builtin in builtins.for_steps() {
        known.extend(builtin.kinds.iter().map(|kind| (kind.as_str(), builtin.group.as_str())));
    }
    known.extend([("Guest", OWN_GROUP), ("Chain", OWN_GROUP)]);

    if let Some(likely) = nearest(kind, known.iter().map(|(kind, _)| *kind))
        && likely != kind
    {
        return format!("did you mean {likely:?}?");
    }
    let listed: Vec<_> = known.iter().map(|(kind, group)| format!("{kind} ({group})")).collect();
    format!("use one of: {}", listed.join(", "))
}
