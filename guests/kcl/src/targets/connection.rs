//! `CompositeConnectionDetails`. Its errors name keys, and never a value.

use std::collections::BTreeMap;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use bulkhead_kcl_lang::value::Value;
use bulkhead_sdk::{Composite, Result, Step, bail};

use crate::data;

const GO_BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

#[derive(Default)]
pub struct Details(BTreeMap<String, Vec<u8>>);

impl Details {
    pub fn read(&mut self, data: Option<Value>) -> Result<()> {
        let data = match data {
            Some(Value::Dict(data)) => data,
            None | Some(Value::None) => return Ok(()),
            Some(other) => bail!("data is a {}; make it a dict", other.type_name()),
        };
        // A nullish value is one that is not known yet.
        for (key, value) in data::members(&data).filter(|(_, value)| !value.is_nullish()) {
            let Value::Str(text) = value else {
                bail!(
                    "the connection detail {key:?} has the type {}; use base64.encode(str(value))",
                    value.type_name()
                );
            };
            // Go skips line ends.
            let Ok(bytes) = GO_BASE64.decode(text.replace(['\r', '\n'], "")) else {
                bail!("the connection detail {key:?} is not base64; use base64.encode(value)");
            };
            self.0.insert(key.to_string(), bytes);
        }
        Ok(())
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
