//! Finds what is well formed, but could never match.

use std::collections::HashMap;

use crate::pattern::Pattern;
use crate::rule::Rule;

/// For a suggestion; any other kind gets an example.
const COMMON_KINDS: [&str; 9] = [
    "ConfigMap",
    "Deployment",
    "EnvironmentConfig",
    "Ingress",
    "Namespace",
    "Role",
    "Secret",
    "Service",
    "ServiceAccount",
];

/// The tenants that the rules so far have taken, each with its rule's index.
#[derive(Default)]
pub struct Taken<'a> {
    names: HashMap<String, usize>,
    wildcards: Vec<(&'a Pattern, usize)>,
}

impl<'a> Taken<'a> {
    pub fn add(&mut self, index: usize, rule: &'a Rule) {
        for pattern in &rule.tenants {
            match pattern.text() {
                text if text.contains('*') => self.wildcards.push((pattern, index)),
                name => _ = self.names.entry(name).or_insert(index),
            }
        }
    }

    /// The first rule that takes all that a pattern matches. Only a `*` matches a `*`, so it is
    /// enough to match the pattern's text.
    pub fn by(&self, pattern: &Pattern) -> Option<usize> {
        let text = pattern.text();
        let wider = self.wildcards.iter().find(|(earlier, _)| earlier.matches(&text, ""));
        wider.map(|(_, index)| *index).into_iter().chain(self.names.get(&text).copied()).min()
    }
}

/// Why no object has this kind.
pub fn kind(text: &str) -> Option<String> {
    if text.contains(['.', '/']) {
        return Some("write the Kind alone, and its group in apiGroups".into());
    }
    text.starts_with(|first: char| first.is_lowercase()).then(|| {
        let is_meant = |kind: &&str| {
            ["", "s", "es"].iter().any(|end| text.eq_ignore_ascii_case(&format!("{kind}{end}")))
        };
        let advice = match COMMON_KINDS.into_iter().find(is_meant) {
            Some(kind) => format!("did you mean {kind:?}?"),
            None => "write it as an object's `kind` has it, such as ConfigMap".into(),
        };
        format!("{text:?} is no kind, which is singular and begins with a capital; {advice}")
    })
}

/// Why no object has this group.
pub fn group(text: &str) -> Option<String> {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let is_version = text.strip_prefix('v').is_some_and(|rest| {
        let parts = rest.split_once("alpha").or_else(|| rest.split_once("beta"));
        parts.map_or(is_number(rest), |(major, minor)| is_number(major) && is_number(minor))
    });
    if text.contains('/') {
        Some("write the group with no version".into())
    } else if is_version || text == "core" {
        Some(format!(
            "{text:?} is no group; write \"\" for the core group, or else what an apiVersion has before its /"
        ))
    } else if text.contains(char::is_uppercase) {
        Some(format!("a group has no capitals; did you mean {:?}?", text.to_lowercase()))
    } else {
        None
    }
}
