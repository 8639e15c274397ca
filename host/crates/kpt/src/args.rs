//! The command line, which is kpt's.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Arg, ArgAction};

use crate::output::Output;
use crate::select::{Selection, Selector};

/// The subcommands of `bulkhead fn`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Run one function on a folder, or on standard input
    Eval(Box<Eval>),
    /// Run the pipelines in the Kptfiles of a package and its subpackages
    Render(Box<Render>),
    /// Print the resources of a folder
    Source(Box<Source>),
    /// Write the resources on standard input to a new folder
    Sink {
        /// The folder, which must not exist
        dir: PathBuf,
    },
    /// Be an exec function for kpt or kustomize: read a ResourceList, and write one
    Run(Box<Run>),
    /// Put the files that a command has staged in their places
    #[command(hide = true)]
    FinishWriting {
        /// The package
        dir: PathBuf,
    },
}

#[derive(clap::Args)]
#[command(mut_args = takes_bool)]
pub struct Eval {
    /// A folder, a file, or - for standard input
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// The function: an image of kpt's catalog, oci://REFERENCE or FILE.wasm
    #[arg(short, long, conflicts_with = "exec")]
    pub image: Option<String>,
    /// The image's tag, or a version constraint
    #[arg(long)]
    pub tag: Option<String>,
    /// The function, as a command that runs outside the sandbox; needs --allow-exec
    #[arg(long, value_name = "COMMAND")]
    pub exec: Option<String>,
    #[command(flatten)]
    pub config: Config,
    /// Let the function have remote sources fetched
    #[arg(long, alias = "allow-network")]
    pub network: bool,
    /// A variable for the function; without a value, it is taken from the environment
    #[arg(short, long, value_name = "NAME[=VALUE]")]
    pub env: Vec<String>,
    /// Also add the function to the Kptfile's pipeline
    #[arg(short, long)]
    pub save: bool,
    /// What --save adds it as: mutator or validator
    #[arg(short = 't', long = "type", value_name = "TYPE")]
    pub role: Option<String>,
    #[command(flatten)]
    pub common: Common,
    #[arg(long, hide = true)]
    pub mount: Vec<String>,
    #[arg(long, hide = true)]
    pub as_current_user: bool,
    #[command(flatten)]
    pub selection: SelectionFlags,
}

#[derive(clap::Args)]
#[command(mut_args = takes_bool)]
pub struct Render {
    /// The package
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// Let functions have remote sources fetched
    #[arg(long)]
    pub allow_network: bool,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub selection: SelectionFlags,
}

#[derive(clap::Args)]
#[command(mut_args = takes_bool)]
pub struct Source {
    /// A folder, a file, or - for standard input
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// A file to give the list as its functionConfig
    #[arg(long, value_name = "FILE")]
    pub fn_config: Option<PathBuf>,
    /// stdout for a ResourceList, or unwrap for plain documents
    #[arg(short, long, default_value = "stdout")]
    pub output: Output,
    #[command(flatten)]
    pub selection: SelectionFlags,
}

#[derive(clap::Args)]
#[command(mut_args = takes_bool)]
pub struct Run {
    /// An image of kpt's catalog, oci://REFERENCE or FILE.wasm [default: by the config's kind]
    pub image: Option<String>,
    #[command(flatten)]
    pub config: Config,
    /// Let the function have remote sources fetched
    #[arg(long, alias = "network")]
    pub allow_network: bool,
}

#[derive(clap::Args)]
pub struct Config {
    /// A file with the function's config
    #[arg(long, value_name = "FILE")]
    pub fn_config: Option<PathBuf>,
    /// The function's config, as the data of a ConfigMap
    #[arg(last = true, value_name = "KEY=VALUE")]
    pub data: Vec<String>,
}

#[derive(clap::Args)]
pub struct Common {
    /// Leave the files alone, and write to: stdout (a ResourceList), unwrap (documents) or a new folder
    #[arg(short, long, value_name = "WHERE")]
    output: Option<Output>,
    /// A folder for results.yaml
    #[arg(long, value_name = "DIR")]
    pub results_dir: Option<PathBuf>,
    /// Run exec functions, which are programs outside the sandbox
    #[arg(long)]
    pub allow_exec: bool,
    /// What goes before an image that has no /
    #[arg(long, env = "KPT_IMAGE_PREFIX", default_value = crate::function::CATALOG)]
    pub image_prefix: String,
    // These are about containers, and are taken so that scripts need no change.
    #[arg(long, hide = true, ignore_case = true, value_parser = ["Always", "IfNotPresent", "Never"])]
    image_pull_policy: Option<String>,
    #[arg(long, hide = true)]
    allow_alpha_wasm: bool,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true)]
    truncate_output: Option<Option<bool>>,
}

