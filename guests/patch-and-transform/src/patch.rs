//! Applies one patch.

use std::fmt;

use bulkhead_go::Value;
use bulkhead_sdk::{Error, Result, Step};

use crate::Arena;
use crate::objects::{Draft, Readable};
use crate::path::{FieldPath, Miss, Segment, Shown};
use crate::plan::{Deferred, IfMissing, Patch, Source};
use crate::transform;
use crate::tree::{Merge, NULL, Node};

/// Where a patch stands in the input. It shows as a JSON Pointer.
#[derive(Debug, Clone, Copy)]
pub enum Place {
    Environment(usize),
    Template(usize, usize),
    Set(usize, usize),
    Secret(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Environment(patch) => write!(f, "/environment/patches/{patch}"),
            Self::Template(template, patch) => write!(f, "/resources/{template}/patches/{patch}"),
            Self::Set(set, patch) => write!(f, "/patchSets/{set}/patches/{patch}"),
            Self::Secret(patch) => write!(f, "/writeConnectionSecretToRef/patches/{patch}"),
        }
    }
}

/// Why a patch was not applied.
pub enum Unapplied<'p> {
    /// Nothing is at this path. The patch's policy says what follows.
    Missing(&'p FieldPath<'p>),
    Failed(Error),
}

impl Unapplied<'_> {
    pub fn into_error(self, place: Place) -> Error {
        let error = match self {
            Self::Missing(path) => Error::new(format!(
                "{} is not set, and the patch is not optional",
                Shown(&path.segments)
            )),
            Self::Failed(error) => error,
        };
        error.at(&place.to_string())
    }
}

impl From<Error> for Unapplied<'_> {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Reaches a part of the plan, or its mistake.
pub fn reach<'p, T>(part: &'p Deferred<'_, T>) -> Result<&'p T> {
    part.as_ref().map_err(|mistake| Error::new(*mistake))
}

/// What every patch of a run needs.
#[derive(Clone, Copy)]
pub struct Patcher<'a> {
    pub step: &'a Step,
    pub arena: &'a Arena,
}

impl<'a> Patcher<'a> {
    pub fn apply(
        self,
        patch: &'a Patch<'a>,
        from: &mut dyn Readable<'a>,
        to: &mut Draft<'a>,
    ) -> Result<(), Unapplied<'a>> {
        let numbers = from.numbers();
        let mut read = |path| read(from, path, patch.if_missing);
        let value = match &patch.from {
            Source::Field(path) if patch.transforms.is_empty() => read(path)?,
            Source::Field(path) => self.transform(patch, read(path)?.to_value(numbers)?)?,
            Source::Combine { variables, format } => {
                let mut operands = Vec::with_capacity(variables.len());
                for path in variables {
                    operands.push(read(path)?.to_value(numbers)?);
                }
                let combined = transform::format(format, &operands)
                    .map_err(|error| error.at("/combine/string"))?;
                self.transform(patch, Value::String(combined))?
            }
        };
        // Kubernetes' decoder reads it as an integer, which has no sign.
        let value = if matches!(value, Node::Text("-0")) { Node::Text("0") } else { value };

        let merge = *reach(&patch.merge)?;
        let path = reach(&patch.to)?;
        if patch.wildcards {
            for path in self.expand(path, to)? {
                write(&mut to.root, &path, value.clone(), merge)?;
            }
        } else {
            write(&mut to.root, &path.segments, value, merge)?;
        }
        Ok(to.settle(&path.segments)?)
    }

    fn transform(self, patch: &Patch<'_>, mut value: Value) -> Result<Node<'a>> {
        for (index, step) in patch.transforms.iter().enumerate() {
            value = reach(step)
                .and_then(|step| transform::apply(step, value))
                .map_err(|error| error.at(&format!("/transforms/{index}")))?;
        }
        transform::require_exact(&value)?;
        Node::from_value(&value, self.arena)
    }

    fn expand(
        self,
        pattern: &'a FieldPath<'a>,
        to: &mut Draft<'a>,
    ) -> Result<Vec<Vec<Segment<'a>>>, Unapplied<'a>> {
        let paths =
            to.root.expand(&pattern.segments, self.arena).map_err(|miss| blame(miss, pattern))?;
        if paths.is_empty() {
            let pattern = Shown(&pattern.segments);
            let message = format!(
                "{pattern} matches nothing; a path with [*] writes only to fields that are there"
            );
            return Err(Error::new(message).at("/toFieldPath").into());
        }
        Ok(paths)
    }
}

fn read<'a>(
    from: &mut dyn Readable<'a>,
    path: &'a Deferred<'a, FieldPath<'a>>,
    if_missing: IfMissing,
) -> Result<Node<'a>, Unapplied<'a>> {
    let path = reach(path)?;
    from.read(path).map_err(|miss| match miss {
        Miss::NotFound if if_missing == IfMissing::Unknown => {
            Error::new(IfMissing::UNKNOWN).at("/policy/fromFieldPath").into()
        }
        miss => blame(miss, path),
    })
}

fn blame<'a>(miss: Miss, path: &'a FieldPath<'a>) -> Unapplied<'a> {
    match miss {
        Miss::NotFound => Unapplied::Missing(path),
        Miss::Failed(error) => Unapplied::Failed(error),
    }
}

fn write<'a>(
    root: &mut Node<'a>,
    path: &[Segment<'a>],
    mut value: Node<'a>,
    merge: Option<Merge>,
) -> Result<()> {
    if let Some(merge) = merge.filter(|_| !path.is_empty()) {
        match root.get(path, 0) {
            Ok(old) => {
                merge.apply(old, value).map_err(|error| {
                    Error::new(format!("cannot merge into {}: {error}", Shown(path)))
                })?;
                value = std::mem::replace(old, NULL);
            }
            Err(Miss::NotFound) => {}
            Err(Miss::Failed(error)) => return Err(error),
        }
    }
    root.set(path, value)
}
