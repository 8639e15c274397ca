//! Lets callers who want the same thing at the same time share one piece of work.

use std::future::pending;
use std::hash::Hash;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use crate::memory::Account;
use crate::weak_map::WeakMap;

/// Does the work for a key once, however many callers ask while it is under way.
///
/// It is no cache: a caller who comes after the end starts the work again.
pub struct SingleFlight<K, T>(WeakMap<K, Flight<T>>);

/// The work for one key.
pub(crate) struct Flight<T>(watch::Sender<Stage<T>>);

enum Stage<T> {
    Unclaimed,
    Claimed,
    Ended(T),
}

/// The right to do a flight's work. If it is dropped before the end, another caller may claim it.
pub(crate) struct Claim<'a, T>(&'a Flight<T>);

impl<K, T> Default for SingleFlight<K, T> {
    fn default() -> Self {
        Self(WeakMap::default())
    }
}

impl<K: Hash + Eq, T: Clone> SingleFlight<K, T> {
    /// Runs `work` in the caller's task, unless another caller is running theirs for this key.
    ///
    /// If that caller is cancelled, one of those who wait takes over.
    pub async fn run(&self, key: K, work: impl Future<Output = T>) -> T {
        self.join(key).run(work, pending()).await.expect("it never gives up")
    }

    /// The same, but gives up once it has waited for another caller this long.
    pub async fn run_or_give_up(
        &self,
        key: K,
        patience: Duration,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        self.join(key).run(work, tokio::time::sleep(patience)).await
    }

    pub(crate) fn join(&self, key: K) -> Arc<Flight<T>> {
        let is_open = |flight: &Flight<T>| !matches!(*flight.0.borrow(), Stage::Ended(_));
        self.0.get_or_replace(key, is_open, || Flight(watch::Sender::new(Stage::Unclaimed)))
    }
}

impl<T: Clone> Flight<T> {
    async fn run(
        &self,
        work: impl Future<Output = T>,
        give_up: impl Future<Output = ()>,
    ) -> Option<T> {
        let mut give_up = pin!(give_up);
        loop {
            if let Some(claim) = self.claim() {
                let output = work.await;
                claim.end(output.clone());
                return Some(output);
            }
            // The caller who does the work may need the memory.
            if let Some(account) = Account::of_current_call() {
                account.trim();
            }
            let output = tokio::select! {
                biased;
                output = self.wait_until(|stage| !matches!(stage, Stage::Claimed)) => output,
                () = &mut give_up => return None,
            };
            if output.is_some() {
                return output;
            }
        }
    }

    pub fn is_unclaimed(&self) -> bool {
        matches!(*self.0.borrow(), Stage::Unclaimed)
    }

    /// Only the first to ask gets the claim.
    pub fn claim(&self) -> Option<Claim<'_, T>> {
        let is_first = self.0.send_if_modified(|stage| {
            let is_unclaimed = matches!(stage, Stage::Unclaimed);
            if is_unclaimed {
                *stage = Stage::Claimed;
            }
            is_unclaimed
        });
        is_first.then(|| Claim(self))
    }

    /// Waits until someone has claimed it.
    pub async fn claimed(&self) {
        self.wait_until(|stage| !matches!(stage, Stage::Unclaimed)).await;
    }

    /// Waits for the end.
    pub async fn output(&self) -> Option<T> {
        self.wait_until(|stage| matches!(stage, Stage::Ended(_))).await
    }

    /// Gives the output, if the flight has ended by then.
    async fn wait_until(&self, is_reached: impl FnMut(&Stage<T>) -> bool) -> Option<T> {
        let mut stages = self.0.subscribe();
        match &*stages.wait_for(is_reached).await.ok()? {
            Stage::Ended(output) => Some(output.clone()),
            Stage::Unclaimed | Stage::Claimed => None,
        }
    }
}

impl<T> Claim<'_, T> {
    pub fn end(self, output: T) {
        self.0.0.send_replace(Stage::Ended(output));
    }
}

impl<T> Drop for Claim<'_, T> {
    fn drop(&mut self) {
        self.0.0.send_if_modified(|stage| {
            let is_abandoned = matches!(stage, Stage::Claimed);
            if is_abandoned {
                *stage = Stage::Unclaimed;
            }
            is_abandoned
        });
    }
}
