//! Builds trees from the parser's events.

mod aliases;
mod comments;

use std::borrow::Cow;
use std::collections::HashSet;
use std::mem::take;

use granit_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput, StructureStyle};

use self::aliases::Aliases;
use self::comments::{Gaps, append};
use crate::yaml::{Comments, Error, MAX_DEPTH, Node, SeqIndent, Style, Value};

/// One document of a text.
#[derive(Debug, Clone)]
pub struct Document {
    /// Its head and foot comments are those that a blank line sets apart from the content.
    pub root: Node,
    /// How it indents lists.
    pub indent: SeqIndent,
    /// Where its content starts, from 1.
    pub line: usize,
}

/// Reads a stream of YAML documents, or a JSON text. Empty documents are left out, and their comments
/// go to a neighbour.
pub fn parse(text: &str) -> Result<Vec<Document>, Error> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let text: Cow<str> = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    };
    let options = granit_parser::options! {
        block_scalar_eof_without_line_feed: true,
        emit_anchor_events: true,
        emit_comments: false,
    };
    let mut reader = Reader {
        events: Parser::new_from_str_with_options(&text, options),
        gaps: Gaps::new(&text),
        aliases: Aliases::new(text.len()),
    };
    reader.documents(&text)
}

impl Node {
    /// Reads a text with one document. An empty text gives null.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut documents = parse(text)?.into_iter();
        let first = documents.next().map(|document| document.root).unwrap_or_default();
        documents.next().map_or(Ok(first), |Document { line, .. }| {
            Err(Error { line, column: 1, cause: "expected one document, but found more".into() })
        })
    }
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    gaps: Gaps<'a>,
    aliases: Aliases,
}

/// Where a node stands.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    /// The column of the block around it.
    indent: usize,
    is_key: bool,
}

fn fault(at: &Marker, cause: impl Into<String>) -> Error {
    Error { line: at.line(), column: at.col() + 1, cause: cause.into() }
}

fn offset(marker: &Marker) -> usize {
    marker.byte_offset().unwrap_or_default()
}

fn too_deep() -> String {
    format!("nested more than {MAX_DEPTH} levels deep")
}

