//! The functions that need no import.

use crate::signatures::Native;
use crate::value::{List, Result, Str, Value, fail};

use crate::stdlib::{Call, Runtime, convert, numbers, sequences};

pub(crate) fn run<'a>(runtime: &mut dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    match call.native {
        Native::Abs => numbers::abs(call),
        Native::AllTrue | Native::AnyTrue => sequences::truth(call),
        Native::Bin | Native::Hex | Native::Oct => numbers::in_radix(call),
        Native::Bool => Ok(Value::Bool(call.value(0)?.is_truthy())),
        Native::Dict => convert::dict(call),
        Native::Float => convert::float(call).map(Value::Float),
        Native::Int => convert::int(call),
        Native::Isnullish => Ok(Value::Bool(call.value(0)?.is_nullish())),
        Native::Isunique => sequences::is_unique(call),
        Native::Len => len(call),
        Native::List => match call.arguments.positional.first() {
            Some(source) => {
                let mut items = call.items(source)?;
                items.detach();
                Ok(Value::List(items))
            }
            None => Ok(Value::List(List::default())),
        },
        Native::Max | Native::Min => sequences::extreme(call),
        Native::Multiplyof => numbers::is_multiple(call),
        Native::Option => option(runtime, call),
        Native::Ord => ord(call),
        Native::Pow => numbers::pow(call),
        Native::Print => print(runtime, call),
        Native::Range => sequences::range(call),
        Native::Reduce => sequences::reduce(runtime, call),
        Native::Round => numbers::round(call),
        Native::Sorted => sequences::sorted(call),
        Native::Str => match call.get(0) {
            Some(text @ Value::Str(_)) => Ok(text.clone()),
            Some(other) => other.to_text().map(Value::string),
            None => Ok(Value::string("")),
        },
        Native::Sum => sequences::sum(runtime, call),
        Native::Typeof => type_of(call),
        Native::Zip => sequences::zip(call),
        _ => Err(call.misrouted()),
    }
}

fn len<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let length = match call.value(0)? {
        Value::Str(text) => text.len(),
        Value::List(items) => items.len(),
        Value::Dict(dict) => dict.len(),
        other => return Err(call.error(format_args!("{} has no length", other.type_name()))),
    };
    Ok(Value::Int(length as i64))
}

fn option<'a>(runtime: &mut dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let key = match call.value(0)? {
        Value::Str(key) => key.clone(),
        _ => Str::default(),
    };
    match (runtime.option(key).or_else(|| call.get(3).cloned()), call.get(1)) {
        (Some(value), Some(Value::Str(wanted))) => convert::option(call, value, wanted),
        (Some(value), _) => Ok(value),
        (None, _) if call.flag(2) => fail!("this option is required; set it with -D NAME=VALUE"),
        (None, _) => Ok(Value::None),
    }
}

fn ord<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let Value::Str(text) = call.value(0)? else { return Ok(Value::Undefined) };
    match text.parse::<char>() {
        Ok(c) => Ok(Value::Int(u32::from(c).into())),
        Err(_) => Err(call.wrong_type(0, "one character")),
    }
}

fn print<'a>(runtime: &dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let mut line = String::new();
    for (at, value) in call.arguments.positional.iter().enumerate() {
        line.push_str(if at > 0 { " " } else { "" });
        value.write_text(&mut line)?;
    }
    match call.arguments.get(usize::MAX, "end") {
        Some(end) => end.write_text(&mut line)?,
        None => line.push('\n'),
    }
    runtime.host().print(&line);
    Ok(Value::None)
}

fn type_of<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let value = call.value(0)?;
    match value {
        Value::Undefined => Ok(Value::string("UndefinedType")),
        Value::Quantity(_) => Ok(Value::string(format!("number_multiplier({})", value.to_text()?))),
        Value::Dict(dict) => match dict.instance() {
            Some(instance) if call.flag(1) && instance.package != "__main__" => {
                Ok(Value::string(format!("{}.{}", instance.package, instance.name)))
            }
            _ => Ok(Value::string(value.type_name())),
        },
        _ => Ok(Value::string(value.type_name())),
    }
}
