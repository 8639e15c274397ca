//! Upper and lower case.

/// Letters that stand for two, in the form that begins a word. The capital and the small form are
/// the code points on either side.
const DIGRAPHS: [char; 4] = ['ǅ', 'ǈ', 'ǋ', 'ǲ'];

fn is_letter_of_word(c: char) -> bool {
    is_cased(c) || DIGRAPHS.contains(&c)
}

/// `ß` becomes `Ss`, and not `SS`.
fn push_initial(c: char, out: &mut String) {
    if let Some(digraph) =
        DIGRAPHS.iter().find(|digraph| u32::from(**digraph).abs_diff(c.into()) <= 1)
    {
        return out.push(*digraph);
    }
    let mut capitals = c.to_uppercase();
    out.extend(capitals.next());
    out.extend(capitals.flat_map(char::to_lowercase));
}

fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

pub(super) fn capitalize(text: &str) -> String {
    let mut rest = text.chars();
    let first = rest.next().into_iter().flat_map(char::to_uppercase);
    first.chain(rest.as_str().to_lowercase().chars()).collect()
}

pub(super) fn title(text: &str) -> String {
    let mut titled = String::with_capacity(text.len());
    let mut in_word = false;
    for c in text.chars() {
        if in_word {
            titled.extend(c.to_lowercase())
        } else {
            push_initial(c, &mut titled)
        }
        in_word = is_letter_of_word(c);
    }
    titled
}

/// Whether there are letters, and all have this case.
pub(super) fn is_all(text: &str, has_case: fn(char) -> bool) -> bool {
    text.contains(is_cased) && text.chars().filter(|c| is_cased(*c)).all(has_case)
}

pub(super) fn is_title(text: &str) -> bool {
    let mut words = text.split(|c| !is_letter_of_word(c));
    text.contains(is_letter_of_word)
        && words.all(|word| word.char_indices().all(|(at, c)| c.is_lowercase() == (at > 0)))
}
