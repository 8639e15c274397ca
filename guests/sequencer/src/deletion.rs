//! Composes a Usage for each pair of neighbours in a sequence that both exist.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use bulkhead_sdk::{Error, Readiness, Result, Step, Value, bail};

use crate::sequence::Sequence;
use crate::state::State;
use crate::usage::{Object, Options};

const ADVICE: &str = "rename a resource, or set createOnly";

/// The Usages of all rules. They are composed last, so that no pattern matches one.
#[derive(Default)]
pub struct Usages {
    by_name: BTreeMap<String, Value>,
    /// Each Usage's name in the pipeline, by its `metadata`.
    by_metadata: BTreeMap<String, String>,
}

impl Usages {
    pub fn plan(&mut self, sequence: &Sequence, state: &State, options: Options) -> Result<()> {
        let existing = |names: Vec<&str>| {
            let names = names.into_iter().filter(|name| state.observed.contains(name));
            Vec::from_iter(
                names.map(|name| (name.to_owned(), Object::of(&state.step.observed(name)))),
            )
        };
        for index in 1..sequence.entries.len() {
            let mut users = existing(sequence.members(index)?);
            users.retain(|(_, object)| !options.is_usage(object));
            let mut used = existing(sequence.predecessors(index - 1, index)?);
            used.retain(|(name, _)| state.is_desired(name));
            for (by_name, by) in &users {
                for (of_name, of) in used.iter().filter(|(name, _)| name != by_name) {
                    let blame = |error: Error| {
                        let cause = error.message();
                        Error::new(format!(
                            "cannot keep {of_name:?} until {by_name:?} is gone: {cause}"
                        ))
                        .at(&format!("/sequence/{index}"))
                    };
                    let usage = options.usage(by, of).map_err(blame)?;
                    self.add(format!("{by_name}-{of_name}-usage"), usage, state).map_err(blame)?;
                }
            }
        }
        Ok(())
    }

    /// The same Usage may come twice, from two rules or two steps. It replaces nothing else.
    fn add(&mut self, name: String, usage: Value, state: &State) -> Result<()> {
        if state.given.contains(name.as_str()) {
            let given = state.step.desired(&name).body().map(|body| body.decode::<Value>());
            if given.transpose()?.as_ref() != Some(&usage) {
                bail!("an earlier step composes {name:?}, which is the Usage's name; {ADVICE}");
            }
        }
        if self.by_name.get(&name).is_some_and(|other| *other != usage) {
            bail!("another pair's Usage is named {name:?} too; {ADVICE}");
        }
        match self.by_metadata.entry(usage["metadata"].to_string()) {
            Entry::Vacant(vacant) => _ = vacant.insert(name.clone()),
            Entry::Occupied(other) if self.by_name[other.get()] != usage => {
                bail!("its Usage would have the metadata.name of {:?}; {ADVICE}", other.get());
            }
            Entry::Occupied(_) => {}
        }
        self.by_name.insert(name, usage);
        Ok(())
    }

    pub fn compose(self, step: &Step) -> Result<()> {
        for (name, usage) in self.by_name {
            let desired = step.desired(name);
            desired.set_body(&usage)?;
            desired.set_readiness(Readiness::Ready);
        }
        Ok(())
    }
}
