//! Tells the operator how each run of a guest went: in the log, the metrics and the trace.

use std::time::Instant;

use bulkhead_sandbox::{Failure, Usage};
use bulkhead_shares::Tenant;
use bulkhead_telemetry::{Metrics, Run};

use crate::Answer;
use crate::explain::Fault;
use crate::guests::Location;
use crate::route::GuestCall;
use crate::state::StepState;

/// The label of a guest that was not loaded, whose name may be any text.
const UNLOADED: &str = "_unloaded";

/// A guest's messages may quote any value of the request, so only the kind of a fault is told.
pub(crate) fn run(
    call: &GuestCall,
    state: &StepState,
    fault: Option<&Fault>,
    answer: &Answer,
    started: Instant,
) {
    let failure = match fault {
        None if answer.response.fatal().is_none() => None,
        None | Some(Fault::Problem(_)) => Some("error"),
        Some(Fault::Forbidden(_)) => Some("policy"),
        Some(Fault::Unloadable(_)) => Some("unloadable"),
        Some(Fault::Failure(Failure::Limit(limit))) => Some(limit.flag().trim_start_matches('-')),
        Some(Fault::Failure(Failure::Refused(_))) => Some("refused"),
        Some(Fault::Failure(Failure::Crashed(_))) => Some("crash"),
    };
    let tenant = Tenant::current();
    let Usage { time, fuel, peak_memory } = answer.usage;
    let tenant = tenant.name();
    let xr = || state.composite_name();
    let never_ran = fuel == 0 && matches!(fault, Some(Fault::Unloadable(_) | Fault::Forbidden(_)));
    let guest = match &call.guest {
        Location::File(_) | Location::Oci(_) if never_ran => UNLOADED,
        Location::Oci(artifact) => without_version(&artifact.name),
        guest => guest.name(),
    };
    Run { tenant, guest, started, failure, fuel, peak_memory }.record(Metrics::global(), xr);

    let guest = call.guest.name();
    match failure {
        None => tracing::debug!(tenant, guest, xr = xr(), ?time, fuel, peak_memory, "ran"),
        Some(cause) => {
            tracing::info!(tenant, guest, xr = xr(), cause, ?time, fuel, peak_memory, "failed");
        }
    }
}

/// So that a release adds no series.
fn without_version(reference: &str) -> &str {
    let named = reference.split_once('@').map_or(reference, |(named, _digest)| named);
    match named.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => repository,
        _ => named,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_has_the_port_but_no_tag_or_digest() {
        for repository in ["oci://example.org/a", "oci://example.org:5000/a/b"] {
            for version in ["", ":v1", "@sha256:00", ":v1@sha256:00"] {
                assert_eq!(without_version(&format!("{repository}{version}")), repository);
            }
        }
    }
}
