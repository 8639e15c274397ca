//! `KCLRun` as a KRM function, as krm-kcl runs it.

use std::collections::{BTreeMap, HashMap};

use bulkhead_kcl_lang::Arena;
use bulkhead_kcl_lang::formats::json as kcl_json;
use bulkhead_kcl_lang::value::{Dict, Str, Value};
use bulkhead_sdk::krm::{Finding, Id, Item, Reference, ResourceList};
use bulkhead_sdk::{Error, Result, decode_input, json};
use serde::Deserialize;

use crate::data::{self, Json, as_dict, as_str, refused};
use crate::function::{self, Origin};
use crate::input::{ALLOW_INSECURE, Input, Spec, or_zero};
use crate::items;
use crate::program::{self, Version, World, version};

const API_VERSION: &str = "krm.kcl.dev/v1alpha1";
const KIND: &str = "KCLRun";

/// The fields of `spec` that function-kcl's input has too, and the others.
const SHARED_FIELDS: [&str; 4] = ["source", "config", "credentials", "dependencies"];
const OWN_FIELDS: [&str; 2] = ["params", "matchConstraints"];

/// krm-kcl's reader numbers the items in these, so programs count on annotations being there.
const INDEX: [&str; 2] = ["internal.config.kubernetes.io/index", "config.kubernetes.io/index"];
const PATH: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Constraints {
    #[serde(deserialize_with = "or_zero")]
    resource_rules: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    #[serde(deserialize_with = "or_zero")]
    api_versions: Vec<String>,
    #[serde(deserialize_with = "or_zero")]
    kinds: Vec<String>,
}

impl Constraints {
    fn of(spec: &Json) -> Result<Self> {
        let decoded: Result<Option<Self>> = decode_input(&spec["matchConstraints"].to_string());
        Ok(decoded.map_err(|error| error.at("/spec/matchConstraints"))?.unwrap_or_default())
    }

    fn admit(&self, Reference { api_version, kind, .. }: &Reference) -> bool {
        let lists = |all: &[String], one: &str| {
            all.is_empty() || all.iter().any(|listed| listed == "*" || listed == one)
        };
        let admits =
            |rule: &Rule| lists(&rule.api_versions, api_version) && lists(&rule.kinds, kind);
        self.resource_rules.is_empty() || self.resource_rules.iter().any(admits)
    }
}

/// Runs the function's config or, if it has none, each `KCLRun` among the items.
pub fn run(list: &ResourceList) -> Result<()> {
    if let Some(config) = list.config_json() {
        return transform(list, &serde_json::from_str(&config)?);
    }
    let programs = list.items().into_iter().filter(is_program).map(|item| item.decode());
    programs.collect::<Result<Vec<Json>>>()?.iter().try_for_each(|config| transform(list, config))
}

fn is_program(item: &Item) -> bool {
    item.kind() == KIND && item.reference().api_version == API_VERSION
}

fn transform(list: &ResourceList, config: &Json) -> Result<()> {
    let constraints = Constraints::of(&config["spec"])?;
    let input = shared_input(list, config)?;
    let spec: Spec = input.spec()?;
    let origin = Origin::of(&spec, false)?;
    let (tree, launch, code) =
        function::compile(&input, spec, &origin, list.sources(), Version::V0_13)?;

    let (programs, others): (Vec<_>, Vec<_>) = list.items().into_iter().partition(is_program);
    let (shown, dropped): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|item| constraints.admit(item.reference()));

    let arena = &Arena::new();
    let mut inputs = Inputs::default();
    let values = shown.iter().enumerate().map(|(at, item)| inputs.show(arena, item, at));
    let items = Value::list(values.collect::<Result<_>>()?);
    // In the arena, since the values borrow from `world`, which borrows this.
    let options = &*arena.alloc(options(arena, config, items)?);
    let option = |name: &str| options.get(name).or_else(|| launch.argument(name));
    let world = World { tree: tree.within(&launch.folders), option };
    let output = launch.run(&code, &world);
    let output = output.map_err(|report| origin.blame(&report))?;

    let mut kept = Vec::new();
    for (body, tidy) in items::of_krm(&output, launch.style())? {
        kept.push(inputs.hand_back(list, &body, &tidy)?);
    }
    // krm-kcl drops these too, which in a package would delete the function's own config.
    kept.extend(programs.iter().filter(|item| item.file().is_some()).map(Item::id));
    list.retain(kept);
    for item in &dropped {
        let message = "dropped, as spec.matchConstraints does not match it; to leave it as it is, \
            choose the function's input with selectors";
        list.report(Finding::warning(message).about(item));
    }
    Ok(())
}

