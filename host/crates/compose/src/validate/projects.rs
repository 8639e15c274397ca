//! Gives the steps in a project the sources of its functions.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use crate::project::Project;
use crate::validate::files::{self, File};
use crate::validate::output::Located;
use crate::validate::pipeline::function_of;
use crate::validate::{Finding, Pipeline, Severity};

/// The folders that the functions read, of each project that has a file among or below these paths.
pub fn folders(paths: &[PathBuf]) -> Vec<PathBuf> {
    let candidates = paths.iter().flat_map(|path| files::find(path)).flatten();
    let files: BTreeSet<_> =
        candidates.filter_map(|found| Project::file_above(&found.path)).collect();
    // `set_sources` reports a project file that cannot be read.
    let projects: Vec<_> = files.iter().filter_map(|file| Project::read(file).ok()).collect();
    projects.iter().flat_map(Project::folders).collect()
}

/// Returns what keeps steps from being checked.
pub fn set_sources(file: &mut File, has_kcl_version: bool) -> Vec<Located> {
    let project = match Project::file_above(&file.path).map(|file| Project::read(&file)) {
        None => return Vec::new(),
        Some(Ok(project)) => project,
        Some(Err(error)) => {
            let message = format!("cannot read its project: {error:#}");
            return vec![Located::in_file(Severity::Error, message, file.name.clone(), None)];
        }
    };
    let mut failures = Vec::new();
    for (object_index, object) in file.objects.iter_mut().enumerate() {
        let Some(at) = Pipeline::of(&object.value).map(|pipeline| pipeline.at) else { continue };
        let steps = object.value.pointer_mut(at).and_then(Value::as_array_mut);
        for (index, step) in steps.into_iter().flatten().enumerate() {
            let mut input = step["input"].clone();
            match project.set_source(function_of(step), &mut input, has_kcl_version) {
                Ok(()) if input.is_null() => {}
                Ok(()) => step["input"] = input,
                Err(error) => {
                    let at = format!("{at}/{index}/functionRef/name");
                    failures.push((
                        object_index,
                        Finding::new(Severity::Unchecked, at, error.to_string()),
                    ));
                }
            }
        }
    }
    let locate =
        |(index, finding): (usize, _)| Located::in_object(finding, file, &file.objects[index]);
    failures.into_iter().map(locate).collect()
}
