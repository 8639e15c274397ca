//! `run FILE... [--json]`: evaluates KCL files with no sandbox, for work on the language.

mod support;

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use bulkhead_kcl_lang::{Layout, MemoryFiles, Settings, Style, compile, run};
use support::Outside;

fn main() -> ExitCode {
    support::on_large_stack(|| match evaluate() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    })
}

fn evaluate() -> Result<(), Box<dyn Error>> {
    let (flags, entries): (Vec<_>, Vec<_>) =
        env::args().skip(1).partition(|argument| argument.starts_with("--"));
    let files = entries.iter().map(|path| fs::read_to_string(path).map(|text| (path, text)));
    let files = &files.collect::<Result<MemoryFiles, _>>()?;
    let code = compile(files, &Layout { entries, ..Layout::default() })?;

    let options = &Default::default();
    let outside = Outside { files, options, printed: Default::default() };
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let output = run(&code, &outside, Settings::default());
    print!("{}", outside.printed.borrow());
    let style = Style { skip_private: true, ..Style::default() };
    println!(
        "{}",
        if !has("--json") { output?.to_yaml(&style)? } else { output?.to_json(&style)? }
    );
    Ok(())
}
