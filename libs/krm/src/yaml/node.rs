//! The tree.

use bulkhead_yaml::quoting::Emitter;

use crate::yaml::links::Links;
use crate::yaml::scalar::Type;

/// A value, and how it is written. `==` compares data alone, with the keys in order.
#[derive(Debug, Clone, Default)]
pub struct Node {
    /// What it holds.
    pub value: Value,
    /// How it is written. A scalar's type follows from its style and its text.
    pub style: Style,
    /// Where it was read, from 1. It is 0 for a node that was made.
    pub line: u32,
    /// Most nodes have none of it.
    pub(crate) extra: Option<Box<Extra>>,
}

/// What a node holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// The text, without quotes and escapes.
    Scalar(String),
    /// A sequence.
    List(Vec<Node>),
    /// Keys and values, in order.
    Map(Vec<(Node, Node)>),
}

/// How a node is written. A style that cannot spell the text gives way to one that can.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Style {
    /// A scalar without quotes, or a collection in block form.
    #[default]
    Plain,
    /// `'text'`
    Single,
    /// `"text"`
    Double,
    /// `|`
    Literal,
    /// `>`
    Folded,
    /// `[…]` or `{…}`
    Flow,
}

/// The comments around a node, each with its `#`, placed as go-yaml places them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Comments {
    /// The lines above a key, an item or a document. It ends in `\n` if a blank line follows.
    pub head: String,
    /// At the end of the line: on the value if that is on the line, and otherwise on its key.
    pub line: String,
    /// The lines below a key's value, an item or a document.
    pub foot: String,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Extra {
    pub comments: Comments,
    pub tag: Option<String>,
    pub links: Links,
}

static NO_COMMENTS: Comments =
    Comments { head: String::new(), line: String::new(), foot: String::new() };

impl Default for Value {
    fn default() -> Self {
        Self::Scalar(String::new())
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self { value, style: Style::Plain, line: 0, extra: None }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        let is_spelt_alike = self.style == other.style && self.tag() == other.tag();
        self.value == other.value && (is_spelt_alike || self.type_of() == other.type_of())
    }
}

impl Node {
    /// A string, in quotes if YAML 1.1 or 1.2 would take it for something else.
    pub fn string(text: impl Into<String>) -> Self {
        let text = text.into();
        let style = if Emitter::Kyaml.is_ambiguous(&text) { Style::Double } else { Style::Plain };
        Self::styled(text, style)
    }

    /// A scalar without quotes, whose text decides its type.
    pub fn plain(text: impl Into<String>) -> Self {
        Value::Scalar(text.into()).into()
    }

    /// A scalar in a given style.
    pub fn styled(text: impl Into<String>, style: Style) -> Self {
        Self { style, ..Self::plain(text) }
    }

    /// A list in block form.
    pub fn list(items: impl IntoIterator<Item = Node>) -> Self {
        Value::List(items.into_iter().collect()).into()
    }

    /// An empty mapping in block form.
    pub fn map() -> Self {
        Value::Map(Vec::new()).into()
    }

    /// A mapping in block form, whose keys must differ.
    pub fn map_of<K: Into<String>>(entries: impl IntoIterator<Item = (K, Node)>) -> Self {
        Value::Map(entries.into_iter().map(|(key, value)| (Self::string(key), value)).collect())
            .into()
    }

    /// The type, by YAML 1.2 as go-yaml reads it.
    pub fn type_of(&self) -> Type {
        match (&self.value, self.tag(), self.style) {
            (Value::Map(_), ..) => Type::Map,
            (Value::List(_), ..) => Type::List,
            (_, Some(tag), _) => Type::of_tag(tag),
            (Value::Scalar(text), None, Style::Plain | Style::Flow) => Type::of_plain(text),
            _ => Type::String,
        }
    }

    /// Whether it is `null`, `~` or nothing.
    pub fn is_null(&self) -> bool {
        self.type_of() == Type::Null
    }

    /// The tag that was spelt out, such as `!!str`.
    pub fn tag(&self) -> Option<&str> {
        self.extra.as_ref()?.tag.as_deref()
    }

    /// Its comments.
    pub fn comments(&self) -> &Comments {
        self.extra.as_ref().map_or(&NO_COMMENTS, |extra| &extra.comments)
    }

    /// Its comments, to change.
    pub fn comments_mut(&mut self) -> &mut Comments {
        &mut self.extra_mut().comments
    }

