//! Whose work is under way.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::task::JoinError;

use crate::CallHandle;
use crate::holder::Kind;
use crate::memory::{Account, Memory};

/// About what a guest spends in a nanosecond, which prices work that has no fuel of its own.
const FUEL_PER_NANOSECOND: u64 = 2;

tokio::task_local! {
    pub(crate) static SCOPE: Scope;
}

pub(crate) struct Scope {
    pub tenant: Tenant,
    pub call: Option<CallHandle>,
    /// Of the call or the job.
    pub account: Option<Arc<Account>>,
}

/// A namespace, or the cluster. Clones share one record.
#[derive(Clone)]
pub struct Tenant(Arc<Record>);

struct Record {
    name: Arc<str>,
    /// Fuel for work outside any turn, which the scheduler has yet to book.
    owed: AtomicU64,
    memory: Option<Arc<Memory>>,
}

impl Tenant {
    /// The name of the cluster's own tenant, which no namespace can have.
    pub const CLUSTER: &str = "_cluster";

    /// A tenant that no scheduler knows, for a command that serves one caller.
    pub fn new(name: &str) -> Self {
        Self::within(None, name)
    }

    pub(crate) fn within(memory: Option<Arc<Memory>>, name: &str) -> Self {
        Self(Arc::new(Record { name: name.into(), owed: AtomicU64::new(0), memory }))
    }

    /// The tenant in whose scope this task runs. Outside of any, the cluster's.
    pub fn current() -> Self {
        SCOPE.try_with(|scope| scope.tenant.clone()).unwrap_or_else(|_| Self::new(Self::CLUSTER))
    }

    /// The namespace, or [`Tenant::CLUSTER`].
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Runs `work` with this as the current tenant. A spawned task needs a scope of its own.
    pub fn scope<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        SCOPE.scope(Scope { tenant: self, call: None, account: None }, work)
    }

    /// Counts work against the tenant's share, as if its guests had spent this fuel.
    pub fn charge(&self, fuel: u64) {
        self.0.owed.fetch_add(fuel, Relaxed);
    }

    /// The same for work that kept a core busy for this long.
    pub fn charge_time(&self, time: Duration) {
        self.charge((time.as_nanos() as u64).saturating_mul(FUEL_PER_NANOSECOND));
    }

    /// With no scheduler there is no budget, and no account.
    pub(crate) fn open_account(&self, kind: Kind) -> Option<Arc<Account>> {
        Some(self.memory()?.open(self, kind))
    }

    pub(crate) fn memory(&self) -> Option<&Arc<Memory>> {
        self.0.memory.as_ref()
    }

    pub(crate) fn key(&self) -> &Arc<str> {
        &self.0.name
    }

    pub(crate) fn take_owed(&self) -> u64 {
        self.0.owed.swap(0, Relaxed)
    }

    /// Whether no work holds the record, and none has left a charge on it.
    pub(crate) fn is_settled(&self) -> bool {
        Arc::strong_count(&self.0) == 1 && self.0.owed.load(Relaxed) == 0
    }
}

/// Runs work that keeps a thread busy, in the current tenant's scope and at its cost.
pub async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    let tenant = Tenant::current();
    let scope = Scope { tenant: tenant.clone(), call: None, account: Account::current() };
    let charged = move || {
        let started = Instant::now();
        let output = SCOPE.sync_scope(scope, work);
        tenant.charge_time(started.elapsed());
        output
    };
    tokio::task::spawn_blocking(charged).await
}

impl std::fmt::Debug for Tenant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Tenant").field(&self.name()).finish()
    }
}
