//! All that a running program can reach.

use std::io::Write;

use bulkhead_kcl_lang::source::Files;
use bulkhead_kcl_lang::value::{Host, Value};

use super::Tree;

pub struct World<F> {
    pub tree: Tree,
    /// Gives the value for `option(name)`.
    pub option: F,
}

impl<'a, F: Fn(&str) -> Option<Value<'a>>> Host<'a> for World<F> {
    fn option(&self, name: &str) -> Option<Value<'a>> {
        (self.option)(name)
    }

    fn print(&self, text: &str) {
        // Flushed, since nothing else would: an instance never exits. The host's log cannot fail.
        let mut log = std::io::stdout();
        _ = log.write_all(text.as_bytes()).and_then(|()| log.flush());
    }

    fn files(&self) -> Option<&dyn Files> {
        Some(&self.tree)
    }

    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}
