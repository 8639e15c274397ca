//! Finds a repository's login in a Docker config, where docker, crane or the kubelet would.

use std::cmp::Reverse;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use serde_json::{Value, json};

use crate::registry::credential_helper::{self, Answer};
use crate::registry::login::Login;
use crate::registry::reference::{DOCKER_HUB, parse_host};
use crate::registry::{Error, Result};

/// Docker Hub's key in a Docker config.
const DOCKER_HUB_KEY: &str = "https://index.docker.io/v1/";
/// A browser login stores its session under these, after that key. They are not for the registry.
const DOCKER_HUB_SESSION: [&str; 2] = ["access-token", "refresh-token"];

pub struct DockerConfig(Value);

/// How well a key fits a repository, from best to worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// `HOST/PATH`, for the repository or one of its parents. The longest is best.
    Path(Reverse<usize>),
    /// As `docker login` writes it.
    Host,
    /// Such as `https://HOST/v2/`.
    Url,
    /// The host with another path, which docker ignores.
    OtherPath,
}

impl DockerConfig {
    pub fn parse(text: &[u8]) -> Result<Self> {
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).trim_ascii();
        let config = serde_json::from_slice(if text.is_empty() { b"{}" } else { text });
        config
            .map(Self)
            .map_err(|error| Error::invalid(format!("the Docker config is not JSON: {error}")))
    }

    /// Only its `auths`, with which it runs no program.
    pub fn without_helpers(&self) -> Self {
        Self(json!({ "auths": field(&self.0, "auths") }))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_string().into()
    }

    /// Blocks while a helper runs. A server that is no registry has an empty `repository`.
    pub fn login(&self, host: &str, repository: &str) -> Result<Option<Login>> {
        let stored = self.stored_login(host, repository);
        let (helper, server) = match self.entries("credHelpers", host, repository).next() {
            Some((key, helper)) => (helper.as_str().unwrap_or_default(), key),
            None => (text(&self.0, "credsStore"), usual_key(host)),
        };
        if helper.is_empty() {
            return stored;
        }
        match credential_helper::ask(helper, server)? {
            // A password in the file is from before the helper was set up.
            Answer::Login(login) => {
                let registry_token = stored.ok().flatten().unwrap_or_default().registry_token;
                Ok(Login { registry_token, ..login }.non_empty())
            }
            // The config may be a copy from a machine that has the helper.
            Answer::NotInstalled => stored?.map(Some).ok_or_else(|| {
                Error::invalid(format!("cannot run the credential helper for {host}")).hint(format!(
                    "put docker-credential-{helper} on the PATH, or name another --docker-config"
                ))
            }),
        }
    }

    fn stored_login(&self, host: &str, repository: &str) -> Result<Option<Login>> {
        for (_, entry) in self.entries("auths", host, repository) {
            let login = read_entry(entry).ok_or_else(|| {
                Error::invalid(format!("the `auth` for {host} is not USER:PASSWORD in base64"))
            })?;
            if let Some(login) = login.non_empty() {
                return Ok(Some(login));
            }
        }
        Ok(None)
    }

    /// Those of a section that are for the repository, best first.
    fn entries(
        &self,
        section: &str,
        host: &str,
        repository: &str,
    ) -> impl Iterator<Item = (&str, &Value)> {
        let entries = field(&self.0, section).as_object().into_iter().flatten();
        let mut fitting: Vec<_> = entries
            .filter_map(|(key, entry)| Some((fit(key, host, repository)?, key.as_str(), entry)))
            // docker ignores a path only in `auths`.
            .filter(|(fit, ..)| section == "auths" || *fit != Fit::OtherPath)
            .collect();
        fitting.sort_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
        fitting.into_iter().map(|(_, key, entry)| (key, entry))
    }
}

fn usual_key(host: &str) -> &str {
    if host == DOCKER_HUB { DOCKER_HUB_KEY } else { host }
}

fn fit(key: &str, host: &str, repository: &str) -> Option<Fit> {
    if key == usual_key(host) {
        return Some(Fit::Host);
    }
    let is_session = |rest| DOCKER_HUB_SESSION.contains(&rest);
    let place = key.split_once("://").map_or(key, |(_, place)| place);
    let (named, path) = place.split_once('/').unwrap_or((place, ""));
    if parse_host(named).ok()? != host || key.strip_prefix(DOCKER_HUB_KEY).is_some_and(is_session) {
        return None;
    }
    let path = format!("{}/", path.trim_end_matches('/'));
    let is_parent = |path: &str| !path.is_empty() && format!("{repository}/").starts_with(path);
    let within_api = path.strip_prefix("v1/").or_else(|| path.strip_prefix("v2/"));
    Some(match within_api.unwrap_or(&path) {
        "" | "/" => Fit::Url,
        _ if is_parent(&path) => Fit::Path(Reverse(path.len())),
        path if is_parent(path) => Fit::Path(Reverse(path.len())),
        _ => Fit::OtherPath,
    })
}

