//! The language, on a stand-in for the host.

mod extensions;
mod request;
mod semantics;
mod syntax;
mod time;
mod types;

use bulkhead_cel::{Arena, Evaluator, Scope, compile};
use bulkhead_sdk::testing::Fixture;
use bulkhead_sdk::{Value, json};

fn evaluate(request: &Value, source: &str) -> Result<bool, String> {
    let mut result = None;
    Fixture::from_request(request.clone()).run(|step| {
        let arena = Arena::default();
        let program = compile(&arena, source, Scope::Request);
        let program = program.unwrap_or_else(|error| panic!("{source}: {error}"));
        result = Some(Evaluator::new(&arena, step).on_request(program));
        Ok(())
    });
    result.unwrap().map_err(|error| error.to_string())
}

/// Each line is true of the request.
#[track_caller]
fn hold_of(request: &Value, lines: &str) {
    for source in lines.lines().filter(|line| !line.trim().is_empty()) {
        assert_eq!(evaluate(request, source), Ok(true), "{source}");
    }
}

#[track_caller]
fn hold(lines: &str) {
    hold_of(&json!({}), lines);
}

/// Each value compiles, and fails when it runs.
#[track_caller]
fn fail(cause: &str, values: &[&str]) {
    for value in values {
        let error = evaluate(&json!({}), &format!("[{value}] == []")).expect_err(value);
        assert!(error.contains(cause), "{value}: {error}");
    }
}

/// None of them compiles.
#[track_caller]
fn refused(cause: &str, sources: &[&str]) {
    for source in sources {
        let error = compile(&Arena::default(), source, Scope::Request).expect_err(source);
        assert!(error.to_string().contains(cause), "{source}: {error}");
    }
}
