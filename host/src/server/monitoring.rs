//! Connects the server to `bulkhead_telemetry`: its port, its gauges, and what becomes of each call.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Context as _;
use bulkhead_policy::Reloads;
use bulkhead_shares::{MemoryBudget, Refusal, Scheduler, Ticket};
use bulkhead_telemetry::{Call, Metrics, Outcome, Page};
use tonic::codegen::http::Response;
use tonic::metadata::MetadataMap;
use tonic::{Code, Status};

use super::Settings;
use super::listener::{Listener, Network};
use crate::function::Function;

/// The port that Crossplane names `metrics` in a Function's pod.
const DEFAULT_PORT: u16 = 8080;

static REFUSALS: Tally<3> = Tally::new("reason", ["queue-full", "request-memory", "evicted"]);
static GRPC_ERRORS: Tally<5> =
    Tally::new("code", ["OutOfRange", "ResourceExhausted", "Internal", "Unimplemented", "Other"]);

/// Counts by a label whose values are known, so that each series starts at zero and its first rise shows.
struct Tally<const N: usize> {
    label: &'static str,
    values: [&'static str; N],
    counts: [AtomicU64; N],
}

impl<const N: usize> Tally<N> {
    const fn new(label: &'static str, values: [&'static str; N]) -> Self {
        Self { label, values, counts: [const { AtomicU64::new(0) }; N] }
    }

    /// The last value stands for any that is not listed.
    fn count(&self, value: &str) {
        let at = self.values.iter().position(|known| *known == value).unwrap_or(N - 1);
        self.counts[at].fetch_add(1, Relaxed);
    }

    fn write(&self, page: &mut Page<'_>, name: &str, help: &str) -> fmt::Result {
        let series = self.values.iter().zip(&self.counts);
        page.counters(
            name,
            help,
            series.map(|(value, count)| ([(self.label, *value)], count.load(Relaxed))),
        )
    }
}

/// The socket for metrics and probes, if there is to be one.
pub async fn listen(settings: &Settings) -> anyhow::Result<Option<Listener>> {
    match settings.metrics_address.as_deref() {
        Some("off") => Ok(None),
        Some(address) => {
            let bound = Listener::bind(Network::Tcp, address).await.map(Some);
            bound.with_context(|| format!("--metrics-address: cannot listen on {address}"))
        }
        None => {
            // No more open than the gRPC port is.
            let (network, host) = match (settings.network, settings.address.rsplit_once(':')) {
                (Network::Unix, _) | (_, None) => (Network::Tcp, "127.0.0.1"),
                (network, Some((host, _))) => (network, host),
            };
            let address = format!("{host}:{DEFAULT_PORT}");
            let bound = Listener::bind(network, &address).await;
            // Several functions on one machine all want this port.
            let warn = |error| tracing::warn!(address, %error, "serving no metrics or probes");
            Ok(bound.map_err(warn).ok())
        }
    }
}

/// What is read at each scrape, and costs a call nothing.
pub struct Figures {
    pub function: Arc<Function>,
    pub scheduler: Scheduler,
    pub memory: MemoryBudget,
}

impl Figures {
    pub fn write(&self, page: &mut Page<'_>) -> fmt::Result {
        let (load, capacity) = (self.scheduler.load(), self.scheduler.capacity());
        page.gauge("bulkhead_calls_in_flight", "Calls that are under way or waiting.", load.calls)?;
        page.gauge("bulkhead_calls_running", "Calls that have a turn at a core.", load.running)?;
        page.gauge("bulkhead_cores", "Cores that calls share.", capacity.cores)?;
        page.gauge("bulkhead_instances", "Instances that are alive.", load.instances)?;
        page.gauge("bulkhead_instances_limit", "The most instances at once.", capacity.instances)?;

        let pools = |instances, requests| {
            [([("pool", "instances")], instances), ([("pool", "requests")], requests)]
        };
        let used = pools(load.instance_bytes, load.request_bytes);
        let limits = pools(capacity.instance_bytes, capacity.request_bytes);
        page.gauge(
            "bulkhead_memory_budget_bytes",
            "Memory for the whole server.",
            self.memory.total(),
        )?;
        page.gauges("bulkhead_memory_pool_used_bytes", "Memory that calls hold.", used)?;
        page.gauges("bulkhead_memory_pool_limit_bytes", "Memory that calls may hold.", limits)?;

        let caches = self.function.cache_figures();
        let lookups = caches.iter().flat_map(|&(cache, figures)| {
            [("hit", figures.hits), ("miss", figures.misses)]
                .map(|(result, count)| ([("cache", cache), ("result", result)], count))
        });
        page.counters("bulkhead_cache_lookups", "Lookups in a cache.", lookups)?;
        let sizes = caches.map(|(cache, figures)| ([("cache", cache)], figures.weight));
        page.gauges("bulkhead_cache_size_bytes", "What a cache holds.", sizes)?;

        REFUSALS.write(
            page,
            "bulkhead_refusals",
            "Calls that the scheduler refused or stopped.",
        )?;
        GRPC_ERRORS.write(page, "bulkhead_grpc_errors", "Requests that got no response.")?;

        let Reloads { applied, failed, is_stale } = self.function.policy_reloads();
        let reloads = [([("outcome", "ok")], applied), ([("outcome", "failed")], failed)];
        page.counters("bulkhead_policy_reloads", "Changes to the policy file.", reloads)?;
        page.gauge("bulkhead_policy_stale", "1 while that file is unusable.", u32::from(is_stale))
    }
}

/// One call's record, which is made when this is dropped.
pub struct Record<'a> {
    pub call: Call<'a>,
    admitted: Option<bulkhead_shares::Call>,
}

impl<'a> Record<'a> {
    pub fn begin(tenant: &'a str, metadata: &MetadataMap) -> Self {
        Self { call: Call::begin(Metrics::global(), tenant, metadata.as_ref()), admitted: None }
    }

    pub fn admit(&mut self, ticket: &Ticket) {
        self.admitted = Some(ticket.call().clone());
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        self.call.outcome = Outcome::Refused;
        REFUSALS.count(reason(refusal));
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        self.call.queue_wait = self.admitted.as_ref().map(|call| call.waited()).unwrap_or_default();
    }
}

fn reason(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::QueueFull(_) => "queue-full",
        Refusal::TooManyBytes => "request-memory",
        Refusal::Evicted => "evicted",
    }
}

/// Sees what tonic refuses by itself too, such as a request that is too large. An error that comes
/// in place of a response is in the headers.
pub fn count_error<B>(response: Response<B>) -> Response<B> {
    if let Some(code) = response.headers().get(Status::GRPC_STATUS) {
        GRPC_ERRORS.count(&format!("{:?}", Code::from_bytes(code.as_bytes())));
    }
    response
}
