//! Histograms that are plain numbers, so that all of a record's take one lock, and a scrape one copy.

/// Each bucket is a series for every tenant and guest, so there are few.
const MAX_BOUNDS: usize = 14;

/// The upper bounds of a histogram's buckets.
pub type Bounds = &'static [f64];

/// From a small call to the default timeout.
pub const SECONDS: Bounds =
    &[0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0];
/// From next to nothing to half of the usual limit, and past it.
pub const FUEL: Bounds = &[1e5, 1e6, 1e7, 1e8, 1e9, 1e10];
/// From an empty guest to four times the usual limit.
pub const BYTES: Bounds =
    &[4.0 * MIB, 16.0 * MIB, 64.0 * MIB, 128.0 * MIB, 256.0 * MIB, 1024.0 * MIB];

const MIB: f64 = (1 << 20) as f64;

#[derive(Clone)]
pub struct Histogram {
    bounds: Bounds,
    counts: [u64; MAX_BOUNDS + 1],
    pub sum: f64,
}

impl Histogram {
    pub fn new(bounds: Bounds) -> Self {
        assert!(bounds.len() <= MAX_BOUNDS);
        Self { bounds, counts: [0; _], sum: 0.0 }
    }

    pub fn observe(&mut self, value: f64) {
        self.counts[self.bounds.partition_point(|bound| *bound < value)] += 1;
        self.sum += value;
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Each upper bound, with the count of its own bucket.
    pub fn buckets(&self) -> Vec<(f64, u64)> {
        self.bounds.iter().copied().chain([f64::INFINITY]).zip(self.counts).collect()
    }
}
