//! Says why a guest gave no answer, in the words of a Fatal result.

use bulkhead_policy::Refusal;
use bulkhead_sandbox::bindings::problems::{Place, Problem};
use bulkhead_sandbox::{Failure, Limits};
use bulkhead_strict::pointer;

use crate::Function;
use crate::route::GuestCall;

/// The most of a guest's own error text that is passed on: far more than an event shows.
const MAX_MESSAGE_BYTES: usize = 16 << 10;

/// Why a guest gave no answer.
pub enum Fault {
    Unloadable(bulkhead_fetch::registry::Error),
    Forbidden(Refusal),
    Failure(Failure),
    Problem(Problem),
}

impl Function {
    pub(crate) fn explain(&self, fault: &Fault, call: &GuestCall, limits: &Limits) -> String {
        let name = call.guest.name();
        let guest = match &call.at[..] {
            "" => format!("guest {name:?}"),
            at => format!("guest {name:?} at {}", pointer::to_field_path("input", at)),
        };
        let mut message = match fault {
            Fault::Unloadable(cause) => format!("cannot load {guest}: {cause}"),
            Fault::Forbidden(refusal) => format!("{guest}: {refusal}"),
            Fault::Failure(Failure::Limit(limit)) => {
                let setting = self.setting_of(call, *limit);
                format!("{guest} {}, or raise the limit with {setting}", limit.describe(limits))
            }
            Fault::Failure(failure) => format!("{guest} {failure}"),
            Fault::Problem(Problem { message, place: None }) => format!("{guest}: {message}"),
            Fault::Problem(Problem { message, place: Some(place) }) => {
                let place = describe_place("input", &call.input_at, place);
                format!("guest {name:?}: {place}: {message}")
            }
        };
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        message
    }
}

/// Such as `input.spec.source, line 3, column 1`. The guest's own input is at `input_at` in `root`.
pub fn describe_place(root: &str, input_at: &str, place: &Place) -> String {
    let field = pointer::to_field_path(root, &format!("{input_at}{}", place.pointer));
    match place.position {
        Some(position) => format!("{field}, line {}, column {}", position.line, position.column),
        None => field,
    }
}
