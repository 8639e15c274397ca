//! Takes the credentials that pull sources out of a request, so that no guest sees them.

use std::sync::Arc;

use bulkhead_proto::v1::RunFunctionRequest;
use bulkhead_proto::v1::credentials::Source;
use bulkhead_registry::Credentials;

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
            Arc::new(Logins { step, fallback: from_environment(fetches) })
        });
    }
    for fetches in calls.iter().filter_map(|call| fetches(&call.guest)) {
        request.credentials.remove(fetches.credential);
    }
}

/// The operator's password always names a host, since a step could name any server as its source.
fn from_environment(fetches: &Fetches) -> Credentials {
    let [url, username, password] = fetches.login_variables;
    let read = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let Some(password) = read(password) else { return Credentials::Operator };
    let url = read(url).unwrap_or_else(|| "github.com".into());
    let username = read(username).unwrap_or_default();
    let fields = [("url", &url), ("username", &username), ("password", &password)];
    let get = |key: &str| fields.iter().find(|(name, _)| *name == key).map(|(_, it)| it.as_bytes());
    Credentials::from_secret(get).unwrap_or_default()
}
