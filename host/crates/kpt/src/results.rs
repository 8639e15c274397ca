//! What functions report, in the forms that kpt gives it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bulkhead_krm::yaml::{Node, SeqIndent};

use crate::console::Console;
use crate::resource::{text_map, texts, without_empty};

/// What became of one function.
#[derive(Default)]
pub struct Report {
    pub name: String,
    pub image: String,
    pub exec: String,
    pub when: String,
    pub is_validator: bool,
    pub is_skipped: bool,
    /// Why it did not run, or why its output was refused.
    pub error: String,
    pub stderr: String,
    pub exit_code: i32,
    pub results: Vec<Node>,
}

/// A list's `results` with only the fields that kpt knows, which includes their older forms.
pub fn read(results: Option<&Node>) -> Result<Vec<Node>> {
    let Some(results) = results.map(|results| results.get("items").unwrap_or(results)) else {
        return Ok(Vec::new());
    };
    let items = results.as_list().filter(|items| items.iter().all(|item| item.as_map().is_some()));
    ensure!(items.is_some() || results.is_null(), "`results` must be a list of mappings");
    Ok(results.items().iter().map(normal_form).collect())
}

fn normal_form(result: &Node) -> Node {
    let text = |path: &[&str]| Node::string(result.text_at(path));
    let name = |key| {
        let older = result.at(&["resourceRef", "metadata", key]);
        (
            key,
            older.map_or_else(
                || text(&["resourceRef", key]),
                |older| Node::string(older.text_at(&[])),
            ),
        )
    };
    let value = |keys: &[&str]| {
        let value = keys.iter().find_map(|key| result.at(&["field", key]));
        let text = value.map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into));
        Node::string(text.unwrap_or_default().trim())
    };
    let index = result.text_at(&["file", "index"]).parse::<i64>().ok().filter(|index| *index != 0);
    let field = [
        ("path", text(&["field", "path"])),
        ("currentValue", value(&["currentValue"])),
        ("proposedValue", value(&["suggestedValue", "proposedValue"])),
    ];
    let file = [
        ("path", text(&["file", "path"])),
        ("index", Node::plain(index.map(|index| index.to_string()).unwrap_or_default())),
    ];
    let mut normal = without_empty([
        ("message", text(&["message"])),
        ("severity", text(&["severity"])),
        ("resourceRef", without_empty(["apiVersion", "kind", "name", "namespace"].map(name))),
        ("field", without_empty(field)),
        ("file", without_empty(file)),
        ("tags", text_map(&texts(result.get("tags")))),
    ]);
    // kpt keeps a reference that names nothing.
    let is_empty_reference =
        result.get("resourceRef").is_some_and(|reference| !reference.is_null())
            && normal.get("resourceRef").is_none();
    if let Some(members) = normal.as_map_mut().filter(|_| is_empty_reference) {
        let before =
            |(key, _): &&(Node, Node)| matches!(key.as_str(), Some("message" | "severity"));
        let at = members.iter().take_while(before).count();
        members.insert(at, (Node::string("resourceRef"), Node::map()));
    }
    normal
}

pub fn is_error(result: &Node) -> bool {
    result.text_at(&["severity"]) == "error"
}

/// A result on one line.
pub fn describe(result: &Node) -> String {
    let severity = result.get("severity").and_then(Node::as_str).unwrap_or("info");
    let names = ["apiVersion", "kind", "namespace", "name"]
        .map(|key| result.text_at(&["resourceRef", key]));
    let resource = names.into_iter().filter(|name| !name.is_empty()).collect::<Vec<_>>().join("/");
    let places =
        [&resource, result.text_at(&["field", "path"])].into_iter().filter(|part| !part.is_empty());
    let place: String = places.flat_map(|place| [" ", place]).collect();
    format!("[{severity}]{place}: {}", result.text_at(&["message"]))
}

impl Report {
    /// As a step of a Kptfile's `renderStatus`.
    pub fn to_step(&self) -> Node {
        without_empty([
            ("name", Node::string(&self.name)),
            ("image", Node::string(&self.image)),
            ("exec", Node::string(&self.exec)),
            ("executionError", Node::string(&self.error)),
            ("stderr", Node::string(&self.stderr)),
            ("exitCode", Node::plain(self.exit_code.to_string())),
            ("results", Node::list(self.results.iter().cloned())),
            (
                "errorResults",
                Node::list(self.results.iter().filter(|result| is_error(result)).cloned()),
            ),
            ("when", Node::string(&self.when)),
            ("skipped", Node::plain(if self.is_skipped { "true" } else { "" })),
        ])
    }

    /// Why it failed, on one line.
    pub fn failure(&self) -> Option<String> {
        let name =
            [&self.name, &self.image, &self.exec].into_iter().find(|text| !text.is_empty())?;
        match (self.error.as_str(), self.exit_code) {
            ("", 0) => None,
            ("", code) => Some(format!("{name}: exit code {code}")),
            (error, _) => Some(format!("{name}: {error}")),
        }
    }
}

/// The `results.yaml` that a command was asked for, if any.
pub struct ResultsFile(Option<PathBuf>);

impl ResultsFile {
    pub fn in_folder(folder: Option<&Path>) -> Result<Self> {
        if let Some(folder) = folder {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot read or create results dir {folder:?}"))?;
        }
        Ok(Self(folder.map(|folder| folder.join("results.yaml"))))
    }

    /// `lead` goes before the line that names the file.
    pub fn write(&self, reports: &[Report], lead: &str, console: &mut Console) -> Result<()> {
        let Some(path) = &self.0 else { return Ok(()) };
        let item = |report: &Report| {
            let mut item = report.to_step();
            for key in ["name", "errorResults", "when"] {
                item.remove(key);
            }
            item
        };
        let has_failed = reports.iter().any(|report| report.exit_code != 0);
        let list = without_empty([
            ("apiVersion", Node::string("kpt.dev/v1")),
            ("kind", Node::string("FunctionResultList")),
            ("metadata", Node::map_of([("name", Node::string("fnresults"))])),
            ("exitCode", Node::plain(u8::from(has_failed).to_string())),
            (
                "items",
                Node::list(reports.iter().filter(|report| report.error.is_empty()).map(item)),
            ),
        ]);
        let text = list.to_yaml(SeqIndent::Wide);
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
        console.line(format_args!("{lead}For complete results, see {}", path.display()));
        Ok(())
    }
}
