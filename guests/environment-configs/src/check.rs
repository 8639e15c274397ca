//! Finds the words and the paths that `prepare` lets through, as the original does.

use bulkhead_sdk::{Check, Error, Name, Result, Value, nearest};

use crate::input::Input;
use crate::path::Path;
use crate::plan::{self, Choice, LabelValue, Mode, Plan, Source};

/// Checks the input.
pub fn check(check: &mut Check) -> Result<()> {
    let plan = check.input::<Input>()?.into_plan()?;
    check.makes_only(plan.record_name.iter().map(Name::exactly));
    let input: Value = check.input()?;
    words(check, &input);
    for source in &plan.sources {
        mistakes(check, source, &plan);
    }
    if plan.default_data.is_some() && plan.sources.is_empty() {
        let message = "this is not applied, because the step asks for no EnvironmentConfig; add a \
                       Reference to spec.environmentConfigs, under policy.resolution: Optional";
        check.warn(Error::new(message).at("/spec/defaultData"));
    }
    Ok(())
}

/// Warns of each choice that is none of its valid words.
fn words(check: &mut Check, input: &Value) {
    const POLICIES: [&str; 2] = ["Required", "Optional"];
    let count = |at: &str| input.pointer(at).and_then(Value::as_array).map_or(0, Vec::len);
    let mut choice = |at: String, valid: [&str; 2], effect: &str| {
        let word = input.pointer(&at).and_then(Value::as_str).unwrap_or_default();
        if !word.is_empty() && !valid.contains(&word) {
            let advice = match nearest(word, valid) {
                Some(likely) => format!("did you mean {likely:?}?"),
                None => format!("use {}", valid.join(" or ")),
            };
            check.warn(Error::new(format!("{word:?} is unknown, so {effect}; {advice}")).at(&at));
        }
    };
    choice("/spec/policy/resolution".into(), POLICIES, "it counts as Required");
    for source in (0..count("/spec/environmentConfigs")).map(plan::source_pointer) {
        choice(format!("{source}/type"), ["Reference", "Selector"], "the entry is ignored");
        let labels = format!("{source}/selector/matchLabels");
        for index in 0..count(&labels) {
            let types = ["FromCompositeFieldPath", "Value"];
            choice(format!("{labels}/{index}/type"), types, "the label is ignored");
            let policy = format!("{labels}/{index}/fromFieldPathPolicy");
            choice(policy, POLICIES, "it counts as Required");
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
        let is_certain = !plan.optional && matches!(source.choice, Choice::Named(_));
        report(is_certain, error, "/toFieldPath");
    }
    let Choice::Labelled(selector) = &source.choice else { return };
    // A selector that is left with no labels asks for nothing.
    let mut always_asks = false;
    for matcher in &selector.matchers {
        let LabelValue::FromComposite { path, optional } = &matcher.value else {
            always_asks = true;
            continue;
        };
        always_asks |= !optional;
        if let Err(error) = Path::parse(path) {
            let below = format!("/selector/matchLabels/{}/valueFromFieldPath", matcher.index);
            report(!optional, error, &below);
        }
    }
    if selector.matchers.is_empty() {
        report(false, Error::new("with no matchLabels, it selects nothing"), "/selector");
    }
    match &selector.mode {
        Mode::Unknown(mode) => {
            let message = format!("unknown value {mode:?}; use one of: Single, Multiple");
            report(always_asks, Error::new(message), "/selector/mode");
        }
        Mode::Multiple { sort_by, .. } => {
            if let Err(error) = Path::parse(sort_by) {
                report(false, error, "/selector/sortByFieldPath");
            }
        }
        Mode::Single => {}
    }
}

#[test]
fn mistakes_that_wait_for_a_run_are_found() {
    let optional = |path| bulkhead_sdk::json!({"key": "a", "valueFromFieldPath": path, "fromFieldPathPolicy": "Optional"});
    let input = bulkhead_sdk::json!({"spec": {"environmentConfigs": [
        {"type": "Referense"},
        {"ref": {"name": "a"}, "toFieldPath": "a["},
        {"type": "Selector", "selector": {"mode": "All", "matchLabels": [optional("b[")]}},
        {"type": "Selector", "selector": {"mode": "All", "matchLabels": [{"type": "Value", "value": "a"}]}},
        {"type": "Selector", "selector": {"matchLabels": [optional("spec.a")]}},
    ]}});
    let fixture = bulkhead_sdk::testing::Fixture::new().prepare(crate::prepare);
    let errors = [
        "input.spec.environmentConfigs[1].toFieldPath",
        "input.spec.environmentConfigs[3].selector.mode",
    ];
    let warnings = [
        r#"input.spec.environmentConfigs[0].type: "Referense" is unknown, so the entry is ignored; did"#,
        "input.spec.environmentConfigs[2].selector.matchLabels[0].valueFromFieldPath",
        "input.spec.environmentConfigs[2].selector.mode",
    ];
    fixture.input(input).check(check).assert_finds(&errors, &warnings);
}
