//! The memory of a compiler, which is no call and cannot be stopped.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;

use crate::Tenant;
use crate::holder::Kind;
use crate::memory::Account;

/// How often a compiler that waits asks whether more memory is still to come.
const STALL_CHECK: Duration = Duration::from_secs(1);

/// Counts against the current tenant until it is dropped.
pub struct CompilerLease {
    bytes: u64,
    _account: Option<Arc<Account>>,
}

impl CompilerLease {
    /// Waits its turn among the calls. It gets less than `wanted` only if the rest is held by work
    /// that may be waiting for it.
    pub async fn new(wanted: u64) -> Self {
        let Some(account) = Tenant::current().open_account(Kind::Compiler) else {
            return Self { bytes: wanted, _account: None };
        };
        let mut granted = account.enqueue(wanted);
        loop {
            if let Ok(bytes) = timeout(STALL_CHECK, &mut granted).await {
                return Self { bytes: bytes.unwrap_or_default(), _account: Some(account) };
            }
            account.memory.ledger.lock().start_stalled_compiler(&account.holder);
        }
    }

    /// What the compiler must keep to.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}
