use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use bulkhead_telemetry::{CallRecord, Metrics, Outcome, Run};
use http::HeaderMap;

fn run(metrics: &Metrics, tenant: &str, guest: &str, failure: Option<&'static str>, fuel: u64) {
    let run = Run { tenant, guest, started: Instant::now(), failure, fuel, peak_memory: 5 << 20 };
    run.record(metrics, || panic!("only a span has the XR's name"));
}

fn page(metrics: &Metrics) -> String {
    metrics.render(|_| Ok(())).unwrap()
}

#[track_caller]
fn assert_has(page: &str, lines: &[&str]) {
    for line in lines {
        assert!(page.lines().any(|found| found == *line), "no {line} in\n{page}");
    }
}

#[test]
fn a_call_counts_once_however_it_ends() {
    let metrics = Metrics::new();
    let begin = || CallRecord::begin(&metrics, "a", &HeaderMap::new());
    begin().outcome = Outcome::Ok;
    begin().outcome = Outcome::Refused;
    begin().queue_wait = Duration::from_millis(20);
    assert_has(
        &page(&metrics),
        &[
            r#"bulkhead_calls_total{tenant="a",outcome="ok"} 1"#,
            r#"bulkhead_calls_total{tenant="a",outcome="fatal"} 0"#,
            r#"bulkhead_calls_total{tenant="a",outcome="refused"} 1"#,
            r#"bulkhead_calls_total{tenant="a",outcome="cancelled"} 1"#,
            r#"bulkhead_call_duration_seconds_count{tenant="a"} 2"#,
            r#"bulkhead_queue_wait_seconds_sum{tenant="a"} 0.02"#,
            r#"bulkhead_queue_wait_seconds_bucket{le="0.01",tenant="a"} 1"#,
            r#"bulkhead_queue_wait_seconds_bucket{le="0.025",tenant="a"} 2"#,
        ],
    );
}

#[test]
fn a_bucket_includes_its_bound() {
    let metrics = Metrics::new();
    run(&metrics, "a", "kcl", None, 100_000);
    run(&metrics, "a", "kcl", None, 100_001);
    run(&metrics, "a", "kcl", Some("fuel"), u64::MAX);
    assert_has(
        &page(&metrics),
        &[
            r#"bulkhead_runs_total{tenant="a",guest="kcl",outcome="ok"} 2"#,
            r#"bulkhead_runs_total{tenant="a",guest="kcl",outcome="fuel"} 1"#,
            r#"bulkhead_run_fuel_bucket{le="100000.0",tenant="a",guest="kcl"} 1"#,
            r#"bulkhead_run_fuel_bucket{le="10000000000.0",tenant="a",guest="kcl"} 2"#,
            r#"bulkhead_run_fuel_bucket{le="+Inf",tenant="a",guest="kcl"} 3"#,
            r#"bulkhead_run_peak_memory_bytes_sum{tenant="a",guest="kcl"} 15728640.0"#,
        ],
    );
}

#[test]
fn names_past_the_bounds_share_a_label_and_no_run_is_lost() {
    let metrics = Metrics::new();
    metrics.set_max_tenants(2);
    for number in 0..1000 {
        run(&metrics, "noisy", &number.to_string(), None, 0);
    }
    run(&metrics, "quiet", "kcl", None, 0);
    for number in 0..1000 {
        run(&metrics, &number.to_string(), "kcl", None, 0);
    }
    let page = page(&metrics);
    assert_eq!(page.matches("\nbulkhead_runs_total").count(), 16 + 3);
    assert_has(
        &page,
        &[
            r#"bulkhead_runs_total{tenant="noisy",guest="_other",outcome="ok"} 984"#,
            r#"bulkhead_runs_total{tenant="quiet",guest="kcl",outcome="ok"} 1"#,
            r#"bulkhead_runs_total{tenant="_other",guest="kcl",outcome="ok"} 1000"#,
        ],
    );
}

#[test]
fn no_name_can_forge_or_repeat_a_series() {
    let metrics = Metrics::new();
    for name in ["a\"} 1 \\", "a\nforged 1", "a\0", "", "_other", &"x".repeat(1 << 20)] {
        run(&metrics, name, name, None, 0);
    }
    let page = page(&metrics);
    assert_has(
        &page,
        &[
            r#"bulkhead_runs_total{tenant="a\"} 1 \\",guest="a\"} 1 \\",outcome="ok"} 1"#,
            r#"bulkhead_runs_total{tenant="_other",guest="_other",outcome="ok"} 5"#,
        ],
    );
    let series: Vec<_> = page.lines().filter_map(|line| Some(line.rsplit_once(' ')?.0)).collect();
    assert_eq!(series.iter().collect::<BTreeSet<_>>().len(), series.len());
}
