//! Reads JSON into a tree in block form, with its keys in order.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;

use crate::yaml::{MAX_DEPTH, Node};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// The levels of a `ResourceList` above an item, or above a value in a result.
const LEVELS_ABOVE: usize = 4;

pub fn read(text: &str) -> serde_json::Result<Node> {
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let node = AtDepth(LEVELS_ABOVE).deserialize(&mut reader)?;
    reader.end().map(|()| node)
}

#[derive(Clone, Copy)]
struct AtDepth(usize);

impl<'de> DeserializeSeed<'de> for AtDepth {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Node, D::Error> {
        if self.0 >= MAX_DEPTH {
            let most = MAX_DEPTH - LEVELS_ABOVE;
            return Err(Error::custom(format!("nested more than {most} levels deep")));
        }
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for AtDepth {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::plain("null"))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::from_json(&value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::from_json(&value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::from_json(&value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::from_json(&value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::string(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Node, A::Error> {
        let items = std::iter::from_fn(|| from.next_element_seed(Self(self.0 + 1)).transpose());
        items.collect::<Result<Vec<_>, _>>().map(Node::list)
    }

    /// The last of two equal keys wins.
    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Node, A::Error> {
        let mut members: Vec<(String, Node)> = Vec::new();
        let mut positions: HashMap<String, usize> = HashMap::new();
        while let Some(key) = from.next_key::<String>()? {
            let value = from.next_value_seed(Self(self.0 + 1))?;
            match positions.entry(key.clone()) {
                Entry::Occupied(seen) => members[*seen.get()].1 = value,
                Entry::Vacant(unseen) => {
                    unseen.insert(members.len());
                    members.push((key, value));
                }
            }
        }
        Ok(Node::map_of(members))
    }
}
