//! What a step may require and compose.
//!
//! Crossplane fetches whatever a function asks for, and applies whatever it composes, with its own
//! rights. Bulkhead never learns which kinds are cluster-scoped.

use std::fmt;

use bulkhead_proto::Document;
use bulkhead_proto::v1::{Requirements, Resource, Resources, RunFunctionRequest, State};

use crate::grant::shorten;
use crate::pattern::{Pattern, allows};
use crate::rule::Objects;
use crate::{Grant, Refusal};

/// An object, or a selector, as a rule sees it. What it lacks is empty.
#[derive(Clone)]
pub struct Object {
    /// `GROUP/VERSION`, or `VERSION` for the core group.
    pub api_version: String,
    pub kind: String,
    /// With none, an object is cluster-scoped, and a selector is for every namespace.
    pub namespace: String,
}

impl Grant {
    /// Checks what a step asks Crossplane for, in both channels. Schemas are open to all.
    pub fn check_requirements(&self, requirements: &Requirements) -> Result<(), Refusal> {
        let Some(allowed) = &self.rule.require else { return self.check_fence(requirements) };
        for (name, object) in Object::all_asked(requirements) {
            if !self.may_require(allowed, &object) {
                let what = format!("the requirement {:?}, for {object}", shorten(name));
                return Err(self.refuse(what, "require"));
            }
        }
        Ok(())
    }

    /// Checks what Crossplane has fetched. It ignores a selector's namespace for a cluster-scoped
    /// kind, and may answer what was asked under an earlier policy.
    pub fn check_answers(&self, request: &RunFunctionRequest) -> Result<(), Refusal> {
        let Some(allowed) = &self.rule.require else {
            // What a Composition declares never comes in this field.
            let mut answers = request.extra_resources.iter();
            let fenced = answers.find(|(_, found)| self.holds_fenced_secret(found));
            return fenced.map_or(Ok(()), |(name, _)| Err(self.refuse_answer(name)));
        };
        for (name, found) in request.required_resources.iter().chain(&request.extra_resources) {
            let refused = Object::all_in(found).find(|object| !self.may_require(allowed, object));
            if let Some(object) = refused {
                let what = format!("the required resource {:?}, {object}", shorten(name));
                return Err(self.refuse(what, "require"));
            }
        }
        Ok(())
    }

    /// Checks each resource of `desired` whose body is new, or other than in the request.
    ///
    /// `record_label` marks the records that the guest keeps for itself, which need no entry.
    pub fn check_composed(
        &self,
        request: &RunFunctionRequest,
        desired: &State,
        record_label: Option<&str>,
    ) -> Result<(), Refusal> {
        let Some(allowed) = &self.rule.compose else { return Ok(()) };
        let find = |state: &Option<State>, name| body(state.as_ref()?.resources.get(name)?);
        let xr = request.observed.as_ref().and_then(|state| body(state.composite.as_ref()?));
        let home = xr.map(|xr| namespace(&xr)).filter(|namespace| !namespace.is_empty());

        for (name, resource) in &desired.resources {
            let Some(new) = body(resource) else { continue };
            let observed = find(&request.observed, name);
            if record_label.is_some_and(|label| is_record(&new, observed.as_ref(), label)) {
                continue;
            }
            let written = Object::of(&new);
            // Crossplane puts it beside a namespaced XR, or else leaves it where it is.
            let kept = || observed.as_ref().map(namespace);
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

    fn may_require(&self, allowed: &[Objects], object: &Object) -> bool {
        self.covers(allowed, object) || self.is_listed_secret(object)
    }

    fn covers(&self, allowed: &[Objects], object: &Object) -> bool {
        allowed.iter().any(|entry| {
            allows(Some(&entry.kinds), &object.kind, &self.tenant)
                && allows(entry.api_groups.as_deref(), object.group(), &self.tenant)
                && entry
                    .namespaces
                    .as_ref()
                    .is_none_or(|listed| self.lists_namespace(listed, object))
        })
    }

    pub(crate) fn lists_namespace(&self, listed: &[Pattern], object: &Object) -> bool {
        // No namespace may mean all of them, which only `*` covers.
        listed.iter().any(|pattern| match &object.namespace[..] {
            "" => pattern.text() == "*",
            namespace => pattern.matches(namespace, &self.tenant),
        })
    }
}

impl Object {
    /// The selectors of both channels, with their names.
    pub fn all_asked(requirements: &Requirements) -> impl Iterator<Item = (&String, Self)> {
        let selectors = requirements.resources.iter().chain(&requirements.extra_resources);
        selectors.map(|(name, selector)| {
            let api_version = selector.api_version.clone();
            let kind = selector.kind.clone();
            (name, Self { api_version, kind, namespace: selector.namespace().into() })
        })
    }

    pub fn all_in(answer: &Resources) -> impl Iterator<Item = Self> {
        answer.items.iter().filter_map(body).map(|body| Self::of(&body))
    }

    fn of(body: &Document) -> Self {
        let api_version = text(body, "apiVersion");
        let kind = text(body, "kind");
        Self { api_version, kind, namespace: namespace(body) }
    }

    fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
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

/// A record must get its name from Crossplane, or it could replace another object. Crossplane would
/// also give it the name of an observed resource of another kind, which a tenant may have chosen.
fn is_record(new: &Document, observed: Option<&Document>, label: &str) -> bool {
    let member = |object: &Document, key: &str| object.get(key).ok().flatten();
    let Some(metadata) = member(new, "metadata") else { return false };
    let type_of = |body: &Document| {
        let object = Object::of(body);
        (object.group().to_owned(), object.kind)
    };
    member(&metadata, "labels").is_some_and(|labels| member(&labels, label).is_some())
        && ["name", "namespace"].iter().all(|key| member(&metadata, key).is_none())
        && observed.is_none_or(|observed| type_of(observed) == type_of(new))
}

fn body(resource: &Resource) -> Option<Document> {
    resource.resource.clone().map(Document::from_struct)
}

fn namespace(body: &Document) -> String {
    body.text_at(&["metadata", "namespace"]).unwrap_or_default()
}

/// As Kubernetes reads it: anything but a string counts as none.
fn text(object: &Document, key: &str) -> String {
    object.text_at(&[key]).unwrap_or_default()
}
