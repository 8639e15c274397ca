//! The names of a request's composed resources.

use std::collections::BTreeSet;

use bulkhead_sdk::Step;

pub struct State<'a> {
    pub step: &'a Step,
    pub observed: BTreeSet<&'a str>,
    /// As earlier steps left them.
    pub given: BTreeSet<&'a str>,
    /// Those of `given` that a rule has held back so far.
    pub withheld: BTreeSet<&'a str>,
}

impl State<'_> {
    pub fn is_desired(&self, name: &str) -> bool {
        self.given.contains(name) && !self.withheld.contains(name)
    }
}
