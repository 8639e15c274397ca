//! Who pulls or pushes.

use std::path::Path;
use std::{fmt, io};

use docker_credential::{CredentialRetrievalError as Lookup, DockerCredential};
use oci_client::secrets::RegistryAuth;
use serde_json::{Value, json};

use crate::registry::reference::{DOCKER_HUB, parse_host};
use crate::registry::{Digest, Error, Result};

/// Docker Hub's key in a Docker config.
const DOCKER_HUB_KEY: &str = "https://index.docker.io/v1/";

/// The user name under which registries that issue identity tokens take one as a password.
const IDENTITY_TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";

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
            let auths = read_config(config)?.get("auths").cloned();
            return Ok(Self::DockerConfig(json!({ "auths": auths }).to_string().into()));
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

    /// What to show `host`. Blocks while a helper runs.
    pub(crate) fn for_host(
        &self,
        host: &str,
        is_mirror: bool,
        operator_config: Option<&Path>,
    ) -> Result<RegistryAuth> {
        let own = match self {
            Self::Operator => None,
            Self::Password { host: only, username, password } => only
                .as_ref()
                .map_or(!is_mirror, |only| only == host)
                .then(|| RegistryAuth::Basic(username.clone(), password.clone())),
            Self::DockerConfig(config) => {
                look_up(&json!({ "auths": read_config(config)?.get("auths") }), host)?
            }
        };
        let found = match (own, operator_config) {
            (None, Some(path)) => {
                look_up_in_file(path, host).map_err(|e| e.context(path.display()))?
            }
            (own, _) => own,
        };
        Ok(found.unwrap_or(RegistryAuth::Anonymous))
    }
}

/// Reads the file each time, as a mounted Secret changes while the process runs.
fn look_up_in_file(path: &Path, host: &str) -> Result<Option<RegistryAuth>> {
    use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    match std::fs::read(path) {
        Ok(config) => look_up(&read_config(&config)?, host),
        // A file that the operator named was opened at start; the default one need not be ours.
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied) => {
            Ok(None)
        }
        Err(error) => Err(Error::unavailable(error.to_string())),
    }
}

fn read_config(text: &[u8]) -> Result<Value> {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).trim_ascii();
    serde_json::from_slice(if text.is_empty() { b"{}" } else { text })
        .map_err(|error| Error::invalid(format!("the Docker config is not JSON: {error}")))
}

fn look_up(config: &Value, host: &str) -> Result<Option<RegistryAuth>> {
    let ask =
        |key| docker_credential::get_credential_from_reader(config.to_string().as_bytes(), key);
    // `auths` are found by host; helpers know Docker Hub by its URL.
    let found = match ask(host) {
        Err(_) if host == DOCKER_HUB => ask(DOCKER_HUB_KEY),
        found => found,
    };
    match found {
        Ok(DockerCredential::UsernamePassword(username, password)) => {
            Ok(Some(RegistryAuth::Basic(username, password)))
        }
        Ok(DockerCredential::IdentityToken(token)) => {
            Ok(Some(RegistryAuth::Basic(IDENTITY_TOKEN_USER.into(), token)))
        }
        Err(Lookup::NoCredentialConfigured) => Ok(None),
        Err(Lookup::HelperFailure { stdout, .. }) if stdout.contains("credentials not found") => {
            Ok(None)
        }
        // What a helper prints stays out, as it may be a secret.
        Err(Lookup::HelperFailure { helper, .. }) => {
            Err(Error::unavailable(format!("{helper} failed for {host}")))
        }
        Err(Lookup::HelperCommunicationError) => Err(Error::invalid(format!(
            "cannot run the credential helper for {host}; put it on the PATH, or name another \
             --docker-config"
        ))),
        Err(error) => Err(Error::invalid(format!("the credentials for {host}: {error}"))),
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
