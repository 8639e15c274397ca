//! Who pulls or pushes.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::registry::docker_config::DockerConfig;
use crate::registry::http::SILENCE_TIMEOUT;
use crate::registry::login::Login;
use crate::registry::reference::parse_host;
use crate::registry::{Digest, Error, Result};

/// A caller's credentials. For a host that they do not cover, the operator's are used.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum Credentials {
    /// The operator's Docker config and its helpers, or else none.
    #[default]
    Operator,
    /// A user name and a password or token.
    Password {
        /// The only registry that they are for; with none, the one that the reference names.
        host: Option<String>,
        /// The user name.
        username: String,
        /// The password.
        password: String,
    },
    /// The text of a Docker config. Only its `auths` count: a caller must not run programs.
    DockerConfig(Vec<u8>),
}

impl Credentials {
    /// Reads a Secret, given a way to get its keys: `.dockerconfigjson` or `config.json`, or else
    /// `username` and `password`, with an optional `url` that names their registry.
    pub fn from_secret<'a>(get: impl Fn(&str) -> Option<&'a [u8]>) -> Result<Self> {
        if let Some(config) = get(".dockerconfigjson").or_else(|| get("config.json")) {
            return Ok(Self::DockerConfig(
                DockerConfig::parse(config)?.without_helpers().to_bytes(),
            ));
        }
        // A value made from a file ends with a line end that is no part of it.
        let text = |key| {
            get(key)
                .map(|value| String::from_utf8_lossy(value).trim_end_matches(['\r', '\n']).into())
        };
        let (Some(username), Some(password)) = (text("username"), text("password")) else {
            return Err(Error::invalid(
                "it needs the key .dockerconfigjson, or the keys username and password",
            ));
        };
        let host = text("url").filter(|url: &String| !url.is_empty()).map(|url| {
            let rest = url.split_once("://").map_or(&*url, |(_, rest)| rest);
            parse_host(rest.split('/').next().unwrap_or(rest))
                .map_err(|cause| Error::invalid(cause).context("url"))
        });
        Ok(Self::Password { host: host.transpose()?, username, password })
    }

    /// Equal for equal credentials only: what a cache tells its callers apart by.
    pub fn fingerprint(&self) -> Digest {
        match self {
            Self::Operator => Digest::of_parts([]),
            Self::DockerConfig(config) => Digest::of_parts([config.as_slice()]),
            Self::Password { host, username, password } => Digest::of_parts(
                [host.as_deref().unwrap_or_default(), username, password].map(str::as_bytes),
            ),
        }
    }

    /// A password that names no host is for the reference's own, and not for its mirrors.
    pub(crate) fn for_mirror(&self) -> Self {
        match self {
            Self::Password { host: None, .. } => Self::Operator,
            other => other.clone(),
        }
    }

    /// What to show `host` for `repository`: these, or else what the operator's config has.
    pub(crate) async fn login(
        self,
        host: &str,
        repository: &str,
        operator_config: Option<PathBuf>,
    ) -> Result<Option<Login>> {
        let place = [host, repository].map(str::to_owned);
        // Not at the tenant's cost, as the time goes in waiting for a helper.
        let search = tokio::task::spawn_blocking(move || {
            let [host, repository] = &place;
            match (self.own_login(host, repository)?, operator_config) {
                (None, Some(path)) => login_in_file(&path, host, repository)
                    .map_err(|error| error.context(path.display())),
                (own, _) => Ok(own),
            }
        });
        match tokio::time::timeout(SILENCE_TIMEOUT, search).await {
            Ok(Ok(found)) => found,
            _ => {
                Err(Error::unavailable(format!("the credential helper for {host} does not answer")))
            }
        }
    }

    fn own_login(&self, host: &str, repository: &str) -> Result<Option<Login>> {
        match self {
            Self::Operator => Ok(None),
            Self::Password { host: only, username, password } => {
                let is_for_host = only.as_ref().is_none_or(|only| only == host);
                Ok(is_for_host.then(|| Login::new(username, password)))
            }
            Self::DockerConfig(config) => {
                DockerConfig::parse(config)?.without_helpers().login(host, repository)
            }
        }
    }
}

/// Reads the file each time, as a mounted Secret changes while the process runs.
fn login_in_file(path: &Path, host: &str, repository: &str) -> Result<Option<Login>> {
    use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    match std::fs::read(path) {
        Ok(config) => DockerConfig::parse(&config)?.login(host, repository),
        // A file that the operator named was opened at start; the default one need not be ours.
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied) => {
            Ok(None)
        }
        Err(error) => Err(Error::unavailable(error.to_string())),
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Operator => "Operator",
            Self::Password { .. } => "Password(..)",
            Self::DockerConfig(_) => "DockerConfig(..)",
        })
    }
}
