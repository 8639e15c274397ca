//! The `bulkhead` binary.

use bulkhead_sandbox::compiler::ReportingAllocator;
use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: ReportingAllocator<MiMalloc> = ReportingAllocator(MiMalloc);

fn main() -> std::process::ExitCode {
    bulkhead::cli::main()
}
