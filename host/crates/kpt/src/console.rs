//! Standard error, in kpt's layout.

use std::fmt::Display;
use std::io::Write;

pub struct Console<'a>(&'a mut dyn Write);

impl<'a> Console<'a> {
    pub fn new(stderr: &'a mut dyn Write) -> Self {
        Self(stderr)
    }

    /// Control characters are spelt out, so that no function or file can steer a terminal.
    pub fn line(&mut self, text: impl Display) {
        let mut shown = String::new();
        for c in text.to_string().chars().chain(['\n']) {
            if c.is_control() && !matches!(c, '\n' | '\t') {
                shown.extend(c.escape_default())
            } else {
                shown.push(c)
            }
        }
        // There is nowhere left to report that this failed.
        _ = self.0.write_all(shown.as_bytes());
    }

    /// A title with lines under it, unless there are none.
    pub fn section(&mut self, title: &str, lines: impl Iterator<Item = impl AsRef<str>>) {
        let indented = |line: &str| format!("\n    {}", line.replace('\n', " ").trim());
        let lines: String = lines.map(|line| indented(line.as_ref())).collect();
        if !lines.is_empty() {
            self.line(format_args!("  {title}:{lines}"));
        }
    }
}
