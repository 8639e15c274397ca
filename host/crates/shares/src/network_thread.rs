//! Keeps work that may take long off the thread that serves the network.

use crate::yield_now;

tokio::task_local! {
    static ON_NETWORK_THREAD: ();
}

/// Marks a poll as one on the network's thread. If the work is then pending, the caller must move it
/// to another thread.
pub fn on_network_thread<T>(poll: impl FnOnce() -> T) -> T {
    ON_NETWORK_THREAD.sync_scope((), poll)
}

/// Returns on another thread than the network's. On any other, it returns at once.
pub async fn leave_network_thread() {
    // One yield may not do: a call that gets its next turn at once is polled again in place.
    while ON_NETWORK_THREAD.try_with(|()| ()).is_ok() {
        yield_now().await;
    }
}
