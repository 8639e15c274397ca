//! One pass of Crossplane's reconciler: observe, run the pipeline, and work out what to apply.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bulkhead_proto::v1::{self, Ready, Resource, State, Target};
use serde_json::Value;

use crate::render::cluster::{Cluster, SecretData};
use crate::render::composite::{Composite, Layout};
use crate::render::conditions::{self, Condition};
use crate::render::console::Console;
use crate::render::inputs::Inputs;
use crate::render::manifest::Manifest;
use crate::render::object::{self, Object, RESOURCE_NAME};
use crate::render::output::{Event, Rendered};
use crate::render::pipeline::{Outcome, Pipeline};
use crate::render::{Runner, composed};

const PAUSED: &str = "crossplane.io/paused";
const RECONCILE_REQUESTED_AT: &str = "crossplane.io/reconcile-requested-at";

/// The composed resources that exist, by their names in the pipeline.
type Existing<'a> = BTreeMap<&'a str, &'a Value>;

pub(crate) async fn reconcile(
    inputs: Inputs,
    runner: &impl Runner,
    timeout: Duration,
    console: &mut Console<impl Write>,
) -> Result<Rendered> {
    let Inputs { mut xr, composition, functions, observed, mut cluster, context } = inputs;
    xr.store();
    for resource in &observed {
        check_observed(resource, &xr.object, console)?;
    }
    if !observed.is_empty() {
        xr.set_resource_refs(observed.iter().map(Manifest::object));
    }

    let mut events = Vec::new();
    if let Some(reason) = begin(&mut xr.object, &mut events) {
        console.warn(format!("the XR {reason}, so Crossplane does not run its pipeline"));
        return Ok(Rendered { xr: xr.object, composed: Vec::new(), events, context: None });
    }
    if xr.select(&composition) {
        let message = format!("Successfully selected composition: {}", composition.name);
        events.push(Event::normal("SelectComposition", message));
    }
    cluster.insert(xr.object.clone());

    let existing = find_existing(&xr, &cluster)?;
    let steps = &composition.spec.pipeline;
    let pipeline =
        Pipeline { steps, functions: &functions, cluster: &cluster, runner, timeout, console };
    let outcome =
        pipeline.run(observed_state(&xr, &existing, &cluster)?, object::encode(&context)?).await?;
    finish(&xr, &existing, outcome, events, console)
}

fn check_observed(
    manifest: &Manifest,
    xr: &Value,
    console: &mut Console<impl Write>,
) -> Result<()> {
    let resource = manifest.object();
    if let Some(owner) = resource.controller().filter(|owner| owner["uid"] != xr.uid()) {
        let message = format!(
            "the controller of this observed resource has the UID {:?}, but the XR has {:?}; set the XR's \
             metadata.uid, or remove these ownerReferences",
            owner.text(&["uid"]),
            xr.uid()
        );
        return Err(manifest.error(&["metadata", "ownerReferences"], message));
    }
    if !xr.namespace().is_empty() && resource.namespace() != xr.namespace() {
        let message =
            format!("this observed resource must be in the XR's namespace, {:?}", xr.namespace());
        return Err(manifest.error(&["metadata", "namespace"], message));
    }
    if resource.name().is_empty() {
        let message = "this observed resource has no metadata.name, so no step sees it";
        console.warn(manifest.error(&["metadata"], message));
        return Ok(());
    }
    manifest.check_strings("annotations")?;
    if resource.annotation(RESOURCE_NAME).is_empty() {
        let message = format!(
            "this observed resource needs its name in the pipeline, as annotation {RESOURCE_NAME}"
        );
        return Err(manifest.error(&["metadata", "annotations"], message));
    }
    Ok(())
}

/// Sets the status that does not depend on the pipeline, and gives the reason to skip that, if any.
fn begin(xr: &mut Value, events: &mut Vec<Event>) -> Option<&'static str> {
    let mark =
        |xr: &mut Value, condition: Condition| conditions::set(xr, [condition.observing(xr)]);
    mark(xr, Condition::new("Responsive", "True", "WatchCircuitClosed"));

    if xr.annotation(PAUSED) == "true" {
        events.push(Event::normal(
            "ReconciliationPaused",
            "Reconciliation is paused via the pause annotation",
        ));
        let message = "Reconciliation (including deletion) is paused via the pause annotation";
        mark(xr, Condition::new("Synced", "False", "ReconcilePaused").saying(message));
        return Some("is paused");
    }
    let token = xr.annotation(RECONCILE_REQUESTED_AT);
    let handled = ["status", "lastHandledReconcileAt"];
    if !token.is_empty() && token != xr.text(&handled) {
        events.push(Event::normal("ReconcileRequestHandled", "Handling reconcile request"));
        xr.set(&handled, token.to_owned());
    }
    if !xr.text(&["metadata", "deletionTimestamp"]).is_empty() {
        mark(xr, Condition::new("Ready", "False", "Deleting"));
        mark(xr, Condition::new("Synced", "True", "ReconcileSuccess"));
        return Some("is being deleted");
    }
    None
}

