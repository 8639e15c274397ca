//! Readiness checks.

use bulkhead_sdk::{Result, bail};

use crate::field_path::{FieldPath, Miss, Shown};
use crate::objects::{Observed, Readable};
use crate::patch::reach;
use crate::plan::{Check, Expected};
use crate::tree::{Node, text};

/// Whether a resource passes every check. An error points into the template.
pub fn is_ready<'a>(resource: &mut Observed<'a>, checks: &[Check<'a>]) -> Result<bool> {
    for (index, check) in checks.iter().enumerate() {
        let passed = match check {
            Check::None => true,
            Check::Condition { name, status } => condition(resource, name) == Some(status),
            Check::Field(path, expected) => reach(path)
                .and_then(|path| field_matches(resource, path, expected))
                .map_err(|error| error.at(&format!("/readinessChecks/{index}")))?,
        };
        if !passed {
            return Ok(false);
        }
    }
    Ok(true)
}

fn field_matches<'a>(
    resource: &mut Observed<'a>,
    path: &FieldPath<'a>,
    expected: &Expected<'_>,
) -> Result<bool> {
    let value = match resource.read(path) {
        Ok(value) => value,
        Err(Miss::NotFound) => return Ok(false),
        Err(Miss::Failed(error)) => return Err(error),
    };
    let path = Shown(&path.segments);
    match (expected, &value) {
        (Expected::Present, _) => Ok(true),
        (Expected::Bool(wanted), Node::Text("true")) => Ok(*wanted),
        (Expected::Bool(wanted), Node::Text("false")) => Ok(!wanted),
        (Expected::Bool(_), _) => bail!("{path} is {}, not a boolean", value.describe()),
        (Expected::String(wanted), _) => match value.as_str() {
            Some(found) => Ok(found == *wanted),
            None => bail!("{path} is {}, not a string", value.describe()),
        },
        (Expected::Integer, _) => bail!(
            "MatchInteger never passes, as {path} reaches a function as a float; use another check"
        ),
    }
}

/// A condition's status; `None` if Go could not decode the resource's conditions.
///
/// Both the name and the status are escaped as in JSON.
fn condition<'a>(resource: &Observed<'a>, name: &str) -> Option<&'a str> {
    let list = match resource.at("/status/conditions") {
        Some(Node::Text("null")) => "[]",
        Some(Node::Text(list)) => Some(list).filter(|list| list.starts_with('['))?,
        _ => match resource.at("/status")? {
            Node::Text(status) if status == "null" || status.starts_with('{') => "[]",
            _ => return None,
        },
    };
    let mut found = None;
    for item in text::items(list).filter(|item| *item != "null") {
        let (item_name, status) = decode_condition(item)?;
        found = found.or((item_name == name).then_some(status));
    }
    found.or(Some("Unknown"))
}

fn decode_condition(json: &str) -> Option<(&str, &str)> {
    json.strip_prefix('{')?;
    let (mut name, mut status) = ("", "");
    for (key, value) in text::members(json).filter(|(_, value)| *value != "null") {
        let string = value.strip_prefix('"').and_then(|value| value.strip_suffix('"'));
        match key {
            "type" => name = string?,
            "status" => status = string?,
            "reason" | "message" => _ = string?,
            "lastTransitionTime" => _ = string.filter(|time| is_timestamp(time))?,
            "observedGeneration" => _ = value.parse::<i64>().ok()?,
            _ => {}
        }
    }
    Some((name, status))
}

/// Whether Go's `time.Parse` takes the text as RFC 3339, which it reads loosely.
fn is_timestamp(text: &str) -> bool {
    let mut rest = text.as_bytes();
    let mut read = || {
        let year = number(&mut rest, 4, b"-")?;
        let days = match number(&mut rest, 2, b"-")? {
            2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
            2 => 28,
            4 | 6 | 9 | 11 => 30,
            1..=12 => 31,
            _ => return None,
        };
        let day = number(&mut rest, 2, b"T")?;
        let hour = number(&mut rest, 2, b":").or_else(|| number(&mut rest, 1, b":"))?;
        let (minute, second) = (number(&mut rest, 2, b":")?, number(&mut rest, 2, b"")?);
        if let [b'.' | b',', b'0'..=b'9', fraction @ ..] = rest {
            rest = &fraction[fraction.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
        }
        let zoned = match rest {
            [b'+' | b'-', offset @ ..] => {
                rest = offset;
                number(&mut rest, 2, b":")? <= 24
                    && number(&mut rest, 2, b"")? <= 60
                    && rest.is_empty()
            }
            zone => zone == b"Z",
        };
        Some(zoned && (1..=days).contains(&day) && hour < 24 && minute < 60 && second < 60)
    };
    read() == Some(true)
}

/// Takes so many digits and what must follow them.
#[inline]
fn number(text: &mut &[u8], length: usize, then: &[u8]) -> Option<u32> {
    let (digits, rest) = text.split_at_checked(length)?;
    let add = |sum: u32, digit: &u8| Some(sum * 10 + char::from(*digit).to_digit(10)?);
    let number = digits.iter().try_fold(0, add)?;
    *text = rest.strip_prefix(then)?;
    Some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_are_read_as_go_reads_them() {
        for time in ["2024-02-29T23:59:59Z", "2025-01-01T1:00:00,5+05:30"] {
            assert!(is_timestamp(time), "{time}");
        }
        for time in ["", "2025-02-29T00:00:00Z", "2025-01-01 00:00:00Z", "2025-01-01T00:00:00"] {
            assert!(!is_timestamp(time), "{time}");
        }
    }
}
