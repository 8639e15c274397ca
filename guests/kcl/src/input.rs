//! function-kcl's input. Where Go has a zero value, null stands for it.

use std::collections::BTreeMap;

use bulkhead_sdk::{Error, FetchOptions, Login, ObjectMeta, Result, decode_input};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::program::{Version, version};

/// The source of an input that has none.
const DEFAULT_SOURCE: &str = "FUNCTION_KCL_DEFAULT_SOURCE";

/// How the sources that function-kcl downloads begin.
const REMOTE: [&str; 7] =
    ["oci://", "http://", "https://", "git::", "github.com", "gitlab.com/", "bitbucket.org/"];

/// The annotation that accepts plain HTTP, and the values that turn it on.
pub const ALLOW_INSECURE: &str = "krm.kcl.dev/allow-insecure-source";
const YES: [&str; 5] = ["true", "yes", "ok", "on", "1"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Input {
    #[serde(rename = "apiVersion")]
    _api_version: Option<String>,
    pub kind: Option<String>,
    metadata: Option<ObjectMeta>,
    spec: Option<Box<RawValue>>,
}

impl Input {
    /// Its `spec`, whose fields depend on the kind.
    pub fn spec<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        decode_input(self.spec.as_deref().map_or("{}", RawValue::get)).map_err(|e| e.at("/spec"))
    }

    /// The version of KCL that it or the operator names, or else `default`.
    pub fn version(&self, default: Version) -> Result<Version> {
        Version::choose(self.annotation(version::ANNOTATION), default)
    }

    fn annotation(&self, name: &str) -> Option<&str> {
        self.metadata.as_ref()?.annotation(name)
    }

    /// How its sources are to be fetched.
    pub fn fetch_options(&self, spec: &Spec) -> Result<FetchOptions> {
        let said = self.annotation(ALLOW_INSECURE);
        let Credentials { url, username, password, provider } = spec.credentials.clone();
        if !provider.is_empty() {
            let message = "Bulkhead does not log in with a cloud provider's identity; remove this \
                field, and give the step a credential named kcl-registry with a username and \
                password, or give the server a Docker config";
            return Err(Error::new(message).at("/spec/credentials/provider"));
        }
        Ok(FetchOptions {
            main: false,
            allow_insecure: said
                .is_some_and(|answer| YES.iter().any(|yes| answer.eq_ignore_ascii_case(yes))),
            login: Some(Login { url, username, password }),
        })
    }
}

/// It is written as `option("resource_list")` shows it.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Spec {
    #[serde(deserialize_with = "or_zero")]
    pub source: String,
    #[serde(deserialize_with = "or_zero")]
    pub config: Config,
    #[serde(deserialize_with = "or_zero")]
    credentials: Credentials,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    pub dependencies: String,
    #[serde(deserialize_with = "or_zero")]
    pub params: BTreeMap<String, Box<RawValue>>,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<Resource>,
    #[serde(deserialize_with = "or_zero")]
    pub target: String,
    #[serde(deserialize_with = "or_zero", skip_serializing)]
    ttl: String,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct Config {
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    pub arguments: Vec<String>,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    pub settings: Vec<String>,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    pub overrides: Vec<String>,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    pub path_selectors: Vec<String>,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    pub vendor: bool,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    pub sort_keys: bool,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    pub show_hidden: bool,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    pub disable_none: bool,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    debug: bool,
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    pub strict_range_check: bool,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
struct Credentials {
    #[serde(deserialize_with = "or_zero", skip_serializing_if = "is_zero")]
    url: String,
    #[serde(deserialize_with = "or_zero")]
    username: String,
    #[serde(deserialize_with = "or_zero")]
    password: String,
    /// Known only to be refused with a way out.
    #[serde(deserialize_with = "or_zero", skip_serializing)]
    provider: String,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Resource {
    #[serde(deserialize_with = "or_zero")]
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Box<RawValue>>,
}

/// What `source` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceKind {
    Inline,
    Local,
    Remote,
}

impl Spec {
    /// Fills in the operator's source if there is none, and tells whether it did.
    pub fn default_source(&mut self) -> bool {
        let is_missing = self.source.is_empty();
        if is_missing {
            self.source = std::env::var(DEFAULT_SOURCE).unwrap_or_default();
        }
        is_missing
    }

    /// The TTL in nanoseconds, if one is set.
    pub fn ttl(&self) -> Result<Option<i64>> {
        bulkhead_input::ttl(Some(&self.ttl), "/spec/ttl")
    }

    pub fn source_kind(&self) -> SourceKind {
        match &self.source {
            source if source.starts_with(['/', '.']) => SourceKind::Local,
            source if REMOTE.iter().any(|start| source.starts_with(start)) => SourceKind::Remote,
            _ => SourceKind::Inline,
        }
    }
}

/// Reads null as the type's default.
pub fn or_zero<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[test]
fn the_crd_is_current() {
    use bulkhead_crd::{WithSpec, check};
    for kind in ["KCLInput", "KCLRun"] {
        check::<WithSpec<Spec>>("krm.kcl.dev/v1alpha1", kind, "Composes resources with KCL.");
    }
}
