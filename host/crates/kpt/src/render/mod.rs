//! `fn render`: the pipelines of a package and its subpackages.

mod failure;
mod tree;

use anyhow::{Context, Result, ensure};
use bulkhead_krm::yaml::Node;
use cap_std::ambient_authority;
use cap_std::fs::Dir;

use self::failure::Failure;
use self::tree::Tree;
use crate::args::Render;
use crate::console::Console;
use crate::function::{Function, Setting};
use crate::kptfile::{Kptfile, Place, edit};
use crate::output::Output;
use crate::package::{Emptied, KPTFILE, Package};
use crate::resource;
use crate::results::{Report, ResultsFile};
use crate::{Runner, Session};

pub async fn run(args: Render, session: &mut Session<'_, impl Runner>) -> Result<()> {
    let selection = args.selection.selection()?;
    let output = args.common.output();
    ensure!(
        output.is_some() || !selection.is_given(),
        "--match and --exclude flags choose what --output gets; to choose a function's input, use \
         `selectors` and `exclude` in the Kptfile"
    );
    output.into_iter().try_for_each(Output::check)?;
    let results_file = ResultsFile::in_folder(args.common.results_dir.as_deref())?;
    let cannot_read = || format!("cannot read the package {}", args.dir.display());
    let folder = args.dir.canonicalize().with_context(cannot_read)?;
    let dir = Dir::open_ambient_dir(&folder, ambient_authority()).with_context(cannot_read)?;
    let read_root = || {
        Kptfile::read(&Place { dir: &dir, package: ".", shown: &folder }, &args.common.image_prefix)
    };
    // A fault in the Kptfile is better told as such, and reading may finish a write that changes it.
    let read = Package::read(&args.dir, &mut session.console);
    let root = read_root()?;
    let (package, resources) = match read {
        Ok(read) => read,
        Err(cause) => {
            let failure = Failure::of_reading(cause, &dir, &args);
            if output.is_none()
                && let Err(error) = failure.record(&folder, &mut session.console)
            {
                session.console.line(format_args!("[WARN] {error:#}"));
            }
            return Err(failure.cause);
        }
    };
    let kptfile_as_read: Vec<_> =
        resources.iter().filter(|item| resource::path(item) == KPTFILE).cloned().collect();

    let tree = Tree::new(&package.packages, resources)?;
    let mut render = Rendering {
        args: &args,
        package: &package,
        runner: session.runner,
        tree,
        reports: Vec::new(),
    };
    let ended = render.all(root.renders_top_down, &mut session.console).await;
    let Rendering { tree, reports, .. } = render;

    let write = |session: &mut Session<_>| {
        let failure = ended.as_ref().err();
        let is_saved = failure.is_none() || root.saves_on_failure && output.is_none();
        let mut resources =
            if is_saved { tree.into_resources(root.renders_top_down)? } else { kptfile_as_read };
        match output {
            Some(_) if failure.is_some() => Ok(()),
            Some(output) => {
                resources.retain(|resource| selection.picks(resource));
                output.write(resources, session.stdout)
            }
            None => {
                if let Some(kptfile) = edit::find(&mut resources)? {
                    let message = failure
                        .map(|failure| failure.message(&package.packages, root.renders_top_down));
                    edit::set_status(kptfile, &reports, message.as_deref())?;
                }
                let emptied = if failure.is_some() { Emptied::Keep } else { Emptied::Delete };
                package.write(resources, emptied, Runner::program(session.runner))?;
                if is_saved {
                    session.console.line(summary(
                        &reports,
                        package.packages.len(),
                        failure.is_none(),
                    ));
                }
                Ok(())
            }
        }
    };
    let written = write(session);
    let reported = results_file.write(&reports, "", &mut session.console);
    if let (Err(_), Err(error)) = (&ended, &written) {
        session.console.line(format_args!("[WARN] {error:#}"));
    }
    ended.map_err(|failure| failure.cause).and(written).and(reported)
}

fn summary(reports: &[Report], packages: usize, has_succeeded: bool) -> String {
    match (
        reports.iter().filter(|report| report.exit_code == 0 && !report.is_skipped).count(),
        has_succeeded,
    ) {
        (count, true) => {
            format!("Successfully executed {count} function(s) in {packages} package(s).")
        }
        (0, false) => format!("Failed to execute any functions in {packages} package(s)."),
        (count, false) => {
            format!("Partially executed {count} function(s) in {packages} package(s).")
        }
    }
}

struct Rendering<'a, R> {
    args: &'a Render,
    package: &'a Package,
    runner: &'a R,
    tree: Tree<'a>,
    reports: Vec<Report>,
}

impl<R: Runner> Rendering<'_, R> {
    async fn all(&mut self, is_top_down: bool, console: &mut Console<'_>) -> Result<(), Failure> {
        let package = self.package;
        let failed = |at: usize, is_in_function| {
            move |cause| Failure { cause, package: package.packages[at].clone(), is_in_function }
        };
        let kptfiles =
            (0..package.packages.len()).map(|at| self.kptfile(at).map_err(failed(at, false)));
        let kptfiles = kptfiles.collect::<Result<Vec<_>, _>>()?;
        let root_name = package.folder.file_name().unwrap_or_default().to_string_lossy();
        for at in self.tree.order(is_top_down) {
            let path = &package.packages[at];
            let kptfile = &kptfiles[at];
            let name = resource::join(&root_name, path);
            console.line(format_args!("Package {name:?}:"));
            let mut resources = self.tree.take(at);
            let ended = if kptfile.steps.is_empty() {
                resource::check_all(&resources, "input")
            } else {
                self.pipeline(kptfile, (path, &name), &mut resources, console).await
            };
            self.tree.put_back(at, resources, is_top_down);
            ended.map_err(failed(at, !kptfile.steps.is_empty()))?;
        }
        Ok(())
    }

    fn kptfile(&self, at: usize) -> Result<Kptfile> {
        let package = &self.package.packages[at];
        let shown = self.args.dir.join(resource::join(package, ""));
        let kptfile = Kptfile::read(
            &Place { dir: &self.package.dir, package, shown: &shown },
            &self.args.common.image_prefix,
        )?;
        let is_own = |path: &str| self.tree.own(at).iter().any(|item| resource::path(item) == path);
        match kptfile
            .steps
            .iter()
            .find(|step| !step.config_path.is_empty() && !is_own(&step.config_path))
        {
            Some(step) => Err(step.foreign_config().into()),
            None => Ok(kptfile),
        }
    }

    async fn pipeline(
        &mut self,
        kptfile: &Kptfile,
        (path, name): (&str, &str),
        resources: &mut Vec<Node>,
        console: &mut Console<'_>,
    ) -> Result<()> {
        let setting = Setting {
            runner: self.runner,
            folder: &self.package.folder.join(resource::join(path, "")),
            package: Some((path, name)),
            allow_exec: self.args.common.allow_exec,
            allow_network: self.args.allow_network,
            env: &[],
        };
        // A step that may not run fails before any other has.
        let forbidden = kptfile
            .steps
            .iter()
            .find(|step| step.function.check_allowed(setting.allow_exec).is_err());
        for step in forbidden.into_iter().chain(&kptfile.steps) {
            let config = step.config(resources, path)?.cloned();
            let function = Function { config, ..step.function.clone() };
            function.run(resources, &setting, &mut self.reports, console).await?;
        }
        console.line("");
        Ok(())
    }
}
