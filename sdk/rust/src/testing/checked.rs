//! Runs a guest's `check`.

use super::state::State;
use super::{Fixture, canonical};
use crate::bindings::checking::exports::bulkhead::guest::checker::{Finding, Severity};
use crate::{Check, Error, Preparation, Result};

/// What a guest found in an input. Each text starts with its place, and each list is sorted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checked {
    /// What fails the step.
    pub errors: Vec<String>,
    /// The other findings.
    pub warnings: Vec<String>,
    /// The names that the step may make, with `*` for any text; `None` if it cannot tell.
    pub makes: Option<Vec<String>>,
    /// The names that it needs or expects of earlier steps.
    pub needs: Vec<String>,
}

impl Fixture {
    /// Checks the input, as `bulkhead validate` does.
    pub fn check(&self, check: impl FnOnce(&mut Check) -> Result<()>) -> Checked {
        State::new(&self.request, &self.files).install();
        let input = self.request.get("input").map(canonical::json);
        let prepared = self.prepare.map(|prepare| prepare(&Preparation::new(input.clone())));
        let report = Check::run(check, input, prepared.unwrap_or(Ok(Vec::new())));
        State::take();

        let text = |finding: &Finding| Error::from_problem(finding.problem.clone()).to_string();
        let of = |kind| {
            sorted(report.findings.iter().filter(|finding| finding.severity == kind).map(text))
        };
        Checked {
            errors: of(Severity::Error),
            warnings: of(Severity::Warning),
            makes: report.makes.map(|names| sorted(names.iter().map(|parts| parts.join("*")))),
            needs: sorted(report.needs.into_iter().map(|need| need.name)),
        }
    }
}

impl Checked {
    /// Panics unless the errors and the warnings start with these texts, one for one.
    #[track_caller]
    pub fn assert_finds(&self, errors: &[&str], warnings: &[&str]) {
        let fit = |found: &[String], starts: &[&str]| {
            found.len() == starts.len() && found.iter().zip(starts).all(|(a, b)| a.starts_with(b))
        };
        assert!(fit(&self.errors, errors) && fit(&self.warnings, warnings), "{self:#?}");
    }
}

fn sorted(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut texts = Vec::from_iter(texts);
    texts.sort();
    texts
}
