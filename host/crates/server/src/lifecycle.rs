//! Starts the server's parts, reports it ready, and stops it on a signal.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use bulkhead_function::Function;
use bulkhead_shares::{Capacity, MemoryBudget, Scheduler};
use bulkhead_telemetry::{Endpoint, Metrics};
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{SignalKind, signal};

use crate::grpc::Grpc;
use crate::listener::{Listener, Network};
use crate::monitoring::{self, Gauges};
use crate::service::Service;
use crate::tls::Certificates;
use crate::unsent::Unsent;
use crate::webhook::{self, WebhookOptions};
use crate::workers::Workers;

/// How long calls may go on after SIGTERM: within the 30 seconds that Kubernetes gives by default.
pub const DRAIN_LIMIT: Duration = Duration::from_secs(25);

/// The flags of `bulkhead serve` that concern the transport.
pub struct ServerOptions {
    /// What kind of socket `address` names.
    pub network: Network,
    /// Where gRPC is served.
    pub address: String,
    /// With none, the server speaks plain text.
    pub certs_dir: Option<PathBuf>,
    /// A larger request is refused.
    pub max_request_bytes: usize,
    /// For the whole process.
    pub memory: MemoryBudget,
    /// As the flag has it.
    pub metrics_address: Option<String>,
    /// With zero, a connection stays for as long as its client likes.
    pub max_connection_age: Duration,
    /// Set if the admission webhook is served too.
    pub webhook: Option<WebhookOptions>,
}

/// Serves until SIGTERM or SIGINT, then lets the calls under way finish.
///
/// This thread serves the network, and `workers` run the calls that take long.
pub fn serve(function: Function, options: ServerOptions, workers: Handle) -> anyhow::Result<()> {
    let network = Builder::new_current_thread().enable_all().build()?;
    network.block_on(run(Arc::new(function), options, Workers::new(workers)))
}

async fn run(
    function: Arc<Function>,
    mut options: ServerOptions,
    workers: Workers,
) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let certificates = options.certs_dir.clone().map(Certificates::load).transpose()?;
    let listener = Listener::bind(options.network, &options.address).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", options.address))?;
    let address = listener.address()?;
    let metrics_listener = monitoring::listen(&options).await?;
    let metrics_address = metrics_listener.as_ref().map(Listener::address).transpose()?;

    let scheduler = scheduler(&function, options.memory);
    let gauges =
        Gauges { function: function.clone(), scheduler: scheduler.clone(), memory: options.memory };
    let endpoint = Endpoint::new(Metrics::global(), move |page| gauges.write(page));
    if let Some(listener) = metrics_listener {
        tokio::spawn(endpoint.clone().serve(async move || listener.accept().await));
    }
    let webhook = match options.webhook.take() {
        Some(options) => Some(
            webhook::start(options, function.clone(), scheduler.clone(), &workers.runtime).await?,
        ),
        None => None,
    };
    let service = Service {
        function: function.clone(),
        unsent: Unsent::watch(scheduler.clone()),
        scheduler,
        workers: workers.clone(),
        max_request_bytes: options.max_request_bytes,
    };
    let grpc = Grpc::start(service, listener, certificates, &options).await?;
    tracing::info!(
        address,
        metrics_address,
        mtls = options.certs_dir.is_some(),
        memory_budget = options.memory.total(),
        version = env!("CARGO_PKG_VERSION"),
        "listening"
    );

    // Calls are taken meanwhile: each waits for its own guest only.
    let report_serving = grpc.report_serving();
    let become_ready = async {
        let warmed = workers.run_apart(warm_up(function, options.memory)).await;
        warmed.context("loading the guests panicked")??;
        report_serving.await;
        endpoint.set_ready(true);
        tracing::info!("ready");
        std::future::pending().await
    };
    tokio::select! {
        failed = become_ready => return failed,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }

    endpoint.set_ready(false);
    tracing::info!("draining");
    let drain_webhook = async {
        if let Some(webhook) = webhook {
            webhook.drain().await;
        }
    };
    tokio::select! {
        _ = async { tokio::join!(grpc.drain(), drain_webhook) } => {}
        () = tokio::time::sleep(DRAIN_LIMIT) => tracing::warn!("stopping with calls under way"),
        _ = interrupt.recv() => {}
    }
    Ok(())
}

/// Loads the guests, and names each built-in one that could never start within the budget.
pub async fn warm_up(function: Arc<Function>, memory: MemoryBudget) -> anyhow::Result<()> {
    function.warm_up().await?;
    for (guest, bytes) in function.starting_memory().await {
        if bytes > memory.largest_call() {
            let least = MemoryBudget::for_call_of(bytes).total() >> 20;
            tracing::warn!(
                guest,
                "the memory budget is too small for this guest, so its steps will fail; raise the \
                 pod's memory limit or --memory-budget to at least {least}Mi"
            );
        }
    }
    Ok(())
}

pub fn scheduler(function: &Function, memory: MemoryBudget) -> Scheduler {
    Scheduler::new(Capacity {
        cores: Capacity::cores_of_process(),
        instances: function.max_instances(),
        instance_bytes: memory.instances(),
        request_bytes: memory.requests(),
    })
}
