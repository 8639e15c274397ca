//! Connects the server to `bulkhead_telemetry`: its port, its gauges, and what becomes of each call.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Context as _;
use bulkhead_function::Function;
use bulkhead_policy::Reloads;
use bulkhead_shares::{CallHandle, MemoryBudget, Rejection, Scheduler, Ticket};
use bulkhead_telemetry::{CallRecord, Metrics, Page};
use hyper::{HeaderMap, Response};
use tonic::{Code, Status};

use crate::ServerOptions;
use crate::listener::{Listener, Network};

/// The port that Crossplane names `metrics` in a Function's pod.
const DEFAULT_PORT: u16 = 8080;

static REFUSALS: LabelledCounter<2> =
    LabelledCounter::new("reason", ["queue-full", "request-memory"]);
static GRPC_ERRORS: LabelledCounter<5> = LabelledCounter::new(
    "code",
    ["OutOfRange", "ResourceExhausted", "Internal", "Unimplemented", "Other"],
);

/// Counts by a label whose values are known, so that each series starts at zero and its first rise shows.
struct LabelledCounter<const N: usize> {
    label: &'static str,
    values: [&'static str; N],
    counts: [AtomicU64; N],
}

impl<const N: usize> LabelledCounter<N> {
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
pub async fn listen(options: &ServerOptions) -> anyhow::Result<Option<Listener>> {
    match options.metrics_address.as_deref() {
        Some("off") => Ok(None),
        Some(address) => {
            let bound = Listener::bind(Network::Tcp, address).await.map(Some);
            bound.with_context(|| format!("--metrics-address: cannot listen on {address}"))
        }
        None => {
            // No more open than the gRPC port is.
            let (network, host) = match (options.network, options.address.rsplit_once(':')) {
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
pub struct Gauges {
    pub function: Arc<Function>,
    pub scheduler: Scheduler,
    pub memory: MemoryBudget,
}

impl Gauges {
    pub fn write(&self, page: &mut Page<'_>) -> fmt::Result {
        let load = self.scheduler.load();
        let capacity = self.scheduler.capacity();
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

        let caches = self.function.cache_stats();
        let lookups = caches.iter().flat_map(|&(cache, stats)| {
            [("hit", stats.hits), ("miss", stats.misses)]
                .map(|(result, count)| ([("cache", cache), ("result", result)], count))
        });
        page.counters("bulkhead_cache_lookups", "Lookups in a cache.", lookups)?;
        let sizes = caches.map(|(cache, stats)| ([("cache", cache)], stats.weight));
        page.gauges("bulkhead_cache_size_bytes", "What a cache holds.", sizes)?;

        REFUSALS.write(page, "bulkhead_refusals", "Calls that the scheduler refused.")?;
        let restarts = self.scheduler.restarts();
        page.counter("bulkhead_restarts", "Calls that ran again for want of memory.", restarts)?;
        GRPC_ERRORS.write(page, "bulkhead_grpc_errors", "Requests that got no response.")?;

        let Reloads { applied, failed, is_stale } = self.function.policy_reloads();
        let reloads = [([("outcome", "ok")], applied), ([("outcome", "failed")], failed)];
        page.counters("bulkhead_policy_reloads", "Changes to the policy file.", reloads)?;
        page.gauge("bulkhead_policy_stale", "1 while that file is unusable.", u32::from(is_stale))
    }
}

/// One call's record, which is made when this is dropped.
pub struct Recorder<'a> {
    pub call: CallRecord<'a>,
    admitted: Option<CallHandle>,
}

impl<'a> Recorder<'a> {
    pub fn begin(tenant: &'a str, headers: &HeaderMap) -> Self {
        Self { call: CallRecord::begin(Metrics::global(), tenant, headers), admitted: None }
    }

    pub fn admit(&mut self, ticket: &Ticket) {
        self.admitted = Some(ticket.call().clone());
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        self.call.queue_wait = self.admitted.as_ref().map(|call| call.waited()).unwrap_or_default();
    }
}

pub fn count_refusal(rejection: Rejection) {
    REFUSALS.count(match rejection {
        Rejection::QueueFull(_) => "queue-full",
        Rejection::TooManyBytes => "request-memory",
    });
}

/// Sees what tonic refuses by itself too, such as an unknown service. An error that comes
/// in place of a response is in the headers.
pub fn count_error<B>(response: Response<B>) -> Response<B> {
    if let Some(code) = response.headers().get(Status::GRPC_STATUS) {
        GRPC_ERRORS.count(&format!("{:?}", Code::from_bytes(code.as_bytes())));
    }
    response
}
