//! The Usage by which Crossplane keeps one resource until another is gone.

use bulkhead_sdk::{Observed, Result, Value, bail, json};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const V1: &str = "apiextensions.crossplane.io/v1beta1";
const V2: &str = "protection.crossplane.io/v1beta1";

/// The original's bound, which decides the names of the Usages that it has already made.
const MAX_NAME_LENGTH: usize = 63;

/// What identifies a Kubernetes object. A part that it lacks is empty.
pub struct Object {
    api_version: String,
    kind: String,
    name: String,
    namespace: String,
}

impl Object {
    pub fn of(observed: &Observed) -> Self {
        let body = observed.body();
        let text = |at| body.as_ref().and_then(|body| body.get(at).ok()?).unwrap_or_default();
        Self {
            api_version: text("/apiVersion"),
            kind: text("/kind"),
            name: text("/metadata/name"),
            namespace: text("/metadata/namespace"),
        }
    }

    fn reference(&self) -> Value {
        json!({"apiVersion": self.api_version, "kind": self.kind, "resourceRef": {"name": self.name}})
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Options {
    /// Whether to make the Usages of Crossplane 1.x.
    pub is_v1: bool,
    pub replay_deletion: bool,
}

impl Options {
    fn api_version(self) -> &'static str {
        if self.is_v1 { V1 } else { V2 }
    }

    /// Whether an object is of a kind that [`Self::usage`] makes.
    pub fn is_usage(self, object: &Object) -> bool {
        object.api_version == self.api_version()
            && matches!(object.kind.as_str(), "Usage" | "ClusterUsage")
    }

    pub fn usage(self, by: &Object, of: &Object) -> Result<Value> {
        // Crossplane looks for a namespaced user only in the Usage's own namespace.
        let namespace = if by.namespace.is_empty() { &of.namespace } else { &by.namespace };
        if self.is_v1 && !namespace.is_empty() {
            bail!(
                "a v1 Usage cannot name a namespaced resource; set usageVersion: v2, or createOnly"
            );
        }
        let mut usage = json!({
            "apiVersion": self.api_version(),
            "kind": if self.is_v1 || !namespace.is_empty() { "Usage" } else { "ClusterUsage" },
            "metadata": {"name": name(by, of)},
            "spec": {
                "by": by.reference(),
                "of": of.reference(),
                "reason": "dependency",
                "replayDeletion": self.replay_deletion,
            },
        });
        if !namespace.is_empty() {
            usage["metadata"]["namespace"] = namespace.as_str().into();
        }
        // Even an empty one: with none, Crossplane files the Usage under its own namespace, and
        // does not find it when the cluster-scoped resource is deleted.
        if of.namespace != *namespace {
            usage["spec"]["of"]["resourceRef"]["namespace"] = of.namespace.as_str().into();
        }
        Ok(usage)
    }
}

/// The name that the original gives, wherever that is a valid DNS subdomain.
fn name(by: &Object, of: &Object) -> String {
    let whole = format!("{}-{}-{}-{}", by.kind, by.name, of.kind, of.name).to_ascii_lowercase();
    let digest = Sha256::digest(&whole);
    let suffix = format!("{:02x}{:02x}{:02x}-dependency", digest[0], digest[1], digest[2]);

    let room = MAX_NAME_LENGTH - suffix.len() - 1;
    let mut start = whole.into_bytes();
    let is_cut = start.len() > room;
    start.truncate(room);
    if !is_cut || !start.ends_with(b"-") {
        start.push(b'-');
    }

    let is_word = |index: usize| start.get(index).is_some_and(u8::is_ascii_alphanumeric);
    let valid = start.iter().enumerate().map(|(index, byte)| {
        let joins_words = *byte == b'.' && index > 0 && is_word(index - 1) && is_word(index + 1);
        if is_word(index) || joins_words { char::from(*byte) } else { '-' }
    });
    valid.skip_while(|c| *c == '-').chain(suffix.chars()).collect()
}
