//! The Function's gRPC server.

mod cork;
mod late_streams;
mod listener;
mod monitoring;
mod service;
mod shortcut;
mod tls;
pub mod webhook;
mod workers;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use bulkhead_proto::v1::function_runner_service_server as v1;
use bulkhead_proto::v1beta1::function_runner_service_server as v1beta1;
use bulkhead_shares::{Capacity, MemoryBudget, Scheduler};
use bulkhead_telemetry::{Endpoint, Metrics};
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;
use tower::util::MapResponseLayer;

use self::listener::Listener;
pub use self::listener::Network;
use self::monitoring::Figures;
use self::service::Service;
use self::shortcut::shortcut;
use self::tls::Certificates;
use self::workers::Workers;
use crate::function::Function;

/// How long calls may go on after SIGTERM: within the 30 seconds that Kubernetes gives by default.
const DRAIN_LIMIT: Duration = Duration::from_secs(25);

/// Calls at once on one connection; a client queues the rest. Crossplane uses a single connection,
/// so this is well above what one tenant can have waiting.
const MAX_STREAMS: u32 = 8192;
/// Wide enough that a request arrives in one go, and not a window update at a time.
const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = 16 << 20;
const MAX_FRAME: u32 = 1 << 20;

/// The names that health checks may ask for. The empty one stands for the server.
const SERVICES: [&str; 3] = ["", v1::SERVICE_NAME, v1beta1::SERVICE_NAME];

pub struct Settings {
    pub network: Network,
    pub address: String,
    /// With none, the server speaks plain text.
    pub certs_dir: Option<PathBuf>,
    pub max_request_bytes: usize,
    pub memory: MemoryBudget,
    /// As the flag has it.
    pub metrics_address: Option<String>,
    /// With zero, a connection stays for as long as its client likes.
    pub max_connection_age: Duration,
    pub webhook: Option<webhook::Settings>,
}

/// Serves until SIGTERM or SIGINT, then lets the calls under way finish.
///
/// This thread serves the network, and `workers` run the calls that take long.
pub fn serve(function: Function, settings: Settings, workers: Handle) -> anyhow::Result<()> {
    let network = Builder::new_current_thread().enable_all().build()?;
    network.block_on(listen(function, settings, Workers::new(workers)))
}

async fn listen(function: Function, settings: Settings, workers: Workers) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let certificates = settings.certs_dir.clone().map(Certificates::load).transpose()?;
    let listener = Listener::bind(settings.network, &settings.address).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", settings.address))?;
    let (address, mtls) = (listener.address()?, certificates.is_some());
    let metrics_listener = monitoring::listen(&settings).await?;
    let metrics_address = metrics_listener.as_ref().map(Listener::address).transpose()?;

    let function = Arc::new(function);
    let scheduler = scheduler(&function, settings.memory);
    let figures = Figures {
        function: function.clone(),
        scheduler: scheduler.clone(),
        memory: settings.memory,
    };
    let endpoint = Endpoint::new(Metrics::global(), move |page| figures.write(page));
    if let Some(listener) = metrics_listener {
        tokio::spawn(endpoint.clone().serve(async move || listener.accept().await));
    }
    let start = |it| webhook::start(it, function.clone(), scheduler.clone(), &workers.runtime);
    let webhook = match settings.webhook {
        Some(settings) => Some(start(settings).await?),
        None => None,
    };
    let service =
        Arc::new(Service { function: function.clone(), scheduler, workers: workers.clone() });
    let (mut health, health_service) = tonic_health::server::health_reporter();
    report(&health, ServingStatus::NotServing).await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(bulkhead_proto::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let (stop, stopped) = oneshot::channel::<()>();
    let limit = settings.max_request_bytes;
    let current = v1::FunctionRunnerServiceServer::from_arc(service.clone());
    let beta = v1beta1::FunctionRunnerServiceServer::from_arc(service);
    let others = Routes::new(beta.max_decoding_message_size(limit))
        .add_service(health_service)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?);
    let server = transport(settings.max_connection_age)
        .layer(MapResponseLayer::new(monitoring::count_error))
        .serve_with_incoming_shutdown(
            shortcut(current.max_decoding_message_size(limit), others),
            listener.connections(certificates),
            async { _ = stopped.await },
        );
    let mut server = tokio::spawn(server);
    let memory_budget = settings.memory.total();
    tracing::info!(
        address,
        metrics_address,
        mtls,
        memory_budget,
        version = env!("CARGO_PKG_VERSION"),
        "listening"
    );

    // Calls are taken meanwhile: each waits for its own guest only.
    let warm_up = async {
        let warmed = workers.run_apart(async move { function.warm_up().await }).await;
        warmed.context("loading the guests panicked")??;
        report(&health, ServingStatus::Serving).await;
        endpoint.set_ready(true);
        tracing::info!("ready");
        std::future::pending().await
    };
    tokio::select! {
        failed = warm_up => return failed,
        ended = &mut server => return Ok(ended??),
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }

    endpoint.set_ready(false);
    tracing::info!("draining");
    report(&health, ServingStatus::NotServing).await;
    for name in SERVICES {
        health.clear_service_status(name).await; // Ends the watches, which would hold the drain up.
    }
    drop(stop);
    let drained = async {
        if let Some(webhook) = webhook {
            webhook.drain().await;
        }
        server.await
    };
    tokio::select! {
        ended = drained => ended??,
        () = tokio::time::sleep(DRAIN_LIMIT) => tracing::warn!("stopping with calls under way"),
        _ = interrupt.recv() => {}
    }
    Ok(())
}

/// No keepalive and no adaptive window: `late_streams` takes any answer to a ping for the end.
fn transport(max_connection_age: Duration) -> Server {
    let server = Server::builder()
        .max_concurrent_streams(MAX_STREAMS)
        // A reconcile that times out cancels many calls at once, which is no attack.
        .http2_max_pending_accept_reset_streams(Some(MAX_STREAMS as usize))
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(MAX_FRAME);
    match max_connection_age {
        Duration::ZERO => server,
        // No grace period: given one, tonic sends no GOAWAY, and cuts the calls off when it is over.
        age => server.max_connection_age(age),
    }
}

fn scheduler(function: &Function, memory: MemoryBudget) -> Scheduler {
    Scheduler::new(Capacity {
        cores: Capacity::cores_of_process(),
        instances: function.room(),
        instance_bytes: memory.instances(),
        request_bytes: memory.requests(),
    })
}

async fn report(health: &HealthReporter, status: ServingStatus) {
    for name in SERVICES {
        health.set_service_status(name, status).await;
    }
}
