//! remove-local-config-resources.

use bulkhead_sdk::Result;
use bulkhead_sdk::krm::{Finding, ResourceList};

use crate::resource::{self, LOCAL_CONFIG};

pub fn run(list: &ResourceList) -> Result<()> {
    let mut local = Vec::new();
    for item in list.items() {
        let annotations = resource::annotations(&item)?;
        if annotations.get(LOCAL_CONFIG).is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            local.push(item);
        }
    }
    list.report(match local.len() {
        0 => Finding::warning("Found no resources to prune with the local config annotation"),
        count => Finding::info(format!("Number of resources pruned: {count}")),
    });
    for item in &local {
        item.remove();
        let finding = Finding::info(format!("Resource name: [{}]", item.name()));
        list.report(resource::in_file(finding, item));
    }
    Ok(())
}
