//! The step's input.

use bulkhead_sdk::{Error, ObjectMeta, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The options for an input that has none, with commas between them.
const DEFAULT_OPTIONS: &str = "FUNCTION_GO_TEMPLATING_DEFAULT_OPTIONS";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Input {
    #[serde(rename = "apiVersion")]
    _api_version: Option<IgnoredAny>,
    #[serde(rename = "kind")]
    _kind: Option<IgnoredAny>,
    #[serde(rename = "metadata")]
    _metadata: Option<ObjectMeta>,
    pub source: Option<String>,
    pub inline: Option<Inline>,
    pub file_system: Option<FileSystem>,
    pub environment: Option<Environment>,
    pub delims: Option<Delims>,
    pub options: Option<Vec<Option<String>>>,
    pub ttl: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inline {
    pub template: Option<String>,
    pub templates: Option<Vec<Option<String>>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct FileSystem {
    pub dir_path: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Environment {
    pub key: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Delims {
    pub left: Option<String>,
    pub right: Option<String>,
}

/// What `.name` gives when a map has no such key.
#[derive(Debug, Clone, Copy, serde::Serialize, Deserialize)]
pub enum MissingKey {
    Invalid,
    Zero,
    Error,
}

impl Input {
    /// The delimiters count only if both are given.
    pub fn delimiters(&self) -> (&str, &str) {
        let both = self
            .delims
            .as_ref()
            .and_then(|delims| delims.left.as_deref().zip(delims.right.as_deref()));
        both.unwrap_or_default()
    }

    /// The last option wins.
    pub fn missing_key(&self) -> Result<MissingKey> {
        let defaults = std::env::var(DEFAULT_OPTIONS).unwrap_or_default();
        let options: Vec<_> = match &self.options {
            Some(options) => {
                options.iter().map(|option| option.as_deref().unwrap_or_default()).collect()
            }
            None => defaults.split(',').filter(|_| !defaults.is_empty()).collect(),
        };
        options.into_iter().enumerate().try_fold(MissingKey::Invalid, |_, (index, option)| {
            match option {
                "missingkey=default" | "missingkey=invalid" => Ok(MissingKey::Invalid),
                "missingkey=zero" => Ok(MissingKey::Zero),
                "missingkey=error" => Ok(MissingKey::Error),
                _ => {
                    let message = format!(
                        "unknown option {option:?}; use missingkey=default, =zero or =error"
                    );
                    Err(match self.options {
                        Some(_) => Error::new(message).at(&format!("/options/{index}")),
                        None => Error::new(format!("{DEFAULT_OPTIONS}: {message}")),
                    })
                }
            }
        })
    }
}

#[test]
fn the_crd_is_current() {
    let api_version = "gotemplating.fn.crossplane.io/v1beta1";
    bulkhead_crd::check::<Input>(
        api_version,
        "GoTemplate",
        "Composes resources with Go templates.",
    );
}
