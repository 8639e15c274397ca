//! The CRDs of the host's own kinds, and how types become schemas.
//!
//! The host reads its kinds straight from the wire, so they have no types there. An end-to-end test
//! checks that each CRD has the fields that the server accepts.
#![expect(dead_code, reason = "the types are only traced")]

use std::collections::BTreeMap;

use bulkhead_crd::{WithSpec, check, schema_of};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

const API_VERSION: &str = "bulkhead.fn.crossplane.io/v1alpha1";
const CHAIN: &str = "Runs several inputs, in order, in one call.";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Guest {
    source: String,
    input: Value,
    limits: Limits,
    pull_credentials: String,
}

/// An amount is a number, or a string with a unit.
#[derive(Deserialize)]
struct Limits {
    fuel: Value,
    memory: Value,
    timeout: String,
}

#[derive(Deserialize)]
struct Chain {
    steps: Vec<Value>,
}

#[test]
fn the_crd_is_current() {
    check::<WithSpec<Guest>>(API_VERSION, "Guest", "Runs a WebAssembly component in the sandbox.");
    check::<WithSpec<Chain>>(API_VERSION, "Chain", CHAIN);
}

#[test]
fn a_schema_follows_the_decoder() {
    #[derive(Deserialize)]
    enum Mode {
        Single,
        Multiple,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Sample {
        max_match: Option<u16>,
        modes: Vec<Mode>,
        switches: BTreeMap<String, bool>,
        #[serde(rename = "base")]
        raw: Box<RawValue>,
    }
    let properties = json!({
        "maxMatch": { "type": "integer" },
        "modes": { "type": "array", "items": { "type": "string", "enum": ["Single", "Multiple"] } },
        "switches": { "type": "object", "additionalProperties": { "type": "boolean" } },
        "base": { "x-kubernetes-preserve-unknown-fields": true },
    });
    assert_eq!(schema_of::<Sample>(), json!({ "type": "object", "properties": properties }));
}

#[test]
#[should_panic(expected = "run `make crds`")]
fn a_stale_crd_is_noticed() {
    check::<WithSpec<Limits>>(API_VERSION, "Chain", CHAIN);
}
