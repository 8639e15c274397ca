use super::*;

#[test]
fn a_bad_input_is_refused_at_its_field() {
    let patching =
        |resources| json!({"source": "a = 1", "target": "PatchResources", "resources": resources});
    for (spec, words) in [
        (json!(null), ["input.spec.source", "give a KCL program"]),
        (json!({"sorce": "a = 1"}), ["input.spec.sorce", "did you mean \"source\""]),
        (json!({"source": "a = 1", "config": {"sortKeys": 1}}), ["config.sortKeys", "boolean"]),
        (
            json!({"source": "a = 1", "config": {"overrides": ["a"]}}),
            ["overrides[0]", "path=value"],
        ),
        (json!({"source": "a = 1", "dependencies": "k8s ="}), ["spec.dependencies", "line 1"]),
        (json!({"source": "a = 1", "target": "xr"}), ["input.spec.target", "did you mean \"XR\""]),
        (json!({"source": "a = 1", "ttl": "soon"}), ["input.spec.ttl", "not a duration"]),
        (
            json!({"source": "a = 1", "credentials": {"provider": "aws"}}),
            ["input.spec.credentials.provider", "kcl-registry"],
        ),
        (
            patching(json!([{"name": "a", "base": {}}, {"name": "a", "base": {"x": 1}}])),
            ["resources[1].name", "rename one"],
        ),
        (patching(json!([])), ["input.spec.resources", "at least one"]),
        (patching(json!([{"base": {}}])), ["resources[0].name", "give a name"]),
        (patching(json!([{"name": "a"}])), ["resources[0].base", "give an object"]),
    ] {
        assert_fails(&run_spec(spec, json!({})), &words);
    }
}

#[test]
fn null_stands_for_a_missing_field() {
    let spec =
        json!({"source": showing("1"), "target": null, "params": null, "config": {"debug": null}});
    assert_eq!(shown(&run_spec(spec, json!({}))), 1);
}

#[test]
fn what_has_no_effect_gets_a_warning() {
    let config = json!({"arguments": ["stage=prod"]});
    let spec = json!({"source": showing("option('stage')"), "resources": [{}], "config": config});
    let outcome = run_spec(spec, json!({}));
    assert_eq!(shown(&outcome), Value::Null);
    assert_eq!(reasons(&outcome), ["BulkheadInputIgnored"; 2]);
}

#[test]
fn ttl_sets_the_response_s() {
    let outcome = run_spec(json!({"source": "items = []", "ttl": "1m30s"}), json!({}));
    assert_eq!(outcome.response()["meta"]["ttl"], "90s");
}

#[test]
fn vendor_mode_takes_arguments() {
    let config = json!({"vendor": true, "arguments": ["n=1", "n=2", "word=010"]});
    let spec = json!({"source": showing("[option('n'), option('word')]"), "config": config});
    assert_eq!(shown(&run_spec(spec, json!({}))), json!([2, "010"]));
}

#[test]
fn config_shapes_the_output() {
    let value = |config| {
        let spec = json!({"source": showing("{a = None, _b = [None, 1]}"), "config": config});
        shown(&run_spec(spec, json!({})))
    };
    assert_eq!(value(json!({})), json!({"a": null}));
    assert_eq!(value(json!({"disableNone": true, "showHidden": true})), json!({"_b": [1]}));

    let source = "a = {metadata.name = 'a'}\nb = {metadata.name = 'b'}";
    let selected =
        run_spec(json!({"source": source, "config": {"pathSelectors": ["b"]}}), json!({}));
    assert_eq!(names(&selected), ["b"]);

    let strict =
        json!({"source": "a = 2147483647\nb = a + 1", "config": {"strictRangeCheck": true}});
    assert_fails(&run_spec(strict, json!({})), &["prog.k:2"]);
}

#[test]
fn an_error_in_the_program_is_fatal_and_has_its_place() {
    assert_fails(&run("a = 1\nitems = [b]"), &["input.spec.source", "prog.k:2:10", "items = [b]"]);
    assert_fails(&run("items = []\nassert False, 'too big'"), &["prog.k:2", "too big"]);
}
