//! A case of a KRM function: some resources, and a config.

use std::path::Path;

use anyhow::{Context, Result, bail};
use bulkhead_krm::yaml::Node;

use super::case::{Case, Rendered};
use super::outcome::Outcome;
use crate::project::{self, Project};

/// What a case may hold. The project's own file stands in for a missing one.
const RESOURCES: &str = "resources.yaml";
const CONFIG: &str = "config.yaml";

/// How a KRM function's run on a `ResourceList` went.
#[derive(Debug, Default)]
pub struct KrmRan {
    /// The `ResourceList` that it left, if any.
    pub output: String,
    /// What it printed, and why it failed.
    pub stderr: String,
    /// Whether it did not fail.
    pub succeeded: bool,
    /// The fuel that it used.
    pub fuel: u64,
    /// The most memory that it had.
    pub peak_memory: u64,
}

pub async fn run(
    case: &Case,
    project: &Project,
    function: impl AsyncFn(&Path, String) -> Result<KrmRan>,
) -> Rendered {
    let ran = async { function(&project.component(), input(case, project)?).await };
    match ran.await {
        Ok(ran) => Rendered {
            outcome: outcome(&ran),
            fuel: ran.fuel,
            peak_memory: ran.peak_memory,
            log: if ran.succeeded { ran.stderr } else { String::new() },
        },
        Err(error) => Rendered { outcome: Err(error), fuel: 0, peak_memory: 0, log: String::new() },
    }
}

fn input(case: &Case, project: &Project) -> Result<String> {
    case.check_files(&[RESOURCES, CONFIG])?;
    let documents = |name| -> Result<Vec<Node>> {
        let Some(path) = case.find(project, name) else { return Ok(Vec::new()) };
        let documents = bulkhead_krm::yaml::parse(&project::read_text(&path)?);
        let documents = documents.with_context(|| path.display().to_string())?;
        Ok(documents.into_iter().map(|document| document.root).collect())
    };
    let mut list = Node::map_of([
        ("apiVersion", Node::string("config.kubernetes.io/v1")),
        ("kind", Node::string("ResourceList")),
        ("items", Node::list(documents(RESOURCES)?)),
    ]);
    match &documents(CONFIG)?[..] {
        [] => {}
        [config] => _ = list.set("functionConfig", config.clone()),
        _ => bail!("the {CONFIG} of {} has several documents; keep one", case.name),
    }
    Ok(list.to_string())
}

fn outcome(ran: &KrmRan) -> Result<Outcome> {
    let mut list = Node::parse(&ran.output)?;
    if !ran.succeeded {
        let results = list.get("results").map_or(&[][..], Node::items).iter();
        let errors = results.filter(|result| result.text_at(&["severity"]) == "error");
        let lines = errors.map(|error| error.text_at(&["message"])).chain([ran.stderr.as_str()]);
        return Ok(Outcome::fatal(&lines.collect::<Vec<_>>().join("\n")));
    }
    let parts = ["items", "results"].into_iter().filter_map(|key| Some((key, list.remove(key)?)));
    Ok(Outcome::commented(&Node::map_of(parts)))
}
