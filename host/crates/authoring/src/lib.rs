//! `bulkhead guest`: from an empty folder to a published guest. Nothing here needs wasmtime.
//!
//! - [`new`] writes a `project` from the templates and SDKs that `scaffold` embeds.
//! - [`build`] runs a language's `toolchain`, and adds the input's schema to the `component`.
//! - [`test_krm`] runs a KRM function's cases. [`bulkhead_compose::cases`] runs all others.
//! - [`inspect`], [`push`] and [`pull`] take a component from a project, a file or a registry.

mod build;
mod component;
mod fingerprint;
mod function_repository;
mod inspect;
mod krm_cases;
mod on_demand;
mod progress;
mod project;
pub mod python_guest;
pub mod python_layer;
mod python_snapshot;
mod scaffold;
mod static_link;
mod toolchain;
mod tools;
mod transfer;
pub mod venv;

pub use build::{BuildArgs, build};
pub use fingerprint::Fingerprint;
pub use inspect::{InspectArgs, inspect};
pub use krm_cases::{KrmRan, test_krm};
pub use on_demand::build_on_demand;
pub use project::{Language, Project, World};
pub use scaffold::{NewArgs, new};
pub use tools::{Tools, lock};
pub use transfer::{PullArgs, PushArgs, pull, push};
