//! `template`: Handlebars.

use bulkhead_kcl_formats::{Style, json};
use bulkhead_kcl_signatures::Native;
use bulkhead_kcl_value::{Dict, Result, Value};
use handlebars::{
    Context, Handlebars, Helper, HelperResult, JsonRender, Output, RenderContext, RenderErrorReason,
};

use crate::Call;

pub(super) fn run<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let text = call.text(0)?;
    if call.native == Native::TemplateHtmlEscape {
        return call.string(handlebars::html_escape(text));
    }
    let mut data = String::new();
    let value = call.get(1).unwrap_or_else(|| Value::Dict(Dict::new(call.arena, &[])));
    json::write_compact(value, &Style { sort_keys: true, ..Style::default() }, &mut data)?;
    let data: serde_json::Value = serde_json::from_str(&data).map_err(|cause| call.error(cause))?;
    let mut engine = Handlebars::new();
    engine.register_helper("raw", Box::new(raw));
    let rendered = engine.render_template_with_context(text, &Context::from(data));
    call.string(rendered.map_err(|cause| call.error(cause))?)
}

/// `{{raw value}}` writes a value with no HTML escapes.
fn raw(
    helper: &Helper,
    _: &Handlebars,
    _: &Context,
    _: &mut RenderContext,
    out: &mut dyn Output,
) -> HelperResult {
    let value = helper.param(0).ok_or(RenderErrorReason::ParamNotFoundForIndex("raw", 0))?;
    Ok(out.write(&value.value().render())?)
}
