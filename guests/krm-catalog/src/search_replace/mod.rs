//! search-replace: finds fields by value, path and file, and puts a value or a comment on them.

mod file_glob;
mod path;

use std::fmt::Write;

use bulkhead_go::regexp;
use bulkhead_krm::yaml::{Node, Style, Value};
use bulkhead_sdk::krm::{Finding, Item, ResourceList};
use bulkhead_sdk::{Error, Result, bail};
use regex_lite::Regex;

use self::file_glob::FileGlob;
use crate::failure::quoted;
use crate::{lookup, resource};

const ARGUMENTS: [&str; 6] =
    ["by-value", "by-file-path", "by-value-regex", "by-path", "put-value", "put-comment"];

/// An argument that is empty counts as not given.
struct Search {
    by_value: Option<String>,
    by_regex: Option<Regex>,
    by_path: Option<String>,
    by_file: Option<FileGlob>,
    put_value: Option<String>,
    put_comment: Option<String>,
}

/// The path and the value of each field of a resource that was found.
type Found = Vec<(String, String)>;

pub fn run(list: &ResourceList) -> Result<()> {
    let findings = Search::of(list).and_then(|search| search.run(list)).inspect_err(|error| {
        let cause = quoted(error.message());
        list.report(Finding::error(format!("failed to perform search-replace operation: {cause}")));
    })?;
    if findings.is_empty() {
        list.report(Finding::new("no matches"));
    }
    findings.into_iter().for_each(|finding| list.report(finding));
    Ok(())
}

impl Search {
    fn of(list: &ResourceList) -> Result<Self> {
        let mut data = resource::strings(resource::config(list)?.get("data"));
        let [by_value, by_file, by_regex, by_path, put_value, put_comment] =
            ARGUMENTS.map(|name| data.remove(name).filter(|value| !value.is_empty()));
        if let Some(name) = data.keys().next() {
            let known = ARGUMENTS.map(quoted).join(" ");
            bail!("invalid matcher {}, must be one of [{known}]", quoted(name));
        }
        if by_value.is_some() && by_regex.is_some() {
            bail!(r#"only one of ["by-value", "by-value-regex"] can be provided"#);
        }
        let by_regex = by_regex.as_deref().map(compile).transpose()?;
        let by_file = by_file.as_deref().map(FileGlob::new);
        Ok(Self { by_value, by_regex, by_path, by_file, put_value, put_comment })
    }

    fn run(&self, list: &ResourceList) -> Result<Vec<Finding>> {
        let changes = self.put_value.is_some() || self.put_comment.is_some();
        let verb = if changes { "Mutated field value to" } else { "Matched field value" };
        let mut findings = Vec::new();
        for item in list.items().iter().filter(|item| self.admits(item)) {
            let mut found = Found::new();
            resource::edit(item, |root| match self.field_to_make() {
                Some((path, value)) => {
                    found.push((path.to_owned(), value.to_owned()));
                    put(root, path, value)
                }
                None => self.walk(root, &mut String::new(), &mut found),
            })?;
            findings.extend(found.into_iter().map(|(path, value)| {
                resource::in_file(Finding::new(format!("{verb} {}", quoted(&value))).at(path), item)
            }));
        }
        Ok(findings)
    }

    fn admits(&self, item: &Item) -> bool {
        let file = item.file().map_or("", |file| &file.path);
        self.by_file.as_ref().is_none_or(|pattern| pattern.matches(file))
    }

    /// A path of plain keys with a value to put, and no value to find, makes its field.
    fn field_to_make(&self) -> Option<(&str, &str)> {
        let path = self.by_path.as_deref()?;
        let is_plain = !path.contains(['*', '[']) && !path.split('.').any(str::is_empty);
        let applies = is_plain && self.by_value.is_none() && self.by_regex.is_none();
        applies.then_some(path).zip(self.put_value.as_deref())
    }

    fn walk(&self, node: &mut Node, path: &mut String, found: &mut Found) -> Result<()> {
        let length = path.len();
        match &mut node.value {
            Value::Scalar(_) => return self.scalar(node, path, found),
            Value::List(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    write!(path, "[{index}]")?;
                    self.walk(item, path, found)?;
                    path.truncate(length);
                }
            }
            Value::Map(members) => {
                for (key, list) in members.iter_mut().filter(|(_, it)| !it.items().is_empty()) {
                    found.extend(self.list(key, list, path));
                }
                for (key, value) in members {
                    path.extend([".", key.as_str().unwrap_or_default()]);
                    self.walk(value, path, found)?;
                    path.truncate(length);
                }
            }
        }
        Ok(())
    }

