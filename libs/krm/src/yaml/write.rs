//! Lays a tree out as go-yaml does, with no limit on a line's length.

use std::collections::HashMap;
use std::fmt;

use bulkhead_yaml::quoting::{self, Context, Emitter, pad};

use crate::yaml::{Layout, Node, SeqIndent, Style, Value};

/// The width of `- `, and the step inside brackets.
const STEP: usize = 2;

/// A longer key needs a `?` before it. YAML's limit is 1024 characters, which escapes may use up.
const MAX_SIMPLE_KEY_BYTES: usize = 128;

impl Node {
    /// One document, without `---`.
    pub fn to_yaml(&self, layout: impl Into<Layout>) -> String {
        let layout = layout.into();
        let mut writer =
            Writer { out: String::new(), layout, anchors: HashMap::new(), foot_indent: None };
        writer.document(self);
        writer.out
    }
}

/// One document, with compact lists.
impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.to_yaml(SeqIndent::Compact))
    }
}

struct Writer<'a> {
    out: String,
    layout: Layout,
    anchors: HashMap<&'a str, &'a Node>,
    /// Where a foot comment has just ended. A blank line sets it apart from a next line there.
    foot_indent: Option<usize>,
}

/// What precedes a value on its line.
#[derive(Clone, Copy)]
enum After<'a> {
    Nothing,
    Dash,
    Key(&'a Node),
}

impl<'a> Writer<'a> {
    fn document(&mut self, root: &'a Node) {
        self.comment(&root.comments().head, 0);
        if root.comments().head.ends_with('\n') {
            self.out.push('\n');
        }
        self.value(root, 0, After::Nothing);
        self.foot_indent = Some(0);
        self.comment(&root.comments().foot, 0);
        self.end_line();
    }

    fn end_line(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with('\n') {
            self.out.push('\n');
        }
    }

    fn new_line(&mut self, indent: usize) {
        self.end_line();
        if self.foot_indent.take() == Some(indent) {
            self.out.push('\n');
        }
        pad(indent, &mut self.out);
    }

    fn space(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with([' ', '\n', '[', '{']) {
            self.out.push(' ');
        }
    }

    /// Writes a comment from here on, and ends the line.
    fn comment_here(&mut self, comment: &str, indent: usize) {
        for (number, line) in comment.split_terminator(['\n', '\r']).enumerate() {
            if !line.is_empty() {
                if number > 0 {
                    pad(indent, &mut self.out);
                } else if !self.out.is_empty() && !self.out.ends_with([' ', '\n']) {
                    self.out.push(' ');
                }
                if !line.starts_with('#') {
                    self.out.push_str("# ");
                }
                self.out.push_str(line);
            }
            self.out.push('\n');
        }
    }

    fn comment(&mut self, comment: &str, indent: usize) {
        if !comment.is_empty() {
            self.new_line(indent);
            self.comment_here(comment, indent);
        }
    }

    fn foot(&mut self, node: &Node, indent: usize) {
        if !node.comments().foot.is_empty() {
            self.comment(&node.comments().foot, indent);
            self.foot_indent = Some(indent);
        }
    }

