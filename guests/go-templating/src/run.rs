//! One run: render, read the YAML, compose.

use std::mem::ManuallyDrop;

use bulkhead_go_template::{Machine, MissingKey, Text, yaml};
use bulkhead_sdk::{Result, Step};

use crate::plan::{self, LIBRARY, Plan, Templates};
use crate::redact::Redactor;
use crate::request::Request;
use crate::source::{self, MAIN, Part};
use crate::{compose, excerpt, input};

/// Runs the step.
pub fn run(step: &Step) -> Result<()> {
    let prepared = Text::from(step.prepared());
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
        Templates::Compiled { code, text, parts } => {
            render(*step, &prepared.view(code), missing_key, text, &parts)
        }
        Templates::InEnvironment { key, delimiters } => {
            let text = source::from_environment(*step, key)?;
            render(
                *step,
                &plan::compile(&text, delimiters)?.into(),
                missing_key,
                text.text.as_bytes(),
                &text.parts,
            )
        }
    }
}

fn render(
    step: Step,
    code: &Text,
    missing_key: MissingKey,
    text: &[u8],
    parts: &[Part],
) -> Result<()> {
    let request = Request { step };
    let redactor = Redactor { templates: text };
    // The instance ends with this run, so freeing these value by value would only cost time.
    let data = ManuallyDrop::new(request.value());
    let rendered = Machine::new(code, LIBRARY, missing_key)
        .render(MAIN.as_bytes(), (*data).clone())
        .map_err(|error| source::locate(&error, text, parts))?;
    let documents = yaml::documents(&rendered)
        .map_err(|error| excerpt::invalid_yaml(&error, &rendered, redactor))?;
    compose::compose(request, &ManuallyDrop::new(documents), &rendered, redactor)
}
