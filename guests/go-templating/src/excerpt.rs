//! Shows the keys and the shape of the rendered lines around a fault.

use bulkhead_go_template::yaml;
use bulkhead_sdk::Error;

use crate::redact::{HIDDEN, Redactor};

const LINES_AROUND: usize = 3;
const MAX_LINE_CHARACTERS: usize = 120;

/// What stands in a value's place, and is only shape.
const MARKS: [&str; 9] = ["", "-", "---", "|", "|-", ">", ">-", "{}", "[]"];

#[cold]
pub fn invalid_yaml(error: &yaml::Error, rendered: &[u8], redactor: Redactor<'_>) -> Error {
    let mut message =
        format!("the rendered text is not YAML: line {}: {}", error.line, error.message);
    if !redactor.shows_values() {
        message += " (`bulkhead render --show-values` shows the values)";
    }
    for (line, number) in String::from_utf8_lossy(rendered).lines().zip(1..) {
        if error.line.abs_diff(number) > LINES_AROUND {
            continue;
        }
        let is_faulty = number == error.line;
        let line = if redactor.shows_values() {
            line.to_owned()
        } else {
            shape(line, is_faulty, redactor)
        };
        let line: String = line.chars().take(MAX_LINE_CHARACTERS).collect();
        message += &format!("\n{}{number:4} | {line}", if is_faulty { '>' } else { ' ' });
    }
    Error::new(message)
}

/// A line's indentation, dashes and key. The faulty line also keeps a second colon, the usual cause.
fn shape(line: &str, is_faulty: bool, redactor: Redactor<'_>) -> String {
    let content = line.trim_start_matches([' ', '\t']).trim_start_matches("- ");
    let margin = &line[..line.len() - content.len()];
    let content = content.trim_ascii_end();
    let Some((key, value)) = split_key(content) else { return [margin, hide(content)].concat() };
    let is_shown = redactor.shows_key(key.trim_matches(['"', '\'']).as_bytes());
    let key = if is_shown { key } else { HIDDEN };
    match hide(value) {
        "" => format!("{margin}{key}:"),
        _ if is_faulty && split_key(value).is_some() => {
            format!("{margin}{key}: {HIDDEN}: {HIDDEN}")
        }
        value => format!("{margin}{key}: {value}"),
    }
}

fn split_key(content: &str) -> Option<(&str, &str)> {
    content.split_once(": ").or_else(|| Some((content.strip_suffix(':')?, "")))
}

fn hide(value: &str) -> &'static str {
    MARKS.into_iter().find(|mark| *mark == value).unwrap_or(HIDDEN)
}
