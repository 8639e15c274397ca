//! What one host is shown.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// The user name under which registries that issue identity tokens take one as a password.
const IDENTITY_TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";

/// As in a Docker config, a field that is not set is empty. It has no `Debug`, so that nothing logs it.
#[derive(Default, PartialEq, Eq)]
pub struct Login {
    pub username: String,
    pub password: String,
    /// An OAuth 2 refresh token, which the token service trades for a token.
    pub identity_token: String,
    /// A token that the registry takes as it is.
    pub registry_token: String,
}

impl Login {
    pub fn new(username: &str, password: &str) -> Self {
        Self { username: username.into(), password: password.into(), ..Self::default() }
    }

    /// `None` if no field is set.
    pub fn non_empty(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }

    /// The user name and password for Basic authentication.
    pub fn basic(&self) -> Option<(&str, &str)> {
        match (self.username.as_str(), self.password.as_str(), self.identity_token.as_str()) {
            ("", "", "") => None,
            ("", "", token) => Some((IDENTITY_TOKEN_USER, token)),
            (username, "", token) => Some((username, token)),
            (username, password, _) => Some((username, password)),
        }
    }

    /// Each form in which a server may have seen it, and so may repeat it.
    pub fn secrets(&self) -> Vec<String> {
        let mut secrets =
            vec![self.password.clone(), self.identity_token.clone(), self.registry_token.clone()];
        if let Some((username, password)) = self.basic() {
            secrets.push(BASE64_STANDARD.encode(format!("{username}:{password}")));
        }
        secrets
    }
}
