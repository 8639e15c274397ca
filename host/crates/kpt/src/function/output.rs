//! Checks what a function gave back, and puts it in place of what the function got.

use std::collections::HashSet;
use std::mem::take;

use anyhow::{Context, Result, ensure};
use bulkhead_krm::yaml::Node;

use super::restore;
use crate::resource::{self, ID, INDEX, PACKAGE, PATH, SEQ_INDENT, annotate, annotation};

/// What decides where a new resource goes.
pub struct Origin<'a> {
    pub package: Option<&'a str>,
    pub config_path: &'a str,
}

/// Copies for a function, numbered from 1. A document's own comments stay here, as a list has no
/// sure place for them.
pub fn numbered(resources: &[Node], picked: &[usize]) -> Result<Vec<Node>> {
    let copy = |(at, id): (&usize, usize)| {
        let mut copy = resources[*at].clone();
        if *copy.comments() != Default::default() {
            take(copy.comments_mut());
        }
        annotate(&mut copy, &[ID[1], ID[0]], &id.to_string())?;
        Ok(copy)
    };
    picked.iter().zip(1..).map(copy).collect()
}

/// Changes nothing if it fails. With `keeps_places`, the function's order counts only for new resources.
pub fn merge(
    resources: &mut Vec<Node>,
    picked: &[usize],
    items: Vec<Node>,
    origin: &Origin,
    keeps_places: bool,
) -> Result<()> {
    let mut outputs = Vec::new();
    for mut item in items {
        let id = resource::either(&item, ID).parse::<usize>().ok();
        let at = id.and_then(|id| picked.get(id.checked_sub(1)?)).copied();
        resource::unannotate(&mut item, &ID);
        settle(&mut item, at.map(|at| &resources[at]), origin)?;
        outputs.push((at, item));
    }
    check_places(outputs.iter().map(|(_, item)| item))?;
    resource::check_all(outputs.iter().map(|(_, item)| item), "output")?;
    if !keeps_places {
        *resources = outputs.into_iter().map(|(_, item)| item).collect();
        return Ok(());
    }
    let mut places: Vec<_> = take(resources).into_iter().map(Some).collect();
    picked.iter().for_each(|at| places[*at] = None);
    for (at, item) in outputs {
        match at.filter(|at| places[*at].is_none()) {
            Some(at) => places[at] = Some(item),
            None => places.push(Some(item)),
        }
    }
    resources.extend(places.into_iter().flatten());
    Ok(())
}

/// Completes an item's annotations, and gives it back the form of the `old` one that it came from.
fn settle(item: &mut Node, old: Option<&Node>, origin: &Origin) -> Result<()> {
    for names in [PATH, INDEX] {
        // A function may know only one of the two names, so the one that it changed wins.
        let before = old.map_or("", |old| resource::either(old, names));
        let values = [names[1], names[0]].map(|name| annotation(item, name));
        let changed = values.into_iter().find(|value| !value.is_empty() && *value != before);
        let mut value = changed.unwrap_or(before);
        // In a render, kpt takes an absolute path to start from the package.
        if names == PATH && origin.package.is_some() {
            value = value.trim_start_matches('/');
        }
        let value = value.to_owned();
        if values != [&value; 2] {
            annotate(item, &names, &value)?;
        }
    }
    let folder = origin.config_path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let beside = |folder| {
        str::strip_suffix(folder, "functions")
            .filter(|parent| parent.is_empty() || parent.ends_with('/'))
    };
    resource::default_path(item, beside(folder).unwrap_or(folder).trim_end_matches('/'))?;
    for key in [SEQ_INDENT, PACKAGE, ID[1], ID[0]] {
        let before = old.map(|old| annotation(old, key)).filter(|value| !value.is_empty());
        let value = before.or(origin.package.filter(|_| key == PACKAGE));
        if let Some(value) = value.filter(|_| annotation(item, key).is_empty()) {
            annotate(item, &[key], value)?;
        }
    }
    if let Some(old) = old {
        restore::form(old, item);
    }
    Ok(())
}

fn check_places<'a>(items: impl Iterator<Item = &'a Node>) -> Result<()> {
    let mut taken = HashSet::new();
    for item in items {
        let package = annotation(item, PACKAGE);
        let index = resource::either(item, INDEX);
        let inside = |path: &str| {
            resource::clean(path).with_context(|| {
                format!("function must not modify resources outside of package: resource has path {path}")
            })
        };
        let package = inside(package)?;
        let path = inside(resource::path(item))?;
        ensure!(
            index.is_empty() || taken.insert((package, path.clone(), index)),
            "resource at path {path:?} and index {index:?} already exists"
        );
    }
    Ok(())
}
