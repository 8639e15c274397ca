//! The gRPC port: its services, and how it stops.

use std::sync::Arc;
use std::time::Duration;

use bulkhead_proto::v1::function_runner_service_server as v1;
use bulkhead_proto::v1beta1::function_runner_service_server as v1beta1;
use tokio::sync::watch;
use tokio_stream::StreamExt;
use tonic::service::Routes;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::ServerOptions;
use crate::connection::{self, Phase};
use crate::listener::Listener;
use crate::router::Router;
use crate::service::Service;
use crate::tls::Certificates;

/// For health checks and reflection, whose requests hold a name and are outside the memory budget.
const MAX_OTHER_REQUEST: usize = 4 << 10;

/// How long a server that stops waits for calls that crossed its GOAWAY, if clients stay connected.
const DRAIN_GRACE: Duration = Duration::from_secs(1);

/// The names that health checks may ask for. The empty one stands for the server.
const SERVICES: [&str; 3] = ["", v1::SERVICE_NAME, v1beta1::SERVICE_NAME];

/// A port that is being served.
pub struct Grpc {
    health: HealthReporter,
    /// Each open connection holds a receiver.
    phase: watch::Sender<Phase>,
    router: Arc<Router>,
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
        let others = Routes::new(health_service.max_decoding_message_size(MAX_OTHER_REQUEST))
            .add_service(reflection().build_v1()?.max_decoding_message_size(MAX_OTHER_REQUEST))
            .add_service(
                reflection().build_v1alpha()?.max_decoding_message_size(MAX_OTHER_REQUEST),
            );

        let router = Arc::new(Router { service, others, calls: watch::Sender::new(()) });

        let phase = watch::Sender::new(Phase::Serving);
        let max_age = Some(options.max_connection_age).filter(|age| !age.is_zero());
        let mut sockets =
            listener.connections(certificates, Phase::Draining.begins(phase.subscribe()));
        let grpc = Self { health, phase: phase.clone(), router: router.clone() };
        tokio::spawn(async move {
            while let Some(socket) = sockets.next().await {
                tokio::spawn(connection::serve(socket, router.clone(), max_age, phase.subscribe()));
            }
        });
        Ok(grpc)
    }

    pub fn report_serving(&self) -> impl Future<Output = ()> + use<> {
        let health = self.health.clone();
        async move { report(&health, ServingStatus::Serving).await }
    }

    /// Takes no more connections, asks each client to leave, and lets the calls under way finish.
    pub async fn drain(mut self) {
        report(&self.health, ServingStatus::NotServing).await;
        for name in SERVICES {
            // Ends the watches, which would hold the drain up.
            self.health.clear_service_status(name).await;
        }
        self.phase.send_replace(Phase::Draining);
        // h2's own shutdown is safe once no call is left.
        let idle = async {
            tokio::time::sleep(DRAIN_GRACE).await;
            self.router.calls.closed().await;
        };
        tokio::select! {
            () = self.phase.closed() => {}
            () = idle => {}
        }
        self.phase.send_replace(Phase::Closing);
        self.phase.closed().await;
    }
}

async fn report(health: &HealthReporter, status: ServingStatus) {
    for name in SERVICES {
        health.set_service_status(name, status).await;
    }
}