/// The part of a config that finds and compiles the program. krm-kcl ignores unknown fields.
fn shared_input(list: &ResourceList, config: &Json) -> Result<Input> {
    let mut spec = config["spec"].as_object().cloned().unwrap_or_default();
    let known = [&SHARED_FIELDS[..], &OWN_FIELDS].concat();
    for field in spec.keys().filter(|field| !known.contains(&field.as_str())) {
        let cause = bulkhead_strict::unknown("field", field, &known);
        list.report(Finding::warning(format!("spec.{field} has no effect: {cause}")));
    }
    spec.retain(|field, _| SHARED_FIELDS.contains(&field.as_str()));
    let annotation = |name: &str| match &config["metadata"]["annotations"][name] {
        Json::Null => None,
        Json::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    };
    let annotations = [ALLOW_INSECURE, version::ANNOTATION].map(|name| (name, annotation(name)));
    let input = json!({"metadata": {"annotations": BTreeMap::from(annotations)}, "spec": spec});
    decode_input(&input.to_string())
}

fn options<'a>(arena: &'a Arena, config: &Json, items: Value<'a>) -> Result<Dict<'a>> {
    let params = match &config["spec"]["params"] {
        Json::Null => &json!({}),
        params => params,
    };
    let environment: BTreeMap<_, _> = program::environment().collect();
    let path = environment.get("PATH").cloned().unwrap_or_default();
    let resource_list = [
        ("apiVersion", Value::string("config.kubernetes.io/v1")),
        ("functionConfig", value(arena, config)?),
        ("items", items.clone()),
        ("kind", Value::string("ResourceList")),
    ];
    let options = [
        ("resource_list", Value::Dict(data::dict(resource_list))),
        ("items", items),
        ("params", value(arena, params)?),
        ("PATH", Value::string(path)),
        ("env", value(arena, &json!(environment))?),
    ];
    Ok(data::dict(options))
}

/// With sorted keys, as Go writes it.
fn value<'a>(arena: &'a Arena, json: &Json) -> Result<Value<'a>> {
    kcl_json::read(arena.alloc_str(&serde_json::to_string(json)?)).map_err(refused)
}

/// The items that the program saw, by file and index, so that its output can be laid over them.
/// With each is whether the index is its own.
#[derive(Default)]
struct Inputs<'a>(HashMap<(Str<'a>, Str<'a>), (&'a Item, bool)>);

impl<'a> Inputs<'a> {
    fn show(&mut self, arena: &'a Arena, item: &'a Item, position: usize) -> Result<Value<'a>> {
        let mut body: Json = item.decode()?;
        let is_numbered = INDEX.iter().any(|key| !body["metadata"]["annotations"][key].is_null());
        let can_hold = |part: &Json| part.is_object() || part.is_null();
        if !is_numbered && can_hold(&body["metadata"]) && can_hold(&body["metadata"]["annotations"])
        {
            for key in INDEX {
                body["metadata"]["annotations"][key] = position.to_string().into();
            }
        }
        let blame = |e: Error| Error::new(format!("{}/{}: {e}", item.kind(), item.name()));
        let value = value(arena, &body).map_err(blame)?;
        if let Some(place) = as_dict(Some(value.clone())).as_ref().and_then(place) {
            self.0.entry(place).or_insert((item, is_numbered));
        }
        Ok(value)
    }

    fn hand_back(&mut self, list: &ResourceList, body: &Dict<'a>, tidy: &Dict<'a>) -> Result<Id> {
        let json = |body: &Dict<'a>| data::to_json(&Value::Dict(body.clone()));
        let Some((item, is_numbered)) = place(body).and_then(|place| self.0.remove(&place)) else {
            return Ok(list.add_json(&json(tidy)?));
        };
        item.set_json(&json(if is_numbered { body } else { tidy })?);
        Ok(item.id())
    }
}

fn place<'a>(body: &Dict<'a>) -> Option<(Str<'a>, Str<'a>)> {
    let annotations = as_dict(as_dict(body.get("metadata"))?.get("annotations"))?;
    let first = |keys: [&str; 2]| keys.iter().find_map(|key| as_str(annotations.get(key)));
    Some((first(PATH).unwrap_or_default(), first(INDEX)?))
}
