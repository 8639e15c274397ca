//! Upper and lower case.

fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

pub(super) fn capitalize(text: &str) -> String {
    let mut rest = text.chars();
    let first = rest.next().into_iter().flat_map(char::to_uppercase);
    first.chain(rest.as_str().to_lowercase().chars()).collect()
}

pub(super) fn title(text: &str) -> String {
    let (mut titled, mut in_word) = (String::with_capacity(text.len()), false);
    for c in text.chars() {
        match in_word {
            true => titled.extend(c.to_lowercase()),
            false => titled.extend(c.to_uppercase()),
        }
        in_word = is_cased(c);
    }
    titled
}

/// Whether there are letters, and all have this case.
pub(super) fn is_all(text: &str, has_case: fn(char) -> bool) -> bool {
    text.contains(is_cased) && text.chars().filter(|c| is_cased(*c)).all(has_case)
}

pub(super) fn is_title(text: &str) -> bool {
    let mut words = text.split(|c| !is_cased(c));
    text.contains(is_cased)
        && words.all(|word| word.char_indices().all(|(at, c)| c.is_uppercase() == (at == 0)))
}
