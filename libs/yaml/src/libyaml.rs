//! libyaml's events, for readers that must accept what Go's parser or official KCL's does.
//!
//! The port that is used here panics on two kinds of valid text, so both are respelt for it: a block
//! scalar with no last line end, and a tag that a comma follows at once, as in `[!!str, a]`.

use std::io::Cursor;

use libyaml_safer::{Encoding, Parser, Scanner, TokenData};
pub use libyaml_safer::{Error, Event, EventData, Mark, ScalarStyle};

const LINE_ENDS: [&str; 5] = ["\n", "\r", "\u{85}", "\u{2028}", "\u{2029}"];

/// Ends a last line that has no end. A scalar keeps this one as it is, so it can be taken out again.
const ADDED_LINE_END: &str = "\u{2029}";

/// The events of a stream of documents.
pub struct Events {
    parser: Parser<Cursor<Vec<u8>>>,
    /// Where [`ADDED_LINE_END`] is, if it was added.
    added: Option<u64>,
}

impl Events {
    /// Starts on a text in UTF-8, or in UTF-16 with a byte order mark.
    pub fn new(text: &[u8]) -> Self {
        let mut parser = Parser::new();
        if matches!(text, [0xfe | 0xff, ..]) {
            parser.set_input(Cursor::new(text.to_vec()));
            return Self { parser, added: None };
        }
        let is_ended = LINE_ENDS.iter().any(|end| text.ends_with(end.as_bytes()));
        let line_end = if is_ended { "" } else { ADDED_LINE_END };
        let text = with_spaces_after_tags([text, line_end.as_bytes()].concat());
        let added = (!line_end.is_empty()).then(|| (text.len() - line_end.len()) as u64);
        parser.set_encoding(Encoding::Utf8);
        parser.set_input(Cursor::new(text));
        Self { parser, added }
    }

    /// The next event. There is none after an error, or after [`EventData::StreamEnd`].
    pub fn parse(&mut self) -> Result<Event, Error> {
        let mut event = self.parser.parse()?;
        if let EventData::Scalar { value, .. } = &mut event.data
            && self.added.is_some_and(|at| event.end_mark.index > at)
            && value.ends_with(ADDED_LINE_END)
        {
            value.pop();
        }
        Ok(event)
    }
}

/// Only the scanner can tell a tag from a `!` in a string. So it first gets a copy with a space
/// before each comma that may follow a tag.
fn with_spaces_after_tags(text: Vec<u8>) -> Vec<u8> {
    if !text.contains(&b'!') {
        return text;
    }
    let commas: Vec<usize> =
        (0..text.len()).filter(|&at| text[at] == b',' && may_end_in_tag(&text[..at])).collect();
    if commas.is_empty() {
        return text;
    }
    let (tag_ends, scanned) = scan(&with_spaces_at(&text, &commas));
    let needs_space = |(spaces_before, &comma): (usize, &usize)| {
        let in_copy = comma + spaces_before;
        // Past an error nothing is known, and no value is read.
        (in_copy >= scanned || tag_ends.binary_search(&in_copy).is_ok()).then_some(comma)
    };
    let after_tags: Vec<usize> = commas.iter().enumerate().filter_map(needs_space).collect();
    with_spaces_at(&text, &after_tags)
}

fn may_end_in_tag(text: &[u8]) -> bool {
    // A space after a colon would turn the text before it into a key.
    if text.ends_with(b":") {
        return false;
    }
    let fits_tag =
        |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_;/?:@&=+$.%!~*'()".contains(byte);
    text.ends_with(b">") || text.iter().rev().take_while(fits_tag).any(|byte| *byte == b'!')
}

/// Where each tag inside brackets ends, and how far the text can be scanned.
fn scan(text: &[u8]) -> (Vec<usize>, usize) {
    let mut scanner = Scanner::new();
    scanner.set_encoding(Encoding::Utf8);
    scanner.set_input(text);
    let mut tag_ends = Vec::new();
    let mut scanned = 0;
    let mut open_brackets = 0_usize;
    while let Some(Ok(token)) = scanner.next() {
        scanned = token.end_mark.index as usize;
        match token.data {
            TokenData::FlowSequenceStart | TokenData::FlowMappingStart => open_brackets += 1,
            TokenData::FlowSequenceEnd | TokenData::FlowMappingEnd => {
                open_brackets = open_brackets.saturating_sub(1);
            }
            TokenData::Tag { .. } if open_brackets > 0 => tag_ends.push(scanned),
            TokenData::StreamEnd => break,
            _ => {}
        }
    }
    (tag_ends, scanned)
}

fn with_spaces_at(text: &[u8], offsets: &[usize]) -> Vec<u8> {
    let mut spaced = Vec::with_capacity(text.len() + offsets.len());
    let mut start = 0;
    for &offset in offsets {
        spaced.extend_from_slice(&text[start..offset]);
        spaced.push(b' ');
        start = offset;
    }
    spaced.extend_from_slice(&text[start..]);
    spaced
}
