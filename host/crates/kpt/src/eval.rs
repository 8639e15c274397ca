//! `fn eval`: one function, given on the command line.

use std::env;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bulkhead_krm::yaml::Node;

use crate::args::{Config, Eval};
use crate::function::{self, Function, Setting};
use crate::kptfile::edit;
use crate::output::Output;
use crate::package::{Emptied, Package};
use crate::results::ResultsFile;
use crate::select::Selector;
use crate::stream::Stream;
use crate::{Runner, Session, resource};

pub async fn run(args: Eval, session: &mut Session<'_, impl Runner>) -> Result<()> {
    let Eval { common, config, .. } = &args;
    let selection = args.selection.selection()?;
    let is_piped = args.dir == Path::new("-");
    ensure!(
        args.mount.is_empty(),
        "--mount is not supported: functions run in a sandbox, with no host files"
    );
    let output = common.output();
    output.into_iter().try_for_each(Output::check)?;
    let (image, exec) =
        match (args.image.as_deref().unwrap_or_default(), args.exec.as_deref().unwrap_or_default())
        {
            ("", "") => bail!("must specify --image or --exec"),
            (_, file) if function::is_file(file) && !file.contains(' ') => (file, ""),
            given => given,
        };
    let tag = args.tag.as_deref().unwrap_or_default();
    // A Kptfile's files start from its folder, and those on the command line from the current one.
    let absolute = function::is_file(image).then(|| std::path::absolute(image)).transpose()?;
    let function = Function {
        image: match absolute {
            Some(file) => file.display().to_string(),
            None => function::full_image(image, tag, &common.image_prefix),
        },
        exec: exec.into(),
        config: Some(config.load()?),
        selection,
        ..Function::default()
    };
    let results_file = ResultsFile::in_folder(common.results_dir.as_deref())?;

    let (package, mut resources) = if is_piped {
        (None, Stream::from_stdin(session.stdin)?.items)
    } else {
        Package::read(&args.dir, &mut session.console).map(|(it, read)| (Some(it), read))?
    };
    let folder = package.as_ref().map_or(Path::new("."), |package| &package.folder);
    let saved = if args.save {
        ensure!(!is_piped && output.is_none(), "--save needs a package that is changed in place");
        let image = function::full_image(image, "", &common.image_prefix);
        Some(Saved::new(args.role.as_deref(), &function, (&image, tag), config, folder)?)
    } else {
        None
    };
    // What is saved must be the config that ran.
    let is_saved_config = |config: &mut Node| {
        saved
            .as_ref()
            .is_some_and(|saved| saved.node.text_at(&["configPath"]) == resource::path(config))
    };
    let set_aside: Vec<_> = resources.extract_if(.., is_saved_config).collect();

    let setting = Setting {
        runner: session.runner,
        folder,
        package: None,
        allow_exec: common.allow_exec,
        allow_network: args.network,
        env: &variables(&args.env),
    };
    let mut reports = Vec::new();
    let ended = function.run(&mut resources, &setting, &mut reports, &mut session.console).await;
    let reported = results_file.write(&reports, "\n", &mut session.console);
    ended.and(reported)?;
    resources.extend(set_aside);

    let notice =
        saved.map(|saved| saved.add_to(&mut resources, &common.image_prefix)).transpose()?;
    // Plain documents are for kubectl, which can do nothing with these.
    if function.selection.excludes_meta && matches!(output, Some(Output::Documents)) {
        resources.retain(|item| !resource::is_meta(item));
    }
    match (package, output) {
        (Some(package), None) => {
            package.write(resources, Emptied::Delete, session.runner.program())?
        }
        (_, output) => output.unwrap_or(&Output::List).write(resources, session.stdout)?,
    }
    notice.into_iter().for_each(|notice| session.console.line(notice));
    Ok(())
}

fn variables(arguments: &[String]) -> Vec<(String, String)> {
    let variable = |argument: &String| match argument.split_once('=') {
        Some((name, value)) => Some((name.into(), value.into())),
        None => Some((argument.clone(), env::var(argument).ok()?)),
    };
    arguments.iter().filter_map(variable).collect()
}

/// What `--save` adds to the pipeline.
struct Saved<'a> {
    role: &'a str,
    node: Node,
}

impl<'a> Saved<'a> {
    fn new(
        role: Option<&'a str>,
        function: &Function,
        (image, tag): (&str, &str),
        config: &Config,
        folder: &Path,
    ) -> Result<Self> {
        let role =
            role.context("--type must be specified if saving functions to Kptfile (--save=true)")?;
        ensure!(
            matches!(role, "mutator" | "validator"),
            "--type must be either `mutator` or `validator`"
        );
        ensure!(
            !function.selection.excludes_meta,
            "a Kptfile cannot hold --exclude-meta-resources"
        );
        let from_package = |flag: &str, file: &Path| {
            let file = file.canonicalize().with_context(|| file.display().to_string())?;
            let inside = file.strip_prefix(folder).ok().with_context(|| {
                format!(
                    "{flag} must be under {} if saving functions to Kptfile (--save=true)",
                    folder.display()
                )
            })?;
            anyhow::Ok(inside.display().to_string())
        };
        let config_path = config
            .fn_config
            .as_deref()
            .map(|file| from_package("--fn-config", file))
            .transpose()?;
        let image = if function::is_file(image) {
            from_package("--image", Path::new(image))?
        } else {
            image.into()
        };
        let selectors = |list: &[Selector]| Node::list(list.iter().map(Selector::to_node));
        let node = resource::without_empty([
            ("image", Node::string(image)),
            ("exec", Node::string(&function.exec)),
            ("configPath", Node::string(config_path.unwrap_or_default())),
            ("configMap", resource::text_map(&config.kind_and_pairs()?.1)),
            ("tag", Node::string(tag)),
            ("selectors", selectors(&function.selection.selectors)),
            ("exclude", selectors(&function.selection.exclusions)),
        ]);
        Ok(Self { role, node })
    }

    /// Gives what to tell the user.
    fn add_to(self, resources: &mut [Node], image_prefix: &str) -> Result<String> {
        let Some(kptfile) = edit::find(resources)? else {
            return Ok("function not added: Kptfile not exists".into());
        };
        let label_of = |step: &Node| {
            function::full_image(step.text_at(&["image"]), "", image_prefix)
                + step.text_at(&["exec"])
        };
        let label = label_of(&self.node);
        let was_there =
            edit::save_function(kptfile, self.role, self.node, |step| label_of(step) == label)?;
        let verb = if was_there { "Updated" } else { "Added" };
        Ok(format!("{verb} {label:?} as {} in the Kptfile.", self.role))
    }
}
