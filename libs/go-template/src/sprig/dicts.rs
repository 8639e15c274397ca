//! Dictionaries. Keys come out sorted, where Go's order is random.

use crate::{Call, Function, Map, MapKind, Result, Text, Value, fail, function};

use crate::sprig::text::string_of;

pub const FUNCTIONS: &[Function] = &[
    function("dict", "a*", |c| {
        let entries = c
            .args
            .chunks(2)
            .map(|pair| (string_of(&pair[0]), pair.get(1).cloned().unwrap_or("".into())));
        Ok(Map::of(MapKind::Any, entries))
    }),
    function("get", "ms", |c| Ok(c.map(0).get(c.bytes(1)).unwrap_or("".into()))),
    function("set", "msa", |c| {
        if c.map(0).is_nil() {
            fail!("the map is nil; give it `default (dict)`");
        }
        c.map(0).set(c.string(1).clone(), c.arg(2));
        Ok(c.arg(0))
    }),
    function("unset", "ms", |c| {
        c.map(0).remove(c.bytes(1));
        Ok(c.arg(0))
    }),
    function("hasKey", "ms", |c| Ok(c.map(0).has(c.bytes(1)).into())),
    function("pluck", "sm*", |c| {
        c.list((1..c.args.len()).filter_map(|at| c.map(at).get(c.bytes(0))))
    }),
    function("keys", "m*", |c| c.strings((0..c.args.len()).flat_map(|at| c.map(at).keys()))),
    function("values", "m", |c| c.list(c.map(0).entries().into_iter().map(|(_, value)| value))),
    function("pick", "ms*", |c| {
        let picked = (1..c.args.len())
            .filter_map(|at| Some((c.string(at).clone(), c.map(0).get(c.bytes(at))?)));
        Ok(Map::of(MapKind::Any, picked))
    }),
    function("omit", "ms*", |c| {
        let kept = |(key, _): &(Text, _)| (1..c.args.len()).all(|at| c.string(at) != key);
        Ok(Map::of(MapKind::Any, c.map(0).entries().into_iter().filter(kept)))
    }),
    function("merge mustMerge", "mm*", |c| Ok(merge_all(c, false))),
    function("mergeOverwrite mustMergeOverwrite", "mm*", |c| Ok(merge_all(c, true))),
    function("dig", "aaaa*", dig),
];

fn merge_all(call: &Call<'_>, overwrite: bool) -> Value {
    let mut target = call.arg(0);
    for source in (1..call.args.len()).map(|at| call.map(at)).filter(|map| !map.is_nil()) {
        if target.as_map().is_some_and(Map::is_nil) {
            target = Map::object([]);
        }
        target.as_map().into_iter().for_each(|target| merge(target, source, overwrite));
    }
    target
}

/// Merges as Go's mergo does: maps merge deeply, and what is taken from the source is shared.
/// Unless it overwrites, it fills only members that are missing, zero or empty.
pub fn merge(target: &Map, source: &Map, overwrite: bool) {
    for (key, value) in source.entries() {
        let present = target.get(&key).unwrap_or(Value::Nil);
        let takes = match (&present, &value) {
            (Value::Map(inner), Value::Map(value)) if !inner.is_nil() => {
                merge(inner, value, overwrite);
                !present.is_true()
            }
            _ => overwrite || !value.is_nil() && !present.is_true(),
        };
        if takes {
            target.set(key, value);
        }
    }
}

fn dig(call: &Call<'_>) -> Result<Value> {
    let [keys @ .., default, root] = call.args else { fail!("too few arguments") };
    let Some(keys) = keys.iter().map(Value::as_bytes).collect::<Option<Vec<_>>>() else {
        fail!("the keys must be strings");
    };
    let mut value = root.clone();
    for (key, number) in keys.into_iter().zip(1..) {
        let Some(map) = value.as_map().filter(|map| map.kind() == MapKind::Any) else {
            fail!("cannot look for key {number} in {}", value.type_name());
        };
        let Some(member) = map.get(key) else { return Ok(default.clone()) };
        value = member;
    }
    Ok(value)
}
