//! Loads the environment from the pipeline's context.

use bulkhead_sdk::{Result, bail};

use crate::objects::{Draft, is_api_version};
use crate::patch::Patcher;
use crate::tree::Node;

pub const KEY: &str = "apiextensions.crossplane.io/environment";

/// The environment, and whether it had to be given a kind.
pub fn load(Patcher { step, arena }: Patcher<'_>) -> Result<(Draft<'_>, bool)> {
    let mut environment = Draft::fetch(step.context(KEY), arena);
    let root = &mut environment.root;
    if !matches!(root.open(), Node::Object(_)) {
        if !root.is_null() {
            let found = root.describe();
            bail!(
                "the context holds {found} under {KEY}; make the step that sets it give an object"
            );
        }
        *root = Node::Object(Vec::new());
    }
    let api_version = root.string_member("apiVersion");
    let untyped = !is_api_version(&api_version)
        || matches!(&*api_version, "" | "/") && root.string_member("kind").is_empty();
    if untyped {
        root.put("apiVersion", Some(Node::Text("\"internal.crossplane.io/v1alpha1\"")));
        root.put("kind", Some(Node::Text("\"Environment\"")));
    }
    Ok((environment, untyped))
}
