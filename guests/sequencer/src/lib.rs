//! Orders the creation and deletion of composed resources, as function-sequencer does.

mod check;
mod creation;
mod deletion;
mod input;
mod sequence;
mod state;
mod usage;

use std::collections::BTreeSet;

use bulkhead_cel::{Arena, Evaluator, Program, Scope, compile_dynamic};
use bulkhead_runtime as _;
use bulkhead_sdk::{Composite, Preparation, Readiness, Result, Step};
use serde::{Deserialize, Serialize};

pub use crate::check::check;
use crate::deletion::Usages;
use crate::input::Input;
use crate::sequence::{Entry, Sequence};
use crate::state::State;

bulkhead_sdk::export!(run, prepare: prepare, check: check);

/// What a run needs of the input.
#[derive(Serialize, Deserialize)]
struct Plan<'a> {
    ttl: Option<i64>,
    resets_readiness: bool,
    usage: usage::Options,
    #[serde(borrow)]
    rules: Vec<Rule<'a>>,
}

/// A rule as `prepare` leaves it.
#[derive(Serialize, Deserialize)]
struct Rule<'a> {
    /// Its JSON Pointer.
    at: String,
    entries: Vec<Entry>,
    #[serde(borrow)]
    condition: Option<Program<'a>>,
    orders_creation: bool,
    orders_deletion: bool,
}

/// Checks the input, and compiles its patterns and conditions.
pub fn prepare(preparation: &Preparation) -> Result<Vec<u8>> {
    let arena = Arena::default();
    let input = preparation.input::<Input>()?;
    let rules = input.rules().map(|(rule, at)| plan_rule(&arena, &input, rule, &at));
    let plan = Plan {
        ttl: input.ttl()?,
        resets_readiness: input.reset_composite_readiness == Some(true),
        usage: usage::Options {
            is_v1: input.usage_version.as_deref() == Some("v1"),
            replay_deletion: input.replay_deletion == Some(true),
        },
        rules: rules.collect::<Result<_>>()?,
    };
    Ok(postcard::to_stdvec(&plan)?)
}

fn plan_rule<'a>(
    arena: &'a Arena,
    input: &Input,
    rule: &input::Rule,
    at: &str,
) -> Result<Rule<'a>> {
    rule.check_mode().map_err(|error| error.at(at))?;
    let condition = rule.condition().map(|source| compile_dynamic(arena, source, Scope::Request));
    Ok(Rule {
        at: at.to_owned(),
        entries: rule.sequence().map(Entry::new).collect(),
        condition: condition.transpose().map_err(|error| error.at("/condition").at(at))?,
        orders_creation: rule.delete_only != Some(true),
        orders_deletion: input.orders_deletion(rule),
    })
}

/// Holds back what must wait, and composes the Usages that order deletion.
pub fn run(step: &Step) -> Result<()> {
    let prepared = step.prepared();
    let plan: Plan = postcard::from_bytes(&prepared)?;
    if let Some(ttl) = plan.ttl {
        step.set_ttl_nanoseconds(ttl);
    }
    let conditions_met = evaluate_conditions(step, &plan.rules)?;

    let observed = step.observed_names();
    let given = step.desired_names();
    let mut state = State {
        step,
        observed: observed.iter().map(String::as_str).collect(),
        given: given.iter().map(String::as_str).collect(),
        withheld: BTreeSet::new(),
    };
    let names = Vec::from_iter(state.observed.union(&state.given).copied());
    let mut usages = Usages::default();
    for (rule, is_met) in plan.rules.iter().zip(conditions_met) {
        let sequence = Sequence::new(&rule.entries, &names);
        // Whatever the condition: what exists must still go in order.
        if rule.orders_deletion {
            usages.plan(&sequence, &state, plan.usage).map_err(|error| error.at(&rule.at))?;
        }
        if !is_met {
            let texts = Vec::from_iter(rule.entries.iter().map(|entry| &entry.text));
            creation::tell(step, format!("{texts:?} delays nothing, as its condition is false"));
        } else if rule.orders_creation {
            creation::withhold(&sequence, &mut state).map_err(|error| error.at(&rule.at))?;
        }
    }
    if plan.resets_readiness && !state.withheld.is_empty() {
        step.desired(Composite).set_readiness(Readiness::NotReady);
    }
    // As the original does, which writes every resource anew.
    for name in state.given.difference(&state.withheld) {
        let desired = step.desired(*name);
        if desired.body().is_none() {
            desired.set_body_json("{}");
        }
    }
    usages.compose(step)
}

/// All at once, so that each sees the desired state before anything is held back.
fn evaluate_conditions(step: &Step, rules: &[Rule]) -> Result<Vec<bool>> {
    let arena = Arena::default();
    let mut evaluator = Evaluator::new(&arena, step);
    let is_met = rules.iter().map(|rule| {
        let Some(condition) = rule.condition else { return Ok(true) };
        evaluator.on_request(condition).map_err(|error| error.at("/condition").at(&rule.at))
    });
    is_met.collect()
}
