//! Takes the credentials that pull guests out of a request, so that no guest sees them.

use std::sync::Arc;

use bulkhead_fetch::registry::Credentials;
use bulkhead_proto::v1::RunFunctionRequest;
use bulkhead_proto::v1::credentials::Source;
use bulkhead_strict::pointer;

use super::{GuestCall, Result, Route, source_logins};
use crate::guests::Location;

impl Route {
    /// Moves each `spec.pullCredentials` from the request to the call that names it.
    pub fn take_pull_credentials(
        mut self,
        request: &mut RunFunctionRequest,
    ) -> Result<Self, String> {
        let calls = self.calls_mut();
        for GuestCall { guest, pull_credentials, at, .. } in calls.iter_mut() {
            if let (Location::Oci(artifact), Some(name)) = (guest, pull_credentials) {
                Arc::make_mut(artifact).credentials = read(request, name).map_err(|cause| {
                    let place =
                        pointer::to_field_path("input", &format!("{at}/spec/pullCredentials"));
                    format!("{place}: {cause}")
                })?;
            }
        }
        source_logins::take(calls, request);
        for name in calls.iter().filter_map(|call| call.pull_credentials.as_ref()) {
            request.credentials.remove(name);
        }
        Ok(self)
    }
}

pub fn no_credential(name: &str) -> String {
    format!("the step has no credential {name:?}; add it to the step's `credentials`")
}

fn read(request: &RunFunctionRequest, name: &str) -> Result<Credentials, String> {
    let source = request.credentials.get(name).and_then(|secret| secret.source.as_ref());
    let Some(Source::CredentialData(secret)) = source else {
        return Err(no_credential(name));
    };
    Credentials::from_secret(|key| secret.data.get(key).map(|value| &value[..]))
        .map_err(|error| format!("the credential {name:?}: {error}"))
}
