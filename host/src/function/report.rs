//! Tells the operator how each run of a guest went.

use super::route::Call;
use super::state::State;
use super::{Answer, Fault};
use crate::sandbox::{Failure, Usage};

/// A guest's messages may quote any value of the request, so only the kind of a fault is logged.
pub(super) fn run(call: &Call, state: &State, fault: Option<&Fault>, answer: &Answer) {
    let (guest, Usage { time, fuel, peak_memory }) = (call.guest.name(), answer.usage);
    let cause = match fault {
        None if answer.response.fatal().is_none() => {
            return tracing::debug!(
                guest,
                xr = state.composite_name(),
                ?time,
                fuel,
                peak_memory,
                "ran"
            );
        }
        None | Some(Fault::Problem(_)) => "error",
        Some(Fault::Forbidden(_)) => "policy",
        Some(Fault::Unloadable(_)) => "unloadable",
        Some(Fault::Failure(Failure::Limit(limit))) => limit.flag().trim_start_matches('-'),
        Some(Fault::Failure(Failure::Refused(_))) => "refused",
        Some(Fault::Failure(Failure::Crashed(_))) => "crash",
    };
    tracing::info!(guest, xr = state.composite_name(), cause, ?time, fuel, peak_memory, "failed");
}
