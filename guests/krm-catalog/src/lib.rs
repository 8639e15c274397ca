//! The most used functions of kpt's catalog, in one component. The image's name chooses one.
//!
//! Each function has a module. They share `release`, which reads an image's tag; `resource`, which
//! reads and writes items; `field_spec`, kustomize's way to name fields; and `failure`.

mod apply_replacements;
mod apply_setters;
mod condition;
mod failure;
mod field_spec;
mod lookup;
mod release;
mod remove_local_config;
mod resource;
mod scope;
mod search_replace;
mod set_annotations;
mod set_labels;
mod set_namespace;

use bulkhead_sdk::krm::ResourceList;
use bulkhead_sdk::{Result, bail};

use crate::release::Release;

bulkhead_sdk::export_krm!(run);

/// Runs the function that the image names, as the release that its tag names.
pub fn run(list: &ResourceList) -> Result<()> {
    let image = list.image();
    let (name, release) = Release::of_image(&image);
    match name {
        "apply-replacements" => apply_replacements::run(list, release),
        "apply-setters" => apply_setters::run(list, release),
        "remove-local-config-resources" => remove_local_config::run(list),
        "search-replace" => search_replace::run(list),
        "set-annotations" | "set-annotation" => set_annotations::run(list),
        "set-labels" | "set-label" => set_labels::run(list, release),
        "set-namespace" => set_namespace::run(list, release),
        "when" => condition::run(list),
        _ => bail!("the catalog has no function {name:?}"),
    }
}
