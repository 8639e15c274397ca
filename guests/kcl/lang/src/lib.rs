//! The KCL language as a library: [`compile`] a program once, and [`run`] it many times.
//!
//! ```
//! use bulkhead_kcl_lang::{Arena, Layout, MemoryFiles, NoHost, Settings, Style, compile, run};
//!
//! let files = MemoryFiles::from_iter([("main.k", "zones = ['eu-${n}' for n in [1, 2]]")]);
//! let code = compile(&files, &Layout { entries: vec!["main.k".into()], ..Layout::default() })?;
//! let arena = Arena::new();
//! let output = run(&code, &arena, &NoHost, Settings::default())?;
//! assert_eq!(output.to_json(&Style::default())?, r#"{"zones": ["eu-1", "eu-2"]}"#);
//! # Ok::<(), Box<bulkhead_kcl_lang::Report>>(())
//! ```
//!
//! Each stage is a crate beside this one: `syntax`, `packages`, `check`, `compile` and `eval`, with
//! `stdlib` and `formats`. Nothing here bounds time or memory: that is the sandbox's job.
#![forbid(unsafe_code)]

pub use bulkhead_kcl_eval::{Dialect, MAX_NESTING, Output, Settings, run};
pub use bulkhead_kcl_formats::Style;
pub use bulkhead_kcl_packages::Layout;
pub use bulkhead_kcl_source::{Files, MemoryFiles, Report};
pub use bulkhead_kcl_stdlib::Stream;
pub use bulkhead_kcl_value::{Arena, Host, NoHost, Value};

/// Parses, checks and compiles a program, to bytes that only this build's [`run`] can use.
pub fn compile(files: &dyn Files, layout: &Layout) -> Result<Vec<u8>, Box<Report>> {
    let arena = Arena::new();
    let program = bulkhead_kcl_packages::load(&arena, files, layout)?;
    bulkhead_kcl_check::check(&program)
        .map_err(|diagnostic| diagnostic.report(&program.sources))?;
    Ok(bulkhead_kcl_compile::compile(&program))
}
