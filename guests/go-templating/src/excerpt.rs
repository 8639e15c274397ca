//! Shows the rendered lines around a fault, without the secrets that they may hold.

use bulkhead_sdk::Error;

const LINES_AROUND: usize = 3;
const MAX_LINE_CHARACTERS: usize = 120;

/// Signs that a rendered text holds a secret that the template made itself.
const SECRET_MARKS: [&str; 3] = ["kind: Secret", "CompositeConnectionDetails", "PRIVATE KEY"];

#[cold]
pub fn invalid_yaml(
    error: &bulkhead_go_template::yaml::Error,
    rendered: &[u8],
    read_secrets: bool,
) -> Error {
    let rendered = String::from_utf8_lossy(rendered);
    let hides = read_secrets || SECRET_MARKS.iter().any(|mark| rendered.contains(mark));
    let mut message =
        format!("the rendered text is not YAML: line {}: {}", error.line, error.message);
    message += if hides { " (values are hidden, as some may be secret)" } else { "" };
    let lines = rendered
        .lines()
        .zip(1..)
        .filter(|(_, number)| error.line.abs_diff(*number) <= LINES_AROUND);
    for (line, number) in lines {
        let shown = match line.find(": ") {
            _ if !hides => line.len(),
            Some(colon)
                if line[..colon]
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || " -./_".contains(c)) =>
            {
                colon
            }
            _ => 0,
        };
        let hidden = line[shown..].chars().map(|c| if " \t:-\"'".contains(c) { c } else { '*' });
        let line: String = line[..shown].chars().chain(hidden).take(MAX_LINE_CHARACTERS).collect();
        message +=
            &format!("\n{}{number:4} | {line}", if number == error.line { '>' } else { ' ' });
    }
    Error::new(message)
}
