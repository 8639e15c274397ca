//! Takes the credentials that pull sources out of a request, so that no guest sees them.

use std::collections::BTreeMap;
use std::sync::Arc;

use bulkhead_proto::v1::RunFunctionRequest;
use bulkhead_proto::v1::credentials::Source;
use bulkhead_sandbox::Logins;

use super::GuestCall;

/// Gives logins to each call whose guest fetches, and so the right to fetch.
pub fn take(calls: &mut [GuestCall], request: &mut RunFunctionRequest) {
    for call in calls.iter_mut() {
        let Some(logins) = call.guest.source_logins() else { continue };
        let secret = request.credentials.get(&logins.credential);
        let step = match secret.and_then(|secret| secret.source.as_ref()) {
            Some(Source::CredentialData(secret)) => secret.data.clone(),
            None => BTreeMap::new(),
        };
        call.logins = Some(Arc::new(Logins { step, fallback: logins.operator_login() }));
    }
    // Only now, since several steps of a Chain may use one credential.
    for logins in calls.iter().filter_map(|call| call.guest.source_logins()) {
        request.credentials.remove(&logins.credential);
    }
}
