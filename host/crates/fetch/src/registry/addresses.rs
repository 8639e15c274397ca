//! Which addresses a fetch may connect to.
//!
//! An input chooses the server, and the server chooses redirects and token services. None of them
//! may lead to the node's metadata service, which hands out its cloud credentials.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;
use reqwest::Url;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use crate::registry::{Error, Flags, Result};

static METADATA: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = [
        "169.254.0.0/16",     // Link-local, where most clouds have it.
        "fe80::/10",          // Link-local.
        "100.100.100.200",    // Alibaba Cloud.
        "168.63.129.16",      // Azure's WireServer.
        "192.0.0.192",        // Oracle Cloud Classic.
        "fd00:ec2::/32",      // AWS, with EKS Pod Identity.
        "fd20:ce::254",       // Google Cloud.
        "fd00:100::100:200",  // Alibaba Cloud.
        "fd00:c1::a9fe:a9fe", // Oracle Cloud.
        "fd00:42::42",        // Scaleway.
        "fd00:a9fe:a9fe::1",  // Akamai.
    ];
    ranges.map(|range| parse_range(range).expect("the list is valid")).into()
});

/// The operator's lists. As a resolver, it gives only the addresses that they allow, so what was
/// checked is what is connected to.
#[derive(Debug, Clone)]
pub struct Addresses {
    allowed: Arc<[IpNet]>,
    denied: Arc<[IpNet]>,
}

impl Addresses {
    pub fn new(flags: &Flags) -> Self {
        Self { allowed: flags.allow_address[..].into(), denied: flags.deny_address[..].into() }
    }

    /// Checks a host that is an address, which never reaches the resolver. A `Url` has already
    /// turned every spelling of one into the usual.
    pub fn check_url(&self, url: &Url) -> Result<()> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host.parse().map_or(Ok(()), |address| self.check(address))
    }

    fn check(&self, address: IpAddr) -> Result<()> {
        let is_in = |ranges: &[IpNet]| {
            ranges
                .iter()
                .any(|range| range.contains(&address) || range.contains(&destination(address)))
        };
        let cause = match () {
            () if is_in(&self.allowed) => return Ok(()),
            () if is_in(&METADATA) => "is a link-local or cloud metadata address",
            () if is_in(&self.denied) => "is denied by --deny-address",
            () => return Ok(()),
        };
        Err(Error::invalid(format!("{address} {cause}"))
            .hint("the operator can allow it with --allow-address"))
    }

    /// Those of a name's addresses that are allowed, or the refusal if none is.
    fn sift(&self, name: &str, found: Vec<SocketAddr>) -> Result<Vec<SocketAddr>> {
        let (allowed, refused): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|address| self.check(address.ip()).is_ok());
        if let ([], [first, ..]) = (&allowed[..], &refused[..]) {
            self.check(first.ip()).map_err(|error| error.context(name))?;
        }
        Ok(allowed)
    }
}

impl Resolve for Addresses {
    fn resolve(&self, name: Name) -> Resolving {
        let addresses = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            Ok(Box::new(addresses.sift(name.as_str(), found)?.into_iter()) as Addrs)
        })
    }
}

/// Where a connection to an address ends up, through the kernel or a translator.
fn destination(address: IpAddr) -> IpAddr {
    let within = |v6: Ipv6Addr, shift: u32| Ipv4Addr::from((v6.to_bits() >> shift) as u32).into();
    match address {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED | Ipv6Addr::LOCALHOST) => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V4(_) => address,
        IpAddr::V6(v6) => match v6.segments() {
            // Mapped, compatible and translated addresses, and NAT64's two prefixes.
            [0, 0, 0, 0, 0, 0 | 0xffff, ..]
            | [0, 0, 0, 0, 0xffff, 0, ..]
            | [0x64, 0xff9b, 0 | 1, ..] => destination(within(v6, 0)),
            // 6to4.
            [0x2002, ..] => within(v6, 80),
            _ => address,
        },
    }
}

/// `ADDRESS` or `ADDRESS/BITS`.
pub fn parse_range(text: &str) -> Result<IpNet, &'static str> {
    let range = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    range.map_err(|_| "write an address or a range, such as 10.1.2.3 or 10.0.0.0/8")
}

/// These call the checks alone, and connect to nothing.
#[cfg(test)]
mod tests {
    use super::*;

    fn lists(allowed: &[&str], denied: &[&str]) -> Addresses {
        let parse = |list: &[&str]| list.iter().map(|range| parse_range(range).unwrap()).collect();
        Addresses { allowed: parse(allowed), denied: parse(denied) }
    }

    fn allows(addresses: &Addresses, host: &str) -> bool {
        addresses.check_url(&format!("https://{host}/").parse().unwrap()).is_ok()
    }

    #[test]
    fn metadata_addresses_are_refused_in_every_spelling() {
        let hosts = "169.254.169.254 169.254.170.2:8080 169.254.169.254. 2852039166 0xA9FEA9FE \
            0xa9.0xfe.0xa9.0xfe 0251.0376.0251.0376 169.254.43518 169.16689662 %31%369.254.169.254 \
            １６９.254.169.254 169。254。169。254 safe.test@169.254.169.254 [::ffff:169.254.169.254] \
            [::ffff:a9fe:a9fe] [::169.254.169.254] [::ffff:0:a9fe:a9fe] [64:ff9b::a9fe:a9fe] \
            [64:ff9b:1::a9fe:a9fe] [2002:a9fe:a9fe::1] [fe80::1] [FEBF::a9fe:a9fe] [fd00:ec2::254] \
            [fd00:0ec2:0:0:0:0:0:23] [fd20:ce::254] 100.100.100.200 [::ffff:100.100.100.200] \
            168.63.129.16 192.0.0.192 [fd00:42::42]";
        for host in hosts.split(' ') {
            assert!(!allows(&lists(&[], &[]), host), "{host}");
        }
    }

    #[test]
    fn their_neighbours_are_not() {
        let hosts = "169.253.255.255 169.255.0.0 100.100.100.201 10.0.0.1 127.0.0.1 [::1] \
            [fd00:1::254] [fec0::1] [2001:db8::a9fe:a9fe] [64:ff9b::808:808] registry.test";
        for host in hosts.split(' ') {
            assert!(allows(&lists(&[], &[]), host), "{host}");
        }
    }

    #[test]
    fn the_operators_lists_add_to_them_and_take_from_them() {
        let addresses =
            lists(&["169.254.1.1", "10.1.0.0/16"], &["10.0.0.0/8", "127.0.0.0/8", "::1"]);
        for host in ["169.254.1.1", "[::ffff:169.254.1.1]", "10.1.2.3"] {
            assert!(allows(&addresses, host), "{host}");
        }
        for host in ["169.254.1.2", "10.2.0.1", "0.0.0.0", "[::ffff:0.0.0.0]", "[::]", "127.1"] {
            assert!(!allows(&addresses, host), "{host}");
        }
    }

    #[test]
    fn a_name_keeps_only_its_allowed_addresses() {
        let sift = |found: &[&str]| {
            lists(&[], &[])
                .sift("a.test", found.iter().map(|address| address.parse().unwrap()).collect())
        };
        let kept = sift(&["169.254.169.254:0", "192.0.2.1:0", "[fe80::1%2]:0"]).unwrap();
        assert_eq!(kept, ["192.0.2.1:0".parse().unwrap()]);
        assert_eq!(
            sift(&["169.254.169.254:0"]).unwrap_err().to_string(),
            "a.test: 169.254.169.254 is a link-local or cloud metadata address; the operator can \
             allow it with --allow-address"
        );
    }
}
