//! No error shows a value that the program was given.

use std::collections::BTreeSet;

use crate::formats::json;
use crate::signatures::{Module, Native, Owner};
use crate::value::{Arguments, Host, Result, Str, Value};
use crate::{Layout, MemoryFiles, Settings, compile, run};

use super::{Runtime, Stream, call};

/// Each secret has one of these in it.
const MARKERS: [&str; 3] = ["hunter2", "77777", "77.77"];

/// Secrets that go wrong in the readers of formats, patterns, templates and addresses.
const SECRETS: &str = r#"[
    "hunter2", "{hunter2}", "{:hunter2}", "{0.hunter2}", "%!hunter2", "(hunter2", "\\p{hunter2}",
    "\\k<hunter2>", "(?hunter2)", "[hunter2", "!hunter2 a", "!!int hunter2", "*hunter2",
    "{{hunter2 1}}", "{{#if hunter2}}", "{{#hunter2}}{{/a}}", "{{> hunter2}}", "{{*hunter2}}",
    "77777777777777777777777", "10.77.77.0/24", "10.77.77.1/24",
    77777, -77777, 77777.5, 7777700000000, ["hunter2", 77777], {"a": "hunter2"}
]"#;

/// What stands in the other positions, so that a call gets as far as the secret.
const ORDINARY: &str = r#"["a", "1h", "{}", "10.77.77.0/24", 1, [1, 1, 1], {"a": 1}]"#;

fn values(text: &'static str) -> Vec<Value<'static>> {
    let Ok(Value::List(list)) = json::read(text) else { panic!("{text} is no list") };
    list.iter().collect()
}

fn assert_hidden(message: &str, what: impl std::fmt::Debug) {
    assert!(!MARKERS.iter().any(|marker| message.contains(marker)), "{what:?}: {message}");
}

/// Gives its secret for every option.
struct Given(Value<'static>);

impl Host<'static> for Given {
    fn option(&self, _name: &str) -> Option<Value<'static>> {
        Some(self.0.clone())
    }
}

/// Stands in for the evaluator, whose own errors the second test covers.
struct Alone;

impl Runtime<'static> for Alone {
    fn host(&self) -> &'static dyn Host<'static> {
        &crate::NoHost
    }

    fn option(&mut self, _name: Str<'static>) -> Option<Value<'static>> {
        None
    }

    fn call(&mut self, _: &Value<'static>, _: Vec<Value<'static>>) -> Result<Value<'static>> {
        Ok(Value::None)
    }

    fn union(&mut self, left: Value<'static>, _: Value<'static>) -> Result<Value<'static>> {
        Ok(left)
    }

    fn add(&mut self, left: Value<'static>, _: Value<'static>) -> Result<Value<'static>> {
        Ok(left)
    }

    fn current_file(&self) -> &'static str {
        "main.k"
    }

    fn module_root(&self) -> &'static str {
        "."
    }

    fn set_stream(&mut self, _stream: Stream<'static>) {}
}

/// The lists of up to `most` values with a secret in one place. The first of the others is any
/// ordinary value, and so are all the rest together.
fn argument_lists(most: usize) -> Vec<Vec<Value<'static>>> {
    let ordinary = values(ORDINARY);
    let mut lists = Vec::new();
    for secret in values(SECRETS) {
        for count in 1..=most {
            let firsts = &ordinary[..if count > 1 { ordinary.len() } else { 1 }];
            let rests = &ordinary[..if count > 2 { ordinary.len() } else { 1 }];
            for (first, rest) in firsts.iter().flat_map(|a| rests.iter().map(move |b| (a, b))) {
                for at in 0..count {
                    let mut list = vec![first.clone()];
                    list.resize(count - 1, rest.clone());
                    list.insert(at, secret.clone());
                    lists.push(list);
                }
            }
        }
    }
    lists
}

#[test]
fn no_function_quotes_an_argument() {
    let lists = argument_lists(4);
    let mut failing = BTreeSet::new();
    for &native in Native::ALL {
        let signature = native.signature();
        let is_method = signature.owner == Owner::Str;
        let parameters = signature.parameters.len() + if signature.variadic { 2 } else { 0 };
        // No function fails for a fifth argument, nor a writer for its flags.
        let is_writer = matches!(signature.owner, Owner::Module(Module::Json | Module::Yaml));
        let most = if is_method { parameters + 1 } else { parameters };
        let most = if is_writer || native == Native::Range { most.min(2) } else { most };
        for list in lists.iter().filter(|list| list.len() <= most) {
            let (receiver, positional) = match &list[..] {
                [Value::Str(text), rest @ ..] if is_method => (text.clone(), rest.to_vec()),
                _ if is_method => continue,
                all => (Str::default(), all.to_vec()),
            };
            let arguments = Arguments { positional, named: Vec::new() };
            if let Err(error) = call(&mut Alone, native, &receiver, arguments) {
                assert_hidden(&error.0.message, (native, list));
                failing.insert(native.index());
            }
        }
    }
    assert!(failing.len() > Native::ALL.len() / 3, "only {} functions failed", failing.len());
}

#[test]
fn no_expression_quotes_an_operand_or_a_key_that_was_a_value() {
    let preamble = "import json\nimport yaml\nimport collection\n\
        schema S:\n    a?: 'a' | 1\n    check:\n        not a\n\
        schema Open:\n    [str]: bool\n\
        f = lambda x { x }\nv = option('secret')\n";
    for statement in [
        "x = [1][v]",
        "x = 'a'[v]",
        "x = v[v:v:0]",
        "x = v.a.b.c",
        "x = v + f(None)",
        "x = v ** v",
        "x = v << v",
        "x = 'a' * v",
        "x = -v + ~v",
        "x = v < f({})",
        "x = 1 in v",
        "x = [i for i in v if i / 0]",
        "x = {**v} | f([*v])",
        "x = sum([v, v, {}])",
        "x = collection.union_all([{a: v}, {a: [{}]}])",
        "x = option('secret', type='dict') + option('secret', type='int')",
        "x = v as bool",
        "x: [bool] = v",
        "x: {str:bool} = f({'${v}' = v})",
        "x = (lambda a: bool -> bool { a })(v)",
        "x = S {a = v}",
        "x = S {**v}",
        "x = S {**{k = 1 for k in [v]}}",
        "x: S = f({k = 1 for k in [v]})",
        "x: S = json.decode('{\"${v}\": 1}')",
        "x: S = yaml.decode('${v}: 1')",
        "x = Open {**{k = v for k in [v]}}",
        "x = {a: v, a: f(True)}",
        "x = {k: i for i, k in [v, v]}",
        "x = [{k = 1, k += f([1])} for k in [v]]",
        "x = [{k = [], k += f(1)} for k in [v]]",
        "x = [{k = [], k[3] = 1} for k in [v]]",
        "_x = f(None)\n_x[v] = 1",
        "_x = f([])\n_x[v] = 1",
    ] {
        let files = MemoryFiles::from_iter([("main.k", format!("{preamble}{statement}\n"))]);
        let layout = Layout { entries: vec!["main.k".to_owned()], ..Layout::default() };
        let code = compile(&files, &layout).unwrap_or_else(|report| panic!("{report}")).leak();
        let mut failures = 0;
        for secret in values(SECRETS) {
            let host = Box::leak(Box::new(Given(secret)));
            if let Err(report) = run(code, host, Settings::default()) {
                assert_hidden(&report.to_string(), statement);
                failures += 1;
            }
        }
        assert!(failures > 0, "{statement}");
    }
}
