//! set-namespace after v0.4.1, which knows where each resource came from.

use std::collections::{BTreeSet, HashSet};

use bulkhead_sdk::krm::{Finding, Item, Reference, ResourceList};
use bulkhead_sdk::{Result, bail};

use super::{Config, Dependency, NAMESPACE};
use crate::failure::{self, quoted};
use crate::release::Release;
use crate::resource::{self, Strings};
use crate::scope::is_namespaced;

/// Where kpt records a resource's group, kind, namespace and name in the upstream package.
pub const ORIGIN: &str = "internal.kpt.dev/upstream-identifier";

/// In [`ORIGIN`], the namespace of a resource that has none.
const NO_NAMESPACE: &str = "~C";

const EXPECTED: &str = "`ConfigMap.v1` or `SetNamespace.v1alpha1.fn.kpt.dev`";

/// How many values were changed, and from which namespaces.
#[derive(Default)]
struct Changes {
    count: usize,
    from: BTreeSet<String>,
}

impl Changes {
    fn add(&mut self, from: &str) {
        self.count += 1;
        self.from.insert(from.to_owned());
    }

    fn describe(self, to: &str) -> Option<String> {
        let from = Vec::from_iter(self.from).join(" ");
        let to = quoted(to);
        let count = self.count;
        (count > 0).then(|| format!("namespace [{from}] updated to {to}, {count} value(s) changed"))
    }
}

pub fn run(list: &ResourceList, release: Release) -> Result<()> {
    let fail = |finding| {
        list.report(finding);
        if release == Release::Unstable { Ok(()) } else { Err(failure::of_sdk()) }
    };
    let given = resource::config(list)?;
    let config = match Config::read(&given, EXPECTED) {
        Ok(config) => config,
        Err(error) => return fail(super::config_error(error.message(), &given)),
    };
    let items = super::deployed(list)?;
    if let Err(error) = check_origins(&items, &config) {
        return fail(Finding::error(error.message()));
    }
    if release == Release::Unstable {
        for (item, _) in items.iter().filter(|(_, annotations)| !annotations.contains_key(ORIGIN)) {
            let resource = describe(item.reference());
            list.report(Finding::warning(format!("{resource} does not have upstream origin.")));
        }
    }

    let to = &config.namespace;
    let unchanged =
        || format!("all matching namespaces are already {}. no value changed", quoted(to));
    let fields = replace(list, &items, &config).or_else(failure::as_sdk(list))?;
    list.report(Finding::info(fields.describe(to).unwrap_or_else(unchanged)));
    list.report(Finding::info(match move_dependencies(&items, &config)?.describe(to) {
        Some(changes) => format!("`depends-on` annotation {changes}"),
        None => "all `depends-on` annotations are up-to-date. no `namespace` changed".to_owned(),
    }));
    Ok(())
}

fn describe(Reference { api_version, kind, name, namespace }: &Reference) -> String {
    format!("Resource(apiVersion={api_version}, kind={kind}, namespace={namespace}, name={name})")
}

fn or_default(namespace: &str) -> &str {
    if namespace.is_empty() { "default" } else { namespace }
}

/// The namespace and the name that a resource had upstream, if that is recorded.
fn origin(annotations: &Strings) -> Result<Option<(&str, &str)>> {
    let Some(text) = annotations.get(ORIGIN).filter(|origin| !origin.is_empty()) else {
        return Ok(None);
    };
    let [_, _, namespace, name] = text.trim().split('|').collect::<Vec<_>>()[..] else {
        bail!(
            r#"annotation {ORIGIN}: {text} is in bad format. expect "<GROUP>|<KIND>|<NAMESPACE>|<NAME>""#
        );
    };
    Ok(Some((namespace, name)))
}

/// With no matcher, all resources must have come from one namespace.
fn check_origins(items: &[(Item, Strings)], config: &Config) -> Result<()> {
    let mut namespaces = BTreeSet::new();
    for (item, annotations) in items {
        match origin(annotations)?.filter(|_| is_namespaced(item.reference())) {
            Some((NO_NAMESPACE, _)) => bail!(
                "{} is namespace-scoped, but has cluster-scoped or unknown scoepd origin {}",
                describe(item.reference()),
                annotations[ORIGIN]
            ),
            origin => namespaces.extend(origin.map(|(namespace, _)| namespace)),
        }
    }
    if config.matcher.is_none() && namespaces.len() > 1 {
        bail!(
            "unable to use origin `namespace` to match. expect a single upstream namespace, found \
             [{}]. please switch to use `namespaceMatcher`to specify the namespace value you want \
             to change",
            Vec::from_iter(namespaces).join(" ")
        );
    }
    Ok(())
}

/// Cluster-scoped resources go first. A RoleBinding is not one, so its subjects stay as they are.
fn replace(list: &ResourceList, items: &[(Item, Strings)], config: &Config) -> Result<Changes> {
    let mut changes = Changes::default();
    let (namespaced, others): (Vec<_>, Vec<_>) =
        items.iter().partition(|(item, _)| is_namespaced(item.reference()));
    for (item, annotations) in others.into_iter().chain(namespaced) {
        let reference = item.reference();
        let upstream = origin(annotations)?;
        let mut new_value = |origin: &str, now: &str| {
            let now = or_default(now);
            let matcher = config.matcher.as_deref();
            if now != config.namespace && matcher == Some(origin) {
                let resource = describe(reference);
                list.report(Finding::info(format!("[{resource}] has matching origin {origin}")));
            }
            if now == config.namespace
                || matcher.is_some_and(|matcher| matcher != now && matcher != origin)
            {
                return now.to_owned();
            }
            changes.add(now);
            config.namespace.clone()
        };
        resource::edit(item, |root| {
            if is_namespaced(reference) {
                let origin =
                    upstream.map_or(or_default(&reference.namespace), |upstream| upstream.0);
                let new = new_value(origin, &reference.namespace);
                return resource::set_text(root, NAMESPACE, &new);
            }
            let name = upstream.map_or(item.name(), |upstream| upstream.1);
            let origin = if super::is_namespace(reference) { name } else { "" };
            for field in super::other_fields(reference, root) {
                field.set_string(new_value(origin, field.text_at(&[])));
            }
            Ok(())
        })?;
    }
    Ok(changes)
}

/// Follows only dependencies on resources of the package.
fn move_dependencies(items: &[(Item, Strings)], config: &Config) -> Result<Changes> {
    let references = items.iter().map(|(item, _)| item.reference());
    let known: HashSet<_> = references
        .filter(|reference| !reference.namespace.is_empty() || is_namespaced(reference))
        .map(|reference| {
            [
                resource::group_version(reference).0,
                or_default(&reference.namespace),
                &reference.kind,
                &reference.name,
            ]
        })
        .collect();
    let mut changes = Changes::default();
    for (item, annotations) in items {
        if let Some(on) = Dependency::of(annotations)
            && known.contains(&[on.group, on.namespace, on.kind, on.name])
            && on.namespace != config.namespace
            && config.matcher.as_ref().is_none_or(|matcher| matcher == on.namespace)
        {
            changes.add(on.namespace);
            on.move_to(&config.namespace, item)?;
        }
    }
    Ok(changes)
}
