//! What the checker accepts and refuses. Official KCL agrees with each row, and on its line.
//!
//! In a program, `;` ends a line, each space after it is one level of indent, and a line
//! `#@path` starts another file.

mod accepted;
mod limits;
mod refused;

use bulkhead_kcl_lang::packages::{Layout, load};
use bulkhead_kcl_lang::source::{MemoryFiles, Report};
use bumpalo::Bump;

fn refusal(program: &str) -> Option<Box<Report>> {
    let text = format!("main.k\n{}", program.replace(';', "\n"));
    let files = MemoryFiles::from_iter(text.split("#@").filter_map(|file| file.split_once('\n')));
    let arena = Bump::new();
    let layout = Layout { entries: vec!["main.k".into()], ..Layout::default() };
    let loaded = load(&arena, &files, &layout).unwrap_or_else(|error| panic!("{program}: {error}"));
    bulkhead_kcl_lang::check::check(&loaded).err().map(|error| error.report(&loaded.sources))
}

/// What the programs about instances start with: three lines.
const PERSON: &str = "schema P:; name: str; age?: int;";
