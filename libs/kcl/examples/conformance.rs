//! `conformance FOLDER`: runs the language's recorded cases natively, and lists those that differ.

mod support;

use std::collections::BTreeMap;
use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use bulkhead_kcl_lang::{Layout, MemoryFiles, Report, Settings, Style, compile, run};
use serde::Deserialize;
use serde_json::Value as Json;
use support::Outside;

/// The share of errors that must be at the recorded file and line.
const WELL_PLACED_PERCENT: usize = 95;

#[derive(Deserialize)]
struct Case {
    name: String,
    files: BTreeMap<String, String>,
    entries: Vec<String>,
    options: BTreeMap<String, String>,
    flags: Flags,
    expect: Expected,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Flags {
    disable_none: bool,
    show_hidden: bool,
    sort_keys: bool,
    strict_range_check: bool,
    path_selector: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Expected {
    error: Option<ExpectedError>,
    json: Json,
    stream: bool,
    yaml: String,
    stdout: String,
}

#[derive(Deserialize)]
struct ExpectedError {
    file: Option<String>,
    line: Option<u32>,
    message: String,
}

/// The documents, the YAML text and what was printed.
type Answer = (Vec<Json>, String, String);

#[derive(Default)]
struct Tally {
    results: usize,
    equal: usize,
    errors: usize,
    failed: usize,
    well_placed: usize,
}

fn main() -> ExitCode {
    support::on_large_stack(|| {
        let Tally { results, equal, errors, failed, well_placed } =
            run_all().expect("the cases are read");
        println!("{equal} of {results} results are equal");
        println!(
            "{failed} of {errors} error cases fail, {well_placed} at the recorded file and line"
        );
        let passes = results > 0 && (equal, failed) == (results, errors);
        ExitCode::from(u8::from(!passes || well_placed * 100 < errors * WELL_PLACED_PERCENT))
    })
}

fn run_all() -> Result<Tally, Box<dyn Error>> {
    let mut tally = Tally::default();
    for file in fs::read_dir(env::args().nth(1).ok_or("name the folder of the cases")?)? {
        let path = file?.path();
        if path.extension().is_some_and(|extension| extension == "jsonl") {
            for line in fs::read_to_string(path)?.lines() {
                judge(serde_json::from_str(line)?, &mut tally);
            }
        }
    }
    Ok(tally)
}

fn judge(case: Case, tally: &mut Tally) {
    let answer = evaluate(&case);
    let name = case.name;
    let Expected { error, json, stream, yaml, stdout } = case.expect;
    let Some(ExpectedError { file, line, message }) = error else {
        tally.results += 1;
        let documents = match json {
            Json::Array(documents) if stream => documents,
            json => vec![json],
        };
        let expected = (documents, yaml, stdout);
        match answer {
            Ok(answer) if answer == expected => tally.equal += 1,
            Ok((_, yaml, printed)) => {
                println!(
                    "DIFFERS {name}\n  expected {:?} {:?}\n  got      {yaml:?} {printed:?}",
                    expected.1, expected.2
                );
            }
            Err(report) => println!("FAILS {name}\n{report}"),
        }
        return;
    };
    tally.errors += 1;
    let Err(report) = answer else { return println!("SUCCEEDS {name}: expected {message}") };
    tally.failed += 1;
    let found = report.place.map(|place| (place.file, place.line));
    match file.zip(line) {
        Some(expected) if found.as_ref() != Some(&expected) => {
            println!(
                "ELSEWHERE {name}: expected {expected:?} {message}; got {found:?} {}",
                report.message
            );
        }
        _ => tally.well_placed += 1,
    }
}

fn evaluate(Case { files, entries, options, flags, .. }: &Case) -> Result<Answer, Box<Report>> {
    let files = &MemoryFiles::from_iter(files);
    let code = compile(files, &Layout { entries: entries.clone(), ..Layout::default() })?;
    let outside = Outside { files, options, printed: Default::default() };
    let settings = Settings { strict_range_check: flags.strict_range_check, ..Settings::default() };
    let output = run(&code, &outside, settings)?.select(&flags.path_selector)?;
    let style = Style {
        sort_keys: flags.sort_keys,
        skip_none: flags.disable_none,
        skip_private: !flags.show_hidden,
        ..Style::default()
    };
    let json = output.to_json(&style)?;
    let documents =
        json.lines().map(|line| serde_json::from_str(line).expect("the output is JSON"));
    Ok((documents.collect(), output.to_yaml(&style)?, outside.printed.take()))
}
