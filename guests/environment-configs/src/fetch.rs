//! Asks Crossplane for the configs that each source may choose from.

use bulkhead_sdk::{Criteria, Document, Selector};
use bulkhead_selectors::Fetcher;
use bulkhead_selectors::labels::{self, Labels};

pub const API_VERSION: &str = "apiextensions.crossplane.io/v1beta1";
pub const KIND: &str = "EnvironmentConfig";

pub fn by_name(fetcher: &Fetcher, requirement: &str, name: &str) -> Option<Vec<Document>> {
    fetcher.require(requirement, &selector(Criteria::Name(name.to_owned())))
}

pub fn by_labels(fetcher: &Fetcher, source_index: usize, labels: &Labels) -> Option<Vec<Document>> {
    let requirement = requirement_name(source_index, labels::terms(labels));
    fetcher.require(&requirement, &selector(Criteria::Labels(labels.clone().into_iter().collect())))
}

/// The terms are a config's name, or its labels' keys and values.
pub fn requirement_name<'a>(
    source_index: usize,
    terms: impl IntoIterator<Item = &'a str>,
) -> String {
    bulkhead_selectors::requirement_name(&format!("environment-config-{source_index}"), terms)
}

fn selector(criteria: Criteria) -> Selector {
    Selector { api_version: API_VERSION.into(), kind: KIND.into(), criteria, namespace: None }
}
