//! `prepare`, its cache, and the sources that it reads.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bulkhead_function::{Answer, Function};
use bulkhead_proto::Document;
use bulkhead_shares::Tenant;
use serde_json::json;
use tokio::task::JoinSet;

use crate::support::*;

fn prepared_anew(answer: &Answer) -> bool {
    answer.printed.stdout == "preparing\n"
}

async fn read(function: &Function, reference: &str, path: &str) -> Answer {
    run(function, guest(MIRROR, json!({"read": [reference, path]}))).await
}

fn function_with_sources(folder: &Path) -> Function {
    function_with(|options| options.sandbox.source_dirs = vec![folder.to_path_buf().into()])
}

#[tokio::test]
async fn an_input_is_prepared_once_in_whatever_order_its_keys_come() {
    let function = function();
    let mut anew = Vec::new();
    for input in [
        r#"{"context": {"a": 1, "b": 2}}"#,
        r#"{"context": {"b": 2, "a": 1}}"#,
        r#"{"context": {"a": 2, "b": 1}}"#,
    ] {
        let text =
            format!(r#"{{"kind": "Guest", "spec": {{"source": "{MIRROR}", "input": {input}}}}}"#);
        let mut sent = request(json!({}));
        sent.input = Some(Document::from_json(&text).unwrap().to_struct().unwrap());
        anew.push(prepared_anew(&function.run(sent).await));
    }
    assert_eq!(anew, [true, false, true]);
}

/// How many of twenty tenants run a `prepare` that sleeps this long, when they all call at once.
async fn preparations_among_tenants(milliseconds: u64) -> usize {
    let function = Arc::new(function());
    run(&function, guest(HOSTILE, json!({}))).await;
    tokio::time::pause();
    let call = |tenant: usize| {
        let function = function.clone();
        let sent = request(guest(HOSTILE, json!({"prepare": {"sleep": milliseconds}})));
        let call = async move { function.run_as_current_tenant(sent).await };
        Tenant::new(&tenant.to_string()).scope(call)
    };
    let answers = JoinSet::from_iter((0..20).map(call)).join_all().await;
    assert!(answers.iter().all(|answer| answer.response.fatal().is_none()));
    let fuel_of_a_run = answers.iter().map(|answer| answer.usage.fuel).min().unwrap();
    answers.iter().filter(|answer| answer.usage.fuel > fuel_of_a_run).count()
}

#[tokio::test]
async fn tenants_share_one_prepare() {
    assert_eq!(preparations_among_tenants(100).await, 1);
}

#[tokio::test]
async fn tenants_start_one_more_prepare_beside_one_that_is_slow() {
    assert_eq!(preparations_among_tenants(4000).await, 2);
}

#[tokio::test]
async fn prepare_cannot_reach_a_requests_state() {
    let answer = run(&function(), guest(HOSTILE, json!({"prepare": "read-state"}))).await;
    assert_mentions(fatal(&answer), &["a request's state in `prepare`"]);
}

#[tokio::test]
async fn prepare_is_metered_and_its_failure_on_a_limit_is_not_kept() {
    let function = function();
    for (act, flag) in [("loop", "--fuel"), ("allocation-bomb", "--memory-limit")] {
        for _ in 0..2 {
            let answer = run(&function, guest(HOSTILE, json!({"prepare": act}))).await;
            assert_mentions(fatal(&answer), &[flag]);
            assert!(answer.usage.fuel > 0);
        }
    }
}

#[tokio::test]
async fn a_refused_input_stays_refused_at_no_cost() {
    let function = function();
    let first = run(&function, guest(MIRROR, json!({"compse": {}}))).await;
    let second = run(&function, guest(MIRROR, json!({"compse": {}}))).await;
    assert_mentions(fatal(&first), &["input.spec.input.compse", r#"did you mean "compose"?"#]);
    assert_eq!((fatal(&second), second.usage.fuel), (fatal(&first), 0));
}

#[tokio::test]
async fn a_changed_source_is_prepared_anew() {
    let folder = tempfile::tempdir().unwrap();
    let function = function_with_sources(folder.path());
    fs::write(folder.path().join("file"), "old").unwrap();
    assert_eq!(output(&read(&function, "file", "file").await)["prepared"], "old");
    assert!(!prepared_anew(&read(&function, "file", "file").await));

    fs::write(folder.path().join("file"), "newer").unwrap();
    tokio::time::sleep(Duration::from_millis(1100)).await;
    assert_eq!(output(&read(&function, "file", "file").await)["prepared"], "newer");
}

#[tokio::test]
async fn no_path_or_link_leads_out_of_a_source_directory() {
    let outer = tempfile::tempdir().unwrap();
    let inner = outer.path().join("inner");
    let secret = outer.path().join("secret");
    fs::create_dir(&inner).unwrap();
    fs::write(&secret, "secret").unwrap();
    fs::write(inner.join("open"), "open").unwrap();
    std::os::unix::fs::symlink(&secret, inner.join("link")).unwrap();

    let function = function_with_sources(&inner);
    assert_eq!(output(&read(&function, inner.to_str().unwrap(), "open").await)["prepared"], "open");
    for way_out in ["../secret", "link", secret.to_str().unwrap()] {
        assert_mentions(fatal(&read(&function, ".", way_out).await), &["input.spec.input.read"]);
        assert_mentions(fatal(&read(&function, way_out, "open").await), &["input.spec.input.read"]);
    }
}
