//! The annotations that speak to the function.

use bulkhead_kcl_lang::value::{Arena, Dict, Value};
use bulkhead_sdk::{Error, Readiness, Result, Step, bail, pointer};

use super::desired_body;
use crate::data::{self, Json, as_dict, as_str};

pub const NAME: &str = "krm.kcl.dev/composition-resource-name";
pub const READY: &str = "krm.kcl.dev/ready";
pub const CROSSPLANE_NAME: &str = "crossplane.io/composition-resource-name";

/// A resource's annotations, as Kubernetes' library reads them: if one is neither a string nor
/// null, it finds none.
pub enum Annotations<'a> {
    Missing,
    Strings {
        metadata: &'a Dict<'a>,
        annotations: &'a Dict<'a>,
    },
    /// The key of the first that is no string.
    Unreadable {
        annotations: &'a Dict<'a>,
        culprit: &'a str,
    },
}

impl<'a> Annotations<'a> {
    pub fn of(body: &Dict<'a>) -> Self {
        let Some(metadata) = as_dict(body.get("metadata")) else { return Self::Missing };
        let Some(annotations) = as_dict(metadata.get("annotations")) else { return Self::Missing };
        match data::members(annotations).find(|(_, it)| !matches!(it, Value::Str(_) | Value::None))
        {
            Some((culprit, _)) => Self::Unreadable { annotations, culprit },
            None => Self::Strings { metadata, annotations },
        }
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        let Self::Strings { annotations, .. } = self else { return None };
        annotations.get(key).map(|value| as_str(Some(value)).unwrap_or_default())
    }

    /// The resource without some annotations. The others' nulls become empty strings.
    pub fn remove(&self, arena: &'a Arena, body: &'a Dict<'a>, keys: &[&str]) -> &'a Dict<'a> {
        let Self::Strings { metadata, annotations } = self else { return body };
        let kept = data::members(annotations).filter(|(key, _)| !keys.contains(key));
        let kept = kept.map(|(key, it)| (key, if it.is_nullish() { Value::Str("") } else { it }));
        let annotations = Value::Dict(data::dict(arena, kept));
        let metadata = Value::Dict(data::with(arena, metadata, "annotations", Some(annotations)));
        data::with(arena, body, "metadata", Some(metadata))
    }
}

pub fn readiness(text: &str) -> Result<Readiness> {
    Ok(match text {
        "True" => Readiness::Ready,
        "False" => Readiness::NotReady,
        "Unspecified" => Readiness::Unspecified,
        _ => {
            bail!("the annotation {READY} is {text:?}; use \"True\", \"False\" or \"Unspecified\"")
        }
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
    if !annotations.values().all(|value| value.is_string() || value.is_null()) {
        return Ok(());
    }
    annotations.values_mut().filter(|value| value.is_null()).for_each(|value| *value = "".into());
    let text = annotations.remove(READY).unwrap_or_default();
    step.desired(name).set_readiness(readiness(text.as_str().unwrap_or_default())?);
    step.desired(name).set_body(&body)
}
