//! Patterns for where code comes from.

use bulkhead_fetch::registry::Reference;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::pattern::Pattern;

/// An entry of `guests` or `sources`.
#[derive(Debug)]
pub enum Place {
    /// A built-in guest, or a file under `--guest-dir`.
    Named(Pattern),
    Registry(Location),
    /// A git or web server.
    Server {
        scheme: &'static str,
        location: Location,
    },
}

/// The host is matched apart from the path, so that a `*` in one never reaches into the other.
#[derive(Debug)]
pub struct Location {
    host: Pattern,
    /// Each ends in `/*`, and is matched against a path with a `/` added.
    paths: Vec<Pattern>,
}

impl Place {
    pub fn parse(text: &str) -> Result<Self, String> {
        let Some((scheme, rest)) = text.trim_start_matches("git::").split_once("://") else {
            return text.trim_start_matches("./").to_owned().try_into().map(Self::Named);
        };
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let host = host.to_ascii_lowercase();
        let path = path.trim_matches('/');
        if host.is_empty() || host.contains('@') {
            return Err("write a host after ://, with no user name or password".into());
        }
        let server = |scheme, default_port| {
            let path = path.strip_suffix(".git").unwrap_or(path);
            let host = host.strip_suffix(default_port).unwrap_or(&host);
            Ok(Self::Server { scheme, location: Location::new(host, path, &["", ".git"])? })
        };
        match scheme {
            "oci" if path.contains([':', '@']) => {
                Err("a pattern covers whole repositories; leave out the tag or digest".into())
            }
            "oci" => Location::new(&host, path, &[""]).map(Self::Registry),
            "https" => server("https", ":443"),
            "http" => server("http", ":80"),
            _ => Err("begin it with oci://, https:// or http://".into()),
        }
    }

    pub fn has_name(&self, name: &str, tenant: &str) -> bool {
        matches!(self, Self::Named(pattern)
            if !climbs(name) && pattern.matches(name.trim_start_matches("./"), tenant))
    }

    pub fn has_artifact(&self, at: &Reference, tenant: &str) -> bool {
        matches!(self, Self::Registry(location) if location.has(at.host(), at.repository(), tenant))
    }

    pub fn has_url(&self, url: &Url, tenant: &str) -> bool {
        let host = &url[url::Position::BeforeHost..url::Position::AfterPort];
        matches!(self, Self::Server { scheme, location }
            if *scheme == url.scheme() && location.has(host, url.path(), tenant))
    }
}

impl Location {
    fn new(host: &str, path: &str, endings: &[&str]) -> Result<Self, String> {
        // An IPv6 address is the one host with brackets.
        Pattern::try_from(host.replace(['[', ']'], ""))?;
        let endings = endings.iter().filter(|_| !matches!(path, "" | "*"));
        let paths = endings.map(|ending| format!("{path}{ending}/*").try_into());
        Ok(Self { host: Pattern::literally(host.into()), paths: paths.collect::<Result<_, _>>()? })
    }

    fn has(&self, host: &str, path: &str, tenant: &str) -> bool {
        let is_below = || {
            let folder = format!("{}/", path.trim_start_matches('/'));
            !climbs(&percent_decode_str(path).decode_utf8_lossy())
                && self.paths.iter().any(|pattern| pattern.matches(&folder, tenant))
        };
        self.host.matches(host, tenant) && (self.paths.is_empty() || is_below())
    }
}

/// Whether some server would read a part of the path as its parent: `..`, `..;` and the like.
fn climbs(path: &str) -> bool {
    path.split(['/', '\\']).any(|part| part.starts_with(".."))
}
