//! The webhook's socket.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context as _;
use bulkhead_function::{Checks, Function};
use bulkhead_shares::{MemoryBudget, Scheduler, Tenant};
use tokio::runtime::Handle;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinHandle;
use tokio_stream::StreamExt;

use super::Webhook;
use crate::lifecycle::{DRAIN_LIMIT, scheduler, warm_up};
use crate::listener::{Listener, Network};
use crate::tls::{Certificates, Clients};

/// The webhook's flags.
pub struct WebhookOptions {
    /// Where it listens.
    pub address: String,
    /// The directory of its tls.crt and tls.key.
    pub certs_dir: PathBuf,
    /// Whether a client needs a certificate that the directory's ca.crt has signed.
    pub verifies_clients: bool,
    /// The Functions whose steps it checks, besides those with `bulkhead` in their names.
    pub function_names: Vec<String>,
}

/// A webhook that is being served.
pub struct Running {
    webhook: Arc<Webhook<Checks>>,
    accepting: JoinHandle<()>,
}

/// Serves the webhook alone, until SIGTERM or SIGINT.
pub async fn serve(
    options: WebhookOptions,
    function: Function,
    memory: MemoryBudget,
) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let scheduler = scheduler(&function, memory);
    let function = Arc::new(function);
    let running = start(options, function.clone(), scheduler, &Handle::current()).await?;
    let become_ready = async {
        warm_up(function, memory).await?;
        tracing::info!("ready");
        std::future::pending().await
    };
    tokio::select! {
        failed = become_ready => return failed,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    running.drain().await;
    Ok(())
}

/// Listens, and serves on the workers: reviews are large, and must not hold calls up.
pub async fn start(
    options: WebhookOptions,
    function: Arc<Function>,
    scheduler: Scheduler,
    workers: &Handle,
) -> anyhow::Result<Running> {
    let clients = Clients { are_verified: options.verifies_clients, protocol: b"http/1.1" };
    let certificates = Certificates::load_for(options.certs_dir, clients)?;
    let listener = Listener::bind(Network::Tcp, &options.address).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", options.address))?;
    tracing::info!(address = listener.address()?, "webhook listening");

    let checks = Checks { function, tenant: Tenant::CLUSTER.into(), scheduler: Some(scheduler) };
    let webhook = Webhook::new(Arc::new(checks), options.function_names);
    let serving = webhook.clone();
    let accepting = workers.spawn(async move {
        let mut connections = listener.connections(Some(certificates), std::future::pending());
        while let Some(connection) = connections.next().await {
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
