//! Gives the evaluator the stack that its nesting limit assumes. The linker's default is 1 MiB.

/// The part of the stack that lives in the guest's memory. Only pages that are used cost anything.
const STACK_BYTES: u32 = 16 << 20;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg-cdylib=-zstack-size={STACK_BYTES}");
    }
}
