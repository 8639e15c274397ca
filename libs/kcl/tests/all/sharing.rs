//! Which lists and dicts are one, and which are copies. Each result in `cases/sharing.txt` is what
//! kcl-lib 0.12.5 and 0.13.2 give, and 0.12.3 too unless its own follows.

use bulkhead_kcl_lang::formats::json;
use bulkhead_kcl_lang::{
    Host, Layout, MemoryFiles, Release, Report, Settings, Style, Value, compile, run,
};

const RELEASES: [Release; 3] = [Release::V0_12_3, Release::V0_12_5, Release::V0_13];

struct Options;

impl<'a> Host<'a> for Options {
    fn option(&self, _name: &str) -> Option<Value<'a>> {
        json::read(r#"{"a": {"b": 1}, "l": [1]}"#).ok()
    }
}

fn evaluate(source: &str, release: Release) -> Result<String, Box<Report>> {
    let source = format!("{source}\nf = lambda x {{ x }}\n");
    let evaluate = move || {
        let layout = Layout { entries: vec!["main.k".to_owned()], ..Layout::default() };
        let code = compile(&MemoryFiles::from_iter([("main.k", source)]), &layout)?;
        run(&code, &Options, Settings { release, ..Settings::default() })?
            .to_json(&Style { skip_private: true, ..Style::default() })
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(evaluate).unwrap().join().unwrap()
}

#[test]
fn each_release_shares_what_official_kcl_shares() {
    let mut differences = Vec::new();
    for case in include_str!("cases/sharing.txt").split("\n\n") {
        let (source, results) = case.trim().split_once("=> ").unwrap();
        let (later, oldest) = results.split_once("\n0.12.3: ").unwrap_or((results, results));
        for (release, expected) in RELEASES.into_iter().zip([oldest, later, later]) {
            let result = evaluate(source, release).unwrap_or_else(|report| report.to_string());
            if result != expected {
                differences.push(format!("{source}{release:?}: {result}\nexpected: {expected}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

#[test]
fn a_shared_list_grows_once_when_a_read_runs_ahead() {
    for source in [
        "_l = [1]\n_x = _r\n_r = {p = _l, p += [2]}\nl = _l",
        "_l = [1]\n_r = {}\n_x = _r\n_r = {p = _l, p += [2]}\nl = _l",
        "_l = [1]\nschema S:\n    a: any = p\n    p: any = _l\n_s = S {p += [2]}\nl = _l",
    ] {
        for release in RELEASES {
            assert_eq!(evaluate(source, release).unwrap(), r#"{"l": [1, 2]}"#, "{source}");
        }
    }
}

/// Official KCL crashes on these.
#[test]
fn a_value_that_holds_itself_is_an_error() {
    for usage in ["_c", "str(_c)", "_c == _c", "json.encode(_c)", "isunique([_c])", "_c | {}"] {
        let source =
            format!("import json\n_d = {{}}\nx = [{usage} for _c in [{{p = _d, p.self = _d}}]]");
        for release in RELEASES {
            let report = evaluate(&source, release).unwrap_err();
            assert!(report.message.contains("nested more than"), "{usage}: {report}");
        }
    }
}
