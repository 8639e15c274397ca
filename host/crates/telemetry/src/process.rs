//! The process's own metrics, under the names that Prometheus's client libraries give them.

use std::{fmt, fs};

use rustix::time::{ClockId, clock_gettime};

use crate::Page;

pub fn write(page: &mut Page<'_>) -> fmt::Result {
    let version = [([("version", env!("CARGO_PKG_VERSION"))], 1)];
    page.gauges("bulkhead_build_info", "Always 1.", version)?;
    let cpu = clock_gettime(ClockId::ProcessCPUTime);
    let seconds = cpu.tv_sec as f64 + cpu.tv_nsec as f64 / 1e9;
    page.counter("process_cpu_seconds", "User and system CPU time.", seconds)?;
    resident_bytes().map_or(Ok(()), |bytes| {
        page.gauge("process_resident_memory_bytes", "Resident memory.", bytes)
    })
}

/// `None` where there is no `/proc`.
fn resident_bytes() -> Option<usize> {
    let sizes = fs::read_to_string("/proc/self/statm").ok()?;
    let pages: usize = sizes.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size())
}
