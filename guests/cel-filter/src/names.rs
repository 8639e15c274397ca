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
        if pattern.chars().all(|c| c.is_alphanumeric() || "-_/".contains(c)) {
            return Ok(Self::One(pattern));
        }
        // First with no group, which would lend a partner to the parentheses of `a)|(b`.
        let anchored = regexp::translate(&format!("^{pattern}$"))?;
        if pattern.contains('|') {
            return regexp::translate(&format!("^(?:{pattern})$")).map(Self::Matching);
        }
        Ok(Self::Matching(anchored))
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
