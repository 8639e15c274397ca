//! apply-replacements: kustomize's `replacements`, which copy one field to others.

mod config;
mod embedded;
mod fields;
mod id_pattern;
mod label_selector;

use bulkhead_krm::yaml::{Node, Type, Value};
use bulkhead_sdk::krm::{Item, Reference, ResourceList};
use bulkhead_sdk::{Error, Result, bail};

use self::config::{Options, Replacement, Selector, Source, Target};
use self::fields::Fields;
use self::id_pattern::IdPattern;
use self::label_selector::LabelSelector;
use crate::failure::{self, quoted};
use crate::release::Release;
use crate::{lookup, resource};

const DEFAULT_PATH: &str = "metadata.name";

/// An item, which is read only if a replacement needs more than its names.
struct Resource {
    item: Item,
    /// As earlier replacements left it.
    reference: Reference,
    tree: Option<Node>,
}

impl Resource {
    fn tree(&mut self) -> Result<&mut Node> {
        let tree = self.tree.take().map_or_else(|| Node::parse(&self.item.yaml()), Ok)?;
        Ok(self.tree.insert(tree))
    }
}

pub fn run(list: &ResourceList, release: Release) -> Result<()> {
    replace_all(list).or_else(failure::as_sdk(list))?;
    // kustomize keeps the items' order. These releases sort them afterwards.
    if release == Release::Unstable || release.is_before([0, 1, 3]) {
        resource::sort(list);
    }
    Ok(())
}

fn replace_all(list: &ResourceList) -> Result<()> {
    let unread = |item: Item| Resource { reference: item.reference().clone(), item, tree: None };
    let mut resources: Vec<_> = list.items().into_iter().map(unread).collect();
    for replacement in config::read(list)? {
        let Replacement { source, source_value, targets } = replacement;
        let (value, targets) = match (source, source_value, targets) {
            (Some(source), None, Some(targets)) => (read(&mut resources, &source)?, targets),
            (None, Some(text), Some(targets)) => (Node::plain(text), targets),
            (Some(_), Some(_), Some(_)) => {
                bail!("a replacement has source and sourceValue; keep one")
            }
            _ => bail!("replacements must specify a source and at least one target"),
        };
        targets.iter().try_for_each(|target| write(&mut resources, target, &value))?;
    }
    for Resource { item, tree, .. } in resources {
        tree.inspect(|tree| item.set_yaml(&tree.to_string()));
    }
    Ok(())
}

fn read(resources: &mut [Resource], source: &Source) -> Result<Node> {
    let mut selected = resources.iter_mut().filter(|item| source.id.selects(&item.reference));
    let tree = match (selected.next(), selected.next()) {
        (None, _) => bail!("nothing selected by {source}"),
        (Some(only), None) => only.tree()?,
        (Some(_), Some(_)) => bail!("multiple matches for selector {source}"),
    };
    let path = if source.field_path.is_empty() { DEFAULT_PATH } else { &source.field_path };
    let found = lookup::find(tree, &fields::split(path)?, false)
        .map_err(|error| Error::new(format!("error looking up replacement source: {error}")))?;
    let is_empty = |node: &Node| match &node.value {
        Value::Scalar(_) => node.is_null(),
        Value::List(items) => items.is_empty(),
        Value::Map(members) => members.is_empty(),
    };
    let Some(mut value) = found.filter(|node| !is_empty(node)).cloned() else {
        bail!("fieldPath `{path}` is missing for replacement source {}", source.id);
    };
    value.unlink();

    let Options { delimiter, index, .. } = &source.options;
    if !delimiter.is_empty() {
        let whole = delimited(&value)?;
        let Some(part) = usize::try_from(*index).ok().and_then(|at| whole.split(delimiter).nth(at))
        else {
            bail!("options.index {index} is out of bounds for value {whole}");
        };
        value.value = Value::Scalar(part.to_owned());
    }
    Ok(value)
}

fn delimited(node: &Node) -> Result<&str> {
    node.as_str().ok_or_else(|| Error::new("delimiter option can only be used with scalar nodes"))
}

