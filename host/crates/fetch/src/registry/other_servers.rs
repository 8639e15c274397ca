//! The same settings and credentials, for servers that are not registries.

use oci_client::secrets::RegistryAuth;

use crate::registry::endpoint::{blocking, is_loopback, unless_silent};
use crate::registry::{Credentials, Registry, Result};

impl Registry {
    /// Whether `HOST[:PORT]` may be reached over plain HTTP.
    pub fn allows_plain_http(&self, host: &str) -> bool {
        self.plain_anywhere
            || self.plain_loopback && is_loopback(host)
            || self.flags().plain_http_registry.iter().any(|listed| listed == host)
    }

    /// The user name and password for a host: the caller's, or with `or_operator` the operator's.
    pub async fn password(
        &self,
        host: &str,
        credentials: &Credentials,
        or_operator: bool,
    ) -> Result<Option<(String, String)>> {
        let config = self.shared.docker_config.clone().filter(|_| or_operator);
        let host = host.to_owned();
        let credentials = credentials.clone();
        let found = blocking(move || credentials.for_host(&host, false, config.as_deref()));
        Ok(match unless_silent(found).await?? {
            RegistryAuth::Basic(username, password) => Some((username, password)),
            _ => None,
        })
    }
}
