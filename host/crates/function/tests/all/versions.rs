//! A guest runs whichever 1.x of the WIT it was built on, or is told that it needs a newer host.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use bulkhead_compose::validate::{Checker, Request};
use bulkhead_function::{Checks, Function, KrmFunctions};
use bulkhead_kpt::{Invocation, Runner};
use memchr::memmem;
use serde_json::json;
use tempfile::TempDir;

use crate::support::*;

const VERSIONS: [&str; 3] = ["@1.0.0", "@1.0.1", "@1.9.0"];

/// A folder with the frozen guest, in whose names each text is replaced by one of the same length.
fn renamed(replacements: &[(&str, &str)]) -> TempDir {
    let mut wasm = fs::read(GUEST_DIR.join(FROZEN)).unwrap();
    for (old, new) in replacements {
        let places: Vec<_> = memmem::find_iter(&wasm, old).collect();
        assert!(!places.is_empty(), "{old}");
        for at in places {
            wasm[at..at + old.len()].copy_from_slice(new.as_bytes());
        }
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(FROZEN), wasm).unwrap();
    folder
}

fn function_in(folder: &Path) -> Function {
    function_with(|options| options.guest_dir = Some(folder.into()))
}

#[tokio::test]
async fn any_version_prepares_runs_and_checks_a_step() {
    for version in VERSIONS {
        let folder = renamed(&[("@1.0.0", version)]);
        let function = function_in(folder.path());
        let answer = run(&function, guest(FROZEN, json!({"a": 1}))).await;
        assert_eq!(output(&answer), json!({"prepared": {"a": 1}}), "{version}");
        let composed = &answer.response.desired.unwrap().resources;
        assert_eq!(composed.keys().collect::<Vec<_>>(), ["copy", "earlier"]);
        assert_eq!(value(&composed["copy"].resource)["kind"], "App");

        let trespass = run(&function, guest(FROZEN, json!({"trespass": true}))).await;
        assert_mentions(fatal(&trespass), &["`image`", version, "another world's"]);

        let checks = Checks { function: Arc::new(function), tenant: "a".into(), scheduler: None };
        let step = Request { input: Some(guest(FROZEN, json!({}))), credentials: Vec::new() };
        assert_eq!(checks.check(step).await[0].findings[0].message, "checked on 1.0.0");
    }
}

#[tokio::test]
async fn any_version_runs_as_a_krm_function() {
    let item = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "kept"}});
    let list =
        json!({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [item]});
    for version in VERSIONS {
        let folder = renamed(&[("@1.0.0", version)]);
        let invocation = Invocation {
            image: FROZEN,
            input: list.to_string(),
            folder: folder.path(),
            allow_network: false,
            env: &[],
        };
        let ran = KrmFunctions::new(options()).run(invocation).await.unwrap();
        assert!(ran.succeeded, "{version}: {}", ran.stderr);
        assert_mentions(&ran.output, &["kept", "ran on 1.0.0"]);
    }
}

#[tokio::test]
async fn a_guest_that_needs_what_this_host_lacks_is_told_to_upgrade() {
    let new_function = ("schema-names", "schema-count");
    let new_interface = ("guest/observed", "guest/absorbed");
    for (version, addition) in
        [("@1.9.0", Some(new_function)), ("@1.9.0", Some(new_interface)), ("@2.0.0", None)]
    {
        let replacements: Vec<_> = [("@1.0.0", version)].into_iter().chain(addition).collect();
        let folder = renamed(&replacements);
        let answer = run(&function_in(folder.path()), guest(FROZEN, json!({}))).await;
        assert_mentions(fatal(&answer), &["needs a newer Bulkhead", version, "upgrade"]);
    }
}
