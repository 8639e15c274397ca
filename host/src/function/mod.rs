//! Answers a `RunFunctionRequest`.
//!
//! `route` reads which guests an input asks for, `chain` runs several in one call, `state` holds
//! what one guest sees and changes, and `imports` serves that through WIT. `policing` holds it all to
//! the tenant's rule.

mod chain;
mod check;
mod imports;
mod policing;
mod ready;
mod report;
mod route;
mod state;
pub(crate) mod tenant;

use std::sync::Arc;
use std::time::Instant;

use bulkhead_fetch::sources::Fetcher;
use bulkhead_policy::{PolicyFile, Refusal, Reloads};
use bulkhead_proto::Document;
use bulkhead_proto::v1::{RunFunctionRequest, RunFunctionResponse};
use bulkhead_shares::{CacheFigures, Scratch, Tenant};
use bulkhead_strict::pointer;
use prost::Message;

pub(crate) use self::check::Checks;
use self::ready::Ready;
use self::route::{Call, Route, Routes};
use self::state::State;
use crate::guests::builtin::BUILTINS;
use crate::guests::{Guests, Location};
pub use crate::guests::{Mapping, Pulling};
use crate::sandbox::bindings::problems::Problem;
use crate::sandbox::{
    Budget, Ceilings, Failure, Limit, Limits, Preparations, Printed, Sandbox, Usage,
};
pub use crate::settings::Settings;

/// The most of a guest's own error text that is passed on: far more than an event shows.
const MAX_MESSAGE_BYTES: usize = 16 << 10;

/// The Function: everything but the transport.
pub struct Function {
    sandbox: Arc<Sandbox<State>>,
    guests: Guests<State>,
    preparations: Preparations,
    fetcher: Arc<Fetcher>,
    ceilings: Ceilings,
    ttl: bulkhead_proto::Duration,
    routes: Routes,
    preload: Vec<Location>,
    policy: Option<Arc<PolicyFile>>,
}

/// A response, with what it took.
#[derive(Debug, Default)]
pub struct Answer {
    /// For Crossplane.
    pub response: RunFunctionResponse,
    /// What the guests used.
    pub usage: Usage,
    /// What they printed.
    pub printed: Printed,
}

/// Why a guest gave no answer.
enum Fault {
    Unloadable(bulkhead_fetch::registry::Error),
    Forbidden(Refusal),
    Failure(Failure),
    Problem(Problem),
}

impl Function {
    /// Sets up the engine. Guests are compiled when first needed, or by [`Function::warm_up`].
    pub fn new(settings: Settings) -> anyhow::Result<Self> {
        let open = |path| policing::open(path, settings.pulling.serving);
        let policy = settings.policy.as_deref().map(open).transpose()?;
        let (registry, cache) = settings.pulling.open(settings.sandbox.cache_dir.as_deref())?;
        let fetcher = Fetcher::new(registry.clone(), cache.clone(), settings.sandbox.cache_limit);
        let fetcher = if settings.pulling.serving { fetcher } else { fetcher.trusting_callers() };
        let locate = |flag: &str, source: &str| {
            Location::parse(source).map_err(|cause| anyhow::anyhow!("{flag}: {cause}"))
        };
        let preload = settings.preload.iter().map(|source| locate("--preload", source));
        let sandbox = Arc::new(Sandbox::new(&settings.sandbox, imports::add_to_linker)?);
        Ok(Self {
            guests: Guests::new(sandbox.clone(), registry, cache, &settings)?,
            sandbox,
            policy,
            preparations: Preparations::new(settings.sandbox.cache_limit),
            fetcher: Arc::new(fetcher),
            ceilings: settings.ceilings,
            ttl: settings.ttl.try_into()?,
            preload: preload.collect::<Result<_, _>>()?,
            routes: Routes {
                default: locate("--default-guest", &settings.default_guest)?,
                mappings: settings.mappings,
            },
        })
    }

    /// Loads the default guest, the built-in and mapped ones, and those to preload. It waits for as
    /// long as a registry that has one of them is unavailable.
    pub async fn warm_up(&self) -> anyhow::Result<()> {
        let builtins = (0..BUILTINS.len()).map(Location::Builtin);
        let mapped = self.routes.mappings.iter().filter(|mapping| mapping.is_new_kind());
        let mut locations = vec![self.routes.default.clone()];
        locations.extend(builtins.chain(mapped.map(|mapping| mapping.guest.clone())));
        locations.extend_from_slice(&self.preload);
        locations.sort_by_key(|location| self.guests.is_pulled(location));
        for location in locations {
            if let Err(cause) = self.guests.preload(&location).await {
                anyhow::bail!("cannot load guest {:?}: {cause}", location.name());
            }
        }
        Ok(())
    }

    /// Whether an input is meant for Bulkhead, be it valid or not.
    pub fn has_guest_for(&self, input: &Document) -> bool {
        self.routes.is_known(input)
    }

    /// Answers a request. Every failure is a Fatal result; dropping the future stops the guest.
    pub async fn run(&self, request: RunFunctionRequest) -> Answer {
        Tenant::new(&tenant::name_of(&request)).scope(self.answer(request)).await
    }

    /// How many instances can be alive at once.
    pub(crate) fn room(&self) -> usize {
        self.sandbox.room()
    }

