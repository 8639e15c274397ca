//! Plans patches. The original checks a patch more or less strictly by where it stands.

use bulkhead_sdk::{Error, Result, bail};

use super::fields::{choose, defer, each, inside, missing, non_empty, required, text};
use super::{Planner, Sets};
use crate::input;
use crate::plan::{Deferred, Entry, IfMissing, Patch, Route, Source};
use crate::tree::Merge;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Field(Route),
    Combine(Route),
    Set,
}

/// A place allows the first so many of these.
const KINDS: [(&str, Kind); 9] = [
    ("FromCompositeFieldPath", Kind::Field(Route::FromComposite)),
    ("CombineFromComposite", Kind::Combine(Route::FromComposite)),
    ("ToCompositeFieldPath", Kind::Field(Route::ToComposite)),
    ("CombineToComposite", Kind::Combine(Route::ToComposite)),
    ("FromEnvironmentFieldPath", Kind::Field(Route::FromEnvironment)),
    ("ToEnvironmentFieldPath", Kind::Field(Route::ToEnvironment)),
    ("CombineFromEnvironment", Kind::Combine(Route::FromEnvironment)),
    ("CombineToEnvironment", Kind::Combine(Route::ToEnvironment)),
    ("PatchSet", Kind::Set),
];
const SECRET_KINDS: usize = 2;
const ENVIRONMENT_KINDS: usize = 6;
const SET_KINDS: usize = 8;

const MERGES: [(&str, Option<Merge>); 7] = [
    ("Replace", None),
    ("MergeObjects", Some(Merge { force: false, append: false })),
    ("MergeObjectsAppendArrays", Some(Merge { force: false, append: true })),
    ("ForceMergeObjects", Some(Merge { force: true, append: false })),
    ("ForceMergeObjectsAppendArrays", Some(Merge { force: true, append: true })),
    // Deprecated spellings.
    ("MergeObject", Some(Merge { force: false, append: false })),
    ("AppendArray", Some(Merge { force: true, append: true })),
];

/// What a patch reads.
#[derive(Clone, Copy)]
enum Origin {
    Composite,
    Composed,
    Environment,
}

impl<'a> Planner<'a> {
    /// An item of a template's `patches`.
    pub fn entry(self, patch: &'a input::Patch, sets: &Sets<'a>) -> Result<Entry<'a>> {
        refuse_merge_options(patch)?;
        let kind = kind(patch, KINDS.len())?;
        self.validate(patch, kind)?;
        match kind {
            Kind::Set => {
                sets.find(non_empty(&patch.patch_set_name, "patchSetName")?).map(Entry::Set)
            }
            _ => self.patch(patch, kind, origin_in_template).map(Entry::Patch),
        }
    }

    pub fn set_patch(self, patch: &'a input::Patch) -> Result<Patch<'a>> {
        refuse_foreign_fields(patch)?;
        let kind = kind(patch, SET_KINDS)?;
        self.validate(patch, kind)?;
        self.patch(patch, kind, origin_in_template)
    }

    pub fn environment_patch(self, patch: &'a input::Patch) -> Result<Patch<'a>> {
        refuse_foreign_fields(patch)?;
        let kind = kind(patch, ENVIRONMENT_KINDS)?;
        self.validate(patch, kind)?;
        self.patch(patch, kind, |route| match route {
            Route::FromComposite | Route::ToEnvironment => Origin::Composite,
            Route::ToComposite | Route::FromEnvironment => Origin::Environment,
        })
    }

    /// A patch of `writeConnectionSecretToRef`, which the original does not check at all.
    pub fn secret_patch(self, patch: &'a input::Patch) -> Result<Deferred<'a, Patch<'a>>> {
        refuse_foreign_fields(patch)?;
        let kind = kind(patch, SECRET_KINDS);
        Ok(defer(kind.and_then(|kind| self.patch(patch, kind, |_| Origin::Composite)), self.arena))
    }

    fn validate(self, patch: &'a input::Patch, kind: Kind) -> Result<()> {
        match kind {
            // Its transforms and its policy go unchecked until they are reached.
            Kind::Combine(_) => return validate_combine(patch),
            Kind::Field(_) => _ = non_empty(&patch.from_field_path, "fromFieldPath")?,
            Kind::Set => {}
        }
        each(&patch.transforms, "transforms", |transform| self.validate_transform(transform))?;
        merge(patch)?;
        if_missing(patch).map(drop)
    }

    fn patch(
        self,
        patch: &'a input::Patch,
        kind: Kind,
        origin: fn(Route) -> Origin,
    ) -> Result<Patch<'a>> {
        let (Kind::Field(route) | Kind::Combine(route)) = kind else {
            bail!("a patch set cannot be used here");
        };
        let path = |path| match origin(route) {
            Origin::Composite => self.composite_path(text(path)),
            Origin::Composed => self.composed_path(text(path)),
            Origin::Environment => self.path(text(path)),
        };
        let from = match kind {
            Kind::Combine(_) => inside(&patch.combine, "combine", |combine| {
                choose(text(&combine.strategy), "strategy", &[("string", ())])?;
                let variables = combine.variables.0.iter();
                Ok(Source::Combine {
                    variables: variables.map(|variable| path(&variable.from_field_path)).collect(),
                    format: text(&required(&combine.string, "string")?.fmt),
                })
            })?,
            _ => Source::Field(path(&patch.from_field_path)),
        };
        let transforms = patch.transforms.0.iter();
        Ok(Patch {
            route,
            from,
            transforms: transforms
                .map(|transform| defer(self.transform(transform), self.arena))
                .collect(),
            to: self.path(to_field_path(patch)),
            wildcards: matches!(kind, Kind::Field(_)) && to_field_path(patch).contains("[*]"),
            merge: defer(merge(patch), self.arena),
            if_missing: if_missing(patch).unwrap_or(IfMissing::Unknown),
        })
    }
}

