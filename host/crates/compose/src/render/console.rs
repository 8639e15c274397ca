//! Standard error: warnings, what guests print, and statistics.

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use bytesize::ByteSize;

use crate::render::Ran;

pub(crate) struct Console<W> {
    stderr: W,
    steps: Vec<Usage>,
}

/// What the calls of one step took together.
#[derive(Default)]
struct Usage {
    step: String,
    is_metered: bool,
    calls: usize,
    time: Duration,
    fuel: u64,
    peak_memory: u64,
}

impl<W: Write> Console<W> {
    pub fn new(stderr: W) -> Self {
        Self { stderr, steps: Vec::new() }
    }

    pub fn warn(&mut self, message: impl Display) {
        self.line(format_args!("warning: {message}"));
    }

    /// Counts a call, and shows what it printed. Only calls to guests are metered.
    pub fn record(&mut self, step: &str, ran: &Ran, is_metered: bool) {
        for line in ran.stdout.lines().chain(ran.stderr.lines()) {
            self.line(format_args!("[{step}] {line}"));
        }
        let earlier = self.steps.pop_if(|last| last.step == step).unwrap_or_default();
        self.steps.push(Usage {
            step: step.into(),
            is_metered,
            calls: earlier.calls + 1,
            time: earlier.time + ran.time,
            fuel: earlier.fuel.saturating_add(ran.fuel),
            peak_memory: earlier.peak_memory.max(ran.peak_memory),
        });
    }

    pub fn print_stats(&mut self) {
        let mut rows = vec![["STEP", "CALLS", "TIME", "FUEL", "PEAK MEMORY"].map(String::from)];
        rows.extend(self.steps.iter().map(Usage::row));
        let [w0, w1, w2, w3, w4] = std::array::from_fn(|i| {
            rows.iter().map(|row| row[i].chars().count()).fold(0, usize::max)
        });
        for [step, calls, time, fuel, memory] in rows {
            self.line(format_args!(
                "{step:w0$}  {calls:>w1$}  {time:>w2$}  {fuel:>w3$}  {memory:>w4$}"
            ));
        }
    }

    /// A closed standard error is no reason to fail, and leaves nowhere to say so.
    fn line(&mut self, text: impl Display) {
        let _ = writeln!(self.stderr, "{text}");
    }
}

impl Usage {
    fn row(&self) -> [String; 5] {
        let metered =
            |figure: &dyn Display| if self.is_metered { figure.to_string() } else { "-".into() };
        [
            self.step.clone(),
            self.calls.to_string(),
            format!("{:.2} ms", self.time.as_secs_f64() * 1e3),
            metered(&self.fuel),
            metered(&ByteSize(self.peak_memory)),
        ]
    }
}
