use std::sync::LazyLock;

use bulkhead_sandbox::Embedded;
use serde_json::{Value, json};

use super::*;

static BUILTINS: LazyLock<Builtins> = LazyLock::new(|| {
    let table = r#"
        [[guest]]
        name = "auto-ready"
        group = "autoready.fn.crossplane.io"
        kinds = ["Input"]
        marks = ["/celHealthCheckCustomization"]
        needs_input = false

        [[guest]]
        name = "environment-configs"
        group = "environmentconfigs.fn.crossplane.io"
        kinds = ["Input"]
        marks = ["/spec/environmentConfigs"]

        [[guest]]
        name = "patch-and-transform"
        group = "pt.fn.crossplane.io"
        kinds = ["Resources"]
        environment = ["OTHER", "PATCHES_DEFAULT_SOURCE"]

        [[guest]]
        name = "only-krm"
    "#;
    Builtins::parse(table, |_| Some(Embedded { wasm: &[], digest: [0; 32] })).unwrap()
});

fn calls(input: Value) -> Result<Vec<GuestCall>> {
    let input = (!input.is_null()).then(|| Document::encode(&input).unwrap());
    let mappings = ["Widget=any.wasm", "Widget.a.org=a.wasm", "Resources.b.org=b.wasm"];
    let routes = Routes {
        builtins: &BUILTINS,
        default: DefaultGuest::Named(Location::File("default.wasm".into())),
        mappings: mappings.map(|mapping| Mapping::parse(mapping, &BUILTINS).unwrap()).into(),
    };
    Ok(match route(input, &routes)? {
        Route::One(call) => vec![call],
        Route::Chain(calls) => calls,
    })
}

fn guests(input: Value) -> String {
    let calls = calls(input).unwrap();
    calls.iter().map(|call| call.guest.name()).collect::<Vec<_>>().join(" ")
}

fn refusal(input: Value) -> String {
    calls(input).err().unwrap().to_string()
}

#[test]
fn a_mapped_kind_goes_to_the_last_mapping_that_fits() {
    for (api_version, kind, guest) in [
        ("a.org/v1", "Widget", "a.wasm"),
        ("b.org/v1", "Widget", "any.wasm"),
        ("b.org/v1", "Resources", "b.wasm"),
        ("a.org/v1", "Resources", "patch-and-transform"),
    ] {
        assert_eq!(guests(json!({"apiVersion": api_version, "kind": kind})), guest);
    }
}

#[test]
fn the_kind_decides_whatever_the_api_version() {
    assert_eq!(
        guests(json!({"apiVersion": "pt.crossplane.io/v1", "kind": "Resources"})),
        "patch-and-transform"
    );
    let wrong_group = json!({"apiVersion": "autoready.fn.crossplane.io/v1", "kind": "Resources"});
    assert_eq!(guests(wrong_group), "patch-and-transform");
}

#[test]
fn the_group_decides_when_the_kind_is_misspelt() {
    assert_eq!(
        guests(json!({"apiVersion": "pt.fn.crossplane.io/v1", "kind": "Resource"})),
        "patch-and-transform"
    );
}

#[test]
fn the_two_input_kinds_differ_by_group_and_then_by_fields() {
    let input = |group: &str, field: &str, value: Value| {
        guests(json!({"apiVersion": format!("{group}/v1"), "kind": "Input", field: value}))
    };
    assert_eq!(
        input("environmentconfigs.fn.crossplane.io", "ttl", json!("1s")),
        "environment-configs"
    );
    assert_eq!(input("template.fn.crossplane.io", "ttl", json!("1s")), "auto-ready");
    assert_eq!(input("template.fn.crossplane.io", "metadata", json!({})), "auto-ready");
    assert_eq!(
        input("template.fn.crossplane.io", "spec", json!({"environmentConfigs": []})),
        "environment-configs"
    );
}

#[test]
fn a_field_that_several_guests_take_decides_nothing() {
    let input = json!({"kind": "Input", "ttl": "1s", "spec": {"environmentConfigs": []}});
    assert_eq!(guests(input), "environment-configs");
}

