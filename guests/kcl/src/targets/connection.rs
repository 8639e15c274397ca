//! `CompositeConnectionDetails`. Its warnings name keys, and never a value.

use std::collections::BTreeMap;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use bulkhead_kcl_lang::value::Value;
use bulkhead_sdk::{Composite, Step};

use super::some_of;
use crate::data::{self, as_str};

const GO_BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

const DROPPED: &str = "BulkheadConnectionDetailsDropped";

#[derive(Default)]
pub struct Details(BTreeMap<String, Vec<u8>>);

impl Details {
    pub fn read(&mut self, step: &Step, data: Option<Value>) {
        let data = match data {
            Some(Value::Dict(data)) => data,
            None | Some(Value::None) => return,
            Some(other) => {
                let found = other.type_name();
                return step
                    .warn(DROPPED, format!("the connection details are a {found}; use a dict"));
            }
        };
        let others = data::members(data).filter(|(_, value)| as_str(Some(*value)).is_none());
        let others: Vec<_> =
            others.map(|(key, it)| format!("{key} ({})", it.type_name())).collect();
        if !others.is_empty() {
            let message = format!(
                "all of an item's connection details are dropped, because some are not strings: {}; \
                 use base64.encode(str(value)), and Undefined for one that is not known yet",
                some_of(&others)
            );
            return step.warn(DROPPED, message);
        }

        let mut corrupted = Vec::new();
        for (key, value) in data::members(data) {
            let decoded = decode(as_str(Some(value)).unwrap_or_default());
            corrupted.extend(decoded.is_err().then_some(key));
            self.0.insert(key.to_owned(), decoded.unwrap_or_else(|start| start));
        }
        if !corrupted.is_empty() {
            let message = format!(
                "connection details that are not base64 are published corrupted: {}; use \
                 base64.encode(value)",
                some_of(&corrupted)
            );
            step.warn("BulkheadConnectionDetailCorrupted", message);
        }
    }

    pub fn apply(self, step: &Step) {
        if !self.0.is_empty() {
            let composite = step.desired(Composite);
            let mut all = BTreeMap::from_iter(composite.connection_details());
            all.extend(self.0);
            composite.set_connection_details(&Vec::from_iter(all));
        }
    }
}

/// Go skips line ends. On an error it gives the groups of four that came before.
fn decode(text: &str) -> Result<Vec<u8>, Vec<u8>> {
    let text = text.replace(['\r', '\n'], "");
    GO_BASE64.decode(&text).map_err(|_| {
        let mut start = Vec::new();
        for group in text.as_bytes().chunks(4) {
            let Ok(bytes) = GO_BASE64.decode(group) else { break };
            start.extend(bytes);
            if group.ends_with(b"=") {
                break;
            }
        }
        start
    })
}
