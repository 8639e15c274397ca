//! A resource, and the annotations that say where it is kept.

use anyhow::{Context, Result, bail, ensure};
use bulkhead_krm::yaml::{Node, SeqIndent, Style};

/// An annotation's older name, and its current one. Both are written.
pub type Names = [&'static str; 2];

pub const PATH: Names = ["config.kubernetes.io/path", "internal.config.kubernetes.io/path"];
pub const INDEX: Names = ["config.kubernetes.io/index", "internal.config.kubernetes.io/index"];
/// Tells which of its inputs a function's output came from.
pub const ID: Names = ["config.k8s.io/id", "internal.config.kubernetes.io/id"];
pub const SEQ_INDENT: &str = "internal.config.kubernetes.io/seqindent";
/// The package that [`PATH`] starts from, during a render. It is relative, so guests learn no host path.
pub const PACKAGE: &str = "internal.config.kubernetes.io/package-path";
pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

const BOOKKEEPING: [&str; 8] =
    [PATH[0], PATH[1], INDEX[0], INDEX[1], ID[0], ID[1], SEQ_INDENT, PACKAGE];
const ANNOTATIONS: [&str; 2] = ["metadata", "annotations"];

/// Holds a document that is a list, so that it can have annotations.
const BARE_LIST: &str = "bareSeqNodeWrappingKey";

pub fn annotation<'a>(resource: &'a Node, key: &str) -> &'a str {
    resource.text_at(&["metadata", "annotations", key])
}

/// An annotation by either of its names.
pub fn either(resource: &Node, [older, current]: Names) -> &str {
    Some(annotation(resource, current))
        .filter(|value| !value.is_empty())
        .unwrap_or_else(|| annotation(resource, older))
}

pub fn path(resource: &Node) -> &str {
    either(resource, PATH)
}

pub fn annotate(resource: &mut Node, keys: &[&str], value: &str) -> Result<()> {
    let annotations = resource.ensure_path(&ANNOTATIONS);
    let annotations = annotations.context("`metadata` and its `annotations` must be mappings")?;
    for key in keys {
        annotations.set(key, Node::styled(value, Style::Single));
    }
    Ok(())
}

/// Takes annotations out, and with them the mappings that are left empty.
pub fn unannotate(resource: &mut Node, keys: &[&str]) {
    if let Some(annotations) = resource.at_mut(&ANNOTATIONS) {
        keys.iter().for_each(|key| _ = annotations.remove(key));
    }
    let remove_if_empty = |parent: &mut Node, key| {
        if parent
            .get(key)
            .is_some_and(|child| child.is_null() || child.as_map().is_some_and(<[_]>::is_empty))
        {
            parent.remove(key);
        }
    };
    if let Some(metadata) = resource.get_mut("metadata") {
        remove_if_empty(metadata, "annotations");
    }
    remove_if_empty(resource, "metadata");
}

/// Makes a resource of a document, with annotations in kyaml's order.
pub fn of_document(
    mut root: Node,
    indent: SeqIndent,
    index: usize,
    path: Option<&str>,
) -> Result<Node> {
    if root.as_list().is_some() {
        root = Node::map_of([(BARE_LIST, root)]);
    } else if let Some(text) = root.as_str() {
        bail!(
            "wrong node kind: expected MappingNode but got ScalarNode: node contents:\n{text:.80}"
        );
    }
    unannotate(&mut root, &[]);
    for (index_key, path_key) in INDEX.into_iter().zip(PATH) {
        annotate(&mut root, &[index_key], &index.to_string())?;
        if let Some(path) = path {
            annotate(&mut root, &[path_key], path)?;
        }
    }
    annotate(&mut root, &[SEQ_INDENT], indent.name())?;
    Ok(root)
}

/// The reverse of [`of_document`].
pub fn into_document(mut resource: Node) -> (Node, SeqIndent) {
    let is_wide = annotation(&resource, SEQ_INDENT) == SeqIndent::Wide.name();
    let own_path = path(&resource).to_owned();
    // An alias of the annotations has them too.
    resource.walk_mut(&mut |node| {
        if node.get(SEQ_INDENT).is_some() && node.text_at(&[PATH[1]]) == own_path {
            node.remove_shared(&BOOKKEEPING);
        }
    });
    unannotate(&mut resource, &BOOKKEEPING);
    let mut root = resource.remove(BARE_LIST).unwrap_or(resource);
    // kpt leaves no blank line below a document's opening comment.
    if let Some(head) = root.comments().head.strip_suffix('\n') {
        root.comments_mut().head = head.into();
    }
    (root, if is_wide { SeqIndent::Wide } else { SeqIndent::Compact })
}

