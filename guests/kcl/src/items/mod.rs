//! Finds the resources in a program's output.
//!
//! function-kcl writes the output as YAML and reads it back. No text is made here, but `plain`
//! gives the values that would come back.

mod plain;

use bulkhead_kcl_lang::Output;
use bulkhead_kcl_lang::formats::Style;
use bulkhead_kcl_lang::value::{Arena, Dict, Value};
use bulkhead_sdk::{Error, Result, bail};

use crate::data::{self, as_dict, as_str};

/// What kustomize's YAML library keeps its own notes in, and takes out.
const READER_ANNOTATIONS: [&str; 3] = [
    "config.kubernetes.io/index",
    "internal.config.kubernetes.io/index",
    "internal.config.kubernetes.io/seqindent",
];

/// One object of the output. It may hold large parts of the request that nothing has read yet.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    /// Its place among the items.
    pub index: usize,
    body: &'a Dict<'a>,
    view: View<'a>,
}

/// Sees values as they would be written.
#[derive(Clone, Copy)]
struct View<'a> {
    arena: &'a Arena,
    style: Style,
}

pub fn of<'a>(arena: &'a Arena, output: Output<'a>, style: Style) -> Result<Vec<Item<'a>>> {
    let style = if let Output::Stream(stream) = output { stream.style } else { style };
    let view = View { arena, style };
    let values = view.unwrap(output.documents())?;
    if let [Value::Dict(only)] = *output.documents()
        && matches!(only.get("items"), Some(Value::None))
        && only.get("metadata").is_none()
    {
        return Ok(Vec::new());
    }
    let item = |(index, value): (usize, Value<'a>)| {
        let Value::Dict(body) = value else {
            bail!("items[{index}] is a {}; each item must be a dict", value.type_name());
        };
        let tidy = view.tidy(body);
        let body = tidy.map_err(|e| Error::new(format!("items[{index}].{}", e.message())))?;
        Ok(Item { index, body, view })
    };
    values.into_iter().enumerate().filter(|(_, value)| !value.is_nullish()).map(item).collect()
}

/// The items as krm-kcl takes them, as plain data: each as it is, and without the reader's notes.
pub fn of_krm<'a>(
    arena: &'a Arena,
    output: Output<'a>,
    style: Style,
) -> Result<Vec<(&'a Dict<'a>, &'a Dict<'a>)>> {
    let style = if let Output::Stream(stream) = output { stream.style } else { style };
    let view = View { arena, style };
    let values = view.unwrap(output.documents())?;
    let item = |(index, value): (usize, Value<'a>)| {
        let Value::Dict(body) = value else {
            bail!("items[{index}] is a {}; each item must be a dict", value.type_name());
        };
        let body = plain::dict(view, body)?;
        let tidy = view.tidy(body);
        Ok((body, tidy.map_err(|e| Error::new(format!("items[{index}].{}", e.message())))?))
    };
    values.into_iter().enumerate().filter(|(_, value)| !value.is_nullish()).map(item).collect()
}

