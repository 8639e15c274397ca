//! What a chain that waits leaves in the context for its next call.
//!
//! The context that Crossplane feeds back holds what later steps wrote. Replayed steps must not see
//! that, so the contexts that they did see are kept here.

use std::collections::BTreeMap;

use bulkhead_proto::{Document, DocumentError, MAX_CALLS_PER_STEP};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::names::StepRequirements;
use crate::route::MAX_CHAIN_STEPS;

const CONTEXT_KEY: &str = "bulkhead.fn.crossplane.io/chain";
const SUMMARY: &str = "summary";
const FIRST_CONTEXT: &str = "first";

#[derive(Default)]
pub struct Progress {
    /// How many calls came before this one.
    pub calls: usize,
    /// The context that the first of them brought.
    pub first_context: Option<Bytes>,
    /// The steps that have asked for something, by index.
    pub steps: BTreeMap<usize, Resume>,
}

/// What a step asked for last, and the context that its next run gets.
pub struct Resume {
    pub asked: StepRequirements,
    pub context: Option<Bytes>,
}

/// All but the contexts, which stay in their wire form beside it.
#[derive(Serialize, Deserialize)]
struct Summary {
    calls: usize,
    asked: BTreeMap<usize, StepRequirements>,
    /// The step whose context is the request's own.
    waiting: usize,
}

impl Progress {
    /// Reads a request's context.
    pub fn resume(context: Option<Bytes>) -> Result<Self, DocumentError> {
        let whole = Document::from_struct(context.clone().unwrap_or_default());
        let mut members = whole.members()?.unwrap_or_default();
        let Some(saved) = members.remove(CONTEXT_KEY) else {
            return Ok(Self { first_context: context, ..Self::default() });
        };
        let saved_context =
            |key: &str| saved.get(key)?.map(|context| context.to_struct()).transpose();
        let summary = saved.get(SUMMARY)?.ok_or(DocumentError::Malformed)?.to_json()?;
        let summary: Summary =
            serde_json::from_str(&summary).map_err(|_| DocumentError::Malformed)?;

        // An earlier step may have forged it, and each look-up below goes through all of it.
        if summary.asked.len() > MAX_CHAIN_STEPS || summary.calls >= MAX_CALLS_PER_STEP {
            return Err(DocumentError::Malformed);
        }

        let mut steps = BTreeMap::new();
        for (step, asked) in summary.asked {
            let context = if step == summary.waiting {
                Some(Document::encode_members(members.iter().map(|(key, value)| (*key, value))))
            } else {
                saved_context(&step.to_string())?
            };
            steps.insert(step, Resume { asked, context });
        }
        Ok(Self { calls: summary.calls, first_context: saved_context(FIRST_CONTEXT)?, steps })
    }

    /// The response's context: the waiting step's, with the progress up to that step.
    pub fn suspend(
        self,
        waiting: usize,
        asked: StepRequirements,
        context: Option<Bytes>,
    ) -> Result<Bytes, DocumentError> {
        let mut summary =
            Summary { calls: self.calls + 1, asked: [(waiting, asked)].into(), waiting };
        let mut saved =
            vec![(FIRST_CONTEXT.to_owned(), self.first_context.map(Document::from_struct))];
        for (step, resume) in self.steps.into_iter().filter(|(step, _)| *step < waiting) {
            summary.asked.insert(step, resume.asked);
            saved.push((step.to_string(), resume.context.map(Document::from_struct)));
        }
        saved.push((SUMMARY.to_owned(), Some(Document::encode(&summary)?)));
        let saved = saved.iter().filter_map(|(key, value)| Some((&key[..], value.as_ref()?)));
        let saved = Document::from_struct(Document::encode_members(saved));

        let context = Document::from_struct(context.unwrap_or_default());
        let mut members = context.members()?.unwrap_or_default();
        members.insert(CONTEXT_KEY, saved);
        Ok(Document::encode_members(members.iter().map(|(key, value)| (*key, value))))
    }
}
