//! `fn source`, `fn sink` and `fn run`: the ends and the middle of a pipe.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bulkhead_krm::yaml::Node;

use crate::args::{Run, Source};
use crate::function::{self, Setting, config};
use crate::output::{self, Output};
use crate::package::Package;
use crate::stream::{self, Stream};
use crate::{Runner, Session, Shown, results};

pub fn source(args: Source, session: &mut Session<impl Runner>) -> Result<()> {
    let selection = args.selection.selection()?;
    let config = args.fn_config.as_deref().map(config::from_file).transpose()?;
    let mut resources = if args.dir == Path::new("-") {
        Stream::from_stdin(session.stdin)?.items
    } else {
        Package::read(&args.dir, &mut session.console)?.1
    };
    resources.retain(|resource| selection.picks(resource));
    let text = match args.output {
        Output::List => stream::wrap(resources, config.as_ref()),
        Output::Documents => stream::unwrap(resources),
        Output::Folder(given) => {
            bail!("invalid input for --output flag {given:?}, must be \"stdout\" or \"unwrap\"")
        }
    };
    output::print(&text, session.stdout)
}

pub fn sink(folder: &Path, session: &mut Session<impl Runner>) -> Result<()> {
    let output = Output::Folder(folder.into());
    output.check()?;
    let Stream { items, list } = Stream::from_stdin(session.stdin)?;
    ensure!(
        list.is_some() || !items.is_empty(),
        "standard input is empty; did the command before this one fail?"
    );
    output.write(items, session.stdout)
}

/// The caller keeps track of files and comments, so the list goes through as it is.
pub async fn run(args: Run, session: &mut Session<'_, impl Runner>) -> Result<()> {
    let mut input = stream::read_text(&mut session.stdin).context("standard input")?;
    let mut list = Node::parse(&input).context("standard input")?;
    ensure!(
        matches!(list.text_at(&["kind"]), "ResourceList" | "List"),
        "standard input is not a ResourceList; for plain documents, use `fn eval -`"
    );
    if args.config.is_given() {
        list.set("functionConfig", args.config.load()?);
        input = list.to_string();
    }
    drop(list);
    let setting = Setting {
        runner: session.runner,
        folder: Path::new("."),
        package: None,
        allow_exec: false,
        allow_network: args.allow_network,
        env: &[],
    };
    let image = function::full_image(&args.image.unwrap_or_default(), "", function::CATALOG);
    let ran = setting.call(&image, input).await?;
    output::print(&ran.output, session.stdout)?;
    ran.stderr.lines().for_each(|line| session.console.line(line));
    if ran.succeeded {
        return Ok(());
    }
    // kustomize shows nothing of a failure but this stream.
    let results = results::read(Stream::parse(&ran.output)?.field("results"))?;
    results
        .iter()
        .filter(|result| results::is_error(result))
        .for_each(|result| session.console.line(results::describe(result)));
    bail!(Shown)
}
