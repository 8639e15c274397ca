//! The step's input.

use std::collections::BTreeMap;

use bulkhead_sdk::{ObjectMeta, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Input {
    #[serde(rename = "apiVersion")]
    _api_version: Option<String>,
    #[serde(rename = "kind")]
    _kind: Option<String>,
    #[serde(rename = "metadata")]
    _metadata: Option<ObjectMeta>,
    ttl: Option<String>,
    pub cel_health_check_customization: Option<BTreeMap<String, Option<String>>>,
    pub cel_health_check_customization_from: Option<String>,
}

impl Input {
    /// The TTL in nanoseconds, if one is set.
    pub fn ttl(&self) -> Result<Option<i64>> {
        bulkhead_input::ttl(self.ttl.as_deref(), "/ttl")
    }
}

#[test]
fn the_crd_is_current() {
    let description = "Marks composed resources as ready.";
    bulkhead_crd::check::<Input>("autoready.fn.crossplane.io/v1beta1", "Input", description);
}
