//! The annotations that speak to the function.

use bulkhead_kcl_lang::value::{Dict, Value};
use bulkhead_sdk::{Error, Readiness, Result, Step, bail, pointer};

use super::desired_body;
use crate::data::{self, Json, as_dict};

pub const NAME: &str = "krm.kcl.dev/composition-resource-name";
pub const READY: &str = "krm.kcl.dev/ready";
pub const CROSSPLANE_NAME: &str = "crossplane.io/composition-resource-name";

/// The value of one of a resource's annotations.
pub fn get<'a>(body: &Dict<'a>, key: &str) -> Option<Value<'a>> {
    let metadata = as_dict(body.get("metadata"))?;
    as_dict(metadata.get("annotations"))?.get(key)
}

/// The resource without an annotation. The others' nulls become empty strings.
pub fn remove<'a>(body: &Dict<'a>, key: &str) -> Dict<'a> {
    let Some(metadata) = as_dict(body.get("metadata")) else { return body.clone() };
    let Some(annotations) = as_dict(metadata.get("annotations")) else { return body.clone() };
    let kept = annotations.iter().filter(|entry| entry.key != key).map(|entry| {
        if entry.value.is_nullish() { entry.with_value(Value::string("")) } else { entry }
    });
    let annotations = Value::Dict(Dict::new(kept.collect()));
    let metadata = Value::Dict(data::with(&metadata, "annotations", Some(annotations)));
    data::with(body, "metadata", Some(metadata))
}

/// What a value of [`READY`] says.
pub fn readiness(value: &Value) -> Result<Readiness> {
    Ok(match (value.as_str(), value) {
        (Some("True"), _) | (_, Value::Bool(true)) => Readiness::Ready,
        (Some("False"), _) | (_, Value::Bool(false)) => Readiness::NotReady,
        (Some("Unspecified"), _) => Readiness::Unspecified,
        _ => bail!(
            "the annotation {READY} must be a boolean, \"True\", \"False\" or \"Unspecified\""
        ),
    })
}

/// Acts on [`READY`] in every desired resource, be it an earlier step's.
pub fn take_readiness_of_all(step: &Step) -> Result<()> {
    let at = pointer::from_keys(["metadata", "annotations", READY]);
    for name in step.desired_names() {
        if step.desired(&name).body().and_then(|body| body.part(&at)).is_some() {
            take_readiness(step, &name)
                .map_err(|error| Error::new(format!("resource {name:?}: {}", error.message())))?;
        }
    }
    Ok(())
}

fn take_readiness(step: &Step, name: &str) -> Result<()> {
    let mut body = Json::Object(desired_body(step, name)?);
    let Json::Object(annotations) = &mut body["metadata"]["annotations"] else { return Ok(()) };
    annotations.values_mut().filter(|value| value.is_null()).for_each(|value| *value = "".into());
    let said = annotations.remove(READY).unwrap_or_default();
    let said = said.as_bool().map_or(Value::string(said.as_str().unwrap_or_default()), Value::Bool);
    step.desired(name).set_readiness(readiness(&said)?);
    step.desired(name).set_body(&body)
}
