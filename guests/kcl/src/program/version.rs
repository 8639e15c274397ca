//! The release of official KCL that a program follows, where the releases differ by design.

use bulkhead_kcl_lang::Release;
use bulkhead_kcl_lang::syntax::Margins;
use bulkhead_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

/// The annotation with which an input names its version.
pub const ANNOTATION: &str = "bulkhead.fn.crossplane.io/kcl-version";

/// The variable that holds the operator's `--kcl-version`.
pub const VARIABLE: &str = "BULKHEAD_KCL_VERSION";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Version {
    V0_12_3,
    V0_12_5,
    V0_13,
    /// As 0.12.5, but a long string that 0.12.3 reads differently is an error.
    Unnamed,
}

impl Version {
    /// The version that the annotation names, or else the operator, or else `default`.
    pub fn choose(annotation: Option<&str>, default: Self) -> Result<Self> {
        if let Some(name) = annotation {
            let at = bulkhead_sdk::pointer::from_keys(["metadata", "annotations", ANNOTATION]);
            return Self::parse(name).map_err(|error| error.at(&at));
        }
        std::env::var(VARIABLE).map_or(Ok(default), |name| Self::parse(&name))
    }

    fn parse(name: &str) -> Result<Self> {
        match name {
            "0.12.3" => Ok(Self::V0_12_3),
            "0.12.5" => Ok(Self::V0_12_5),
            "0.13" => Ok(Self::V0_13),
            _ => Err(Error::new(format!(
                r#"unknown KCL version {name:?}; use "0.12.3", "0.12.5" or "0.13""#
            ))),
        }
    }

    pub fn release(self) -> Release {
        match self {
            Self::V0_12_3 => Release::V0_12_3,
            Self::V0_12_5 | Self::Unnamed => Release::V0_12_5,
            Self::V0_13 => Release::V0_13,
        }
    }

    pub fn margins(self) -> Margins {
        match self {
            Self::V0_12_3 => Margins::Kept,
            Self::V0_12_5 | Self::V0_13 => Margins::Removed,
            Self::Unnamed => Margins::Refused,
        }
    }
}

/// The way out of an error that says the releases differ.
pub fn how_to_name() -> String {
    format!(
        "say which to follow, with the annotation {ANNOTATION} on the input or with --kcl-version: \
         0.12.3 for function-kcl up to v0.12.2, or 0.12.5 for v0.12.3"
    )
}
