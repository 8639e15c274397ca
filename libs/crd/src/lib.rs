//! Keeps the CRDs in `package/input` in step with the types that decode the inputs.
//!
//! A guest has this crate as a dev-dependency, and one test beside its input's type:
//!
//! ```no_run
//! # #[derive(serde::Deserialize)] struct Input {}
//! bulkhead_crd::check::<Input>("shapes.fn.example.org/v1", "Square", "Composes a square.");
//! ```
//!
//! `make crds` runs those tests with [`UPDATE`] set, and they then write the files.

mod describe;
mod trace;

use std::path::Path;
use std::{env, fs};

use serde::Deserialize;
use serde_json::{Value, json};

pub use self::trace::schema_of;

/// The environment variable that has [`check`] write a CRD in place of comparing it.
pub const UPDATE: &str = "BULKHEAD_UPDATE_CRDS";

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../package/input");
const HEADER: &str = "# Generated from the Rust types by `make crds`.\n";

/// An input that has all of its own fields under `spec`.
#[derive(Deserialize)]
pub struct WithSpec<T> {
    #[serde(rename = "spec")]
    _spec: T,
}

/// Panics unless the package has the CRD that `T` gives.
pub fn check<T: Deserialize<'static>>(api_version: &str, kind: &str, description: &str) {
    let (group, version) = api_version.split_once('/').expect("an apiVersion is GROUP/VERSION");
    let mut schema = schema_of::<T>();
    // Kubernetes lets a CRD say no more than this about these three.
    let envelope = [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")];
    let fields = schema["properties"].as_object_mut().expect("an input is an object");
    fields.retain(|name, _| envelope.iter().all(|(other, _)| name != other));
    describe::describe(&mut schema, group);
    schema["description"] = description.into();
    for (name, of_type) in envelope {
        schema["properties"][name] = json!({ "type": of_type });
    }

    let singular = kind.to_lowercase();
    let plural = format!("{}s", singular.trim_end_matches('s'));
    let crd: Value = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("{plural}.{group}") },
        "spec": {
            "group": group,
            "names": {
                "categories": ["crossplane"],
                "kind": kind,
                "listKind": format!("{kind}List"),
                "plural": plural,
                "singular": singular,
            },
            "scope": "Namespaced",
            "versions": [{
                "name": version,
                "schema": { "openAPIV3Schema": schema },
                "served": true,
                "storage": true,
            }],
        },
    });

    let text = HEADER.to_owned() + &bulkhead_yaml::to_string(&crd).expect("a schema is plain data");
    let name = format!("{group}_{plural}.yaml");
    let path = Path::new(FOLDER).join(&name);
    if env::var_os(UPDATE).is_some() {
        return fs::write(path, text).expect("package/input is writable");
    }
    let is_current = fs::read_to_string(path).is_ok_and(|saved| saved.lines().eq(text.lines()));
    assert!(is_current, "package/input/{name} does not match the Rust types; run `make crds`");
}
