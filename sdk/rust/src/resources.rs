use serde::Serialize;

use crate::bindings::types;
use crate::{Document, Readiness, Result, host};

/// Secret values by key. What the host hands over is sorted by key.
pub type SecretData = Vec<(String, Vec<u8>)>;

/// Stands for the composite resource (XR) wherever a composed resource's name could stand.
#[derive(Debug, Clone, Copy)]
pub struct Composite;

/// Which resource is meant: [`Composite`], or a composed resource's name in the pipeline.
#[derive(Debug, Clone)]
pub struct Subject(pub(crate) types::Subject);

impl From<Composite> for Subject {
    fn from(_: Composite) -> Self {
        Self(types::Subject::Composite)
    }
}

impl From<String> for Subject {
    fn from(name: String) -> Self {
        Self(types::Subject::Composed(name))
    }
}

impl From<&String> for Subject {
    fn from(name: &String) -> Self {
        name.clone().into()
    }
}

impl From<&str> for Subject {
    fn from(name: &str) -> Self {
        name.to_owned().into()
    }
}

/// A resource as it exists in the cluster, if it does.
#[derive(Debug, Clone)]
pub struct Observed(pub(crate) types::Subject);

impl Observed {
    /// Its Kubernetes object; `None` if it does not exist.
    pub fn body(&self) -> Option<Document> {
        host::observed::body(&self.0).map(Document)
    }

    /// Its connection details.
    pub fn connection_details(&self) -> SecretData {
        host::observed::connection_details(&self.0)
    }
}

/// A resource as it should be. Each setter adds it if no earlier step did.
#[derive(Debug, Clone)]
pub struct Desired(pub(crate) types::Subject);

impl Desired {
    /// Its Kubernetes object so far.
    pub fn body(&self) -> Option<Document> {
        host::desired::body(&self.0).map(Document)
    }

    /// Replaces its Kubernetes object. Of the composite's, Crossplane applies only `status`.
    pub fn set_body(&self, body: &impl Serialize) -> Result<()> {
        self.set_body_json(&serde_json::to_string(body)?);
        Ok(())
    }

    /// Replaces its Kubernetes object with JSON text. Anything but an object ends the run.
    pub fn set_body_json(&self, json: &str) {
        host::desired::set_body(&self.0, json);
    }

    /// Its connection details so far.
    pub fn connection_details(&self) -> SecretData {
        host::desired::connection_details(&self.0)
    }

    /// Replaces its connection details. Crossplane publishes only the composite's.
    pub fn set_connection_details(&self, details: &[(String, Vec<u8>)]) {
        host::desired::set_connection_details(&self.0, details);
    }

    /// Its readiness so far.
    pub fn readiness(&self) -> Readiness {
        host::desired::get_readiness(&self.0)
    }

    /// Replaces its readiness.
    pub fn set_readiness(&self, readiness: Readiness) {
        host::desired::set_readiness(&self.0, readiness);
    }

    /// Takes it out. Crossplane deletes a composed resource that is no longer desired.
    pub fn remove(&self) {
        host::desired::remove(&self.0);
    }
}
