use bulkhead_sdk::{Value, json};

use crate::{evaluate, hold, hold_of};

fn request() -> Value {
    let spec = json!({"size": 3, "none": null, "a/b~": [{"0": 1}], "0": "zero"});
    let db = json!({"resource": {"spec": spec}, "connectionDetails": {"password": "aHVzaA=="}});
    json!({
        "observed": {"composite": {"resource": {"spec": spec}}, "resources": {"db": db}},
        "desired": {"resources": {"db": db, "held": {"resource": {}, "ready": "READY_FALSE"}}},
        "context": {"a.io/b": {"stage": "dev"}, "count": 1},
    })
}

#[test]
fn objects_are_maps_whose_numbers_are_doubles() {
    hold_of(
        &request(),
        "
        type(observed.composite.resource.spec.size) == double && context.count == 1
        observed.composite.resource.spec['a/b~'][0]['0'] == 1
        observed.composite.resource.spec.map(key, key) == ['0', 'a/b~', 'none', 'size']
        has(observed.composite.resource.spec.none) && !has(observed.composite.resource.status)
        observed.composite.resource == desired.resources.db.resource
        context == {'count': 1, 'a.io/b': {'stage': 'dev'}} && !(dyn(1) in context)
        ",
    );
}

#[test]
fn states_and_resources_are_messages() {
    hold_of(
        &request(),
        "
        observed.resources.db.connection_details.password == b'hush'
        desired.resources.held.ready == 2 && observed.resources.db.ready == 0
        desired.resources.held.ready == apiextensions.fn.proto.v1.Ready.READY_FALSE
        has(observed.composite) && !has(desired.composite) && !has(desired.resources.db.ready)
        has(desired.resources.held.resource) && !has(desired.resources.held.connection_details)
        observed.resources.db == desired.resources.db && observed != desired
        type(observed) == apiextensions.fn.proto.v1.State && dyn(desired)['resources'].size() == 2
        ",
    );
}

#[test]
fn what_a_request_leaves_out_is_empty() {
    hold("desired.composite.resource == {} && observed.resources == {} && context == {}");
}

#[test]
fn every_member_of_a_large_object_is_found() {
    let large = Value::from_iter((0..100).map(|n| (n.to_string(), json!({"n": n}))));
    let source = "context.large.all(key, context.large[key].n == int(key))";
    hold_of(&json!({"context": {"large": large}}), source);
}

#[test]
fn a_failure_quotes_no_value() {
    for using in ["int(X) == 1", "context[X] == 1", "'a'.matches('(' + X)", "timestamp(X) == null"]
    {
        let source =
            using.replace('X', "string(observed.resources.db.connection_details.password)");
        assert!(!evaluate(&request(), &source).unwrap_err().contains("hush"), "{source}");
    }
}