fn add(node: &mut Node, comment: &str, field: fn(&mut Comments) -> &mut String) {
    if !comment.is_empty() {
        append(field(node.comments_mut()), comment);
    }
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Error> {
        match self.events.next() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => {
                // The parser's term for a key with no `?` means nothing to most readers.
                let cause = error.info().replace("simple key expected", "could not find expected");
                Err(fault(error.marker(), cause))
            }
            None => Ok((Event::stream_end(), Span::empty(Marker::new(0, 1, 0)))),
        }
    }

    fn documents(&mut self, text: &str) -> Result<Vec<Document>, Error> {
        let mut documents: Vec<Document> = Vec::new();
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::StreamEnd { .. }) {
                self.gaps.reach(text.len());
                if let Some(last) = documents.last_mut() {
                    add(&mut last.root, self.gaps.take_head().trim_end(), |c| &mut c.foot);
                }
                return Ok(documents);
            }
            if !event.is_node() || matches!(event.scalar(), Some(("", ScalarStyle::Plain { .. }))) {
                continue;
            }
            self.gaps.reach(offset(&span.start));
            let above = take(&mut self.gaps.head);
            let (head, near) = match above.strip_suffix('\n') {
                Some(head) => (head, ""),
                None => above.rsplit_once("\n\n").unwrap_or(("", &above)),
            };
            self.gaps.head = near.into();
            self.gaps.column = span.start.col();
            let mut root = self.node(event, span, Place::default())?;
            if !head.is_empty() {
                let near = take(&mut root.comments_mut().head);
                root.comments_mut().head = format!("{head}\n");
                add(&mut root, &near, |c| &mut c.head);
            }
            add(&mut root, self.gaps.take_head().trim_end(), |c| &mut c.foot);
            let source = text.get(offset(&span.start)..self.gaps.offset()).unwrap_or_default();
            if root.is_null() {
                self.gaps.head = take(&mut root.comments_mut().head);
            } else {
                let indent = SeqIndent::of(source);
                let line = span.start.line();
                documents.push(Document { root, indent, line });
            }
        }
    }

    /// This recurses with `collection`, `list` and `map`, so all else is kept out of their frames.
    fn node(&mut self, event: Event<'a>, span: Span, place: Place) -> Result<Node, Error> {
        let anchor = self.anchor_of(&event)?;
        let mut node = match &event {
            Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                let is_list = matches!(event, Event::SequenceStart { .. });
                self.collection(*style, span, place, is_list)
            }
            _ => self.scalar_or_alias(&event, span, place),
        }?;
        self.add_properties(&mut node, &event, anchor, &span.start)?;
        Ok(node)
    }

    /// The ID and the name of a node's anchor.
    #[inline(never)]
    fn anchor_of(&mut self, event: &Event) -> Result<Option<(usize, String)>, Error> {
        if event.anchor_id().is_none() {
            return Ok(None);
        }
        Ok(match self.next()?.0 {
            Event::Anchor { anchor_id, name, .. } => Some((anchor_id, name.to_string())),
            _ => None,
        })
    }

    #[inline(never)]
    fn scalar_or_alias(&mut self, event: &Event, span: Span, place: Place) -> Result<Node, Error> {
        Ok(match event {
            Event::Alias { anchor_id, .. } => {
                let copy = self.aliases.copy(*anchor_id, place.depth);
                self.leaf(copy.map_err(|cause| fault(&span.start, cause))?, span, place)
            }
            Event::Scalar { value, style, .. } => {
                let style = match style {
                    ScalarStyle::SingleQuoted { .. } => Style::Single,
                    ScalarStyle::DoubleQuoted { .. } => Style::Double,
                    ScalarStyle::Literal { .. } => Style::Literal,
                    ScalarStyle::Folded { .. } => Style::Folded,
                    _ => Style::Plain,
                };
                if style == Style::Plain && (value.is_empty() || span.is_empty()) {
                    Node::default()
                } else {
                    self.leaf(Node::styled(value.as_ref(), style), span, place)
                }
            }
            _ => return Err(fault(&span.start, "expected a value")),
        })
    }

    #[inline(never)]
    fn add_properties(
        &mut self,
        node: &mut Node,
        event: &Event,
        anchor: Option<(usize, String)>,
        start: &Marker,
    ) -> Result<(), Error> {
        node.line = start.line().try_into().unwrap_or(u32::MAX);
        if let Some(tag) = event.tag() {
            node.extra_mut().tag = Some(match tag.suffix_in_namespace("tag:yaml.org,2002:") {
                Some(name) => format!("!!{name}"),
                None if matches!(tag.original_handle(), "!" | "") => tag.original(),
                None => format!("!<{}{}>", tag.handle(), tag.suffix()),
            });
        }
        let Some((id, name)) = anchor else { return Ok(()) };
        self.aliases.define(id, &name, node).map_err(|cause| fault(start, cause))
    }

    fn leaf(&mut self, mut node: Node, span: Span, place: Place) -> Node {
        add(&mut node, self.gaps.reach(offset(&span.start)), |c| &mut c.line);
        add(&mut node, &self.gaps.take_head(), |c| &mut c.head);
        self.finish(&mut node, span, place);
        node
    }

    /// Gives a node the comments after its last token.
    fn finish(&mut self, node: &mut Node, last: Span, place: Place) {
        self.gaps.pass(offset(&last.end));
        add(node, self.gaps.line(if place.is_key { ':' } else { ',' }), |c| &mut c.line);
        add(node, &self.gaps.below(place.indent, place.is_key), |c| &mut c.foot);
    }

    fn collection(
        &mut self,
        style: StructureStyle,
        span: Span,
        place: Place,
        is_list: bool,
    ) -> Result<Node, Error> {
        if place.depth == MAX_DEPTH {
            return Err(fault(&span.start, too_deep()));
        }
        let is_flow = style == StructureStyle::Flow;
        let mut inner = Place { depth: place.depth + 1, is_key: false, ..place };
        let mut head = String::new();
        if is_flow {
            self.gaps.reach(offset(&span.start));
            head = self.gaps.take_head();
        } else {
            inner.indent = if is_list { self.gaps.column } else { span.start.col() };
        }
        let (mut node, end) = if is_list { self.list(inner) } else { self.map(inner, is_flow) }?;
        if is_flow {
            node.style = Style::Flow;
            add(&mut node, &head, |c| &mut c.head);
            self.gaps.reach(offset(&end.start));
            let inside = self.gaps.take_head();
            self.finish(&mut node, end, place);
            add(&mut node, &inside, |c| &mut c.foot);
        }
        Ok(node)
    }

    fn list(&mut self, place: Place) -> Result<(Node, Span), Error> {
        let mut items = Vec::new();
        loop {
            let (event, span) = self.next()?;
            if !event.is_node() {
                return Ok((Value::List(items).into(), span));
            }
            let mut head = self.gaps.take_head();
            let mut item = self.node(event, span, place)?;
            if !head.is_empty() {
                append(&mut head, &item.comments().head);
                item.comments_mut().head = head;
            }
            items.push(item);
        }
    }

    fn map(&mut self, place: Place, is_flow: bool) -> Result<(Node, Span), Error> {
        let mut entries = Vec::<(Node, Node)>::new();
        let mut starts = Vec::new();
        let end = loop {
            let (event, span) = self.next()?;
            if let Some((key, _)) = entries.last_mut().filter(|_| !is_flow) {
                let column = if event.is_node() { 0 } else { place.indent };
                add(key, &self.gaps.feet(column), |c| &mut c.foot);
            }
            if !event.is_node() {
                break span;
            }
            let mut key = self.node(event, span, Place { is_key: true, ..place })?;
            if key.as_str().is_none() || key.is_null() && key.as_str() == Some("") {
                return Err(fault(&span.start, "a key must be a scalar; is this a template?"));
            }
            let (event, value_span) = self.next()?;
            let mut value = self.node(event, value_span, place)?;
            if let Some(extra) = &mut value.extra {
                add(&mut key, &take(&mut extra.comments.head), |c| &mut c.head);
                add(&mut key, &take(&mut extra.comments.foot), |c| &mut c.foot);
            }
            entries.push((key, value));
            starts.push(span.start);
        };
        Ok((self.map_of(entries, &starts)?, end))
    }

    /// `starts` is where each key is.
    #[inline(never)]
    fn map_of(&mut self, entries: Vec<(Node, Node)>, starts: &[Marker]) -> Result<Node, Error> {
        if let Some(second) = repeated(&entries) {
            let key = entries[second].0.as_str().unwrap_or_default();
            return Err(fault(&starts[second], format!("the key {key:?} is given twice")));
        }
        self.aliases.merged(entries).map_err(|(at, cause)| fault(&starts[at], cause))
    }
}

/// The position of a key that an earlier one already has.
fn repeated(entries: &[(Node, Node)]) -> Option<usize> {
    /// Up to here, comparing each with each beats hashing.
    const FEW: usize = 16;
    let mut keys = entries.iter().map(|(key, _)| key.as_str());
    if entries.len() <= FEW {
        let is_among = |key, count| entries[..count].iter().any(|(other, _)| other.as_str() == key);
        return keys.enumerate().position(|(count, key)| is_among(key, count));
    }
    let mut seen = HashSet::new();
    keys.position(|key| !seen.insert(key))
}
