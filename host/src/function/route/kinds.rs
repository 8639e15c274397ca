//! Tells whose input a document is.
//!
//! Crossplane never checks an input, so the replaced functions accept any `apiVersion`, and inputs
//! with a wrong one are in use. The kind decides, and the group only breaks ties.

use bulkhead_proto::{Document, DocumentError};
use bulkhead_strict::{nearest, pointer};

use crate::guests::Mapping;
use crate::guests::builtin::{BUILTINS, Builtin};

/// Of `Guest` and `Chain`.
const OWN_GROUP: &str = "bulkhead.fn.crossplane.io";

/// The fields of every Kubernetes object, which say nothing of whose input it is.
const ENVELOPE: [&str; 3] = ["apiVersion", "kind", "metadata"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An empty object, which stands for no input.
    Nothing,
    /// An index into [`BUILTINS`].
    Builtin(usize),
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
    #[error("no guest takes kind {kind:?} of apiVersion {api_version:?}; {}", hint(.kind))]
    Kind { api_version: String, kind: String },
}

pub fn of(input: &Document, mappings: &[Mapping]) -> Result<Kind, Unknown> {
    let members = input.members()?.ok_or(Unknown::NotAnObject)?;
    let text =
        |key| members.get(key).map_or(Ok(None), Document::as_str).map(Option::unwrap_or_default);
    let (api_version, kind) = (text("apiVersion")?, text("kind")?);
    let group = api_version.split('/').next().unwrap_or_default();
    match kind {
        "Guest" => return Ok(Kind::Guest),
        "Chain" => return Ok(Kind::Chain),
        _ if members.is_empty() => return Ok(Kind::Nothing),
        _ => {}
    }
    if let Some(index) = mappings.iter().rposition(|mapping| mapping.input.takes(kind, group)) {
        return Ok(Kind::Mapped(index));
    }

    let bare = members.keys().all(|key| ENVELOPE.contains(key));
    let has_kind = |builtin: &Builtin| builtin.kinds.contains(&kind);
    let in_group = |builtin: &Builtin| builtin.group == group;
    let marked = |builtin: &Builtin| builtin.marks.iter().any(|mark| has(input, mark));
    let find = |fits: &dyn Fn(&Builtin) -> bool| BUILTINS.iter().position(fits);
    find(&|builtin| has_kind(builtin) && (builtin.marks.is_empty() || in_group(builtin)))
        .or_else(|| find(&|builtin| has_kind(builtin) && (bare || marked(builtin))))
        .or_else(|| find(&in_group))
        .map(Kind::Builtin)
        .ok_or_else(|| Unknown::Kind { api_version: api_version.into(), kind: kind.into() })
}

pub fn is_in_own_group(input: &Document, mappings: &[Mapping]) -> bool {
    let own = match of(input, mappings) {
        Ok(Kind::Builtin(index)) => BUILTINS[index].group,
        Ok(Kind::Guest | Kind::Chain) => OWN_GROUP,
        Ok(Kind::Mapped(_)) => return true,
        Ok(Kind::Nothing) | Err(_) => return false,
    };
    let Ok(Some(api_version)) = input.get("apiVersion") else { return false };
    api_version.as_str().ok().flatten().and_then(|text| text.split('/').next()) == Some(own)
}

fn has(input: &Document, at: &str) -> bool {
    let mut keys = pointer::keys(at).into_iter().flatten();
    keys.try_fold(input.clone(), |parent, key| parent.get(&key).ok().flatten()).is_some()
}

fn hint(kind: &str) -> String {
    let builtin_kinds = || {
        BUILTINS
            .iter()
            .flat_map(|builtin| builtin.kinds.iter().map(move |kind| (*kind, builtin.group)))
    };
    let kinds = || builtin_kinds().chain(["Guest", "Chain"].map(|kind| (kind, OWN_GROUP)));
    match nearest(kind, kinds().map(|(kind, _)| kind)).filter(|likely| *likely != kind) {
        Some(likely) => format!("did you mean {likely:?}?"),
        None => {
            let known: Vec<_> = kinds().map(|(kind, group)| format!("{kind} ({group})")).collect();
            format!("use one of: {}", known.join(", "))
        }
    }
}