    /// The alias to write for a node. One that nothing changed follows its anchor, as in kyaml.
    fn alias(&self, node: &'a Node) -> Option<&'a str> {
        let alias = node.links().alias.as_ref()?;
        let target = *self.anchors.get(alias.name.as_str())?;
        let follows = || {
            target.links().anchor.as_ref() == Some(alias) && node.fingerprint() == alias.fingerprint
        };
        (target == node || follows()).then_some(&alias.name)
    }

    /// Writes a node's anchor and tag. Gives `true` if it wrote an alias, which is all of the node.
    fn properties(&mut self, node: &'a Node) -> bool {
        let alias = self.alias(node);
        let anchor = node.links().anchor.as_ref().map(|anchor| anchor.name.as_str());
        let words = match alias {
            Some(_) => [("*", alias), ("", None)],
            None => [("&", anchor), ("", node.tag())],
        };
        for (mark, word) in words {
            if let Some(word) = word {
                self.space();
                self.out.extend([mark, word]);
            }
        }
        // Until the node is complete, no alias may point to it, nor to an earlier one of its name.
        anchor.and_then(|name| self.anchors.remove(name));
        alias.is_some()
    }

    fn define(&mut self, node: &'a Node) {
        if let Some(anchor) = &node.links().anchor {
            self.anchors.insert(&anchor.name, node);
        }
    }

    /// A mapping's members, with its `<<` in place of those that it still brings in.
    fn members(node: &'a Node) -> Vec<&'a (Node, Node)> {
        let mut members: Vec<_> = node.as_map().unwrap_or_default().iter().collect();
        let inherited = members.iter().filter(|(key, _)| key.links().inherited.is_some());
        if let Some(merge) = &node.links().merge
            && merge.inherited == inherited.count()
        {
            members.retain(|(key, value)| {
                key.links().inherited.is_none_or(|then| then != value.fingerprint())
            });
            members.insert(merge.position.min(members.len()), &merge.member);
        }
        members
    }

    /// Writes a value of the block at `indent`.
    fn value(&mut self, node: &'a Node, indent: usize, after: After<'a>) {
        let line = match after {
            After::Key(key) if node.comments().line.is_empty() => &key.comments().line,
            _ => &node.comments().line,
        };
        let is_block = node.style != Style::Flow
            && (node.as_map().is_some_and(|map| !map.is_empty()) || !node.items().is_empty());
        let start = self.out.len();
        if self.properties(node) {
            return self.comment_here(line, indent);
        }
        let step = match (after, &node.value) {
            (After::Key(_), Value::List(_)) => self.layout.lists,
            (After::Key(_), _) => self.layout.maps,
            _ => STEP,
        };
        match &node.value {
            Value::Scalar(text) => {
                let style = self.scalar(node, text, indent + step, step, Context::Block);
                if matches!(style, quoting::Style::Literal | quoting::Style::Folded) {
                    self.comment_here(line.lines().next().unwrap_or_default(), indent);
                    self.end_line();
                    quoting::write_block_lines(text, style, indent + step, &mut self.out);
                    if !text.ends_with('\n') {
                        self.out.push('\n');
                    }
                } else {
                    self.comment_here(line, indent);
                }
            }
            _ if !is_block => {
                self.flow(node, indent);
                self.comment_here(line, indent);
            }
            _ => {
                let inner = if matches!(after, After::Nothing) { indent } else { indent + step };
                self.comment_here(line, inner);
                let shares_line = matches!(after, After::Dash) && self.out.len() == start;
                self.block(node, inner, shares_line);
            }
        }
        self.define(node);
    }

    /// `shares_line` lets the first member or item start after the dash that was just written.
    fn block(&mut self, node: &'a Node, indent: usize, mut shares_line: bool) {
        let mut begin = |writer: &mut Self, head: &str| {
            if std::mem::take(&mut shares_line) {
                writer.space()
            } else {
                writer.new_line(indent)
            }
            if !head.is_empty() {
                writer.comment_here(head, indent);
                writer.new_line(indent);
            }
        };
        for item in node.items() {
            begin(self, &item.comments().head);
            self.out.push('-');
            self.value(item, indent, After::Dash);
            self.foot(item, indent);
        }
        for (key, value) in Self::members(node) {
            begin(self, &key.comments().head);
            if self.key(key, indent, Context::Key) {
                self.new_line(indent);
            }
            self.out.push(':');
            self.value(value, indent, After::Key(key));
            self.foot(value, indent);
            self.foot(key, indent);
        }
    }

    /// Gives `true` if the key needed a `?`.
    fn key(&mut self, key: &'a Node, indent: usize, context: Context) -> bool {
        let is_long = key.as_str().is_none_or(|text| text.len() > MAX_SIMPLE_KEY_BYTES);
        if is_long {
            self.space();
            self.out.push('?');
        }
        if self.inline(key, indent, context) {
            self.out.push(' ');
        }
        is_long
    }

    /// Of a block, this writes only the header, for lines that stand `step` columns in.
    fn scalar(
        &mut self,
        node: &Node,
        text: &str,
        indent: usize,
        step: usize,
        context: Context,
    ) -> quoting::Style {
        let wanted = match node.style {
            Style::Plain | Style::Flow => quoting::Style::Plain,
            Style::Single => quoting::Style::Single,
            Style::Double => quoting::Style::Double,
            Style::Literal => quoting::Style::Literal,
            Style::Folded => quoting::Style::Folded,
        };
        let style = Emitter::Kyaml.style(text, wanted, context);
        let is_unspelt = text.is_empty() && style == quoting::Style::Plain;
        if !is_unspelt || context != Context::Block {
            self.space();
            let nothing = if node.is_null() { "null" } else { "''" };
            let text = if is_unspelt { nothing } else { text };
            Emitter::Kyaml.write(text, style, indent, step, &mut self.out);
        }
        style
    }

    /// Writes a key, or a part of a flow collection. Gives `true` if it is an alias.
    fn inline(&mut self, node: &'a Node, indent: usize, context: Context) -> bool {
        if self.properties(node) {
            return true;
        }
        match node.as_str() {
            Some(text) => drop(self.scalar(node, text, indent, STEP, context)),
            None => self.flow(node, indent),
        }
        self.define(node);
        false
    }

    /// A collection in brackets takes one line, unless it holds comments.
    fn flow(&mut self, node: &'a Node, indent: usize) {
        let (open, close) = if node.as_list().is_some() { ('[', ']') } else { ('{', '}') };
        let members = Self::members(node).into_iter().map(|(key, value)| (Some(key), value));
        let mut parts = members.chain(node.items().iter().map(|item| (None, item))).peekable();
        let inner = indent + STEP;
        self.space();
        self.out.push(open);
        while let Some((key, value)) = parts.next() {
            let first = key.unwrap_or(value);
            self.comment(&first.comments().head, inner);
            if self.out.ends_with('\n') {
                self.new_line(inner);
            }
            if let Some(key) = key {
                self.key(key, inner, Context::Flow);
                self.out.push(':');
            }
            self.inline(value, inner, Context::Flow);
            let line = if value.comments().line.is_empty() { first } else { value };
            let line = &line.comments().line;
            if parts.peek().is_some() || !line.is_empty() || !first.comments().foot.is_empty() {
                self.out.push(',');
            }
            self.comment_here(line, inner);
            self.foot(first, inner);
        }
        if self.out.ends_with('\n') {
            self.new_line(indent);
        }
        self.out.push(close);
    }
}
