//! Holds back each resource that does not exist yet, until those before it are ready.

use bulkhead_sdk::{Readiness, Result, Severity, Step, StepResult, Target};

use crate::sequence::Sequence;
use crate::state::State;

pub fn withhold<'a>(sequence: &Sequence<'a>, state: &mut State<'a>) -> Result<()> {
    for (index, entry) in sequence.entries.iter().enumerate().skip(1) {
        if state.observed.contains(entry.text.as_str()) {
            continue;
        }
        for earlier in 0..index {
            let obstacle = obstacle(sequence, earlier, index, state)?;
            let members = sequence.members(index)?;
            let Some(obstacle) = obstacle else { continue };
            let awaited = &sequence.entries[earlier].text;
            tell(state.step, format!("{:?} waits for {awaited:?}: {obstacle}", entry.text));
            for name in members {
                // Crossplane would delete one that exists.
                if state.is_desired(name) && !state.observed.contains(name) {
                    state.step.desired(name).remove();
                    state.withheld.insert(name);
                }
            }
            break;
        }
    }
    Ok(())
}

/// Why the entry `later` must wait for the entry `earlier`, if it must.
fn obstacle(
    sequence: &Sequence,
    earlier: usize,
    later: usize,
    state: &State,
) -> Result<Option<String>> {
    if !sequence.matched(earlier)?.iter().any(|name| state.is_desired(name)) {
        return Ok(Some("no such resource is desired yet".to_owned()));
    }
    let mut awaited = sequence.predecessors(earlier, later)?;
    awaited.retain(|name| state.is_desired(name));
    let is_ready = |name: &&&str| state.step.desired(**name).readiness() == Readiness::Ready;
    let ready = awaited.iter().filter(is_ready).count();
    Ok((ready < awaited.len()).then(|| format!("{ready} of {} ready", awaited.len())))
}

/// Adds a Normal result.
pub fn tell(step: &Step, message: String) {
    let target = Some(Target::Composite);
    step.add_result(&StepResult { severity: Severity::Normal, message, reason: None, target });
}
