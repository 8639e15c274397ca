//! Compiles and runs a program.
//!
//! - `flags` are the choices of KCL's command line. `settings` and `module` read more of them from
//!   settings files and from `kcl.mod`.
//! - `overrides` edits the program's text.
//! - `tree` is the files, and `world` all that a running program can reach.

mod flags;
mod module;
mod overrides;
mod settings;
mod tree;
mod world;

use bulkhead_kcl_formats::{Style, json};
use bulkhead_kcl_lang::{Dialect, Output, Settings};
use bulkhead_kcl_packages::Layout;
use bulkhead_kcl_source::{ErrorKind, Note, Report};
use bulkhead_kcl_value::{Arena, Host, Value};
use serde::{Deserialize, Serialize};

pub use self::flags::Flags;
use self::flags::Switches;
pub use self::tree::{Home, INLINE_FILE, Tree};
pub use self::world::World;

type Result<T> = std::result::Result<T, Box<Report>>;

/// Holds the values of a typical Composition, and fits the heap that an instance starts with.
const FIRST_CHUNK: usize = 512 << 10;

/// What a run needs besides the code.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    /// The folders of the program and of its dependencies.
    pub folders: Vec<String>,
    /// Values for `option`, as `-D` takes them. The last of a name wins.
    arguments: Vec<(String, String)>,
    selectors: Vec<String>,
    switches: Switches,
}

pub fn arena() -> Arena {
    Arena::with_capacity(FIRST_CHUNK)
}

pub fn compile(tree: &mut Tree, mut flags: Flags) -> Result<(Launch, Vec<u8>)> {
    flags.locate(tree);
    let mut flags = settings::read(tree, &flags.settings)?.below(flags);
    if flags.entries.is_empty() {
        flags.entries.push(tree.locate("."));
    }
    let root = module::apply(tree, &mut flags)?;

    let Flags { entries, externals, unfetched, overrides, arguments, selectors, switches, .. } =
        flags;
    let layout = Layout { entries, externals };
    let code = overrides::apply(tree, &layout, &overrides)
        .and_then(|()| bulkhead_kcl_lang::compile(tree, &layout))
        .map_err(|report| explain_unfetched(report, &unfetched, &layout))?;
    let folders = layout.externals.into_iter().map(|(_, folder)| folder).chain(root).collect();
    Ok((Launch { folders, arguments, selectors, switches }, code))
}

fn explain_unfetched(mut report: Box<Report>, unfetched: &[String], given: &Layout) -> Box<Report> {
    let is_missing = |name: &&String| given.externals.iter().all(|(other, _)| other != *name);
    let missing: Vec<_> = unfetched.iter().filter(is_missing).map(String::as_str).collect();
    if let (ErrorKind::Import, [first, ..]) = (report.kind, &missing[..]) {
        let message = format!(
            "this release fetches no dependency ({}); name a local copy: {first} = {{ path = \"...\" }}",
            missing.join(", ")
        );
        report.notes.push(Note { message, place: None });
    }
    report
}

/// An error in a file that tells how to compile the program.
fn unusable(file: &str, cause: impl std::fmt::Display) -> Box<Report> {
    Report::new(ErrorKind::Import, format!("cannot use {file}: {cause}"))
}

impl Launch {
    pub fn run<'a>(
        &self,
        code: &'a [u8],
        arena: &'a Arena,
        host: &'a dyn Host<'a>,
        dialect: Dialect,
    ) -> Result<Output<'a>> {
        let settings = Settings { strict_range_check: self.switches.strict_range_check, dialect };
        let output = bulkhead_kcl_lang::run(code, arena, host, settings)?;
        if self.selectors.is_empty() { Ok(output) } else { output.select(arena, &self.selectors) }
    }

    /// An argument is JSON if it parses, and otherwise a string.
    pub fn argument<'a>(&'a self, arena: &'a Arena, name: &str) -> Option<Value<'a>> {
        let (_, text) = self.arguments.iter().rfind(|(other, _)| other == name)?;
        Some(json::read(arena, text).unwrap_or(Value::Str(text)))
    }

    pub fn style(&self) -> Style {
        let Switches { sort_keys, disable_none, show_hidden, .. } = self.switches;
        Style { sort_keys, skip_none: disable_none, skip_private: !show_hidden, ..Style::default() }
    }
}
