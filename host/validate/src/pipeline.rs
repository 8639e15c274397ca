//! Checks the steps of one object.

use std::collections::HashSet;
use std::sync::Arc;

use bulkhead_render::{Replaced, secret_names, step_mistake, unknown_step_fields};
use bulkhead_strict::pointer;
use serde_json::Value;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use crate::names::Made;
use crate::{Checker, Finding, Need, Report, Request, Scope, Severity};

/// The group and the kind of each object that has a pipeline, and a pointer to that.
const HOLDERS: [(&str, &str, &str); 5] = [
    ("apiextensions.crossplane.io", "Composition", "/spec/pipeline"),
    ("apiextensions.crossplane.io", "CompositionRevision", "/spec/pipeline"),
    ("ops.crossplane.io", "Operation", "/spec/pipeline"),
    ("ops.crossplane.io", "CronOperation", "/spec/operationTemplate/spec/pipeline"),
    ("ops.crossplane.io", "WatchOperation", "/spec/operationTemplate/spec/pipeline"),
];

/// A pipeline's steps are checked all at once. Real ones have a dozen or two.
const MAX_STEPS: usize = 128;

/// For one step. Nobody reads more, and a guest could send any number.
const MAX_FINDINGS: usize = 100;
const MAX_NEEDS: usize = 10_000;
const MAX_TEXT_BYTES: usize = 4 << 10;

/// The steps of a Composition or an Operation.
#[derive(Debug, Clone, Copy)]
pub struct Pipeline<'a> {
    at: &'static str,
    steps: &'a Value,
}

/// A step whose check is under way, or which has none.
struct Started {
    findings: Vec<Finding>,
    task: Option<JoinHandle<Vec<Report>>>,
}

impl<'a> Pipeline<'a> {
    /// `None` if objects of this kind have none.
    pub fn of(object: &'a Value) -> Option<Self> {
        let group = object["apiVersion"].as_str().and_then(|text| text.split('/').next());
        let (.., at) = HOLDERS.iter().find(|(own_group, kind, _)| {
            object["kind"] == *kind && group.is_none_or(|group| group == *own_group)
        })?;
        Some(Self { at, steps: object.pointer(at).unwrap_or(&Value::Null) })
    }

    pub(crate) fn kinds() -> impl Iterator<Item = &'static str> {
        HOLDERS.iter().map(|(_, kind, _)| *kind)
    }

    fn steps(&self) -> &'a [Value] {
        self.steps.as_array().map_or(&[], Vec::as_slice)
    }

    /// How many steps are in a scope, and how many are not.
    pub fn count(&self, scope: &Scope, checker: &impl Checker) -> (usize, usize) {
        let ours = self.steps().iter().filter(|step| is_ours(step, scope, checker)).count();
        (ours, self.steps().len() - ours)
    }

    /// What is wrong with the list itself, which an API server would refuse or never run.
    pub(crate) fn check_list(&self) -> Vec<Finding> {
        if self.steps().is_empty() {
            let severity = if self.steps.is_null() { Severity::Warning } else { Severity::Error };
            return vec![Finding::new(severity, self.at, "there is no list of steps to check")];
        }
        let (mut findings, mut names) = (Vec::new(), HashSet::new());
        for (index, step) in self.steps().iter().enumerate() {
            let mut add = |severity, below: &str, message: String| {
                findings.push(self.place(index, Finding::new(severity, below, message)))
            };
            for (field, message) in unknown_step_fields(step) {
                add(Severity::Warning, &pointer::from_keys([field]), message);
            }
            if let Some(mistake) = step_mistake(step) {
                add(Severity::Error, &mistake.pointer, mistake.message);
            }
            if let Some(name) = step["step"].as_str().filter(|name| !names.insert(*name)) {
                let message = format!("an earlier step is also named {name:?}; rename one");
                add(Severity::Error, "/step", message);
            }
        }
        findings
    }

    /// Checks the steps in a scope. A step that is not done by the deadline is reported as
    /// unchecked, and its check goes on, so that what it pulls and prepares is not lost.
    pub async fn check(
        &self,
        scope: &Scope,
        checker: &Arc<impl Checker>,
        deadline: Option<Instant>,
    ) -> Vec<Finding> {
        if self.count(scope, &**checker).0 > MAX_STEPS {
            let message = format!("at most {MAX_STEPS} steps of a pipeline can be checked");
            return vec![Finding::new(Severity::Unchecked, self.at, message)];
        }
        let started: Vec<_> = self.steps().iter().map(|step| start(step, scope, checker)).collect();
        let (mut all, mut made) = (Vec::new(), Made::default());
        for (index, Started { mut findings, task }) in started.into_iter().enumerate() {
            let reports = match task {
                Some(task) => finish(task, deadline).await,
                None => vec![Report::default()],
            };
            for report in reports {
                findings.extend(follow(report, &mut made).map(|mut finding| {
                    finding.pointer.insert_str(0, "/input");
                    finding
                }));
            }
            all.extend(shorten(findings).map(|finding| self.place(index, finding)));
        }
        all
    }

    /// Puts a finding whose pointer leads into a step in its place in the object.
    fn place(&self, index: usize, finding: Finding) -> Finding {
        let step = self.steps()[index]["step"].as_str().map(str::to_owned);
        Finding { pointer: format!("{}/{index}{}", self.at, finding.pointer), step, ..finding }
    }
}

