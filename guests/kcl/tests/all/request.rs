use super::*;

fn read(expression: &str, fields: Value) -> Value {
    shown(&run_spec(json!({"source": showing(expression)}), fields))
}

#[test]
fn strings_and_numbers_keep_their_types() {
    let read = |expression| read(expression, json!({}));
    assert_eq!(
        read("p.oxr.spec.words + ['no', '0x1F']"),
        json!(["on", "010", "1e3", "no", "0x1F"])
    );
    assert_eq!(
        read("[typeof(p.oxr.spec.size), typeof(p.oxr.spec.ratio)]"),
        json!(["int", "float"])
    );
    assert_eq!(read("[p.oxr.spec['a/b'].c.d, p.oxr.spec.none or 'unset']"), json!([1, "unset"]));
}

#[test]
fn the_state_has_function_kcl_s_shape() {
    let fields = json!({
        "observed": {"resources": {"db": {"resource": {"a": 1}, "connectionDetails": {"k": "dg=="}}}},
        "desired": {
            "composite": {"resource": {"status": {"b": 2}}},
            "resources": {"dns": {"resource": {"c": 3}, "ready": "READY_FALSE"}},
        },
        "context": {"list": [1], "map": {"d": 4}},
        "extraResources": {"none": {}},
        "requiredResources": {"vpcs": {"items": [{"resource": {"e": 5}}]}},
    });
    assert_eq!(
        read("{k: v for k, v in p if k != 'oxr'}", fields),
        json!({
            "ctx": {"list": [1], "map": {"d": 4}},
            "dcds": {"dns": {"Resource": {"c": 3}, "Ready": "False"}},
            "dxr": {"apiVersion": "example.org/v1", "kind": "App", "status": {"b": 2}},
            "extraResources": {"none": []},
            "ocds": {"db": {"Resource": {"a": 1}, "ConnectionDetails": {"k": "dg=="}}},
            "requiredResources": {"vpcs": [{"Resource": {"e": 5}}]},
        })
    );
}

#[test]
fn the_user_s_params_come_in_order_and_replace_no_state() {
    let source = showing("[[k for k in p][:3], p.b, p.unset, p.oxr.kind]");
    let params = json!({"b": [null], "unset": null, "oxr": {"kind": "Mine"}});
    let outcome = run_spec(json!({"source": source, "params": params}), json!({}));
    assert_eq!(shown(&outcome), json!([["b", "ctx", "dcds"], [null], {}, "App"]));
}

#[test]
fn the_resource_list_holds_the_input_and_the_params() {
    let list = read("option('resource_list')", json!({}));
    let spec = &list["functionConfig"]["spec"];
    assert_eq!((&list["items"], &list["functionConfig"]["kind"]), (&json!([]), &json!("KCLRun")));
    assert_eq!((&spec["target"], &spec["config"]), (&json!("Default"), &json!({})));
    assert_eq!(spec["params"]["oxr"]["metadata"]["name"], "shop");
}

#[test]
fn env_is_the_environment_that_the_host_gives() {
    assert_eq!(read("option('env').CARGO_PKG_NAME", json!({})), env!("CARGO_PKG_NAME"));
}

#[test]
fn only_the_desired_xr_makes_missing_parents() {
    let assign = |from| run(&format!("_x = {from}\n_x.status.db.port = 1\nitems = [_x]"));
    assert_eq!(
        assign("option('params').dxr").desired_composite()["status"],
        json!({"db": {"port": 1}})
    );
    assert_fails(&assign("option('params').oxr"), &["prog.k:2"]);
}

#[test]
fn a_change_reaches_a_later_option_as_in_official_kcl() {
    let source = "grow = lambda spec { spec.size = 9 }\n_a = grow(option('params').oxr.spec)\n";
    assert_eq!(shown(&run(&(source.to_owned() + &showing("option('params').oxr.spec.size")))), 9);
}

#[test]
fn only_what_the_program_reads_has_to_fit() {
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    let fields = json!({"context": {"a": {"deep": deep, "flat": 1}}});
    assert_eq!(read("p.ctx.a.flat", fields.clone()), 1);
    assert_fails(&run_spec(json!({"source": showing("p.ctx.a.deep")}), fields), &["cannot hold"]);
}

#[test]
fn a_wide_object_is_the_same_by_member_and_whole_at_any_level() {
    let odd = ["", "a\"b", "a/b~", "Z", "é", "{"].map(str::to_owned);
    let keys = odd.into_iter().chain((0..40).map(|at| format!("k{at}")));
    let wide = Value::from_iter(keys.map(|key| (key.clone(), json!({"of": [key, 1, null]}))));
    let fields = json!({"context": {"a": wide, "b": {"c": wide, "d": {"e": wide}}}});
    for at in ["p.ctx.a", "p.ctx.b.c", "p.ctx.b.d.e"] {
        let program = format!("[{at}.k7, {at}, {{k: {at}[k] for k in {at}}}]");
        assert_eq!(read(&program, fields.clone()), json!([wide["k7"], wide, wide]), "{at}");
    }
}

#[test]
fn going_over_a_wide_object_leaves_the_objects_in_it_unread() {
    let deep = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    let wide = Value::from_iter((0..40).map(|at| (format!("k{at}"), deep.clone())));
    let fields = json!({"context": {"a": {"b": wide}}});
    assert_eq!(read("len([key for key in p.ctx.a.b])", fields), 40);
}

#[test]
fn a_table_is_the_same_at_any_level_and_its_objects_stay_unread() {
    let plain = [json!("{"), json!(1), json!(null), json!([{"a": 1}])];
    let mut table = Value::from_iter((0..40).map(|at| (format!("k{at}"), plain[at % 4].clone())));
    table["object"] = json!({"a": {"b": 1}});
    let fields = json!({"context": {"a": table, "b": {"c": table, "d": {"e": table}}}});
    for at in ["p.ctx.a", "p.ctx.b.c", "p.ctx.b.d.e"] {
        let program = format!("[{at}.k9, {at}.object.a, {at}]");
        assert_eq!(read(&program, fields.clone()), json!([1, {"b": 1}, table]), "{at}");
    }
    table["object"] = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    assert_eq!(read("len([key for key in p.ctx.a])", json!({"context": {"a": table}})), 41);
}