    pub(crate) fn extra_mut(&mut self) -> &mut Extra {
        self.extra.get_or_insert_default()
    }

    /// The text of a scalar of any type.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Scalar(text) = &self.value { Some(text) } else { None }
    }

    /// The items, if it is a list.
    pub fn as_list(&self) -> Option<&[Node]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    /// The items, if it is a list.
    pub fn as_list_mut(&mut self) -> Option<&mut Vec<Node>> {
        if let Value::List(items) = &mut self.value { Some(items) } else { None }
    }

    /// The keys and values, if it is a mapping.
    pub fn as_map(&self) -> Option<&[(Node, Node)]> {
        if let Value::Map(entries) = &self.value { Some(entries) } else { None }
    }

    /// The keys and values, if it is a mapping.
    pub fn as_map_mut(&mut self) -> Option<&mut Vec<(Node, Node)>> {
        if let Value::Map(entries) = &mut self.value { Some(entries) } else { None }
    }

    /// The items of a list. Anything else has none.
    pub fn items(&self) -> &[Node] {
        self.as_list().unwrap_or_default()
    }

    /// The members of a mapping. Anything else has none.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Node)> {
        let entries = self.as_map().unwrap_or_default();
        entries.iter().filter_map(|(key, value)| Some((key.as_str()?, value)))
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.as_map()?.iter().position(|(name, _)| name.as_str() == Some(key))
    }

    /// The value of a key.
    pub fn get(&self, key: &str) -> Option<&Node> {
        Some(&self.as_map()?[self.position(key)?].1)
    }

    /// The value of a key.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let position = self.position(key)?;
        Some(&mut self.as_map_mut()?[position].1)
    }

    /// The value under a path of keys.
    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The value under a path of keys.
    pub fn at_mut(&mut self, path: &[&str]) -> Option<&mut Node> {
        path.iter().try_fold(self, |node, key| node.get_mut(key))
    }

    /// The text under a path of keys. It is empty for null, for a collection and for nothing.
    pub fn text_at(&self, path: &[&str]) -> &str {
        self.at(path).filter(|node| !node.is_null()).and_then(Node::as_str).unwrap_or_default()
    }

    /// The mapping under a path of keys. What is missing or null on the way becomes a mapping, and
    /// anything else gives `None`.
    pub fn ensure_path(&mut self, path: &[&str]) -> Option<&mut Node> {
        if self.is_null() {
            self.replace(Self::map());
        }
        self.as_map()?;
        let Some((key, rest)) = path.split_first() else { return Some(self) };
        if self.get(key).is_none() {
            self.set(key, Self::map());
        }
        self.get_mut(key)?.ensure_path(rest)
    }

    /// [Replaces](Self::replace) a key's value, or adds the key at the end. Gives `false`, and does
    /// nothing, unless this is a mapping.
    pub fn set(&mut self, key: &str, value: Node) -> bool {
        let position = self.position(key);
        let Some(entries) = self.as_map_mut() else { return false };
        match position {
            Some(position) => entries[position].1.replace(value),
            None => entries.push((Self::string(key), value)),
        }
        true
    }

    /// Takes a key out.
    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let position = self.position(key)?;
        Some(self.as_map_mut()?.remove(position).1)
    }

    /// Takes another node's value, style and tag. Keeps its anchor, and its comments unless the other
    /// has some.
    pub fn replace(&mut self, other: Node) {
        (self.value, self.style) = (other.value, other.style);
        if self.extra.is_none() && other.extra.is_none() {
            return;
        }
        let own = self.extra_mut();
        let other = other.extra.unwrap_or_default();
        own.tag = other.tag;
        own.links.merge = other.links.merge;
        if other.comments != NO_COMMENTS {
            own.comments = other.comments;
        }
    }

    /// Becomes a string. A scalar in quotes or in block form stays so.
    pub fn set_string(&mut self, text: impl Into<String>) {
        self.replace(match self.style {
            Style::Plain | Style::Flow => Self::string(text),
            style => Self::styled(text, style),
        });
    }

    /// Calls `visit` on this node, and then on each key, value and item below it.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        visit(self);
        match &mut self.value {
            Value::Scalar(_) => {}
            Value::List(items) => items.iter_mut().for_each(|item| item.walk_mut(visit)),
            Value::Map(entries) => entries.iter_mut().for_each(|(key, value)| {
                key.walk_mut(visit);
                value.walk_mut(visit);
            }),
        }
    }
}
