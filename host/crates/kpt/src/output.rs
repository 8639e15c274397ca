//! Where resources go, if not back to their files.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bulkhead_krm::yaml::Node;

use crate::{package, stream};

#[derive(Clone)]
pub enum Output {
    List,
    Documents,
    Folder(PathBuf),
}

impl From<String> for Output {
    fn from(value: String) -> Self {
        match value.as_str() {
            "stdout" => Self::List,
            "unwrap" => Self::Documents,
            _ => Self::Folder(value.into()),
        }
    }
}

impl Output {
    /// Fails before any work is done, if writing would.
    pub fn check(&self) -> Result<()> {
        if let Self::Folder(folder) = self {
            ensure!(
                folder.symlink_metadata().is_err(),
                "directory {folder:?} already exists, please delete the directory and retry"
            );
        }
        Ok(())
    }

    pub fn write(&self, mut resources: Vec<Node>, stdout: &mut dyn Write) -> Result<()> {
        self.check()?;
        // As in kpt, no blank line follows a document's opening comment here.
        for resource in
            resources.iter_mut().filter(|resource| resource.comments().head.ends_with('\n'))
        {
            resource.comments_mut().head.pop();
        }
        match self {
            Self::List => print(&stream::wrap(resources, None), stdout),
            Self::Documents => print(&stream::unwrap(resources), stdout),
            Self::Folder(folder) => package::create(folder, resources)
                .with_context(|| format!("cannot write {}", folder.display())),
        }
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn print(text: &str, stdout: &mut dyn Write) -> Result<()> {
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
