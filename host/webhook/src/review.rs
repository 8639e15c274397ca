//! Answers an `AdmissionReview`.

use std::sync::Arc;

use bulkhead_validate::{Checker, Finding, Pipeline, Report, Severity};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};

use crate::Webhook;

const API_VERSION: &str = "admission.k8s.io/v1";

/// Of errors, and of warnings. The API server cuts warnings short once they pass 4 KiB together.
const MAX_SHOWN: usize = 10;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review<'a> {
    api_version: String,
    #[serde(borrow)]
    request: Request<'a>,
}

/// The objects stay text, so that one which cannot be read still gets an answer.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    uid: String,
    operation: String,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
    old_object: Option<&'a RawValue>,
}

impl<'a> Review<'a> {
    /// The error quotes nothing of the body.
    pub fn read(body: &'a [u8]) -> Result<Self, String> {
        let review = serde_json::from_slice::<Self>(body).ok();
        review.filter(|review| review.api_version == API_VERSION).ok_or_else(|| {
            format!("expected an AdmissionReview of {API_VERSION}, with a request, as JSON")
        })
    }
}

impl Request<'_> {
    /// The object, unless the request must pass: a broken one can still be labelled, finalized and
    /// deleted.
    fn changed_object(&self) -> serde_json::Result<Option<Value>> {
        let read = |raw: Option<&RawValue>| {
            serde_json::from_str::<Value>(raw.map_or("null", RawValue::get))
        };
        if !matches!(&self.operation[..], "CREATE" | "UPDATE") {
            return Ok(None);
        }
        let object = read(self.object)?;
        let passes = self.operation == "UPDATE"
            && (object["metadata"]["deletionTimestamp"].is_string()
                || read(self.old_object).is_ok_and(|old| old["spec"] == object["spec"]));
        Ok((!passes).then_some(object))
    }
}

/// A checker that keeps its turn until the last of an object's checks has ended.
struct InTurn<C> {
    checker: Arc<C>,
    _turn: OwnedSemaphorePermit,
}

impl<C: Checker> Checker for InTurn<C> {
    fn knows(&self, input: &Value) -> bool {
        self.checker.knows(input)
    }

    async fn check(&self, request: bulkhead_validate::Request) -> Vec<Report> {
        self.checker.check(request).await
    }
}

impl<C: Checker> Webhook<C> {
    pub(crate) async fn answer(
        &self,
        Review { request, .. }: Review<'_>,
        deadline: Instant,
    ) -> Value {
        let findings = match request.changed_object() {
            Ok(Some(object)) => self.check(&object, deadline).await,
            Ok(None) => Vec::new(),
            Err(_) => vec![Finding::new(Severity::Unchecked, "/spec", "it is nested too deep")],
        };
        let (errors, warnings): (Vec<_>, Vec<_>) =
            findings.iter().partition(|finding| finding.severity == Severity::Error);
        let mut response = json!({"uid": request.uid, "allowed": errors.is_empty()});
        if !errors.is_empty() {
            response["status"] = json!({"code": 400, "message": lines(&errors).join("\n")});
        }
        if !warnings.is_empty() {
            response["warnings"] = lines(&warnings).into();
        }
        json!({"apiVersion": API_VERSION, "kind": "AdmissionReview", "response": response})
    }

    async fn check(&self, object: &Value, deadline: Instant) -> Vec<Finding> {
        let has_ours = |pipeline: &Pipeline| pipeline.count(&self.scope, &*self.checker).0 > 0;
        let Some(pipeline) = Pipeline::of(object).filter(has_ours) else { return Vec::new() };
        let findings = match timeout_at(deadline, self.checks.clone().acquire_owned()).await {
            Ok(Ok(_turn)) => {
                let checker = Arc::new(InTurn { checker: self.checker.clone(), _turn });
                pipeline.check(&self.scope, &checker, Some(deadline)).await
            }
            _ => vec![Finding::new(Severity::Unchecked, "/spec", "too many checks are under way")],
        };
        // Messages may quote the input, so only their numbers are logged.
        let count = |severity| findings.iter().filter(|it| it.severity == severity).count();
        tracing::info!(
            kind = object["kind"].as_str(),
            name = object["metadata"]["name"].as_str(),
            errors = count(Severity::Error),
            warnings = count(Severity::Warning),
            unchecked = count(Severity::Unchecked),
            "reviewed"
        );
        findings
    }
}

/// One line for each, as the API server drops a warning that has a control character.
fn lines(findings: &[&Finding]) -> Vec<String> {
    let mut findings = findings.to_vec();
    findings.sort_by_key(|finding| finding.severity);
    let line = |finding: &&Finding| {
        let start = if finding.severity == Severity::Unchecked { "not checked: " } else { "" };
        format!("{start}{finding}").replace(char::is_control, " ")
    };
    let mut lines: Vec<_> = findings.iter().take(MAX_SHOWN).map(line).collect();
    if let more @ 1.. = findings.len() - lines.len() {
        lines.push(format!("and {more} more; `bulkhead validate` shows them all"));
    }
    lines
}