impl<'a> View<'a> {
    fn get(self, dict: &Dict<'a>, key: &str) -> Option<Value<'a>> {
        dict.get(key).filter(|value| self.style.shows(*value))
    }

    fn text(self, value: Value<'a>, key: &str) -> &'a str {
        as_str(as_dict(Some(value)).and_then(|dict| dict.get(key))).unwrap_or_default()
    }

    fn shows_nothing_of(self, dict: &Dict<'a>) -> bool {
        !dict.entries().iter().any(|entry| self.style.shows_entry(entry))
    }

    fn shown(self, items: &[Value<'a>]) -> Vec<Value<'a>> {
        items.iter().copied().filter(|item| self.style.shows(*item)).collect()
    }

    /// The items among the documents of an output.
    fn unwrap(self, documents: &[Value<'a>]) -> Result<Vec<Value<'a>>> {
        let mut values: Vec<_> =
            documents.iter().copied().filter(|document| !document.is_nullish()).collect();
        if let [only] = *documents
            && matches!(self.text(only, "kind"), "List" | "ResourceList")
            && let Some(listed) = self.items_in(only)?
        {
            values = listed;
        }
        let is_program = |value: &Value<'a>| {
            self.text(*value, "kind") == "KCLRun"
                && self.text(*value, "apiVersion") == "krm.kcl.dev/v1alpha1"
        };
        if let [only] = values[..] {
            values = self.items_in(only)?.unwrap_or(values);
        } else {
            values.retain(|value| !is_program(value));
        }
        Ok(values)
    }

    fn items_in(self, value: Value<'a>) -> Result<Option<Vec<Value<'a>>>> {
        let Value::Dict(dict) = value else { return Ok(None) };
        match self.get(dict, "items") {
            None | Some(Value::None) => Ok(None),
            Some(Value::List(items)) => Ok(Some(self.shown(items))),
            Some(other) => bail!("items is a {}; make it a list: items = [...]", other.type_name()),
        }
    }

    /// Takes out empty `metadata` and `annotations`, and [`READER_ANNOTATIONS`].
    fn tidy(self, body: &'a Dict<'a>) -> Result<&'a Dict<'a>> {
        let tidy_annotations = |annotations| {
            let present = |key: &&str| Dict::get(annotations, key).is_some();
            let remove = |from, key| data::with(self.arena, from, key, None);
            Ok(READER_ANNOTATIONS.into_iter().filter(present).fold(annotations, remove))
        };
        self.tidy_member(body, "metadata", "metadata", |metadata| {
            self.tidy_member(metadata, "annotations", "metadata.annotations", tidy_annotations)
        })
    }

    fn tidy_member(
        self,
        parent: &'a Dict<'a>,
        key: &'a str,
        path: &str,
        tidy: impl FnOnce(&'a Dict<'a>) -> Result<&'a Dict<'a>>,
    ) -> Result<&'a Dict<'a>> {
        let member = match self.get(parent, key) {
            None => return Ok(parent),
            Some(Value::None) => None,
            Some(Value::Dict(member)) => match tidy(member)? {
                tidied if self.shows_nothing_of(tidied) => None,
                tidied if std::ptr::eq(tidied, member) => return Ok(parent),
                tidied => Some(Value::Dict(tidied)),
            },
            Some(other) => bail!("{path} is a {}; make it a dict", other.type_name()),
        };
        Ok(data::with(self.arena, parent, key, member))
    }
}

impl<'a> Item<'a> {
    pub fn arena(&self) -> &'a Arena {
        self.view.arena
    }

    /// A member that is a string, or else "".
    pub fn text(&self, key: &str) -> &'a str {
        self.view.text(Value::Dict(self.body), key)
    }

    /// A member, as plain data.
    pub fn member(&self, key: &str) -> Result<Option<Value<'a>>> {
        self.view.get(self.body, key).map(|member| plain::value(self.view, member)).transpose()
    }

    /// A member with all that the output would leave out of it, such as `Undefined`.
    pub fn member_as_written(&self, key: &str) -> Option<Value<'a>> {
        self.body.get(key)
    }

    /// Whether the output leaves out a key of this name.
    pub fn hides(&self, key: &str) -> bool {
        self.view.style.skip_private && key.starts_with('_')
    }

    /// The whole of it, as plain data.
    pub fn body(&self) -> Result<&'a Dict<'a>> {
        plain::dict(self.view, self.body)
    }

    /// How messages name it: `items[2] (Bucket/logs)`.
    pub fn describe(&self) -> String {
        let name = self.view.text(self.body.get("metadata").unwrap_or_default(), "name");
        let known: Vec<_> =
            [self.text("kind"), name].into_iter().filter(|part| !part.is_empty()).collect();
        if known.is_empty() {
            format!("items[{}]", self.index)
        } else {
            format!("items[{}] ({})", self.index, known.join("/"))
        }
    }

    /// For `map_err`: says that this item is at fault.
    pub fn blame(&self) -> impl Fn(Error) -> Error {
        |error| Error::new(format!("{}: {}", self.describe(), error.message()))
    }
}
