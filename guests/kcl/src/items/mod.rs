//! Finds the resources in a program's output.
//!
//! function-kcl writes the output as YAML and reads it back. No text is made here, but `plain`
//! gives the values that would come back.

mod plain;

use bulkhead_kcl_lang::Output;
use bulkhead_kcl_lang::formats::Style;
use bulkhead_kcl_lang::value::{Dict, List, Str, Value};
use bulkhead_sdk::{Error, Result, bail};

use crate::data::{self, as_str};

/// What kustomize's YAML library keeps its own notes in, and takes out.
const READER_ANNOTATIONS: [&str; 3] = [
    "config.kubernetes.io/index",
    "internal.config.kubernetes.io/index",
    "internal.config.kubernetes.io/seqindent",
];

/// One object of the output. It may hold large parts of the request that nothing has read yet.
pub struct Item<'a> {
    /// Its place among the items.
    pub index: usize,
    body: Dict<'a>,
    view: View,
}

/// Sees values as they would be written.
#[derive(Clone, Copy)]
struct View {
    style: Style,
}

pub fn of<'a>(output: &Output<'a>, style: Style) -> Result<Vec<Item<'a>>> {
    let style = if let Output::Stream(stream) = output { stream.style } else { style };
    let view = View { style };
    let documents = output.documents();
    let values = view.unwrap(&documents)?;
    if let [Value::Dict(only)] = &documents[..]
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
pub fn of_krm<'a>(output: &Output<'a>, style: Style) -> Result<Vec<(Dict<'a>, Dict<'a>)>> {
    let style = if let Output::Stream(stream) = output { stream.style } else { style };
    let view = View { style };
    let values = view.unwrap(&output.documents())?;
    let item = |(index, value): (usize, Value<'a>)| {
        let Value::Dict(body) = value else {
            bail!("items[{index}] is a {}; each item must be a dict", value.type_name());
        };
        let body = plain::dict(view, &body)?;
        let tidy = view.tidy(body.clone());
        Ok((body, tidy.map_err(|e| Error::new(format!("items[{index}].{}", e.message())))?))
    };
    values.into_iter().enumerate().filter(|(_, value)| !value.is_nullish()).map(item).collect()
}

impl View {
    fn get<'a>(self, dict: &Dict<'a>, key: &str) -> Option<Value<'a>> {
        dict.get(key).filter(|value| self.style.shows(value))
    }

    fn text<'a>(self, value: &Value<'a>, key: &str) -> Str<'a> {
        let Value::Dict(dict) = value else { return Str::default() };
        as_str(dict.get(key)).unwrap_or_default()
    }

    fn shows_nothing_of(self, dict: &Dict) -> bool {
        !dict.entries().iter().any(|entry| self.style.shows_entry(entry))
    }

    fn shown<'a>(self, items: &List<'a>) -> Vec<Value<'a>> {
        items.iter().filter(|item| self.style.shows(item)).collect()
    }

    /// The items among the documents of an output.
    fn unwrap<'a>(self, documents: &[Value<'a>]) -> Result<Vec<Value<'a>>> {
        let mut values: Vec<_> =
            documents.iter().filter(|document| !document.is_nullish()).cloned().collect();
        if let [only] = documents
            && matches!(&*self.text(only, "kind"), "List" | "ResourceList")
            && let Some(listed) = self.items_in(only)?
        {
            values = listed;
        }
        let is_program = |value: &Value<'a>| {
            self.text(value, "kind") == "KCLRun"
                && self.text(value, "apiVersion") == "krm.kcl.dev/v1alpha1"
        };
        if let [only] = &values[..] {
            values = self.items_in(only)?.unwrap_or(values);
        } else {
            values.retain(|value| !is_program(value));
        }
        Ok(values)
    }

    fn items_in<'a>(self, value: &Value<'a>) -> Result<Option<Vec<Value<'a>>>> {
        let Value::Dict(dict) = value else { return Ok(None) };
        match self.get(dict, "items") {
            None | Some(Value::None) => Ok(None),
            Some(Value::List(items)) => Ok(Some(self.shown(&items))),
            Some(other) => bail!("items is a {}; make it a list: items = [...]", other.type_name()),
        }
    }

    /// Takes out empty `metadata` and `annotations`, and [`READER_ANNOTATIONS`].
    fn tidy<'a>(self, body: Dict<'a>) -> Result<Dict<'a>> {
        let tidy_annotations = |mut annotations: Dict<'a>| {
            for key in READER_ANNOTATIONS {
                if annotations.get(key).is_some() {
                    annotations = data::with(&annotations, key, None);
                }
            }
            Ok(annotations)
        };
        self.tidy_member(body, "metadata", "metadata", |metadata| {
            self.tidy_member(metadata, "annotations", "metadata.annotations", tidy_annotations)
        })
    }

    fn tidy_member<'a>(
        self,
        parent: Dict<'a>,
        key: &'a str,
        path: &str,
        tidy: impl FnOnce(Dict<'a>) -> Result<Dict<'a>>,
    ) -> Result<Dict<'a>> {
        let member = match self.get(&parent, key) {
            None => return Ok(parent),
            Some(Value::None) => None,
            Some(Value::Dict(member)) => match tidy(member.clone())? {
                tidied if self.shows_nothing_of(&tidied) => None,
                tidied if tidied.is(&member) => return Ok(parent),
                tidied => Some(Value::Dict(tidied)),
            },
            Some(other) => bail!("{path} is a {}; make it a dict", other.type_name()),
        };
        Ok(data::with(&parent, key, member))
    }
}

impl<'a> Item<'a> {
    /// A member that is a string, or else "".
    pub fn text(&self, key: &str) -> Str<'a> {
        as_str(self.body.get(key)).unwrap_or_default()
    }

    /// A member, as plain data.
    pub fn member(&self, key: &str) -> Result<Option<Value<'a>>> {
        self.view.get(&self.body, key).map(|member| plain::value(self.view, member)).transpose()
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
    pub fn body(&self) -> Result<Dict<'a>> {
        plain::dict(self.view, &self.body)
    }

    /// How messages name it: `items[2] (Bucket/logs)`.
    pub fn describe(&self) -> String {
        let name = self.view.text(&self.body.get("metadata").unwrap_or_default(), "name");
        let kind = self.text("kind");
        let known: Vec<_> = [&*kind, &*name].into_iter().filter(|part| !part.is_empty()).collect();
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
