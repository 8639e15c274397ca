//! What the commands need from the sandbox.

use std::path::{Path, PathBuf};

/// The guest that evaluates a `when` condition, which it finds in its config's `data.expression`.
/// It answers with one result, whose message is `true` or `false`.
pub const CONDITION_IMAGE: &str = "builtins/when";

/// Runs the functions that are given as images.
pub trait Runner {
    /// Runs a function once. A trap or a limit is a run that did not succeed.
    fn run(&self, call: Invocation<'_>) -> impl Future<Output = Result<Ran, Unavailable>>;

    /// A program that has these commands under `fn`. With one, files are put in place by a process
    /// of their own, which goes on if this one is killed.
    fn program(&self) -> Option<PathBuf> {
        None
    }
}

/// One run of a function.
#[derive(Debug)]
pub struct Invocation<'a> {
    /// With its prefix and its tag, which may be a version constraint. An `oci://` reference and a
    /// path that ends in `.wasm` are as the user wrote them. If it is empty, the config decides.
    pub image: &'a str,
    /// A `ResourceList`, in YAML.
    pub input: String,
    /// What relative paths start from: the folder of the package.
    pub folder: &'a Path,
    /// Whether the user lets the function have remote sources fetched.
    pub allow_network: bool,
    /// The variables that the user gave it.
    pub env: &'a [(String, String)],
}

/// What a function did.
#[derive(Debug, Default)]
pub struct Ran {
    /// A `ResourceList`, in YAML. After a failure it may be empty.
    pub output: String,
    /// What it printed, and why it failed.
    pub stderr: String,
    /// Whether its changes count.
    pub succeeded: bool,
    /// The release that a version constraint chose.
    pub tag: Option<String>,
}

/// Why a function did not start.
#[derive(Debug)]
pub enum Unavailable {
    /// No guest stands in for the image.
    Unknown {
        /// The names of the images that have one.
        built_in: Vec<String>,
    },
    /// Its guest could not be pulled or compiled.
    Failed(String),
}
