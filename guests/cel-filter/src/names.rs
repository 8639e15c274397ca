//! The resources that a filter applies to.

use bulkhead_go::regexp;
use bulkhead_sdk::{Result, Step};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Names {
    /// Most filters name one resource, which needs no regular expression.
    One(String),
    /// A pattern that is already translated.
    Matching(String),
}

impl Names {
    /// A pattern must match a whole name: `db|queue` does not match `db-replica`.
    pub fn new(pattern: String) -> Result<Self, regexp::Error> {
        if regexp::is_plain(&pattern) {
            return Ok(Self::One(pattern));
        }
        regexp::translate_whole(&pattern).map(Self::Matching)
    }

    pub fn remove(&self, step: &Step) -> Result<()> {
        match self {
            Self::One(name) => step.desired(name).remove(),
            Self::Matching(pattern) => {
                let regex = regexp::compile(pattern)?;
                for name in step.desired_names().iter().filter(|name| regex.is_match(name)) {
                    step.desired(name).remove();
                }
            }
        }
        Ok(())
    }
}
