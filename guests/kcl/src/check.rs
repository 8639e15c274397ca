//! What there is to say of an input besides what compiling its program finds.

use bulkhead_sdk::{Check, Error, Name, Result, Value, pointer};

use crate::command;
use crate::input::{Input, SourceKind, Spec};
use crate::program::INLINE_FILE;
use crate::targets::Target;

/// Checks a `KCLInput`. `prepare` has fetched, parsed and type-checked its program.
pub fn check(check: &mut Check) -> Result<()> {
    if let Some(refusal) = check.refusal().filter(|refusal| refusal.position().is_some()) {
        refusal.set_message(without_excerpt(refusal.message()));
    }
    if check.input::<Input>()?.kind.as_deref() == Some(command::KIND) {
        return Ok(());
    }
    let input: Value = check.input()?;
    let spec = input.get("spec").filter(|spec| !spec.is_null());
    let mut spec: Spec = check.decode("/spec", &spec.map_or("{}".into(), Value::to_string))?;
    spec.default_source();

    let mut ignored = Vec::new();
    match Target::of(&spec, &mut ignored)? {
        Target::Patch(bases) => {
            check.makes_only(bases.into_iter().map(|base| Name::exactly(base.0)))
        }
        Target::Composite => check.makes_only([]),
        Target::Default | Target::Resources => {}
    }
    let config = &spec.config;
    if spec.source_kind() == SourceKind::Inline && !config.vendor && !config.arguments.is_empty() {
        ignored.push(
            "spec.config.arguments has no effect on an inline source; use spec.params".into(),
        );
    }
    for message in ignored {
        // Each starts with its field.
        let at = pointer::from_keys(message.split(' ').next().unwrap_or_default().split('.'));
        check.warn(Error::new(message).at(&at));
    }
    Ok(())
}

/// Leaves out the place, the line and the caret: whoever asks shows the Composition's own line.
fn without_excerpt(message: &str) -> String {
    let mut lines: Vec<_> = message.lines().collect();
    let arrow = format!("--> {INLINE_FILE}:");
    if let Some(start) = lines.iter().position(|line| line.trim_start().starts_with(&arrow)) {
        lines.drain(start..lines.len().min(start + 3));
    }
    lines.join("\n")
}
