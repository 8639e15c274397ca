//! Finds the comments between nodes, and tells whether each is about what precedes or what follows.

use std::mem::take;

/// A cursor that trails the parser through the text.
pub(super) struct Gaps<'a> {
    text: &'a str,
    at: usize,
    /// The column of the last token that began a line.
    pub column: usize,
    /// Comments that wait for the next node.
    pub head: String,
    /// Comments that wait for the end of a block that is further out, with their columns.
    feet: Vec<(usize, String)>,
}

pub(super) fn append(comment: &mut String, more: &str) {
    if !comment.is_empty() && !more.is_empty() {
        comment.push('\n');
    }
    comment.push_str(more);
}

fn is_document_marker(line: &str) -> bool {
    let rest = line.strip_prefix("---").or_else(|| line.strip_prefix("..."));
    rest.is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

impl<'a> Gaps<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, column: 0, head: String::new(), feet: Vec::new() }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip(&mut self, skipped: impl Fn(char) -> bool) {
        self.at = self.text.len() - self.rest().trim_start_matches(skipped).len();
    }

    fn comment(&mut self) -> &'a str {
        let start = self.at;
        if self.rest().starts_with('#') {
            self.skip(|c| c != '\n');
        }
        &self.text[start..self.at]
    }

    /// Moves up to a node over indicators, and keeps the comments among them for it. Gives the
    /// comment on a block scalar's header.
    pub fn reach(&mut self, start: usize) -> &'a str {
        let mut is_header = false;
        let mut on_header = "";
        while self.at < start {
            match self.rest().as_bytes()[0] {
                b'#' if is_header => on_header = self.comment(),
                b'#' => {
                    let comment = self.comment();
                    append(&mut self.head, comment);
                    let below = self.rest().split('\n').nth(1);
                    if self.at < start && below.is_some_and(|line| line.trim().is_empty()) {
                        self.head.push('\n');
                    }
                }
                b'&' | b'!' | b'%' => self.skip(|c| !c.is_whitespace() && c != ','),
                byte => {
                    is_header |= matches!(byte, b'|' | b'>');
                    self.at = self.text.ceil_char_boundary(self.at + 1);
                }
            }
        }
        on_header
    }

    /// Moves past a node's own text.
    pub fn pass(&mut self, end: usize) {
        if let Some(passed) = self.text.get(self.at..end) {
            self.at += passed.trim_end_matches([' ', '\t', '\n']).len();
        }
    }

    /// The comment at the end of this line, if only `separator` and a node's properties precede it.
    pub fn line(&mut self, separator: char) -> &'a str {
        self.skip(|c| c == ' ' || c == '\t' || c == separator);
        while separator == ':' && self.rest().starts_with(['&', '!']) {
            self.skip(|c| !c.is_whitespace() && !",]}".contains(c));
            self.skip(|c| c == ' ');
        }
        self.comment()
    }

    /// Reads the comment lines that follow, and gives those that belong to the node just passed.
    /// `indent` is the column of that node's block.
    pub fn below(&mut self, indent: usize, after_key: bool) -> String {
        let mut own = String::new();
        let mut block = String::new();
        let mut block_column = 0;
        // Whether no blank line has come yet, and whether no block has ended yet.
        let mut is_adjacent = true;
        let mut is_first = true;
        while self.rest().starts_with('\n') {
            let line_start = self.at + 1;
            self.at = line_start;
            let is_end = self.rest().is_empty() || is_document_marker(self.rest());
            self.skip(|c| c == ' ' || c == '\t');
            let column = self.at - line_start;
            let is_blank = is_end || self.rest().starts_with('\n') || self.rest().is_empty();
            let is_outdented = block_column < indent;
            let is_foot = if is_blank {
                is_adjacent && (is_outdented || is_first && !after_key)
            } else {
                column < indent && column != block_column || self.rest().starts_with([']', '}'])
            };
            if is_foot && !block.is_empty() {
                if is_first && !(is_blank && is_outdented) {
                    own = take(&mut block);
                } else {
                    self.feet.push((block_column, take(&mut block)));
                }
                is_first = false;
            }
            if is_blank {
                is_adjacent = false;
                if !is_end && !block.is_empty() && !block.ends_with('\n') {
                    block.push('\n');
                }
            } else if self.rest().starts_with('#') {
                if block.is_empty() {
                    block_column = column;
                }
                append(&mut block, self.comment());
            } else {
                self.column = column;
            }
        }
        append(&mut self.head, &block);
        own
    }

    /// Takes the waiting foot comments that stand at `column` or further in.
    pub fn feet(&mut self, column: usize) -> String {
        let count = self.feet.iter().take_while(|(at, _)| *at >= column).count();
        self.feet.drain(..count).map(|(_, text)| text).collect::<Vec<_>>().join("\n")
    }

    /// Takes all that waits, for the head of a node.
    pub fn take_head(&mut self) -> String {
        let mut head = self.feet(0);
        append(&mut head, &take(&mut self.head));
        head
    }
}
