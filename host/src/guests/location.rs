//! Where a guest's code is.

use std::sync::Arc;

use bulkhead_fetch::registry::cosign::Keys;
use bulkhead_fetch::registry::{Credentials, Reference};

use super::builtin::BUILTINS;
use crate::sandbox::Budget;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    /// An index into [`BUILTINS`].
    Builtin(usize),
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
    /// A reference with `oci://`, a built-in guest's name, or else a path.
    pub fn parse(source: &str) -> Result<Self, String> {
        if source.starts_with("oci://") {
            let reference = source.parse().map_err(|error| format!("{error}"))?;
            let (name, credentials) = (source.to_owned(), Credentials::Operator);
            return Ok(Self::Oci(Arc::new(Artifact {
                name,
                reference,
                credentials,
                signers: None,
            })));
        }
        if source.contains("://") {
            return Err(
                "guests are pulled from registries only; write oci://HOST/REPOSITORY:TAG".into()
            );
        }
        let builtin = BUILTINS.iter().position(|builtin| builtin.name == source);
        Ok(builtin.map_or_else(|| Self::File(source.to_owned()), Self::Builtin))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Builtin(index) => BUILTINS[*index].name,
            Self::File(path) => path,
            Self::Oci(artifact) => &artifact.name,
        }
    }

    pub fn budget(&self) -> Budget {
        match self {
            Self::Builtin(index) => BUILTINS[*index].budget,
            Self::File(_) | Self::Oci(_) => Budget::STANDARD,
        }
    }
}
