//! A folder, and functions that are simple enough to see through.

use std::fs;
use std::path::PathBuf;

use bulkhead_kpt::{CONDITION_IMAGE, Command, Invocation, Ran, Runner, Streams, Unavailable};
use bulkhead_krm::yaml::Node;
use clap::Parser;
use tempfile::TempDir;

pub fn resource(kind: &str, name: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n")
}

/// A Kptfile with these mutators, each in flow style.
pub fn kptfile(annotations: &str, mutators: &[&str]) -> String {
    let steps: String = mutators.iter().map(|step| format!("  - {{{step}}}\n")).collect();
    format!(
        "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: app # ours\n  annotations: {{{annotations}}}\n\
         pipeline:\n  mutators:\n{steps}"
    )
}

/// `append` adds `data.text` to the `trail` of all but Kptfiles; `annotate` sets `data` as annotations;
/// `json` loses all form; `drop` deletes all; `add` makes a resource; `fail` fails.
struct Fakes;

impl Runner for Fakes {
    async fn run(&self, call: Invocation<'_>) -> Result<Ran, Unavailable> {
        let mut list = Node::parse(&call.input).unwrap();
        let data = list.at(&["functionConfig", "data"]).cloned().unwrap_or_default();
        let items = list.get_mut("items").unwrap().as_list_mut().unwrap();
        let name = call.image.rsplit('/').next().unwrap().split(':').next().unwrap();
        let result = |message: &str, severity| {
            Node::list([Node::map_of([
                ("message", Node::string(message)),
                ("severity", Node::string(severity)),
            ])])
        };
        match name {
            _ if data.text_at(&["expression"]) == "?" => {
                list.set("results", result("no kind", "error"));
                return Ok(Ran { output: list.to_string(), ..Ran::default() });
            }
            // True if there is an item of the kind that the expression names.
            _ if call.image == CONDITION_IMAGE => {
                let holds = items
                    .iter()
                    .any(|item| item.text_at(&["kind"]) == data.text_at(&["expression"]));
                list.set("results", result(&holds.to_string(), "info"));
            }
            "append" | "json" => {
                for item in items.iter_mut().filter(|item| item.text_at(&["kind"]) != "Kptfile") {
                    let trail = format!("{}{}", item.text_at(&["trail"]), data.text_at(&["text"]));
                    if !trail.is_empty() {
                        item.set("trail", Node::string(trail));
                    }
                }
            }
            "annotate" => items.iter_mut().for_each(|item| {
                let annotations = item.ensure_path(&["metadata", "annotations"]).unwrap();
                data.entries().for_each(|(key, value)| _ = annotations.set(key, value.clone()));
            }),
            "drop" => items.clear(),
            "add" => items.push(Node::parse(&resource("Secret", data.text_at(&["name"]))).unwrap()),
            "fail" => _ = list.set("results", result("it is wrong", "error")),
            _ => {
                return Err(Unavailable::Unknown {
                    built_in: vec!["append".into(), "drop".into()],
                });
            }
        }
        let output = if name == "json" { list.to_json().to_string() } else { list.to_string() };
        Ok(Ran { output, succeeded: name != "fail", ..Ran::default() })
    }
}

#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug)]
pub struct Ended {
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails_with(self, text: &str) {
        assert!(self.status == 1 && self.stderr.contains(text), "{self:#?}");
    }
}

/// A package `app`, in a scratch folder.
pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("app").join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn field(&self, name: &str, path: &[&str]) -> String {
        Node::parse(&self.read(name)).unwrap().text_at(path).into()
    }

    pub fn run(&self, line: &str) -> Ended {
        self.pipe("", line)
    }

    /// In `line`, `@` stands for the package.
    pub fn pipe(&self, stdin: &str, line: &str) -> Ended {
        let line = format!("fn {}", line.replace('@', self.0.path().join("app").to_str().unwrap()));
        let Cli { command } = Cli::try_parse_from(shlex::split(&line).unwrap()).unwrap();
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let streams =
            Streams { stdin: &mut stdin.as_bytes(), stdout: &mut stdout, stderr: &mut stderr };
        let status = pollster::block_on(bulkhead_kpt::run(command, &Fakes, streams));
        Ended {
            status,
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }
}
