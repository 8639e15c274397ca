//! Whether a matcher matches. Each function gives what was captured, or `None` for no match.

use std::collections::BTreeMap;

use crate::pattern::Captured;
use crate::plan::{Fallible, Matcher, Wanted};
use crate::resources::{Resource, Resources};

pub fn matches(matcher: &Matcher, resources: &Resources) -> Fallible<Option<Captured>> {
    let selected = select(matcher, resources)?;
    if selected.is_empty() || matcher.conditions.is_empty() {
        return Ok(None);
    }
    let mut captured = Captured::new();
    for resource in selected {
        match resource_matches(matcher, resource)? {
            Some(own) if matcher.any_resource => return Ok(Some(own)),
            Some(mut own) => {
                // What an earlier resource captured wins.
                own.append(&mut captured);
                captured = own;
            }
            None if matcher.any_resource => {}
            None => return Ok(None),
        }
    }
    Ok((!matcher.any_resource).then_some(captured))
}

/// In the order of their names, and then the XR.
fn select<'a>(matcher: &Matcher, resources: &'a Resources) -> Fallible<Vec<&'a Resource>> {
    let extra = if matcher.includes_extra { resources.extra.as_slice() } else { &[] };
    let mut by_name = BTreeMap::new();
    for pattern in &matcher.names {
        let pattern = pattern.as_ref()?;
        for resource in resources.composed.iter().chain(extra) {
            if pattern.find(&resource.name).is_some() {
                by_name.insert(&resource.name, resource);
            }
        }
    }
    let composite = matcher.includes_composite.then_some(&resources.composite);
    Ok(by_name.into_values().chain(composite).collect())
}

fn resource_matches(matcher: &Matcher, resource: &Resource) -> Fallible<Option<Captured>> {
    let mut captured: Option<Captured> = None;
    for wanted in &matcher.conditions {
        match condition_matches(wanted, resource)? {
            // Only this type stops at the first condition. The others gather the groups of all.
            Some(own) if matcher.any_resource && matcher.any_condition => return Ok(Some(own)),
            Some(own) => captured.get_or_insert_default().extend(own),
            None if matcher.any_condition => {}
            None => return Ok(None),
        }
    }
    Ok(captured)
}

fn condition_matches(wanted: &Wanted, resource: &Resource) -> Fallible<Option<Captured>> {
    let found = resource.condition(&wanted.r#type);
    if wanted.status.as_ref().is_some_and(|status| *status != found.status)
        || wanted.reason.as_ref().is_some_and(|reason| *reason != found.reason)
    {
        return Ok(None);
    }
    let Some(pattern) = &wanted.message else { return Ok(Some(Captured::new())) };
    Ok(pattern.as_ref()?.find(&found.message))
}
