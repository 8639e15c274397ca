use wasmparser::{ElementKind, Operator};

use super::*;

/// `second` calls `first` and the host, and each library has a function in the table.
fn component(more_of_second: &str) -> Vec<u8> {
    let text = format!(
        r#"(component
            (import "host" (func $host (param "n" u32) (result u32)))
            (core module $main
                (memory (export "memory") 1)
                (table (export "table") 3 funcref)
                (global (export "first:base") i32 (i32.const 1))
                (global (export "second:base") i32 (i32.const 2))
                (data (i32.const 8) "snapshot"))
            (core module $first
                (import "env" "table" (table 0 funcref))
                (import "env" "first:base" (global $base i32))
                (global $count (mut i32) (i32.add (global.get $base) (i32.const 7)))
                (func $count (export "count") (result i32) global.get $count)
                (func (export "unused"))
                (elem (global.get $base) func $count))
            (core module $second
                (import "env" "table" (table 0 funcref))
                (import "env" "base" (global $base i32))
                (import "env" "count" (func $count (result i32)))
                (import "env" "host" (func $host (param i32) (result i32)))
                (func $run (export "run") (result i32) call $count call $host)
                (elem (global.get $base) func $run)
                {more_of_second})
            (core instance $main (instantiate $main))
            (core instance $first (instantiate $first (with "env" (instance $main))))
            (core func $host (canon lower (func $host)))
            (core instance $second (instantiate $second (with "env" (instance
                (export "table" (table $main "table"))
                (export "base" (global $main "second:base"))
                (export "count" (func $first "count"))
                (export "host" (func $host))))))
            (func (export "run") (result u32) (canon lift (core func $second "run"))))"#
    );
    wat::parse_str(text).unwrap()
}

fn offsets(module: &core_module::CoreModule) -> Vec<i32> {
    let offset = |kind: &ElementKind| match kind {
        ElementKind::Active { offset_expr, .. } => {
            match offset_expr.get_operators_reader().read() {
                Ok(Operator::I32Const { value }) => value,
                other => panic!("{other:?} is no constant"),
            }
        }
        _ => panic!("an element is not active"),
    };
    module.elements.iter().map(|element| offset(&element.kind)).collect()
}

#[test]
fn all_code_moves_to_the_main_module_and_calls_what_it_called() {
    let linked = link(&component("")).unwrap();
    let graph = Graph::read(&linked).unwrap();
    let [main, first, second] = Vec::from_iter(graph.members())[..] else { panic!() };

    let expected = wat::parse_str(
        "(module
            (type (func)) (type (func)) (type (func)) (type (func))
            (func global.get 2)
            (func)
            (func local.get 0 i32.const 3 call_indirect (type 3))
            (func call 0 call 2))",
    );
    let expected = expected.unwrap();
    let code = |module: &core_module::CoreModule| {
        Vec::from_iter(module.bodies.iter().map(|body| body.as_bytes().to_vec()))
    };
    assert_eq!(code(main.module), code(&core_module::CoreModule::read(&expected).unwrap()));
    assert_eq!(offsets(main.module), [1, 2]);
    let count = main.module.globals[2].init_expr.get_operators_reader().read();
    assert!(matches!(count, Ok(Operator::I32Const { value: 8 })));
    assert!(main.module.data.unwrap().ends_with(b"snapshot"));
    let names = main.module.function_names.iter().map(|naming| (naming.index, naming.name));
    assert_eq!(Vec::from_iter(names), [(0, "count"), (3, "run")]);
    let exports = main.module.exports[4..].iter().map(|export| (export.name, export.index));
    assert_eq!(Vec::from_iter(exports), [("1:count", 0), ("3:run", 3)]);

    assert!(first.module.imports.is_empty() && first.module.bodies.is_empty());
    let imports = second.module.imports.iter().map(|import| import.name);
    assert_eq!(Vec::from_iter(imports), ["host", "table"]);
    assert_eq!(offsets(second.module), [3]);
}

#[test]
fn a_library_with_anything_that_would_be_lost_is_refused() {
    for (more, cause) in [
        ("(func $start) (start $start)", "a start function"),
        ("(table 1 funcref)", "a second memory or table"),
        ("(memory 1)", "a memory of its own"),
        (r#"(data "passive")"#, "has data"),
        ("(elem func $run)", "passive or declared elements"),
    ] {
        let error = format!("{:#}", link(&component(more)).unwrap_err());
        assert!(error.starts_with("in module 2") && error.contains(cause), "{error}");
    }
}

#[test]
fn an_initial_value_that_winch_would_not_take_is_refused() {
    let product = "(global i32 (i32.mul (global.get $base) (i32.const 2)))";
    let error = link(&component(product)).unwrap_err().to_string();
    assert!(error.contains("locally defined global"), "{error}");
}
