//! Checks a value against a schema that `read` has accepted, within a count of steps.

use std::collections::HashSet;

use bulkhead_strict::{Mismatch, pointer, unknown, unknown_value};
use serde_json::{Map, Value};

use crate::Schema;

/// A step is about one keyword applied to one value. Real inputs take a few thousand.
const MAX_STEPS: usize = 1_000_000;
/// Text that one step may read.
const BYTES_PER_STEP: usize = 64;
/// Schemas applied within each other. It keeps a `$ref` cycle within a thread's stack.
const MAX_DEPTH: usize = 256;

type Keywords = Map<String, Value>;
type Checked<T = ()> = Result<T, Stop>;

enum Stop {
    Mismatch(Box<Mismatch>),
    /// Apart from a mismatch, so that `not` and `anyOf` cannot turn it into a success.
    Exhausted,
}

struct Checker<'a> {
    schema: &'a Schema,
    steps_left: usize,
    depth: usize,
    /// Set where only the verdict counts, so that no steps go into wording it.
    is_quiet: bool,
}

pub fn check(schema: &Schema, value: &Value) -> Result<(), Mismatch> {
    let mut checker = Checker { schema, steps_left: MAX_STEPS, depth: 0, is_quiet: false };
    checker.apply(&schema.root, value).map_err(|stop| match stop {
        Stop::Mismatch(mismatch) => *mismatch,
        Stop::Exhausted => Mismatch {
            pointer: String::new(),
            message: format!(
                "checking it against the guest's schema takes over {MAX_STEPS} steps or \
                 {MAX_DEPTH} levels; look for a $ref cycle in the schema, or give a smaller input"
            ),
        },
    })
}

impl<'a> Checker<'a> {
    fn apply(&mut self, schema: &'a Value, value: &Value) -> Checked {
        self.spend(1)?;
        let Value::Object(keywords) = schema else {
            return self.expect(schema == true, || "no value is allowed here".into());
        };
        if self.depth == MAX_DEPTH {
            return Err(Stop::Exhausted);
        }
        self.depth += 1;
        let checked = self.own(keywords, value).and_then(|()| self.combined(keywords, value));
        self.depth -= 1;
        checked
    }

