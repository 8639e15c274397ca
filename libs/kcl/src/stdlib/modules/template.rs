//! `template`: Handlebars.

use crate::formats::{Style, json};
use crate::signatures::Native;
use crate::value::{Dict, Error, Result, Value};
use handlebars::{
    Context, Handlebars, Helper, HelperResult, Output, RenderContext, RenderError,
    RenderErrorReason,
};

use crate::stdlib::Call;

/// The engine recurses on each level, and sets no limit of its own.
const MAX_NESTING: usize = 64;

pub(super) fn run<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let text = call.text(0)?;
    if call.native == Native::TemplateHtmlEscape {
        return Ok(Value::string(handlebars::html_escape(text)));
    }
    if nesting(text) > MAX_NESTING {
        return Err(Error::limit(format!("a template is nested more than {MAX_NESTING} deep")));
    }
    let mut data = String::new();
    let value = call.get(1).cloned().unwrap_or_else(|| Value::Dict(Dict::default()));
    if !matches!(value, Value::Dict(_)) {
        return Err(call.wrong_type(1, "a dict"));
    }
    json::write_compact(&value, &Style { sort_keys: true, ..Style::default() }, &mut data)?;
    let data: serde_json::Value = serde_json::from_str(&data).map_err(|cause| call.error(cause))?;
    let mut engine = Handlebars::new();
    engine.register_helper("raw", Box::new(raw));
    let rendered = engine.render_template_with_context(text, &Context::from(data));
    Ok(Value::string(rendered.map_err(|cause| call.error(describe(&cause)))?))
}

/// The engine's own messages quote the template and its data.
fn describe(error: &RenderError) -> String {
    let mut position = error.line_no.zip(error.column_no);
    let cause = match error.reason() {
        RenderErrorReason::TemplateError(error) => {
            position = error.pos();
            "has a syntax error"
        }
        RenderErrorReason::HelperNotFound(_) => "calls an unknown helper",
        RenderErrorReason::PartialNotFound(_) => "includes an unknown partial",
        RenderErrorReason::ParamNotFoundForIndex(..)
        | RenderErrorReason::ParamNotFoundForName(..) => "gives a helper too few parameters",
        _ => "cannot be rendered with this data",
    };
    match position {
        Some((line, column)) => format!("the template {cause} at line {line} column {column}"),
        None => format!("the template {cause}"),
    }
}

/// About how deep blocks and the brackets in a tag go.
fn nesting(template: &str) -> usize {
    let mut blocks = 0_usize;
    let mut deepest = 0;
    for rest in template.split("{{").skip(1) {
        let tag = rest.split_once("}}").map_or(rest, |(tag, _)| tag);
        match tag.trim_start_matches(|c: char| c == '~' || c.is_whitespace()).bytes().next() {
            Some(b'#') => blocks += 1,
            Some(b'/') => blocks = blocks.saturating_sub(1),
            Some(b'!') => continue,
            _ => {}
        }
        deepest = deepest.max(blocks + tag.matches(['(', '[', '{']).count());
    }
    deepest
}

/// `{{raw value}}` writes a string with no HTML escapes, and any other value as JSON.
fn raw(
    helper: &Helper,
    _: &Handlebars,
    _: &Context,
    _: &mut RenderContext,
    out: &mut dyn Output,
) -> HelperResult {
    let value = helper.param(0).ok_or(RenderErrorReason::ParamNotFoundForIndex("raw", 0))?;
    match value.value() {
        serde_json::Value::String(text) => Ok(out.write(text)?),
        other => Ok(out.write(&other.to_string())?),
    }
}
