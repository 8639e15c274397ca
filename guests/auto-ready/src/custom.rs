//! CEL health checks, from the input and from the context. They come before all other checks.

use std::collections::BTreeMap;

use bulkhead_cel::{Arena, Error, Evaluator, Program, Scope, compile};
use bulkhead_sdk::{Document, Readiness, Severity, Step, StepResult, Target, pointer};
use serde::{Deserialize, Serialize};

use crate::input::Input;

/// The host sets this variable from `--feature-gates`.
const GATE: &str = "CELHealthcheckCustomizations";

/// The compiler's own words would quote the context, which may hold secrets.
const NOT_CEL: &str = "the text in the context does not compile; to see why, put it under \
    celHealthCheckCustomization and run `bulkhead validate`";

/// A check that does not compile only warns, and only where it applies.
type Check<'a> = Result<Program<'a>, Error>;

#[derive(Serialize, Deserialize)]
pub struct Checks<'a> {
    /// By `GROUP_VERSION_KIND`.
    #[serde(borrow)]
    inline: BTreeMap<&'a str, Check<'a>>,
    /// The keys that lead to more of them in the context.
    path: Vec<&'a str>,
}

impl<'a> Checks<'a> {
    /// `None` if the input has none, or the operator has turned them off.
    pub fn compile(arena: &'a Arena, input: &'a Input) -> Option<Self> {
        if std::env::var(GATE).is_ok_and(|is_on| is_on == "false") {
            return None;
        }
        let sources = input.cel_health_check_customization.iter().flatten();
        let inline = BTreeMap::from_iter(sources.map(|(key, source)| {
            (key.as_str(), compile(arena, source.as_deref().unwrap_or_default(), Scope::Object))
        }));
        let path = keys(input.cel_health_check_customization_from.as_deref().unwrap_or_default());
        (!inline.is_empty() || !path.is_empty()).then_some(Self { inline, path })
    }

    /// Decides on each resource that exists, is undecided, and has a check that works.
    pub fn apply(self, step: &Step) {
        let arena = Arena::default();
        let mut evaluator = Evaluator::new(&arena, step);
        let from_context = self.path.split_first().and_then(|(key, rest)| {
            // A pointer would also lead into a list, which the original's path does not.
            rest.iter().try_fold(step.context(key)?, |object, key| {
                object.keys().and_then(|_| object.part(&pointer::from_keys([key])))
            })
        });
        let mut checks: BTreeMap<String, Option<Check>> =
            self.inline.into_iter().map(|(key, check)| (key.to_owned(), Some(check))).collect();
        let compile_from_context = |key: &String| {
            let source: String = from_context.as_ref()?.get(&pointer::from_keys([key])).ok()??;
            Some(compile(&arena, &source, Scope::Object).map_err(|error| error.reworded(NOT_CEL)))
        };

        for name in step.desired_names() {
            let desired = step.desired(&name);
            if desired.readiness() != Readiness::Unspecified {
                continue;
            }
            let Some(object) = step.observed(&name).body() else { continue };
            let key = key_of(&object);
            let check = checks.entry(key.clone()).or_insert_with_key(compile_from_context).clone();
            match check.map(|check| evaluator.on_object(check?, object)) {
                None => {}
                Some(Ok(true)) => desired.set_readiness(Readiness::Ready),
                Some(Ok(false)) => desired.set_readiness(Readiness::NotReady),
                // With no reason, as the original's warning has none.
                Some(Err(error)) => step.add_result(&StepResult {
                    severity: Severity::Warning,
                    message: format!(
                        "the CEL health check {key:?} is skipped for composed resource {name:?}: {error}"
                    ),
                    reason: None,
                    target: Some(Target::Composite),
                }),
            }
        }
    }
}

/// `GROUP_VERSION_KIND`. An `apiVersion` with two slashes makes all three empty.
fn key_of(object: &Document) -> String {
    let text = |at| object.get::<String>(at).ok().flatten().unwrap_or_default();
    let api_version = text("/apiVersion");
    match api_version.split_once('/').unwrap_or(("", &api_version)) {
        (_, version) if version.contains('/') => "__".to_owned(),
        (group, version) => format!("{group}_{version}_{}", text("/kind")),
    }
}

/// The keys in `a.b[c.d]`. Quotes are part of a key, and a bracket with no partner is a dot.
fn keys(path: &str) -> Vec<&str> {
    let mut keys = Vec::new();
    let mut is_open = false;
    for piece in path.split_inclusive(['[', ']']) {
        let text = piece.trim_end_matches(['[', ']']);
        if is_open && piece.ends_with(']') {
            keys.push(text)
        } else {
            keys.extend(text.split('.'))
        }
        is_open = piece.ends_with('[');
    }
    keys.retain(|key| !key.is_empty());
    keys
}
