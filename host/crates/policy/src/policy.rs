//! Reads one version of the file, and finds a tenant's rule in it.

use std::collections::BTreeMap;
use std::sync::Arc;

use bulkhead_shares::Tenant;
use bulkhead_strict::{Mismatch, pointer, unknown};
use bulkhead_yaml::Document;
use serde_json::Value;

use crate::futile::{self, Taken};
use crate::pattern::Pattern;
use crate::place::Place;
use crate::rule::{Contents, Entry, PublicKeys, Rule};
use crate::{Grant, Refusal};

/// Rules, of which the first that matches a tenant counts.
#[derive(Debug)]
pub struct Policy {
    rules: Vec<Arc<Rule>>,
}

/// Why a file is no policy: `FILE:LINE:COLUMN: FIELD: CAUSE`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub(crate) String);

impl Policy {
    /// Reads the content of `file`. `builtins` are the names of the built-in guests.
    pub fn parse(file: &str, content: &[u8], builtins: &[&str]) -> Result<Self, Invalid> {
        let documents =
            bulkhead_yaml::decode(file, content).map_err(|error| Invalid(error.to_string()))?;
        let document = match &documents[..] {
            [document] => document,
            [] => return Err(Invalid(format!("{file}: it is empty; a policy needs `rules`"))),
            [_, second, ..] => {
                let at = second.start();
                return Err(Invalid(format!("{file}:{at}: a policy is one YAML document")));
            }
        };
        if let Some(at) = document.repeated_key {
            return Err(Invalid(format!("{file}:{at}: this field is given twice; keep one")));
        }
        let mut rules = read(document, builtins).map_err(|Mismatch { pointer, message }| {
            let at = document.position(pointer::keys(&pointer).into_iter().flatten());
            match &pointer::to_field_path("", &pointer)[..] {
                "" => Invalid(format!("{file}:{at}: {message}")),
                field => Invalid(format!("{file}:{at}: {field}: {message}")),
            }
        })?;
        let mut trusted = Rule::open(Tenant::CLUSTER);
        trusted.tenants.push(Pattern::literally(Tenant::CLUSTER.into()));
        rules.push(trusted);
        Ok(Self { rules: rules.into_iter().map(Arc::new).collect() })
    }

    /// What a tenant may do. One that no rule matches may do nothing, but for the cluster's own.
    pub fn grant(&self, tenant: &str) -> Result<Grant, Refusal> {
        let has_tenant =
            |rule: &&Arc<Rule>| rule.tenants.iter().any(|pattern| pattern.matches(tenant, ""));
        let rule = self.rules.iter().find(has_tenant).ok_or_else(|| Refusal::no_rule(tenant))?;
        Ok(Grant { rule: rule.clone(), tenant: tenant.into() })
    }
}

fn read(document: &Document, builtins: &[&str]) -> Result<Vec<Rule>, Mismatch> {
    let Contents { keys, mut rules } = bulkhead_strict::decode(&document.value.to_string())?;
    check_values(&document.value)?;
    if rules.is_empty() {
        return Err(fault("/rules", "give at least one rule"));
    }
    let mut names = BTreeMap::new();
    for (index, rule) in rules.iter_mut().enumerate() {
        let checked = match names.insert(rule.name.clone(), index) {
            Some(first) => Err(fault("/name", format!("rules[{first}] has this name too"))),
            None => check_rule(rule, &keys, builtins),
        };
        checked.map_err(below(format!("/rules/{index}")))?;
    }
    check_order(&rules)?;
    Ok(rules)
}

/// A rule that is never reached leaves its tenants to an earlier one, which is often looser.
fn check_order(rules: &[Rule]) -> Result<(), Mismatch> {
    let mut taken = Taken::default();
    for (index, rule) in rules.iter().enumerate() {
        let lost = rule.tenants.iter().filter_map(|tenant| Some((tenant, taken.by(tenant)?)));
        let lost: Vec<_> = lost.collect();
        if let Some((tenant, first)) = lost.iter().min_by_key(|(_, by)| *by) {
            let name = &rule.name;
            let tenant = tenant.text();
            let earlier = &rules[*first].name;
            let cause = format!(
                "the earlier rule {earlier:?} matches {tenant:?}, and the first match counts; \
                 move {name:?} above it, or narrow the tenants of one of them"
            );
            if lost.len() == rule.tenants.len() {
                let message = format!("rule {name:?} is never used: {cause}");
                return Err(fault(format!("/rules/{index}/tenants"), message));
            }
            tracing::warn!("policy rule {name:?} does not get all of its tenants: {cause}");
        }
        taken.add(index, rule);
    }
    Ok(())
}

