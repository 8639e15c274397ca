use super::*;

fn command(program: &str, format: &str, config: Value) -> Outcome {
    let spec = json!({"workdir": "/w", "files": ["main.k"], "externals": [], "format": format, "config": config});
    let fixture = Fixture::new().input(json!({"kind": "KCLCommand", "spec": spec}));
    fixture.file("w/main.k", program).prepare(bulkhead_kcl::prepare).run(bulkhead_kcl::run)
}

#[test]
fn the_result_is_the_step_s_output() {
    let text = |format| {
        let config = json!({"arguments": ["n=[1]"], "sortKeys": true});
        command("b = option('n')\na = 'on'", format, config).response()["output"]["text"].clone()
    };
    assert_eq!(text("yaml"), "a: 'on'\nb:\n- 1");
    assert_eq!(text("json"), "{\n    \"a\": \"on\",\n    \"b\": [\n        1\n    ]\n}");
}

#[test]
fn an_error_names_files_from_the_working_directory() {
    assert_fails(&command("a = b", "yaml", json!({})), &["--> main.k:1:5"]);
    assert_fails(&command("a = 1", "yaml", json!({"arguments": ["n"]})), &["name=value"]);
}

#[test]
fn no_statement_takes_effect_twice_in_the_command_or_in_a_step() {
    let program = "_a = []\n_b = []\nif True:\n    _a += [len(_b)]\n    _b += [1]\nb = _b\n";
    assert_eq!(command(program, "yaml", json!({})).response()["output"]["text"], "b:\n- 1");
    assert_eq!(shown(&run(&(program.to_owned() + &showing("b")))), json!([1]));
}
