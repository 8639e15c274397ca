//! Runs a program natively, for the examples.

use std::cell::RefCell;
use std::collections::BTreeMap;

use bulkhead_kcl_lang::formats::json;
use bulkhead_kcl_lang::{Files, Host, Value};

/// Room for the evaluator's own limit on nesting, also in a build that is not optimised.
const STACK_BYTES: usize = 512 << 20;

/// Gives a program its files and options, and keeps what it prints.
pub struct Outside<'a> {
    pub files: &'a dyn Files,
    pub options: &'a BTreeMap<String, String>,
    pub printed: RefCell<String>,
}

impl<'a> Host<'a> for Outside<'a> {
    fn option(&self, name: &str) -> Option<Value<'a>> {
        let text = self.options.get(name)?;
        Some(json::read(text).unwrap_or(Value::string(text.as_str())))
    }

    fn print(&self, text: &str) {
        self.printed.borrow_mut().push_str(text);
    }

    fn files(&self) -> Option<&dyn Files> {
        Some(self.files)
    }
}

pub fn on_large_stack<T: Send + 'static>(run: fn() -> T) -> T {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run);
    thread.expect("a thread starts").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