/// A selector, ready for many resources.
struct Filter<'a> {
    id: IdPattern<'a>,
    annotations: LabelSelector<'a>,
    labels: LabelSelector<'a>,
}

impl<'a> Filter<'a> {
    fn of(selector: &'a Selector) -> Result<Self> {
        Ok(Self {
            id: IdPattern::new(&selector.id)?,
            annotations: LabelSelector::parse(&selector.annotation_selector)?,
            labels: LabelSelector::parse(&selector.label_selector)?,
        })
    }

    /// Whether the labels and annotations fit, if it asks for any.
    fn fits_metadata(&self, resource: &mut Resource) -> Result<Option<bool>> {
        if self.annotations.is_empty() && self.labels.is_empty() {
            return Ok(None);
        }
        let tree = resource.tree()?;
        let [annotations, labels] =
            ["annotations", "labels"].map(|key| tree.at(&["metadata", key]));
        Ok(Some(self.annotations.matches(annotations) && self.labels.matches(labels)))
    }

    fn selects(&self, resource: &mut Resource) -> Result<bool> {
        Ok(self.id.selects(&resource.reference) && self.fits_metadata(resource)? != Some(false))
    }

    /// To reject, either the names or the labels and annotations are enough.
    fn rejects(&self, resource: &mut Resource) -> Result<bool> {
        let is_named = !self.id.is_empty() && self.id.selects(&resource.reference);
        Ok(is_named || self.fits_metadata(resource)? == Some(true))
    }
}

fn write(resources: &mut [Resource], target: &Target, value: &Node) -> Result<()> {
    let Some(select) = &target.select else { bail!("target must specify resources to select") };
    let select = Filter::of(select)?;
    let rejects = target.reject.iter().map(Filter::of).collect::<Result<Vec<_>>>()?;
    let default = [DEFAULT_PATH.to_owned()];
    let paths = if target.field_paths.is_empty() { &default[..] } else { &target.field_paths };
    let steps = paths.iter().map(|path| fields::split(path)).collect::<Result<Vec<_>>>()?;
    let blank = || target.options.create.then(Node::default);
    let all_fields: Vec<_> = steps.iter().map(|steps| Fields::new(steps, blank())).collect();

    'resources: for resource in resources {
        if !select.selects(resource)? {
            continue;
        }
        for reject in &rejects {
            if reject.rejects(resource)? {
                continue 'resources;
            }
        }
        let tree = resource.tree()?;
        for (path, fields) in paths.iter().zip(&all_fields) {
            let mut outcome = Ok(());
            let mut visit = |field: &mut Node| {
                outcome = outcome.clone().and_then(|()| set(field, value, &target.options));
            };
            let count = fields
                .as_ref()
                .map_err(Error::clone)
                .and_then(|fields| fields.visit(tree, 0, &mut visit));
            let verb = if target.options.create { "find or create" } else { "find" };
            let missing =
                || format!("unable to {verb} field {} in replacement target", quoted(path));
            match count {
                Err(cause) => bail!("{}: {cause}", missing()),
                Ok(0) => bail!("{}", missing()),
                Ok(_) => outcome?,
            }
        }
        resource.reference = resource::reference(tree);
    }
    Ok(())
}

fn set(field: &mut Node, value: &Node, Options { delimiter, index, .. }: &Options) -> Result<()> {
    let mut text = value.as_str().unwrap_or_default().to_owned();
    if !delimiter.is_empty() {
        let mut parts: Vec<_> = delimited(field)?.split(delimiter).collect();
        match usize::try_from(*index) {
            Err(_) => parts.insert(0, &text),
            Ok(at) if at < parts.len() => parts[at] = &text,
            Ok(_) => parts.push(&text),
        }
        text = parts.join(delimiter);
    }
    // A string stays one, in its own quotes. Any other scalar takes the type that the text has.
    match field.type_of() {
        Type::Map | Type::List => field.replace(value.clone()),
        Type::Null if value.as_str().is_none() => field.replace(value.clone()),
        Type::String => field.set_string(text),
        _ => field.replace(Node::plain(text)),
    }
    Ok(())
}
