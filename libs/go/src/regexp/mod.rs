//! Go's `regexp`, in two steps, so that a guest can pay for the first once, in `prepare`.
//!
//! [`translate`] checks RE2 syntax and spells out every Unicode class and case fold. What is left
//! needs no tables, and [`compile`] hands it to an engine that starts quickly.

use std::fmt;

pub use regex_lite::Regex;

/// Go refuses a larger count in `x{n,m}`.
const MAX_REPEAT: u32 = 1000;

/// Bounds the recursion of both parsers.
const MAX_NESTING: u32 = 250;

const FLAGS: &str = "imsU";

/// Why a pattern cannot be used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid regular expression: {}", self.0)
    }
}

impl std::error::Error for Error {}

fn refuse<T>(cause: &str) -> Result<T, Error> {
    Err(Error(cause.to_owned()))
}

/// Turns a pattern in Go's syntax into one for [`compile`].
pub fn translate(pattern: &str) -> Result<String, Error> {
    let mut translator = Translator { rest: pattern, ..Translator::default() };
    translator.pattern()?;
    let mut parser = regex_syntax::ParserBuilder::new().nest_limit(MAX_NESTING).build();
    // Only the cause is shown: the pattern that these errors quote is not the user's.
    let parsed = parser.parse(&translator.out).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => Error(error.kind().to_string()),
        regex_syntax::Error::Translate(error) => Error(error.kind().to_string()),
        other => Error(other.to_string()),
    })?;
    // The parser drops what is repeated no times, which would renumber the groups after it.
    if parsed.properties().explicit_captures_len() != translator.groups {
        return refuse("a group is repeated zero times; remove it");
    }
    // The printer's spelling of a class that is empty, which the engine cannot read.
    let translated = parsed.to_string().replace("[a&&b]", r"(?:\b\B)");
    compile(&translated)?;
    Ok(translated)
}

/// As [`translate`], for a pattern that must match a whole text: `db|queue` does not match `db-replica`.
pub fn translate_whole(pattern: &str) -> Result<String, Error> {
    // First with no group, which would lend a partner to the parentheses of `a)|(b`.
    let anchored = translate(&format!("^{pattern}$"))?;
    if pattern.contains('|') { translate(&format!("^(?:{pattern})$")) } else { Ok(anchored) }
}

/// Whether a pattern is plainly a name, which matches only its own text and needs no engine.
pub fn is_plain(pattern: &str) -> bool {
    pattern.chars().all(|c| c.is_alphanumeric() || "-_/".contains(c))
}

/// Compiles what [`translate`] returned.
pub fn compile(translated: &str) -> Result<Regex, Error> {
    let built = regex_lite::RegexBuilder::new(translated).nest_limit(MAX_NESTING).build();
    built.map_err(|error| Error(error.to_string()))
}

/// The name and the number of each named group, since [`translate`] drops the names.
pub fn group_names(pattern: &str) -> Result<Vec<(&str, usize)>, Error> {
    let mut translator = Translator { rest: pattern, ..Translator::default() };
    translator.pattern().map(|()| translator.names)
}

/// Rewrites Go's syntax as that of `regex_syntax`.
#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    out: String,
    /// How many groups capture.
    groups: usize,
    names: Vec<(&'a str, usize)>,
}

