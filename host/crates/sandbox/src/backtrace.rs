//! Where a guest was when it crashed, for its author.

use std::fmt::Write;

use wasmtime::{FrameInfo, Trap, WasmBacktrace};

/// A guest chooses its functions' names, and they end up in the log.
const MAX_NAME_CHARS: usize = 200;

/// What stands in the names of the frames between a Rust panic and its trap.
const PANIC_MACHINERY: [&str; 5] =
    ["abort", "__rustc", "std::panicking", "std::sys::backtrace", "core::panicking"];

/// The innermost frames, one a line. Limits get none, nor do guests that were built without names.
pub fn of_crash(error: &wasmtime::Error) -> Option<String> {
    error.downcast_ref::<Trap>().filter(|trap| **trap != Trap::OutOfFuel)?;
    let frames = error.downcast_ref::<WasmBacktrace>()?.frames();
    let is_machinery = |name: &String| PANIC_MACHINERY.iter().any(|part| name.contains(part));
    let mut names = frames.iter().filter_map(name).skip_while(is_machinery).peekable();
    names.peek()?;
    let mut text = "backtrace, innermost first:\n".to_owned();
    for name in names {
        writeln!(text, "    at {name}").ok()?;
    }
    Some(text)
}

fn name(frame: &FrameInfo) -> Option<String> {
    let mangled = frame.func_name()?;
    let mangled = &mangled[..mangled.floor_char_boundary(4 * MAX_NAME_CHARS)];
    let name = format!("{:#}", rustc_demangle::demangle(mangled));
    Some(name.chars().filter(|character| !character.is_control()).take(MAX_NAME_CHARS).collect())
}
