//! The input, as it is written.

use bulkhead_sdk::{Error, ObjectMeta, Result};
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
    #[serde(rename = "cacheTTL")]
    cache_ttl: Option<String>,
    pub enable_deletion_sequencing: Option<bool>,
    pub replay_deletion: Option<bool>,
    pub usage_version: Option<String>,
    pub reset_composite_readiness: Option<bool>,
    rules: Option<Vec<Option<Rule>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Rule {
    sequence: Option<Vec<Option<String>>>,
    condition: Option<String>,
    pub create_only: Option<bool>,
    pub delete_only: Option<bool>,
}

impl Input {
    /// The TTL in nanoseconds, if one is set.
    pub fn ttl(&self) -> Result<Option<i64>> {
        bulkhead_input::ttl(self.cache_ttl.as_deref(), "/cacheTTL")
    }

    /// Each rule, with its JSON Pointer.
    pub fn rules(&self) -> impl Iterator<Item = (&Rule, String)> {
        let rules = self.rules.iter().flatten().enumerate();
        rules.filter_map(|(index, rule)| Some((rule.as_ref()?, format!("/rules/{index}"))))
    }

    pub fn orders_deletion(&self, rule: &Rule) -> bool {
        self.enable_deletion_sequencing == Some(true) && rule.create_only != Some(true)
    }
}

impl Rule {
    pub fn sequence(&self) -> impl Iterator<Item = &str> {
        self.sequence.iter().flatten().map(|entry| entry.as_deref().unwrap_or_default())
    }

    pub fn condition(&self) -> Option<&str> {
        self.condition.as_deref().filter(|condition| !condition.is_empty())
    }

    pub fn check_mode(&self) -> Result<()> {
        if self.create_only == Some(true) && self.delete_only == Some(true) {
            return Err(Error::new("createOnly is set too; keep one").at("/deleteOnly"));
        }
        Ok(())
    }
}

#[test]
fn the_crd_is_current() {
    let description = "Orders the creation and deletion of composed resources.";
    bulkhead_crd::check::<Input>("sequencer.fn.crossplane.io/v1beta1", "Input", description);
}
