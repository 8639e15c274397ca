//! Takes the credentials that pull sources out of a request, so that no guest sees them.

use std::sync::Arc;

use bulkhead_proto::v1::RunFunctionRequest;
use bulkhead_proto::v1::credentials::Source;

use super::Call;
use crate::guests::Location;
use crate::guests::builtin::{BUILTINS, Fetches};
use crate::sandbox::Logins;

fn fetches(guest: &Location) -> Option<&'static Fetches> {
    match guest {
        Location::Builtin(index) => BUILTINS[*index].fetches.as_ref(),
        _ => None,
    }
}

/// Gives logins to each call whose guest fetches, and so the right to fetch.
pub fn take(calls: &mut [Call], request: &mut RunFunctionRequest) {
    for call in calls.iter_mut() {
        call.logins = fetches(&call.guest).map(|fetches| {
            let secret = request.credentials.get(fetches.credential);
            let step = match secret.and_then(|secret| secret.source.as_ref()) {
                Some(Source::CredentialData(secret)) => secret.data.clone().into_iter().collect(),
                None => Default::default(),
            };
            Arc::new(Logins { step, fallback: fetches.operator_login() })
        });
    }
    for fetches in calls.iter().filter_map(|call| fetches(&call.guest)) {
        request.credentials.remove(fetches.credential);
    }
}
