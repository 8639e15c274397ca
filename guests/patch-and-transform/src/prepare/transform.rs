//! Plans transforms.

use bulkhead_go::regexp;
use bulkhead_sdk::{Error, Result};

use super::Planner;
use super::fields::{choose, defer, each, inside, missing, non_empty, required, text, unknown};
use crate::input;
use crate::plan::{Conversion, Fallback, Format, Pattern, StringTransform, Transform, Type};

const CONVERSIONS: [(&str, Conversion); 9] = [
    ("ToUpper", Conversion::ToUpper),
    ("ToLower", Conversion::ToLower),
    ("ToJson", Conversion::ToJson),
    ("ToBase64", Conversion::ToBase64),
    ("FromBase64", Conversion::FromBase64),
    ("ToSha1", Conversion::ToSha1),
    ("ToSha256", Conversion::ToSha256),
    ("ToSha512", Conversion::ToSha512),
    ("ToAdler32", Conversion::ToAdler32),
];

const TYPES: [(&str, Type); 7] = [
    ("string", Type::String),
    ("bool", Type::Bool),
    ("int", Type::Int),
    ("int64", Type::Int),
    ("float64", Type::Float),
    ("object", Type::Object),
    ("array", Type::Array),
];

const FORMATS: [(&str, Format); 3] =
    [("none", Format::None), ("quantity", Format::Quantity), ("json", Format::Json)];

impl<'a> Planner<'a> {
    /// What the original checks up front: more than a transform needs in order to run.
    pub fn validate_transform(self, transform: &'a input::Transform) -> Result<()> {
        match self.transform(transform)? {
            Transform::Map(pairs) if pairs.is_empty() => Err(missing("at least one pair in map")),
            Transform::Match(patterns, _) if patterns.is_empty() => {
                Err(missing("at least one item in match.patterns"))
            }
            Transform::Match(..) => inside(&transform.r#match, "match", |matcher| {
                each(&matcher.patterns, "patterns", |pattern| match text(&pattern.r#type) {
                    "" => required(&pattern.literal, "literal").map(drop),
                    _ => self.pattern(pattern).map(drop),
                })
                .map(drop)
            }),
            Transform::String(StringTransform::Replace { search: "", .. }) => {
                Err(missing("string.replace.search"))
            }
            Transform::String(StringTransform::Regexp { .. }) => {
                inside(&transform.string, "string", |string| {
                    inside(&string.regexp, "regexp", |regexp| {
                        non_empty(&regexp.r#match, "match").map(drop)
                    })
                })
            }
            _ => Ok(()),
        }
    }

    pub fn transform(self, transform: &'a input::Transform) -> Result<Transform<'a>> {
        match text(&transform.r#type) {
            "math" => inside(&transform.math, "math", math),
            "map" => {
                let pairs = required(&transform.map, "map")?.iter();
                Ok(Transform::Map(pairs.map(|(key, value)| (&key[..], json(value))).collect()))
            }
            "match" => inside(&transform.r#match, "match", |matcher| Ok(self.matcher(matcher))),
            "string" => inside(&transform.string, "string", |string| {
                self.string(string).map(Transform::String)
            }),
            "convert" => inside(&transform.convert, "convert", |convert| {
                Ok(Transform::Convert(
                    choose(text(&convert.to_type), "toType", &TYPES)?,
                    choose(convert.format.as_deref().unwrap_or("none"), "format", &FORMATS)?,
                ))
            }),
            other => Err(unknown(other, "type", &["convert", "map", "match", "math", "string"])),
        }
    }

    fn matcher(self, matcher: &'a input::Match) -> Transform<'a> {
        let patterns = matcher.patterns.0.iter().map(|pattern| {
            (defer(self.pattern(pattern), self.arena), json(&pattern.result).unwrap_or("null"))
        });
        let fallback = match (text(&matcher.fallback_to), json(&matcher.fallback_value)) {
            ("Input", None) => Ok(Fallback::Input),
            ("Input", Some(_)) => Err("fallbackTo is Input, so remove fallbackValue"),
            ("" | "Value", value) => Ok(Fallback::Json(value.unwrap_or("null"))),
            (other, _) => defer(Err(unknown(other, "fallbackTo", &["Input", "Value"])), self.arena),
        };
        Transform::Match(patterns.collect(), fallback)
    }

    fn pattern(self, pattern: &'a input::Pattern) -> Result<Pattern<'a>> {
        match text(&pattern.r#type) {
            "literal" => Ok(Pattern::Literal(required(&pattern.literal, "literal")?)),
            "regexp" => {
                inside(&pattern.regexp, "regexp", |regexp| self.regexp(regexp)).map(Pattern::Regexp)
            }
            other => Err(unknown(other, "pattern type", &["literal", "regexp"])),
        }
    }

    fn regexp(self, pattern: &str) -> Result<&'a str> {
        Ok(self.arena.alloc(regexp::translate(pattern).map_err(Error::from)?))
    }

    fn string(self, string: &'a input::StringTransform) -> Result<StringTransform<'a>> {
        Ok(match text(&string.r#type) {
            "Format" => StringTransform::Format(required(&string.fmt, "fmt")?),
            "Convert" => {
                let conversion =
                    choose(required(&string.convert, "convert")?, "convert", &CONVERSIONS);
                StringTransform::Convert(defer(conversion, self.arena))
            }
            "TrimPrefix" => StringTransform::TrimPrefix(required(&string.trim, "trim")?),
            "TrimSuffix" => StringTransform::TrimSuffix(required(&string.trim, "trim")?),
            "Regexp" => inside(&string.regexp, "regexp", |regexp| {
                let translated = self.regexp(text(&regexp.r#match))?;
                Ok(StringTransform::Regexp { translated, group: regexp.group.unwrap_or(0) })
            })?,
            "Join" => StringTransform::Join(text(&required(&string.join, "join")?.separator)),
            "Replace" => {
                let input::Replace { search, replace } = required(&string.replace, "replace")?;
                StringTransform::Replace { search: text(search), replace: text(replace) }
            }
            other => {
                let valid =
                    ["Convert", "Format", "Join", "Regexp", "Replace", "TrimPrefix", "TrimSuffix"];
                return Err(unknown(other, "type", &valid));
            }
        })
    }
}

fn math<'a>(math: &input::Math) -> Result<Transform<'a>> {
    match text(&math.r#type) {
        "Multiply" => Ok(Transform::Multiply(*required(&math.multiply, "multiply")?)),
        "ClampMin" => Ok(Transform::ClampMin(*required(&math.clamp_min, "clampMin")?)),
        "ClampMax" => Ok(Transform::ClampMax(*required(&math.clamp_max, "clampMax")?)),
        other => Err(unknown(other, "type", &["ClampMax", "ClampMin", "Multiply"])),
    }
}

fn json(field: &input::Json) -> Option<&str> {
    field.as_ref().map(|json| json.get())
}
