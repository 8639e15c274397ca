//! `bulkhead serve`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context as _;
use bulkhead_shares::MemoryBudget;
use bulkhead_telemetry::{DEFAULT_MAX_TENANTS, Metrics, Traces};
use clap::ArgAction;
use tokio::runtime::Handle;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::guest_flags::{CROSSPLANE_MAX_RESPONSE, GuestFlags};
use crate::function::{self, Function};
use crate::sandbox::parse_size;
use crate::server::{self, Network};

/// The switches also take `=true` and `=false`, as the replaced functions' do.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Args {
    /// Log each run, and what guests print
    #[arg(short, long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1)]
    #[arg(
        require_equals = true,
        default_value_t,
        default_missing_value = "true",
        hide_default_value = true,
        hide_possible_values = true
    )]
    debug: bool,

    /// Serve without TLS; wins over --tls-certs-dir
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1)]
    #[arg(
        require_equals = true,
        default_value_t,
        default_missing_value = "true",
        hide_default_value = true,
        hide_possible_values = true
    )]
    insecure: bool,

    /// The directory of tls.crt, tls.key, and the ca.crt that must have signed clients' certificates
    #[arg(long, value_name = "DIR", env = "TLS_SERVER_CERTS_DIR", alias = "tls-server-certs-dir")]
    tls_certs_dir: Option<PathBuf>,

    /// What to listen on
    #[arg(long, default_value = "tcp")]
    network: Network,

    /// Where to listen: HOST:PORT, :PORT for every interface, or a Unix socket's path
    #[arg(long, default_value = ":9443")]
    address: String,

    /// Where to serve /metrics, /livez and /readyz, or `off` [default: port 8080 of --address's host]
    #[arg(long, value_name = "ADDRESS")]
    metrics_address: Option<String>,

    /// How many tenants get a label of their own in the metrics
    #[arg(long, value_name = "COUNT", default_value_t = DEFAULT_MAX_TENANTS)]
    metrics_tenants: usize,

    /// When a client is asked to connect anew, and so to find new replicas; 0 for never
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = humantime::parse_duration)]
    max_connection_age: Duration,

    /// The largest request, in MiB
    #[arg(long, value_name = "MIB", default_value_t = 4, value_parser = clap::value_parser!(u64).range(1..=2047))]
    max_recv_message_size: u64,

    /// Time for one run of a guest
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = humantime::parse_duration)]
    timeout: Duration,

    /// Memory for the whole server [default: its cgroup's limit, or else the machine's memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_budget)]
    memory_budget: Option<MemoryBudget>,

    /// Guests to pull and compile before the server reports ready
    #[arg(long, value_name = "GUEST", value_delimiter = ',')]
    preload: Vec<String>,

    #[command(flatten)]
    webhook: super::webhook::InsideServe,

    #[command(flatten)]
    guests: GuestFlags,
}

pub fn run(args: Args, workers: &Handle) -> anyhow::Result<()> {
    let webhook = args.webhook.into_settings(args.tls_certs_dir.as_ref())?;
    let certs_dir = match args.insecure {
        true => None,
        false => Some(args.tls_certs_dir.context(
            "no certificates: set --tls-certs-dir or TLS_SERVER_CERTS_DIR, or pass --insecure",
        )?),
    };
    start_logging(args.debug);

    let max_request_bytes = args.max_recv_message_size << 20;
    let output_limit = max_request_bytes.max(CROSSPLANE_MAX_RESPONSE);
    let mut settings = args.guests.into_settings(args.timeout, output_limit);
    settings.preload = args.preload;
    settings.pulling.serving = true;
    let memory = args.memory_budget.unwrap_or_else(MemoryBudget::of_process);
    fit(&mut settings, memory);
    let function = {
        let _workers = workers.enter();
        Function::new(settings)?
    };
    Metrics::global().set_max_tenants(args.metrics_tenants);
    // After the Function, which chooses the TLS provider for every client in the process.
    let _traces = Traces::from_env(workers)?;
    let settings = server::Settings {
        network: args.network,
        address: args.address,
        certs_dir,
        max_request_bytes: max_request_bytes.try_into()?,
        memory,
        metrics_address: args.metrics_address,
        max_connection_age: args.max_connection_age,
        webhook,
    };
    server::serve(function, settings, workers.clone())
}

fn parse_budget(text: &str) -> Result<MemoryBudget, String> {
    match parse_size(text)? {
        bytes @ MemoryBudget::LEAST_BYTES.. => Ok(MemoryBudget::new(bytes)),
        _ => Err(format!("use at least {}Mi", MemoryBudget::LEAST_BYTES >> 20)),
    }
}

/// Lowers the limits that the budget has no room for.
pub fn fit(settings: &mut function::Settings, memory: MemoryBudget) {
    let (compiler, downloads) = (&mut settings.sandbox.compiler, &mut settings.pulling.cache);
    compiler.memory = compiler.memory.min(memory.compiler());
    downloads.cache_memory_limit.0 = downloads.cache_memory_limit.0.min(memory.cache());
    settings.sandbox.cache_limit = Some(memory.cache());
}

/// One JSON object a line on stderr, so that no text of a user's can forge a line.
pub fn start_logging(debug: bool) {
    let level = if debug { Level::DEBUG } else { Level::INFO };
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false);
    tracing_subscriber::registry()
        .with(lines.with_writer(std::io::stderr))
        .with(Targets::new().with_default(Level::WARN).with_target("bulkhead", level))
        .init();
}
