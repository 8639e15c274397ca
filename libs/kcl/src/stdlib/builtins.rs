//! The functions that need no import.

use crate::signatures::Native;
use crate::value::{Result, Value, fail};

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
            Some(source) => call.items(*source).map(Value::List),
            None => Ok(Value::List(&[])),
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
        Native::Str => match call.get(0).unwrap_or(Value::Str("")) {
            text @ Value::Str(_) => Ok(text),
            other => call.string(other.to_text()?),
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
        Value::Dict(dict) => dict.entries().len(),
        other => return Err(call.error(format_args!("{} has no length", other.type_name()))),
    };
    Ok(Value::Int(length as i64))
}

fn option<'a>(runtime: &mut dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let key = call.text(0)?;
    match (runtime.option(key).or(call.get(3)), call.get(1)) {
        (Some(value), Some(Value::Str(wanted))) => convert::option(call, value, wanted),
        (Some(value), _) => Ok(value),
        (None, _) if call.flag(2) => fail!("option '{key}' is required; set it with -D {key}=..."),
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
    call.arguments.get(usize::MAX, "end").unwrap_or(Value::Str("\n")).write_text(&mut line)?;
    runtime.host().print(&line);
    Ok(Value::None)
}

fn type_of<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let value = call.value(0)?;
    match value {
        Value::Undefined => Ok(Value::Str("UndefinedType")),
        Value::Quantity(_) => call.string(format!("number_multiplier({})", value.to_text()?)),
        Value::Dict(dict) => match dict.instance() {
            Some(instance) if call.flag(1) && instance.package != "__main__" => {
                call.string(format!("{}.{}", instance.package, instance.name))
            }
            _ => Ok(Value::Str(value.type_name())),
        },
        _ => Ok(Value::Str(value.type_name())),
    }
}
