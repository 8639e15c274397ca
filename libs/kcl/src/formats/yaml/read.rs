//! Builds values from libyaml's events.
//!
//! As in official KCL, a key is its text even if it looks like a number, `<<` is a key like any
//! other, and a value may have no tag of its own, such as `!Ref`.

use std::collections::BTreeMap;
use std::fmt::Display;

use bulkhead_yaml::libyaml::{self, EventData, Events, Mark, ScalarStyle};
use bulkhead_yaml::scalar::{CORE_TAGS, Dialect, Scalar};

use crate::formats::decode;
use crate::value::{Dict, Error, Result, Str, Value, growth};

/// How deep official KCL lets mappings and lists nest.
const MAX_DEPTH: usize = 128;

/// How many aliases may be followed for each event of a document. Aliases of aliases grow
/// exponentially.
const MAX_ALIASES_PER_EVENT: usize = 100;

/// The value of a text with one document, nested at most 128 deep.
pub fn read<'a>(text: &str) -> Result<Value<'a>> {
    match &read_all(text)?[..] {
        [document] => Ok(document.clone()),
        _ => Err(Error::new("expected one document, but found more")),
    }
}

/// The value of each document. A text with none counts as one `None`.
pub fn read_all<'a>(text: &str) -> Result<Vec<Value<'a>>> {
    let mut events = Events::new(text.as_bytes());
    let mut documents = Vec::new();
    while let Some(steps) = next_document(&mut events)? {
        let aliases_left = steps.len().saturating_mul(MAX_ALIASES_PER_EVENT);
        documents.push(Builder { steps: &steps, next: 0, aliases_left }.value(0)?);
    }
    if documents.is_empty() {
        documents.push(Value::None);
    }
    Ok(documents)
}

/// An event of a document. It is kept, so that each alias can build a value of its own.
struct Step<'a> {
    kind: Kind<'a>,
    tag: Option<String>,
    at: Mark,
}

enum Kind<'a> {
    Scalar {
        text: Str<'a>,
        is_plain: bool,
    },
    List,
    Mapping,
    End,
    /// With the index of the step that has its anchor.
    Alias(usize),
}

fn next_document<'a>(events: &mut Events) -> Result<Option<Vec<Step<'a>>>> {
    let mut steps = Vec::new();
    let mut anchors = BTreeMap::new();
    loop {
        let event = events.parse().map_err(syntax_error)?;
        let at = event.start_mark;
        let (kind, anchor, tag) = match event.data {
            EventData::StreamStart { .. } | EventData::DocumentStart { .. } => continue,
            EventData::StreamEnd => return Ok(None),
            EventData::DocumentEnd { .. } => return Ok(Some(steps)),
            EventData::Alias { anchor } => {
                let target = anchors.get(&anchor).ok_or_else(|| error(at, "unknown anchor"))?;
                (Kind::Alias(*target), None, None)
            }
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let is_plain = style == ScalarStyle::Plain;
                (Kind::Scalar { text: value.into(), is_plain }, anchor, tag)
            }
            EventData::SequenceStart { anchor, tag, .. } => (Kind::List, anchor, tag),
            EventData::MappingStart { anchor, tag, .. } => (Kind::Mapping, anchor, tag),
            EventData::SequenceEnd | EventData::MappingEnd => (Kind::End, None, None),
        };
        if let Some(anchor) = anchor {
            anchors.insert(anchor, steps.len());
        }
        growth::push(&mut steps, Step { kind, tag, at });
    }
}

struct Builder<'a, 's> {
    steps: &'s [Step<'a>],
    next: usize,
    aliases_left: usize,
}

impl<'a> Builder<'a, '_> {
    fn value(&mut self, depth: usize) -> Result<Value<'a>> {
        let Step { ref kind, ref tag, at } = self.steps[self.next];
        self.next += 1;
        if tag.as_ref().is_some_and(|tag| tag.starts_with('!')) {
            return Err(error(at, "a value cannot have a tag, such as !Ref,"));
        }
        match *kind {
            Kind::Scalar { ref text, is_plain } => scalar(text, is_plain, tag.as_deref(), at),
            Kind::Alias(target) => self.alias(target, at, depth),
            _ if depth == MAX_DEPTH => Err(error(at, "recursion limit exceeded")),
            Kind::List => self.list(depth + 1),
            Kind::Mapping => self.mapping(depth + 1),
            Kind::End => Err(error(at, "expected a value")),
        }
    }

    fn alias(&mut self, target: usize, at: Mark, depth: usize) -> Result<Value<'a>> {
        if self.aliases_left == 0 {
            return Err(error(at, "repetition limit exceeded"));
        }
        self.aliases_left -= 1;
        let resume = std::mem::replace(&mut self.next, target);
        let value = self.value(depth)?;
        self.next = resume;
        Ok(value)
    }

    fn list(&mut self, depth: usize) -> Result<Value<'a>> {
        let mut items = Vec::new();
        while !self.take_end() {
            growth::push(&mut items, self.value(depth)?);
        }
        Ok(Value::list(items))
    }

    fn mapping(&mut self, depth: usize) -> Result<Value<'a>> {
        let dict = Dict::default();
        while !self.take_end() {
            let key = self.key()?;
            dict.insert(key, self.value(depth)?);
        }
        Ok(Value::Dict(dict))
    }

    fn key(&mut self) -> Result<Str<'a>> {
        let step = &self.steps[self.next];
        self.next += 1;
        let kind = match &step.kind {
            Kind::Alias(target) => &self.steps[*target].kind,
            kind => kind,
        };
        match kind {
            Kind::Scalar { text, .. } => Ok(text.clone()),
            _ => Err(error(step.at, "expected a string key")),
        }
    }

    /// Keep the branch. rustc 1.95 miscompiles `self.next += usize::from(is_end)` here: once this is
    /// inlined, its pass SimplifyComparisonIntegral deletes the comparison that the sum still reads.
    fn take_end(&mut self) -> bool {
        if !matches!(self.steps[self.next].kind, Kind::End) {
            return false;
        }
        self.next += 1;
        true
    }
}

fn scalar<'a>(text: &Str<'a>, is_plain: bool, tag: Option<&str>, at: Mark) -> Result<Value<'a>> {
    let scalar = match tag {
        Some(tag) => Dialect::Kcl
            .tagged(tag.strip_prefix(CORE_TAGS).unwrap_or_default(), text)
            .map_err(|tag| error(at, format_args!("the text is not a valid !!{tag}")))?,
        None if is_plain => Dialect::Kcl.plain(text),
        None => Scalar::Text,
    };
    Ok(match scalar {
        Scalar::Null => Value::None,
        Scalar::Bool(truth) => Value::Bool(truth),
        Scalar::Int(whole) if let Ok(whole) = u64::try_from(whole) => decode::unsigned(whole),
        Scalar::Int(whole) if let Ok(whole) = i64::try_from(whole) => Value::Int(whole),
        Scalar::Int(_) => return Err(error(at, "a number does not fit in 64 bits")),
        Scalar::Float(number) => decode::float(number),
        Scalar::Text => Value::Str(text.clone()),
    })
}

fn syntax_error(cause: libyaml::Error) -> Error {
    let mut message = cause.problem().to_owned();
    if let Some(at) = cause.problem_mark() {
        message += &format!(" at {at}");
    }
    if let Some((context, at)) = cause.context().zip(cause.context_mark()) {
        message += &format!(", {context} at {at}");
    }
    Error::new(message)
}

fn error(at: Mark, message: impl Display) -> Error {
    Error::new(format!("{message} at {at}"))
}
