//! Prints what recording and scraping cost, with every label in use.

use std::time::Instant;

use bulkhead_telemetry::{Call, DEFAULT_MAX_TENANTS, Metrics, Outcome, Run};
use http::HeaderMap;

const CALLS: u32 = 1_000_000;

fn main() {
    let (metrics, headers) = (Metrics::new(), HeaderMap::new());
    let names =
        |kind, count| (0..count).map(|number| format!("{kind}-{number}")).collect::<Vec<_>>();
    let (tenants, guests) = (names("team", DEFAULT_MAX_TENANTS + 1), names("guest", 17));
    let pairs = tenants.iter().cycle().zip(guests.iter().cycle());

    let started = Instant::now();
    for (tenant, guest) in pairs.take(CALLS as usize) {
        let mut call = Call::begin(&metrics, tenant, &headers);
        let started = Instant::now();
        let run = Run { tenant, guest, started, failure: None, fuel: 1, peak_memory: 1 };
        run.record(&metrics, || None);
        call.outcome = Outcome::Ok;
    }
    println!("a call with one run: {:?}", started.elapsed() / CALLS);

    let started = Instant::now();
    let page = metrics.render(|_| Ok(())).expect("a string takes any text");
    let (took, lines) = (started.elapsed(), page.lines().count());
    println!("a scrape of {lines} lines and {} bytes: {took:?}", page.len());
}
