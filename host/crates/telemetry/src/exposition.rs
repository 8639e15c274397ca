//! Writes the metrics in the OpenMetrics text format.

use std::fmt;
use std::time::Instant;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeCounterValue, EncodeGaugeValue, NoLabelSet, text,
};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use crate::histogram::Histogram;
use crate::metrics::{Counts, GuestCounts, TenantCounts};
use crate::{Metrics, Outcome, process};

/// A series' labels, as names and values.
type Labels<'a, const N: usize> = [(&'a str, &'a str); N];

/// The answer to a scrape, while it is written.
pub struct Page<'a>(DescriptorEncoder<'a>);

impl Page<'_> {
    /// Writes a gauge that has no labels.
    pub fn gauge(&mut self, name: &str, help: &str, value: impl EncodeGaugeValue) -> fmt::Result {
        self.0.encode_descriptor(name, help, None, MetricType::Gauge)?.encode_gauge(&value)
    }

    /// Writes a gauge's series.
    pub fn gauges<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels<'a, N>, u64)>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Gauge)?;
        series
            .into_iter()
            .try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&value))
    }

    /// Writes a counter that has no labels. Its name gets `_total`.
    pub fn counter(
        &mut self,
        name: &str,
        help: &str,
        value: impl EncodeCounterValue,
    ) -> fmt::Result {
        let mut counter = self.0.encode_descriptor(name, help, None, MetricType::Counter)?;
        counter.encode_counter::<NoLabelSet, _, u64>(&value, None)
    }

    /// Writes a counter's series. Its name gets `_total`.
    pub fn counters<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels<'a, N>, u64)>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Counter)?;
        series.into_iter().try_for_each(|(labels, value)| {
            family.encode_family(&labels)?.encode_counter::<NoLabelSet, _, u64>(&value, None)
        })
    }

    fn histograms<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        mut series: impl Iterator<Item = (Labels<'a, N>, &'a Histogram)>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Histogram)?;
        series.try_for_each(|(labels, it)| {
            let mut one = family.encode_family(&labels)?;
            one.encode_histogram::<NoLabelSet>(it.sum, it.count(), &it.buckets(), None)
        })
    }

    fn calls(&mut self, counts: &Counts) -> fmt::Result {
        let outcomes = counts.tenants.iter().flat_map(|(tenant, counts)| {
            Outcome::ALL.map(|outcome| {
                (
                    [("tenant", tenant), ("outcome", outcome.name())],
                    counts.outcomes[outcome as usize],
                )
            })
        });
        self.counters("bulkhead_calls", "Calls of RunFunction that have ended.", outcomes)?;
        let mut histogram = |name, help, of: fn(&TenantCounts) -> &Histogram| {
            let series =
                counts.tenants.iter().map(|(tenant, counts)| ([("tenant", tenant)], of(counts)));
            self.histograms(name, help, series)
        };
        histogram(
            "bulkhead_call_duration_seconds",
            "Time of an admitted call, waits included.",
            |series| &series.duration,
        )?;
        histogram(
            "bulkhead_queue_wait_seconds",
            "Time that a call waited for its turn.",
            |series| &series.queue_wait,
        )
    }

    fn runs(&mut self, counts: &Counts) -> fmt::Result {
        let guests = counts.tenants.iter().flat_map(|(tenant, counts)| {
            counts
                .guests
                .iter()
                .map(move |(guest, counts)| ([("tenant", tenant), ("guest", guest)], counts))
        });
        let outcomes = guests.clone().flat_map(|([tenant, guest], counts)| {
            counts
                .outcomes
                .iter()
                .map(move |(outcome, count)| ([tenant, guest, ("outcome", *outcome)], *count))
        });
        self.counters("bulkhead_runs", "Runs of a guest that have ended.", outcomes)?;
        let mut histogram = |name, help, of: fn(&GuestCounts) -> &Histogram| {
            self.histograms(name, help, guests.clone().map(|(labels, counts)| (labels, of(counts))))
        };
        histogram(
            "bulkhead_run_duration_seconds",
            "Time of a run, loading and preparing included.",
            |series| &series.duration,
        )?;
        histogram("bulkhead_run_fuel", "Fuel that a run burnt.", |series| &series.fuel)?;
        histogram("bulkhead_run_peak_memory_bytes", "The most memory that a run held.", |series| {
            &series.peak_memory
        })
    }
}

impl Metrics {
    /// The answer to a scrape. `figures` adds what is counted elsewhere.
    pub fn render(
        &self,
        figures: impl Fn(&mut Page<'_>) -> fmt::Result + Send + Sync + 'static,
    ) -> Result<String, fmt::Error> {
        let mut registry = Registry::default();
        let mut page = String::new();
        registry.register_collector(Box::new(Scrape {
            counts: self.snapshot(Instant::now()),
            figures,
        }));
        text::encode(&mut page, &registry).map(|()| page)
    }
}

struct Scrape<F> {
    counts: Counts,
    figures: F,
}

impl<F: Fn(&mut Page<'_>) -> fmt::Result + Send + Sync + 'static> Collector for Scrape<F> {
    fn encode(&self, encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let mut page = Page(encoder);
        page.calls(&self.counts)?;
        page.runs(&self.counts)?;
        process::write(&mut page)?;
        (self.figures)(&mut page)
    }
}

impl<F> fmt::Debug for Scrape<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scrape").finish_non_exhaustive()
    }
}