    /// A list is found by its path alone, and takes only a comment, on its key.
    fn list(&self, key: &mut Node, list: &mut Node, above: &str) -> Option<(String, String)> {
        let (pattern, comment) = self.by_path.as_ref().zip(self.put_comment.as_ref())?;
        if !path::matches(pattern, &format!("{above}.{}", key.as_str()?)) {
            return None;
        }
        key.comments_mut().line = as_comment(comment);
        list.comments_mut().line.clear();
        list.style = Style::Flow;
        let shown = list.to_string().trim().to_owned();
        list.style = Style::Plain;
        Some((format!("{pattern} # {comment}"), shown))
    }

    fn scalar(&self, node: &mut Node, path: &str, found: &mut Found) -> Result<()> {
        let text = node.as_str().unwrap_or_default();
        let is_asked = self.by_value.is_some() || self.by_regex.is_some() || self.by_path.is_some();
        let fits = is_asked
            && self.by_value.as_ref().is_none_or(|value| value == text)
            && self.by_path.as_ref().is_none_or(|pattern| path::matches(pattern, path))
            && self.by_regex.as_ref().is_none_or(|regex| regex.is_match(text));
        if !fits {
            return Ok(());
        }
        let [comment, value] = [&self.put_comment, &self.put_value].map(|template| {
            template.as_ref().map(|template| self.fill(template, text)).transpose()
        });
        if let Some(comment) = comment? {
            node.comments_mut().line = as_comment(&comment);
        }
        if let Some(value) = value? {
            node.replace(Node::styled(value, node.style));
        }
        let path = path.strip_prefix('.').unwrap_or(path);
        found.push((path.to_owned(), node.to_string().trim().to_owned()));
        Ok(())
    }

    /// Puts the regular expression's groups in place of `${1}` and so on.
    fn fill(&self, template: &str, value: &str) -> Result<String> {
        let Some(groups) = self.by_regex.as_ref().and_then(|regex| regex.captures(value)) else {
            return Ok(template.to_owned());
        };
        let mut pieces = template.split("${");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_number =
                |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_digit());
            let Some((number, rest)) = piece.split_once('}').filter(|(it, _)| is_number(it)) else {
                filled.extend(["${", piece]);
                continue;
            };
            let Some(number) =
                number.parse().ok().filter(|number| (1..groups.len()).contains(number))
            else {
                bail!("unable to resolve capture groups");
            };
            filled.extend([groups.get(number).map_or("", |group| group.as_str()), rest]);
        }
        Ok(filled)
    }
}

pub fn compile(pattern: &str) -> Result<Regex> {
    let compiled = regexp::translate(pattern).and_then(|translated| regexp::compile(&translated));
    compiled.map_err(|cause| Error::new(format!("error parsing regexp: {cause}: `{pattern}`")))
}

fn as_comment(text: &str) -> String {
    if text.is_empty() || text.starts_with('#') { text.to_owned() } else { format!("# {text}") }
}

fn put(root: &mut Node, path: &str, value: &str) -> Result<()> {
    let mut above: Vec<_> = path.split('.').collect();
    lookup::check_length(above.len())?;
    let key = above.pop().unwrap_or_default();
    let Some(parent) = lookup::find(root, &above, true)? else { return Ok(()) };
    if let Some(field) = lookup::member(parent, key, Some(Node::default()))? {
        field.replace(Node::styled(value, field.style));
    }
    Ok(())
}
