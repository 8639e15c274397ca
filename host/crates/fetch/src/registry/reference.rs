//! Where an artifact is.

use std::fmt;
use std::str::FromStr;

use crate::registry::{Digest, Error, Result};

pub(crate) const DOCKER_HUB: &str = "docker.io";

/// `[oci://]HOST[:PORT]/REPOSITORY[:TAG][@DIGEST]`. The first part is always the host.
///
/// A digest wins over a tag. With neither, it means the tag `latest`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    host: String,
    repository: String,
    tag: Option<String>,
    digest: Option<Digest>,
}

impl Reference {
    /// The registry's host, with its port if it has one.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The path within the registry.
    pub fn repository(&self) -> &str {
        &self.repository
    }

    /// The tag, if one was written.
    pub fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    /// The digest, if one was written.
    pub fn digest(&self) -> Option<Digest> {
        self.digest
    }

    /// The same repository at `tag`.
    pub fn with_tag(&self, tag: &str) -> Result<Self> {
        check_tag(tag).map_err(Error::invalid)?;
        Ok(Self { tag: Some(tag.to_owned()), digest: None, ..self.clone() })
    }

    /// The same repository at `digest`.
    pub fn with_digest(&self, digest: Digest) -> Self {
        Self { tag: None, digest: Some(digest), ..self.clone() }
    }

    /// What the registry is asked for: the digest, or else the tag.
    pub(crate) fn version(&self) -> String {
        self.digest.map_or_else(|| self.tag().unwrap_or("latest").to_owned(), |d| d.to_string())
    }

    /// By hand, as this runs for each request and oci-client's pattern takes megabytes to compile.
    fn parse(text: &str) -> Result<Self, String> {
        let text = text.strip_prefix("oci://").unwrap_or(text);
        let (host, rest) = text.split_once('/').ok_or("it names no repository")?;
        let host = parse_host(host)?;
        let (rest, digest) = match rest.split_once('@') {
            Some((rest, digest)) => (rest, Some(digest.parse().map_err(|e| format!("{e}"))?)),
            None => (rest, None),
        };
        let (repository, tag) = rest.split_once(':').map_or((rest, None), |(r, t)| (r, Some(t)));
        check_repository(repository)?;
        tag.map(check_tag).transpose()?;
        let repository = if host == DOCKER_HUB && !repository.contains('/') {
            format!("library/{repository}")
        } else {
            repository.to_owned()
        };
        Ok(Self { host, repository, tag: tag.map(str::to_owned), digest })
    }
}

/// `HOST[:PORT]`, in the one spelling by which hosts are compared.
pub(crate) fn parse_host(text: &str) -> Result<String, String> {
    let (name, port) = split_port(text);
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_');
    let valid = match name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => !name.is_empty() && name.chars().all(is_name),
    };
    if !valid || port.is_some_and(|port| port.parse::<u16>().is_err()) {
        return Err("the registry must be HOST or HOST:PORT, with no scheme or password".into());
    }
    Ok(match text.to_ascii_lowercase() {
        host if host == "index.docker.io" || host == "registry-1.docker.io" => DOCKER_HUB.into(),
        host => host,
    })
}

pub(crate) fn split_port(host: &str) -> (&str, Option<&str>) {
    match host.rsplit_once(':') {
        Some((name, port)) if !host.ends_with(']') => (name, Some(port)),
        _ => (host, None),
    }
}

pub(crate) fn check_repository(repository: &str) -> Result<(), String> {
    let is_edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_part = |part: &str| {
        part.starts_with(is_edge)
            && part.ends_with(is_edge)
            && part.chars().all(|c| is_edge(c) || matches!(c, '.' | '_' | '-'))
    };
    if repository.len() <= 255 && repository.split('/').all(is_part) {
        Ok(())
    } else {
        Err("a repository is up to 255 lower-case letters and digits, with . _ - or / \
              between them"
            .into())
    }
}

pub(crate) fn check_tag(tag: &str) -> Result<(), String> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_inner = |c: char| is_word(c) || matches!(c, '.' | '-');
    if tag.len() <= 128 && tag.starts_with(is_word) && tag.chars().all(is_inner) {
        Ok(())
    } else {
        Err("a tag is 1 to 128 letters, digits, _ . and -".into())
    }
}

impl FromStr for Reference {
    type Err = Error;

    /// The error leaves the text out, as it may hold a password.
    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text).map_err(|cause| {
            Error::invalid(format!("not an OCI reference: {cause}"))
                .hint("write oci://HOST/REPOSITORY:TAG or oci://HOST/REPOSITORY@sha256:DIGEST")
        })
    }
}

/// Without `oci://`.
impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.repository)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(f, "@{digest}"))
    }
}
