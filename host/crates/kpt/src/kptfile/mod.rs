//! A package's Kptfile, and the pipeline in it.

pub mod edit;
mod schema;

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bulkhead_krm::yaml::Node;
use cap_std::fs::Dir;

use crate::function::{self, Function, config};
use crate::package::KPTFILE;
use crate::resource::PACKAGE;
use crate::select::{Selection, Selector};
use crate::{resource, stream};

pub struct Kptfile {
    /// Mutators, then validators.
    pub steps: Vec<Step>,
    pub renders_top_down: bool,
    pub saves_on_failure: bool,
}

pub struct Step {
    pub function: Function,
    /// Its place among the mutators or the validators.
    position: usize,
    /// From the package's folder. It is empty if the config is not a file.
    pub config_path: String,
    /// Picks the config from the package's resources.
    config_ref: Option<Selector>,
}

/// A field that breaks one of kpt's rules.
#[derive(Debug, thiserror::Error)]
pub struct Invalid {
    field: String,
    value: String,
    reason: String,
}

impl fmt::Display for Invalid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "Kptfile is invalid:\nField: `{}`", self.field)?;
        if !self.value.is_empty() {
            writeln!(formatter, "Value: {:?}", self.value)?;
        }
        writeln!(formatter, "Reason: {}", self.reason)
    }
}

/// A Kptfile that is no YAML, or has fields of the wrong shape.
#[derive(Debug, thiserror::Error)]
#[error("Kptfile at {shown:?} can't be read.\n\nDetails:\n{cause}")]
pub struct Unreadable {
    shown: PathBuf,
    pub cause: String,
}

/// Where a Kptfile is.
pub struct Place<'a> {
    /// The root package.
    pub dir: &'a Dir,
    /// From the root.
    pub package: &'a str,
    /// The package's folder, for messages.
    pub shown: &'a Path,
}

impl Kptfile {
    pub fn read(place: &Place, image_prefix: &str) -> Result<Self> {
        let root = read_tree(place)?;
        let mut steps = Vec::new();
        for (list, is_validator) in [("mutators", false), ("validators", true)] {
            for (position, node) in
                root.at(&["pipeline", list]).map_or(&[][..], Node::items).iter().enumerate()
            {
                let function = function_of(node, is_validator, image_prefix);
                let mut step =
                    Step { function, position, config_path: String::new(), config_ref: None };
                step.configure(node, place)?;
                steps.push(step);
            }
        }
        let is_on = |key| resource::annotation(&root, key).eq_ignore_ascii_case("true");
        Ok(Self {
            steps,
            renders_top_down: is_on("kpt.dev/bfs-rendering"),
            saves_on_failure: is_on("kpt.dev/save-on-render-failure"),
        })
    }
}

fn read_tree(Place { dir, package, shown }: &Place) -> Result<Node> {
    let path = resource::join(package, KPTFILE);
    let unreadable = |cause| Unreadable { shown: shown.into(), cause };
    match dir.symlink_metadata(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("No Kptfile found at {shown:?}.")
        }
        Ok(found) if !found.is_file() => bail!(unreadable("it is a link or a folder".into())),
        _ => {}
    }
    let text = dir.open(path).map_err(Into::into).and_then(stream::read_text);
    let text = text.map_err(|error| unreadable(format!("{error:#}")))?;
    let root = Node::parse(&text)
        .map_err(|error| unreadable(format!("yaml: line {}: {}", error.line, error.cause)))?;
    match (root.text_at(&["apiVersion"]), root.text_at(&["kind"])) {
        ("kpt.dev/v1", "Kptfile") => {}
        (old @ ("kpt.dev/v1alpha1" | "kpt.dev/v1alpha2"), "Kptfile") => bail!(
            "Kptfile at {shown:?} has an old version ({:?}) of the Kptfile schema.\n\
             Update it to kpt.dev/v1: https://kpt.dev/installation/migration",
            old.trim_start_matches("kpt.dev/")
        ),
        (version, kind) => {
            bail!(
                "Kptfile at {shown:?} has an unknown resource type (\"{version}, Kind={kind}\").\n\
             It must have `apiVersion: kpt.dev/v1` and `kind: Kptfile`."
            )
        }
    }
    let faults = schema::faults(&root);
    ensure!(
        faults.is_empty(),
        unreadable(format!("yaml: unmarshal errors:\n  {}", faults.join("\n  ")))
    );
    Ok(root)
}

fn function_of(node: &Node, is_validator: bool, image_prefix: &str) -> Function {
    let text = |key| node.text_at(&[key]);
    let selectors =
        |key| node.get(key).map_or(&[][..], Node::items).iter().map(Selector::from_node).collect();
    // To kpt, a `.wasm` file is an exec function. Here it is a guest, and so needs no permission.
    let is_guest =
        function::is_file(text("exec")) && text("image").is_empty() && !text("exec").contains(' ');
    let (image, exec) = if is_guest { (text("exec"), "") } else { (text("image"), text("exec")) };
    let is_untagged = text("tag").is_empty() && function::untagged(image) == image;
    Function {
        name: text("name").into(),
        image: function::full_image(
            image,
            if is_untagged { "latest" } else { text("tag") },
            image_prefix,
        ),
        exec: exec.into(),
        when: text("when").into(),
        config: None,
        selection: Selection {
            selectors: selectors("selectors"),
            exclusions: selectors("exclude"),
            excludes_meta: false,
        },
        is_validator,
    }
}

