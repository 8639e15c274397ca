//! The `bulkhead` binary.

fn main() -> std::process::ExitCode {
    bulkhead::cli::main()
}
