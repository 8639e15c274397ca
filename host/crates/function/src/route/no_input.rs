//! Where a step with no input goes.
//!
//! Such a step is usually auto-ready's. But a function with its program built in takes no input either.
//! If auto-ready ran in its place, nothing would be composed, and Crossplane would delete every resource.
//! So unless the operator names the guest, it runs only where it cannot be mistaken for such a function.

use bulkhead_proto::v1::RunFunctionRequest;

use crate::guests::{Builtins, Location};

/// How the variables end in which the originals take the program for a step with no input.
const DEFAULT_SOURCE: &str = "_DEFAULT_SOURCE";

/// What to do about a step that may have been meant for another guest.
pub const WAY_OUT: &str = "give the step the input of the function that it stands for, which for \
    auto-ready is {apiVersion: autoready.fn.crossplane.io/v1beta1, kind: Input}, or have the operator \
    set --default-guest";

/// The guest for a step with no input.
pub enum DefaultGuest {
    /// By `--default-guest`.
    Named(Location),
    /// The built-in guest that needs no input.
    Assumed(Location),
    /// None can be assumed, for this reason.
    Unknown(String),
}

impl DefaultGuest {
    /// For an operator who names none. `is_set` tells whether an environment variable has a value.
    pub fn assume(builtins: &'static Builtins, is_set: impl Fn(&str) -> bool) -> Self {
        for builtin in builtins.for_steps() {
            let mut sources =
                builtin.variables.iter().filter(|name| name.ends_with(DEFAULT_SOURCE));
            if let Some(variable) = sources.find(|name| is_set(name)) {
                return Self::Unknown(format!(
                    "the step has no input, and with {variable} set it may be meant for the guest {:?}; \
                     {WAY_OUT}",
                    builtin.name
                ));
            }
        }
        match builtins.for_steps().find(|builtin| !builtin.needs_input) {
            Some(builtin) => Self::Assumed(Location::Builtin(builtin)),
            None => Self::Unknown(format!("the step has no input; {WAY_OUT}")),
        }
    }

    pub fn location(&self) -> Result<&Location, &str> {
        match self {
            Self::Named(location) | Self::Assumed(location) => Ok(location),
            Self::Unknown(reason) => Err(reason),
        }
    }
}

/// Whether composed resources exist, and no earlier step has said what should become of them.
///
/// A step that wants them gone still leaves a desired XR.
pub fn would_delete_everything(request: &RunFunctionRequest) -> bool {
    let has_resources = request.observed.as_ref().is_some_and(|state| !state.resources.is_empty());
    let desired = request.desired.as_ref();
    has_resources
        && desired.is_none_or(|state| state.composite.is_none() && state.resources.is_empty())
}
