//! The types of nodes.

use bulkhead_yaml::scalar::{Dialect, Scalar};

/// A node's type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    /// `null`, `~` or nothing.
    Null,
    /// `true` or `false`. `yes` and `on` are strings.
    Bool,
    /// A whole number.
    Int,
    /// Any other number.
    Float,
    /// Text, which includes dates.
    String,
    /// A sequence.
    List,
    /// A mapping.
    Map,
}

impl Type {
    /// The type of a scalar with no quotes and no tag.
    pub fn of_plain(text: &str) -> Self {
        match Dialect::V3.plain(text) {
            Scalar::Null => Self::Null,
            Scalar::Bool(_) => Self::Bool,
            Scalar::Int(_) => Self::Int,
            Scalar::Float(_) => Self::Float,
            Scalar::Text => Self::String,
        }
    }

    pub(crate) fn of_tag(tag: &str) -> Self {
        match tag {
            "!!null" => Self::Null,
            "!!bool" => Self::Bool,
            "!!int" => Self::Int,
            "!!float" => Self::Float,
            _ => Self::String,
        }
    }
}