fn find_existing<'a>(xr: &Composite, cluster: &'a Cluster) -> Result<Existing<'a>> {
    let mut existing = Existing::new();
    for reference in xr.resource_refs() {
        let kind = reference.kind();
        let name = reference.text(&["name"]);
        let namespace = match xr.object.namespace() {
            "" => reference.text(&["namespace"]),
            own => own,
        };
        let Some(found) = cluster.get(reference.api_version(), kind, namespace, name) else {
            continue;
        };
        if name.is_empty()
            || found.controller().is_some_and(|owner| owner["uid"] != xr.object.uid())
        {
            continue;
        }
        match found.annotation(RESOURCE_NAME) {
            "" => bail!(
                "{kind} {name:?} is in the XR's resourceRefs, but lacks the annotation {RESOURCE_NAME}"
            ),
            key => existing.insert(key, found),
        };
    }
    Ok(existing)
}

fn observed_state(xr: &Composite, existing: &Existing<'_>, cluster: &Cluster) -> Result<State> {
    let observe = |resource, connection_details| -> Result<_> {
        Ok(Resource {
            resource: Some(object::encode(resource)?),
            connection_details,
            ..Resource::default()
        })
    };
    let own_details = match xr.layout {
        Layout::Legacy => cluster.connection_details(&xr.object)?,
        Layout::Modern => SecretData::new(),
    };
    let mut state =
        State { composite: Some(observe(&xr.object, own_details)?), ..State::default() };
    for (&key, &resource) in existing {
        state
            .resources
            .insert(key.into(), observe(resource, cluster.connection_details(resource)?)?);
    }
    Ok(state)
}

fn finish(
    xr: &Composite,
    existing: &Existing<'_>,
    outcome: Outcome,
    mut events: Vec<Event>,
    console: &mut Console<impl Write>,
) -> Result<Rendered> {
    events.extend(outcome.events);
    let mut composed = Vec::new();
    let mut unready = Vec::new();
    for (key, desired) in &outcome.desired.resources {
        let subject = || format!("cannot apply composed resource {key:?}");
        let mut resource = object::decode(desired.resource.as_ref()).with_context(subject)?;
        let existing = existing.get(key.as_str()).copied();
        composed::complete(&mut resource, key, existing, &xr.object, &mut events, console)
            .with_context(subject)?;
        composed.push(resource);
        if desired.ready() != Ready::True {
            unready.push(key.as_str());
        }
    }
    let not_ready =
        |key| Event::normal(Event::COMPOSE, format!("Composed resource {key:?} is not yet ready"));
    events.extend(unready.iter().map(not_ready));

    let mut applied = xr.bare();
    let mut referenced: Vec<_> = composed.iter().collect();
    referenced
        .sort_by_cached_key(|r| [r.api_version(), r.kind(), r.name(), r.namespace()].concat());
    applied.set_resource_refs(referenced);

    let desired = outcome.desired.composite.unwrap_or_default();
    let mut desired_xr =
        object::decode(desired.resource.as_ref()).context("cannot read the desired XR")?;
    applied.object.set(&["status"], desired_xr["status"].take());
    conditions::set(&mut applied.object, conditions::get(&xr.object));
    set_step_conditions(&mut applied, &outcome.conditions);
    let synced = Condition::new("Synced", "True", "ReconcileSuccess");
    conditions::set(&mut applied.object, [synced, readiness(desired.ready(), &unready)]);

    Ok(Rendered { xr: applied.object, composed, events, context: outcome.context })
}

fn set_step_conditions(xr: &mut Composite, given: &[v1::Condition]) {
    conditions::set(&mut xr.object, given.iter().filter_map(Condition::from_step));

    let path = ["status", "claimConditionTypes"];
    let for_claim = given
        .iter()
        .filter(|c| xr.layout == Layout::Legacy && c.target() == Target::CompositeAndClaim);
    for condition in for_claim.filter(|condition| Condition::from_step(condition).is_some()) {
        let mut types = xr.object.list(&path).to_vec();
        if !types.iter().any(|known| *known == condition.r#type) {
            types.push(condition.r#type.as_str().into());
            xr.object.set(&path, types);
        }
    }
}

/// A step's word on the XR goes over the readiness of its resources.
fn readiness(declared: Ready, unready: &[&str]) -> Condition {
    let creating = Condition::new("Ready", "False", "Creating");
    let names = match (declared, unready) {
        (Ready::False, _) => return creating,
        (Ready::True, _) | (_, []) => return Condition::new("Ready", "True", "Available"),
        (_, [a, b, c]) => format!("{a}, {b}, and {c}"),
        (_, [a, b, c, more @ ..]) => format!("{a}, {b}, {c}, and {} more", more.len()),
        (_, few) => few.join(", "),
    };
    creating.saying(format!("Unready resources: {names}"))
}
