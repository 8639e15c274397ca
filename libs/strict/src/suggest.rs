//! Finds the name that was likely meant.

/// Below this Jaro-Winkler similarity, a suggestion misleads more than it helps.
const MIN_SIMILARITY: f64 = 0.75;

/// A text this close to a valid word is a typo, and no secret.
const MAX_TYPO_EDITS: usize = 2;

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Names are short; the cut keeps a huge one from costing quadratic time.
    let fold = |text: &str| text.chars().take(256).collect::<String>().to_lowercase();
    let name = fold(name);
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&name, &fold(candidate)), candidate))
        .filter(|(similarity, _)| *similarity >= MIN_SIMILARITY)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The candidate that is the fewest edits from `name`, and at most `max_edits`. Case does not count.
///
/// Use it where [`nearest`] is too ready with an answer: among hundreds of candidates, or where a
/// near name is itself the sign of a mistake.
pub fn nearest_within<'a>(
    name: &str,
    max_edits: usize,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let folded = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= max_edits)
        .map(|candidate| (strsim::osa_distance(&folded, &candidate.to_lowercase()), candidate))
        .filter(|(edits, _)| *edits <= max_edits)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Says that a field, a value or the like is unknown, with the nearest valid name or else all of them.
pub fn unknown(what: &str, name: &str, valid: &[&str]) -> String {
    match nearest(name, valid.iter().copied()) {
        Some(likely) => format!("unknown {what} {name:?}; did you mean {likely:?}?"),
        None => format!("unknown {what} {name:?}; use one of: {}", valid.join(", ")),
    }
}

/// As [`unknown`], for a text that may be a secret. It is quoted only if it is nearly a valid one.
pub fn unknown_value(what: &str, text: &str, valid: &[&str]) -> String {
    if nearest_within(text, MAX_TYPO_EDITS, valid.iter().copied()).is_some() {
        return unknown(what, text, valid);
    }
    format!("unknown {what}; use one of: {}", valid.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_swap_is_one_edit_and_case_is_none() {
        assert_eq!(nearest_within("AEG", 1, ["name", "age"]), Some("age"));
        assert_eq!(nearest_within("zons", 2, ["zone2", "zones"]), Some("zones"));
        assert_eq!(nearest_within("Composition", 2, ["CompositionRevision"]), None);
    }
}
