//! Defaults, reflection and failure.

use crate::{Error, Function, Value, fail, function};

pub const FUNCTIONS: &[Function] = &[
    function("default", "aa*", |c| {
        Ok(c.args.get(1).filter(|given| given.is_true()).unwrap_or(&c.args[0]).clone())
    }),
    function("empty", "a", |c| Ok((!c.args[0].is_true()).into())),
    function("coalesce", "a*", |c| {
        Ok(c.args.iter().find(|value| value.is_true()).cloned().unwrap_or(Value::Nil))
    }),
    function("all", "a*", |c| Ok(c.args.iter().all(Value::is_true).into())),
    function("any", "a*", |c| Ok(c.args.iter().any(Value::is_true).into())),
    function("ternary", "aab", |c| Ok(c.arg(usize::from(!c.args[2].is_true())))),
    function("typeOf", "a", |c| Ok(c.args[0].type_name().into())),
    function("kindOf", "a", |c| Ok(c.args[0].kind_name().into())),
    function("typeIs", "sa", |c| Ok((c.str(0) == c.args[1].type_name()).into())),
    function("kindIs", "sa", |c| Ok((c.str(0) == c.args[1].kind_name()).into())),
    function("typeIsLike", "sa", |c| {
        let name = c.args[1].type_name();
        Ok((c.str(0) == name || c.str(0) == name.trim_start_matches('*')).into())
    }),
    function("deepEqual", "aa", |c| Ok(c.args[0].deep_equals(&c.args[1]).into())),
    function("deepCopy mustDeepCopy", "a", |c| {
        if c.args[0].is_nil() {
            fail!("cannot copy nil; give the value a default")
        } else {
            Ok(c.args[0].deep_copy())
        }
    }),
    function("fail", "s", |c| Err(Error::new(c.str(0)))),
    function("hello", "", |_| Ok("Hello!".into())),
    function("getHostByName", "s", |_| {
        fail!("templates have no network; put the address in the composite or the environment")
    }),
];
