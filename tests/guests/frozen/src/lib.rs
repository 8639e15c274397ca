//! Stands for the guests that users have built on WIT 1.0.0, so it uses no SDK.
//!
//! `wit/` here is a copy of that release's and never changes. The guest implements every world and
//! imports every function, so it links only while the host still has all of them.
#![cfg(target_family = "wasm")]
#![allow(unsafe_code, missing_docs, reason = "generated code")]

wit_bindgen::generate!({
    path: "wit",
    inline: "package bulkhead:frozen;
        world both {
            include bulkhead:guest/checked-function@1.0.0;
            include bulkhead:guest/krm-function@1.0.0;
        }",
    world: "bulkhead:frozen/both",
    generate_all,
});

use bulkhead::guest::problems::Problem;
use bulkhead::guest::types::Subject;
use bulkhead::guest::{
    context, credentials, desired, observed, required, resource_list, response, sources, step,
};
use exports::bulkhead::guest::{checker, krm_runner, preparer, runner};

struct Frozen;

export!(Frozen);

impl preparer::Guest for Frozen {
    fn prepare(input: Option<String>) -> Result<Vec<u8>, Problem> {
        Ok(input.unwrap_or_else(|| "null".into()).into_bytes())
    }
}

impl checker::Guest for Frozen {
    fn check(_: Option<String>, _: Result<Vec<u8>, Problem>) -> checker::Report {
        let problem = Problem { message: "checked on 1.0.0".into(), place: None };
        let finding = checker::Finding { severity: checker::Severity::Warning, problem };
        checker::Report { findings: vec![finding], makes: None, needs: Vec::new() }
    }
}

impl runner::Guest for Frozen {
    /// Composes `copy` from the XR, and gives what `prepare` made as its output.
    fn run() -> Result<(), Problem> {
        if step::input().is_some_and(|input| input.get("/trespass").is_some()) {
            resource_list::image();
        }
        read_everything();
        write_everything();
        let xr = observed::body(&Subject::Composite).expect("a request has an XR");
        desired::set_body(&Subject::Composed("copy".into()), &xr.to_json());
        let prepared = String::from_utf8(step::prepared()).expect("`prepare` gives JSON");
        response::set_output(&format!(r#"{{"prepared": {prepared}}}"#));
        Ok(())
    }
}

fn read_everything() {
    let xr = &Subject::Composite;
    let channel = required::Channel::RequiredResources;
    step::capabilities();
    step::tag();
    step::carries(step::Section::Context);
    observed::names();
    observed::connection_details(xr);
    desired::names();
    desired::body(xr);
    desired::connection_details(xr);
    desired::get_readiness(xr);
    for key in context::keys() {
        context::get(&key).and_then(|value| value.part("")).map(|whole| whole.keys());
    }
    required::resource_names(channel);
    required::resources(channel, "none");
    required::resource_details(channel, "none");
    required::schema_names();
    required::schema("none");
    credentials::names();
    credentials::get("none");

    let options = sources::FetchOptions { main: false, allow_insecure: false, login: None };
    if let Ok(source) = sources::open(".").or_else(|_| sources::fetch(".", &options)) {
        let start = source.start();
        _ = (source.kind(&start), source.read(&start), source.entries(&start));
    }
}

fn write_everything() {
    let passing = &Subject::Composed("passing".into());
    desired::set_connection_details(passing, &Vec::new());
    desired::set_readiness(passing, desired::Readiness::Ready);
    desired::remove(passing);
    context::set("passing", "1");
    context::remove("passing");

    let selector = required::Selector {
        api_version: "v1".into(),
        kind: "ConfigMap".into(),
        criteria: required::Criteria::All,
        namespace: None,
    };
    required::require_resources(required::Channel::RequiredResources, "maps", &selector);
    required::require_schema("map", "v1", "ConfigMap");
    response::add_result(&response::StepResult {
        severity: response::Severity::Normal,
        message: "ran on 1.0.0".into(),
        reason: None,
        target: None,
    });
    response::add_condition(&response::Condition {
        name: "Frozen".into(),
        status: response::ConditionStatus::Met,
        reason: "Ran".into(),
        message: None,
        target: None,
    });
    response::set_ttl(0);
}

impl krm_runner::Guest for Frozen {
    /// Replaces each item with itself, and reports once.
    fn run() -> Result<(), Problem> {
        let json = resource_list::Format::Json;
        resource_list::config(json);
        let mut copies = Vec::new();
        for item in resource_list::items() {
            let text = resource_list::get(item.id, json);
            resource_list::set(item.id, json, &text);
            resource_list::remove(item.id);
            copies.push(resource_list::add(json, &text));
        }
        resource_list::retain(&copies);
        resource_list::report(&resource_list::Finding {
            message: "ran on 1.0.0".into(),
            severity: None,
            reference: None,
            field: None,
            file: None,
            tags: Vec::new(),
        });
        Ok(())
    }
}
