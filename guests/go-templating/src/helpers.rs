//! The functions that the original adds to sprig.

use bulkhead_field_path::Segment;
use bulkhead_go_template::{
    Call, Function, List, ListKind, Map, MapKind, Result, Value, fail, function, json,
};

use crate::compose::NAME_ANNOTATION;
use crate::condition::Condition;
use crate::special::EXTRA_RESOURCES;

pub const HELPERS: &[Function] = &[
    function("include", "sa", |c| c.machine.render(c.bytes(0), c.arg(1)).map(Value::String)),
    function("toYaml", "a", |c| c.text(bulkhead_go_template::yaml::write(&c.args[0])?)),
    function("fromYaml", "s", |c| match bulkhead_go_template::yaml::read(c.bytes(0)) {
        Ok(value) => Ok(value),
        Err(error) => fail!("line {}: {}", error.line, error.message),
    }),
    function("randomChoice", "s*", |c| match c.args.len() {
        0 => fail!("there is nothing to choose from"),
        count => Ok(c.arg(bulkhead_go_template::sprig::below(count as u64) as usize)),
    }),
    function("setResourceNameAnnotation", "s", |c| {
        c.text([NAME_ANNOTATION.as_bytes(), b": ", c.bytes(0)].concat())
    }),
    function("getResourceCondition", "sm", resource_condition),
    function("getCompositeResource", "m", |c| Ok(map_at(c, "observed.composite.resource"))),
    function("getComposedResource", "ms", |c| {
        Ok(map_at(c, &format!("observed.resources[{}]resource", c.str(1))))
    }),
    function("getComposedConnectionDetails", "ms", |c| {
        Ok(map_at(c, &format!("observed.resources[{}]connectionDetails", c.str(1))))
    }),
    function("getExtraResources", "ms", |c| {
        Ok(items_in(c, &["requiredResources", "extraResources"]))
    }),
    function("getExtraResourcesFromContext", "ms", |c| {
        Ok(items_in(c, &[&format!("context[{EXTRA_RESOURCES}]")]))
    }),
    function("getCredentialData", "ms", credential_data),
];

/// A copy of what is at a field path. Names go into paths as they are, so `0` is an index.
fn copy_at(root: &Value, path: &str) -> Option<Value> {
    let step = |value: Value, segment| match (segment, &value) {
        (Segment::Field(name), _) => value.get(name),
        (Segment::Wildcard, _) => value.get("*"),
        (Segment::Index(index), Value::List(list)) => list.items().get(index as usize).cloned(),
        (Segment::Index(_), _) => None,
    };
    json::round_trip(
        &bulkhead_field_path::parse(path).ok()?.into_iter().try_fold(root.clone(), step)?,
    )
    .ok()
}

fn map_at(call: &Call<'_>, path: &str) -> Value {
    let found = copy_at(&call.args[0], path).filter(|value| value.as_map().is_some());
    found.unwrap_or_else(|| Map::nil(MapKind::Any))
}

fn items_in(call: &Call<'_>, places: &[&str]) -> Value {
    let mut found = places
        .iter()
        .filter_map(|place| copy_at(&call.args[0], &format!("{place}[{}].items", call.str(1))));
    found.find(|items| matches!(items, Value::List(_))).unwrap_or_else(|| List::nil(ListKind::Any))
}

fn resource_condition(call: &Call<'_>) -> Result<Value> {
    let name = call.args[0].as_str().unwrap_or_default();
    let conditions = |resource: &Value| {
        let status =
            resource.get("status").filter(|status| status.is_nil() || status.as_map().is_some())?;
        Condition::list(&copy_at(&status, "conditions").unwrap_or(Value::Nil))
    };
    let all = call.args[1]
        .get("resource")
        .as_ref()
        .and_then(conditions)
        .or_else(|| conditions(&call.args[1]));
    let found =
        all.into_iter().flatten().map(|(condition, _)| condition).find(|found| found.name == name);
    Ok(found.unwrap_or(Condition::unknown(name)).into_value())
}

fn credential_data(call: &Call<'_>) -> Result<Value> {
    let path = ["credentials", &call.str(1), "credentialData", "data"];
    let data = path.iter().try_fold(call.arg(0), |value, key| value.get(key));
    let Some(Value::Map(data)) = data else { return Ok(Map::nil(MapKind::Bytes)) };
    Ok(data.copy(MapKind::Bytes, |encoded| {
        let bytes =
            bulkhead_go_template::sprig::decode_base64(encoded.as_bytes().unwrap_or_default());
        Value::Bytes(bytes.unwrap_or_default().into())
    }))
}
