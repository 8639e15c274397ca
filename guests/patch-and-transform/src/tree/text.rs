//! Splits JSON text that is known to be valid and to hold no white space.

use std::borrow::Cow;

/// A key, as it stands between JSON's quotes.
pub fn escape(key: &str) -> String {
    let quoted = serde_json::Value::from(key).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// The text that stands between JSON's quotes.
pub fn unescape(escaped: &str) -> Cow<'_, str> {
    if !escaped.contains('\\') {
        return escaped.into();
    }
    serde_json::from_str(&format!("\"{escaped}\"")).map_or(escaped.into(), Cow::Owned)
}

/// The items of a list.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut at = 1;
    std::iter::from_fn(move || {
        (at + 1 < list.len()).then(|| {
            let item = &list[at..value_end(list.as_bytes(), at)];
            at += item.len() + 1;
            item
        })
    })
}

/// The escaped keys of an object, each with its value.
pub fn members(object: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut at = 1;
    std::iter::from_fn(move || {
        (at + 1 < object.len()).then(|| {
            let colon = string_end(object.as_bytes(), at);
            let end = value_end(object.as_bytes(), colon + 1);
            let member = (&object[at + 1..colon - 1], &object[colon + 1..end]);
            at = end + 1;
            member
        })
    })
}

fn value_end(text: &[u8], mut at: usize) -> usize {
    let mut depth = 0;
    loop {
        match text[at] {
            b'"' => {
                at = string_end(text, at);
                continue;
            }
            b',' | b'}' | b']' if depth == 0 => return at,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

#[inline]
fn string_end(text: &[u8], quote: usize) -> usize {
    let mut at = quote + 1;
    while let Some(offset) = memchr::memchr2(b'"', b'\\', &text[at..]) {
        at += offset + 1;
        if text[at - 1] == b'"' {
            break;
        }
        at += 1;
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_quotes_inside_strings_end_nothing() {
        let object = r#"{"a\"":"},\\","":[{"b":"]"},[]],"c":-1.5}"#;
        let found: Vec<_> = members(object).collect();
        assert_eq!(found, [(r#"a\""#, r#""},\\""#), ("", r#"[{"b":"]"},[]]"#), ("c", "-1.5")]);
        assert_eq!(items(found[1].1).collect::<Vec<_>>(), [r#"{"b":"]"}"#, "[]"]);
        assert_eq!((members("{}").count(), items("[]").count(), items("[0]").count()), (0, 0, 1));
    }
}
