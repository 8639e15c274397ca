//! Applies the items to the desired state, in the way that the input's `target` names.
//!
//! - `composed` names composed resources, with `annotations`; `patch` sets their fields one by one.
//! - `meta` reads the items that are no resources, with `connection`, `requirements` and `reports`.

mod annotations;
mod composed;
mod connection;
mod meta;
mod patch;
mod reports;
mod requirements;

use std::collections::btree_map::{BTreeMap, Entry};

use bulkhead_sdk::{Composite, Error, Readiness, Result, Step, Subject, bail, nearest};
use serde::{Deserialize, Serialize};

use self::composed::Composed;
use self::meta::Meta;
use self::patch::Patcher;
use crate::data::{self, Json, Object};
use crate::input::{Resource, Spec};
use crate::items::Item;

const NAMES: [&str; 5] = ["Default", "Resources", "PatchDesired", "PatchResources", "XR"];

#[derive(Serialize, Deserialize)]
pub enum Target {
    Default,
    Resources,
    /// `PatchDesired`, or `PatchResources` with the name and the JSON of each base.
    Patch(Vec<(String, String)>),
    Composite,
}

impl Target {
    /// An unknown name stands for the default.
    pub fn name_in(spec: &Spec) -> &'static str {
        NAMES.into_iter().find(|name| *name == spec.target).unwrap_or(NAMES[0])
    }

    pub fn of(spec: &Spec, ignored: &mut Vec<String>) -> Result<Self> {
        let name = Self::name_in(spec);
        if !spec.target.is_empty() && spec.target != name {
            let likely = nearest(&spec.target, NAMES).unwrap_or(name);
            ignored.push(format!(
                "spec.target {:?} is unknown, so it counts as Default; did you mean {likely:?}?",
                spec.target
            ));
        }
        if name != "PatchResources" && !spec.resources.is_empty() {
            ignored
                .push("spec.resources has no effect unless spec.target is PatchResources".into());
        }
        Ok(match name {
            "Resources" => Self::Resources,
            "PatchDesired" => Self::Patch(Vec::new()),
            "PatchResources" => Self::Patch(bases(spec).map_err(|e| e.at("/spec/resources"))?),
            "XR" => Self::Composite,
            _ => Self::Default,
        })
    }
}

fn bases(spec: &Spec) -> Result<Vec<(String, String)>> {
    if spec.resources.is_empty() {
        bail!("the target PatchResources needs at least one resource to patch");
    }
    let base = |(at, resource): (_, &Resource)| match &resource.base {
        _ if resource.name.is_empty() => Err(Error::new("give a name").at(&format!("/{at}/name"))),
        Some(base) if base.get().starts_with('{') => Ok((resource.name.clone(), base.to_string())),
        _ => Err(Error::new("give an object").at(&format!("/{at}/base"))),
    };
    spec.resources.iter().enumerate().map(base).collect()
}

/// The desired XR so far, with the observed one's `apiVersion` and `kind`.
pub fn desired_composite(step: &Step) -> Result<Object> {
    let mut body = desired_body(step, Composite)?;
    let observed = step.observed(Composite).body();
    for (key, at) in [("apiVersion", "/apiVersion"), ("kind", "/kind")] {
        let text = observed.as_ref().and_then(|xr| xr.get::<String>(at).ok()?);
        body.insert(key.to_owned(), text.unwrap_or_default().into());
    }
    Ok(body)
}

fn desired_body(step: &Step, of: impl Into<Subject>) -> Result<Object> {
    step.desired(of).body().map_or(Ok(Object::new()), |body| body.decode())
}

