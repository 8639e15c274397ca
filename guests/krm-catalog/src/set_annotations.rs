//! set-annotations.

use std::collections::BTreeSet;

use bulkhead_go::Value;
use bulkhead_sdk::krm::{File, Finding, ResourceList};
use bulkhead_sdk::{Result, bail};

use crate::failure;
use crate::field_spec::{self, Config, FieldSpec, Names, WORKLOADS};
use crate::resource::{self, Strings};

const NAMES: Names = Names {
    kinds: ["SetAnnotations", "SetAnnotationConfig"],
    fields: "additionalAnnotationFields",
    refusal: "`functionConfig` must be a `ConfigMap` or `SetAnnotations`",
};

pub fn run(list: &ResourceList) -> Result<()> {
    let (annotations, specs) =
        configure(list).or_else(failure::as_transformer(list, "configure function"))?;
    let places = annotate(list, &annotations, &specs)
        .or_else(failure::as_transformer(list, "run function: failed to run transformer"))?;

    if places.is_empty() {
        list.report(Finding::new("no annotations applied"));
    }
    let members = annotations.into_iter().map(|(key, text)| (key, Value::String(text.into())));
    let json = bulkhead_go::json::marshal(&Value::Map(members.collect())).unwrap_or_default();
    for (path, index, field) in places {
        let finding = Finding::new(format!("set annotations: {json}")).at(field);
        list.report(Finding { file: Some(File { path, index }), ..finding });
    }
    Ok(())
}

fn configure(list: &ResourceList) -> Result<(Strings, Vec<FieldSpec>)> {
    let (annotations, mut specs) = Config::read(list, &NAMES)?.members("annotations");
    if annotations.is_empty() {
        bail!("input annotation list cannot be empty");
    }
    specs.push(FieldSpec::made([""; 3], "metadata/annotations"));
    let workloads = WORKLOADS.into_iter().chain([["", "", "StatefulSet"]]);
    specs.extend(workloads.map(|gvk| FieldSpec::made(gvk, "spec/template/metadata/annotations")));
    for template in ["spec/jobTemplate", "spec/jobTemplate/spec/template"] {
        let path = format!("{template}/metadata/annotations");
        specs.push(FieldSpec::made(["batch", "", "CronJob"], &path));
    }
    Ok((annotations, specs))
}

/// Gives the file, the index and the field of each mapping that was set.
fn annotate(
    list: &ResourceList,
    annotations: &Strings,
    specs: &[FieldSpec],
) -> Result<BTreeSet<(String, i32, String)>> {
    let mut places = BTreeSet::new();
    for item in list.items() {
        let (path, index) = item.file().map_or(("", 0), |file| (&file.path, file.index));
        let mut set = |map: &mut _, keys: &[String]| {
            places.insert((path.to_owned(), index, keys.join(".").replace("[]", "")));
            field_spec::set_members(map, annotations)
        };
        resource::edit(&item, |root| {
            specs.iter().try_for_each(|spec| spec.visit(&item, root, &mut set))
        })?;
    }
    Ok(places)
}
