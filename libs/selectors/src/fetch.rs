//! Asks Crossplane for the objects that a source may choose from.

use std::hash::Hasher;

use bulkhead_sdk::{Channel, Document, Selector, Step};

/// States requirements through each channel that this Crossplane may know.
#[derive(Debug)]
pub struct Fetcher<'a> {
    step: &'a Step,
    channels: &'static [Channel],
}

impl<'a> Fetcher<'a> {
    /// Reads the request's capabilities once.
    pub fn new(step: &'a Step) -> Self {
        // A Crossplane that announces nothing may be 1.x, which knows only the older channel.
        let channels: &[Channel] = if step.capabilities().is_empty() {
            &[Channel::RequiredResources, Channel::ExtraResources]
        } else {
            &[Channel::RequiredResources]
        };
        Self { step, channels }
    }

    /// Asks for objects. Gives those that were found, or `None` until Crossplane has answered.
    pub fn require(&self, requirement: &str, selector: &Selector) -> Option<Vec<Document>> {
        for &channel in self.channels {
            self.step.require_via(channel, requirement, selector);
        }
        self.channels.iter().find_map(|&channel| {
            let mut found = self.step.required(channel, requirement)?;
            // Crossplane 1.x knows no namespace in a selector, and lists the objects of all.
            if channel == Channel::ExtraResources
                && let Some(namespace) = selector.namespace.as_deref()
                && !namespace.is_empty()
            {
                found.retain(|object| !is_elsewhere(object, namespace));
            }
            Some(found)
        })
    }
}

/// A cluster-scoped object is in no other namespace, and Crossplane 2 finds it too.
fn is_elsewhere(object: &Document, namespace: &str) -> bool {
    let own: Option<String> = object.get("/metadata/namespace").ok().flatten();
    own.is_some_and(|own| !own.is_empty() && own != namespace)
}

/// Names a requirement after what it asks for: `PREFIX-DIGEST`, with a digest of the selector's terms.
///
/// Crossplane may open a call with answers to the last reconcile's requirements. Only the name of an
/// answer can tell whether it is to the selector of now.
pub fn requirement_name<'a>(prefix: &str, terms: impl IntoIterator<Item = &'a str>) -> String {
    /// No UTF-8 text has this byte.
    const SEPARATOR: u8 = 0xff;
    let mut digest = fnv::FnvHasher::default();
    for term in terms {
        digest.write(term.as_bytes());
        digest.write_u8(SEPARATOR);
    }
    format!("{prefix}-{:016x}", digest.finish())
}
