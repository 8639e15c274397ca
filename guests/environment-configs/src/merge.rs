//! Merges JSON text, opening only the objects that both sides have.

use std::collections::BTreeMap;

use bulkhead_sdk::Result;
use serde::Serialize;
use serde_json::value::RawValue;

#[derive(Default, Serialize)]
pub struct Object<'a>(BTreeMap<String, Member<'a>>);

#[derive(Serialize)]
#[serde(untagged)]
enum Member<'a> {
    Unread(&'a RawValue),
    Opened(Object<'a>),
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(json)?;
        Ok(Self(members.into_iter().map(|(key, raw)| (key, Member::Unread(raw))).collect()))
    }

    /// Lays another object over this one. Objects merge; any other value, null too, replaces.
    pub fn merge(&mut self, upper: Self) -> Result<()> {
        if self.0.is_empty() {
            *self = upper;
            return Ok(());
        }
        for (key, upper) in upper.0 {
            let merged = match self.0.remove(&key) {
                Some(lower) if lower.is_object() && upper.is_object() => {
                    let mut lower = lower.open()?;
                    lower.merge(upper.open()?)?;
                    Member::Opened(lower)
                }
                _ => upper,
            };
            self.0.insert(key, merged);
        }
        Ok(())
    }

    /// A member, if it is a string.
    pub fn text(&self, key: &str) -> Option<String> {
        match self.0.get(key)? {
            Member::Unread(raw) => serde_json::from_str(raw.get()).ok(),
            Member::Opened(_) => None,
        }
    }

    /// Sets a member to JSON text, unless there is one.
    pub fn set_if_absent(&mut self, key: &str, json: &'a str) -> Result<()> {
        self.0.entry(key.to_owned()).or_insert(Member::Unread(serde_json::from_str(json)?));
        Ok(())
    }
}

impl<'a> Member<'a> {
    fn is_object(&self) -> bool {
        match self {
            Self::Unread(raw) => raw.get().starts_with('{'),
            Self::Opened(_) => true,
        }
    }

    fn open(self) -> Result<Object<'a>> {
        match self {
            Self::Unread(raw) => Object::parse(raw.get()),
            Self::Opened(object) => Ok(object),
        }
    }
}
