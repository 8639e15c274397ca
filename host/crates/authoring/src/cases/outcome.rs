//! What a case gives, in a form that compares and diffs.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bulkhead_krm::yaml::Node;
use similar::TextDiff;

use crate::project::{self, World};

const RENDERED: &str = "expected.yaml";
const FATAL: &str = "expected-error.txt";
pub const FILES: [&str; 2] = [RENDERED, FATAL];

#[derive(PartialEq, Eq)]
pub struct Outcome {
    /// The file of a case that holds an outcome of this kind.
    file: &'static str,
    text: String,
}

impl Outcome {
    /// A YAML stream, written anew so that comments, quotes and the order of keys do not count.
    pub fn rendered(name: &str, stream: &[u8]) -> Result<Self> {
        let mut text = String::new();
        for document in bulkhead_yaml::decode(name, stream)? {
            text.push_str("---\n");
            text.push_str(&bulkhead_yaml::to_string(&document.value)?);
        }
        Ok(Self { file: RENDERED, text })
    }

    /// A KRM function's items and results, in which comments, quotes and the order of keys count.
    pub fn commented(output: &Node) -> Self {
        Self { file: RENDERED, text: output.to_string() }
    }

    /// A Fatal result's message, or why a KRM function failed.
    pub fn fatal(message: &str) -> Self {
        Self { file: FATAL, text: format!("{}\n", message.replace("\r\n", "\n").trim()) }
    }

    /// What a case's folder expects, if it says.
    pub fn expected(dir: &Path, world: World) -> Result<Option<Self>> {
        match FILES.map(|file| Some(dir.join(file)).filter(|path| path.exists())) {
            [Some(_), Some(_)] => bail!("{} has {RENDERED} and {FATAL}; keep one", dir.display()),
            [Some(path), None] if world == World::Krm => {
                let output = Node::parse(&project::read_text(&path)?);
                Ok(Some(Self::commented(&output.with_context(|| path.display().to_string())?)))
            }
            [Some(path), None] => {
                Self::rendered(&path.to_string_lossy(), &project::read(&path)?).map(Some)
            }
            [None, Some(path)] => Ok(Some(Self::fatal(&project::read_text(&path)?))),
            [None, None] => Ok(None),
        }
    }

    pub fn save(&self, dir: &Path) -> Result<()> {
        project::write(&dir.join(self.file), self.text.as_bytes())?;
        let others = FILES.iter().filter(|file| **file != self.file).map(|file| dir.join(file));
        Ok(others.filter(|path| path.exists()).try_for_each(fs::remove_file)?)
    }

    pub fn diff_from(&self, expected: Option<&Self>) -> String {
        let (file, text) = match expected {
            // Every line of the stream would be in the diff, and bury the cause.
            Some(Self { file: RENDERED, .. }) if self.file == FATAL => return self.text.clone(),
            Some(Self { file, text }) => (*file, text.as_str()),
            None => ("nothing expected yet", ""),
        };
        TextDiff::from_lines(text, &self.text).unified_diff().header(file, "actual").to_string()
    }
}
