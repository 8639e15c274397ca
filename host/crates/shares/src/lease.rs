//! A part of the memory that a call or a job holds.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::Tenant;
use crate::holder::Kind;
use crate::ledger::Denial;
use crate::memory::Account;

/// An instance's lease grows by this much more than it must, so that a guest seldom takes the lock.
const INSTANCE_SLACK: u64 = 4 << 20;

/// A call needs more than the budget could ever give it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("one call can have at most {most} bytes")]
pub struct TooLarge {
    /// What it could have.
    pub most: u64,
}

/// Memory that counts against the current call until it is dropped, which may be after the call's end.
///
/// Where there is no room at present, a lease's future never ends: the call is dropped, and runs
/// again later. With no scheduler there is no budget, and always room.
#[derive(Default)]
pub struct Lease {
    account: Option<Arc<Account>>,
    bytes: u64,
    is_instance: bool,
}

impl Lease {
    /// For this many bytes.
    pub async fn new(bytes: u64) -> Result<Self, TooLarge> {
        let mut lease = Self { account: Account::of_current_call(), bytes: 0, is_instance: false };
        lease.cover(bytes).await?;
        Ok(lease)
    }

    /// For an instance that starts with this many bytes.
    pub async fn for_instance(bytes: u64) -> Result<Self, TooLarge> {
        let Some(account) = Account::of_current_call() else { return Ok(Self::default()) };
        let mut lease = Self::new(bytes.max(account.memory.sizes.instance)).await?;
        lease.is_instance = true;
        account.memory.instances.fetch_add(1, Relaxed);
        account.holder.has_instance.store(true, Relaxed);
        account.holder.has_worked.store(true, Relaxed);
        Ok(lease)
    }

    /// One of nothing, for whatever work is under way.
    pub(crate) fn empty() -> Self {
        let account = Account::current().or_else(|| Tenant::current().open_account(Kind::Fixed));
        Self { account, bytes: 0, is_instance: false }
    }

    /// Whether work that holds this many bytes can go on without [`Lease::cover`].
    pub fn covers(&self, bytes: u64) -> bool {
        let Some(account) = &self.account else { return true };
        bytes <= self.bytes && !account.holder.is_short()
    }

    /// Makes it this many bytes in all, if it is less.
    pub async fn cover(&mut self, bytes: u64) -> Result<(), TooLarge> {
        let slack = if self.is_instance { INSTANCE_SLACK } else { 0 };
        match self.try_cover(bytes, slack) {
            Ok(()) => Ok(()),
            Err(Denial::Short) => pending().await,
            Err(Denial::TooLarge { most }) => Err(TooLarge { most }),
        }
    }

    pub(crate) fn try_cover(&mut self, bytes: u64, slack: u64) -> Result<(), Denial> {
        let Some(account) = &self.account else { return Ok(()) };
        if account.holder.is_short() {
            return Err(Denial::Short);
        }
        if bytes > self.bytes {
            let mut ledger = account.memory.ledger.lock();
            self.bytes += ledger.grow(&account.holder, bytes - self.bytes, slack)?;
        }
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(account) = &self.account else { return };
        if self.is_instance {
            account.memory.instances.fetch_sub(1, Relaxed);
            account.holder.has_instance.store(false, Relaxed);
        }
        if self.bytes > 0 {
            account.memory.ledger.lock().release(&account.holder, self.bytes);
        }
    }
}
