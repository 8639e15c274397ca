//! The admission webhook's socket, which `bulkhead-webhook` answers on.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context as _;
use bulkhead_shares::{MemoryBudget, Scheduler, Tenant};
use bulkhead_webhook::Webhook;
use tokio::runtime::Handle;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinHandle;
use tokio_stream::StreamExt;

use super::DRAIN_LIMIT;
use super::listener::{Listener, Network};
use super::tls::{Certificates, Clients};
use crate::function::{Checks, Function};

pub struct Settings {
    pub address: String,
    pub certs_dir: PathBuf,
    /// Whether a client needs a certificate that the directory's ca.crt has signed.
    pub verifies_clients: bool,
    pub function_names: Vec<String>,
}

/// A webhook that is being served.
pub struct Running {
    webhook: Arc<Webhook<Checks>>,
    accepting: JoinHandle<()>,
}

/// Serves the webhook alone, until SIGTERM or SIGINT.
pub async fn serve(
    settings: Settings,
    function: Function,
    memory: MemoryBudget,
) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let (scheduler, function) = (super::scheduler(&function, memory), Arc::new(function));
    let running = start(settings, function.clone(), scheduler, &Handle::current()).await?;
    let warm_up = async {
        function.warm_up().await?;
        tracing::info!("ready");
        std::future::pending().await
    };
    tokio::select! {
        failed = warm_up => return failed,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    running.drain().await;
    Ok(())
}

/// Listens, and serves on the workers: reviews are large, and must not hold calls up.
pub async fn start(
    settings: Settings,
    function: Arc<Function>,
    scheduler: Scheduler,
    workers: &Handle,
) -> anyhow::Result<Running> {
    let clients = Clients { are_verified: settings.verifies_clients, protocol: b"http/1.1" };
    let certificates = Certificates::load_for(settings.certs_dir, clients)?;
    let listener = Listener::bind(Network::Tcp, &settings.address).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", settings.address))?;
    tracing::info!(address = listener.address()?, "webhook listening");

    let checks = Checks { function, tenant: Tenant::CLUSTER.into(), scheduler: Some(scheduler) };
    let webhook = Webhook::new(Arc::new(checks), settings.function_names);
    let serving = webhook.clone();
    let accepting = workers.spawn(async move {
        let mut connections = listener.connections(Some(certificates));
        while let Some(Ok(connection)) = connections.next().await {
            serving.serve(connection);
        }
    });
    Ok(Running { webhook, accepting })
}

impl Running {
    /// Takes no more connections, and lets the reviews under way finish.
    pub async fn drain(self) {
        self.accepting.abort();
        _ = self.accepting.await;
        _ = tokio::time::timeout(DRAIN_LIMIT, self.webhook.drain()).await;
    }
}