pub fn apply(step: &Step, target: &Target, items: &[Item]) -> Result<()> {
    let earlier = step.desired_names();
    drop_what_function_kcl_drops(step, &earlier);
    warn_of_lost_line_ends(step, items);
    let mut composite = Json::Object(desired_composite(step)?);
    match target {
        Target::Default => sort_out(step, items, &mut composite, &earlier)?,
        Target::Resources => {
            for resource in composed::name_all(step, items.iter())? {
                resource.lay_over_desired(step)?;
            }
            annotations::take_readiness_of_all(step)?;
        }
        Target::Patch(bases) => {
            patch_composed(step, bases, items)?;
            annotations::take_readiness_of_all(step)?;
        }
        Target::Composite => {
            let mut patcher = Patcher::for_composite();
            for item in items {
                patcher.apply(item.body()?, &mut composite).map_err(item.blame())?;
            }
            patcher.warn(step);
        }
    }
    step.desired(Composite).set_body(&composite)
}

/// The default target: an item is the XR's status, a message to the function, or a resource.
fn sort_out(step: &Step, items: &[Item], composite: &mut Json, earlier: &[String]) -> Result<()> {
    let mut meta = Meta::default();
    let mut resources = Vec::new();
    for item in items {
        let api_version = item.text("apiVersion");
        if composite["apiVersion"] == api_version && composite["kind"] == item.text("kind") {
            merge_status(item, composite).map_err(item.blame())?;
        } else if api_version == meta::API_VERSION {
            meta.read(step, item).map_err(item.blame())?;
        } else {
            resources.push(item);
        }
    }
    for resource in composed::name_all(step, resources.into_iter())? {
        resource.replace_desired(step, earlier)?;
    }
    meta.apply(step)
}

fn merge_status(item: &Item, composite: &mut Json) -> Result<()> {
    let status = item.member("status")?.unwrap_or_default();
    let status: Option<Object> = data::decode("status", &data::to_json(status)?)?;
    data::merge(&mut composite["status"], status.unwrap_or_default().into());
    Ok(())
}

fn patch_composed(step: &Step, bases: &[(String, String)], items: &[Item]) -> Result<()> {
    for (name, base) in bases {
        step.desired(name).set_body_json(base);
        step.desired(name).set_readiness(Readiness::Unspecified);
    }
    let names = step.desired_names();
    let mut patched = BTreeMap::<_, Json>::new();
    let mut patcher = Patcher::for_composed();
    for item in items {
        let patch = Composed::read(step, item)?;
        let name = patch.name_among(&names).map_err(item.blame())?;
        let body = match patched.entry(name) {
            Entry::Occupied(body) => body.into_mut(),
            Entry::Vacant(place) => place.insert(desired_body(step, name)?.into()),
        };
        patcher.apply(patch.body, body).map_err(item.blame())?;
    }
    patcher.warn(step);
    patched.into_iter().try_for_each(|(name, body)| step.desired(name).set_body(&body))
}

/// Of earlier steps' work, function-kcl keeps neither the XR's readiness nor a composed resource's
/// connection details. Crossplane ignores the latter.
fn drop_what_function_kcl_drops(step: &Step, earlier: &[String]) {
    if step.desired(Composite).readiness() != Readiness::Unspecified {
        step.desired(Composite).set_readiness(Readiness::Unspecified);
        step.warn(
            "BulkheadReadinessDropped",
            "a KCL step drops the readiness that an earlier step gave the XR; swap the two steps",
        );
    }
    for name in earlier {
        let resource = step.desired(name);
        resource.set_connection_details(&[]);
        if resource.body().is_none() {
            resource.set_body_json("{}");
        }
    }
}

fn warn_of_lost_line_ends(step: &Step, items: &[Item]) {
    let field = |item: &Item| Some(format!("{} of {}", item.shortened?, item.describe()));
    let fields: Vec<_> = items.iter().filter_map(field).collect();
    if !fields.is_empty() {
        let message = format!(
            "a text that ends an item loses its last line end: {}; to keep it, put another field \
             after the text",
            some_of(&fields)
        );
        step.warn("BulkheadLineEndDropped", message);
    }
}

/// The first few of a list, for a message.
fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