    fn own(&mut self, keywords: &'a Keywords, value: &Value) -> Checked {
        self.spend(keywords.len())?;
        if let Some(types) = keywords.get("type") {
            let types = types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice);
            let found = type_of(value);
            let names = types.iter().filter_map(Value::as_str);
            let fits =
                names.clone().any(|name| name == found || (name, found) == ("number", "integer"));
            self.expect(fits, || {
                format!("expected {}, not {found}", names.collect::<Vec<_>>().join(" or "))
            })?;
        }
        if let Some(only) = keywords.get("const") {
            self.among(std::slice::from_ref(only), value)?;
        }
        if let Some(Value::Array(allowed)) = keywords.get("enum") {
            self.among(allowed, value)?;
        }
        match value {
            Value::Number(number) => self.number(keywords, number.as_f64().unwrap_or_default()),
            Value::String(text) => self.string(keywords, text),
            Value::Array(items) => self.array(keywords, items),
            Value::Object(members) => self.object(keywords, members),
            Value::Null | Value::Bool(_) => Ok(()),
        }
    }

    fn combined(&mut self, keywords: &'a Keywords, value: &Value) -> Checked {
        if let Some(Value::String(reference)) = keywords.get("$ref") {
            self.spend(reference.len() / 4)?;
            let target = self.schema.root.pointer(&reference[1..]);
            target.map_or(Ok(()), |target| self.apply(target, value))?;
        }
        list(keywords, "allOf").iter().try_for_each(|schema| self.apply(schema, value))?;
        for (keyword, most) in [("anyOf", usize::MAX), ("oneOf", 1)] {
            let Some(Value::Array(schemas)) = keywords.get(keyword) else { continue };
            let mut fitting = 0;
            for schema in schemas {
                fitting += usize::from(self.fits(schema, value)?);
                if fitting > 0 && keyword == "anyOf" {
                    break;
                }
            }
            self.expect((1..=most).contains(&fitting), || {
                format!(
                    "it fits {fitting} of the {} forms in the schema's {keyword}",
                    schemas.len()
                )
            })?;
        }
        if let Some(schema) = keywords.get("not") {
            let fits = self.fits(schema, value)?;
            self.expect(!fits, || "it has a form that the schema's \"not\" rules out".into())?;
        }
        let Some(condition) = keywords.get("if") else { return Ok(()) };
        let branch = keywords.get(if self.fits(condition, value)? { "then" } else { "else" });
        branch.map_or(Ok(()), |schema| self.apply(schema, value))
    }

    fn among(&mut self, allowed: &[Value], value: &Value) -> Checked {
        for candidate in allowed {
            if self.equal(candidate, value)? {
                return Ok(());
            }
        }
        self.expect(false, || {
            let names: Option<Vec<_>> = allowed.iter().map(Value::as_str).collect();
            match (value, names) {
                (Value::String(text), Some(names)) => unknown_value("value", text, &names),
                _ => format!("expected one of {}", Value::from(allowed)),
            }
        })
    }

    fn number(&self, keywords: &Keywords, number: f64) -> Checked {
        type Holds = fn(f64, f64) -> bool;
        let bounds: [(_, _, Holds); 5] = [
            ("minimum", "at least", |it, bound| it >= bound),
            ("maximum", "at most", |it, bound| it <= bound),
            ("exclusiveMinimum", "more than", |it, bound| it > bound),
            ("exclusiveMaximum", "less than", |it, bound| it < bound),
            ("multipleOf", "a multiple of", is_multiple),
        ];
        for (keyword, words, holds) in bounds {
            if let Some(bound) = keywords.get(keyword).and_then(Value::as_f64) {
                self.expect(holds(number, bound), || format!("expected {words} {bound}"))?;
            }
        }
        Ok(())
    }

    fn string(&mut self, keywords: &Keywords, text: &str) -> Checked {
        self.read(text)?;
        self.count(keywords, ["minLength", "maxLength"], text.chars().count(), "characters")?;
        let Some(Value::String(pattern)) = keywords.get("pattern") else { return Ok(()) };
        let matches = self.matches(pattern, text)?;
        self.expect(matches, || format!("expected text that matches {pattern}"))
    }

    fn array(&mut self, keywords: &'a Keywords, items: &[Value]) -> Checked {
        self.count(keywords, ["minItems", "maxItems"], items.len(), "items")?;
        let rest = keywords.get("items").into_iter().cycle();
        for (index, (schema, item)) in
            list(keywords, "prefixItems").iter().chain(rest).zip(items).enumerate()
        {
            self.apply(schema, item).map_err(|stop| self.below(&index.to_string(), stop))?;
        }
        if keywords.get("uniqueItems").is_some_and(|unique| unique == true) {
            // The host writes equal values as equal text.
            let mut seen = HashSet::new();
            for (index, item) in items.iter().map(Value::to_string).enumerate() {
                self.spend(1 + item.len() / 8)?;
                self.expect(seen.insert(item), || "it repeats an earlier item".into())
                    .map_err(|stop| self.below(&index.to_string(), stop))?;
            }
        }
        Ok(())
    }

    /// Members go first: where a required field is misspelt, the misspelling is the better error.
    fn object(&mut self, keywords: &'a Keywords, members: &Keywords) -> Checked {
        for (key, value) in members {
            self.member(keywords, key, value).map_err(|stop| self.below(key, stop))?;
        }
        for name in list(keywords, "required").iter().filter_map(Value::as_str) {
            self.read(name)?;
            self.expect(members.contains_key(name), || format!("missing field {name:?}"))?;
        }
        self.count(keywords, ["minProperties", "maxProperties"], members.len(), "fields")
    }

    fn member(&mut self, keywords: &'a Keywords, key: &str, value: &Value) -> Checked {
        self.read(key)?;
        if let Some(schema) = keywords.get("propertyNames") {
            self.apply(schema, &key.into())?;
        }
        let by_name = keywords.get("properties").and_then(Value::as_object);
        let named = by_name.and_then(|schemas| schemas.get(key));
        named.map_or(Ok(()), |schema| self.apply(schema, value))?;
        let mut is_declared = named.is_some();
        for (pattern, schema) in
            keywords.get("patternProperties").and_then(Value::as_object).into_iter().flatten()
        {
            if self.matches(pattern, key)? {
                is_declared = true;
                self.apply(schema, value)?;
            }
        }
        match keywords.get("additionalProperties").filter(|_| !is_declared) {
            Some(Value::Bool(false)) => self.expect(false, || match by_name {
                Some(known) if !known.is_empty() => {
                    unknown("field", key, &known.keys().map(String::as_str).collect::<Vec<_>>())
                }
                _ => format!("unknown field {key:?}"),
            }),
            Some(schema) => self.apply(schema, value),
            None => Ok(()),
        }
    }

    fn count(&self, keywords: &Keywords, names: [&str; 2], count: usize, unit: &str) -> Checked {
        let [least, most] = names.map(|name| keywords.get(name).and_then(Value::as_f64));
        let wrong = |words, bound| {
            self.expect(false, || format!("expected {words} {bound} {unit}, not {count}"))
        };
        match (least, most) {
            (Some(least), _) if (count as f64) < least => wrong("at least", least),
            (_, Some(most)) if count as f64 > most => wrong("at most", most),
            _ => Ok(()),
        }
    }

    fn fits(&mut self, schema: &'a Value, value: &Value) -> Checked<bool> {
        let was_quiet = std::mem::replace(&mut self.is_quiet, true);
        let checked = self.apply(schema, value);
        self.is_quiet = was_quiet;
        match checked {
            Err(Stop::Exhausted) => Err(Stop::Exhausted),
            checked => Ok(checked.is_ok()),
        }
    }

    fn matches(&mut self, pattern: &str, text: &str) -> Checked<bool> {
        self.read(pattern)?;
        let pattern = &self.schema.patterns[pattern];
        self.spend(pattern.steps(text))?;
        Ok(pattern.is_match(text))
    }

    /// As `==`, but 1 equals 1.0.
    fn equal(&mut self, known: &Value, value: &Value) -> Checked<bool> {
        self.read(known.as_str().unwrap_or_default())?;
        match (known, value) {
            (Value::Number(a), Value::Number(b)) => return Ok(a.as_f64() == b.as_f64()),
            (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                for (a, b) in a.iter().zip(b) {
                    if !self.equal(a, b)? {
                        return Ok(false);
                    }
                }
            }
            (Value::Object(a), Value::Object(b)) if a.len() == b.len() => {
                for (key, a) in a {
                    self.read(key)?;
                    if !b.get(key).map_or(Ok(false), |b| self.equal(a, b))? {
                        return Ok(false);
                    }
                }
            }
            _ => return Ok(known == value),
        }
        Ok(true)
    }

    fn expect(&self, holds: bool, message: impl FnOnce() -> String) -> Checked {
        if holds {
            return Ok(());
        }
        let message = if self.is_quiet { String::new() } else { message() };
        Err(Stop::Mismatch(Box::new(Mismatch { pointer: String::new(), message })))
    }

    fn below(&self, key: &str, mut stop: Stop) -> Stop {
        if let (Stop::Mismatch(mismatch), false) = (&mut stop, self.is_quiet) {
            mismatch.pointer.insert_str(0, &pointer::from_keys([key]));
        }
        stop
    }

    fn read(&mut self, text: &str) -> Checked {
        self.spend(1 + text.len() / BYTES_PER_STEP)
    }

    fn spend(&mut self, steps: usize) -> Checked {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Stop::Exhausted)?;
        Ok(())
    }
}

fn list<'a>(keywords: &'a Keywords, name: &str) -> &'a [Value] {
    keywords.get(name).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Allows for the rounding of decimal fractions, by which 0.3 / 0.1 is not quite 3.
fn is_multiple(number: f64, unit: f64) -> bool {
    if unit.fract() == 0.0 {
        return number % unit == 0.0;
    }
    let times = number / unit;
    (times - times.round()).abs() <= times.abs() * 2.0 * f64::EPSILON
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(it) if it.as_f64().is_some_and(|float| float.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
