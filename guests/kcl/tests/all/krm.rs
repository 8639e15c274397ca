//! `KCLRun` as a KRM function.

use bulkhead_kcl::krm::run;
use bulkhead_sdk::testing::Package;
use bulkhead_sdk::{Value, json};

const WEB: &str =
    "# The shop.\nkind: Deployment\nmetadata:\n  name: 'web'\nspec:\n  replicas: 1 # by hand\n";
const SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n";
const IDENTITY: &str = "items = option('items')";

fn program(spec: Value) -> Value {
    json!({"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLRun", "spec": spec})
}

#[test]
fn a_changed_item_keeps_its_comments_quotes_and_order() {
    let source = "items = [i | {spec.replicas = option('params').n} for i in option('items')]";
    let config = program(json!({"source": source, "params": {"n": 3}}));
    let done = Package::new().config(config).item(WEB).run(run);
    assert_eq!(done.yaml(0), WEB.replace('1', "3"));
}

#[test]
fn the_output_decides_which_items_there_are_and_their_order() {
    let source = "items = [{kind = 'New'}] + option('resource_list').items[::-1][:1]";
    let package = Package::new().config(program(json!({"source": source})));
    let done = package.item(WEB).item(SERVICE).run(run);
    assert_eq!([done.yaml(0), done.yaml(1)], ["kind: New\n", SERVICE]);
    assert_eq!(done.items().len(), 2);
}

#[test]
fn items_outside_the_constraints_are_dropped_with_a_warning() {
    let constraints = json!({"resourceRules": [{"apiVersions": ["*"], "kinds": ["Service"]}]});
    let config = program(json!({"source": IDENTITY, "matchConstraints": constraints}));
    let done = Package::new().config(config).item(WEB).item(SERVICE).run(run);
    assert_eq!((done.items().len(), done.yaml(0)), (1, SERVICE.to_owned()));
    assert_eq!(done.findings()[0].reference.as_ref().unwrap().kind, "Deployment");
}

#[test]
fn a_program_among_the_items_runs_if_there_is_no_config() {
    let program = program(json!({"source": "./main.k"}));
    let package = Package::new().file("main.k", "items = [{seen = len(option('items'))}]");
    assert_eq!(package.item(program).item(WEB).run(run).items(), [json!({"seen": 1})]);
}

#[test]
fn a_programs_own_file_stays_in_its_package() {
    let mut config = program(json!({"source": "items = []"}));
    config["metadata"] = json!({"annotations": {"internal.config.kubernetes.io/path": "fn.yaml"}});
    assert_eq!(Package::new().config(&config).item(&config).item(WEB).run(run).items(), [config]);
}

#[test]
fn faults_name_their_place() {
    let ran = |spec| Package::new().config(program(spec)).run(run);
    let failed = ran(json!({"source": "assert False, 'no replicas'"}));
    let failure = failed.failure().unwrap();
    assert!(failure.starts_with("functionConfig.spec.source") && failure.contains("no replicas"));
    let misspelt = ran(json!({"source": IDENTITY, "parms": {}}));
    assert!(misspelt.messages()[0].contains("did you mean \"params\""));
}
