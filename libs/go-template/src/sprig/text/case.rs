//! Changes of case. Names of live resources depend on their quirks.

use bulkhead_go::strings;

fn upper(c: char) -> char {
    strings::to_upper(c.encode_utf8(&mut [0; 4]).as_bytes()).chars().next().unwrap_or(c)
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn map_initials(text: &str, separates: fn(char) -> bool, change: fn(char) -> char) -> String {
    let before = [' '].into_iter().chain(text.chars());
    text.chars()
        .zip(before)
        .map(|(c, before)| if separates(before) { change(c) } else { c })
        .collect()
}

pub fn title(text: &str) -> String {
    map_initials(
        text,
        |c| c.is_whitespace() || c.is_ascii() && !c.is_alphanumeric() && c != '_',
        upper,
    )
}

pub fn untitle(text: &str) -> String {
    map_initials(text, char::is_whitespace, lower)
}

pub fn swap(text: &str) -> String {
    text.chars().map(|c| if c.is_uppercase() { lower(c) } else { upper(c) }).collect()
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

/// One connector before each word goes. Capitals that follow a word's own capital are lowered.
pub fn pascal(text: &str) -> String {
    let body = text.trim_start_matches(is_connector);
    let mut out = text[..text.len() - body.len()].to_owned();
    if body.is_empty() {
        out.extend(text.chars().next_back());
    }
    let mut starts_word = true;
    let mut in_capitals = false;
    for (at, c) in body.char_indices() {
        if is_connector(c) {
            out.push(c);
            starts_word = true;
        } else if std::mem::take(&mut starts_word) {
            if at > 0 {
                out.pop();
            }
            in_capitals = c.is_uppercase();
            out.push(upper(c));
        } else {
            in_capitals &= c.is_uppercase();
            out.push(if in_capitals { lower(c) } else { c });
        }
    }
    out
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Connector,
    Punctuation,
    Capital,
    Small,
    Number,
    Other,
}

fn kind(c: char) -> Kind {
    match c {
        _ if is_connector(c) => Kind::Connector,
        '$' | '+' | '<' | '=' | '>' | '^' | '`' | '|' | '~' => Kind::Other,
        '¡'
        | '§'
        | '«'
        | '¶'
        | '·'
        | '»'
        | '¿'
        | '\u{2010}'..='\u{2027}'
        | '\u{3001}'..='\u{3003}' => Kind::Punctuation,
        _ if c.is_ascii_punctuation() => Kind::Punctuation,
        _ if c.is_uppercase() => Kind::Capital,
        '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}' => {
            Kind::Other
        }
        _ if c.is_numeric() => Kind::Number,
        _ if c.is_alphabetic() => Kind::Small,
        _ => Kind::Other,
    }
}

/// Runs of one kind, where the last of some capitals joins the small letters after it.
fn words(chars: &[char]) -> Vec<(Kind, &[char])> {
    let mut words = Vec::new();
    let mut rest = chars;
    let run = |chars: &[char], of| chars.iter().take_while(|c| kind(**c) == of).count();
    while let Some(first) = rest.first().copied().map(kind) {
        let mut length = run(rest, first);
        if first == Kind::Punctuation {
            length =
                rest.iter().take_while(|c| kind(**c) == first || matches!(c, '-' | '_')).count();
        } else if first == Kind::Capital {
            match run(&rest[length..], Kind::Small) {
                0 => {}
                small if length == 1 => length += small,
                _ => length -= 1,
            }
        }
        words.push((first, &rest[..length]));
        rest = &rest[length..];
    }
    words
}

/// Small letters, with a mark between words. A number stays with the word before it, unless small
/// letters follow: then it begins a word, which runs on over small letters and numbers.
pub fn separated(text: &str, mark: char) -> String {
    let chars: Vec<_> = text.chars().collect();
    let words = words(&chars);
    let mut out = String::new();
    let mut before = Kind::Connector;
    let mut in_number = false;
    for (index, (own, word)) in words.iter().copied().enumerate() {
        let leads = words.get(index + 1).is_some_and(|(next, _)| *next == Kind::Small);
        let is_gap = |kind| matches!(kind, Kind::Connector | Kind::Punctuation);
        let runs_on = in_number && matches!(own, Kind::Small | Kind::Number);
        let joins = is_gap(own) || is_gap(before) || runs_on || own == Kind::Number && !leads;
        out.extend((!joins).then_some(mark));
        out.extend(word.iter().map(|c| if own == Kind::Connector { mark } else { lower(*c) }));
        in_number = runs_on || own == Kind::Number && (leads || is_gap(before));
        before = own;
    }
    out
}