impl Translator<'_> {
    fn pattern(&mut self) -> Result<(), Error> {
        let mut repeated = false;
        while !self.rest.is_empty() {
            let repeats = self.repetition()?;
            if repeats && repeated {
                return refuse("a repetition is repeated; put the first in a group");
            }
            repeated = repeats;
            if !repeats {
                self.atom()?;
            }
        }
        Ok(())
    }

    fn repetition(&mut self) -> Result<bool, Error> {
        if self.rest.starts_with(['*', '+', '?']) {
            self.copy(1);
        } else if let Some((length, largest)) = counted_repetition(self.rest) {
            if largest > MAX_REPEAT {
                return refuse("a repetition count is above 1000");
            }
            self.copy(length);
        } else {
            return Ok(false);
        }
        self.copy(usize::from(self.rest.starts_with('?')));
        Ok(true)
    }

    fn atom(&mut self) -> Result<(), Error> {
        if self.take(r"\Q") {
            let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            self.rest = rest;
            quoted.chars().for_each(|c| self.literal(c));
        } else if self.take("(?") {
            self.group()?;
        } else if self.take("[") {
            self.class()?;
        } else if self.rest.starts_with(['(', ')', '|', '.', '^', '$']) {
            self.groups += usize::from(self.rest.starts_with('('));
            self.copy(1);
        } else if let Some(anchor @ (r"\A" | r"\z" | r"\b" | r"\B")) = self.rest.get(..2) {
            self.out.extend(["(?-u:", anchor, ")"]);
            self.rest = &self.rest[2..];
        } else if !self.class_escape()? {
            let c = self.character()?;
            self.literal(c);
        }
        Ok(())
    }

    /// What follows `(?`. Names are dropped, and groups keep their numbers.
    fn group(&mut self) -> Result<(), Error> {
        if self.take("P<") || self.take("<") {
            let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
            match self.rest.split_once('>') {
                Some((name, rest)) if !name.is_empty() && name.chars().all(is_word) => {
                    self.names.push((name, self.groups + 1));
                    self.rest = rest;
                }
                _ => return refuse("a group's name is not a word, and RE2 has no look-behind"),
            }
            self.out.push('(');
            self.groups += 1;
            return Ok(());
        }
        let length = self.rest.bytes().take_while(|byte| b"imsU-".contains(byte)).count();
        if !self.rest[length..].starts_with([':', ')']) {
            return refuse("the flags are i, m, s and U, and RE2 has no look-ahead");
        }
        if self.take(")") {
            return Ok(());
        }
        // Go lets a flag repeat, and the last mention wins.
        let (flags, rest) = self.rest.split_at(length);
        let (set, cleared) = flags.split_once('-').unwrap_or((flags, ""));
        if flags.ends_with('-') || cleared.contains('-') {
            return refuse("flags have at most one -, and a flag follows it");
        }
        self.out.push_str("(?");
        self.out.extend(FLAGS.chars().filter(|c| set.contains(*c) && !cleared.contains(*c)));
        self.out.extend((!cleared.is_empty()).then_some('-'));
        self.out.extend(FLAGS.chars().filter(|c| cleared.contains(*c)));
        self.rest = rest;
        self.copy(1);
        Ok(())
    }

    /// What follows `[`.
    fn class(&mut self) -> Result<(), Error> {
        self.out.push('[');
        self.copy(usize::from(self.rest.starts_with('^')));
        loop {
            self.class_item()?;
            if self.rest.starts_with(']') {
                self.copy(1);
                return Ok(());
            }
        }
    }

    fn class_item(&mut self) -> Result<(), Error> {
        if let Some((name, _)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]"))
        {
            let bare = name.strip_prefix('^').unwrap_or(name);
            if regex_syntax::ast::ClassAsciiKind::from_name(bare).is_none() {
                return refuse("a class such as [:alpha:] has an unknown name");
            }
            self.copy(name.len() + "[::]".len());
        } else if !self.class_escape()? {
            let low = self.character()?;
            self.literal(low);
            if !self.rest.starts_with("-]") && self.take("-") {
                let high = self.character()?;
                self.out.push('-');
                self.literal(high);
            }
        }
        Ok(())
    }

    /// Reads `\d`, `\pL` and the like. Go's Perl classes are ASCII.
    fn class_escape(&mut self) -> Result<bool, Error> {
        let class = match self.rest.get(..2) {
            Some(r"\d") => "[0-9]",
            Some(r"\D") => "[^0-9]",
            Some(r"\s") => r"[\t\n\f\r ]",
            Some(r"\S") => r"[^\t\n\f\r ]",
            Some(r"\w") => "[0-9A-Za-z_]",
            Some(r"\W") => "[^0-9A-Za-z_]",
            Some(r"\p" | r"\P") => return self.unicode_class().map(|()| true),
            _ => return Ok(false),
        };
        self.out.push_str(class);
        self.rest = &self.rest[2..];
        Ok(true)
    }

    fn unicode_class(&mut self) -> Result<(), Error> {
        let (escape, rest) = self.rest.split_at(2);
        let braced = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let Some((name, rest)) = braced.or_else(|| rest.split_at_checked(1)) else {
            return refuse(r"\p needs the name of a Unicode class");
        };
        let negated = (escape == r"\P") != name.starts_with('^');
        let name = name.strip_prefix('^').unwrap_or(name);
        self.out.extend([if negated { r"\P{" } else { r"\p{" }, name, "}"]);
        self.rest = rest;
        Ok(())
    }

    /// One character, which may be escaped.
    fn character(&mut self) -> Result<char, Error> {
        if !self.take(r"\") {
            return self.next();
        }
        let octal = self.rest.bytes().take(3).take_while(|b| matches!(b, b'0'..=b'7')).count();
        if octal > 1 || self.rest.starts_with('0') {
            return self.code_point(self.rest.split_at_checked(octal), 8);
        }
        match self.next()? {
            'x' if self.take("{") => self.code_point(self.rest.split_once('}'), 16),
            'x' => self.code_point(self.rest.split_at_checked(2), 16),
            'a' => Ok('\u{7}'),
            'f' => Ok('\u{c}'),
            'n' => Ok('\n'),
            'r' => Ok('\r'),
            't' => Ok('\t'),
            'v' => Ok('\u{b}'),
            c if c.is_ascii() && !c.is_ascii_alphanumeric() => Ok(c),
            c => refuse(&format!("RE2 has no escape \\{c}")),
        }
    }

    fn code_point(&mut self, split: Option<(&str, &str)>, radix: u32) -> Result<char, Error> {
        let (digits, rest) = split.unwrap_or_default();
        self.rest = &self.rest[self.rest.len() - rest.len()..];
        let code = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
        code.and_then(char::from_u32).map_or_else(|| refuse("an escape names no character"), Ok)
    }

    fn next(&mut self) -> Result<char, Error> {
        let mut chars = self.rest.chars();
        let Some(c) = chars.next() else { return refuse("it ends inside a class or an escape") };
        self.rest = chars.as_str();
        Ok(c)
    }

    fn literal(&mut self, c: char) {
        self.out.extend(regex_syntax::is_meta_character(c).then_some('\\'));
        self.out.push(c);
    }

    fn take(&mut self, wanted: &str) -> bool {
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn copy(&mut self, length: usize) {
        let (copied, rest) = self.rest.split_at(length);
        self.out.push_str(copied);
        self.rest = rest;
    }
}

/// The length and the largest count of a leading `{n}`, `{n,}` or `{n,m}`. Go takes any other `{`
/// for itself.
fn counted_repetition(text: &str) -> Option<(usize, u32)> {
    let inside = text.strip_prefix('{')?;
    let length = inside.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b',').count();
    let counts = inside[length..].starts_with('}').then(|| &inside[..length])?;
    let count = |digits: &str| {
        let padded = digits.len() > 1 && digits.starts_with('0');
        (!digits.is_empty() && !digits.contains(',') && !padded)
            .then(|| digits.parse().unwrap_or(u32::MAX))
    };
    let largest = match counts.split_once(',').unwrap_or((counts, "")) {
        (least, "") => count(least)?,
        (least, most) => count(least)?.max(count(most)?),
    };
    Some((length + "{}".len(), largest))
}

#[cfg(test)]
mod tests;
