//! Holds each call to its tenant's rule. With no policy, only its required Secrets are checked.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Context as _;
use bulkhead_policy::{Code, Grant, PolicyFile, Refusal, Terms};
use bulkhead_proto::v1::{RunFunctionRequest, RunFunctionResponse, Severity};
use bulkhead_sandbox::{Failure, FetchPermit, Limit, Limits};
use bulkhead_shares::Tenant;

use crate::explain::Fault;
use crate::guests::Location;
use crate::route::{GuestCall, Route};
use crate::state::StepState;
use crate::{Function, FunctionOptions, chain};

/// Reads the policy file, if there is one. A server goes on to follow it.
pub fn open(options: &FunctionOptions) -> anyhow::Result<Option<Arc<PolicyFile>>> {
    let Some(path) = &options.policy else { return Ok(None) };
    let file = Arc::new(PolicyFile::open(path, options.builtins.names()).context("--policy")?);
    if options.pulls.serving {
        file.follow().context("cannot watch the policy file")?;
    }
    Ok(Some(file))
}

impl Function {
    /// Puts each call of a route under the rule that the current tenant has now.
    pub(crate) fn apply_policy(&self, mut route: Route) -> Result<Route, String> {
        let Some(policy) = &self.policy else { return Ok(route) };
        let grant =
            policy.grant(Tenant::current().name()).map_err(|refusal| refusal.to_string())?;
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
    pub(crate) fn limits(&self, call: &GuestCall) -> Limits {
        call.limits.apply(self.ceilings_for(call))
    }

    /// What the call may fetch, if its guest is one that does.
    pub(crate) fn permit(&self, call: &GuestCall) -> Option<FetchPermit> {
        let logins = call.logins.clone()?;
        let policy = call.grant.clone().map(|grant| Arc::new(grant) as _);
        Some(FetchPermit::new(self.fetcher.clone(), logins, policy))
    }

    /// What set a limit, and so can raise it.
    pub(crate) fn setting_of(&self, call: &GuestCall, limit: Limit) -> String {
        let by_flags = self.ceilings.for_guest(call.guest.default_limits());
        let by_rule = self.ceilings_for(call);
        if let Some(field) = call.limits.field(limit, &by_rule) {
            return format!("spec.limits.{field}");
        }
        let field = match limit {
            Limit::Fuel if by_rule.fuel < by_flags.fuel => "fuel",
            Limit::Memory if by_rule.memory < by_flags.memory => "memory",
            _ => return limit.flag().to_owned(),
        };
        format!("`limits.{field}` of policy rule {:?}", call.grant.as_ref().map_or("", Grant::rule))
    }

    fn ceilings_for(&self, call: &GuestCall) -> Limits {
        let by_flags = self.ceilings.for_guest(call.guest.default_limits());
        let Some(allowance) = call.grant.as_ref().map(Grant::allowance) else { return by_flags };
        let lower = |limit: u64, to: Option<u64>| limit.min(to.unwrap_or(limit));
        let fuel = lower(by_flags.fuel, allowance.fuel);
        let memory = lower(by_flags.memory, allowance.memory);
        Limits { fuel, memory, ..by_flags }
    }
}

impl Route {
    /// Takes out the answers that only a Chain's step can have asked for, if it may no longer ask.
    /// Crossplane may open a call with answers to the last reconcile's requirements.
    pub(crate) fn hide_fenced_answers(&mut self, request: &mut RunFunctionRequest) {
        let Some(call) = self.calls_mut().first() else { return };
        request.required_resources.retain(|name, answer| {
            !(chain::is_steps_requirement(name) && call.grant().holds_fenced_secret(answer))
        });
    }
}

impl GuestCall {
    fn grant(&self) -> Cow<'_, Grant> {
        match &self.grant {
            Some(grant) => Cow::Borrowed(grant),
            None => Cow::Owned(Grant::without_policy(Tenant::current().name())),
        }
    }

    /// Whether the rule allows the guest. Ask before any cache is asked for it.
    pub(crate) fn terms(&self) -> Result<Option<Terms<'_>>, Refusal> {
        let code = match &self.guest {
            Location::Oci(artifact) => Code::Pulled(&artifact.reference),
            named => Code::Named(named.name()),
        };
        self.grant.as_ref().map(|grant| grant.guest(code)).transpose()
    }

    /// Checks the guest and what it would be shown, and takes out the credentials that it may not see.
    pub(crate) fn check_before(&self, state: &mut StepState) -> Result<(), Refusal> {
        let terms = self.terms()?;
        self.grant().check_answers(&state.request)?;
        let Some(terms) = terms else { return Ok(()) };
        for name in state.request.credentials.keys() {
            if let Err(refusal) = terms.credential(name) {
                state.withheld.insert(name.clone(), refusal);
            }
        }
        state.request.credentials.retain(|name, _| !state.withheld.contains_key(name));
        Ok(())
    }

    /// Checks what the guest has asked for, even if it failed, and else what it has composed. Gives
    /// the fault that the call ends with.
    pub(crate) fn check_after(&self, state: &mut StepState, fault: Option<Fault>) -> Option<Fault> {
        let grant = self.grant();
        match check_requirements(&grant, state) {
            Ok(Answers::Granted) => {}
            Ok(Answers::Stale) => {
                state.keep_only_requirements();
                return None;
            }
            Err(refusal) => {
                // Its results may quote an answer from an earlier reconcile.
                state.response = RunFunctionResponse::default();
                return Some(Fault::Forbidden(refusal));
            }
        }
        if fault.is_some() || state.response.fatal().is_some() {
            return fault;
        }
        let desired = state.response.desired.as_ref()?;
        let record_label = match &self.guest {
            Location::Builtin(builtin) => builtin.record_label.as_deref(),
            Location::File(_) | Location::Oci(_) => None,
        };
        grant.check_composed(&state.request, desired, record_label).err().map(Fault::Forbidden)
    }
}

/// What a guest was shown under the names of its own requirements.
enum Answers {
    Granted,
    /// One holds a fenced Secret, so it is not the answer to the selector that the guest gave now.
    /// Crossplane will replace it and call again, and nothing made of it may carry over.
    Stale,
}

fn check_requirements(grant: &Grant, state: &StepState) -> Result<Answers, Refusal> {
    let Some(asked) = &state.response.requirements else { return Ok(Answers::Granted) };
    grant.check_requirements(asked)?;
    let is_fenced = |name: &&String| {
        let answer = state.request.required_resources.get(*name);
        answer.is_some_and(|answer| grant.holds_fenced_secret(answer))
    };
    if asked.resources.keys().any(|name| is_fenced(&name)) {
        return Ok(Answers::Stale);
    }
    // The answer to one of these comes in the other field, so the fenced one would stay.
    match asked.extra_resources.keys().find(is_fenced) {
        Some(name) => Err(grant.refuse_answer(name)),
        None => Ok(Answers::Granted),
    }
}

/// A guest that lists its credentials cannot know why one is missing, so its own failure gets a note.
pub fn note_withheld(state: &StepState, fault: Option<&Fault>, response: &mut RunFunctionResponse) {
    let Some(refusal) = state.withheld.values().next() else { return };
    let is_guests_own =
        matches!(fault, None | Some(Fault::Problem(_) | Fault::Failure(Failure::Crashed(_))));
    let fatal = response.results.iter_mut().find(|result| result.severity() == Severity::Fatal);
    if is_guests_own && let Some(fatal) = fatal {
        fatal.message += &format!(" (note: {refusal})");
    }
}
