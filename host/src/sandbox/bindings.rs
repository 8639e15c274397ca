//! The generated side of `wit/`.

mod generated {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "checked-function",
        imports: { "bulkhead:guest/sources.fetch": async | trappable, default: trappable },
        exports: { default: async },
        with: {
            "bulkhead:guest/documents.document": bulkhead_proto::Document,
            "bulkhead:guest/sources.source": crate::sandbox::sources::Source,
        },
    });
}

pub use generated::bulkhead::guest::*;
pub use generated::exports::bulkhead::guest::checker;

/// Exports are looked up by name, since `prepare` and `check` are optional.
pub const CHECKER: &str = "bulkhead:guest/checker@1.0.0";
pub const PREPARER: &str = "bulkhead:guest/preparer@1.0.0";
pub const RUNNER: &str = "bulkhead:guest/runner@1.0.0";
