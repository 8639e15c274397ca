//! Progress on standard error. A bar shows only in a terminal, and goes when it is dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// For work of unknown length.
pub fn spinner(task: &str) -> ProgressBar {
    start(task, "{spinner} {msg} ({elapsed})")
}

/// For a transfer, with what the registry client calls to move it.
pub fn transfer(task: &str) -> impl Fn(u64, u64) + Send + Sync + use<> {
    let bar = start(task, "{spinner} {msg} {wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}");
    move |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    }
}

fn start(task: &str, template: &str) -> ProgressBar {
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(template).expect("the templates are valid"))
        .with_message(task.to_owned())
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