fn function_of(step: &Value) -> &str {
    step["functionRef"]["name"].as_str().unwrap_or_default()
}

fn is_ours(step: &Value, scope: &Scope, checker: &impl Checker) -> bool {
    scope.covers(function_of(step), &step["input"], checker)
}

fn start(step: &Value, scope: &Scope, checker: &Arc<impl Checker>) -> Started {
    let refuse = |at, message: String| Started {
        findings: vec![Finding::new(Severity::Error, at, message)],
        task: None,
    };
    let (function, input) = (function_of(step), &step["input"]);
    if !is_ours(step, scope, &**checker) {
        return Started { findings: Vec::new(), task: None };
    }
    if input.is_null() && Replaced::named(function) == Some(Replaced::WithInput) {
        return refuse("/functionRef/name", format!("{function:?} needs an input"));
    }
    if !input.is_null() && !input.is_object() {
        return refuse("/input", "expected a mapping, with apiVersion and kind".into());
    }
    let request = Request {
        input: input.is_object().then(|| input.clone()),
        credentials: secret_names(step),
    };
    let checker = checker.clone();
    let task = tokio::spawn(async move { checker.check(request).await });
    Started { findings: Vec::new(), task: Some(task) }
}

async fn finish(task: JoinHandle<Vec<Report>>, deadline: Option<Instant>) -> Vec<Report> {
    let unchecked = |why: &str| vec![Finding::new(Severity::Unchecked, "", why).into()];
    let ended = match deadline {
        Some(deadline) => timeout_at(deadline, task).await,
        None => Ok(task.await),
    };
    match ended {
        Ok(Ok(reports)) => reports,
        Ok(Err(_)) => unchecked("the check stopped unexpectedly"),
        Err(_) => unchecked("its guest or its sources are still being pulled or prepared"),
    }
}

/// A report's findings, with one for each need that is not met. Adds what its step makes.
fn follow(report: Report, made: &mut Made) -> impl Iterator<Item = Finding> + use<> {
    let Report { mut findings, makes, needs } = report;
    let unmet = needs.into_iter().take(MAX_NEEDS).filter(|need| !made.may_have(&need.name));
    findings.extend(unmet.take(MAX_FINDINGS).map(|Need { name, otherwise }| Finding {
        message: format!("{}; {}", otherwise.message, made.advice(&name)),
        ..otherwise
    }));
    made.add(makes);
    findings.into_iter()
}

/// Keeps the weightiest, and says how many there are besides.
fn shorten(mut findings: Vec<Finding>) -> impl Iterator<Item = Finding> {
    findings.sort_by_key(|finding| finding.severity);
    if let Some(next) = findings.get(MAX_FINDINGS) {
        let message = format!("{} more findings are not shown", findings.len() - MAX_FINDINGS);
        findings[MAX_FINDINGS] = Finding::new(next.severity, "/input", message);
    }
    findings.into_iter().take(MAX_FINDINGS + 1).map(|mut finding| {
        for text in [&mut finding.message, &mut finding.pointer] {
            text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        }
        finding
    })
}
