//! `bulkhead guest test`: renders each `case`, and compares its `outcome` with the expected one.

mod case;
mod krm;
mod outcome;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use bulkhead_compose::render::Runner;
use bytesize::ByteSize;

use self::case::{Case, Rendered};
pub use self::krm::KrmRan;
use self::outcome::Outcome;
use crate::progress;
use crate::project::{Project, World};

/// The arguments of `bulkhead guest test`.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct TestArgs {
    /// The guest's folder
    #[arg(default_value = ".")]
    pub dir: PathBuf,

    /// Run only this folder of tests/ (repeatable)
    #[arg(long = "case", value_name = "NAME")]
    pub cases: Vec<String>,

    /// Make what each case gives now its expected output
    #[arg(long)]
    pub update: bool,

    /// Test the component in dist/ as it is
    #[arg(long)]
    pub no_build: bool,
}

impl TestArgs {
    /// How long one case may take. The first also compiles the guest, which is slow for Python.
    pub const TIMEOUT: Duration = Duration::from_secs(600);
}

/// Runs a built project's cases in a runner whose guest directory is the project's `dist`.
pub async fn test(args: &TestArgs, runner: &impl Runner, out: impl Write) -> Result<()> {
    run_cases(args, async |case, project| case.render(project, runner).await, out).await
}

/// The same for a KRM function. `function` runs a component's file on a `ResourceList`.
pub async fn test_krm(
    args: &TestArgs,
    function: impl AsyncFn(&Path, String) -> Result<KrmRan>,
    out: impl Write,
) -> Result<()> {
    run_cases(args, async |case, project| krm::run(case, project, &function).await, out).await
}

async fn run_cases(
    args: &TestArgs,
    run: impl AsyncFn(&Case, &Project) -> Rendered,
    mut out: impl Write,
) -> Result<()> {
    let project = Project::open(&args.dir)?;
    let component = project.component();
    ensure!(component.exists(), "there is no {}; build the guest", component.display());
    let cases = Case::all(&project, &args.cases)?;
    let width = cases.iter().map(|case| case.name.chars().count()).fold(0, usize::max);

    let mut failed = 0;
    for case in &cases {
        let spinner = progress::spinner(&format!("Running {}", case.name));
        let Rendered { outcome, fuel, peak_memory, log } = run(case, &project).await;
        drop(spinner);
        let (verdict, details) = judge(case, project.world, outcome, args.update)
            .unwrap_or_else(|error| (FAILED, format!("{error:#}\n")));
        let name = &case.name;
        let memory = ByteSize(peak_memory);
        writeln!(out, "{verdict:7} {name:width$}  {fuel:>10} fuel  {memory}")?;
        write!(out, "{details}")?;
        if verdict != OK {
            write!(out, "{log}")?;
        }
        failed += usize::from(verdict == FAILED);
    }
    ensure!(
        failed == 0,
        "{failed} of {} cases failed; where the new output is right, accept it with --update",
        cases.len()
    );
    Ok(())
}

const OK: &str = "ok";
const UPDATED: &str = "updated";
const FAILED: &str = "FAILED";

/// A verdict, with the lines that explain it.
fn judge(
    case: &Case,
    world: World,
    outcome: Result<Outcome>,
    update: bool,
) -> Result<(&'static str, String)> {
    let outcome = outcome?;
    let expected = match Outcome::expected(&case.dir, world) {
        Err(_) if update => None,
        expected => expected?,
    };
    if expected.as_ref() == Some(&outcome) {
        return Ok((OK, String::new()));
    }
    let diff = outcome.diff_from(expected.as_ref());
    if !update {
        return Ok((FAILED, diff));
    }
    outcome.save(&case.dir)?;
    Ok((UPDATED, diff))
}
