//! Lays records out.

use crate::source::{Location, SourceMap, Span};
use rustc_hash::FxHashMap;

use crate::code::flat::MAX_WORDS;
use crate::code::nodes::{Header, Line, Program};
use crate::code::{Flat, List, Place, Ref, Text};

/// Code that is being written.
pub struct Writer<'a> {
    sources: &'a SourceMap<'a>,
    words: Vec<u32>,
    strings: String,
    interned: FxHashMap<&'a str, Text>,
    excerpts: String,
    lines: Vec<Line>,
    /// From a line's offset in the sources to its offset in `excerpts`.
    kept: FxHashMap<u32, Place>,
}

impl<'a> Writer<'a> {
    /// Starts the code for a program with these sources.
    pub fn new(sources: &'a SourceMap<'a>) -> Self {
        Self {
            sources,
            words: vec![0; Header::WORDS as usize],
            strings: String::new(),
            interned: FxHashMap::default(),
            excerpts: String::new(),
            lines: Vec::new(),
            kept: FxHashMap::default(),
        }
    }

    /// Adds a record.
    pub fn add<T: Flat>(&mut self, record: T) -> Ref<T> {
        let at = Ref::new(self.words.len() as u32);
        record.write(&mut self.words);
        at
    }

    /// Adds records side by side.
    pub fn list<T: Flat>(&mut self, records: &[T]) -> List<T> {
        let list = List { first: Ref::new(self.words.len() as u32), len: records.len() as u32 };
        for (index, record) in records.iter().enumerate() {
            record.write(&mut self.words);
            self.words.resize(list.at(index + 1).0 as usize, 0);
        }
        list
    }

    /// Overwrites a record with one that is no longer.
    pub fn replace<T: Flat>(&mut self, at: Ref<T>, record: T) {
        let end = self.words.len();
        record.write(&mut self.words);
        self.words.copy_within(end.., at.0 as usize);
        self.words.truncate(end);
    }

    /// Interns a string.
    pub fn text(&mut self, text: &'a str) -> Text {
        *self.interned.entry(text).or_insert_with(|| {
            let start = self.strings.len() as u32;
            self.strings.push_str(text);
            Text { start, end: self.strings.len() as u32 }
        })
    }

    /// Keeps the line where a span starts, for errors.
    pub fn place(&mut self, span: Span) -> Place {
        let Location { file, line, text, offset } = self.sources.locate(span);
        if let Some(start) = self.kept.get(&(span.start - offset)) {
            return start + offset;
        }
        let start = self.excerpts.len() as u32;
        let file = self.text(file);
        self.excerpts.extend([text, "\n"]);
        self.lines.push(Line { start, file, number: line });
        self.kept.insert(span.start - offset, start);
        start + offset
    }

    /// The bytes for [`Code::open`](crate::code::Code::open).
    pub fn finish(mut self, program: Program) -> Vec<u8> {
        let program = self.add(program);
        let lines = std::mem::take(&mut self.lines);
        let lines = self.list(&lines);
        self.words.extend([0; MAX_WORDS as usize]);
        let words = self.words.len() as u32;
        let strings = self.strings.len() as u32;
        self.replace(Ref::new(0), Header { words, strings, program, lines });

        let mut bytes: Vec<u8> = self.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        bytes.extend_from_slice(self.strings.as_bytes());
        bytes.extend_from_slice(self.excerpts.as_bytes());
        bytes
    }
}
