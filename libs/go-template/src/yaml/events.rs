//! Builds a document from libyaml's events.

use std::collections::BTreeMap;

use bulkhead_yaml::libyaml::{Event, EventData, Events, ScalarStyle};
use bulkhead_yaml::scalar::CORE_TAGS;

use crate::yaml::dialect::{Dialect, Member};
use crate::yaml::{Error, MAX_DEPTH};
use crate::{List, ListKind, Text, Value};

/// How many values aliases may copy. Aliases of aliases grow exponentially.
const MAX_COPIES: usize = 1 << 20;

struct Reader {
    dialect: Dialect,
    events: Events,
    /// Each with the count of values in it.
    anchors: BTreeMap<String, (Value, usize)>,
    values: usize,
    copies: usize,
}

pub fn read(text: &[u8], dialect: Dialect) -> Result<Value, Error> {
    // libyaml would count a byte order mark as a column.
    let events = Events::new(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text));
    let mut reader = Reader { dialect, events, anchors: BTreeMap::new(), values: 0, copies: 0 };
    reader.next()?;
    if reader.next()?.data == EventData::StreamEnd {
        return Ok(Value::Nil);
    }
    let first = reader.next()?;
    let document = reader.node(first, 0)?;
    reader.next().map(|_| document)
}

impl Reader {
    fn next(&mut self) -> Result<Event, Error> {
        self.events.parse().map_err(|error| {
            // A missing colon is noticed only on a later line.
            let is_late = error.problem().contains("expected ':'");
            let mark = if is_late { error.context_mark() } else { error.problem_mark() };
            Error {
                message: error.problem().into(),
                line: mark.map_or(0, |mark| mark.line as usize) + 1,
            }
        })
    }

    fn member(&mut self) -> Result<Option<Event>, Error> {
        Ok(Some(self.next()?)
            .filter(|event| !matches!(event.data, EventData::SequenceEnd | EventData::MappingEnd)))
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<Value, Error> {
        let refuse = |message: &str| Error {
            message: message.into(),
            line: event.start_mark.line as usize + 1,
        };
        let before = self.values;
        self.values += 1;
        let (anchor, value) = match event.data {
            _ if depth > MAX_DEPTH => {
                return Err(refuse(&format!("nested more than {MAX_DEPTH} deep")));
            }
            EventData::Alias { anchor } => {
                let (value, size) = self
                    .anchors
                    .get(&anchor)
                    .cloned()
                    .ok_or_else(|| refuse("an alias has no anchor before it"))?;
                (self.values, self.copies) = (self.values + size, self.copies + size);
                if self.copies > MAX_COPIES {
                    return Err(refuse(&format!("aliases copy more than {MAX_COPIES} values")));
                }
                (None, value.deep_copy())
            }
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let text = value.as_str();
                let value = match tag {
                    Some(tag) => {
                        self.dialect.tagged(tag.strip_prefix(CORE_TAGS).unwrap_or(""), text)
                    }
                    None if style == ScalarStyle::Plain => {
                        Some(self.dialect.plain(text, &Text::EMPTY))
                    }
                    None => Some(Value::text(value)),
                };
                (anchor, value.ok_or_else(|| refuse("a value does not fit its tag"))?)
            }
            EventData::SequenceStart { anchor, .. } => {
                let mut items = Vec::new();
                while let Some(item) = self.member()? {
                    items.push(self.node(item, depth + 1)?);
                }
                (anchor, List::of(ListKind::Any, items))
            }
            EventData::MappingStart { anchor, .. } => {
                (anchor, self.mapping(depth + 1)?.map_err(refuse)?)
            }
            _ => return Err(refuse("expected a value")),
        };
        self.anchors.extend(anchor.map(|anchor| (anchor, (value.clone(), self.values - before))));
        Ok(value)
    }

    fn mapping(&mut self, depth: usize) -> Result<Result<Value, &'static str>, Error> {
        let mut members = Vec::new();
        while let Some(key) = self.member()? {
            let merges = matches!(&key.data, EventData::Scalar { value, plain_implicit: true, .. } if value == "<<");
            let key = self.node(key, depth)?;
            let value = self.next().and_then(|value| self.node(value, depth))?;
            let sources = match &value {
                _ if !merges => {
                    members.push(Member::Own(key, value));
                    continue;
                }
                // Backwards, since the first mapping of a list wins.
                Value::List(list) => list.items().iter().rev().cloned().collect(),
                _ => vec![value],
            };
            for source in sources {
                let Some(pairs) = source.pairs() else {
                    return Ok(Err("<< takes a mapping or a list of mappings"));
                };
                members.extend(pairs.into_iter().map(|(key, value)| Member::Merged(key, value)));
            }
        }
        if depth == 1
            && let Err(fault) = self.dialect.check_document(&members)
        {
            return Ok(Err(fault));
        }
        Ok(self.dialect.mapping(members.into_iter()))
    }
}
