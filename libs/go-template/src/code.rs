//! The flat form of parsed templates, which runs where it lies.
//!
//! The bytes are two words (the count of words, and the node of definitions), then 32-bit words,
//! then text. A node is `[op, offset in the source, count of operands, operands...]`, and is named
//! by the index of its first word. Node 0 stands for none. A text is two operands: start, length.

/// What a node is, and its operands.
pub mod op {
    /// Nodes, in order.
    pub const LIST: u32 = 1;
    /// A text.
    pub const TEXT: u32 = 2;
    /// A pipeline.
    pub const ACTION: u32 = 3;
    /// A pipeline, a list, and an else list or none. So are the next two.
    pub const IF: u32 = 4;
    pub const WITH: u32 = 5;
    pub const RANGE: u32 = 6;
    pub const BREAK: u32 = 7;
    pub const CONTINUE: u32 = 8;
    /// A name as text, and a pipeline or none.
    pub const TEMPLATE: u32 = 9;
    /// Whether it assigns, two variables or none, then commands.
    pub const PIPELINE: u32 = 10;
    /// Operand nodes.
    pub const COMMAND: u32 = 11;
    pub const DOT: u32 = 12;
    pub const NIL: u32 = 13;
    /// 0 or 1.
    pub const BOOL: u32 = 14;
    /// A text.
    pub const STRING: u32 = 15;
    /// Flags from [`super::number`], then an integer and a float, of two words each.
    pub const NUMBER: u32 = 16;
    /// The real and the imaginary part, of two words each.
    pub const COMPLEX: u32 = 17;
    /// Its number, and its name as text.
    pub const VARIABLE: u32 = 18;
    /// Its group and its index in the library.
    pub const FUNCTION: u32 = 19;
    /// A receiver node, then a text for each field.
    pub const FIELDS: u32 = 20;
    /// For each template, by name: the name as text, and a list.
    pub const DEFINITIONS: u32 = 21;
}

/// What a number literal can be.
pub mod number {
    /// It fits an `int`.
    pub const WHOLE: u32 = 1;
    /// It is written as a float.
    pub const FLOAT: u32 = 2;
}

/// The number of the variable `$`.
pub const ROOT_VARIABLE: u32 = 1;

const HEADER_WORDS: usize = 2;

pub struct Writer {
    words: Vec<u32>,
    text: Vec<u8>,
}

impl Writer {
    pub fn new() -> Self {
        Self { words: vec![0; HEADER_WORDS], text: Vec::new() }
    }

    pub fn node(&mut self, op: u32, offset: u32, operands: &[u32]) -> u32 {
        let node = self.words.len() as u32;
        self.words.extend([op, offset, operands.len() as u32]);
        self.words.extend(operands);
        node
    }

    pub fn text(&mut self, text: &[u8]) -> [u32; 2] {
        let start = self.text.len();
        self.text.extend(text);
        [start as u32, text.len() as u32]
    }

    pub fn op(&self, node: u32) -> u32 {
        self.words[node as usize]
    }

    pub fn finish(mut self, definitions: u32) -> Vec<u8> {
        (self.words[0], self.words[1]) = (self.words.len() as u32, definitions);
        self.words.iter().flat_map(|word| word.to_le_bytes()).chain(self.text).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Code<'a> {
    words: &'a [[u8; 4]],
    text: &'a [u8],
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub op: u32,
    pub offset: u32,
    pub operands: Words<'a>,
}

#[derive(Clone, Copy, Default)]
pub struct Words<'a>(&'a [[u8; 4]]);

impl<'a> Code<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let count = Words(bytes.as_chunks().0).get(0) as usize;
        let (words, text) = bytes.split_at(count * 4);
        Self { words: words.as_chunks().0, text }
    }

    pub fn definitions(self) -> Words<'a> {
        self.node(Words(self.words).get(1)).operands
    }

    #[inline]
    pub fn node(self, node: u32) -> Node<'a> {
        let words = Words(&self.words[node as usize..]);
        let operands = Words(&words.0[3..][..words.get(2) as usize]);
        Node { op: words.get(0), offset: words.get(1), operands }
    }

    #[inline]
    pub fn text(self, operands: Words<'_>, index: usize) -> &'a [u8] {
        &self.text[operands.get(index) as usize..][..operands.get(index + 1) as usize]
    }
}

impl Words<'_> {
    #[inline]
    pub fn get(self, index: usize) -> u32 {
        u32::from_le_bytes(self.0[index])
    }

    pub fn wide(self, index: usize) -> u64 {
        u64::from(self.get(index)) | u64::from(self.get(index + 1)) << 32
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn skip(self, count: usize) -> Self {
        Self(&self.0[count..])
    }

    pub fn iter(self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|word| u32::from_le_bytes(*word))
    }
}
