//! Reads flags as the replaced functions and `crossplane render` do, so that their arguments carry over.

use std::path::PathBuf;

use clap::{Arg, ArgAction};

/// Lets a switch take a value too, as in `--debug=1`.
pub fn switch_with_value(flag: Arg) -> Arg {
    if !matches!(flag.get_action(), ArgAction::SetTrue) {
        return flag;
    }
    flag.action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .value_name("BOOL")
        .value_parser(parse_bool)
        .default_value("false")
        .default_missing_value("true")
        .hide_default_value(true)
}

fn parse_bool(text: &str) -> Result<bool, &'static str> {
    match text.to_lowercase().as_str() {
        "true" | "1" | "yes" => Ok(true),
        "false" | "0" | "no" => Ok(false),
        _ => Err("use true or false"),
    }
}

/// A path that counts as not given if it is empty.
#[derive(Clone)]
pub struct OptionalPath(pub Option<PathBuf>);

impl From<std::ffi::OsString> for OptionalPath {
    fn from(path: std::ffi::OsString) -> Self {
        Self((!path.is_empty()).then(|| path.into()))
    }
}

/// A plain number of MiB. One that no message could reach stands for the highest that can be.
pub fn parse_mebibytes(text: &str) -> Result<u64, &'static str> {
    /// A Protocol Buffers message has less than 2 GiB.
    const HIGHEST: u64 = 2047;
    match text.parse::<u64>() {
        Ok(number @ 1..) => Ok(number.min(HIGHEST)),
        _ => Err("use a number of MiB above 0, with no unit"),
    }
}
