//! Items that are composed resources, and their names in the pipeline.

use std::collections::BTreeMap;

use bulkhead_kcl_lang::value::{Dict, Str, Value};
use bulkhead_sdk::{Result, Step, bail, nearest};
use serde_json::value::RawValue;

use super::annotations::{self, CROSSPLANE_NAME, NAME, READY};
use super::{meta, some_of};
use crate::data::{self, as_dict, as_str};
use crate::items::Item;

pub struct Composed<'i, 'a> {
    item: &'i Item<'a>,
    name: Str<'a>,
    /// Crossplane's own annotation, which decides where function-kcl has no answer.
    other_name: Option<Str<'a>>,
    /// Without [`NAME`].
    pub body: Dict<'a>,
}

/// Gives each item a name of its own.
pub fn name_all<'i, 'a>(
    items: impl Iterator<Item = &'i Item<'a>>,
) -> Result<Vec<Composed<'i, 'a>>> {
    let mut all = items.map(Composed::read).collect::<Result<Vec<_>>>()?;
    let mut uses = BTreeMap::<Str, usize>::new();
    all.iter().for_each(|resource| *uses.entry(resource.name.clone()).or_default() += 1);

    let mut owners = BTreeMap::new();
    for resource in &mut all {
        if let Some(other_name) = &resource.other_name
            && (resource.name.is_empty() || uses[&resource.name] > 1)
        {
            resource.name = other_name.clone();
        }
        let name = &resource.name;
        let item = resource.item;
        if name.is_empty() {
            bail!("{} has no name; {}", item.describe(), how_to_name(item));
        }
        if let Some(first) = owners.insert(name.clone(), item) {
            bail!(
                "{} and {} are both named {name:?}; give each its own metadata.name, or its own \
                 annotation {NAME}",
                first.describe(),
                item.describe()
            );
        }
    }
    Ok(all)
}

fn how_to_name(item: &Item) -> String {
    if item.text("apiVersion") == meta::API_VERSION {
        "a message needs the target Default, as this target takes it for a resource".to_owned()
    } else if item.text("kind").is_empty() {
        "list the resources in a variable named items".to_owned()
    } else {
        format!("give it a metadata.name, or the annotation {NAME}")
    }
}

impl<'i, 'a> Composed<'i, 'a> {
    pub fn read(item: &'i Item<'a>) -> Result<Self> {
        let body = item.body().map_err(item.blame())?;
        let name = match annotations::get(&body, NAME) {
            None => as_dict(body.get("metadata")).and_then(|metadata| as_str(metadata.get("name"))),
            Some(Value::Str(name)) => Some(name),
            Some(Value::None) => None,
            Some(other) => bail!(
                "{}: the annotation {NAME} has the type {}; use str()",
                item.describe(),
                other.type_name()
            ),
        };
        Ok(Self {
            item,
            name: name.unwrap_or_default(),
            other_name: as_str(annotations::get(&body, CROSSPLANE_NAME))
                .filter(|name| !name.is_empty()),
            body: annotations::remove(&body, NAME),
        })
    }

    /// The resource that this item patches. `names` are sorted.
    pub fn name_among<'n>(&self, names: &'n [String]) -> Result<&'n str> {
        let position = |name: &str| names.binary_search_by_key(&name, |known| known).ok();
        let other_name = self.other_name.as_deref().filter(|_| self.name.is_empty());
        if let Some(at) = [&*self.name].into_iter().chain(other_name).find_map(position) {
            return Ok(&names[at]);
        }
        let name = other_name.unwrap_or(&self.name);
        let hint = match nearest(name, names.iter().map(String::as_str)) {
            Some(likely) => format!("did you mean {likely:?}?"),
            None if names.is_empty() => "no earlier step composed one".to_owned(),
            None => {
                format!("set metadata.name or the annotation {NAME} to one of: {}", some_of(names))
            }
        };
        bail!("there is no desired resource named {name:?} to patch; {hint}")
    }

    /// Takes the place of an earlier step's resource.
    pub fn replace_desired(&self, step: &Step) -> Result<()> {
        let desired = step.desired(&*self.name);
        let Some(said) = annotations::get(&self.body, READY) else {
            desired.set_body_json(&data::to_json(&Value::Dict(self.body.clone()))?);
            return Ok(());
        };
        let readiness = annotations::readiness(&said).map_err(self.item.blame())?;
        let body = annotations::remove(&self.body, READY);
        desired.set_body_json(&data::to_json(&Value::Dict(body))?);
        desired.set_readiness(readiness);
        Ok(())
    }

    /// Replaces the top-level fields of an earlier step's resource.
    pub fn lay_over_desired(&self, step: &Step) -> Result<()> {
        let desired = step.desired(&*self.name);
        let mut json = data::to_json(&Value::Dict(self.body.clone()))?;
        if let Some(earlier) = desired.body() {
            let mut fields: BTreeMap<String, Box<RawValue>> = earlier.decode()?;
            fields.append(&mut serde_json::from_str(&json)?);
            json = serde_json::to_string(&fields)?;
        }
        desired.set_body_json(&json);
        Ok(())
    }
}
