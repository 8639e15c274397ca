//! What is recorded: a call, and each run of a guest in it.

use std::time::{Duration, Instant, SystemTime};

use futures_util::future::Either;
use http::HeaderMap;
use opentelemetry::context::FutureExt as _;
use opentelemetry::propagation::TextMapPropagator as _;
use opentelemetry::trace::{Span as _, SpanKind, Status, TraceContextExt as _, Tracer as _};
use opentelemetry::{Context, KeyValue};
use opentelemetry_http::HeaderExtractor;
use opentelemetry_sdk::propagation::TraceContextPropagator;

use crate::Metrics;
use crate::traces::tracer;

/// Spans wait in a queue of 2,048, so users' names in them are cut. Kubernetes allows no longer one.
const MAX_ATTRIBUTE_BYTES: usize = 512;

/// How a call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// With a response that has no Fatal result.
    Ok,
    /// With a Fatal result.
    Fatal,
    /// It was not admitted, or its response could never fit the memory budget.
    Refused,
    /// The caller gave up, or its deadline passed.
    Cancelled,
    /// The host panicked.
    Panicked,
}

impl Outcome {
    pub(crate) const ALL: [Self; 5] =
        [Self::Ok, Self::Fatal, Self::Refused, Self::Cancelled, Self::Panicked];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Fatal => "fatal",
            Self::Refused => "refused",
            Self::Cancelled => "cancelled",
            Self::Panicked => "panicked",
        }
    }
}

/// A call under way. It is recorded when it is dropped, so that a cancelled one counts too.
pub struct CallRecord<'a> {
    /// [`Outcome::Cancelled`], until it is set.
    pub outcome: Outcome,
    /// How long the call has waited for its turn.
    pub queue_wait: Duration,
    metrics: &'a Metrics,
    tenant: &'a str,
    started: Instant,
    /// Has the call's span, if that is sampled.
    trace: Option<Context>,
}

impl<'a> CallRecord<'a> {
    /// Starts the clock, and a span within the trace that the request's headers name.
    pub fn begin(metrics: &'a Metrics, tenant: &'a str, headers: &HeaderMap) -> Self {
        let trace = tracer().and_then(|tracer| {
            let caller = TraceContextPropagator::new().extract(&HeaderExtractor(headers));
            let span = tracer.span_builder("RunFunction").with_kind(SpanKind::Server);
            let span = span.start_with_context(tracer, &caller);
            span.is_recording().then(|| caller.with_span(span))
        });
        let outcome = Outcome::Cancelled;
        let queue_wait = Duration::ZERO;
        Self { outcome, queue_wait, metrics, tenant, started: Instant::now(), trace }
    }

    /// Makes the runs that `work` records part of this call's trace, whichever thread it is on.
    pub fn around<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        match &self.trace {
            None => Either::Left(work),
            Some(trace) => Either::Right(work.with_context(trace.clone())),
        }
    }
}

impl Drop for CallRecord<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.outcome = Outcome::Panicked;
        }
        self.metrics.count_call(self.tenant, self.outcome, self.started, self.queue_wait);
        let Some(span) = self.trace.as_ref().map(Context::span) else { return };
        span.set_attributes([
            text("bulkhead.tenant", self.tenant),
            KeyValue::new("bulkhead.outcome", self.outcome.name()),
            KeyValue::new("bulkhead.queue_wait", self.queue_wait.as_secs_f64()),
        ]);
        if self.outcome != Outcome::Ok {
            span.set_status(Status::error(self.outcome.name()));
        }
        span.end();
    }
}

/// A guest's run that has just ended. It has no message, since a guest's may quote a secret.
pub struct Run<'a> {
    /// Whose call it was part of.
    pub tenant: &'a str,
    /// The guest's label.
    pub guest: &'a str,
    /// Before the guest was loaded.
    pub started: Instant,
    /// The kind of cause, if it failed.
    pub failure: Option<&'static str>,
    /// What it burnt.
    pub fuel: u64,
    /// In bytes.
    pub peak_memory: u64,
}

impl Run<'_> {
    /// Counts it. In a traced call it also gets a span, which is all that `composite` is asked for.
    pub fn record(&self, metrics: &Metrics, composite: impl FnOnce() -> Option<String>) {
        metrics.count_run(self);
        let Some(tracer) = tracer() else { return };
        let call = Context::current();
        if !call.has_active_span() {
            return;
        }
        let amount = |key, amount| KeyValue::new(key, i64::try_from(amount).unwrap_or(i64::MAX));
        let attributes = [
            text("bulkhead.guest", self.guest),
            KeyValue::new("bulkhead.outcome", self.failure.unwrap_or("ok")),
            amount("bulkhead.fuel", self.fuel),
            amount("bulkhead.peak_memory", self.peak_memory),
        ];
        let composite = composite().map(|name| text("bulkhead.xr", &name));
        let mut span = tracer
            .span_builder("run guest")
            .with_start_time(SystemTime::now() - self.started.elapsed())
            .with_attributes(attributes.into_iter().chain(composite))
            .start_with_context(tracer, &call);
        if let Some(failure) = self.failure {
            span.set_status(Status::error(failure));
        }
        span.end();
    }
}

fn text(key: &'static str, text: &str) -> KeyValue {
    KeyValue::new(key, text[..text.floor_char_boundary(MAX_ATTRIBUTE_BYTES)].to_owned())
}