fn origin_in_template(route: Route) -> Origin {
    match route {
        Route::FromComposite => Origin::Composite,
        Route::FromEnvironment => Origin::Environment,
        Route::ToComposite | Route::ToEnvironment => Origin::Composed,
    }
}

fn kind(patch: &input::Patch, allowed: usize) -> Result<Kind> {
    let (allowed, others) = KINDS.split_at(allowed);
    match text(&patch.r#type) {
        "" => Ok(Kind::Field(Route::FromComposite)),
        word if others.iter().any(|other| other.0 == word) => {
            let allowed = Vec::from_iter(allowed.iter().map(|kind| kind.0)).join(", ");
            bail!("type {word} cannot be used here; use one of: {allowed}")
        }
        word => choose(word, "type", allowed),
    }
}

fn to_field_path(patch: &input::Patch) -> &str {
    patch.to_field_path.as_deref().unwrap_or(text(&patch.from_field_path))
}

fn validate_combine(patch: &input::Patch) -> Result<()> {
    if to_field_path(patch).is_empty() {
        return Err(missing("toFieldPath"));
    }
    inside(&patch.combine, "combine", |combine| {
        let paths = each(&combine.variables, "variables", |variable| {
            non_empty(&variable.from_field_path, "fromFieldPath")
        })?;
        if paths.is_empty() { Err(missing("at least one item in variables")) } else { Ok(()) }
    })
}

fn merge(patch: &input::Patch) -> Result<Option<Merge>> {
    let word = patch.policy.as_ref().and_then(|policy| policy.to_field_path.as_deref());
    word.map_or(Ok(None), |word| choose(word, "policy.toFieldPath", &MERGES))
}

fn if_missing(patch: &input::Patch) -> Result<IfMissing> {
    let word = patch.policy.as_ref().and_then(|policy| policy.from_field_path.as_deref());
    let choices = [("Optional", IfMissing::Optional), ("Required", IfMissing::Required)];
    choose(word.unwrap_or("Optional"), "policy.fromFieldPath", &choices)
}

/// Refuses the fields that a patch outside a template does not have.
fn refuse_foreign_fields(patch: &input::Patch) -> Result<()> {
    if patch.patch_set_name.is_some() {
        let message = "only a resource's patches can use a patch set";
        return Err(Error::new(message).at("/patchSetName"));
    }
    refuse_merge_options(patch)
}

fn refuse_merge_options(patch: &input::Patch) -> Result<()> {
    let Some(options) = patch.policy.as_ref().and_then(|policy| policy.merge_options.as_ref())
    else {
        return Ok(());
    };
    let force = if options.keep_map_values == Some(true) { "" } else { "Force" };
    let append = if options.append_slice == Some(true) { "AppendArrays" } else { "" };
    let message = format!(
        "mergeOptions was removed; write `toFieldPath: {force}MergeObjects{append}` in its place"
    );
    Err(Error::new(message).at("/policy/mergeOptions"))
}