/// A list whose items are all commented out reads as null, which must not come to allow everything.
fn check_values(value: &Value) -> Result<(), Mismatch> {
    let check = |key: &str, part| check_values(part).map_err(below(pointer::from_keys([key])));
    match value {
        Value::Null => Err(fault("", "it has no value; leave it out, or write [] to allow none")),
        Value::Array(items) => {
            items.iter().enumerate().try_for_each(|(index, item)| check(&index.to_string(), item))
        }
        Value::Object(members) => members.iter().try_for_each(|(key, member)| check(key, member)),
        _ => Ok(()),
    }
}

fn check_rule(
    rule: &mut Rule,
    keys: &BTreeMap<String, PublicKeys>,
    builtins: &[&str],
) -> Result<(), Mismatch> {
    if rule.name.is_empty() {
        return Err(fault("/name", "give the rule a name, which refusals will show"));
    }
    if rule.tenants.is_empty()
        || rule.tenants.iter().any(|pattern| matches!(pattern, Pattern::ByTenant(_)))
    {
        return Err(fault("/tenants", "list namespaces, such as team-a, team-* or \"*\""));
    }
    for (index, entry) in rule.guests.iter_mut().flatten().enumerate() {
        let checked = check_guest(entry, builtins).and_then(|()| find_keys(entry, keys));
        checked.map_err(below(format!("/guests/{index}")))?;
    }
    for (index, entry) in rule.sources.iter_mut().flatten().enumerate() {
        let checked = check_source(entry).and_then(|()| find_keys(entry, keys));
        checked.map_err(below(format!("/sources/{index}")))?;
    }
    for (field, entries) in [("require", &rule.require), ("compose", &rule.compose)] {
        for (index, entry) in entries.iter().flatten().enumerate() {
            let groups = entry.api_groups.as_deref().unwrap_or_default();
            check_each(&entry.kinds, futile::kind)
                .map_err(below(format!("/{field}/{index}/kinds")))?;
            check_each(groups, futile::group)
                .map_err(below(format!("/{field}/{index}/apiGroups")))?;
        }
    }
    Ok(())
}

fn check_each(list: &[Pattern], why_not: fn(&str) -> Option<String>) -> Result<(), Mismatch> {
    list.iter().enumerate().try_for_each(|(index, pattern)| {
        why_not(&pattern.text()).map_or(Ok(()), |message| Err(fault(format!("/{index}"), message)))
    })
}

fn check_guest(entry: &Entry, builtins: &[&str]) -> Result<(), Mismatch> {
    let text = &entry.from.text[..];
    let is_bare = !text.contains(['.', '/', '*', '$']);
    match entry.from.place {
        Place::Server { .. } => Err(fault("", "guests come from registries only; write oci://")),
        Place::Named(_) if is_bare && !builtins.contains(&text) => {
            Err(fault("", unknown("built-in guest", text, builtins)))
        }
        _ => Ok(()),
    }
}

fn check_source(entry: &Entry) -> Result<(), Mismatch> {
    match (&entry.from.place, &entry.credentials) {
        (Place::Named(_), _) => Err(fault("", "begin it with oci://, https:// or http://")),
        (_, Some(_)) => Err(fault("/credentials", "only a guest sees credentials")),
        _ => Ok(()),
    }
}

fn find_keys(entry: &mut Entry, keys: &BTreeMap<String, PublicKeys>) -> Result<(), Mismatch> {
    let Some(names) = &entry.signed_by else { return Ok(()) };
    if !matches!(entry.from.place, Place::Registry(_)) {
        return Err(fault("/signedBy", "only what comes from a registry has signatures"));
    }
    if names.is_empty() || keys.is_empty() {
        return Err(fault("/signedBy", "name at least one key, and give it under `keys`"));
    }
    for (index, name) in names.iter().enumerate() {
        let PublicKeys(found) = keys.get(name).ok_or_else(|| {
            let known: Vec<_> = keys.keys().map(String::as_str).collect();
            fault(format!("/signedBy/{index}"), unknown("key", name, &known))
        })?;
        entry.keys.add(found);
    }
    Ok(())
}

fn fault(pointer: impl Into<String>, message: impl Into<String>) -> Mismatch {
    Mismatch { pointer: pointer.into(), message: message.into() }
}

fn below(parent: String) -> impl FnOnce(Mismatch) -> Mismatch {
    move |Mismatch { pointer, message }| Mismatch { pointer: parent + &pointer, message }
}