impl Step {
    fn role(&self) -> &str {
        if self.function.is_validator { "validator" } else { "mutator" }
    }

    fn invalid(&self, field: &str, value: &str, reason: impl fmt::Display) -> Invalid {
        let field = format!("pipeline.{}s[{}]{field}", self.role(), self.position);
        Invalid { field, value: value.into(), reason: format!("{reason:#}") }
    }

    /// The error for a `configPath` that exists, but is none of the package's own resources.
    pub fn foreign_config(&self) -> Invalid {
        let Function { name, image, exec, .. } = &self.function;
        let image = function::untagged(image).rsplit('/').next().unwrap_or_default();
        let name =
            [name, image, exec].into_iter().find(|text| !text.is_empty()).unwrap_or_default();
        let role = self.role();
        let path = &self.config_path;
        let reason = format!(
            "functionConfig resource for {role} {name:?} is missing from path {path:?}, \
             this also occurs if {path:?} is part of a subpackage"
        );
        self.invalid(".configPath", path, reason)
    }

    /// The config as it is among these resources of a package, which an earlier function may have changed.
    pub fn config<'a>(
        &'a self,
        resources: &'a [Node],
        package: &str,
    ) -> Result<Option<&'a Node>, Invalid> {
        let mut own =
            resources.iter().filter(|item| resource::annotation(item, PACKAGE) == package);
        let Some(reference) = &self.config_ref else {
            let current = own.find(|item| resource::path(item) == self.config_path);
            return Ok(current.or(self.function.config.as_ref()));
        };
        let found: Vec<_> = own.filter(|item| reference.fits(item)).collect();
        let reason = match found[..] {
            [config] => return Ok(Some(config)),
            [] => "no resource of this package fits it; those of a subpackage do not count",
            _ => "several resources fit it; give its `apiVersion` and `namespace` too",
        };
        let [_, kind, name, _] = &reference.fields;
        Err(self.invalid(".configRef", &format!("{kind}/{name}"), reason))
    }

    fn configure(&mut self, node: &Node, place: &Place) -> Result<(), Invalid> {
        let data = resource::texts(node.get("configMap"));
        let path = node.text_at(&["configPath"]);
        let Function { image, exec, .. } = &self.function;
        let fault = match (image.is_empty(), exec.is_empty()) {
            (true, true) => Some("must specify a function (`image` or `exec`) to execute"),
            (false, false) => Some("must not specify both `image` and `exec` at the same time"),
            _ if !data.is_empty() && !path.is_empty() => Some(
                "functionConfig must not specify both `configMap` and `configPath` at the same time",
            ),
            _ => None,
        };
        if let Some(reason) = fault {
            return Err(self.invalid("", "", reason));
        }
        if let Some(reference) = node.get("configRef").filter(|reference| !reference.is_null()) {
            if !data.is_empty() || !path.is_empty() {
                let reason = "give only one of `configRef`, `configMap` and `configPath`";
                return Err(self.invalid("", "", reason));
            }
            if ["kind", "name"].iter().any(|key| reference.text_at(&[key]).is_empty()) {
                return Err(self.invalid(
                    ".configRef",
                    "",
                    "give the resource's `kind` and `name`",
                ));
            }
            self.config_ref = Some(Selector::from_node(reference));
        }
        if function::is_file(image) {
            let check =
                |file: String| Ok(place.dir.metadata(resource::join(place.package, &file))?);
            inside(image)
                .and_then(check)
                .map_err(|reason| self.invalid(".image", image, reason))?;
        }
        if !path.is_empty() {
            let read = |clean: String| {
                let file = resource::join(place.package, &clean);
                ensure!(
                    place
                        .dir
                        .symlink_metadata(&file)
                        .ok()
                        .is_none_or(|metadata| metadata.is_file()),
                    "it is a link or a folder, and must be a file of the package"
                );
                let shown = Path::new(place.shown.file_name().unwrap_or_default()).join(&clean);
                Ok((config::read(place.dir.open(file), Path::new(path), &shown)?, clean))
            };
            let (config, clean) = inside(path)
                .and_then(read)
                .map_err(|reason| self.invalid(".configPath", path, reason))?;
            (self.function.config, self.config_path) = (Some(config), clean);
        } else if !data.is_empty() {
            let mut data = data;
            data.sort();
            self.function.config = Some(config::of_data("ConfigMap", &data));
        }
        Ok(())
    }
}

fn inside(path: &str) -> Result<String> {
    ensure!(!path.starts_with('/'), "path must be relative");
    resource::clean(path).context("path must not be outside the package")
}
