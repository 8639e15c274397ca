//! Loads all that the command line names.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bulkhead_yaml::Document;
use serde_json::{Map, Value};

use crate::render::args::{Args, pairs};
use crate::render::cluster::Cluster;
use crate::render::composite::Composite;
use crate::render::composition::Composition;
use crate::render::console::Console;
use crate::render::functions::Functions;
use crate::render::manifest::{self, Manifest};
use crate::render::output;
use crate::render::schemas::Schemas;
use crate::render::xrd::Xrd;

pub(crate) struct Inputs {
    pub xr: Composite,
    pub composition: Composition,
    pub functions: Functions,
    /// The composed resources that exist. They are in `cluster` too.
    pub observed: Vec<Manifest>,
    pub cluster: Cluster,
    pub context: Value,
}

impl Inputs {
    pub fn load(args: &Args, console: &mut Console<impl Write>) -> Result<Self> {
        check_standard_input(args)?;
        let xr = manifest::read_one(&args.composite_resource, None, console)?;
        let composition = manifest::read_one(&args.composition, Some("Composition"), console)?;
        let mut composition = Composition::new(&composition, console)?;
        let xrd = match &args.xrd {
            Some(path) => Some(Xrd::new(manifest::read_one(path, Some(Xrd::KIND), console)?)),
            None => None,
        };
        let xr = Composite::new(&xr, &composition, xrd.as_ref())?;

        let read = |path: Option<&Path>| path.map_or(Ok(Vec::new()), manifest::read_all);
        let annotations = pairs("--function-annotations", &args.function_annotations)?;
        let functions = Functions::new(&read(args.functions.as_deref())?, &annotations)?;
        if let Some(project) = args.project()? {
            for step in &mut composition.spec.pipeline {
                functions.set_source(step, &project, args.has_kcl_version)?;
            }
        }
        if !args.has_kcl_version {
            composition.spec.pipeline.iter_mut().for_each(|step| functions.set_kcl_version(step));
        }

        let mut cluster = Cluster::new(Schemas::load(args.required_schemas.as_deref())?);
        let mut observed = read(args.observed_resources.as_deref())?;
        // So that one render's output can be the next one's observed resources.
        observed.retain(|found| output::is_composed(found.object(), &xr.object));
        observed.iter().try_for_each(|resource| cluster.add(resource))?;
        for path in &args.required_resources {
            manifest::read_all(path)?.iter().try_for_each(|resource| cluster.add(resource))?;
        }
        read(args.function_credentials.as_deref())?
            .iter()
            .try_for_each(|secret| cluster.add_secret(secret))?;

        Ok(Self { xr, composition, functions, observed, cluster, context: context(args)? })
    }
}

/// A second reader would find it empty, and most of them would not complain.
fn check_standard_input(args: &Args) -> Result<()> {
    let Args { functions, xrd, observed_resources, function_credentials, required_schemas, .. } =
        args;
    let optional = [functions, xrd, observed_resources, function_credentials, required_schemas];
    let context = pairs("--context-files", &args.context_files)?;
    let paths = [&args.composite_resource, &args.composition]
        .into_iter()
        .chain(optional.into_iter().flatten())
        .chain(&args.required_resources)
        .map(PathBuf::as_path)
        .chain(context.into_iter().map(|(_, path)| Path::new(path)));
    ensure!(
        paths.filter(|path| *path == manifest::STANDARD_INPUT).count() <= 1,
        "only one argument can be \"-\", standard input; put the others in files"
    );
    Ok(())
}

fn context(args: &Args) -> Result<Value> {
    let mut context = Map::new();
    for (key, path) in pairs("--context-files", &args.context_files)? {
        let documents = manifest::documents(path.as_ref());
        let documents = documents.with_context(|| format!("--context-files {key}"))?;
        context.insert(key.into(), only_value(path, documents)?);
    }
    for (key, text) in pairs("--context-values", &args.context_values)? {
        let source = format!("--context-values {key}");
        context.insert(key.into(), only_value(&source, bulkhead_yaml::parse(&source, text)?)?);
    }
    Ok(context.into())
}

fn only_value(source: &str, mut documents: Vec<Document>) -> Result<Value> {
    ensure!(
        documents.len() <= 1,
        "{source}: a context value is one YAML document, not {}",
        documents.len()
    );
    Ok(documents.pop().map(|document| document.value).unwrap_or_default())
}
