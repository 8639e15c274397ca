//! The same credentials, for servers that are not registries.

use crate::registry::login::Login;
use crate::registry::{Credentials, Registry, Result};

impl Registry {
    /// The user name and password for a host: the caller's, or with `or_operator` the operator's.
    pub async fn password(
        &self,
        host: &str,
        credentials: &Credentials,
        or_operator: bool,
    ) -> Result<Option<(String, String)>> {
        let config = self.shared.docker_config.clone().filter(|_| or_operator);
        let login = credentials.clone().login(host, "", config).await?;
        let basic = login.as_ref().and_then(Login::basic);
        Ok(basic.map(|(username, password)| (username.into(), password.into())))
    }
}
