//! Patches an object as function-kcl does: it joins the keys on the way to each scalar into a field
//! path, and sets that. So a dot in a key nests, and an empty list or dict sets nothing.

use std::fmt::Write;

use bulkhead_field_path::{MAX_SET_INDEX, Segment};
use bulkhead_kcl_lang::value::{Dict, Value};
use bulkhead_sdk::{Error, Result, Step, bail};

use super::some_of;
use crate::data::{self, Json, Object};

/// A path of more keys could not be handed back to the host.
const MAX_SEGMENTS: usize = 256;

pub struct Patcher {
    /// Fields that a patch leaves alone.
    fixed: &'static [&'static str],
    /// How the paths begin whose loss is worth a warning.
    watched: &'static str,
    /// The path so far, with a leading dot.
    path: String,
    split: Vec<String>,
    dropped: Vec<String>,
}

impl Patcher {
    pub fn for_composed() -> Self {
        Self::new(&["apiVersion", "kind", "metadata.name"], ".")
    }

    /// Crossplane applies nothing but the status.
    pub fn for_composite() -> Self {
        Self::new(&[], ".status.")
    }

    fn new(fixed: &'static [&'static str], watched: &'static str) -> Self {
        Self { fixed, watched, path: String::new(), split: Vec::new(), dropped: Vec::new() }
    }

    pub fn apply<'a>(&mut self, patch: &'a Dict<'a>, to: &mut Json) -> Result<()> {
        self.walk(Value::Dict(patch), to)
    }

    pub fn warn(&self, step: &Step) {
        if !self.split.is_empty() {
            let message = format!(
                "this target reads a dot in a key as nesting: {}; use the target Default",
                some_of(&self.split)
            );
            step.warn("BulkheadKeySplit", message);
        }
        if !self.dropped.is_empty() {
            let message = format!(
                "this target sets no empty list or dict: {}; use the target Default",
                some_of(&self.dropped)
            );
            step.warn("BulkheadEmptyValueDropped", message);
        }
    }

    fn walk(&mut self, value: Value, to: &mut Json) -> Result<()> {
        let length = self.path.len();
        let is_watched = self.path.starts_with(self.watched);
        let keeps_dots =
            self.path.ends_with(".metadata.annotations") || self.path.ends_with(".metadata.labels");
        match value {
            Value::List([]) if is_watched => self.dropped.push(self.path[1..].to_owned()),
            Value::Dict(dict) if dict.is_empty() && is_watched && !keeps_dots => {
                self.dropped.push(self.path[1..].to_owned());
            }
            Value::Dict(dict) => {
                for (key, member) in data::members(dict) {
                    if keeps_dots {
                        write!(self.path, "[{key}]")?;
                    } else {
                        if is_watched && key.contains('.') {
                            self.split.push(format!("{}[{key}]", &self.path[1..]));
                        }
                        write!(self.path, ".{key}")?;
                    }
                    self.walk(member, to)?;
                    self.path.truncate(length);
                }
            }
            Value::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    write!(self.path, "[{index}]")?;
                    self.walk(*item, to)?;
                    self.path.truncate(length);
                }
            }
            _ if self.fixed.contains(&&self.path[1..]) => {}
            scalar => {
                let path = &self.path[1..];
                set(to, path, serde_json::from_str(&data::to_json(scalar)?)?).map_err(|error| {
                    Error::new(format!("cannot set {path}: {}", error.message()))
                })?;
            }
        }
        Ok(())
    }
}

/// Sets a field as Crossplane does: it makes missing parents, but replaces none, not even null.
fn set(mut place: &mut Json, path: &str, value: Json) -> Result<()> {
    let segments = bulkhead_field_path::parse(path)?;
    if segments.len() > MAX_SEGMENTS {
        bail!("it is nested more than {MAX_SEGMENTS} deep");
    }
    let mut is_new = false;
    for segment in &segments {
        if is_new {
            let is_list = matches!(segment, Segment::Index(_));
            *place = if is_list { Json::Array(Vec::new()) } else { Object::new().into() };
        }
        place = match (*segment, place) {
            (Segment::Index(index), _) if index > MAX_SET_INDEX => {
                bail!("a patch reaches no index above {MAX_SET_INDEX}; use the target Default")
            }
            (Segment::Index(index), Json::Array(items)) => {
                let index = index as usize;
                items.resize(items.len().max(index + 1), Json::Null);
                is_new = items[index].is_null();
                &mut items[index]
            }
            (Segment::Index(_), _) => bail!("the resource has no list there"),
            (segment, Json::Object(members)) => {
                let key = if let Segment::Field(key) = segment { key } else { "*" };
                is_new = !members.contains_key(key);
                members.entry(key).or_insert(Json::Null)
            }
            _ => bail!("the resource has no object there"),
        };
    }
    if !segments.is_empty() {
        *place = value;
    }
    Ok(())
}
