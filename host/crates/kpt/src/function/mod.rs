//! Runs one function on resources, and shows how it went.

pub mod config;
mod exec;
mod output;
mod package_context;
mod restore;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bulkhead_krm::yaml::Node;

use crate::console::Console;
use crate::results::{self, Report};
use crate::select::Selection;
use crate::stream::{self, Stream};
use crate::{CONDITION_IMAGE, Invocation, Ran, Runner, Shown, Unavailable, resource};

pub const CATALOG: &str = "ghcr.io/kptdev/krm-functions-catalog";

/// A function, as a Kptfile or the command line gives it.
#[derive(Clone, Default)]
pub struct Function {
    pub name: String,
    /// This or `exec` is empty.
    pub image: String,
    pub exec: String,
    pub when: String,
    pub config: Option<Node>,
    pub selection: Selection,
    /// Its changes are dropped.
    pub is_validator: bool,
}

/// What a function runs in.
pub struct Setting<'a, R> {
    pub runner: &'a R,
    pub folder: &'a Path,
    /// In a render: the package's path from the root, and the name to show.
    pub package: Option<(&'a str, &'a str)>,
    pub allow_exec: bool,
    pub allow_network: bool,
    pub env: &'a [(String, String)],
}

pub fn is_file(image: &str) -> bool {
    image.ends_with(".wasm") && !image.starts_with("oci://")
}

/// An image with its prefix, and with `tag` in place of its own unless that is empty.
pub fn full_image(image: &str, tag: &str, prefix: &str) -> String {
    if image.is_empty() || is_file(image) {
        return image.into();
    }
    let prefix = if image.contains('/') { "" } else { prefix.trim_end_matches('/') };
    let image = resource::join(prefix, image);
    if tag.is_empty() { image } else { format!("{}:{tag}", untagged(&image)) }
}

pub fn untagged(image: &str) -> &str {
    let name = image.rfind('/').map_or(0, |slash| slash + 1);
    image[name..].find([':', '@']).map_or(image, |tag| &image[..name + tag])
}

impl<R: Runner> Setting<'_, R> {
    pub async fn call(&self, image: &str, input: String) -> Result<Ran> {
        let Self { folder, allow_network, env, .. } = *self;
        let ran = self.runner.run(Invocation { image, input, folder, allow_network, env }).await;
        ran.map_err(|cause| match cause {
            Unavailable::Failed(cause) => anyhow!(cause),
            Unavailable::Unknown { built_in } => anyhow!(
                "{} is not built in, and Bulkhead runs no containers. Built in are: {}. Your own \
                 function can be a guest (oci://REFERENCE or FILE.wasm) or an exec function",
                if image.is_empty() {
                    "a function for this config".into()
                } else {
                    format!("the image {image:?}")
                },
                built_in.join(", "),
            ),
        })
    }
}

impl Function {
    /// Changes `resources` only if it succeeds. Adds a report either way.
    pub async fn run(
        &self,
        resources: &mut Vec<Node>,
        setting: &Setting<'_, impl Runner>,
        reports: &mut Vec<Report>,
        console: &mut Console<'_>,
    ) -> Result<()> {
        let Self { name, image, exec, when, .. } = self;
        let name = name.clone();
        let image = image.clone();
        let exec = exec.clone();
        let when = when.clone();
        let mut report = Report {
            name,
            image,
            exec,
            when,
            is_validator: self.is_validator,
            ..Report::default()
        };
        let ended = self.attempt(resources, setting, &mut report, console).await;
        if let Some(error) = ended.as_ref().err().filter(|error| !error.is::<Shown>()) {
            (report.error, report.exit_code) = (format!("{error:#}"), 1);
        }
        reports.push(report);
        ended
    }

    pub fn check_allowed(&self, allow_exec: bool) -> Result<()> {
        ensure!(
            self.exec.is_empty() || allow_exec,
            "must run with `--allow-exec` option to allow running function binaries"
        );
        Ok(())
    }

