//! Builds the test guests, and makes requests for them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use bulkhead::function::{Answer, Function, Pulling, Settings};
use bulkhead::sandbox::{self, Ceilings, Compiler};
use bulkhead_proto::Document;
use bulkhead_proto::v1::{self, RunFunctionRequest};
use bytes::Bytes;
use serde_json::{Value, json};

pub const HOSTILE: &str = "bulkhead_hostile_guest.wasm";
pub const MIRROR: &str = "bulkhead_mirror_guest.wasm";

/// Where `build.rs` builds the built-in guests, so that their dependencies are built once.
pub static GUEST_DIR: LazyLock<PathBuf> = LazyLock::new(|| {
    let target_dir = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("guests");
    let built = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--profile=guest", "--target=wasm32-wasip2"])
        .args(["--package=bulkhead-hostile-guest", "--package=bulkhead-mirror-guest"])
        .arg("--target-dir")
        .arg(&target_dir)
        .status();
    assert!(built.unwrap().success(), "the test guests did not build");
    target_dir.join("wasm32-wasip2/guest")
});

/// A Function with little fuel and memory, so that a guest meets its limits soon.
pub fn function() -> Function {
    function_with(|_| ())
}

pub fn function_with(change: impl FnOnce(&mut Settings)) -> Function {
    let mut settings = Settings {
        sandbox: sandbox::Settings {
            stack_limit: 1 << 20,
            cache_dir: Some(env!("CARGO_TARGET_TMPDIR").into()),
            source_dirs: Vec::new(),
            compiler: Compiler {
                program: env!("CARGO_BIN_EXE_bulkhead").into(),
                timeout: Duration::from_secs(300),
                memory: 2 << 30,
            },
            cache_limit: None,
        },
        ceilings: Ceilings {
            fuel: Some(400_000_000),
            memory: Some(32 << 20),
            timeout: Duration::from_secs(120),
            output: 4 << 20,
            log: 64 << 10,
        },
        ttl: Duration::from_secs(60),
        default_guest: "auto-ready".into(),
        guest_dir: Some(GUEST_DIR.clone()),
        guest_env: Vec::new(),
        feature_gates: Vec::new(),
        mappings: Vec::new(),
        pulling: Pulling::default(),
        preload: Vec::new(),
        policy: None,
    };
    change(&mut settings);
    Function::new(settings).unwrap()
}

/// An input of `kind: Guest`.
pub fn guest(source: &str, input: Value) -> Value {
    json!({"kind": "Guest", "spec": {"source": source, "input": input}})
}

/// A request in which an earlier step has composed `earlier`, and left it in the context too.
pub fn request(input: Value) -> RunFunctionRequest {
    RunFunctionRequest {
        meta: Some(v1::RequestMeta { tag: "tag".into(), ..Default::default() }),
        observed: Some(v1::State {
            composite: Some(resource(json!({"apiVersion": "example.org/v1", "kind": "App"}))),
            ..Default::default()
        }),
        desired: Some(v1::State {
            resources: [("earlier".into(), resource(json!({"kind": "Earlier"})))].into(),
            ..Default::default()
        }),
        context: object(json!({"earlier": 1})),
        input: object(input),
        ..Default::default()
    }
}

pub async fn run(function: &Function, input: Value) -> Answer {
    function.run(request(input)).await
}

pub fn resource(body: Value) -> v1::Resource {
    v1::Resource { resource: object(body), ..Default::default() }
}

pub fn object(value: Value) -> Option<Bytes> {
    Some(Document::encode(&value).unwrap().to_struct().unwrap())
}

pub fn value(object: &Option<Bytes>) -> Value {
    Document::from_struct(object.clone().unwrap_or_default()).to_value().unwrap()
}

/// The message of the Fatal result, which must be there.
#[track_caller]
pub fn fatal(answer: &Answer) -> &str {
    &answer.response.fatal().expect("a Fatal result").message
}

/// The output of a run, which must have succeeded.
#[track_caller]
pub fn output(answer: &Answer) -> Value {
    assert_eq!(answer.response.fatal(), None);
    value(&answer.response.output)
}

#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{message:?} does not mention {part:?}");
    }
}
