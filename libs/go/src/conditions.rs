//! What decoding into Crossplane's `[]Condition` makes of a resource's conditions.

use bulkhead_scan::json::{Cursor, inside_quotes};

use crate::time::Timestamp;

/// The status of the first condition of a type, or `Unknown`; `None` if Go could not decode the
/// list, as when any one condition is malformed.
///
/// The JSON is as the host writes it. Both the type and the status are escaped as they are there.
pub fn status<'a>(conditions: &'a str, of_type: &str) -> Option<&'a str> {
    let mut cursor = Cursor::new(conditions);
    let mut found = None;
    if cursor.peek() != b'[' {
        return (conditions == "null").then_some("Unknown");
    }
    while cursor.next_part() {
        if cursor.peek() == b'{' {
            let (name, status) = type_and_status(&mut cursor)?;
            found = found.or((name == of_type).then_some(status));
        } else if cursor.value() != "null" {
            return None;
        }
    }
    found.or(Some("Unknown"))
}

fn type_and_status<'a>(cursor: &mut Cursor<'a>) -> Option<(&'a str, &'a str)> {
    let mut name = "";
    let mut status = "";
    while cursor.next_part() {
        let key = cursor.key();
        let value = cursor.value();
        let string = || inside_quotes(value);
        match key {
            _ if value == "null" => {}
            "type" => name = string()?,
            "status" => status = string()?,
            "reason" | "message" => _ = string()?,
            "lastTransitionTime" => _ = Timestamp::parse(string()?)?,
            "observedGeneration" => _ = value.parse::<i64>().ok()?,
            _ => {}
        }
    }
    Some((name, status))
}
