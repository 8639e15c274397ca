//! Keeps the requirements of a chain's steps apart.
//!
//! Crossplane sees a step's `name` as `bulkhead-chain/STEP/SELECTOR/name`, where `SELECTOR` is a
//! hash. An answer thus shows which step asked and what for, and an old one is never taken for new.

use std::collections::{BTreeMap, BTreeSet};

use bulkhead_proto::v1::{Requirements, RunFunctionRequest, RunFunctionResponse};
use prost::Message;
use serde::{Deserialize, Serialize};

const PREFIX: &str = "bulkhead-chain/";
/// Enough to tell one step's selectors apart; no other tenant's are ever compared.
const HASH_DIGITS: usize = 16;

/// One step's requirements, by the names that Crossplane sees.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepRequirements {
    resources: BTreeSet<String>,
    extra_resources: BTreeSet<String>,
    schemas: BTreeSet<String>,
}

impl StepRequirements {
    /// Adds a step's requirements to the chain's.
    pub fn pass_on(step: usize, own: Requirements, chain: &mut Option<Requirements>) -> Self {
        if own == Requirements::default() {
            return Self::default(); // To Crossplane, empty requirements are not the same as none.
        }
        let chain = chain.get_or_insert_default();
        Self {
            resources: rename(step, own.resources, &mut chain.resources),
            extra_resources: rename(step, own.extra_resources, &mut chain.extra_resources),
            schemas: rename(step, own.schemas, &mut chain.schemas),
        }
    }

    /// What a step's response asks for. One that has failed asks for nothing.
    pub fn of(step: usize, response: &RunFunctionResponse) -> Self {
        let own = response.requirements.clone().filter(|_| response.fatal().is_none());
        Self::pass_on(step, own.unwrap_or_default(), &mut None)
    }

    /// Those of them that a request answers.
    pub fn answered_in(mut self, request: &RunFunctionRequest) -> Self {
        self.resources.retain(|name| request.required_resources.contains_key(name));
        self.extra_resources.retain(|name| request.extra_resources.contains_key(name));
        self.schemas.retain(|name| request.required_schemas.contains_key(name));
        self
    }

    /// All that a request answers of what a step may have asked for.
    pub fn already_answered(step: usize, request: &RunFunctionRequest) -> Self {
        fn of_step<T>(prefix: &str, answers: &BTreeMap<String, T>) -> BTreeSet<String> {
            // Of two answers under one of the step's own names, it can be shown only one.
            let names = answers.keys().filter(|name| name.starts_with(prefix));
            let by_own_name: BTreeMap<_, _> = names.map(|name| (own_name(name), name)).collect();
            by_own_name.into_values().cloned().collect()
        }
        let prefix = format!("{PREFIX}{step}/");
        Self {
            resources: of_step(&prefix, &request.required_resources),
            extra_resources: of_step(&prefix, &request.extra_resources),
            schemas: of_step(&prefix, &request.required_schemas),
        }
    }

    /// The request with the answers to these requirements under the step's own names, and with those
    /// that the Composition declares for the whole pipeline step. It has no desired state or context.
    pub fn show_answers(&self, request: &RunFunctionRequest) -> RunFunctionRequest {
        RunFunctionRequest {
            meta: request.meta.clone(),
            observed: request.observed.clone(),
            credentials: request.credentials.clone(),
            required_resources: show(&self.resources, &request.required_resources),
            extra_resources: show(&self.extra_resources, &request.extra_resources),
            required_schemas: show(&self.schemas, &request.required_schemas),
            ..RunFunctionRequest::default()
        }
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.resources.is_subset(&other.resources)
            && self.extra_resources.is_subset(&other.extra_resources)
            && self.schemas.is_subset(&other.schemas)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Whether Crossplane knows a requirement of a chain's step by this name.
pub fn is_steps_requirement(name: &str) -> bool {
    name.starts_with(PREFIX)
}

fn rename<T: Message>(
    step: usize,
    own: BTreeMap<String, T>,
    chain: &mut BTreeMap<String, T>,
) -> BTreeSet<String> {
    let pass_on = |(name, selector): (String, T)| {
        let hash = blake3::hash(&selector.encode_to_vec()).to_hex();
        let name = format!("{PREFIX}{step}/{}/{name}", &hash[..HASH_DIGITS]);
        chain.insert(name.clone(), selector);
        name
    };
    own.into_iter().map(pass_on).collect()
}

fn own_name(name: &str) -> &str {
    name.splitn(4, '/').last().unwrap_or(name)
}

fn show<T: Clone>(asked: &BTreeSet<String>, answers: &BTreeMap<String, T>) -> BTreeMap<String, T> {
    let declared = answers.iter().filter(|(name, _)| !is_steps_requirement(name));
    let declared = declared.map(|(name, answer)| (&name[..], answer));
    let own = asked.iter().filter_map(|name| Some((own_name(name), answers.get(name)?)));
    declared.chain(own).map(|(name, answer)| (name.to_owned(), answer.clone())).collect()
}
