//! Holds each call to its tenant's rule. With no policy, a call has no grant and nothing is checked.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context as _;
use bulkhead_policy::{Code, Grant, PolicyFile, Refusal, Terms};
use bulkhead_proto::v1::{RunFunctionResponse, Severity};
use bulkhead_shares::Tenant;

use super::Function;
use super::route::{Call, Route};
use super::state::State;
use crate::guests::Location;
use crate::guests::builtin::BUILTINS;
use crate::sandbox::{Limit, Limits, Permit};

/// Reads the policy file. A server goes on to follow it.
pub fn open(path: &Path, is_serving: bool) -> anyhow::Result<Arc<PolicyFile>> {
    let builtins = BUILTINS.iter().map(|builtin| builtin.name).collect();
    let file = Arc::new(PolicyFile::open(path, builtins).context("--policy")?);
    if is_serving {
        file.follow().context("cannot watch the policy file")?;
    }
    Ok(file)
}

impl Function {
    /// Puts each call of a route under the rule that the current tenant has now.
    pub(super) fn police(&self, mut route: Route) -> Result<Route, String> {
        let Some(policy) = &self.policy else { return Ok(route) };
        let grant = policy.grant(Tenant::current().name()).map_err(|it| it.to_string())?;
        for call in route.calls_mut() {
            if let Location::Oci(artifact) = &mut call.guest {
                let terms = grant.guest(Code::Pulled(&artifact.reference)).ok();
                Arc::make_mut(artifact).signers = terms.and_then(|terms| terms.signers());
            }
            call.grant = Some(grant.clone());
        }
        Ok(route)
    }

    /// The lowest of the flags' limits, the rule's and the input's.
    pub(super) fn limits(&self, call: &Call) -> Limits {
        call.narrowing.apply(self.ceilings_for(call))
    }

    /// What the call may fetch, if its guest is one that does.
    pub(super) fn permit(&self, call: &Call) -> Option<Permit> {
        let logins = call.logins.clone()?;
        let policy = call.grant.clone().map(|grant| Arc::new(grant) as _);
        Some(Permit { fetcher: self.fetcher.clone(), logins, policy, only: None, failure: None })
    }

    /// What set a limit, and so can raise it.
    pub(super) fn remedy(&self, call: &Call, limit: Limit) -> String {
        let (flagged, ruled) =
            (self.ceilings.for_guest(call.guest.budget()), self.ceilings_for(call));
        if let Some(field) = call.narrowing.field(limit, &ruled) {
            return format!("spec.limits.{field}");
        }
        let field = match limit {
            Limit::Fuel if ruled.fuel < flagged.fuel => "fuel",
            Limit::Memory if ruled.memory < flagged.memory => "memory",
            _ => return limit.flag().to_owned(),
        };
        format!("`limits.{field}` of policy rule {:?}", call.grant.as_ref().map_or("", Grant::rule))
    }

    fn ceilings_for(&self, call: &Call) -> Limits {
        let flagged = self.ceilings.for_guest(call.guest.budget());
        let Some(allowance) = call.grant.as_ref().map(Grant::allowance) else { return flagged };
        let lower = |limit: u64, to: Option<u64>| limit.min(to.unwrap_or(limit));
        let (fuel, memory) =
            (lower(flagged.fuel, allowance.fuel), lower(flagged.memory, allowance.memory));
        Limits { fuel, memory, ..flagged }
    }
}

impl Call {
    /// Whether the rule allows the guest. Ask before any cache is asked for it.
    pub(super) fn terms(&self) -> Result<Option<Terms<'_>>, Refusal> {
        let code = match &self.guest {
            Location::Oci(artifact) => Code::Pulled(&artifact.reference),
            named => Code::Named(named.name()),
        };
        self.grant.as_ref().map(|grant| grant.guest(code)).transpose()
    }

    /// Checks the guest and what it would be shown, and takes out the credentials that it may not see.
    pub(super) fn check_before(&self, state: &mut State) -> Result<(), Refusal> {
        let (Some(grant), Some(terms)) = (&self.grant, self.terms()?) else { return Ok(()) };
        grant.check_answers(&state.request)?;
        state.request.credentials.retain(|name, _| {
            terms.credential(name).map_err(|why| state.withheld.insert(name.clone(), why)).is_ok()
        });
        Ok(())
    }

    /// Checks what the guest has asked for, even if it failed, and else what it has composed.
    pub(super) fn check_after(&self, state: &mut State, has_failed: bool) -> Result<(), Refusal> {
        let (Some(grant), response) = (&self.grant, &mut state.response) else { return Ok(()) };
        if let Some(Err(refusal)) =
            response.requirements.as_ref().map(|it| grant.check_requirements(it))
        {
            response.requirements = None;
            return Err(refusal);
        }
        match &response.desired {
            Some(desired) if !has_failed && response.fatal().is_none() => {
                grant.check_composed(&state.request, desired)
            }
            _ => Ok(()),
        }
    }
}

/// A guest that lists its credentials cannot know why one is missing, so its failure gets a note.
pub fn note_withheld(state: &State, response: &mut RunFunctionResponse) {
    let Some(refusal) = state.withheld.values().next() else { return };
    let fatal = response.results.iter_mut().find(|result| result.severity() == Severity::Fatal);
    if let Some(fatal) = fatal.filter(|fatal| !fatal.message.contains("policy rule")) {
        fatal.message += &format!(" (note: {refusal})");
    }
}
