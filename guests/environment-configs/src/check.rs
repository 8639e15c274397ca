//! Finds the words and the paths that `prepare` lets through, as the original does.

use bulkhead_sdk::{Check, Error, Name, Result, Value};

use crate::input::{Input, advice};
use crate::path::Path;
use crate::plan::{self, Choice, Plan, Source};

/// Checks the input.
pub fn check(check: &mut Check) -> Result<()> {
    let plan = check.input::<Input>()?.into_plan()?;
    check.makes_only(plan.record_name.iter().map(Name::exactly));
    let input: Value = check.input()?;
    policies(check, &input);
    for source in &plan.sources {
        mistakes(check, source, &plan);
    }
    Ok(())
}

/// Warns of each policy that is none of the valid words.
fn policies(check: &mut Check, input: &Value) {
    const POLICIES: [&str; 2] = ["Required", "Optional"];
    let count = |at: &str| input.pointer(at).and_then(Value::as_array).map_or(0, Vec::len);
    let mut policy = |at: &str| {
        let word = input.pointer(at).and_then(Value::as_str).unwrap_or_default();
        if !word.is_empty() && !POLICIES.contains(&word) {
            let advice = advice(word, &POLICIES);
            let message = format!("{word:?} is unknown, so it counts as Required; {advice}");
            check.warn(Error::new(message).at(at));
        }
    };
    policy("/spec/policy/resolution");
    for source in (0..count("/spec/environmentConfigs")).map(plan::source_pointer) {
        let labels = format!("{source}/selector/matchLabels");
        for index in 0..count(&labels) {
            policy(&format!("{labels}/{index}/fromFieldPathPolicy"));
        }
    }
}

fn mistakes(check: &mut Check, source: &Source, plan: &Plan) {
    let mut report = |is_certain: bool, mut error: Error, below: &str| {
        if !is_certain {
            error.set_message(format!("this cannot be used: {}", error.message()));
        }
        let error = source.blame()(error.at(below));
        if is_certain { check.error(error) } else { check.warn(error) }
    };
    if !source.to_field_path.is_empty()
        && let Err(error) = Path::parse(&source.to_field_path).and_then(|path| path.wrap("null"))
    {
        // With the config or without it, such a run fails.
        let is_certain = !plan.optional && matches!(source.choice, Choice::Named { .. });
        report(is_certain, error, "/toFieldPath");
    }
    if let Choice::Labelled(selector) = &source.choice
        && selector.matchers.is_empty()
    {
        report(false, Error::new("with no matchLabels, it selects nothing"), "/selector");
    }
}

#[test]
fn mistakes_that_wait_for_a_run_are_found() {
    let label = bulkhead_sdk::json!({"valueFromFieldPath": "a", "fromFieldPathPolicy": "optional"});
    let input = bulkhead_sdk::json!({"spec": {"environmentConfigs": [
        {"ref": {"name": "a"}, "toFieldPath": "a["},
        {"type": "Selector", "selector": {"matchLabels": [label]}},
        {"type": "Selector", "selector": {}},
    ]}});
    let fixture = bulkhead_sdk::testing::Fixture::new().prepare(crate::prepare);
    let errors = ["input.spec.environmentConfigs[0].toFieldPath"];
    let warnings = [
        "input.spec.environmentConfigs[1].selector.matchLabels[0].fromFieldPathPolicy",
        "input.spec.environmentConfigs[2].selector: this cannot be used",
    ];
    fixture.input(input).check(check).assert_finds(&errors, &warnings);
}

#[test]
fn an_unknown_type_is_an_error() {
    let input = bulkhead_sdk::json!({"spec": {"environmentConfigs": [{"type": "Referense"}]}});
    let fixture = bulkhead_sdk::testing::Fixture::new().prepare(crate::prepare);
    fixture.input(input).check(check).assert_finds(&["input.spec.environmentConfigs[0].type"], &[]);
}
