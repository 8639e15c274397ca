//! One run: render, read the YAML, compose.

use bulkhead_go_template::{Arena, Machine, MissingKey};
use bulkhead_sdk::{Result, Step};

use crate::plan::{self, LIBRARY, Plan, Templates};
use crate::request::Request;
use crate::source::{self, MAIN, Part};
use crate::{compose, excerpt, input};

/// Enough for most requests in one piece. Pages that are not touched cost nothing.
const ARENA_BYTES: usize = 256 << 10;

/// Runs the step.
pub fn run(step: &Step) -> Result<()> {
    let prepared = step.prepared();
    let plan: Plan<'_> = postcard::from_bytes(&prepared)?;
    if let Some(ttl) = plan.ttl {
        step.set_ttl_nanoseconds(ttl);
    }
    let missing_key = match plan.missing_key {
        input::MissingKey::Invalid => MissingKey::Invalid,
        input::MissingKey::Zero => MissingKey::Zero,
        input::MissingKey::Error => MissingKey::Error,
    };
    match plan.templates {
        Templates::Compiled { code, text, parts } => render(*step, code, missing_key, text, &parts),
        Templates::InEnvironment { key, delimiters } => {
            let text = source::from_environment(*step, key)?;
            render(
                *step,
                &plan::compile(&text, delimiters)?,
                missing_key,
                text.text.as_bytes(),
                &text.parts,
            )
        }
    }
}

fn render(
    step: Step,
    code: &[u8],
    missing_key: MissingKey,
    text: &[u8],
    parts: &[Part],
) -> Result<()> {
    let arena = Arena::with_capacity(ARENA_BYTES);
    let request = Request::new(&arena, step);
    let rendered = Machine::new(&arena, code, LIBRARY, missing_key)
        .render(MAIN.as_bytes(), request.value())
        .map_err(|error| source::locate(&error, text, parts))?;
    let documents = bulkhead_go_template::yaml::documents(&arena, rendered)
        .map_err(|error| excerpt::invalid_yaml(&error, rendered, request.has_shown_secrets()))?;
    compose::compose(request, &documents, rendered)
}
