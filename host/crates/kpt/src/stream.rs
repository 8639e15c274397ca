//! Resources as text: documents, or a `ResourceList`.

use std::io::Read;
use std::mem::take;

use anyhow::{Context, Result, ensure};
use bulkhead_krm::yaml::{Document, Node, Style};

use crate::{MAX_BYTES, resource};

/// What a text holds.
#[derive(Default)]
pub struct Stream {
    pub items: Vec<Node>,
    /// The `ResourceList` or `List` that they came in, without them.
    pub list: Option<Node>,
}

pub fn read_bytes(from: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    Ok(bytes)
}

/// Takes UTF-8, and UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let line =
        || text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
    ensure!(!is_malformed, "line {}: this is not UTF-8; save the file in that encoding", line());
    Ok(text.into_owned())
}

pub fn read_text(from: impl Read) -> Result<String> {
    decode(&read_bytes(from)?)
}

/// Each document as a resource, which comes from the file at `path` if there is one.
pub fn resources(documents: Vec<Document>, path: Option<&str>) -> Result<Vec<Node>> {
    let resource = |(index, Document { root, indent, line })| {
        resource::of_document(root, indent, index, path).with_context(|| format!("line {line}"))
    };
    documents.into_iter().enumerate().map(resource).collect()
}

impl Stream {
    pub fn from_stdin(stdin: &mut dyn Read) -> Result<Self> {
        read_text(stdin).and_then(|text| Self::parse(&text)).context("standard input")
    }

    pub fn parse(text: &str) -> Result<Self> {
        let mut documents = bulkhead_krm::yaml::parse(text)?;
        let is_list = |root: &Node| {
            matches!(root.text_at(&["kind"]), "ResourceList" | "List")
                && ["items", "functionConfig", "results"].iter().any(|key| root.get(key).is_some())
        };
        if !matches!(&documents[..], [only] if is_list(&only.root)) {
            return Ok(Self { items: resources(documents, None)?, list: None });
        }
        let mut list = documents.remove(0).root;
        let mut items = match list.remove("items").filter(|items| !items.is_null()) {
            Some(mut items) => take(items.as_list_mut().context("`items` must be a list")?),
            None => Vec::new(),
        };
        for (at, item) in items.iter_mut().enumerate() {
            ensure!(item.as_map().is_some(), "line {}: items[{at}] must be a mapping", item.line);
            if list.style == Style::Flow {
                item.restyle();
            }
        }
        Ok(Self { items, list: Some(list) })
    }

    /// The list's `functionConfig` or `results`.
    pub fn field(&self, key: &str) -> Option<&Node> {
        self.list.as_ref()?.get(key).filter(|value| !value.is_null())
    }
}

/// A `ResourceList`.
pub fn wrap(mut items: Vec<Node>, config: Option<&Node>) -> String {
    // Between two items, a comment would be read as the second one's.
    for item in items.iter_mut().filter(|item| !item.comments().foot.is_empty()) {
        let foot = take(&mut item.comments_mut().foot);
        if let Some((key, _)) = item.as_map_mut().and_then(|members| members.last_mut()) {
            let own = &mut key.comments_mut().foot;
            *own = format!("{own}\n{foot}").trim_start().into();
        }
    }
    let members = [
        ("apiVersion", Node::string("config.kubernetes.io/v1")),
        ("kind", Node::string("ResourceList")),
        ("items", Node::list(items)),
    ];
    Node::map_of(members.into_iter().chain(config.map(|config| ("functionConfig", config.clone()))))
        .to_string()
}

/// Plain documents, or JSON for the one resource of a `.json` file.
pub fn unwrap(resources: Vec<Node>) -> String {
    let is_json = matches!(&resources[..], [only] if resource::path(only).ends_with(".json"));
    let write = |(root, indent): (Node, _)| {
        if is_json {
            serde_json::to_string_pretty(&root).expect("keys are strings") + "\n"
        } else {
            root.to_yaml(indent)
        }
    };
    resources.into_iter().map(resource::into_document).map(write).collect::<Vec<_>>().join("---\n")
}
