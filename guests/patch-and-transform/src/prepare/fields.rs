//! Reads the input's optional fields, with errors that point at them.

use bulkhead_sdk::{Error, Result, nearest};

use crate::Arena;
use crate::input::List;
use crate::plan::Deferred;

/// A field that must be set.
pub fn required<'a, T>(field: &'a Option<T>, name: &str) -> Result<&'a T> {
    field.as_ref().ok_or_else(|| missing(name))
}

/// A string that must be set and not empty.
pub fn non_empty<'a>(field: &'a Option<String>, name: &str) -> Result<&'a str> {
    Some(text(field)).filter(|text| !text.is_empty()).ok_or_else(|| missing(name))
}

/// A string that is empty if it is not set.
pub fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}

pub fn missing(name: &str) -> Error {
    Error::new(format!("{name} is required"))
}

/// Converts each item of the list in the field `name`.
pub fn each<'a, T: Default, U>(
    field: &'a List<T>,
    name: &str,
    mut convert: impl FnMut(&'a T) -> Result<U>,
) -> Result<Vec<U>> {
    let at = |index| move |error: Error| error.at(&format!("/{name}/{index}"));
    field.0.iter().enumerate().map(|(index, item)| convert(item).map_err(at(index))).collect()
}

/// Converts the object in the field `name`, which must be set.
pub fn inside<'a, T, U>(
    field: &'a Option<T>,
    name: &str,
    convert: impl FnOnce(&'a T) -> Result<U>,
) -> Result<U> {
    convert(required(field, name)?).map_err(|error| error.at(&format!("/{name}")))
}

/// What the word in the field `name` stands for.
pub fn choose<T: Copy>(word: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|choice| choice.0 == word);
    found
        .map(|choice| choice.1)
        .ok_or_else(|| unknown(word, name, &Vec::from_iter(choices.iter().map(|choice| choice.0))))
}

/// The error for a word that is none of the valid ones.
pub fn unknown(word: &str, name: &str, valid: &[&str]) -> Error {
    let all = valid.join(", ");
    Error::new(match nearest(word, valid.iter().copied()) {
        _ if word.is_empty() => format!("{name} is required; use one of: {all}"),
        Some(likely) => format!("unknown {name} {word:?}; did you mean {likely:?}?"),
        None => format!("unknown {name} {word:?}; use one of: {all}"),
    })
}

/// Keeps a mistake for the runs that reach it.
pub fn defer<T>(checked: Result<T>, arena: &Arena) -> Deferred<'_, T> {
    checked.map_err(|error| arena.alloc(error.message().to_owned()).as_str())
}
