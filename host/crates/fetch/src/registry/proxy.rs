//! Chooses the proxy for a URL, by the rules of Go's `httpproxy`, which docker and crane follow.
//!
//! reqwest's own rules send loopback to the proxy, and know neither `*.` nor ports in `NO_PROXY`.

use std::net::IpAddr;

use ipnet::IpNet;
use reqwest::Url;

use crate::registry::addresses::parse_range;
use crate::registry::http::host_of;
use crate::registry::plain_http::is_loopback;
use crate::registry::reference::split_port;

/// A proxy's URL may hold a password, so this has no `Debug`.
#[derive(Clone)]
pub struct Proxies {
    http: Option<Url>,
    https: Option<Url>,
    exceptions: Vec<Exception>,
}

/// An entry of `NO_PROXY`.
#[derive(Clone)]
struct Exception {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone)]
enum Hosts {
    All,
    Addresses(IpNet),
    /// A domain and its subdomains.
    Domain(String),
    Subdomains(String),
}

impl Proxies {
    /// Reads the variables that `get` gives.
    pub fn new(get: impl Fn(&str) -> Option<String>) -> Self {
        let read = |name: &str| {
            let spellings = [get(name), get(&name.to_ascii_lowercase())];
            spellings.into_iter().flatten().find(|value| !value.is_empty())
        };
        // git falls back to `ALL_PROXY`.
        let proxy = |name| {
            let text = read(name).or_else(|| read("ALL_PROXY"))?;
            let text = if text.contains("://") { text } else { format!("http://{text}") };
            Url::parse(&text).ok()
        };
        let exceptions = read("NO_PROXY").unwrap_or_default().to_ascii_lowercase();
        let exceptions = exceptions.split(',').filter_map(Exception::parse).collect();
        Self { http: proxy("HTTP_PROXY"), https: proxy("HTTPS_PROXY"), exceptions }
    }

    pub fn for_url(&self, url: &Url) -> Option<&Url> {
        if is_loopback(&host_of(url)) || self.exceptions.iter().any(|entry| entry.covers(url)) {
            return None;
        }
        if url.scheme() == "https" { self.https.as_ref() } else { self.http.as_ref() }
    }
}

impl Exception {
    /// A malformed entry is ignored.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if text == "*" {
            return Some(Self { hosts: Hosts::All, port: None });
        }
        // First, since the colons of an IPv6 address are no port.
        if let Ok(range) = parse_range(text) {
            return Some(Self { hosts: Hosts::Addresses(range), port: None });
        }
        let (host, port) = split_port(text);
        let port = port.map(str::parse).transpose().ok()?;
        let hosts = if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Hosts::Addresses(address.into())
        } else if let Some(domain) = host.strip_prefix("*.").or_else(|| host.strip_prefix('.')) {
            Hosts::Subdomains(domain.to_owned())
        } else {
            Hosts::Domain(host.to_owned())
        };
        (!host.is_empty()).then_some(Self { hosts, port })
    }

    fn covers(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_under = |domain| host.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'));
        let is_host = match (&self.hosts, host.parse::<IpAddr>()) {
            (Hosts::All, _) => true,
            (Hosts::Addresses(range), Ok(address)) => range.contains(&address.to_canonical()),
            (Hosts::Domain(domain), Err(_)) => host == domain || is_under(domain.as_str()),
            (Hosts::Subdomains(domain), Err(_)) => is_under(domain.as_str()),
            _ => false,
        };
        is_host && self.port.is_none_or(|port| url.port_or_known_default() == Some(port))
    }
}

/// These connect to nothing.
#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(variables: &[(&str, &str)], url: &str) -> Option<String> {
        let get = |name: &str| Some(variables.iter().find(|(key, _)| *key == name)?.1.to_owned());
        Proxies::new(get).for_url(&url.parse().unwrap()).map(Url::to_string)
    }

    #[test]
    fn each_scheme_has_its_variable() {
        let variables = [("HTTP_PROXY", ""), ("http_proxy", "a.test:1"), ("ALL_PROXY", "b.test")];
        assert_eq!(proxy(&variables, "http://r.test").unwrap(), "http://a.test:1/");
        assert_eq!(proxy(&variables, "https://r.test").unwrap(), "http://b.test/");
        assert_eq!(proxy(&variables[..2], "https://r.test"), None);
    }

    #[test]
    fn loopback_never_goes_to_a_proxy() {
        for host in ["localhost:5000", "LocalHost", "127.0.0.9", "[::1]:1", "[::ffff:127.0.0.1]"] {
            assert_eq!(proxy(&[("HTTP_PROXY", "p.test")], &format!("http://{host}")), None);
        }
    }

    #[test]
    fn no_proxy_takes_names_wildcards_addresses_and_ports() {
        for (no_proxy, direct, proxied) in [
            ("a.test", "a.test x.a.test:5000", "xa.test a.test.org"),
            (".a.test", "x.y.a.test", "a.test xa.test"),
            ("b.test , *.A.test,,", "x.a.test b.test", "a.test c.test c.test."),
            ("a.test:5000", "a.test:5000 x.a.test:5000", "a.test a.test:5001"),
            ("*.a.test:443", "x.a.test", "x.a.test:5000"),
            ("192.0.2.0/24", "192.0.2.7:5000", "198.51.100.7"),
            ("192.0.2.1:5000", "192.0.2.1:5000", "192.0.2.1"),
            ("2001:db8::1,[2001:db8::2]:1", "[2001:db8::1] [2001:db8::2]:1", "[2001:db8::2]"),
            (":443,a.test:x,2.1", "", "a.test 192.0.2.1"),
            ("a.test,*", "b.test 192.0.2.1", ""),
        ] {
            let variables = [("HTTPS_PROXY", "p.test"), ("no_proxy", no_proxy)];
            for (hosts, is_proxied) in [(direct, false), (proxied, true)] {
                for host in hosts.split_whitespace() {
                    let found = proxy(&variables, &format!("https://{host}"));
                    assert_eq!(found.is_some(), is_proxied, "{host} under {no_proxy}");
                }
            }
        }
    }
}