#[test]
fn a_shared_kind_with_the_fields_of_two_guests_or_of_none_is_refused() {
    let spec = json!({"environmentConfigs": []});
    let of_two = json!({"kind": "Input", "celHealthCheckCustomization": {}, "spec": spec});
    for input in [of_two, json!({"kind": "Input", "spec": {"policy": {}}})] {
        assert!(refusal(input).ends_with(
            "the fields do not tell which is meant; give the apiVersion one of these groups: \
             autoready.fn.crossplane.io, environmentconfigs.fn.crossplane.io"
        ));
    }
}

#[test]
fn fields_decide_for_an_unknown_kind_but_claim_no_other_functions_step() {
    let input = json!({"kind": "Other", "spec": {"environmentConfigs": []}});
    let default = DefaultGuest::Named(Location::File("default.wasm".into()));
    let routes = Routes { builtins: &BUILTINS, default, mappings: Vec::new() };
    assert!(!routes.is_known(&Document::encode(&input).unwrap()));
    assert_eq!(guests(input), "environment-configs");
}

#[test]
fn another_functions_input_is_not_taken_for_ours() {
    let input =
        json!({"apiVersion": "sequencer.fn.crossplane.io/v1beta1", "kind": "Input", "rules": []});
    assert!(
        refusal(input)
            .starts_with(r#"input: no guest takes kind "Input" of apiVersion "sequencer"#)
    );
    assert!(refusal(json!({"kind": "Chian"})).ends_with(r#"did you mean "Chain"?"#));
}

#[test]
fn no_input_goes_to_the_default_guest() {
    assert_eq!(guests(Value::Null), "default.wasm");
    let steps = json!([{"kind": "Resources"}, {}, null]);
    assert_eq!(
        guests(json!({"kind": "Chain", "spec": {"steps": steps}})),
        "patch-and-transform default.wasm default.wasm"
    );
}

#[test]
fn our_own_kinds_refuse_unknown_fields_with_their_path() {
    let guest = json!({"kind": "Guest", "spec": {"source": "a.wasm", "limits": {"fule": 1}}});
    assert_eq!(
        refusal(json!({"kind": "Chain", "spec": {"steps": [{}, guest]}})),
        r#"input.spec.steps[1].spec.limits.fule: unknown field "fule"; did you mean "fuel"?"#
    );
}

#[test]
fn a_chain_has_between_one_and_the_most_steps_and_no_chain() {
    let chain = |steps: Vec<Value>| json!({"kind": "Chain", "spec": {"steps": steps}});
    assert_eq!(
        refusal(chain(vec![])),
        "input.spec.steps: give a list of inputs, one for each step"
    );
    assert_eq!(calls(chain(vec![json!({}); MAX_CHAIN_STEPS])).unwrap().len(), MAX_CHAIN_STEPS);
    assert!(refusal(chain(vec![json!({}); MAX_CHAIN_STEPS + 1])).contains("at most 32 steps"));
    assert!(refusal(chain(vec![chain(vec![json!({})])])).contains("cannot hold a Chain"));
}

#[test]
fn a_guest_with_no_kinds_takes_no_step() {
    assert!(refusal(json!({"kind": "Other"})).contains("no guest takes"));
    let named = calls(json!({"kind": "Guest", "spec": {"source": "only-krm"}})).unwrap();
    assert_eq!(named[0].guest, Location::File("only-krm".into()));
}

#[test]
fn no_guest_is_assumed_while_a_default_source_is_set() {
    let assumed = |set: &str| DefaultGuest::assume(&BUILTINS, |name| name == set);
    assert_eq!(assumed("OTHER").location().unwrap().name(), "auto-ready");
    let reason = assumed("PATCHES_DEFAULT_SOURCE").location().unwrap_err().to_owned();
    assert!(
        reason.contains("PATCHES_DEFAULT_SOURCE") && reason.contains("--default-guest"),
        "{reason}"
    );
}
