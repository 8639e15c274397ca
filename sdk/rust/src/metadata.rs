use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

/// The `metadata` that an input may carry, as any Kubernetes object does.
///
/// But for its annotations it means nothing to a step, so it is only checked.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[expect(dead_code, reason = "the fields are decoded to check them")]
pub struct ObjectMeta {
    name: Option<String>,
    generate_name: Option<String>,
    namespace: Option<String>,
    self_link: Option<String>,
    uid: Option<String>,
    resource_version: Option<String>,
    generation: Option<i64>,
    creation_timestamp: Option<String>,
    deletion_timestamp: Option<String>,
    deletion_grace_period_seconds: Option<i64>,
    labels: Option<BTreeMap<String, Option<String>>>,
    annotations: Option<BTreeMap<String, Option<String>>>,
    owner_references: Option<Vec<IgnoredAny>>,
    finalizers: Option<Vec<String>>,
    managed_fields: Option<Vec<IgnoredAny>>,
}

impl ObjectMeta {
    /// The value of an annotation.
    pub fn annotation(&self, name: &str) -> Option<&str> {
        self.annotations.as_ref()?.get(name)?.as_deref()
    }
}
