//! The gRPC port: its services, its HTTP/2 settings, and how its connections end.

use std::sync::Arc;
use std::time::Duration;

use bulkhead_proto::v1::function_runner_service_server as v1;
use bulkhead_proto::v1beta1::function_runner_service_server as v1beta1;
use tokio::sync::{oneshot, watch};
use tokio::task::JoinHandle;
use tokio_stream::StreamExt;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;
use tower::util::{MapFutureLayer, MapResponseLayer};

use crate::closable::Closable;
use crate::goaway::{WithGoAway, drain_begins};
use crate::listener::Listener;
use crate::service::{Named, Service};
use crate::tls::Certificates;
use crate::{ServerOptions, monitoring};

/// Calls at once on one connection; a client queues the rest. Crossplane uses a single connection,
/// so this is well above what one tenant can have waiting.
const MAX_STREAMS: u32 = 8192;
/// Wide enough that a request arrives in one go, and not a window update at a time.
const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = 16 << 20;
/// A connection holds a frame that is arriving outside the memory budget.
const MAX_FRAME: u32 = 64 << 10;
/// For health checks and reflection, whose requests hold a name and are outside the budget too.
const MAX_OTHER_REQUEST: usize = 4 << 10;

/// How long a server that stops waits for calls that crossed its GOAWAY, if clients stay connected.
const DRAIN_GRACE: Duration = Duration::from_secs(1);

/// The names that health checks may ask for. The empty one stands for the server.
const SERVICES: [&str; 3] = ["", v1::SERVICE_NAME, v1beta1::SERVICE_NAME];

/// A port that is being served.
pub struct Grpc {
    /// Ends by itself only if serving fails.
    pub task: JoinHandle<Result<(), tonic::transport::Error>>,
    health: HealthReporter,
    /// Each connection holds a receiver.
    is_draining: watch::Sender<bool>,
    /// Each call holds a receiver, from its headers until its response is made.
    calls: watch::Sender<()>,
    shut_down: oneshot::Sender<()>,
}

impl Grpc {
    /// Takes calls at once, but reports that it is not serving until [`Grpc::report_serving`].
    pub async fn start(
        service: Service,
        listener: Listener,
        certificates: Option<Certificates>,
        options: &ServerOptions,
    ) -> anyhow::Result<Self> {
        let (health, health_service) = tonic_health::server::health_reporter();
        report(&health, ServingStatus::NotServing).await;
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(bulkhead_proto::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let service = Arc::new(service);
        let routes = Routes::new(Named::<false>(service.clone()))
            .add_service(Named::<true>(service))
            .add_service(health_service.max_decoding_message_size(MAX_OTHER_REQUEST))
            .add_service(reflection().build_v1()?.max_decoding_message_size(MAX_OTHER_REQUEST))
            .add_service(
                reflection().build_v1alpha()?.max_decoding_message_size(MAX_OTHER_REQUEST),
            );

        let is_draining = watch::Sender::new(false);
        let max_age = Some(options.max_connection_age).filter(|age| !age.is_zero());
        let drain = is_draining.clone();
        let connections = listener
            .connections(certificates, drain_begins(is_draining.subscribe()))
            .map(move |connection| WithGoAway::new(connection, max_age, drain.subscribe()))
            .map(|connection| anyhow::Ok(Closable::new(connection)))
            // tonic would take the end of the stream for the signal to shut down.
            .chain(tokio_stream::pending());

        let (shut_down, signal) = oneshot::channel();
        let calls = watch::Sender::new(());
        let counted = calls.clone();
        let server = transport()
            .layer(MapFutureLayer::new(move |call| {
                let receiver = counted.subscribe();
                async move {
                    let _receiver = receiver;
                    call.await
                }
            }))
            .layer(MapResponseLayer::new(monitoring::count_error))
            .add_routes(routes)
            .serve_with_incoming_shutdown(connections, async { _ = signal.await });
        Ok(Self { task: tokio::spawn(server), health, is_draining, calls, shut_down })
    }

    pub fn report_serving(&self) -> impl Future<Output = ()> + use<> {
        let health = self.health.clone();
        async move { report(&health, ServingStatus::Serving).await }
    }

    /// Takes no more connections, asks each client to leave, and lets the calls under way finish.
    pub async fn drain(mut self) -> anyhow::Result<()> {
        report(&self.health, ServingStatus::NotServing).await;
        for name in SERVICES {
            // Ends the watches, which would hold the drain up.
            self.health.clear_service_status(name).await;
        }
        self.is_draining.send_replace(true);
        // h2's own shutdown ends the connections that are left. It is safe once they have no call.
        let idle = async {
            tokio::time::sleep(DRAIN_GRACE).await;
            self.calls.closed().await;
        };
        tokio::select! {
            () = self.is_draining.closed() => {}
            () = idle => {}
        }
        drop(self.shut_down);
        Ok(self.task.await??)
    }
}

fn transport() -> Server {
    Server::builder()
        .max_concurrent_streams(MAX_STREAMS)
        // A reconcile that times out cancels many calls at once, which is no attack.
        .http2_max_pending_accept_reset_streams(Some(MAX_STREAMS as usize))
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(MAX_FRAME)
}

async fn report(health: &HealthReporter, status: ServingStatus) {
    for name in SERVICES {
        health.set_service_status(name, status).await;
    }
}
