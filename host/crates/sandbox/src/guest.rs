//! A component that is ready to run.

use std::collections::BTreeMap;
use std::sync::Arc;

use bulkhead_schema::Schema;
use wasmtime::component::{Component, ComponentExportIndex, InstancePre};

use crate::Context;

/// The variables that a guest sees.
pub type Environment = Arc<[(String, String)]>;

/// A component inside the binary.
#[derive(Clone, Copy)]
pub struct Embedded {
    /// The component.
    pub wasm: &'static [u8],
    /// Its BLAKE3 hash.
    pub digest: [u8; blake3::OUT_LEN],
}

/// A compiled and linked component.
pub struct Guest {
    pub(crate) pre: InstancePre<Context>,
    /// A hash of the code and of its environment: of all that `prepare` sees but input and sources.
    pub(crate) identity: blake3::Hash,
    pub(crate) environment: Environment,
    pub(crate) prepare: Option<ComponentExportIndex>,
    /// Whether it is inside the binary, and so may start on the thread that serves the network.
    pub(crate) is_builtin: bool,
    /// The memory that a built-in guest starts with. Most is a stack that it is trusted to leave untouched.
    pub(crate) initial_memory: u64,
    /// Its export for a step of a Composition.
    pub run: Option<ComponentExportIndex>,
    /// What the guest says that its input must fit.
    pub input_schema: Option<Schema>,
}

impl Guest {
    /// The same code with more environment variables, for calls that need no `prepare`.
    pub fn with_variables(&self, more: impl Iterator<Item = (String, String)>) -> Self {
        let variables: BTreeMap<_, _> = self.environment.iter().cloned().chain(more).collect();
        Self {
            pre: self.pre.clone(),
            environment: variables.into_iter().collect(),
            prepare: None,
            input_schema: None,
            ..*self
        }
    }

    /// A function of an exported interface, whose version may be any that is compatible.
    pub fn export(&self, interface: &str, function: &str) -> Option<ComponentExportIndex> {
        find_export(self.pre.component(), interface, function)
    }
}

pub fn find_export(
    component: &Component,
    interface: &str,
    function: &str,
) -> Option<ComponentExportIndex> {
    let interface = component.get_export_index(None, interface)?;
    component.get_export_index(Some(&interface), function)
}
