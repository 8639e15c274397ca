//! The step's input, as users write it.

use bulkhead_input::Path;
use bulkhead_sdk::{ObjectMeta, Result};
use serde::Deserialize;

const DEFAULT_OUTPUT: &str = "status.atFunction.cidr";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Parameters {
    #[serde(rename = "apiVersion")]
    _api_version: Option<String>,
    #[serde(rename = "kind")]
    _kind: Option<String>,
    #[serde(rename = "metadata")]
    _metadata: Option<ObjectMeta>,
    ttl: Option<String>,
    output_field: Option<String>,
    pub cidr_func: Option<String>,
    pub cidr_func_field: Option<String>,
    pub prefix: Option<String>,
    pub prefix_field: Option<String>,
    pub multi_prefix: Option<Vec<MultiPrefix>>,
    pub multi_prefix_field: Option<String>,
    pub host_num: Option<i64>,
    pub host_num_field: Option<String>,
    pub new_bits: Option<Vec<i64>>,
    pub new_bits_field: Option<String>,
    pub net_num: Option<i64>,
    pub net_num_field: Option<String>,
    pub net_num_count: Option<i64>,
    pub net_num_count_field: Option<String>,
    pub net_num_items: Option<Vec<Option<String>>>,
    pub net_num_items_field: Option<String>,
    pub offset: Option<i64>,
    pub offset_field: Option<String>,
}

/// One prefix for `multiprefixloop` to split.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct MultiPrefix {
    pub prefix: Option<String>,
    pub new_bits: Option<Vec<i64>>,
    pub offset: Option<i64>,
}

impl Parameters {
    /// The TTL in nanoseconds, if one is set.
    pub fn ttl(&self) -> Result<Option<i64>> {
        bulkhead_input::ttl(self.ttl.as_deref(), "/ttl")
    }

    pub fn output_field(&self) -> &str {
        non_empty(&self.output_field).unwrap_or(DEFAULT_OUTPUT)
    }

    pub fn output_path(&self) -> Result<Path<'_>> {
        let path = Path::parse(self.output_field());
        let writable = path.and_then(|path| path.check_writable().map(|()| path));
        writable.map_err(|error| error.at("/outputField"))
    }
}

/// The original reads an empty text as an absent field.
pub fn non_empty(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

#[test]
fn the_crd_is_current() {
    let description = "Calculates subnets or an address, and writes them to the XR.";
    bulkhead_crd::check::<Parameters>("cidr.fn.crossplane.io/v1beta1", "Parameters", description);
}
