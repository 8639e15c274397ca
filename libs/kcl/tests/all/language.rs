//! The rules of the language. Each result in `cases/` is what official KCL 0.13.2 gives, except in
//! `once.txt`, where it may apply a statement twice or not at all. In `releases.txt`, the results of
//! 0.12.3 and 0.12.5 follow where they differ.

use bulkhead_kcl_lang::{
    Layout, MemoryFiles, NoHost, Release, Report, Settings, Style, compile, run,
};

/// Hides a value's type from the checker.
const IDENTITY: &str = "\nf = lambda x { x }\n";

fn code(files: &[(&str, &str)]) -> Result<Vec<u8>, Box<Report>> {
    let layout = Layout { entries: vec!["main.k".to_owned()], ..Layout::default() };
    compile(&MemoryFiles::from_iter(files.iter().copied()), &layout)
}

fn evaluate_with(source: &str, settings: Settings) -> Result<String, Box<Report>> {
    let source = format!("{source}{IDENTITY}");
    let evaluate = move || {
        let code = code(&[("main.k", &source)])?;
        run(&code, &NoHost, settings)?.to_json(&Style { skip_private: true, ..Style::default() })
    };
    std::thread::Builder::new().stack_size(512 << 20).spawn(evaluate).unwrap().join().unwrap()
}

fn evaluate(source: &str) -> Result<String, Box<Report>> {
    evaluate_with(source, Settings::default())
}

macro_rules! cases {
    ($($topic:ident)*) => {$(
        #[test]
        fn $topic() {
            for case in include_str!(concat!("cases/", stringify!($topic), ".txt")).split("\n\n") {
                let (source, expected) = case.split_once("=> ").unwrap();
                let result = evaluate(source).unwrap_or_else(|report| report.to_string());
                assert_eq!(result, expected.trim(), "\n{source}");
            }
        }
    )*};
}

cases!(variables scopes configs schemas operators);

fn assert_in_each_release(cases: &str) {
    let releases = [
        ("0.12.3: ", Release::V0_12_3),
        ("0.12.5: ", Release::V0_12_5),
        ("0.13: ", Release::V0_13),
    ];
    for case in cases.split("\n\n") {
        let (source, results) = case.split_once("=> ").unwrap();
        for (prefix, release) in releases {
            let own = results.lines().find_map(|line| line.strip_prefix(prefix));
            let expected = own.or(results.lines().next()).unwrap();
            match evaluate_with(source, Settings { release, ..Settings::default() }) {
                Ok(result) => assert_eq!(result, expected, "{release:?}\n{source}"),
                Err(report) => assert_eq!(expected, "error", "{release:?}\n{source}{report}"),
            }
        }
    }
}

#[test]
fn each_release_gives_its_own_results() {
    assert_in_each_release(include_str!("cases/releases.txt"));
}

#[test]
fn each_statement_takes_effect_once() {
    assert_in_each_release(include_str!("cases/once.txt"));
}

