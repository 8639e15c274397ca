//! The fields that a Kptfile may have, in kpt's order. Messages use kpt's words, with the field's path added.

use bulkhead_krm::yaml::{Node, Style, Value};

use self::Shape::{Any, List, Struct, Text, Texts};

enum Shape {
    /// Nothing here reads it.
    Any,
    Text,
    /// A mapping of strings.
    Texts,
    List(&'static Shape),
    Struct(&'static str, &'static [(&'static str, Shape)]),
}

const SELECTOR: Shape = Struct(
    "v1.Selector",
    &[
        ("apiVersion", Text),
        ("kind", Text),
        ("name", Text),
        ("namespace", Text),
        ("labels", Texts),
        ("annotations", Texts),
    ],
);

const REFERENCE: Shape = Struct(
    "v1.ResourceReference",
    &[("apiVersion", Text), ("kind", Text), ("name", Text), ("namespace", Text)],
);

const FUNCTION: Shape = Struct(
    "v1.Function",
    &[
        ("image", Text),
        ("exec", Text),
        ("configPath", Text),
        ("configMap", Texts),
        ("configRef", REFERENCE),
        ("name", Text),
        ("tag", Text),
        ("selectors", List(&SELECTOR)),
        ("exclude", List(&SELECTOR)),
        ("when", Text),
    ],
);

const KPTFILE: Shape = Struct(
    "v1.KptFile",
    &[
        ("apiVersion", Text),
        ("kind", Text),
        ("metadata", Any),
        ("upstream", Any),
        ("upstreamLock", Any),
        ("info", Any),
        (
            "pipeline",
            Struct(
                "v1.Pipeline",
                &[("mutators", List(&FUNCTION)), ("validators", List(&FUNCTION))],
            ),
        ),
        ("inventory", Any),
        ("status", Struct("v1.Status", &[("conditions", List(&Any)), ("renderStatus", Any)])),
    ],
);

pub fn faults(root: &Node) -> Vec<String> {
    let mut faults = Vec::new();
    check(root, &KPTFILE, "", &mut faults);
    faults
}

/// Orders and quotes the known fields as kpt does whenever it writes a Kptfile.
pub fn tidy(root: &mut Node) {
    tidy_as(root, &KPTFILE);
}

fn tidy_as(node: &mut Node, shape: &Shape) {
    match (shape, &mut node.value) {
        (Text, Value::Scalar(text)) if node.style != Style::Plain => {
            node.style = Node::string(text.as_str()).style;
        }
        (List(shape), Value::List(items)) => items.iter_mut().for_each(|item| tidy_as(item, shape)),
        (Struct(_, fields), Value::Map(members)) => {
            let place = |key: &Node| fields.iter().position(|(name, _)| key.as_str() == Some(name));
            members.sort_by_key(|(key, _)| place(key).unwrap_or(fields.len()));
            for (key, value) in members {
                tidy_as(value, place(key).map_or(&Any, |at| &fields[at].1));
            }
        }
        _ => {}
    }
}

fn check(node: &Node, shape: &Shape, path: &str, faults: &mut Vec<String>) {
    let inner = |key: &str| if path.is_empty() { key.into() } else { format!("{path}.{key}") };
    match (shape, &node.value) {
        (Any, _) | (Text, Value::Scalar(_)) => {}
        _ if node.is_null() => {}
        (Texts, Value::Map(_)) => {
            node.entries().for_each(|(key, value)| check(value, &Text, &inner(key), faults))
        }
        (List(shape), Value::List(items)) => {
            items
                .iter()
                .enumerate()
                .for_each(|(at, item)| check(item, shape, &format!("{path}[{at}]"), faults));
        }
        (Struct(name, fields), Value::Map(members)) => {
            for (key, value) in members {
                let line = key.line;
                let key = key.as_str().unwrap_or_default();
                match fields.iter().find(|(field, _)| *field == key) {
                    Some((_, shape)) => check(value, shape, &inner(key), faults),
                    None => {
                        let known =
                            fields.iter().map(|(field, _)| *field).collect::<Vec<_>>().join(", ");
                        faults.push(format!(
                            "line {line}: field {key} not found in type {name}, which has: {known}"
                        ));
                    }
                }
            }
        }
        (_, value) => {
            let found = match value {
                Value::Scalar(_) => "!!str",
                Value::List(_) => "!!seq",
                Value::Map(_) => "!!map",
            };
            let wanted = match shape {
                Any | Text => "string",
                Texts => "a mapping of strings",
                List(_) => "a list",
                Struct(name, _) => name,
            };
            faults.push(format!(
                "line {}: cannot unmarshal {found} into {wanted}, at {path}",
                node.line
            ));
        }
    }
}
