//! apply-setters: gives new values to the fields that have a `# kpt-set:` comment.

use std::collections::HashMap;
use std::fmt::Write;

use bulkhead_krm::yaml::{Node, Style, Value};
use bulkhead_sdk::krm::{Finding, Item, ResourceList};
use bulkhead_sdk::{Result, bail};
use regex_lite::Regex;

use crate::failure::quoted;
use crate::release::Release;
use crate::resource::{self, Strings};

const MARK: &str = "# kpt-set: ";

struct Setters {
    values: Strings,
    /// For each pattern that needed one: what reads its setters out of a field's value.
    readers: HashMap<String, Option<Regex>>,
    findings: Vec<Finding>,
}

/// A comment's pattern: `nginx:${tag}`.
struct Pattern<'a> {
    text: &'a str,
    /// Each setter's name, with the text before it.
    setters: Vec<(&'a str, &'a str)>,
    end: &'a str,
}

pub fn run(list: &ResourceList, release: Release) -> Result<()> {
    let findings = apply(list, release).inspect_err(|error| {
        list.report(Finding::error(format!("failed to apply setters: {error}")));
    })?;
    findings.into_iter().for_each(|finding| list.report(finding));
    Ok(())
}

fn apply(list: &ResourceList, release: Release) -> Result<Vec<Finding>> {
    let is_strict = release.is_before([0, 2, 0]);
    let values = resource::strings(resource::config(list)?.get("data"));
    if is_strict && values.is_empty() {
        bail!("input setters list cannot be empty");
    }
    let mut setters = Setters { values, readers: HashMap::new(), findings: Vec::new() };
    for item in list.items() {
        resource::edit(&item, |root| setters.walk(&item, root, &mut String::new()))?;
    }
    match setters.findings {
        findings if !findings.is_empty() => Ok(findings),
        _ if is_strict => bail!("no matches for the input list of setters"),
        _ => Ok(vec![Finding::new("no matches for input setter(s)")]),
    }
}

impl<'a> Pattern<'a> {
    /// A comment's pattern, if it names one of these setters.
    fn of(comment: &'a str, values: &Strings) -> Option<Self> {
        let text = comment.strip_prefix(MARK)?.trim();
        let mut setters = Vec::new();
        let mut end = text;
        while let Some((before, rest)) = end.split_once("${")
            && let Some((name, after)) = rest.split_once('}')
        {
            setters.push((before, name));
            end = after;
        }
        let is_set = setters.iter().any(|(_, name)| values.contains_key(*name));
        is_set.then_some(Self { text, setters, end })
    }

    fn reader(&self) -> Option<Regex> {
        let parts = self.setters.iter().map(|(before, _)| *before).chain([self.end]);
        Regex::new(&parts.map(regex_lite::escape).collect::<Vec<_>>().join("(.*)")).ok()
    }
}

impl Setters {
    fn walk(&mut self, item: &Item, node: &mut Node, path: &mut String) -> Result<()> {
        let length = path.len();
        match &mut node.value {
            Value::Scalar(_) => return self.scalar(item, node, path),
            Value::List(items) => {
                for (index, child) in items.iter_mut().enumerate() {
                    write!(path, "[{index}]")?;
                    self.walk(item, child, path)?;
                    path.truncate(length);
                }
            }
            Value::Map(members) => {
                for (key, value) in members.iter_mut().filter(|(_, it)| it.as_list().is_some()) {
                    self.list(item, key, value, path)?;
                }
                for (key, value) in members {
                    path.extend([".", key.as_str().unwrap_or_default()]);
                    self.walk(item, value, path)?;
                    path.truncate(length);
                }
            }
        }
        Ok(())
    }

    fn list(&mut self, item: &Item, key: &mut Node, list: &mut Node, above: &str) -> Result<()> {
        let holder = if list.style == Style::Flow { &*list } else { &*key };
        let comment = holder.comments().line.clone();
        let Some(pattern) = Pattern::of(&comment, &self.values) else { return Ok(()) };
        let ([("", name)], "") = (&pattern.setters[..], pattern.end) else {
            bail!("invalid setter pattern for array node: {}", quoted(pattern.text));
        };
        let text = self.values[*name].clone();
        let items = match Node::parse(&text).map(|node| node.value) {
            _ if text.is_empty() => Vec::new(),
            Ok(Value::List(items)) => items,
            _ => bail!(
                "input to array setter must be an array of values, but found {}",
                quoted(&text)
            ),
        };
        // The comment stays on the key's line, where an empty list is too.
        let (on_key, on_list) = if items.is_empty() { ("", &*comment) } else { (&*comment, "") };
        list.style = if items.is_empty() { Style::Flow } else { Style::Plain };
        list.value = Value::List(items);
        (key.comments_mut().line, list.comments_mut().line) = (on_key.into(), on_list.into());
        self.report(item, &format!("{above}.{}", key.as_str().unwrap_or_default()), &text);
        Ok(())
    }

    fn scalar(&mut self, item: &Item, node: &mut Node, path: &str) -> Result<()> {
        let Some(pattern) = Pattern::of(&node.comments().line, &self.values) else { return Ok(()) };
        let current = self.current(&pattern, node.as_str().unwrap_or_default());
        let mut text = String::new();
        let mut unknown = Vec::new();
        for (before, name) in &pattern.setters {
            match self.values.get(*name).map(String::as_str).or(current.get(name).copied()) {
                Some(value) => text.extend([before, value]),
                None => unknown.push(format!("${{{name}}}")),
            }
        }
        if !unknown.is_empty() {
            bail!("values for setters [{}] must be provided", unknown.join(" "));
        }
        text.push_str(pattern.end);
        self.report(item, path, &text);
        let style = if text.is_empty() { Style::Double } else { node.style };
        node.replace(Node::styled(text, style));
        Ok(())
    }

    /// What a field's value shows of the pattern's setters, if any of them was not given.
    fn current<'a>(&mut self, pattern: &Pattern<'a>, value: &'a str) -> HashMap<&'a str, &'a str> {
        if pattern.setters.iter().all(|(_, name)| self.values.contains_key(*name)) {
            return HashMap::new();
        }
        let reader =
            self.readers.entry(pattern.text.to_owned()).or_insert_with(|| pattern.reader());
        let shown = reader.as_ref().and_then(|reader| reader.captures(value)).and_then(|groups| {
            let pairs = pattern.setters.iter().zip(groups.iter().skip(1));
            pairs
                .map(|((_, name), it)| {
                    Some((*name, it.filter(|value| !value.is_empty())?.as_str()))
                })
                .collect()
        });
        shown.unwrap_or_default()
    }

    fn report(&mut self, item: &Item, path: &str, value: &str) {
        let finding = Finding::new(format!("set field value to {}", quoted(value)));
        self.findings
            .push(resource::in_file(finding.at(path.strip_prefix('.').unwrap_or(path)), item));
    }
}
