//! A regular expression that knows what a search costs.

use regex_lite::{Regex, RegexBuilder};

/// Bounds on the compiled size, tried in turn. The last fits `[a-z0-9]{1,253}` many times over.
const SIZES: [usize; 5] = [1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18];

#[derive(Debug)]
pub struct Pattern {
    regex: Regex,
    size: usize,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self, regex_lite::Error> {
        let build =
            |size| Ok(Self { regex: RegexBuilder::new(text).size_limit(size).build()?, size });
        SIZES[1..].iter().fold(build(SIZES[0]), |built, size| built.or_else(|_| build(*size)))
    }

    /// A search takes time by the text's length times the expression's size, at worst.
    pub fn steps(&self, text: &str) -> usize {
        (text.len() + 1).saturating_mul(self.size / SIZES[0])
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }
}
