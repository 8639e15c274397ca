//! Where a guest's code is.

use std::sync::Arc;

use bulkhead_fetch::registry::cosign::Keys;
use bulkhead_fetch::registry::{Credentials, Reference};
use bulkhead_sandbox::DefaultLimits;

use super::builtins::{Builtin, Builtins, SourceLogins};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    Builtin(&'static Builtin),
    /// A path under the guest directory.
    File(String),
    Oci(Arc<Artifact>),
}

/// A guest in a registry, and who pulls it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Artifact {
    /// As it was written.
    pub name: String,
    pub reference: Reference,
    pub credentials: Credentials,
    /// The keys of which the tenant's rule needs a signature, besides the operator's.
    pub signers: Option<Keys>,
}

impl Location {
    /// Whether the names of its requirements tell their selectors, so that it takes no old answer for new.
    pub(crate) fn names_its_selectors(&self) -> bool {
        matches!(self, Self::Builtin(builtin) if builtin.names_its_selectors)
    }

    /// A reference with `oci://`, a built-in guest's name, or else a path.
    pub fn parse(source: &str, builtins: &'static Builtins) -> Result<Self, String> {
        if source.starts_with("oci://") {
            let reference = source.parse().map_err(|error| format!("{error}"))?;
            return Ok(Self::Oci(Arc::new(Artifact {
                name: source.to_owned(),
                reference,
                credentials: Credentials::Operator,
                signers: None,
            })));
        }
        if source.contains("://") {
            return Err(
                "guests are pulled from registries only; write oci://HOST/REPOSITORY:TAG".into()
            );
        }
        // A path is quoted in errors and logs.
        if bulkhead_strict::has_login(source) {
            return Err("a source takes no password; write oci://HOST/REPOSITORY:TAG, and give \
                the step a credential that `pullCredentials` names"
                .into());
        }
        let builtin = builtins.for_steps().find(|builtin| builtin.name == source);
        Ok(builtin.map_or_else(|| Self::File(source.to_owned()), Self::Builtin))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Builtin(builtin) => &builtin.name,
            Self::File(path) => path,
            Self::Oci(artifact) => &artifact.name,
        }
    }

    /// Set for a guest that may fetch sources.
    pub fn source_logins(&self) -> Option<&'static SourceLogins> {
        match self {
            Self::Builtin(builtin) => builtin.fetches.as_ref(),
            Self::File(_) | Self::Oci(_) => None,
        }
    }

    pub fn default_limits(&self) -> DefaultLimits {
        match self {
            Self::Builtin(builtin) => builtin.limits,
            Self::File(_) | Self::Oci(_) => DefaultLimits::STANDARD,
        }
    }
}
