//! Any text ends in a result or a report. Time and memory are the sandbox's to bound, so run with
//! `-fork=1 -ignore_timeouts=1 -ignore_ooms=1`, and with 64 MiB of stack.
#![no_main]

use bulkhead_kcl_lang::{Arena, Layout, MemoryFiles, NoHost, Settings, Style, run};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let files = MemoryFiles::from_iter([("main.k", text)]);
    let layout = Layout { entries: vec!["main.k".to_owned()], ..Layout::default() };
    let arena = Arena::new();
    let program = match bulkhead_kcl_lang::packages::load(&arena, &files, &layout) {
        Ok(program) => program,
        Err(report) => return drop(report.to_string()),
    };
    // What the checker refuses runs too: `any` gets the same values past it.
    let type_names = bulkhead_kcl_lang::check::check(&program).unwrap_or_else(|diagnostic| {
        drop(diagnostic.report(&program.sources).to_string());
        Default::default()
    });
    let code = bulkhead_kcl_lang::compile::compile(&program, &type_names);
    let style = Style::default();
    let output = run(&code, &NoHost, Settings::default());
    let written = output.and_then(|output| output.to_yaml(&style).and(output.to_json(&style)));
    drop(written.unwrap_or_else(|report| report.to_string()));
});
