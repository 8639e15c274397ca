//! `bulkhead kcl run`. The host passes its flags as the input, and prints the step's output.

use bulkhead_kcl_lang::formats::Style;
use bulkhead_kcl_lang::source::Report;
use bulkhead_sdk::{Result, Severity, Sources, Step, StepResult, json};
use serde::Deserialize;

use crate::input::{Config, Input};
use crate::program::{self, Flags, Home, Launch, Tree, Version, World};

/// The kind of the input.
pub const KIND: &str = "KCLCommand";

/// As official KCL's command has it.
const JSON_INDENT: usize = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Command {
    /// The absolute path that other paths start from.
    workdir: String,
    files: Vec<String>,
    externals: Vec<(String, String)>,
    format: Format,
    config: Config,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    Yaml,
    Json,
}

/// The compiled program's launch, or the error to print.
pub type Plan = Result<Box<Launch>, String>;

pub fn prepare(input: &Input, sources: Sources) -> Result<(Plan, Vec<u8>)> {
    let Command { workdir, files, externals, config, .. } = input.spec()?;
    let version = input.version(Version::V0_13)?;
    let mut tree = Tree::new(sources, Home::Folder(workdir.clone()));
    let flags = Flags::of(config).and_then(|flags| {
        Ok(Flags { entries: files, externals, listed: program::listed(&mut tree, "")?, ..flags })
    });
    let compiled = flags.map_err(|error| error.message().to_owned()).and_then(|flags| {
        program::compile(&mut tree, flags, version)
            .map_err(|error| shorten_paths(*error, &workdir).to_string())
    });
    Ok(match compiled {
        Ok((launch, code)) => (Ok(launch.into()), code),
        Err(message) => (Err(message), Vec::new()),
    })
}

pub fn run(step: &Step, plan: Plan, code: &[u8]) -> Result<()> {
    let Command { workdir, format, .. } = step.input::<Input>()?.spec()?;
    let evaluated = plan.and_then(|launch| {
        evaluate(step, &workdir, &launch, code, format)
            .map_err(|report| shorten_paths(*report, &workdir).to_string())
    });
    match evaluated {
        Ok(text) => step.set_output(&json!({"text": text})),
        // A result of our own, which the host passes on with nothing added.
        Err(message) => {
            let severity = Severity::Fatal;
            step.add_result(&StepResult { severity, message, reason: None, target: None });
            Ok(())
        }
    }
}

fn evaluate(
    step: &Step,
    workdir: &str,
    launch: &Launch,
    code: &[u8],
    format: Format,
) -> Result<String, Box<Report>> {
    let tree =
        Tree::new(step.sources(), Home::Folder(workdir.to_owned())).with_mounts(&launch.mounts);
    let world = World { tree, option: |name: &str| launch.argument(name) };
    let output = launch.run(code, &world)?;
    match format {
        Format::Yaml => output.to_yaml(&launch.style()),
        Format::Json => output.to_json(&Style { indent: JSON_INDENT, ..launch.style() }),
    }
}

fn shorten_paths(mut report: Report, workdir: &str) -> Report {
    let prefix = format!("{}/", workdir.trim_end_matches('/'));
    let noted = report.notes.iter_mut().filter_map(|note| note.place.as_mut());
    for place in noted.chain(&mut report.place) {
        place.file = place.file.strip_prefix(&prefix).unwrap_or(&place.file).to_owned();
    }
    report
}
