//! A target's `fieldPaths`, which may name many fields, and make them.

use bulkhead_krm::yaml::Node;
use bulkhead_sdk::{Result, bail};
use regex_lite::Regex;

use super::embedded;
use crate::lookup::{self, Step};
use crate::search_replace::compile;

/// Splits at dots, but not within brackets. A key with dots may stand in brackets.
pub fn split(path: &str) -> Result<Vec<String>> {
    let mut parts = lookup::split_escaped(path, '.')?.into_iter();
    let mut steps = Vec::new();
    while let Some(mut step) = parts.next() {
        let is_split = step.starts_with('[') && !step.ends_with(']');
        while is_split
            && !step.ends_with(']')
            && let Some(part) = parts.next()
        {
            step.extend([".", &part]);
        }
        let is_key = is_split && !step.contains('=');
        steps.push(if is_key { step.trim_matches(['[', ']']).to_owned() } else { step });
    }
    Ok(steps)
}

/// A path, ready for many resources. In a target, the value of `[key=value]` is a pattern.
pub struct Fields<'a> {
    steps: Vec<(Step<'a>, Option<Regex>)>,
    /// What a missing field is made as, if it is to be made.
    blank: Option<Node>,
}

pub type Visit<'a> = &'a mut dyn FnMut(&mut Node);

impl<'a> Fields<'a> {
    pub fn new(steps: &'a [String], blank: Option<Node>) -> Result<Self> {
        let steps = steps.iter().map(|step| match Step::parse(step)? {
            step @ Step::Where(_, pattern) => Ok((step, Some(compile(pattern)?))),
            step => Ok((step, None)),
        });
        Ok(Self { steps: steps.collect::<Result<_>>()?, blank })
    }

    /// Visits each field, and counts them.
    pub fn visit(&self, node: &mut Node, depth: usize, visit: Visit) -> Result<usize> {
        let Some((step, pattern)) = self.steps.get(depth) else {
            visit(node);
            return Ok(1);
        };
        if let Some(mut tree) = embedded::parse(node) {
            let count = self.visit(&mut tree, depth, visit)?;
            if count > 0 {
                embedded::write(node, &tree)?;
            }
            return Ok(count);
        }
        let mut descend = |next: &mut Node| self.visit(next, depth + 1, visit);
        match *step {
            Step::Key(key) => lookup::member(node, key, self.made(depth))?.map_or(Ok(0), descend),
            Step::Every => lookup::items(node)?.iter_mut().map(descend).sum(),
            Step::Index(index) => {
                let length = lookup::items(node)?.len();
                if let Some(item) = self.made(depth).filter(|_| index == length) {
                    push(node, item);
                }
                let Some(item) = lookup::items(node)?.get_mut(index) else {
                    bail!("index {index} specified but only {length} elements found");
                };
                descend(item)
            }
            Step::Where(key, value) => {
                let fits = |item: &&mut Node| {
                    let tested = if key.is_empty() { Some(&**item) } else { item.get(key) };
                    let text = tested.map(Node::to_string);
                    pattern.as_ref().zip(text).is_some_and(|(it, text)| it.is_match(text.trim()))
                };
                let items = lookup::items(node)?.iter_mut();
                let count = items.filter(fits).map(&mut descend).sum::<Result<usize>>()?;
                if count > 0 || self.blank.is_none() {
                    return Ok(count);
                }
                let value = Node::plain(value);
                push(node, if key.is_empty() { value } else { Node::map_of([(key, value)]) });
                lookup::items(node)?.last_mut().map_or(Ok(0), descend)
            }
        }
    }

    /// What is made at a step, as the next one needs it.
    fn made(&self, depth: usize) -> Option<Node> {
        let blank = self.blank.as_ref()?;
        Some(match self.steps.get(depth + 1) {
            None => blank.clone(),
            Some((Step::Index(_) | Step::Where(..), _)) => Node::list([]),
            Some(_) => Node::map(),
        })
    }
}

/// Adds an item to a list, or to null.
fn push(list: &mut Node, item: Node) {
    match list.as_list_mut() {
        Some(items) => items.push(item),
        None => list.replace(Node::list([item])),
    }
}
