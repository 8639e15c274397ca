//! The one function that kpt has built in. It writes a ConfigMap with each package's name.

use anyhow::Result;
use bulkhead_krm::yaml::Node;

use crate::resource::{self, LOCAL_CONFIG, PACKAGE, PATH};
use crate::stream;

pub const IMAGE: &str = "builtins/gen-pkg-context";

const NAME: &str = "kptfile.kpt.dev";
const FILE: &str = "package-context.yaml";

/// Gives a `ResourceList`.
pub fn run(mut items: Vec<Node>) -> Result<String> {
    let is_root = |item: &&Node| resource::is_kptfile(item) && resource::path(item) == "Kptfile";
    let contexts = items.iter().filter(is_root).map(context).collect::<Result<Vec<_>>>()?;
    let result = Node::map_of([
        ("message", Node::string("generated package context")),
        ("severity", Node::string("info")),
        ("file", Node::map_of([("path", Node::string(FILE))])),
    ]);
    let results = Node::map_of([("results", Node::list(vec![result; contexts.len()]))]);
    items.retain(|item| {
        let is_context =
            item.text_at(&["kind"]) == "ConfigMap" && item.text_at(&["metadata", "name"]) == NAME;
        !is_context || resource::path(item).contains('/')
    });
    items.extend(contexts);
    Ok(format!("{}{results}", stream::wrap(items, None)))
}

fn context(kptfile: &Node) -> Result<Node> {
    let annotations = Node::map_of([(LOCAL_CONFIG, Node::string("true"))]);
    let mut context = Node::map_of([
        ("apiVersion", Node::string("v1")),
        ("kind", Node::string("ConfigMap")),
        ("metadata", Node::map_of([("name", Node::string(NAME)), ("annotations", annotations)])),
        ("data", Node::map_of([("name", Node::string(kptfile.text_at(&["metadata", "name"])))])),
    ]);
    resource::annotate(&mut context, &PATH, FILE)?;
    let package = resource::annotation(kptfile, PACKAGE);
    if !package.is_empty() {
        resource::annotate(&mut context, &[PACKAGE], package)?;
    }
    Ok(context)
}
