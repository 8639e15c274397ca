//! What kpt adds to the language for `when`: cel-go's libraries for strings, sets, lists, optional
//! values and loops with two variables.

use serde::{Deserialize, Serialize};

/// The name of the call that the parser makes of `a.?b` and `a[?b]`.
pub const OPTIONAL_INDEX: &str = "[?]";

/// The name of the call that the parser makes of `a` in `[?a]` and `{?key: a}`.
pub const OPTIONAL_ITEM: &str = "?";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extension {
    CharAt,
    IndexOf,
    LastIndexOf,
    LowerAscii,
    UpperAscii,
    Trim,
    Replace,
    Split,
    Substring,
    Join,
    Quote,
    Format,
    SetContains,
    SetEquivalent,
    SetIntersects,
    Slice,
    Flatten,
    Distinct,
    Reverse,
    Sort,
    Range,
    First,
    Last,
    Of,
    OfNonZeroValue,
    Absent,
    HasValue,
    ValueOf,
    Or,
    OrValue,
    Unwrap,
    UnwrapOpt,
    OptionalIndex,
    /// Marks an item of a literal that is left out if it is absent.
    OptionalItem,
    /// Sorts a list by a second one, which holds a key for each item.
    SortByKeys,
}

/// The macros whose variables are an index or a key, and its value.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum PairLoop {
    All,
    Exists,
    ExistsOne,
    TransformList,
    TransformMap,
    TransformMapEntry,
}

impl PairLoop {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "all" => Self::All,
            "exists" => Self::Exists,
            "existsOne" | "exists_one" => Self::ExistsOne,
            "transformList" => Self::TransformList,
            "transformMap" => Self::TransformMap,
            "transformMapEntry" => Self::TransformMapEntry,
            _ => return None,
        })
    }

    pub fn transforms(self) -> bool {
        matches!(self, Self::TransformList | Self::TransformMap | Self::TransformMapEntry)
    }
}
