//! set-namespace, which was written anew three times: see `v0_2`, `v0_3` and `current`.

mod current;
mod v0_2;
mod v0_3;

use bulkhead_krm::yaml::Node;
use bulkhead_sdk::krm::{File, Finding, Item, Reference, ResourceList};
use bulkhead_sdk::{Result, bail};

use crate::release::Release;
use crate::resource::{self, LOCAL_CONFIG, Strings, items_mut};

const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";
const NAMESPACE: &[&str] = &["metadata", "namespace"];

/// The ConfigMap in which kpt keeps the package's name.
const PACKAGE_CONTEXT: &str = "kptfile.kpt.dev";

pub fn run(list: &ResourceList, release: Release) -> Result<()> {
    if release.is_before([0, 3, 0]) {
        return v0_2::run(list);
    }
    match release {
        _ if release.is_before([0, 4, 0]) => v0_3::replace_one(list)?,
        _ if release.is_before([0, 4, 2]) => v0_3::replace_all(list)?,
        _ => current::run(list, release)?,
    }
    resource::sort(list);
    Ok(())
}

struct Config {
    namespace: String,
    /// The only namespace to replace.
    matcher: Option<String>,
}

impl Config {
    /// `expected` names the kinds that a config may have, which releases word differently.
    fn read(config: &Node, expected: &str) -> Result<Self> {
        let reference @ Reference { api_version, kind, name, .. } = &resource::reference(config);
        let text =
            |path: &[&str]| Some(config.text_at(path).to_owned()).filter(|text| !text.is_empty());
        if resource::is_empty(config) {
            bail!("FunctionConfig is missing. Expect {expected}");
        }
        if resource::is_gvk(reference, "", "v1", "ConfigMap") {
            let package = text(&["data", "name"]).filter(|_| name == PACKAGE_CONTEXT);
            let Some(namespace) = text(&["data", "namespace"]).or(package) else {
                bail!("`data.namespace` should not be empty");
            };
            return Ok(Self { namespace, matcher: text(&["data", "namespaceMatcher"]) });
        }
        if !resource::is_gvk(reference, "fn.kpt.dev", "v1alpha1", "SetNamespace") {
            bail!("unknown functionConfig Kind={kind} ApiVersion={api_version}, expect {expected}");
        }
        let Some(namespace) = text(&["namespace"]) else {
            bail!("`namespace` should not be empty")
        };
        Ok(Self { namespace, matcher: text(&["namespaceMatcher"]) })
    }
}

/// An error result that names the config. An index of -1 is none.
fn config_error(message: &str, config: &Node) -> Finding {
    let annotation = |name: &str| {
        let key = format!("internal.config.kubernetes.io/{name}");
        config.text_at(&["metadata", "annotations", &key])
    };
    let file =
        File { path: annotation("path").into(), index: annotation("index").parse().unwrap_or(-1) };
    let reference = Some(resource::reference(config));
    Finding { reference, file: Some(file), ..Finding::error(message) }
}

/// The items that are not local config, with their annotations.
fn deployed(list: &ResourceList) -> Result<Vec<(Item, Strings)>> {
    let mut deployed = Vec::new();
    for item in list.items() {
        let mut annotations = resource::annotations(&item)?;
        if !annotations.get(LOCAL_CONFIG).is_some_and(|value| resource::is_local(value)) {
            annotations.retain(|key, _| key == DEPENDS_ON || key == current::ORIGIN);
            deployed.push((item, annotations));
        }
    }
    Ok(deployed)
}

fn is_namespace(reference: &Reference) -> bool {
    reference.kind == "Namespace" && resource::is_gvk(reference, "", "v1", "")
}

/// The fields that hold a namespace, other than `metadata.namespace`.
///
/// The originals also make a CRD's and an APIService's field, which leaves the resource invalid.
fn other_fields<'a>(reference: &Reference, root: &'a mut Node) -> Vec<&'a mut Node> {
    let is = |group| resource::is_gvk(reference, group, "v1", "");
    let path: &[&str] = match reference.kind.as_str() {
        "Namespace" if is_namespace(reference) => &["metadata", "name"],
        "CustomResourceDefinition" if is("apiextensions.k8s.io") => {
            &["spec", "conversion", "webhook", "clientConfig", "service", "namespace"]
        }
        "APIService" if is("apiregistration.k8s.io") => &["spec", "service", "namespace"],
        "ClusterRoleBinding" | "RoleBinding" => {
            return items_mut(root, "subjects")
                .filter_map(|subject| subject.get_mut("namespace"))
                .collect();
        }
        _ => return Vec::new(),
    };
    root.at_mut(path).into_iter().collect()
}

/// A `depends-on` annotation that names one resource in a namespace.
struct Dependency<'a> {
    group: &'a str,
    namespace: &'a str,
    kind: &'a str,
    name: &'a str,
}

impl<'a> Dependency<'a> {
    fn of(annotations: &'a Strings) -> Option<Self> {
        match annotations.get(DEPENDS_ON)?.split('/').collect::<Vec<_>>()[..] {
            [group, "namespaces", namespace, kind, name] => {
                Some(Self { group, namespace, kind, name })
            }
            _ => None,
        }
    }

    fn move_to(&self, namespace: &str, item: &Item) -> Result<()> {
        let text = [self.group, "namespaces", namespace, self.kind, self.name].join("/");
        let path = ["metadata", "annotations", DEPENDS_ON];
        resource::edit(item, |root| resource::set_text(root, &path, &text))
    }
}
