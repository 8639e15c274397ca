//! The mistakes in a patch that fail only the runs that reach them, and its quirks.

use bulkhead_go::{Value, fmt, regexp};
use bulkhead_sdk::{Check, Error};

use crate::input;
use crate::path::{FieldPath, Segment};
use crate::plan::{
    Deferred, Format, IfMissing, Patch, Route, Source, StringTransform, Transform, Type,
};

/// What Go prints for a format that does not fit the number of its values.
const MISCOUNTS: [&str; 4] = ["(MISSING)", "%!(EXTRA", "(BADINDEX)", "%!(NOVERB)"];

/// Where a patch stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    /// `may_wait` if an earlier patch can hold the resource back.
    Template {
        may_wait: bool,
    },
    Set,
    Environment,
    Secret,
}

/// Which runs get to a part of a patch.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Always,
    Sometimes,
}

impl Reach {
    fn when(is_certain: bool) -> Self {
        if is_certain { Self::Always } else { Self::Sometimes }
    }

    pub fn report(self, check: &mut Check, mistake: &str, at: &str) {
        match self {
            Self::Always => check.error(Error::new(mistake).at(at)),
            Self::Sometimes => {
                check.warn(Error::new(format!("a run that gets here fails: {mistake}")).at(at))
            }
        }
    }
}

struct Mistake {
    reach: Reach,
    /// A pointer into the patch.
    below: String,
    cause: String,
}

/// Reports all that is wrong with a planned patch.
pub fn patch(check: &mut Check, given: &input::Patch, patch: &Patch<'_>, site: Site, at: &str) {
    for Mistake { reach, below, cause } in mistakes(patch, site) {
        // With no toFieldPath, the two paths are one.
        if below != "/toFieldPath" || given.to_field_path.is_some() {
            reach.report(check, &cause, &format!("{at}{below}"));
        }
    }
    for (below, quirk) in quirks(patch, site) {
        check.warn(Error::new(quirk).at(&format!("{at}{below}")));
    }
}

/// The first mistake that every run gets to.
pub fn unavoidable(patch: &Patch<'_>, site: Site) -> Option<String> {
    mistakes(patch, site)
        .into_iter()
        .find(|mistake| mistake.reach == Reach::Always)
        .map(|mistake| mistake.cause)
}

fn mistakes(patch: &Patch<'_>, site: Site) -> Vec<Mistake> {
    let mut found = Vec::new();
    let mut add = |is_certain, below: String, cause: &str| {
        found.push(Mistake { reach: Reach::when(is_certain), below, cause: cause.into() })
    };
    let mut is_certain = match site {
        Site::Template { may_wait } => !may_wait && patch.route.is_to_composed(),
        Site::Environment => true,
        Site::Set | Site::Secret => false,
    };
    // Here a missing field fails the run too.
    let cannot_skip = site == Site::Environment && patch.if_missing != IfMissing::Optional;
    let sources = match &patch.from {
        Source::Field(path) => vec![("/fromFieldPath".to_owned(), path)],
        Source::Combine { variables, .. } => {
            let at = |index| format!("/combine/variables/{index}/fromFieldPath");
            (0..).map(at).zip(variables).collect()
        }
    };
    for (below, path) in sources {
        match path {
            Err(cause) => add(is_certain, below, cause),
            Ok(path) => is_certain &= cannot_skip || reads_composite(patch, site) && is_set(path),
        }
    }
    for (index, transform) in patch.transforms.iter().enumerate() {
        let at = |below: &str| format!("/transforms/{index}{below}");
        if let Some((below, cause)) = transform_mistake(transform) {
            add(is_certain, at(below), &cause);
        }
        match transform {
            Ok(Transform::Match(patterns, fallback)) => {
                for (index, (pattern, _)) in patterns.iter().enumerate() {
                    if let Err(cause) = pattern {
                        let at = at(&format!("/match/patterns/{index}"));
                        add(is_certain && index == 0, at, cause);
                    }
                }
                if let Err(cause) = fallback {
                    add(false, at("/match/fallbackValue"), cause);
                }
            }
            Ok(Transform::Map(pairs)) => {
                for (key, _) in pairs.iter().filter(|(_, value)| value.is_none()) {
                    let cause = format!("{key:?} maps to null; use a match transform for that");
                    add(false, at("/map"), &cause);
                }
            }
            _ => {}
        }
    }
    if let Err(cause) = patch.merge {
        add(is_certain, "/policy/toFieldPath".into(), cause);
    }
    if let Err(cause) = patch.to {
        add(is_certain, "/toFieldPath".into(), cause);
    }
    found
}

