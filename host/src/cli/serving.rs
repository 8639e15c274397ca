//! What `serve` and `webhook` share: the memory budget, and the log.

use bulkhead_function::FunctionOptions;
use bulkhead_sandbox::parse_size;
use bulkhead_shares::MemoryBudget;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct BudgetFlag {
    /// Memory for the whole server [default: its container's limit; with none, 3Gi or half of the machine]
    #[arg(long, value_name = "SIZE", value_parser = parse_budget)]
    memory_budget: Option<MemoryBudget>,
}

impl BudgetFlag {
    /// Gives the budget, and lowers the limits that it has no room for.
    pub fn apply(self, options: &mut FunctionOptions) -> MemoryBudget {
        let memory = self.memory_budget.unwrap_or_else(MemoryBudget::of_process);
        let compiler = &mut options.sandbox.compiler;
        let downloads = &mut options.pulls.cache;
        compiler.memory = compiler.memory.min(memory.compiler());
        downloads.cache_memory_limit.0 = downloads.cache_memory_limit.0.min(memory.cache());
        options.sandbox.cache_limit = Some(memory.cache());
        memory
    }
}

fn parse_budget(text: &str) -> Result<MemoryBudget, String> {
    match parse_size(text)? {
        bytes @ MemoryBudget::LEAST_BYTES.. => Ok(MemoryBudget::new(bytes)),
        _ => Err(format!("use at least {}Mi", MemoryBudget::LEAST_BYTES >> 20)),
    }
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
