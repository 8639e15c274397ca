//! `bulkhead validate`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use bulkhead_yaml::Cause;

use crate::validate::files::{self, File};
use crate::validate::functions::Functions;
use crate::validate::output::{Format, Located, Output};
use crate::validate::{Checker, Pipeline, Scope, Severity, projects};

/// What to check, and how to report it.
#[derive(Debug, Clone, clap::Args)]
#[group(id = "validate")]
#[command(about = None, long_about = None)]
pub struct Args {
    /// Files, folders to search for .yaml, .yml and .json files, or - for standard input
    #[arg(value_name = "FILE|DIR", required = true)]
    paths: Vec<PathBuf>,

    /// How to print the findings
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    /// Check only the steps that call these Functions, or one with "bulkhead" in its name
    /// [default: every step that Bulkhead could run]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    function_name: Vec<String>,

    /// Whether the user has named a version of KCL, which wins over the tag of function-kcl.
    #[arg(skip)]
    pub has_kcl_version: bool,
}

impl Args {
    /// The folders that the functions of the files' projects read.
    pub fn project_folders(&self) -> Vec<PathBuf> {
        projects::folders(&self.paths)
    }
}

/// How a run ended. Its number is the exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing fails.
    Valid = 0,
    /// Something does.
    Invalid = 1,
    /// Nothing is known to fail, but something could not be checked.
    Unchecked = 2,
}

/// Checks every pipeline in the files, and prints what it finds.
pub async fn run(args: Args, checker: Arc<impl Checker>, out: impl Write) -> io::Result<Verdict> {
    let scope = if args.function_name.is_empty() {
        Scope::Replaceable
    } else {
        Scope::Functions(args.function_name)
    };
    let mut output = Output::new(args.output, out);
    let mut functions = Functions::default();
    let mut files = Vec::new();
    for candidate in args.paths.iter().flat_map(|path| files::find(path)) {
        let file = candidate.and_then(|candidate| candidate.read());
        if let Ok(file) = &file {
            if !args.has_kcl_version {
                functions.add(file);
            }
            if !file.has_pipeline() {
                continue;
            }
        }
        files.push(file);
    }
    for file in files {
        match file {
            Ok(mut file) => {
                for failure in projects::set_sources(&mut file, args.has_kcl_version) {
                    output.add(failure, &file.text)?;
                }
                functions.set_kcl_versions(&mut file);
                check_file(&file, &scope, &checker, &mut output).await?;
            }
            Err(error) => {
                let severity = match error.cause {
                    Cause::Io(_) | Cause::TooLarge => Severity::Unchecked,
                    _ => Severity::Error,
                };
                let message = error.cause.to_string();
                output.add(Located::in_file(severity, message, error.file, error.position), "")?;
            }
        }
    }
    // A mistyped folder must not pass in CI.
    if output.summary.is_empty() {
        let paths: Vec<_> = args.paths.iter().map(|path| path.display().to_string()).collect();
        let message = "there is no Composition or Operation here".into();
        output.add(Located::in_file(Severity::Unchecked, message, paths.join(" "), None), "")?;
    }
    let summary = output.finish()?;
    Ok(match summary.errors + if args.strict { summary.warnings } else { 0 } {
        1.. => Verdict::Invalid,
        0 if summary.unchecked > 0 => Verdict::Unchecked,
        0 => Verdict::Valid,
    })
}

async fn check_file(
    file: &File,
    scope: &Scope,
    checker: &Arc<impl Checker>,
    output: &mut Output<impl Write>,
) -> io::Result<()> {
    for object in &file.objects {
        let Some(pipeline) = Pipeline::of(&object.value) else {
            if let Some(finding) = Pipeline::near_miss(&object.value) {
                output.add(Located::in_object(finding, file, object), &file.text)?;
            }
            continue;
        };
        let (ours, others) = pipeline.count(scope, &**checker);
        output.summary.pipelines += 1;
        output.summary.steps += ours;
        output.summary.other_steps += others;

        let findings = pipeline.check_outline().into_iter();
        let findings = findings.chain(pipeline.check_list(scope, &**checker));
        let findings = findings.chain(pipeline.check(scope, checker, None).await);
        let mut located: Vec<_> =
            findings.map(|finding| Located::in_object(finding, file, object)).collect();
        located.sort_by_key(|finding| (finding.line, finding.column));
        located.into_iter().try_for_each(|finding| output.add(finding, &file.text))?;
    }
    Ok(())
}
