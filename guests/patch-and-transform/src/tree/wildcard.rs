//! Expands `[*]` in a `toFieldPath`.

use bulkhead_field_path::unquote;
use bulkhead_scan::json;
use bulkhead_sdk::Error;

use super::Node;
use crate::Arena;
use crate::path::{FieldPath, Miss, Segment, Shown};

impl<'a> Node<'a> {
    /// The paths that a pattern stands for. Each leads to a value that exists, down to its last
    /// segment.
    pub fn expand(
        &mut self,
        pattern: &[Segment<'a>],
        arena: &'a Arena,
    ) -> Result<Vec<Vec<Segment<'a>>>, Miss> {
        let mut paths = Vec::new();
        self.expand_from(&mut pattern.to_vec(), 0, &mut paths)?;
        // The original prints each path and parses it again, which some keys do not survive.
        let fragile = |segment: &Segment<'_>| match segment {
            Segment::Field(key) => key.is_empty() || key.contains(['[', ']']),
            Segment::Index(_) => false,
        };
        for path in paths.iter_mut().filter(|path| path.iter().any(fragile)) {
            *path = FieldPath::parse(&Shown(path).to_string(), arena)?.segments;
        }
        Ok(paths)
    }

    fn expand_from(
        &mut self,
        path: &mut [Segment<'a>],
        depth: usize,
        found: &mut Vec<Vec<Segment<'a>>>,
    ) -> Result<(), Miss> {
        let choices = match path.get(depth) {
            None => {
                found.push(path.to_vec());
                return Ok(());
            }
            Some(Segment::Field("*")) => self.choices(&path[..depth])?,
            Some(plain) => vec![*plain],
        };
        let pattern = path[depth];
        for choice in choices {
            path[depth] = choice;
            match self.get(&path[..=depth], depth) {
                Ok(child) => child.expand_from(path, depth + 1, found)?,
                Err(Miss::NotFound) => {}
                Err(failed) => return Err(failed),
            }
        }
        path[depth] = pattern;
        Ok(())
    }

    fn choices(&mut self, here: &[Segment<'a>]) -> Result<Vec<Segment<'a>>, Miss> {
        match self.open() {
            Self::List(items) => Ok((0..items.len() as u32).map(Segment::Index).collect()),
            Self::Object(members) => {
                // No field path can name a key that starts or ends with a quote.
                let reachable = |key: &&str| {
                    let key = json::unescape(key);
                    unquote(&key) == key
                };
                Ok(members
                    .iter()
                    .map(|member| member.0)
                    .filter(reachable)
                    .map(Segment::Field)
                    .collect())
            }
            Self::Text("null") => Err(Miss::NotFound),
            other => {
                let here = Shown(here);
                let found = other.describe();
                Err(Error::new(format!("[*] needs a list or an object, and {here} is {found}"))
                    .into())
            }
        }
    }
}
