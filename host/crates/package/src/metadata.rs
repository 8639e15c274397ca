//! `package.yaml`: the Function's metadata, and the CRDs of Bulkhead's own inputs.

use std::collections::BTreeMap;

use anyhow::Context as _;
use clap::builder::NonEmptyStringValueParser;
use serde_json::Value;

const FUNCTION: &str = include_str!("../../../../package/crossplane.yaml");
const README: &str = include_str!("../../../../package/README.md");

/// Up to 2.1, Crossplane refuses a second package with a CRD of the same name. So the CRDs of the replaced
/// functions' inputs stay out, and Bulkhead can be installed beside them.
const CRDS: &str = concat!(
    "---\n",
    include_str!("../../../../package/input/bulkhead.fn.crossplane.io_chains.yaml"),
    "---\n",
    include_str!("../../../../package/input/bulkhead.fn.crossplane.io_guests.yaml"),
);

/// The marketplace's annotations, and the OCI labels that say the same to registries and scanners.
const LABELS: [(&str, &str); 4] = [
    ("description", "description"),
    ("license", "licenses"),
    ("maintainer", "authors"),
    ("source", "source"),
];

/// What only the one who publishes the package knows.
#[derive(Debug, clap::Args)]
pub struct Publisher {
    /// The URL of the repository that the binaries were built from
    #[arg(long, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    source: Option<String>,

    /// Who answers for the package, such as "Platform team <platform@example.org>"
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    maintainer: Option<String>,
}

pub struct Metadata {
    pub yaml: String,
    pub labels: BTreeMap<String, Value>,
}

pub fn read(publisher: &Publisher) -> anyhow::Result<Metadata> {
    let document = bulkhead_yaml::parse("package/crossplane.yaml", FUNCTION)?.pop();
    let mut function = document.context("package/crossplane.yaml is empty")?.value;
    let name = function["metadata"]["name"].clone();

    let annotations = &mut function["metadata"]["annotations"];
    annotations[annotation("readme")] = README.into();
    if let Some(maintainer) = &publisher.maintainer {
        annotations[annotation("maintainer")] = maintainer.as_str().into();
    }
    match &publisher.source {
        Some(source) => annotations[annotation("source")] = source.as_str().into(),
        None => eprintln!("bulkhead: a marketplace will show no source; set one with --source"),
    }

    let labels = LABELS
        .iter()
        .filter_map(|(key, label)| Some((*label, annotations.get(annotation(key))?.clone())))
        .chain([("title", name), ("version", env!("CARGO_PKG_VERSION").into())])
        .map(|(label, value)| (format!("org.opencontainers.image.{label}"), value))
        .collect();
    Ok(Metadata { yaml: bulkhead_yaml::to_string(&function)? + CRDS, labels })
}

fn annotation(key: &str) -> String {
    format!("meta.crossplane.io/{key}")
}