/// Gives a resource with no file the one that kpt would.
pub fn default_path(resource: &mut Node, folder: &str) -> Result<()> {
    if !path(resource).is_empty() {
        return Ok(());
    }
    let [name, namespace] = ["name", "namespace"].map(|key| resource.text_at(&["metadata", key]));
    let file = format!("{}_{name}.yaml", resource.text_at(&["kind"]).to_lowercase());
    let path = join(&join(folder, namespace), &file);
    annotate(resource, &[PATH[1], PATH[0]], &path)
}

/// Joins two parts of a path, of which either may be empty or `.`.
pub fn join(first: &str, second: &str) -> String {
    let parts = [first, second].into_iter().filter(|part| !matches!(*part, "" | "."));
    parts.collect::<Vec<_>>().join("/")
}

/// A relative path without `.` and `..`, or nothing if it leaves its folder.
pub fn clean(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!path.starts_with('/')).then(|| parts.join("/"))
}

/// Whether it is for tools, and not for a cluster.
pub fn is_meta(resource: &Node) -> bool {
    let local = resource.at(&["metadata", "annotations", LOCAL_CONFIG]);
    local.is_some_and(|value| value.as_str() != Some("false")) || is_kptfile(resource)
}

pub fn is_kptfile(resource: &Node) -> bool {
    resource.text_at(&["kind"]) == "Kptfile"
        && resource.text_at(&["apiVersion"]).starts_with("kpt.dev/")
}

/// Checks that it has what names a resource. A kustomization needs none of that.
pub fn check(resource: &Node) -> Result<()> {
    let version = resource.text_at(&["apiVersion"]);
    let kind = resource.text_at(&["kind"]);
    let file = path(resource).rsplit('/').next().unwrap_or_default();
    if matches!(file, "kustomization.yaml" | "kustomization.yml" | "Kustomization")
        || version.starts_with("kustomize.config.k8s.io")
        || version.is_empty() && kind == "Kustomization"
    {
        return Ok(());
    }
    ensure!(!version.is_empty(), "resource must have `apiVersion`");
    ensure!(!kind.is_empty(), "resource must have `kind`");
    ensure!(
        !resource.text_at(&["metadata", "name"]).is_empty(),
        "resource must have `metadata.name`"
    );
    Ok(())
}

/// A document that fails [`check`]. The message is kpt's.
#[derive(Debug, thiserror::Error)]
#[error("{side} resource list must contain only KRM resources: {file}")]
pub struct NotKrm {
    side: &'static str,
    file: String,
    index: u64,
}

impl NotKrm {
    /// The place and the way out, which kpt's message lacks.
    pub fn hint(&self) -> Option<String> {
        let Self { side, file, index } = self;
        (*side == "input" && !file.is_empty()).then(|| {
            format!("Complete document {} of {file}, or list the file in .krmignore.", index + 1)
        })
    }
}

/// [`check`]s the resources of a function's `input` or `output`.
pub fn check_all<'a>(
    resources: impl IntoIterator<Item = &'a Node>,
    side: &'static str,
) -> Result<()> {
    resources.into_iter().try_for_each(|resource| {
        check(resource).with_context(|| NotKrm {
            side,
            file: join(annotation(resource, PACKAGE), path(resource)),
            index: either(resource, INDEX).parse::<u32>().map_or(0, u64::from),
        })
    })
}

/// The members of a mapping of strings.
pub fn texts(map: Option<&Node>) -> Vec<(String, String)> {
    let members = map.into_iter().flat_map(Node::entries);
    members.map(|(key, value)| (key.into(), value.text_at(&[]).into())).collect()
}

/// A mapping of strings, sorted as Go writes one. The last of two equal keys wins.
pub fn text_map(pairs: &[(String, String)]) -> Node {
    let sorted: std::collections::BTreeMap<_, _> = pairs.iter().cloned().collect();
    Node::map_of(sorted.into_iter().map(|(key, value)| (key, Node::string(value))))
}

/// A mapping of the members that hold something, as with Go's `omitempty`.
pub fn without_empty<'a>(members: impl IntoIterator<Item = (&'a str, Node)>) -> Node {
    let holds_something = |node: &Node| {
        !(node.text_at(&[]).is_empty()
            && node.items().is_empty()
            && node.entries().next().is_none())
    };
    Node::map_of(members.into_iter().filter(|(_, value)| holds_something(value)))
}
