//! Errors found before a program runs.

use crate::source::{ErrorKind, Note, Report, SourceMap, Span};

/// An error at a span. It is boxed, so that a `Result` of it stays small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The stage that failed.
    pub kind: ErrorKind,
    /// The cause and the way out.
    pub message: String,
    /// What is at fault.
    pub span: Span,
    /// Related places.
    pub notes: Vec<(String, Span)>,
}

impl Diagnostic {
    /// An error with no notes.
    #[cold]
    pub fn new(kind: ErrorKind, span: Span, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { kind, message: message.into(), span, notes: Vec::new() })
    }

    /// Adds a related place.
    pub fn note(mut self: Box<Self>, span: Span, message: impl Into<String>) -> Box<Self> {
        self.notes.push((message.into(), span));
        self
    }

    /// Looks the spans up.
    pub fn report(self, sources: &SourceMap) -> Box<Report> {
        let note = |(message, span)| Note { message, place: Some(sources.place(span)) };
        Box::new(Report {
            kind: self.kind,
            message: self.message,
            place: Some(sources.place(self.span)),
            notes: self.notes.into_iter().map(note).collect(),
        })
    }
}

/// `; did you mean 'x'?` for the candidate nearest to `name`, or nothing if none is near.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    // An edit for every three letters, but never all of them.
    let max_edits = name.len().div_ceil(3).min(4).min(name.len().saturating_sub(1));
    let others = candidates.into_iter().filter(|candidate| *candidate != name);
    bulkhead_strict::nearest_within(name, max_edits, others)
        .map(|nearest| format!("; did you mean '{nearest}'?"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_what_is_near() {
        assert_eq!(did_you_mean("regoin", ["zone", "region"]), "; did you mean 'region'?");
        assert_eq!(did_you_mean("true", ["True"]), "; did you mean 'True'?");
        assert_eq!(did_you_mean("x", ["y", "region"]), "");
    }
}