/// What fails a transform whatever its value.
fn transform_mistake(transform: &Deferred<'_, Transform<'_>>) -> Option<(&'static str, String)> {
    Some(match transform {
        Err(cause) => ("", (*cause).into()),
        Ok(Transform::String(StringTransform::Convert(Err(cause)))) => {
            ("/string/convert", (*cause).into())
        }
        Ok(Transform::String(StringTransform::Regexp { translated, group })) => {
            let last = regexp::compile(translated).ok()?.captures_len() as i64 - 1;
            let cause = format!("regexp.match has no group {group}; its last is {last}");
            (!(0..=last).contains(group)).then_some(("/string/regexp/group", cause))?
        }
        Ok(Transform::Convert(Type::Object | Type::Array, Format::None | Format::Quantity)) => {
            ("/convert", "the types object and array need `format: json`".into())
        }
        Ok(_) => return None,
    })
}

fn quirks(patch: &Patch<'_>, site: Site) -> Vec<(String, &'static str)> {
    let mut found = Vec::new();
    // The environment holds integers once a patch has written to it.
    let mut has_no_integer = match patch.route {
        Route::FromEnvironment => false,
        Route::ToComposite => site != Site::Environment,
        Route::FromComposite | Route::ToEnvironment => true,
    };
    if let Source::Combine { variables, format } = &patch.from {
        let quirk = format_quirk(format, variables.len(), has_no_integer);
        found.extend(quirk.map(|quirk| ("/combine/string/fmt".into(), quirk)));
    }
    for (index, transform) in patch.transforms.iter().enumerate() {
        let at = |below| format!("/transforms/{index}/string/{below}");
        match transform {
            Ok(Transform::String(StringTransform::Format(format))) => {
                found.extend(
                    format_quirk(format, 1, has_no_integer).map(|quirk| (at("fmt"), quirk)),
                );
            }
            Ok(Transform::String(StringTransform::Join(separator))) if separator.len() > 1 => {
                let quirk = "all but the last byte of the separator stays at the result's end";
                found.push((at("join/separator"), quirk));
            }
            Ok(
                Transform::Convert(Type::Int, _) | Transform::ClampMin(_) | Transform::ClampMax(_),
            ) => has_no_integer = false,
            _ => {}
        }
    }
    if patch.if_missing == IfMissing::Unknown {
        found.push(("/policy/fromFieldPath".into(), "unknown policy; use Optional or Required"));
    }
    let writes_composite = match patch.route {
        Route::ToComposite => true,
        route => route == Route::FromEnvironment && site == Site::Environment,
    };
    if writes_composite
        && let Ok(to) = &patch.to
        && to.segments.first() != Some(&Segment::Field("status"))
    {
        let quirk = "Crossplane applies only the status that a function gives an XR, and not this";
        found.push(("/toFieldPath".into(), quirk));
    }
    found
}

fn format_quirk(format: &str, values: usize, has_no_integer: bool) -> Option<&'static str> {
    let formatted = fmt::sprintf(format, &vec![Value::String(Vec::new()); values]);
    let text = String::from_utf8_lossy(&formatted.text);
    let shows = |marker: &&str| formatted.complains && text.contains(marker);
    if MISCOUNTS.iter().any(shows) {
        return Some("fmt needs one verb for each value, or the result holds a marker such as %!s");
    }
    (has_no_integer && shows(&"%!d(")).then_some(
        "numbers reach a function as floats, so %d prints a marker such as %!d(float64=3); \
         convert the value to int64 first, or use %.0f",
    )
}

fn reads_composite(patch: &Patch<'_>, site: Site) -> bool {
    patch.route == Route::FromComposite
        || patch.route == Route::ToEnvironment && site == Site::Environment
}

/// Whether every XR has this field.
fn is_set(path: &FieldPath<'_>) -> bool {
    use Segment::Field;
    matches!(
        path.segments[..],
        [Field("apiVersion" | "kind")] | [Field("metadata"), Field("name" | "uid")]
    )
}
