//! What a step may require and compose.
//!
//! Crossplane fetches whatever a function asks for, and applies whatever it composes, with its own
//! rights. Bulkhead never learns which kinds are cluster-scoped.

use std::fmt;

use bulkhead_proto::Document;
use bulkhead_proto::v1::{Requirements, Resource, RunFunctionRequest, State};

use crate::grant::shorten;
use crate::pattern::allows;
use crate::rule::Objects;
use crate::{Grant, Refusal};

/// An object, or a selector, as a rule sees it. What it lacks is empty.
#[derive(Clone)]
struct Object {
    /// `GROUP/VERSION`, or `VERSION` for the core group.
    api_version: String,
    kind: String,
    /// With none, an object is cluster-scoped, and a selector is for every namespace.
    namespace: String,
}

impl Grant {
    /// Checks what a step asks Crossplane for, in both channels. Schemas are open to all.
    pub fn check_requirements(&self, requirements: &Requirements) -> Result<(), Refusal> {
        let Some(allowed) = &self.rule.require else { return Ok(()) };
        for (name, selector) in requirements.resources.iter().chain(&requirements.extra_resources) {
            let object = Object {
                api_version: selector.api_version.clone(),
                kind: selector.kind.clone(),
                namespace: selector.namespace().into(),
            };
            if !self.covers(allowed, &object) {
                let what = format!("the requirement {:?}, for {object}", shorten(name));
                return Err(self.refuse(what, "require"));
            }
        }
        Ok(())
    }

    /// Checks what Crossplane has fetched. It ignores a selector's namespace for a cluster-scoped
    /// kind, and may answer what was asked under an earlier policy.
    pub fn check_answers(&self, request: &RunFunctionRequest) -> Result<(), Refusal> {
        let Some(allowed) = &self.rule.require else { return Ok(()) };
        for (name, found) in request.required_resources.iter().chain(&request.extra_resources) {
            let mut objects = found.items.iter().filter_map(body).map(|body| Object::of(&body));
            if let Some(object) = objects.find(|object| !self.covers(allowed, object)) {
                let what = format!("the required resource {:?}, {object}", shorten(name));
                return Err(self.refuse(what, "require"));
            }
        }
        Ok(())
    }

    /// Checks each resource of `desired` whose body is new, or other than in the request.
    pub fn check_composed(
        &self,
        request: &RunFunctionRequest,
        desired: &State,
    ) -> Result<(), Refusal> {
        let Some(allowed) = &self.rule.compose else { return Ok(()) };
        let find = |state: &Option<State>, name| body(state.as_ref()?.resources.get(name)?);
        let xr = request.observed.as_ref().and_then(|state| body(state.composite.as_ref()?));
        let home = xr.map(|xr| namespace(&xr)).filter(|namespace| !namespace.is_empty());

        for (name, resource) in &desired.resources {
            let Some(new) = body(resource) else { continue };
            let written = Object::of(&new);
            // Crossplane puts it beside a namespaced XR, or else leaves it where it is.
            let kept = || find(&request.observed, name).map(|observed| namespace(&observed));
            let placed = home.clone().or_else(kept);
            let placed = placed.map(|namespace| Object { namespace, ..written.clone() });
            let written =
                Some(written).filter(|object| placed.is_none() || !object.namespace.is_empty());

            let refused =
                written.into_iter().chain(placed).find(|object| !self.covers(allowed, object));
            let is_same = |old: Document| matches!((old.to_json(), new.to_json()), (Ok(old), Ok(new)) if old == new);
            if let Some(object) = refused
                && !find(&request.desired, name).is_some_and(is_same)
            {
                let what = format!("the composed resource {:?}, {object}", shorten(name));
                return Err(self.refuse(what, "compose"));
            }
        }
        Ok(())
    }

    fn covers(&self, allowed: &[Objects], object: &Object) -> bool {
        let group = object.api_version.split_once('/').map_or("", |(group, _)| group);
        allowed.iter().any(|entry| {
            allows(Some(&entry.kinds), &object.kind, &self.tenant)
                && allows(entry.api_groups.as_deref(), group, &self.tenant)
                && entry.namespaces.as_ref().is_none_or(|listed| {
                    // No namespace may mean all of them, which only `*` covers.
                    listed.iter().any(|pattern| match &object.namespace[..] {
                        "" => pattern.text() == "*",
                        namespace => pattern.matches(namespace, &self.tenant),
                    })
                })
        })
    }
}

impl Object {
    fn of(body: &Document) -> Self {
        let api_version = text(body, "apiVersion");
        let kind = text(body, "kind");
        Self { api_version, kind, namespace: namespace(body) }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kind {:?} of {:?}", shorten(&self.kind), shorten(&self.api_version))?;
        match &self.namespace[..] {
            "" => f.write_str(" with no namespace"),
            namespace => write!(f, " in namespace {:?}", shorten(namespace)),
        }
    }
}

fn body(resource: &Resource) -> Option<Document> {
    resource.resource.clone().map(Document::from_struct)
}

fn namespace(body: &Document) -> String {
    body.get("metadata")
        .ok()
        .flatten()
        .map(|metadata| text(&metadata, "namespace"))
        .unwrap_or_default()
}

/// As Kubernetes reads it: anything but a string counts as none.
fn text(object: &Document, key: &str) -> String {
    let member = object.get(key).ok().flatten();
    member.and_then(|member| Some(member.as_str().ok()??.to_owned())).unwrap_or_default()
}
