//! What `prepare` makes of an input. Its code and text are used where they lie.

use bulkhead_go::time::parse_duration;
use bulkhead_go_template::sprig::GROUPS;
use bulkhead_go_template::{BUILTINS, Delimiters, Function, Library};
use bulkhead_sdk::{Preparation, Result};
use serde::{Deserialize, Serialize};

use crate::helpers::HELPERS;
use crate::input::{Input, MissingKey};
use crate::source::{self, MAIN, Part, Source, Text};

/// Every function that templates can call.
pub const LIBRARY: Library = &{
    let mut groups: [&[Function]; GROUPS.len() + 2] = [BUILTINS; _];
    groups[1] = HELPERS;
    groups.split_at_mut(2).1.copy_from_slice(&GROUPS);
    groups
};

#[derive(Serialize, Deserialize)]
pub struct Plan<'a> {
    /// In nanoseconds.
    pub ttl: Option<i64>,
    pub missing_key: MissingKey,
    #[serde(borrow)]
    pub templates: Templates<'a>,
}

#[derive(Serialize, Deserialize)]
pub enum Templates<'a> {
    Compiled { code: &'a [u8], text: &'a [u8], parts: Vec<Part> },
    InEnvironment { key: &'a str, delimiters: (&'a str, &'a str) },
}

/// Checks the input, and compiles its templates unless they come with the request.
pub fn prepare(preparation: &Preparation) -> Result<Vec<u8>> {
    let input: Input = preparation.input()?;
    let ttl = input.ttl.as_deref().and_then(parse_duration);
    let missing_key = input.missing_key()?;
    let encode =
        |templates: Templates<'_>| Ok(postcard::to_stdvec(&Plan { ttl, missing_key, templates })?);
    match source::of(&input, preparation.sources())? {
        Source::Environment(key) => {
            encode(Templates::InEnvironment { key: &key, delimiters: input.delimiters() })
        }
        Source::Known(text) => {
            let code = compile(&text, input.delimiters())?;
            encode(Templates::Compiled {
                code: &code,
                text: text.text.as_bytes(),
                parts: text.parts,
            })
        }
    }
}

pub fn compile(text: &Text, (left, right): (&str, &str)) -> Result<Vec<u8>> {
    bulkhead_go_template::compile(MAIN, &text.text, Delimiters { left, right }, LIBRARY)
        .map_err(|error| source::locate(&error, text.text.as_bytes(), &text.parts))
}