#[test]
fn a_decoded_null_overrides_from_0_13_on() {
    let source = "import json\nu = {a.b = 1} | json.decode('{\"a\": {\"b\": null}}')";
    let result =
        |release| evaluate_with(source, Settings { release, ..Settings::default() }).unwrap();
    assert_eq!(result(Release::V0_12_5), r#"{"u": {"a": {"b": 1}}}"#);
    assert_eq!(result(Release::V0_13), r#"{"u": {"a": {"b": null}}}"#);
}

#[test]
fn a_failure_names_its_line_and_cause() {
    let schema =
        "schema S:\n    name: str\n    size: int = 1\n    check:\n        size > 0, 'too small'\n";
    for (source, line, cause) in [
        ("x = {}\ny = f(x).a.b", 2, "cannot read 'b' of Undefined; write '?.b'"),
        ("x = {\n    a: 1\n    a: 2\n}", 3, "conflicting values for 'a'"),
        ("x = [i for i in f(None)]", 1, "cannot loop over None"),
        ("x = f([1])[1]", 1, "out of range for a list of length 1"),
        ("x = f(2) ** 64", 1, "does not fit in a 64-bit integer"),
        ("x = 'a' * f(-1)", 1, "a negative number of times"),
        ("x = {a = [1], a += f(None)}", 1, "write 'or []' after it"),
        ("x = 1 // f(0)", 1, "division by zero"),
        ("_x = {}\n_x.a.b = 1", 2, "cannot set 'b' in Undefined"),
        ("x: [int] = f([1, 'a'])", 1, "must be [int], but item 1 is str"),
        ("x = f('a').uper()", 1, "did you mean 'upper'?"),
        (&format!("{schema}s = S {{**f({{}})}}"), 6, "attribute 'name' of S is required"),
        (&format!("{schema}s = S {{**f({{nmae = 'a'}})}}"), 6, "did you mean 'name'?"),
        (&format!("{schema}s = S {{name = 'a', size = 0}}"), 5, "a check failed: too small"),
    ] {
        let report = evaluate(source).unwrap_err();
        assert!(report.message.contains(cause), "{source}\n{report}");
        assert_eq!(report.place.as_ref().unwrap().line, line, "{source}\n{report}");
    }
}

#[test]
fn a_failure_lists_the_calls_that_led_to_it() {
    let report = evaluate("g = lambda v { v.a.b }\nh = lambda { g({}) }\nx = h()").unwrap_err();
    let lines: Vec<_> = report.notes.iter().map(|note| note.place.as_ref().unwrap().line).collect();
    assert_eq!((report.place.unwrap().line, lines), (1, vec![2, 3]));
}

#[test]
fn values_stay_out_of_messages() {
    for source in ["x = {a: f('sec' + 'ret'), a: 'b'}", "x: int = f('sec' + 'ret')"] {
        let report = evaluate(source).unwrap_err().to_string();
        assert!(!report.contains("secret"), "{report}");
    }
}

#[test]
fn what_would_exhaust_the_machine_is_an_error_that_no_program_catches() {
    for (source, cause) in [
        ("g = lambda n { g(n + 1) }\nx = g(0)", "nested more than"),
        ("schema S:\n    s = S {}\nx = S {}", "nested more than"),
        ("import runtime\ng = lambda { g() }\nx = runtime.catch(g)", "nested more than"),
        ("x = 'x' * 40000000000", "the limit is"),
        ("x = [1] * 40000000000", "the limit is"),
        ("x = reduce(lambda a, i { [a] }, range(5000), [])", "nested more than"),
    ] {
        let report = evaluate(source).unwrap_err();
        assert!(report.message.contains(cause), "{source}\n{report}");
    }
}

#[test]
fn the_strict_range_check_is_for_32_bits() {
    let strict = Settings { strict_range_check: true, ..Settings::default() };
    assert_eq!(evaluate("x = 2147483647 + 1").unwrap(), r#"{"x": 2147483648}"#);
    assert!(evaluate_with("x = 2147483647 + 1", strict).unwrap_err().message.contains("32-bit"));
}

#[test]
fn what_a_program_cannot_reach_is_not_in_its_code() {
    let main = "import models\nimport unused\nx = models.Used {}";
    let used = "schema Used:\n    a: int = 1\n";
    let more = (0..200).map(|n| {
        format!("schema S{n}:\n    a?: Used\ng{n} = lambda {{ S{n} {{}} }}\nc{n} = [{n}]\n")
    });
    let more = format!("{used}{}", more.collect::<String>());
    let size = |models| {
        code(&[("main.k", main), ("models/all.k", models), ("unused/a.k", "assert False")]).unwrap()
    };
    let small = size(used);
    let large = size(&more);
    assert_eq!(small.len(), large.len());
    assert!(run(&large, &NoHost, Settings::default()).is_ok());
}
