//! Checks that a schema is well formed, so that checking a value can rely on it.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use bulkhead_strict::{nearest, pointer};
use serde_json::Value;

use crate::Error;
use crate::pattern::Pattern;

/// Each may take 256 KiB.
const MAX_PATTERNS: usize = 128;
/// The longest pointer to a part. With no bound, one long key would be copied for every part below it.
const MAX_POINTER_BYTES: usize = 1024;

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// What a keyword's value must be.
#[derive(Clone, Copy)]
enum Shape {
    Anything,
    Boolean,
    Count,
    List,
    Names,
    Number,
    Positive,
    Pattern,
    Reference,
    Schema,
    SchemaList,
    SchemasByName,
    SchemasByPattern,
    Types,
}

const KEYWORDS: [(Shape, &[&str]); 14] = [
    (
        Shape::Anything,
        &[
            "const",
            // The rest only annotate.
            "$comment",
            "$id",
            "$schema",
            "default",
            "deprecated",
            "description",
            "examples",
            "format",
            "readOnly",
            "title",
            "writeOnly",
        ],
    ),
    (Shape::Boolean, &["uniqueItems"]),
    (
        Shape::Count,
        &["maxItems", "maxLength", "maxProperties", "minItems", "minLength", "minProperties"],
    ),
    (Shape::List, &["enum"]),
    (Shape::Names, &["required"]),
    (Shape::Number, &["exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum"]),
    (Shape::Positive, &["multipleOf"]),
    (Shape::Pattern, &["pattern"]),
    (Shape::Reference, &["$ref"]),
    (
        Shape::Schema,
        &["additionalProperties", "else", "if", "items", "not", "propertyNames", "then"],
    ),
    (Shape::SchemaList, &["allOf", "anyOf", "oneOf", "prefixItems"]),
    (Shape::SchemasByName, &["$defs", "definitions", "properties"]),
    (Shape::SchemasByPattern, &["patternProperties"]),
    (Shape::Types, &["type"]),
];

#[derive(Default)]
struct Reader<'a> {
    patterns: HashMap<String, Pattern>,
    /// The addresses of the values that are schemas, which alone `$ref` may name.
    schemas: HashSet<*const Value>,
    references: Vec<(String, &'a str)>,
}

/// Checks a schema, and compiles its regular expressions.
pub fn patterns(root: &Value) -> Result<HashMap<String, Pattern>, Error> {
    let mut reader = Reader::default();
    reader.schema(root, "")?;
    for (at, reference) in &reader.references {
        let target = reference.strip_prefix('#').and_then(|pointer| root.pointer(pointer));
        if !target.is_some_and(|target| reader.schemas.contains(&std::ptr::from_ref(target))) {
            return Err(error(at, "name a schema in this file, such as \"#/$defs/port\""));
        }
    }
    Ok(reader.patterns)
}

impl<'a> Reader<'a> {
    fn schema(&mut self, schema: &'a Value, at: &str) -> Result<(), Error> {
        if at.len() > MAX_POINTER_BYTES {
            return Err(error("", "it nests too deeply; move parts to $defs"));
        }
        self.schemas.insert(schema);
        let keywords = match schema {
            Value::Bool(_) => return Ok(()),
            Value::Object(keywords) => keywords,
            _ => return Err(error(at, "expected a schema: an object, true or false")),
        };
        for (keyword, value) in keywords.iter().filter(|(keyword, _)| !keyword.starts_with("x-")) {
            let is_nested = !at.is_empty();
            let at = below(at, keyword);
            if keyword == "$id" && is_nested {
                return Err(error(&at, "only the top of the schema may have an $id"));
            }
            let known = KEYWORDS.iter().find(|(_, names)| names.contains(&keyword.as_str()));
            let (shape, _) = known.ok_or_else(|| error(&at, unsupported(keyword)))?;
            self.keyword(*shape, value, &at)?;
        }
        Ok(())
    }

    fn keyword(&mut self, shape: Shape, value: &'a Value, at: &str) -> Result<(), Error> {
        let expect = |fits: bool, what: &str| {
            if fits { Ok(()) } else { Err(error(at, format!("expected {what}"))) }
        };
        let is_type = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
        match (shape, value) {
            (Shape::Anything, _) => Ok(()),
            (Shape::Boolean, _) => expect(value.is_boolean(), "true or false"),
            (Shape::Count, _) => expect(
                value.as_f64().is_some_and(|count| count >= 0.0 && count.fract() == 0.0),
                "a whole number, zero or more",
            ),
            (Shape::List, _) => expect(value.is_array(), "a list"),
            (Shape::Names, _) => expect(
                value.as_array().is_some_and(|names| names.iter().all(Value::is_string)),
                "a list of field names",
            ),
            (Shape::Number, _) => expect(value.is_number(), "a number"),
            (Shape::Positive, _) => expect(value.as_f64() > Some(0.0), "a number above zero"),
            (Shape::Types, _) => expect(
                value.as_array().map_or_else(
                    || is_type(value),
                    |all| (1..=TYPES.len()).contains(&all.len()) && all.iter().all(is_type),
                ),
                &format!("one or a list of: {}", TYPES.join(", ")),
            ),
            (Shape::Schema, _) => self.schema(value, at),
            (Shape::Pattern, Value::String(text)) => self.pattern(text, at),
            (Shape::Reference, Value::String(target)) => {
                self.references.push((at.to_owned(), target));
                Ok(())
            }
            (Shape::SchemaList, Value::Array(schemas)) => (schemas.iter().enumerate())
                .try_for_each(|(index, it)| self.schema(it, &below(at, &index.to_string()))),
            (Shape::SchemasByName, Value::Object(schemas)) => {
                schemas.iter().try_for_each(|(name, it)| self.schema(it, &below(at, name)))
            }
            (Shape::SchemasByPattern, Value::Object(schemas)) => {
                schemas.keys().try_for_each(|pattern| self.pattern(pattern, at))?;
                self.keyword(Shape::SchemasByName, value, at)
            }
            (Shape::Pattern | Shape::Reference, _) => expect(false, "a string"),
            (Shape::SchemaList, _) => expect(false, "a list of schemas"),
            (Shape::SchemasByName | Shape::SchemasByPattern, _) => expect(false, "an object"),
        }
    }

    fn pattern(&mut self, text: &str, at: &str) -> Result<(), Error> {
        if self.patterns.contains_key(text) {
            return Ok(());
        }
        if self.patterns.len() == MAX_PATTERNS {
            return Err(error(at, format!("a schema has at most {MAX_PATTERNS} patterns")));
        }
        let pattern = Pattern::new(text).map_err(|cause| error(at, cause))?;
        self.patterns.insert(text.to_owned(), pattern);
        Ok(())
    }
}

fn unsupported(keyword: &str) -> String {
    let known = KEYWORDS.iter().flat_map(|(_, names)| names.iter().copied());
    let remedy = nearest(keyword, known)
        .map_or("remove it".to_owned(), |likely| format!("remove it, or did you mean {likely:?}?"));
    format!("Bulkhead does not know the keyword {keyword:?}; {remedy}")
}

fn below(at: &str, key: &str) -> String {
    let mut at = at.to_owned();
    pointer::push(&mut at, key);
    at
}

fn error(at: &str, cause: impl Display) -> Error {
    Error(format!("{}: {cause}", pointer::to_field_path("schema", at)))
}
