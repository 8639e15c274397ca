//! The catalog's functions, run natively on the SDK's stand-in for the host.

mod apply_replacements;
mod apply_setters;
mod condition;
mod metadata;
mod search_replace;
mod set_namespace;

use bulkhead_sdk::testing::{Package, Transformed};
use bulkhead_sdk::{Value, json};

const LOCAL: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: local
  annotations:
    config.kubernetes.io/local-config: 'true'
";

fn run(image: &str, config: impl ToString, items: &[impl ToString]) -> Transformed {
    let package = Package::new().image(image).config(config);
    let package = items.iter().fold(package, |package, item| package.item(item.to_string()));
    package.run(bulkhead_krm_catalog::run)
}

/// The config that `KEY=VALUE` arguments make.
fn arguments(data: Value) -> Value {
    let metadata = json!({"name": "function-input"});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
}

fn own(kind: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = json!("fn.kpt.dev/v1alpha1");
    fields["kind"] = json!(kind);
    fields
}

fn object(api_version: &str, kind: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = json!(api_version);
    fields["kind"] = json!(kind);
    fields
}

/// The first item of a kind. Some functions sort the items.
#[track_caller]
fn of_kind(done: &Transformed, kind: &str) -> Value {
    done.items().into_iter().find(|item| item["kind"] == kind).expect("no item has that kind")
}

fn fields(done: &Transformed) -> Vec<&str> {
    done.findings()
        .iter()
        .filter_map(|finding| Some(finding.field.as_ref()?.path.as_str()))
        .collect()
}

#[track_caller]
fn assert_fails(done: &Transformed, words: &str) {
    let failure = done.failure().expect("the function should fail");
    assert!(failure.contains(words), "{failure}");
}
