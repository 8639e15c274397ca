//! The system modules. Those of a few lines are here.

mod crypto;
mod data;
mod datetime;
mod duration;
mod encoding;
mod file;
mod math;
mod net;
mod regex;
mod subnet;
mod template;

use crate::signatures::Module;
use crate::value::{Dict, Quantity, Result, Value};

use crate::stdlib::invocation::number;
use crate::stdlib::{Call, Runtime, convert};

pub(crate) fn run<'a>(
    runtime: &mut dyn Runtime<'a>,
    module: Module,
    call: &Call<'a>,
) -> Result<Value<'a>> {
    match module {
        Module::Base32 | Module::Base64 => encoding::run(call),
        Module::Collection => union_all(runtime, call),
        Module::Crypto => crypto::run(runtime, call),
        Module::Datetime => datetime::run(call),
        Module::Duration => duration::run(call),
        Module::File => file::run(runtime, call),
        Module::Json | Module::Yaml => data::run(call),
        Module::Manifests => data::yaml_stream(runtime, call),
        Module::Math => math::run(call),
        Module::Net => net::run(call),
        Module::Regex => regex::run(call),
        Module::Runtime => catch(runtime, call),
        Module::Template => template::run(call),
        Module::Units => to_unit(call),
    }
}

fn union_all<'a>(runtime: &mut dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let mut items = call.list(0)?.iter();
    match items.next() {
        Some(first) => items.try_fold(first, |all, item| runtime.union(all, item)),
        None => Ok(Value::Dict(Dict::default())),
    }
}

fn catch<'a>(runtime: &mut dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let function @ Value::Function(_) = call.value(0)? else { return Ok(Value::Undefined) };
    match runtime.call(function, Vec::new()) {
        Ok(_) => Ok(Value::Undefined),
        Err(error) if error.0.is_limit => Err(error),
        Err(error) => Ok(Value::string(error.0.said.unwrap_or(error.0.message))),
    }
}

/// `units.to_Ki` and its kin, which round towards zero.
fn to_unit<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let unit = call.native.signature().name.trim_start_matches("to_");
    let amount = match unit {
        "n" | "u" | "m" => convert::float(call)?,
        _ => number(call.value(0)?).unwrap_or(0.0),
    };
    let count = amount / Quantity { count: 1, unit }.amount();
    Ok(Value::string(format!("{}{unit}", count as i64)))
}
