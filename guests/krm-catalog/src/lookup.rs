//! kyaml's paths to one field: keys, indexes, `-` for a list's last item, and `[key=value]`.

use bulkhead_krm::yaml::{MAX_DEPTH, Node, Value};
use bulkhead_sdk::{Error, Result, bail};

/// Splits a path at each delimiter that has no `\` before it.
pub fn split_escaped(path: &str, delimiter: char) -> Result<Vec<String>> {
    let mut steps: Vec<String> = Vec::new();
    for part in path.strip_prefix(delimiter).unwrap_or(path).split(delimiter) {
        match steps.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => {
                last.pop();
                last.push(delimiter);
                last.push_str(part);
            }
            None => steps.push(part.to_owned()),
        }
    }
    check_length(steps.len()).map(|()| steps)
}

pub fn check_length(steps: usize) -> Result<()> {
    if steps > MAX_DEPTH {
        bail!("a path may have at most {MAX_DEPTH} steps");
    }
    Ok(())
}

/// One step of a path.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
    /// A list's items with this member or, with no key, this value.
    Where(&'a str, &'a str),
    Every,
}

impl<'a> Step<'a> {
    pub fn parse(step: &'a str) -> Result<Self> {
        if let Some(test) = step.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let Some((key, value)) = test.split_once('=') else {
                bail!("list path element must contain fieldName=fieldValue for element to match");
            };
            return Ok(Self::Where(key, value));
        }
        Ok(match step.parse() {
            Ok(index) => Self::Index(index),
            Err(_) if step == "*" => Self::Every,
            Err(_) => Self::Key(step),
        })
    }
}

pub fn wrong_kind(expected: &str, node: &Node) -> Error {
    let found = match node.value {
        Value::Scalar(_) => "ScalarNode",
        Value::List(_) => "SequenceNode",
        Value::Map(_) => "MappingNode",
    };
    Error::new(format!(
        "wrong node kind: expected {expected} but got {found}: node contents:\n{node}"
    ))
}

/// A list's items. Null has none.
pub fn items(node: &mut Node) -> Result<&mut [Node]> {
    if node.as_list().is_none() && !node.is_null() {
        return Err(wrong_kind("SequenceNode", node));
    }
    Ok(node.as_list_mut().map_or(&mut [], |items| items))
}

/// A mapping's member, which becomes `missing` if it is not there. Null has no members.
pub fn member<'a>(
    node: &'a mut Node,
    key: &str,
    missing: Option<Node>,
) -> Result<Option<&'a mut Node>> {
    if node.as_map().is_none() && !node.is_null() {
        return Err(wrong_kind("MappingNode", node));
    }
    if let Some(missing) = missing.filter(|_| node.get(key).is_none()) {
        node.ensure_path(&[]);
        node.set(key, missing);
    }
    Ok(node.get_mut(key))
}

/// The first field that a path names. With `create`, missing keys become mappings.
pub fn find<'a>(
    mut node: &'a mut Node,
    path: &[impl AsRef<str>],
    create: bool,
) -> Result<Option<&'a mut Node>> {
    for step in path.iter().map(|step| step.as_ref().trim()).filter(|step| !step.is_empty()) {
        let next = match Step::parse(step)? {
            Step::Key("-") => items(node)?.last_mut(),
            Step::Key(key) => member(node, key, create.then(Node::map))?,
            Step::Index(index) => items(node)?.get_mut(index),
            Step::Where(key, value) => items(node)?.iter_mut().find(|item| {
                let tested = if key.is_empty() { Some(&**item) } else { item.get(key) };
                tested.and_then(Node::as_str) == Some(value)
            }),
            Step::Every => bail!("wildcard is not supported in PathGetter"),
        };
        let Some(next) = next else { return Ok(None) };
        node = next;
    }
    Ok(Some(node))
}
