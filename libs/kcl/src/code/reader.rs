//! Reads records where they lie.

use crate::source;

use crate::code::flat::{MAX_WORDS, Word};
use crate::code::nodes::{Header, Line, Program};
use crate::code::{Flat, List, Place, Ref, Text};

/// Compiled code.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    words: &'a [Word],
    strings: &'a str,
    excerpts: &'a [u8],
}

impl<'a> Code<'a> {
    /// Opens what [`Writer::finish`](crate::code::Writer::finish) gave. Other bytes may cause a panic.
    pub fn open(bytes: &'a [u8]) -> Self {
        let header = Header::read(bytes.as_chunks().0, &mut 0);
        let (words, rest) = bytes.split_at(header.words as usize * size_of::<Word>());
        let (strings, excerpts) = rest.split_at(header.strings as usize);
        let strings = str::from_utf8(strings).expect("the writer was given text");
        Self { words: words.as_chunks().0, strings, excerpts }
    }

    /// The root of the code.
    pub fn program(&self) -> Program {
        self.get(self.header().program)
    }

    /// A record.
    #[inline(always)]
    pub fn get<T: Flat>(&self, at: Ref<T>) -> T {
        read(self.words, at)
    }

    /// One record of a list.
    #[inline(always)]
    pub fn nth<T: Flat>(&self, list: List<T>, index: u32) -> T {
        self.get(list.at(index as usize))
    }

    /// All the records of a list.
    #[inline(always)]
    pub fn each<T: Flat>(
        &self,
        list: List<T>,
    ) -> impl ExactSizeIterator<Item = T> + Clone + use<'a, T> {
        let words = self.words;
        (0..list.len()).map(move |index| read(words, list.at(index)))
    }

    /// A string.
    #[inline(always)]
    pub fn text(&self, text: Text) -> &'a str {
        &self.strings[text.start as usize..text.end as usize]
    }

    /// Whether this very text is one of the code's strings.
    pub fn has_text(&self, text: &str) -> bool {
        self.strings.as_bytes().as_ptr_range().contains(&text.as_ptr())
    }

    /// The file that a place is in.
    pub fn file(&self, place: Place) -> &'a str {
        self.text(self.line(place).file)
    }

    /// A place, for a report.
    pub fn place(&self, place: Place) -> source::Place {
        let Line { start, file, number } = self.line(place);
        let line = self.excerpts[start as usize..].split(|&byte| byte == b'\n').next();
        let text = &String::from_utf8_lossy(line.unwrap_or_default());
        source::Location { file: self.text(file), line: number, text, offset: place - start }.into()
    }

    fn header(&self) -> Header {
        self.get(Ref::new(0))
    }

    fn line(&self, place: Place) -> Line {
        let before = self.each(self.header().lines).take_while(|line| line.start <= place);
        before.last().expect("the writer kept the line of every place")
    }
}

/// Taking as many words as the record can have leaves one check of bounds, and not one for each.
#[inline(always)]
fn read<T: Flat>(words: &[Word], at: Ref<T>) -> T {
    const { assert!(T::WORDS <= MAX_WORDS) };
    T::read(&words[at.0 as usize..][..T::WORDS as usize], &mut 0)
}