/// `None` if its `auth` is malformed.
fn read_entry(entry: &Value) -> Option<Login> {
    let auth = text(entry, "auth").replace(['\r', '\n', ' ', '='], "");
    let login = if auth.is_empty() {
        Login::new(text(entry, "username"), text(entry, "password"))
    } else {
        let pair = String::from_utf8(BASE64_STANDARD_NO_PAD.decode(auth).ok()?).ok()?;
        let (username, password) = pair.split_once(':')?;
        Login::new(username, password.trim_matches('\0'))
    };
    Some(Login {
        identity_token: text(entry, "identitytoken").into(),
        registry_token: text(entry, "registrytoken").into(),
        ..login
    })
}

/// Go reads a field whatever the case of its name.
fn field<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut fields = object.as_object().into_iter().flatten();
    fields.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or(&Value::Null, |(_, value)| value)
}

/// A field that is text, or else nothing.
pub fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    field(object, name).as_str().unwrap_or_default()
}

/// Helpers are tested end to end, since they are found on the `PATH`.
#[cfg(test)]
mod tests {
    use super::*;

    /// Which of these keys gives the login for `HOST/REPOSITORY`.
    fn chosen(keys: &[&str], name: &str) -> Option<String> {
        let entries = keys.iter().map(|key| (*key, json!({ "username": key, "password": "p" })));
        let config = DockerConfig(json!({ "auths": Value::from_iter(entries) }));
        let (host, repository) = name.split_once('/').unwrap();
        config.login(host, repository).unwrap().map(|login| login.username)
    }

    fn basic(entry: Value) -> Result<Option<String>> {
        let config =
            DockerConfig(json!({ "auths": { "r.test": entry, "b.test": { "auth": "!" } } }));
        let login = config.login("r.test", "a")?;
        Ok(login.map(|login| <[_; 2]>::from(login.basic().unwrap()).join(" ")))
    }

    #[test]
    fn docker_hubs_session_is_never_its_login() {
        let session =
            ["https://index.docker.io/v1/access-token", "https://index.docker.io/v1/refresh-token"];
        assert_eq!(chosen(&session, "docker.io/team/a"), None);
        for key in [DOCKER_HUB_KEY, "docker.io", "registry-1.docker.io", "index.docker.io/team"] {
            assert_eq!(chosen(&[session[0], key, session[1]], "docker.io/team/a").unwrap(), key);
        }
    }

    #[test]
    fn the_key_that_fits_best_wins() {
        let keys = [
            "r.test/team/a",
            "https://r.test/v2/team/",
            "r.test",
            "https://R.test/v1/",
            "r.test/tea",
            "r.test/team/a/b",
        ];
        for first in 0..keys.len() {
            let reversed: Vec<_> = keys[first..].iter().rev().copied().collect();
            assert_eq!(chosen(&reversed, "r.test/team/a").unwrap(), keys[first]);
        }
    }

    #[test]
    fn a_key_is_for_its_own_host_and_port_alone() {
        let keys = ["r.test:5000", "x.r.test", "r.test.org", "o.test/r.test", "r.test@o.test", ""];
        assert_eq!(chosen(&keys, "r.test/a"), None);
    }

    #[test]
    fn an_empty_field_is_not_set() {
        for (entry, login) in [
            (json!({}), None),
            (json!(null), None),
            (json!({ "auth": "", "identitytoken": "", "email": "a@r.test" }), None),
            (json!({ "auth": "", "username": "u", "password": "p" }), Some("u p")),
            (json!({ "auth": "dTpwOnE=", "identitytoken": "", "username": "x" }), Some("u p:q")),
            (json!({ "Auth": "dTpw\nOnE", "registrytoken": null }), Some("u p:q")),
            (json!({ "auth": "dTo=", "identityToken": "t" }), Some("u t")),
        ] {
            assert_eq!(basic(entry.clone()).unwrap().as_deref(), login, "{entry}");
        }
    }

    #[test]
    fn a_malformed_auth_is_not_quoted() {
        for auth in ["hunter2!", "aHVudGVyMg=="] {
            let error = basic(json!({ "auth": auth })).unwrap_err().to_string();
            assert_eq!(error, "the `auth` for r.test is not USER:PASSWORD in base64");
        }
    }
}
