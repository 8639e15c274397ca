//! Whether an answer can be the one to a selector, by what its resources say of themselves.

use bulkhead_proto::Document;
use bulkhead_proto::v1::resource_selector::Match;
use bulkhead_proto::v1::{Resource, ResourceSelector, Resources};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// It is the one resource that the selector names.
    Yes,
    /// It is empty, or a list that may lack some.
    Maybe,
    /// It holds a resource that the selector cannot find.
    No,
}

pub fn of(answer: &Resources, selector: &ResourceSelector) -> Fit {
    if answer.items.iter().any(|resource| is_excluded(resource, selector)) {
        Fit::No
    } else if answer.items.len() == 1 && matches!(selector.r#match, Some(Match::MatchName(_))) {
        Fit::Yes
    } else {
        Fit::Maybe
    }
}

/// It errs towards false: a wrong true would make an answer without the resource the step's last.
fn is_excluded(resource: &Resource, selector: &ResourceSelector) -> bool {
    let body = Document::from_struct(resource.resource.clone().unwrap_or_default());
    let differs = |keys: &[&str], wanted: &str| {
        let is_other = |actual: String| !actual.is_empty() && !actual.eq_ignore_ascii_case(wanted);
        !wanted.is_empty() && body.text_at(keys).is_some_and(is_other)
    };
    // A list takes its kind with the suffix too.
    let kind = selector.kind.strip_suffix("List").unwrap_or(&selector.kind);
    let is_other_kind = differs(&["kind"], kind) && differs(&["kind"], &selector.kind);
    let is_unmatched = match &selector.r#match {
        Some(Match::MatchName(name)) => differs(&["metadata", "name"], name),
        Some(Match::MatchLabels(wanted)) => (wanted.labels.iter())
            .any(|(key, value)| body.text_at(&["metadata", "labels", key]).as_ref() != Some(value)),
        None => false,
    };
    is_other_kind || is_unmatched || differs(&["metadata", "namespace"], selector.namespace())
}
