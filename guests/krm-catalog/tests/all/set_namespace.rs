//! set-namespace, in each of its generations.

use super::*;

fn named(api_version: &str, kind: &str, metadata: Value) -> Value {
    object(api_version, kind, json!({"metadata": metadata}))
}

fn package() -> Vec<Value> {
    let subjects = json!([{"kind": "ServiceAccount", "name": "default", "namespace": "old"}]);
    let needs = json!({"config.kubernetes.io/depends-on": "apps/namespaces/old/Deployment/web"});
    vec![
        named("v1", "Namespace", json!({"name": "old"})),
        named("apps/v1", "Deployment", json!({"name": "web", "namespace": "old"})),
        named("v1", "Service", json!({"name": "web"})),
        named("v1", "Pod", json!({"name": "job", "namespace": "old", "annotations": needs})),
        named("example.org/v1", "Unknown", json!({"name": "it"})),
        named("apiextensions.k8s.io/v1", "CustomResourceDefinition", json!({"name": "its"})),
        object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", json!({"subjects": subjects})),
    ]
}

fn moved(tag: &str, items: &[Value]) -> Transformed {
    run(&format!("set-namespace:{tag}"), arguments(json!({"namespace": "new"})), items)
}

#[test]
fn each_generation_has_its_own_reach() {
    for (tag, expected) in [
        ("v0.2", [Some("new"), Some("new")]),
        ("v0.3.4", [None, None]),
        ("v0.4.1", [Some("new"), None]),
        ("latest", [Some("new"), None]),
    ] {
        let done = moved(tag, &package());
        let [service, unknown] = ["Service", "Unknown"].map(|kind| of_kind(&done, kind));
        assert_eq!(
            [&service, &unknown].map(|item| item["metadata"]["namespace"].as_str()),
            expected,
            "{tag}"
        );
        assert_eq!(of_kind(&done, "Namespace")["metadata"], json!({"name": "new"}));
        assert_eq!(of_kind(&done, "ClusterRoleBinding")["subjects"][0]["namespace"], "new");
        assert_eq!(of_kind(&done, "CustomResourceDefinition"), package()[5]);
        let pod = of_kind(&done, "Pod").to_string();
        assert_eq!(pod.contains("apps/namespaces/new/Deployment/web"), tag != "v0.2", "{tag}");
    }
}

#[test]
fn each_generation_has_its_own_words() {
    let messages = |tag| moved(tag, &package()).messages().join("\n");
    assert_eq!(messages("v0.2"), "");
    assert_eq!(messages("v0.3"), r#"namespace "old" updated to "new", 4 values changed"#);
    assert_eq!(messages("v0.4.1"), r#"namespace "","old" updated to "new", 5 value(s) changed"#);
    assert_eq!(
        messages("v0.4"),
        "namespace [default old] updated to \"new\", 5 value(s) changed\n\
         `depends-on` annotation namespace [old] updated to \"new\", 1 value(s) changed"
    );
}

#[test]
fn a_matcher_picks_by_namespace_or_by_origin() {
    let pod = |namespace: &str, origin: &str| {
        let annotations =
            json!({"internal.kpt.dev/upstream-identifier": format!("|Pod|{origin}|p")});
        named("v1", "Pod", json!({"namespace": namespace, "annotations": annotations}))
    };
    let pods = [pod("a", "x"), pod("b", "a"), pod("c", "x")];
    let config = own("SetNamespace", json!({"namespace": "new", "namespaceMatcher": "a"}));
    let items = run("set-namespace", config, &pods).items();
    assert_eq!(
        Vec::from_iter(items.iter().map(|item| &item["metadata"]["namespace"])),
        ["c", "new", "new"]
    );
    assert_fails(&moved("latest", &pods), "expect a single upstream namespace, found [a x]");
}

#[test]
fn the_package_context_gives_the_namespace_and_local_config_is_left() {
    let context = json!({"metadata": {"name": "kptfile.kpt.dev"}, "data": {"name": "shop"}});
    let done = run(
        "set-namespace",
        object("v1", "ConfigMap", context),
        &[LOCAL, "{apiVersion: v1, kind: Pod}"],
    );
    assert_eq!(done.yaml(0), LOCAL);
    assert_eq!(of_kind(&done, "Pod")["metadata"]["namespace"], "shop");
    let done = run("set-namespace", arguments(json!({"name": "shop"})), &[LOCAL]);
    assert_fails(&done, "`data.namespace` should not be empty");
}
