//! A validating admission webhook that refuses Compositions and Operations whose steps cannot run.
//!
//! `http` speaks to the API server over connections that the caller has accepted and secured, and
//! `review` answers one `AdmissionReview` with the checks of `bulkhead-validate`.
#![forbid(unsafe_code)]

mod http;
mod review;

use std::sync::Arc;

use bulkhead_validate::{Checker, Scope};
use tokio::sync::{Semaphore, watch};

/// Reviews whose bodies are held at once. The others wait their turn.
const MAX_REVIEWS: usize = 32;

/// Objects whose checks run at once, those that go on after their answer included.
const MAX_CHECKS: usize = 16;

/// The webhook.
pub struct Webhook<C> {
    checker: Arc<C>,
    scope: Scope,
    reviews: Semaphore,
    checks: Arc<Semaphore>,
    /// Each connection holds a receiver.
    is_draining: watch::Sender<bool>,
}

impl<C: Checker> Webhook<C> {
    /// It judges the steps that call these Functions, or one with `bulkhead` in its name.
    pub fn new(checker: Arc<C>, function_names: Vec<String>) -> Arc<Self> {
        Arc::new(Self {
            checker,
            scope: Scope::Functions(function_names),
            reviews: Semaphore::new(MAX_REVIEWS),
            checks: Arc::new(Semaphore::new(MAX_CHECKS)),
            is_draining: watch::Sender::new(false),
        })
    }

    /// Closes each connection once it has had its answer, and waits for that.
    pub async fn drain(&self) {
        self.is_draining.send_replace(true);
        self.is_draining.closed().await;
    }
}
