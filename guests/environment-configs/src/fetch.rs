//! Asks Crossplane for the configs that each source may choose from.

use std::hash::Hasher;

use bulkhead_sdk::{Channel, Criteria, Document, Selector, Step};

use crate::labels::Labels;

pub const API_VERSION: &str = "apiextensions.crossplane.io/v1beta1";
pub const KIND: &str = "EnvironmentConfig";

/// Each request gives the configs that were found, or `None` until Crossplane has answered it.
pub struct Fetcher<'a> {
    step: &'a Step,
    channels: &'static [Channel],
}

impl<'a> Fetcher<'a> {
    pub fn new(step: &'a Step) -> Self {
        // A Crossplane that announces nothing may be 1.x, which knows only the older channel.
        let channels: &[Channel] = if step.capabilities().is_empty() {
            &[Channel::RequiredResources, Channel::ExtraResources]
        } else {
            &[Channel::RequiredResources]
        };
        Self { step, channels }
    }

    pub fn by_name(&self, requirement: &str, name: &str) -> Option<Vec<Document>> {
        self.require(requirement, Criteria::Name(name.to_owned()))
    }

    pub fn by_labels(&self, source_index: usize, labels: &Labels) -> Option<Vec<Document>> {
        let terms = labels.iter().flat_map(|(key, value)| [key, value]);
        let requirement = requirement_name(source_index, terms);
        self.require(&requirement, Criteria::Labels(labels.clone().into_iter().collect()))
    }

    fn require(&self, requirement: &str, criteria: Criteria) -> Option<Vec<Document>> {
        let selector = Selector {
            api_version: API_VERSION.into(),
            kind: KIND.into(),
            criteria,
            namespace: None,
        };
        for &channel in self.channels {
            self.step.require_via(channel, requirement, &selector);
        }
        self.channels.iter().find_map(|&channel| self.step.required(channel, requirement))
    }
}

/// Names a requirement after what it asks for: a config's name, or its labels' keys and values.
///
/// Crossplane may open a call with answers to the last reconcile's requirements. Only the name of an
/// answer can tell whether it is to the selector of now.
pub fn requirement_name<'a>(
    source_index: usize,
    terms: impl IntoIterator<Item = &'a String>,
) -> String {
    /// No UTF-8 text has this byte.
    const SEPARATOR: u8 = 0xff;
    let mut digest = fnv::FnvHasher::default();
    for term in terms {
        digest.write(term.as_bytes());
        digest.write_u8(SEPARATOR);
    }
    format!("environment-config-{source_index}-{:016x}", digest.finish())
}