#[derive(clap::Args)]
pub struct SelectionFlags {
    /// Select resources with this apiVersion
    #[arg(long, value_name = "VERSION", help_heading = SELECTING)]
    match_api_version: Option<String>,
    /// Select resources of this kind
    #[arg(long, value_name = "KIND", help_heading = SELECTING)]
    match_kind: Option<String>,
    /// Select resources with this name
    #[arg(long, value_name = "NAME", help_heading = SELECTING)]
    match_name: Option<String>,
    /// Select resources in this namespace
    #[arg(long, value_name = "NAMESPACE", help_heading = SELECTING)]
    match_namespace: Option<String>,
    /// Select resources with this label
    #[arg(long, value_name = "KEY=VALUE", help_heading = SELECTING)]
    match_labels: Vec<String>,
    /// Select resources with this annotation
    #[arg(long, value_name = "KEY=VALUE", help_heading = SELECTING)]
    match_annotations: Vec<String>,
    /// Exclude resources with this apiVersion
    #[arg(long, value_name = "VERSION", help_heading = SELECTING)]
    exclude_api_version: Option<String>,
    /// Exclude resources of this kind
    #[arg(long, value_name = "KIND", help_heading = SELECTING)]
    exclude_kind: Option<String>,
    /// Exclude resources with this name
    #[arg(long, value_name = "NAME", help_heading = SELECTING)]
    exclude_name: Option<String>,
    /// Exclude resources in this namespace
    #[arg(long, value_name = "NAMESPACE", help_heading = SELECTING)]
    exclude_namespace: Option<String>,
    /// Exclude resources with this label
    #[arg(long, value_name = "KEY=VALUE", help_heading = SELECTING)]
    exclude_labels: Vec<String>,
    /// Exclude resources with this annotation
    #[arg(long, value_name = "KEY=VALUE", help_heading = SELECTING)]
    exclude_annotations: Vec<String>,
    /// Also exclude Kptfiles, and resources that are marked as local config
    #[arg(long, help_heading = SELECTING)]
    exclude_meta_resources: bool,
    #[arg(short = 'm', long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    include_meta_resources: Option<bool>,
}

const SELECTING: &str = "Selecting (a resource must fit all --match flags, and is left out if it fits all --exclude flags)";

/// Lets a switch be written `--save=true` too, as kpt's can.
fn takes_bool(arg: Arg) -> Arg {
    if !matches!(arg.get_action(), ArgAction::SetTrue) {
        return arg;
    }
    let arg = arg.action(ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
    let arg = arg.default_value("false").default_missing_value("true");
    arg.hide_default_value(true).hide_possible_values(true)
}

/// Splits `KEY=VALUE` arguments.
pub fn pairs(arguments: &[String]) -> Result<Vec<(String, String)>> {
    let pair = |argument: &String| match argument.split_once('=') {
        Some((key, value)) => Ok((key.into(), value.into())),
        None => bail!("args must have keys and values separated by =, which {argument:?} lacks"),
    };
    arguments.iter().map(pair).collect()
}

impl Common {
    /// An empty `-o "$OUT"` means in place, as it does to kpt.
    pub fn output(&self) -> Option<&Output> {
        let is_empty = |output: &Output| matches!(output, Output::Folder(output) if output.as_os_str().is_empty());
        self.output.as_ref().filter(|output| !is_empty(output))
    }
}

impl SelectionFlags {
    pub fn selection(&self) -> Result<Selection> {
        ensure!(
            self.include_meta_resources != Some(true),
            "--include-meta-resources is no longer necessary because meta resources are now included \
             by default; to leave them out, use --exclude-meta-resources or --exclude-kind Kptfile"
        );
        let selector = Selector {
            fields: [
                &self.match_api_version,
                &self.match_kind,
                &self.match_name,
                &self.match_namespace,
            ]
            .map(|text| text.clone().unwrap_or_default()),
            maps: [pairs(&self.match_labels)?, pairs(&self.match_annotations)?],
        };
        let exclusion = Selector {
            fields: [
                &self.exclude_api_version,
                &self.exclude_kind,
                &self.exclude_name,
                &self.exclude_namespace,
            ]
            .map(|text| text.clone().unwrap_or_default()),
            maps: [pairs(&self.exclude_labels)?, pairs(&self.exclude_annotations)?],
        };
        let given = |selector: Selector| Vec::from_iter((!selector.is_empty()).then_some(selector));
        Ok(Selection {
            selectors: given(selector),
            exclusions: given(exclusion),
            excludes_meta: self.exclude_meta_resources,
        })
    }
}