    /// Of each cache in memory, by its name.
    pub fn cache_figures(&self) -> [(&'static str, CacheFigures); 3] {
        let (guests, downloads) = self.guests.figures();
        [("prepared", self.preparations.figures()), ("guests", guests), ("downloads", downloads)]
    }

    /// How the changes to the policy file have gone.
    pub fn policy_reloads(&self) -> Reloads {
        self.policy.as_deref().map(PolicyFile::reloads).unwrap_or_default()
    }

    /// The same as [`Function::run`], for a caller that is in the tenant's scope.
    pub(crate) async fn answer(&self, mut request: RunFunctionRequest) -> Answer {
        let input = request.input.clone().map(Document::from_struct);
        let route = route::route(input, &self.routes).map_err(|wrong| wrong.to_string());
        let route = route.and_then(|route| self.police(route));
        let mut answer = match route.and_then(|route| route.take_pull_credentials(&mut request)) {
            Ok(Route::One(call)) => self.call(&call, request).await,
            Ok(Route::Chain(calls)) => Box::pin(self.chain(&calls, request)).await,
            Err(message) => {
                tracing::info!("no guest can take the input");
                Answer { response: State::new(request).fail(message), ..Answer::default() }
            }
        };
        answer.response.meta.get_or_insert_default().ttl.get_or_insert(self.ttl);
        answer
    }

    async fn chain(&self, calls: &[Call], request: RunFunctionRequest) -> Answer {
        let step = |index: usize, request| self.call(&calls[index], request);
        let mut answer = chain::run(calls.len(), self.ceilings.output, &request, step).await;
        // Each step's response fitted, but their results and requirements add up.
        if answer.response.encoded_len() as u64 > self.ceilings.output {
            let what = Limit::Output.describe(&self.ceilings.for_guest(Budget::STANDARD));
            let message =
                format!("the Chain {what}, or raise the limit with {}", Limit::Output.flag());
            answer.response = State::new(request).fail(message);
        }
        answer
    }

    async fn call(&self, call: &Call, request: RunFunctionRequest) -> Answer {
        let (started, limits) = (Instant::now(), self.limits(call));
        let mut answer = Answer::default();
        let mut state = State::new(request);
        let mut fault = self.run_guest(call, &limits, &mut state, &mut answer).await.err();
        if let Err(refusal) = call.check_after(&mut state, fault.is_some()) {
            fault = Some(Fault::Forbidden(refusal));
        }

        answer.response = match &fault {
            None => state.finish(),
            Some(fault) => state.fail(self.explain(fault, call, &limits)),
        };
        policing::note_withheld(&state, &mut answer.response);
        if answer.response.encoded_len() as u64 > limits.output {
            let too_big = fault.insert(Fault::Failure(Failure::Limit(Limit::Output)));
            answer.response = state.fail(self.explain(too_big, call, &limits));
        }
        answer.response.meta.get_or_insert_default().ttl.get_or_insert(self.ttl);
        report::run(call, &state, fault.as_ref(), &answer, started);
        answer
    }

    async fn run_guest(
        &self,
        call: &Call,
        limits: &Limits,
        state: &mut State,
        Answer { usage, printed, .. }: &mut Answer,
    ) -> Result<(), Fault> {
        call.check_before(state).map_err(Fault::Forbidden)?;
        let Ready { guest, run, permit, prepared } =
            self.make_ready(call, limits, (&mut *usage, &mut *printed)).await?;
        state.prepared = prepared.map_err(Fault::Problem)?;
        state.input = call.input.clone();
        // What this call has prepared may be too large for the cache, which would account for it.
        let mut room = Scratch::default();
        if usage.fuel > 0 {
            let refuse = |short| Fault::Failure(Failure::Refused(format!("cannot run: {short}")));
            room.cover(state.prepared.len() as u64).map_err(refuse)?;
        }

        let finished =
            self.sandbox.call(&guest, &run, (), Some(std::mem::take(state)), limits, permit).await;
        *state = finished.state.unwrap_or_default();
        *usage += finished.usage;
        printed.append(&finished.printed);
        let (ended,): (Result<(), Problem>,) = finished.result.map_err(Fault::Failure)?;
        ended.map_err(Fault::Problem)
    }

    fn explain(&self, fault: &Fault, call: &Call, limits: &Limits) -> String {
        let name = call.guest.name();
        let place =
            |below: &str| pointer::to_field_path("input", &format!("{}{below}", call.input_at));
        let guest = match &call.at[..] {
            "" => format!("guest {name:?}"),
            at => format!("guest {name:?} at {}", pointer::to_field_path("input", at)),
        };
        let mut message = match fault {
            Fault::Unloadable(cause) => format!("cannot load {guest}: {cause}"),
            Fault::Forbidden(refusal) => format!("{guest}: {refusal}"),
            Fault::Failure(Failure::Limit(limit)) => {
                let remedy = self.remedy(call, *limit);
                format!("{guest} {}, or raise the limit with {remedy}", limit.describe(limits))
            }
            Fault::Failure(failure) => format!("{guest} {failure}"),
            Fault::Problem(Problem { message, place: None }) => format!("{guest}: {message}"),
            Fault::Problem(Problem { message, place: Some(at) }) => {
                let position =
                    at.position.map(|p| format!(", line {}, column {}", p.line, p.column));
                format!(
                    "guest {name:?}: {}{}: {message}",
                    place(&at.pointer),
                    position.unwrap_or_default()
                )
            }
        };
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        message
    }
}
