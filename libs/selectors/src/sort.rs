//! Puts a selector's matches in the order of `sortByFieldPath`.

use std::cmp::Ordering;

use bulkhead_input::Path;
use bulkhead_sdk::{Document, Result, Value, bail};

/// The matches in order.
#[derive(Debug)]
pub struct Sorted {
    /// Those with equal values are in the order in which they came.
    pub objects: Vec<Document>,
    /// Whether they came out of order and some tie, so that a sort that is not stable may differ.
    pub has_moved_ties: bool,
}

/// A selector's `sortByFieldPath`, or its default.
pub fn sort_path(written: Option<String>) -> String {
    written.filter(|path| !path.is_empty()).unwrap_or_else(|| "metadata.name".to_owned())
}

/// Sorts by a field. An object that lacks it sorts as `""` or as 0.
pub fn sort(objects: Vec<Document>, sort_by: &str) -> Result<Sorted> {
    let path = Path::parse(sort_by)?;
    let keys = objects.iter().map(|object| path.read(object)).collect::<Result<Vec<_>>>()?;
    let present = || keys.iter().flatten();
    if keys.len() > 1 && !present().all(Value::is_string) && !present().all(Value::is_number) {
        bail!("cannot sort by {sort_by}: its values must be all strings or all numbers");
    }
    let mut keyed: Vec<_> =
        keys.iter().map(|key| SortKey::new(key.as_ref())).zip(objects).collect();
    let mut has_moved_ties = false;
    if !keyed.is_sorted_by(|a, b| a.0 <= b.0) {
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        has_moved_ties = keyed.windows(2).any(|pair| pair[0].0 == pair[1].0);
    }
    let objects = keyed.into_iter().map(|(_, object)| object).collect();
    Ok(Sorted { objects, has_moved_ties })
}

/// Among one selector's matches, only one of the two fields varies.
#[derive(PartialEq, PartialOrd)]
struct SortKey<'a>(&'a str, f64);

impl<'a> SortKey<'a> {
    fn new(value: Option<&'a Value>) -> Self {
        let text = value.and_then(Value::as_str).unwrap_or_default();
        Self(text, value.and_then(Value::as_f64).unwrap_or_default())
    }
}
