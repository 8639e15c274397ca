//! The step's input.

use std::collections::BTreeMap;

use bulkhead_sdk::{Error, ObjectMeta, Result};
use serde::Deserialize;

use crate::duration;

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
    cel_health_check_customization: Option<BTreeMap<String, Option<String>>>,
    cel_health_check_customization_from: Option<String>,
}

impl Input {
    /// The TTL in nanoseconds, if one is set; an error if the input cannot be followed.
    pub fn into_ttl(self) -> Result<Option<i64>> {
        if self.cel_health_check_customization.is_some_and(|checks| !checks.is_empty()) {
            return Err(unsupported_cel().at("/celHealthCheckCustomization"));
        }
        if self.cel_health_check_customization_from.is_some_and(|path| !path.is_empty()) {
            return Err(unsupported_cel().at("/celHealthCheckCustomizationFrom"));
        }
        let Some(ttl) = self.ttl.filter(|ttl| !ttl.is_empty()) else { return Ok(None) };
        duration::nanoseconds(&ttl).map(Some).ok_or_else(|| {
            Error::new(format!(
                "{ttl:?} is not a duration; write one such as \"90s\" or \"1h30m\", \
                 in the units ns, us, ms, s, m and h"
            ))
            .at("/ttl")
        })
    }
}

fn unsupported_cel() -> Error {
    Error::new(
        "CEL health checks are not supported; remove the field, \
         or run this step with function-auto-ready",
    )
}
