//! Which hosts may be reached without TLS, and which of those may be shown a login.

use std::net::IpAddr;

use reqwest::Url;

use crate::registry::error::ConnectFault;
use crate::registry::http::{host_of, parse_url};
use crate::registry::reference::split_port;
use crate::registry::{Error, ErrorKind, Registry, Result};

impl Registry {
    /// Whether `HOST[:PORT]` may be reached over plain HTTP.
    pub fn allows_plain_http(&self, host: &str) -> bool {
        self.plain_anywhere || self.plain_loopback && is_loopback(host) || self.lists(host)
    }

    /// Whether a login may travel to `url`. An input's word is not enough to send one in the clear.
    pub(crate) fn may_carry_login(&self, url: &Url) -> bool {
        url.scheme() == "https"
            || self.plain_loopback && is_loopback(&host_of(url))
            || self.lists_url(url)
    }

    /// Whether `--plain-http-registry` has the host of a plain URL.
    pub(crate) fn lists_url(&self, url: &Url) -> bool {
        let host = host_of(url);
        self.lists(&host) || self.lists(&format!("{host}:80"))
    }

    fn lists(&self, host: &str) -> bool {
        self.flags().plain_http_registry.iter().any(|listed| listed == host)
    }

    /// The scheme for a registry. Unless the operator has listed it, HTTPS is tried first, and is
    /// given up only on proof that the host has none: anyone on the way can cause a timeout or a reset.
    pub(crate) async fn scheme_for(&self, host: &str) -> Result<&'static str> {
        if self.lists(host) {
            return Ok("http");
        }
        if !self.allows_plain_http(host) {
            return Ok("https");
        }
        let url = parse_url(&format!("https://{host}/v2/"))?;
        let probe = self.http_client().await?.head(url.clone());
        let no_redirect = |_: &Url, _: &Url| Err(Error::invalid("it speaks HTTPS"));
        let Err(error) = self.send(probe, no_redirect).await else { return Ok("https") };
        let has_other_port =
            split_port(host).1.is_none() && self.shared.proxies.for_url(&url).is_none();
        match error.connect_fault() {
            Some(ConnectFault::NotTls) => Ok("http"),
            Some(ConnectFault::PortClosed) if has_other_port => Ok("http"),
            Some(ConnectFault::PortClosed) => Err(error),
            None if error.kind() == ErrorKind::Unavailable => Err(hint_at_plain_http(error, host)),
            _ => Ok("https"),
        }
    }
}

pub fn hint_at_plain_http(error: Error, host: &str) -> Error {
    error.hint(format!("if it speaks plain HTTP, allow that with --plain-http-registry={host}"))
}

/// Why a host was shown no login, and the way out.
pub fn withheld_from(host: &str) -> String {
    format!(
        "credentials are not sent to {host} over plain HTTP, unless the operator allows that with \
         --plain-http-registry={host}"
    )
}

pub fn is_loopback(host: &str) -> bool {
    let name = split_port(host).0.trim_matches(['[', ']']);
    let address = name.parse::<IpAddr>();
    name == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback())
}
