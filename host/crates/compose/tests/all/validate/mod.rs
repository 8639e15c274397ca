//! `bulkhead validate`, with a checker whose inputs say what it is to report.

mod files;
mod outline;
mod steps;

use std::sync::Arc;

use bulkhead_compose::render::Replaced;
use bulkhead_compose::validate::{
    Args, Checker, Finding, Need, Position, Report, Request, Severity, Verdict,
};
use clap::Parser;
use serde_json::Value;

struct Scripted;

impl Checker for Scripted {
    fn replaces(&self, name: &str) -> Option<Replaced> {
        crate::replaced::replaces(name)
    }

    fn knows(&self, input: &Value) -> bool {
        input["kind"] == "Known"
    }

    async fn check(&self, request: Request) -> Vec<Report> {
        let input = request.input.unwrap_or_default();
        let texts = |key| serde_json::from_value::<Vec<String>>(input[key].clone()).ok();
        let mut report = Report::default();
        let severities = [Severity::Error, Severity::Unchecked, Severity::Warning];
        for (key, severity) in ["error", "unchecked", "warning"].into_iter().zip(severities) {
            let finding = |message| Finding::new(severity, format!("/{key}"), message);
            report.findings.extend(texts(key).into_iter().flatten().map(finding));
        }
        if input["code"].is_string() {
            let position = Some(Position { line: 2, column: 5 });
            report
                .findings
                .push(Finding { position, ..Finding::new(Severity::Error, "/code", "bad") });
        }
        let parts = |name: &String| name.split('*').map(String::from).collect();
        report.makes = texts("makes").map(|names| names.iter().map(parts).collect());
        let otherwise = Finding::new(Severity::Error, "/needs", "unmet");
        let need = |name| Need { name, otherwise: otherwise.clone() };
        report.needs = texts("needs").into_iter().flatten().map(need).collect();
        vec![report]
    }
}

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    args: Args,
}

/// Checks a folder of these files, and gives what is printed without the folder's own path.
async fn validate(files: &[(&str, &[u8])], flags: &[&str]) -> (Verdict, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    let root = format!("{}/", folder.path().display());
    let flags = flags.iter().map(|flag| flag.replace("./", &root));
    let args = Command::parse_from(["validate".into()].into_iter().chain(flags)).args;
    let mut out = anstream::StripStream::new(Vec::new());
    let verdict =
        bulkhead_compose::validate::run(args, Arc::new(Scripted), &mut out).await.unwrap();
    (verdict, String::from_utf8(out.into_inner()).unwrap().replace(&root, ""))
}

/// Each finding as `FILE:LINE:COLUMN SEVERITY MESSAGE`.
async fn findings(files: &[(&str, &[u8])], flags: &[&str]) -> (Verdict, Vec<String>) {
    let (verdict, printed) = validate(files, &[flags, &["--output=json"]].concat()).await;
    let printed: Value = serde_json::from_str(&printed).unwrap();
    let show = |finding: &Value| {
        let [file, severity, message] =
            ["file", "severity", "message"].map(|key| finding[key].as_str().unwrap());
        format!("{file}:{}:{} {severity} {message}", finding["line"], finding["column"])
    };
    (verdict, printed["findings"].as_array().unwrap().iter().map(show).collect())
}
