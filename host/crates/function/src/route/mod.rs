//! Reads which guests an input asks for.
//!
//! Only the top of the input is read here, in its wire form: the rest is the guest's.

mod kinds;
mod limits;
pub mod no_input;
mod pull_credentials;
mod source_logins;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use bulkhead_policy::Grant;
use bulkhead_proto::Document;
use bulkhead_sandbox::Logins;
use bulkhead_strict::{pointer, unknown};

use self::kinds::Kind;
use self::limits::InputLimits;
use self::no_input::DefaultGuest;
pub use self::pull_credentials::no_credential;
pub use self::source_logins::take as take_source_logins;
use crate::guests::{Builtins, Location, Mapping};

/// Several times the longest real pipeline. Each step has its own fuel, so this bounds a request's.
pub const MAX_CHAIN_STEPS: usize = 32;

type Result<T, E = InputError> = std::result::Result<T, E>;

/// What is wrong with an input, and a pointer to where.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", pointer::to_field_path("input", .at))]
pub struct InputError {
    pub at: String,
    pub cause: String,
}

/// The operator's choices of guests.
pub struct Routes {
    pub builtins: &'static Builtins,
    /// For a step with no input.
    pub default: DefaultGuest,
    pub mappings: Vec<Mapping>,
}

impl Routes {
    pub fn is_known(&self, input: &Document) -> bool {
        kinds::declared(input, self).is_ok()
    }

    /// Whether its group agrees too. Other functions also have kinds such as `Input`.
    pub fn is_in_own_group(&self, input: &Document) -> bool {
        kinds::is_in_own_group(input, self)
    }
}

pub enum Route {
    One(GuestCall),
    Chain(Vec<GuestCall>),
}

impl Route {
    pub fn calls(&self) -> &[GuestCall] {
        match self {
            Self::One(call) => std::slice::from_ref(call),
            Self::Chain(calls) => calls,
        }
    }

    pub fn calls_mut(&mut self) -> &mut [GuestCall] {
        match self {
            Self::One(call) => std::slice::from_mut(call),
            Self::Chain(calls) => calls,
        }
    }
}

/// One guest to run.
pub struct GuestCall {
    pub guest: Location,
    pub input: Option<Document>,
    /// The step has no input, and the operator has named no guest for that.
    pub is_assumed: bool,
    /// What `spec.limits` asks for.
    pub limits: InputLimits,
    /// The name of the step's credential that pulls the guest.
    pub pull_credentials: Option<String>,
    /// What fetches the guest's sources, if it is one that may fetch.
    pub logins: Option<Arc<Logins>>,
    /// The tenant's rule, if there is a policy.
    pub grant: Option<Grant>,
    /// A pointer into the request's input, to the part that chose the guest.
    pub at: String,
    /// A pointer to the guest's own input.
    pub input_at: String,
}

pub fn route(input: Option<Document>, routes: &Routes) -> Result<Route> {
    let part = Part { value: input, at: String::new() };
    if part.kind(routes)? != Kind::Chain {
        return call(part, routes).map(Route::One);
    }
    chain(&part, routes).map(Route::Chain)
}

fn chain(chain: &Part, routes: &Routes) -> Result<Vec<GuestCall>> {
    let [steps] = chain.spec(["steps"])?;
    let items = steps.value.as_ref().map(Document::items).transpose();
    let items = items.map_err(|error| steps.error(error))?.flatten().unwrap_or_default();
    if items.is_empty() {
        return Err(steps.error("give a list of inputs, one for each step"));
    }
    if items.len() > MAX_CHAIN_STEPS {
        return Err(steps.error(format!("a Chain has at most {MAX_CHAIN_STEPS} steps; split it")));
    }
    let step =
        |(index, item): (usize, _)| call(steps.child(&index.to_string(), Some(item)), routes);
    items.into_iter().enumerate().map(step).collect()
}

fn call(part: Part, routes: &Routes) -> Result<GuestCall> {
    let whole = |guest, input| GuestCall {
        guest,
        input,
        is_assumed: false,
        limits: InputLimits::default(),
        pull_credentials: None,
        logins: None,
        grant: None,
        at: part.at.clone(),
        input_at: part.at.clone(),
    };
    match part.kind(routes)? {
        Kind::Nothing => {
            let guest = routes.default.location().map_err(|reason| part.error(reason))?;
            let is_assumed = matches!(routes.default, DefaultGuest::Assumed(_));
            Ok(GuestCall { is_assumed, ..whole(guest.clone(), None) })
        }
        Kind::Mapped(index) => Ok(whole(routes.mappings[index].guest.clone(), part.value.clone())),
        Kind::Builtin(builtin) => Ok(whole(Location::Builtin(builtin), part.value.clone())),
        Kind::Chain => Err(part.error("a Chain cannot hold a Chain; list its steps here")),
        Kind::Guest => {
            let [source, input, limits, credentials] =
                part.spec(["source", "input", "limits", "pullCredentials"])?;
            let name = source.text()?.filter(|name| !name.is_empty());
            let name = name.ok_or_else(|| {
                source.error("give an oci:// reference, a built-in guest's name, or a file under --guest-dir")
            })?;
            Ok(GuestCall {
                guest: Location::parse(name, routes.builtins)
                    .map_err(|cause| source.error(cause))?,
                pull_credentials: credentials.text()?.map(str::to_owned),
                logins: None,
                grant: None,
                input: input.value,
                is_assumed: false,
                limits: InputLimits::read(&limits)?,
                at: part.at,
                input_at: input.at,
            })
        }
    }
}

/// A part of the input, with its place. Null counts as missing.
struct Part {
    value: Option<Document>,
    at: String,
}

impl Part {
    fn child(&self, key: &str, value: Option<Document>) -> Self {
        let mut at = self.at.clone();
        pointer::push(&mut at, key);
        Self { value: value.filter(|value| !value.is_null()), at }
    }

    fn error(&self, cause: impl Display) -> InputError {
        InputError { at: self.at.clone(), cause: cause.to_string() }
    }

    fn kind(&self, routes: &Routes) -> Result<Kind> {
        let kind = self.value.as_ref().map(|value| kinds::of(value, routes));
        kind.unwrap_or(Ok(Kind::Nothing)).map_err(|error| self.error(error))
    }

    fn text(&self) -> Result<Option<&str>> {
        let Some(value) = &self.value else { return Ok(None) };
        let text = value.as_str().map_err(|error| self.error(error))?;
        text.map(Some).ok_or_else(|| self.error("expected a string"))
    }

    /// These fields of an object, which may have no others.
    fn fields<const N: usize>(&self, names: [&str; N]) -> Result<[Self; N]> {
        let mut members = match &self.value {
            Some(value) => value
                .members()
                .map_err(|error| self.error(error))?
                .ok_or_else(|| self.error("expected an object"))?,
            None => BTreeMap::new(),
        };
        let fields = names.map(|name| self.child(name, members.remove(name)));
        match members.into_keys().next() {
            Some(other) => Err(self.child(other, None).error(unknown("field", other, &names))),
            None => Ok(fields),
        }
    }

    /// These fields of the `spec` of one of our own kinds.
    fn spec<const N: usize>(&self, names: [&str; N]) -> Result<[Self; N]> {
        let [spec, ..] = self.fields(["spec", "apiVersion", "kind", "metadata"])?;
        spec.fields(names)
    }
}

#[cfg(test)]
mod tests;
