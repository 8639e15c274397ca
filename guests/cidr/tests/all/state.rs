use crate::*;

fn first_host(field: &str) -> Fixture {
    step(json!({"cidrFunc": "cidrhost", "hostNum": 1, "prefixField": field}))
}

#[test]
fn a_prefix_can_come_from_the_context_by_a_gjson_path() {
    let list = json!([{"name": "a", "cidr": "10.1.0.0/16"}, {"name": "b", "cidr": "10.2.0.0/16"}]);
    for path in [
        r"example\.org/all.1.cidr",
        r"example\.org/all|1|cidr",
        r#"example\.org/all.#(name=="b").cidr"#,
        r"example\.org/all.@reverse.0.cidr",
        "exam*.1.cidr",
    ] {
        let fixture =
            first_host(&format!("context.{path}")).context("example.org/all", list.clone());
        assert_eq!(result(&fixture.run(run)), "10.2.0.1", "{path}");
    }
}

#[test]
fn an_error_names_the_path_and_shows_nothing_of_the_context() {
    for (path, cause) in [
        ("net.cidr", "the context has nothing at net.cidr"),
        ("net", "net of the context must be a string"),
        ("net.password", "not in CIDR notation"),
    ] {
        let fixture = first_host(&format!("context.{path}"));
        let outcome = fixture.context("net", json!({"password": "hunter2"})).run(run);
        assert_fails(&outcome, cause);
        assert!(!outcome.failure().unwrap().contains("hunter2"));
    }
}

#[test]
fn a_prefix_can_come_from_a_desired_resource() {
    let from =
        |field| first_host(field).desired("vpc", json!({"blocks": ["10.3.0.0/16"]})).run(run);
    assert_eq!(result(&from("desired.resources.vpc.resource.blocks[0]")), "10.3.0.1");
    assert_fails(&from("desired.resources.vpc.resource.cidr"), r#"resource "vpc" has no cidr"#);
    assert_fails(&from("desired.resources.net.resource.cidr"), r#"has composed "net""#);
    assert_fails(&from("desired.resources."), "desired.resources.NAME.resource.PATH");
}

#[test]
fn the_desired_xr_keeps_all_that_it_had() {
    let input = json!({
        "cidrFunc": "cidrnetmask",
        "prefixField": "desired.composite.resource.status.block",
        "outputField": "status.masks[1]",
        "ttl": "5m",
    });
    let mut composite = json!({
        "ready": "READY_TRUE",
        "connectionDetails": {"url": "YQ=="},
        "resource": {"status": {"block": "10.0.0.0/8"}},
    });
    let fixture =
        Fixture::from_request(json!({"desired": {"composite": composite}, "input": input}));
    let xr = json!({"apiVersion": "example.org/v1", "kind": "Net", "status": {"old": 1}});
    let outcome = fixture.prepare(prepare).composite(xr).run(run);

    let status = json!({"block": "10.0.0.0/8", "masks": [null, "255.0.0.0"]});
    composite["resource"] =
        json!({"apiVersion": "example.org/v1", "kind": "Net", "status": status});
    assert_eq!(outcome.response()["desired"]["composite"], composite);
    assert_eq!(outcome.response()["meta"]["ttl"], "300s");
}

#[test]
fn an_unknown_function_from_the_xr_is_not_shown() {
    let fixture =
        step(json!({"cidrFuncField": "spec.f"})).composite(json!({"spec": {"f": "hunter2"}}));
    let outcome = fixture.run(run);
    assert_fails(&outcome, "input.cidrFuncField: unknown function; use one of: cidrhost");
    assert!(!outcome.failure().unwrap().contains("hunter2"));
}
