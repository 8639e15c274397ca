//! set-namespace v0.3, which replaces one namespace, and v0.4.0 and v0.4.1, which replace all.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bulkhead_krm::yaml::Node;
use bulkhead_sdk::krm::{Finding, Item, Reference, ResourceList};
use bulkhead_sdk::{Result, bail};

use super::{Config, Dependency, NAMESPACE};
use crate::failure::{self, quoted};
use crate::resource::{self, Strings};
use crate::scope::is_namespaced;

const EXPECTED: &str = "`ConfigMap` or `SetNamespace`";

/// v0.3 reports an error, and yet succeeds.
pub fn replace_one(list: &ResourceList) -> Result<()> {
    let given = resource::config(list)?;
    let config = Config::read(&given, EXPECTED);
    let config =
        config.inspect_err(|error| list.report(super::config_error(error.message(), &given)));
    let Ok(Config { namespace: new, matcher }) = config else { return Ok(()) };
    let items = super::deployed(list)?;

    let mut present = BTreeSet::new();
    visit(&items, |_| false, |field| _ = present.insert(field.text_at(&[]).to_owned()))?;
    present.remove("");
    let old = old_namespace(&items, present, matcher);
    let Ok(old) = old.inspect_err(|error| list.report(Finding::error(error.message()))) else {
        return Ok(());
    };
    let mut count = 0;
    let replace = |field: &mut Node| {
        if field.text_at(&[]) == old && old != new {
            field.set_string(&new);
            count += 1;
        }
    };
    visit(&items, |_| false, replace)?;
    move_dependencies(&items, &new, |namespace| namespace == old)?;
    let old = quoted(&old);
    let new = quoted(&new);
    list.report(Finding::info(format!("namespace {old} updated to {new}, {count} values changed")));
    Ok(())
}

pub fn replace_all(list: &ResourceList) -> Result<()> {
    let config = Config::read(&resource::config(list)?, EXPECTED);
    let new = config.or_else(failure::as_sdk(list))?.namespace;
    let items = super::deployed(list)?;
    let mut count = 0;
    let mut old = BTreeSet::new();
    visit(&items, is_namespaced, |field| {
        if field.text_at(&[]) != new {
            old.insert(field.text_at(&[]).to_owned());
            field.set_string(&new);
            count += 1;
        }
    })?;
    move_dependencies(&items, &new, |namespace| old.contains(namespace))?;

    let new = quoted(&new);
    let old = old.iter().map(|namespace| quoted(namespace)).collect::<Vec<_>>().join(",");
    list.report(match (first_duplicate(list), count) {
        (Some(Reference { api_version, kind, name, namespace }), _) => Finding::error(format!(
            "duplicate Resource(apiVersion={api_version}, kind={kind}, Namespace={namespace}, \
             Name={name})"
        )),
        (None, 0) => Finding::info(format!("all namespaces are already {new}. no value changed")),
        _ => Finding::info(format!("namespace {old} updated to {new}, {count} value(s) changed")),
    });
    Ok(())
}

fn first_duplicate(list: &ResourceList) -> Option<Reference> {
    let items = list.items();
    let mut seen = HashSet::new();
    let mut references = items.iter().map(Item::reference);
    references
        .find(|reference| {
            !seen.insert([
                &reference.api_version,
                &reference.kind,
                &reference.namespace,
                &reference.name,
            ])
        })
        .cloned()
}

/// Visits each field that holds a namespace. `metadata.namespace` is made where `needs` says so.
fn visit(
    items: &[(Item, Strings)],
    needs: fn(&Reference) -> bool,
    mut visit: impl FnMut(&mut Node),
) -> Result<()> {
    items.iter().try_for_each(|(item, _)| {
        resource::edit(item, |root| {
            let reference = item.reference();
            super::other_fields(reference, root).into_iter().for_each(&mut visit);
            if needs(reference) && root.at(NAMESPACE).is_none() {
                root.ensure_path(&["metadata"])
                    .map(|metadata| metadata.set("namespace", Node::default()));
            }
            root.at_mut(NAMESPACE).filter(|_| is_namespaced(reference)).map(&mut visit);
            Ok(())
        })
    })
}

fn old_namespace(
    items: &[(Item, Strings)],
    present: BTreeSet<String>,
    matcher: Option<String>,
) -> Result<String> {
    let mut objects: BTreeMap<&str, usize> = BTreeMap::new();
    for (item, _) in items.iter().filter(|(item, _)| super::is_namespace(item.reference())) {
        *objects.entry(item.name()).or_default() += 1;
    }
    match (matcher, &Vec::from_iter(objects)[..], &Vec::from_iter(present)[..]) {
        (Some(matcher), [], _) => Ok(matcher),
        (Some(_), ..) => bail!(
            "found Namespace objects from the input resources, you cannot use `namespaceMatcher` \
             in FunctionConfig together with Namespace objects"
        ),
        (None, [(name, 1)], _) => Ok((*name).to_owned()),
        (None, [(name, _)], _) => {
            bail!("found more than one Namespace objects of the same name {}", quoted(name))
        }
        (None, [], [only]) => Ok(only.clone()),
        (None, [], []) => bail!(
            "could not find any namespace fields to update. This function requires at least one \
             of Namespace objects or namespace-scoped resources to have their namespace field set."
        ),
        (None, [], several) => bail!(
            "all input namespace-scoped resources should be under the same namespace but found \
             different namespaces: {} ",
            quoted(&several.join(","))
        ),
        (None, several, _) => {
            let counts: Vec<_> = several.iter().map(|(name, n)| format!("{name}:{n}")).collect();
            bail!(
                "cannot accept more than one Namespace objects from the input resources, found \
                 map[{}]",
                counts.join(" ")
            )
        }
    }
}

/// These releases take a core resource's version for its group, and so miss dependencies on one.
fn move_dependencies(
    items: &[(Item, Strings)],
    new: &str,
    is_old: impl Fn(&str) -> bool,
) -> Result<()> {
    let references = items.iter().map(|(item, _)| item.reference());
    let known: HashSet<_> = references
        .map(|reference| {
            [
                reference.api_version.split('/').next().unwrap_or_default(),
                &reference.kind,
                &reference.name,
            ]
        })
        .collect();
    for (item, annotations) in items.iter().filter(|(item, _)| is_namespaced(item.reference())) {
        if let Some(on) = Dependency::of(annotations)
            && known.contains(&[on.group, on.kind, on.name])
            && is_old(on.namespace)
        {
            on.move_to(new, item)?;
        }
    }
    Ok(())
}
