//! URLs as Go's `net/url` reads and writes them, which is RFC 3986 and not the web's standard.

use crate::{Call, Function, Map, Result, Value, fail, function};
use data_encoding::{HEXLOWER_PERMISSIVE, HEXUPPER};

/// What needs no escape in each part, besides letters, digits and `-_.~`.
const HOST: &str = "!$&'()*+,;=:[]<>\"";
const USER: &str = "$&+,;=";
const PATH: &str = "$&+,/:;=@";
const FRAGMENT: &str = "$&+,/:;=?@!()*";

pub const FUNCTIONS: &[Function] =
    &[function("urlParse", "s", parse), function("urlJoin", "m", join)];

fn is_plain(byte: u8, allowed: &str) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || allowed.as_bytes().contains(&byte)
}

fn escape(text: impl AsRef<[u8]>, allowed: &str) -> String {
    let escaped = |&byte: &u8| {
        if is_plain(byte, allowed) {
            char::from(byte).to_string()
        } else {
            format!("%{}", HEXUPPER.encode(&[byte]))
        }
    };
    text.as_ref().iter().map(escaped).collect()
}

fn unescape(text: &str) -> Result<Vec<u8>> {
    let mut parts = text.as_bytes().split(|byte| *byte == b'%');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let Some(Ok(byte)) = part.get(..2).map(|hex| HEXLOWER_PERMISSIVE.decode(hex)) else {
            fail!("the URL has a % that begins no escape");
        };
        bytes.extend(byte.iter().chain(&part[2..]));
    }
    Ok(bytes)
}

fn user_info(text: &str) -> Result<String> {
    if !text.bytes().all(|byte| is_plain(byte, ":!$&'()*+,;=%@")) {
        fail!("the URL's user or password has a character that needs an escape");
    }
    let parts = text.splitn(2, ':').map(|part| Ok(escape(unescape(part)?, USER)));
    Ok(parts.collect::<Result<Vec<_>>>()?.join(":"))
}

/// The host without its port or brackets.
fn host_name(host: &str) -> Result<&str> {
    let (name, port) = match host.strip_prefix('[').map(|inside| inside.rsplit_once(']')) {
        Some(Some((name, port)))
            if name
                .split('%')
                .next()
                .is_some_and(|ip| ip.parse::<std::net::Ipv6Addr>().is_ok()) =>
        {
            (name, port)
        }
        Some(_) => fail!("the URL's host has no IPv6 address between [ and ]"),
        None => host.split_at(host.rfind(':').unwrap_or(host.len())),
    };
    if !port.is_empty()
        && !port
            .strip_prefix(':')
            .is_some_and(|port| port.bytes().all(|byte| byte.is_ascii_digit()))
    {
        fail!("the URL's port is not a number");
    }
    if name.bytes().any(|byte| byte.is_ascii() && byte != b'%' && !is_plain(byte, HOST)) {
        fail!("the URL's host has an invalid character");
    }
    Ok(name)
}

fn parse(call: &Call<'_>) -> Result<Value> {
    let url = call.str(0);
    let (url, fragment) = url.split_once('#').unwrap_or((&url, ""));
    if url.starts_with(':') || url.bytes().any(|byte| byte.is_ascii_control()) {
        fail!("the URL begins with a colon, or has a control character");
    }
    let is_scheme = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) =
        url.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", url));
    let (mut path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let mut opaque = "";
    let mut authority = "";
    if !scheme.is_empty() && !path.starts_with('/') {
        opaque = std::mem::take(&mut path);
    } else if path.split('/').next().is_some_and(|first| first.contains(':')) {
        fail!("the URL has no scheme, and a colon in its first segment");
    } else if let Some(rest) =
        path.strip_prefix("//").filter(|rest| !scheme.is_empty() || !rest.starts_with('/'))
    {
        (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    }
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let parts = [
        ("scheme", scheme.to_ascii_lowercase().into()),
        ("userinfo", user_info(user)?.into()),
        ("host", unescape(host)?),
        ("hostname", unescape(host_name(host)?)?),
        ("path", unescape(path)?),
        ("query", query.into()),
        ("opaque", opaque.into()),
        ("fragment", unescape(fragment)?),
    ];
    Ok(Map::object(parts.map(|(key, text)| (key, Value::text(text)))))
}

fn join(call: &Call<'_>) -> Result<Value> {
    let part = |key| match call.args[0].get(key).unwrap_or("".into()).as_str() {
        Some(text) => Ok(text.to_owned()),
        None => fail!("{key} must be a string"),
    };
    let scheme = &part("scheme")?;
    let host = &part("host")?;
    let user = &part("userinfo")?;
    let opaque = &part("opaque")?;
    let path = if part("path")? == "*" { "*".into() } else { escape(part("path")?, PATH) };
    let framed = |before, text: &str, after| {
        if text.is_empty() { String::new() } else { [before, text, after].concat() }
    };
    let mut url = framed("", scheme, ":") + opaque;
    if opaque.is_empty() {
        if !host.is_empty() || !user.is_empty() || !scheme.is_empty() && !path.is_empty() {
            url += &format!("//{}{}", framed("", &user_info(user)?, "@"), escape(host, HOST));
        }
        if !host.is_empty() && !path.is_empty() && !path.starts_with('/') {
            url += "/";
        } else if url.is_empty() && path.split('/').next().is_some_and(|first| first.contains(':'))
        {
            url += "./";
        }
        url += &path;
    }
    call.text(
        url + &framed("?", &part("query")?, "")
            + &framed("#", &escape(part("fragment")?, FRAGMENT), ""),
    )
}