    async fn attempt(
        &self,
        resources: &mut Vec<Node>,
        setting: &Setting<'_, impl Runner>,
        report: &mut Report,
        console: &mut Console<'_>,
    ) -> Result<()> {
        self.check_allowed(setting.allow_exec)?;
        let label = if self.exec.is_empty() { &self.image } else { &self.exec };
        let picked: Vec<_> =
            (0..resources.len()).filter(|at| self.selection.picks(&resources[*at])).collect();
        let is_wanted = self.is_wanted(picked.iter().map(|at| &resources[*at]), setting).await;
        if !is_wanted
            .with_context(|| format!("cannot evaluate `when: {}` of {label:?}", self.when.trim()))?
        {
            report.is_skipped = true;
            console.line(format_args!("[SKIPPED] {label:?} (celCondition not met)"));
            return Ok(());
        }
        let count = self.selection.is_given().then(|| format!(" on {} resource(s)", picked.len()));
        let package = setting.package.map(|(_, name)| format!(" on package {name:?}"));
        console.line(format_args!(
            "[RUNNING] {label:?}{}{}",
            count.unwrap_or_default(),
            package.unwrap_or_default()
        ));

        let start = Instant::now();
        let ended = self.apply(resources, &picked, setting, report).await;
        let verdict = if ended.is_ok() { "PASS" } else { "FAIL" };
        console.line(format_args!("[{verdict}] {label:?} in {}", in_words(start.elapsed())));
        console.section("[Results]", report.results.iter().map(results::describe));
        console.section("Stderr", report.stderr.lines());
        if report.exit_code != 0 {
            console.line(format_args!("  Exit code: {}", report.exit_code));
        }
        ended
    }

    async fn is_wanted<'a>(
        &self,
        picked: impl Iterator<Item = &'a Node>,
        setting: &Setting<'_, impl Runner>,
    ) -> Result<bool> {
        if self.when.is_empty() {
            return Ok(true);
        }
        let config = config::of_data("ConfigMap", &[("expression".into(), self.when.clone())]);
        let input = stream::wrap(picked.cloned().collect(), Some(&config));
        let ran = setting.call(CONDITION_IMAGE, input).await?;
        let results = results::read(Stream::parse(&ran.output)?.field("results"))?;
        match (ran.succeeded, results.first().map(|result| result.text_at(&["message"]))) {
            (true, Some(answer)) => Ok(answer == "true"),
            (_, cause) => bail!("{}", cause.unwrap_or(&ran.stderr).trim()),
        }
    }

    async fn apply(
        &self,
        resources: &mut Vec<Node>,
        picked: &[usize],
        setting: &Setting<'_, impl Runner>,
        report: &mut Report,
    ) -> Result<()> {
        resource::check_all(picked.iter().map(|at| &resources[*at]), "input")?;
        let items = output::numbered(resources, picked)?;
        let text = if !self.exec.is_empty() {
            let input = stream::wrap(items, self.config.as_ref());
            let ended = exec::run(&self.exec, setting.env, input)
                .with_context(|| format!("cannot run {:?}", self.exec))?;
            (report.stderr, report.exit_code) = (ended.stderr, ended.exit_code);
            ended.stdout
        } else if untagged(&self.image) == package_context::IMAGE {
            package_context::run(items)?
        } else {
            let ran = setting.call(&self.image, stream::wrap(items, self.config.as_ref())).await?;
            (report.stderr, report.exit_code) = (ran.stderr, (!ran.succeeded).into());
            if let Some(tag) = ran.tag {
                report.image = full_image(&self.image, &tag, "");
            }
            ran.output
        };
        let answer = Stream::parse(&text).and_then(|answer| {
            report.results = results::read(answer.field("results"))?;
            Ok(answer)
        });
        if report.exit_code != 0 {
            bail!(Shown);
        }
        let answer = answer.context("the function's output cannot be read")?;
        if self.is_validator {
            return Ok(());
        }
        ensure!(
            answer.list.is_some() || !answer.items.is_empty() || picked.is_empty(),
            "the function printed nothing; to delete all resources, it must print a ResourceList with no items"
        );
        let origin = output::Origin {
            package: setting.package.map(|(path, _)| path),
            config_path: self.config.as_ref().map_or("", resource::path),
        };
        output::merge(resources, picked, answer.items, &origin, self.selection.is_given())
    }
}

/// As Go prints a duration in whole milliseconds.
fn in_words(time: Duration) -> String {
    match time.as_millis() {
        short @ 1..1000 => format!("{short}ms"),
        other => format!("{}s", other as f64 / 1000.0),
    }
}
