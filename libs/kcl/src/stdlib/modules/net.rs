//! `net`: addresses as text. It never touches a network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::signatures::Native;
use crate::value::{Result, Value};

use super::subnet;
use crate::stdlib::Call;
use crate::stdlib::invocation::strings;

pub(super) fn run<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    if call.native == Native::NetFqdn {
        return Err(call.error("it needs DNS, and a program has no network"));
    }
    let text = call.text(0)?;
    let ip = text.parse::<IpAddr>().ok();
    let is = |test: fn(&IpAddr) -> bool| Ok(Value::Bool(ip.as_ref().is_some_and(test)));
    // Programs get these complaints as results, so their words are those of official KCL.
    let unparsed = |version| {
        format!(
            "can not both parse {text} to ipv6 and ipv4,err:invalid IPv{version} address syntax"
        )
    };
    match call.native {
        Native::NetIsIp => is(|_| true),
        Native::NetIsIpv4 => is(IpAddr::is_ipv4),
        Native::NetIsIpv6 => is(IpAddr::is_ipv6),
        Native::NetIsLoopbackIp => is(IpAddr::is_loopback),
        Native::NetIsMulticastIp => is(IpAddr::is_multicast),
        Native::NetIsUnspecifiedIp => is(IpAddr::is_unspecified),
        Native::NetIsGlobalUnicastIp => is(|ip| match ip {
            IpAddr::V4(ip) => is_global_v4(ip),
            IpAddr::V6(ip) => is_global_v6(ip),
        }),
        Native::NetIsInterfaceLocalMulticastIp => is(|ip| multicast_scope(ip) == Some(1)),
        Native::NetIsLinkLocalMulticastIp => is(|ip| multicast_scope(ip) == Some(2)),
        Native::NetIsLinkLocalUnicastIp => is(|ip| match ip {
            IpAddr::V4(ip) => ip.is_link_local(),
            IpAddr::V6(ip) => ip.is_unicast_link_local(),
        }),
        Native::NetParseIp | Native::NetIpString => {
            Ok(Value::string(ip.map(|ip| ip.to_string()).unwrap_or_default()))
        }
        Native::NetToIp4 => Ok(Value::string(match ip {
            Some(IpAddr::V4(ip)) => ip.to_string(),
            Some(IpAddr::V6(ip)) => match ip.to_ipv4() {
                Some(ip) => ip.to_string(),
                None => format!("can not parse {text} ipv6 to ipv4!"),
            },
            None => unparsed(6),
        })),
        Native::NetToIp6 => Ok(Value::string(match ip {
            Some(IpAddr::V4(ip)) => ip.to_ipv6_mapped().to_string(),
            Some(IpAddr::V6(ip)) => ip.to_string(),
            None => unparsed(4),
        })),
        Native::NetJoinHostPort => {
            let host = call.value(0)?.to_text()?;
            let port = call.value(1)?.to_text()?;
            let (open, close) = if text.contains(':') { ("[", "]") } else { ("", "") };
            Ok(Value::string(format!("{open}{host}{close}:{port}")))
        }
        Native::NetSplitHostPort => match split_host_port(text) {
            Some(parts) => Ok(Value::List(strings(parts))),
            None => Err(call.invalid(0, "is not host:port or [host]:port")),
        },
        _ => subnet::run(call),
    }
}

fn split_host_port(text: &str) -> Option<[&str; 2]> {
    let (host, port) = text.rsplit_once(':')?;
    let host = match host.strip_prefix('[') {
        Some(host) => host.strip_suffix(']')?,
        None => Some(host).filter(|host| !host.contains(':'))?,
    };
    Some([host, port]).filter(|parts| !parts.iter().any(|part| part.contains(['[', ']'])))
}

/// The scope as RFC 4291 numbers it.
fn multicast_scope(ip: &IpAddr) -> Option<u16> {
    match ip {
        IpAddr::V4(ip) => matches!(ip.octets(), [224, 0, 0, _]).then_some(2),
        IpAddr::V6(ip) => ip.is_multicast().then_some(ip.segments()[0] & 0xf),
    }
}

fn is_global_v4(ip: &Ipv4Addr) -> bool {
    match ip.octets() {
        [192, 0, 0, last] => matches!(last, 9 | 10),
        [0 | 127 | 224.., ..] | [100, 64..128, ..] | [198, 18 | 19, ..] => false,
        _ => !(ip.is_private() || ip.is_link_local() || ip.is_documentation()),
    }
}

fn is_global_v6(ip: &Ipv6Addr) -> bool {
    match ip.segments() {
        // NAT64 (RFC 6052) carries an IPv4 address.
        [0x64, 0xff9b, 0, 0, 0, 0, _, _] => is_global_v4(&Ipv4Addr::from_bits(ip.to_bits() as u32)),
        [0x2001, 0xdb8, ..] | [0x2001, 2, 0, ..] => false,
        [first, ..] => matches!(first, 0x2000..0x4000),
    }
}
