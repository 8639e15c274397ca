//! set-namespace v0.1 and v0.2, which are kustomize's `namespace`.

use std::collections::HashSet;

use bulkhead_krm::yaml::Node;
use bulkhead_sdk::krm::{Item, ResourceList};
use bulkhead_sdk::{Result, bail};

use super::NAMESPACE;
use crate::field_spec::{Config, FieldSpec, Names};
use crate::resource::{self, items_mut};
use crate::{failure, lookup, scope};

const NAMES: Names = Names {
    kinds: ["SetNamespace", "SetNamespaceConfig"],
    fields: "additionalNamespaceFields",
    refusal: "`functionConfig` must be a `ConfigMap` or `SetNamespace`",
};

const BINDINGS: [&str; 2] = ["RoleBinding", "ClusterRoleBinding"];

pub fn run(list: &ResourceList) -> Result<()> {
    let (namespace, specs) =
        configure(list).or_else(failure::as_transformer(list, "configure function"))?;
    let items = list.items();
    let accounts =
        items.iter().filter(|item| item.kind() == "ServiceAccount").map(Item::name).collect();
    let moved = items.iter().try_for_each(|item| {
        resource::edit(item, |root| set(item, root, &namespace, &specs, &accounts))
    });
    moved.or_else(failure::as_transformer(list, "run function: failed to run transformer"))
}

fn configure(list: &ResourceList) -> Result<(String, Vec<FieldSpec>)> {
    let (namespace, mut specs) = match Config::read(list, &NAMES)? {
        Config::Data(mut data) => (data.remove("namespace").unwrap_or_default(), Vec::new()),
        Config::Own(config, specs) => (config.text_at(&["namespace"]).to_owned(), specs),
    };
    if namespace.is_empty() {
        bail!("input namespace cannot be empty");
    }
    // These have rules of their own.
    specs.retain(|FieldSpec { path, kind, .. }| {
        path != "metadata/namespace" && !(path == "subjects" && BINDINGS.contains(&kind.as_str()))
    });
    specs.extend([
        FieldSpec::made(["", "", "Namespace"], "metadata/name"),
        FieldSpec::made(["apiregistration.k8s.io", "", "APIService"], "spec/service/namespace"),
        FieldSpec::found(
            ["apiextensions.k8s.io", "", "CustomResourceDefinition"],
            "spec/conversion/webhook/clientConfig/service/namespace",
        ),
    ]);
    Ok((namespace, specs))
}

fn set(
    item: &Item,
    root: &mut Node,
    namespace: &str,
    specs: &[FieldSpec],
    accounts: &HashSet<&str>,
) -> Result<()> {
    if scope::of_kind(item.reference()) != Some(false) {
        resource::set_text(root, NAMESPACE, namespace)?;
    }
    for subject in items_mut(root, "subjects").filter(|_| BINDINGS.contains(&item.kind())) {
        let name = subject.text_at(&["name"]);
        let is_ours = subject.text_at(&["kind"]) == "ServiceAccount" && accounts.contains(name);
        if is_ours || name == "default" {
            resource::set_text(subject, &["namespace"], namespace)?;
        }
    }
    let mut set_field = |field: &mut Node, _: &[String]| {
        field.as_str().ok_or_else(|| lookup::wrong_kind("ScalarNode", field))?;
        field.set_string(namespace);
        Ok(())
    };
    specs.iter().try_for_each(|spec| spec.visit(item, root, &mut set_field))
}
