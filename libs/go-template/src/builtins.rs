//! The functions of the language itself, but for `slice`, which sprig replaces.

use std::cmp::Ordering;
use std::fmt::Write;
use std::rc::Rc;

use bulkhead_go::strings;

use crate::value::sprintf;
use crate::{Call, Function, Result, Value, fail, function};

/// The functions that every template has.
pub const BUILTINS: &[Function] = &[
    // The machine stops at the argument that decides these two.
    function("and", "aa*", |c| Ok(c.arg(c.args.len() - 1))),
    function("or", "aa*", |c| Ok(c.arg(c.args.len() - 1))),
    function("not", "a", |c| Ok((!c.args[0].is_true()).into())),
    function("eq", "aaa*", |c| {
        for other in &c.args[1..] {
            if equal(&c.args[0], other)? {
                return Ok(true.into());
            }
        }
        Ok(false.into())
    }),
    function("ne", "aa", |c| Ok((!equal(&c.args[0], &c.args[1])?).into())),
    function("lt", "aa", |c| Ok(order(c)?.is_some_and(Ordering::is_lt).into())),
    function("le", "aa", |c| Ok(order(c)?.is_some_and(Ordering::is_le).into())),
    function("gt", "aa", |c| Ok(order(c)?.is_none_or(Ordering::is_gt).into())),
    function("ge", "aa", |c| Ok(order(c)?.is_none_or(Ordering::is_ge).into())),
    function("index", "aa*", |c| {
        if c.args[0].is_nil() {
            fail!("cannot index nil; give the value a default")
        } else {
            c.args[1..].iter().try_fold(c.arg(0), |item, key| index(&item, key))
        }
    }),
    function("len", "a", |c| match c.args[0].length() {
        Some(length) => Ok(Value::Int(length as i64)),
        None => fail!("{} has no length", c.args[0].type_name()),
    }),
    function("call", "aa*", |c| fail!("{} is not a function", c.args[0].type_name())),
    function("print", "a*", |c| c.text(sprint(c.args))),
    function("printf", "sa*", |c| c.text(sprintf(&c.str(0), &c.args[1..]))),
    function("println", "a*", |c| {
        let words: Vec<_> = c.args.iter().map(|value| value.sprint()).collect();
        c.text([words.join(&b' '), vec![b'\n']].concat())
    }),
    function("html", "a*", |c| escape(c, html)),
    function("js", "a*", |c| escape(c, js)),
    function("urlquery", "a*", |c| escape(c, url_query)),
];

fn equal(a: &Value, b: &Value) -> Result<bool> {
    let is_nil = |value: &Value| match value {
        Value::Map(map) => map.is_nil(),
        Value::List(list) => list.is_nil(),
        _ => value.is_nil(),
    };
    Ok(match (a.underlying(), b.underlying()) {
        (Value::String(a), Value::String(b)) => a == b,
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Float(a), Value::Float(b)) => a == b,
        _ if a.as_integer().is_some() && b.as_integer().is_some() => {
            a.as_integer() == b.as_integer()
        }
        _ if a.is_nil() || b.is_nil() => is_nil(a) && is_nil(b),
        _ if a.kind_name() != b.kind_name() => return incomparable(a, b),
        _ if is_nil(a) || is_nil(b) => is_nil(a) && is_nil(b),
        (Value::Record(a), Value::Record(b)) if a.class.name.starts_with('*') => Rc::ptr_eq(a, b),
        (Value::Record(_), _) => a.deep_equals(b),
        _ => fail!("cannot compare {}; use deepEqual", a.type_name()),
    })
}

fn order(call: &Call<'_>) -> Result<Option<Ordering>> {
    let a = &call.args[0];
    let b = &call.args[1];
    match (a.underlying(), b.underlying(), a.as_integer().zip(b.as_integer())) {
        (Value::String(a), Value::String(b), _) => Ok(Some(a.cmp(b))),
        (Value::Float(a), Value::Float(b), _) => Ok(a.partial_cmp(b)),
        (.., Some((a, b))) => Ok(Some(a.cmp(&b))),
        _ => incomparable(a, b),
    }
}

fn incomparable<T>(a: &Value, b: &Value) -> Result<T> {
    fail!("incompatible types for comparison: {} and {}", a.type_name(), b.type_name())
}

fn index(item: &Value, key: &Value) -> Result<Value> {
    let position = |length: usize| match key.as_integer() {
        Some(index) if (0..length as i128).contains(&index) => Ok(index as usize),
        Some(_) => fail!("the index is out of range; compare it with len first"),
        None => fail!("cannot index {} with {}", item.type_name(), key.type_name()),
    };
    Ok(match (item.underlying(), key) {
        (Value::Map(map), Value::String(key)) => map.get(key).unwrap_or(map.kind().zero()),
        (Value::Pairs(pairs), _) => pairs.get(key).unwrap_or(Value::Nil),
        (Value::List(list), _) => list.items()[position(list.count())?].clone(),
        (Value::String(bytes) | Value::Bytes(bytes), _) => {
            Value::Byte(bytes[position(bytes.len())?])
        }
        _ => fail!("cannot index {} with {}", item.type_name(), key.type_name()),
    })
}

/// `fmt.Sprint` puts a space between two operands if neither is a string.
fn sprint(values: &[Value]) -> Vec<u8> {
    let strings = values.iter().filter_map(Value::as_bytes);
    let mut text = Vec::with_capacity(strings.map(<[u8]>::len).sum::<usize>() + 32);
    let mut after_string = true;
    for value in values {
        let is_string = matches!(value.underlying(), Value::String(_));
        text.extend((!is_string && !after_string).then_some(b' '));
        text.extend_from_slice(&value.sprint());
        after_string = is_string;
    }
    text
}

fn escape(call: &Call<'_>, escaped: fn(char, &[u8]) -> Option<String>) -> Result<Value> {
    let shown = |value: &Value| if value.is_nil() { "<no value>".into() } else { value.clone() };
    let text = sprint(&call.args.iter().map(shown).collect::<Vec<_>>());
    let mut out = Vec::new();
    for (c, bytes) in strings::runes(&text) {
        out.extend_from_slice(escaped(c, bytes).as_ref().map_or(bytes, String::as_bytes));
    }
    call.text(out)
}

fn html(c: char, _: &[u8]) -> Option<String> {
    Some(String::from(match c {
        '"' => "&#34;",
        '\'' => "&#39;",
        '&' => "&amp;",
        '<' => "&lt;",
        '>' => "&gt;",
        '\0' => "\u{fffd}",
        _ => return None,
    }))
}

fn js(c: char, _: &[u8]) -> Option<String> {
    if matches!(c, '\\' | '\'' | '"') {
        return Some(format!("\\{c}"));
    }
    let is_unsafe = matches!(c, '<' | '>' | '&' | '=') || c != '\x7f' && !strings::is_print(c);
    is_unsafe.then(|| format!("\\u{:04X}", u32::from(c)))
}

fn url_query(c: char, bytes: &[u8]) -> Option<String> {
    match c {
        ' ' => Some("+".into()),
        _ if c.is_ascii_alphanumeric() || "-_.~".contains(c) => None,
        _ => Some(bytes.iter().fold(String::new(), |mut text, byte| {
            _ = write!(text, "%{byte:02X}");
            text
        })),
    }
}
