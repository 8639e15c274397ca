//! A validating admission webhook that refuses Compositions and Operations whose steps cannot run.
//!
//! `serve` accepts connections, `http` speaks to the API server over them, and `review` answers one
//! `AdmissionReview` with the checks of `bulkhead validate`. `survey` weighs an object before it is
//! parsed, and a `limiter` bounds the memory of the bodies and of the parsed objects.

mod http;
mod limiter;
mod review;
mod serve;
mod survey;

use std::sync::Arc;

use bulkhead_compose::validate::{Checker, Scope};
use tokio::sync::watch;

use self::limiter::Limiter;
pub(crate) use self::serve::start;
pub use self::serve::{WebhookOptions, serve};

/// Reviews whose bodies are held at once. The others wait their turn.
const MAX_REVIEWS: usize = 32;
/// A real Composition takes up to 40 KiB, and an update has two.
const SMALL_BODY_BYTES: usize = 128 << 10;
/// For all larger bodies together.
const LARGE_BODIES_BYTES: usize = 8 << 20;

/// Objects whose checks run at once, those that go on after their answer included.
const MAX_CHECKS: usize = 16;
/// Of a parsed `spec`, with the copies of its inputs.
const SMALL_TREE_BYTES: usize = 512 << 10;
/// For all larger trees together.
const LARGE_TREES_BYTES: usize = 24 << 20;

/// The webhook.
pub struct Webhook<C> {
    checker: Arc<C>,
    scope: Scope,
    reviews: Limiter,
    checks: Limiter,
    /// Each connection holds a receiver.
    is_draining: watch::Sender<bool>,
}

impl<C: Checker> Webhook<C> {
    /// It judges the steps that call these Functions, or one with `bulkhead` in its name.
    pub fn new(checker: Arc<C>, function_names: Vec<String>) -> Arc<Self> {
        Arc::new(Self {
            checker,
            scope: Scope::Functions(function_names),
            reviews: Limiter::new(MAX_REVIEWS, SMALL_BODY_BYTES, LARGE_BODIES_BYTES),
            checks: Limiter::new(MAX_CHECKS, SMALL_TREE_BYTES, LARGE_TREES_BYTES),
            is_draining: watch::Sender::new(false),
        })
    }

    /// Closes each connection once it has had its answer, and waits for that.
    pub async fn drain(&self) {
        self.is_draining.send_replace(true);
        self.is_draining.closed().await;
    }
}
