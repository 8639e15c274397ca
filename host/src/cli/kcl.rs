//! `bulkhead kcl run`: passes its flags to the `kcl` guest, and prints what comes back.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use bulkhead_compose::kcl_module;
use bulkhead_function::{Answer, Function};
use bulkhead_proto::Document;
use bulkhead_proto::v1::RunFunctionRequest;
use bulkhead_sandbox::{SourceDir, parse_timeout};
use serde_json::json;

use super::guest_flags::{GuestFlags, add_own_folders};

/// No gRPC client has to accept the output, so only memory limits it.
const DEFAULT_OUTPUT_LIMIT: u64 = 256 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Evaluate KCL files in the sandbox, and print the result
    #[command(
        mut_arg("ttl", |flag| flag.hide(true)),
        mut_arg("default_guest", |flag| flag.hide(true)),
        mut_arg("default_source", |flag| flag.hide(true)),
        mut_arg("default_options", |flag| flag.hide(true)),
        mut_arg("guest_dir", |flag| flag.hide(true)),
        mut_arg("output_limit", |flag| flag.help("Size of the result [default: 256Mi]")),
        mut_arg("source_dir", |flag| flag.help("Another directory that the program may read")),
    )]
    Run(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The files or folders of the main package [default: the working directory]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A value for option(NAME): JSON if it parses, or else a string
    #[arg(short = 'D', long, value_name = "NAME=VALUE")]
    argument: Vec<String>,

    /// Print only this part of the result, such as app.image
    #[arg(short = 'S', long = "path_selector", value_name = "PATH", value_delimiter = ',')]
    path_selector: Vec<String>,

    /// Change the program before it runs, such as 'app.image="v2"'
    #[arg(short = 'O', long, value_name = "PATH=VALUE")]
    overrides: Vec<String>,

    /// Leave None out of the result
    #[arg(short = 'n', long = "disable_none")]
    disable_none: bool,

    /// Sort the keys of the result
    #[arg(short = 'k', long = "sort_keys")]
    sort_keys: bool,

    /// Keep keys that begin with _ in the result
    #[arg(short = 'H', long = "show_hidden")]
    show_hidden: bool,

    /// Fail when a number does not fit 32 bits
    #[arg(short = 'r', long = "strict_range_check")]
    strict_range_check: bool,

    /// The folder of a package that the program imports by NAME
    #[arg(short = 'E', long, value_name = "NAME=DIR", value_delimiter = ',', value_parser = external)]
    external: Vec<(String, PathBuf)>,

    /// A settings file, such as kcl.yaml
    #[arg(short = 'Y', long, value_name = "FILE", value_delimiter = ',')]
    setting: Vec<PathBuf>,

    /// The format of the result
    #[arg(long, default_value = "yaml", value_parser = ["yaml", "json"])]
    format: String,

    /// How long the program may take
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = parse_timeout)]
    timeout: Duration,

    #[command(flatten)]
    guests: GuestFlags,
}

fn external(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, folder) = text.split_once('=').ok_or("write it as NAME=DIR")?;
    Ok((name.to_owned(), folder.into()))
}

pub async fn run(Command::Run(mut args): Command) -> anyhow::Result<()> {
    let workdir = std::env::current_dir()?;
    let mut readable = vec![workdir.clone()];
    let externals = args.external.iter_mut().map(|(_, folder)| folder);
    for path in args.files.iter_mut().chain(&mut args.setting).chain(externals) {
        *path = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        readable.extend(kcl_module::folders(path));
    }
    if args.files.is_empty() {
        readable.extend(kcl_module::folders(&workdir));
    }

    let externals = serde_json::to_value(&args.external)?;
    let files = serde_json::to_value(&args.files)?;
    let settings = serde_json::to_value(&args.setting)?;
    let spec = json!({
        "workdir": serde_json::to_value(&workdir)?,
        "files": files,
        "externals": externals,
        "format": args.format,
        "config": {
            "arguments": args.argument,
            "pathSelectors": args.path_selector,
            "overrides": args.overrides,
            "settings": settings,
            "disableNone": args.disable_none,
            "sortKeys": args.sort_keys,
            "showHidden": args.show_hidden,
            "strictRangeCheck": args.strict_range_check,
        },
    });
    let input = json!({"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLCommand", "spec": spec});
    let input = Some(Document::encode(&input)?.to_struct()?);

    let mut options = args.guests.into_options(args.timeout, DEFAULT_OUTPUT_LIMIT);
    for SourceDir { path: dir, .. } in &mut options.sandbox.source_dirs {
        *dir = dir.canonicalize().with_context(|| format!("cannot read {}", dir.display()))?;
    }
    add_own_folders(&mut options, readable);
    let request = RunFunctionRequest { input, ..RunFunctionRequest::default() };
    print(Function::new(options)?.run(request).await)
}

fn print(Answer { response, printed, .. }: Answer) -> anyhow::Result<()> {
    io::stderr().write_all(printed.stderr.as_bytes())?;
    let mut stdout = io::stdout();
    stdout.write_all(printed.stdout.as_bytes())?;
    if let Some(fatal) = response.fatal() {
        stdout.flush()?;
        bail!("{}", fatal.message);
    }
    let text = Document::from_struct(response.output.unwrap_or_default()).get("text")?;
    let text = text.as_ref().map(Document::as_str).transpose()?.flatten();
    Ok(writeln!(stdout, "{}", text.context("the guest gave no result")?)?)
}
