//! The message of a condition or an event: a Go template of what the matchers captured.

use bulkhead_go::strings::to_valid_utf8;
use bulkhead_go_template::{
    BUILTINS, Call, Delimiters, Library, Machine, Map, MapKind, MissingKey, Text, Value, compile,
    fail, function,
};
use bulkhead_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::pattern::Captured;

const NAME: &str = "";

/// Go's own functions, and none of sprig's.
const LIBRARY: Library = &[BUILTINS, &[function("slice", "aa*", slice)]];

#[derive(Serialize, Deserialize)]
pub enum Message {
    Plain(String),
    Template { source: String, at: String, code: Vec<u8> },
}

impl Message {
    /// Compiles the text that stands at a JSON Pointer.
    pub fn new(source: String, at: String) -> Result<Self> {
        if !source.contains("{{") {
            return Ok(Self::Plain(source));
        }
        let code = compile(NAME, &source, Delimiters::default(), LIBRARY)
            .map_err(|error| blame(&error, &source, &at))?;
        Ok(Self::Template { source, at, code })
    }

    pub fn render(&self, captured: &Captured) -> Result<String, String> {
        let (source, at, code) = match self {
            Self::Plain(text) => return Ok(text.clone()),
            Self::Template { source, at, code } => (source, at, Text::from(code.as_slice())),
        };
        let entries =
            captured.iter().map(|(name, text)| (name.as_str().into(), Value::text(text.as_str())));
        let rendered = Machine::new(&code, LIBRARY, MissingKey::Invalid)
            .render(NAME.as_bytes(), Map::of(MapKind::Strings, entries))
            .map_err(|error| blame(&error, source, at).to_string())?;
        Ok(to_valid_utf8(&rendered).into_owned())
    }
}

fn blame(error: &bulkhead_go_template::Error, source: &str, at: &str) -> Error {
    let Some(before) = error.offset().and_then(|offset| source.get(..offset)) else {
        return Error::new(error.message()).at(at);
    };
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
    Error::new(error.message()).at(at).at_position(line as u32, column as u32)
}

/// Go's `slice`, for strings: nothing here makes a list.
fn slice(call: &Call<'_>) -> bulkhead_go_template::Result<Value> {
    let Some(text) = call.args[0].as_text() else {
        fail!("cannot slice {}", call.args[0].type_name());
    };
    if call.args.len() > 3 {
        fail!("a string takes at most a start and an end");
    }
    let bound = |index: usize, default: usize| match call.args.get(index) {
        Some(value) => usize::try_from(value.as_integer()?).ok(),
        None => Some(default),
    };
    match bound(1, 0).zip(bound(2, text.len())).and_then(|(start, end)| text.get(start..end)) {
        Some(part) => call.text(part),
        None => fail!("the start or the end is no index of the text; compare them with len first"),
    }
}
