//! Finds the mistakes in every rule, and the names that no resource has.

use std::collections::BTreeSet;

use bulkhead_cel::Arena;
use bulkhead_sdk::{Check, Error, Name, Result};
use bulkhead_strict::unknown_value;

use crate::input::{Input, Rule};
use crate::plan_rule;
use crate::sequence::{Entry, Pattern};

const USAGE_VERSIONS: [&str; 2] = ["v1", "v2"];

/// Checks a sequencer `Input`.
pub fn check(check: &mut Check) -> Result<()> {
    let input = check.input::<Input>()?;
    check.provides_nothing();
    let makes_usages = input.enable_deletion_sequencing == Some(true);
    check.makes_only(makes_usages.then(|| Name::like(["", "-usage"])));
    if let Some(version) = input.usage_version.as_deref()
        && !USAGE_VERSIONS.contains(&version)
    {
        check
            .warn(Error::new(unknown_value("value", version, &USAGE_VERSIONS)).at("/usageVersion"));
    }
    let arena = Arena::default();
    for (rule, at) in input.rules() {
        if let Err(error) = plan_rule(&arena, &input, rule, &at) {
            check.error(error);
        }
        if rule.delete_only == Some(true) && !makes_usages {
            let message = "the rule does nothing; set enableDeletionSequencing";
            check.warn(Error::new(message).at("/deleteOnly").at(&at));
        }
        check_sequence(check, rule, input.orders_deletion(rule), &at);
    }
    Ok(())
}

fn check_sequence(check: &mut Check, rule: &Rule, orders_deletion: bool, at: &str) {
    let is_always_read = orders_deletion && rule.sequence().count() > 1;
    let mut seen = BTreeSet::new();
    for (index, text) in rule.sequence().enumerate() {
        let blame = |message: String| Error::new(message).at(&format!("{at}/sequence/{index}"));
        if !seen.insert(text) {
            check.warn(blame(format!("{text:?} cannot come after itself; write it once")));
            continue;
        }
        match Entry::new(text).pattern {
            Pattern::Plain => {
                check.expects(text, blame(format!("no earlier step can make {text:?}")))
            }
            Pattern::Start | Pattern::Translated(_) => {}
            Pattern::Invalid(cause) if is_always_read => check.error(blame(cause)),
            Pattern::Invalid(cause) => check.warn(blame(cause)),
        }
    }
}
