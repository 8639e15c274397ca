//! The HTTP server for Prometheus and the kubelet.
//!
//! Anyone in the cluster may reach it, so what its clients can hold is bounded: a few connections,
//! each for one request, and one page that all scrapes of a moment share.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use http::header::{CONTENT_TYPE, HeaderValue};
use http::{Response, StatusCode};
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Mutex;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::{Metrics, Page};

/// Past this, a new connection closes the oldest, so idle ones cannot keep the kubelet out.
const MAX_CONNECTIONS: usize = 32;
/// Three times Prometheus's default timeout.
const CONNECTION_LIMIT: Duration = Duration::from_secs(30);
/// Room for a request with a bearer token.
const MAX_REQUEST_BYTES: usize = 16 << 10;
/// A page serves again for this many times as long as it took to write, so that however often it is
/// asked for, writing takes a tenth of a core at most.
const REUSE_FACTOR: u32 = 9;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const PLAIN_TEXT: &str = "text/plain; charset=utf-8";

type Figures = dyn Fn(&mut Page<'_>) -> fmt::Result + Send + Sync;

/// Answers `/metrics`, `/livez` and `/readyz`.
pub struct Endpoint {
    is_ready: AtomicBool,
    metrics: &'static Metrics,
    figures: Box<Figures>,
    /// The last page, and until when it serves.
    page: Arc<Mutex<Option<(Bytes, Instant)>>>,
}

impl Endpoint {
    /// It is not ready yet. `figures` adds what is counted elsewhere to each page, on a thread apart.
    pub fn new(
        metrics: &'static Metrics,
        figures: impl Fn(&mut Page<'_>) -> fmt::Result + Send + Sync + 'static,
    ) -> Arc<Self> {
        let figures = Box::new(figures);
        Arc::new(Self { is_ready: false.into(), metrics, figures, page: Arc::default() })
    }

    /// Sets what `/readyz` says.
    pub fn set_ready(&self, is_ready: bool) {
        self.is_ready.store(is_ready, Ordering::Relaxed);
    }

    /// Serves the connections that `accept` gives. Run it on the thread that serves calls: `/livez`
    /// then shows that this thread is not stuck.
    pub async fn serve<S>(self: Arc<Self>, mut accept: impl AsyncFnMut() -> S) -> Infallible
    where
        S: AsyncRead + AsyncWrite + Send + Unpin + 'static,
    {
        let mut open = VecDeque::<JoinHandle<()>>::new();
        loop {
            let stream = accept().await;
            open.retain(|connection| !connection.is_finished());
            if open.len() == MAX_CONNECTIONS
                && let Some(oldest) = open.pop_front()
            {
                oldest.abort();
            }
            let endpoint = self.clone();
            let answer = service_fn(move |request: http::Request<_>| {
                let endpoint = endpoint.clone();
                let uri = request.uri().clone();
                async move { Ok::<_, Infallible>(endpoint.answer(uri.path()).await) }
            });
            let connection = http1::Builder::new()
                .keep_alive(false)
                .max_buf_size(MAX_REQUEST_BYTES)
                .serve_connection(TokioIo::new(stream), answer);
            open.push_back(tokio::spawn(async {
                _ = tokio::time::timeout(CONNECTION_LIMIT, connection).await;
            }));
        }
    }

    async fn answer(self: Arc<Self>, path: &str) -> Response<Full<Bytes>> {
        let plain = |status, text: &'static str| respond(status, PLAIN_TEXT, text.into());
        match path {
            "/livez" => plain(StatusCode::OK, "ok\n"),
            "/readyz" if self.is_ready.load(Ordering::Relaxed) => plain(StatusCode::OK, "ok\n"),
            "/readyz" => plain(StatusCode::SERVICE_UNAVAILABLE, "loading guests, or draining\n"),
            "/metrics" => match self.page().await {
                Some(page) => respond(StatusCode::OK, OPEN_METRICS, page),
                None => plain(StatusCode::INTERNAL_SERVER_ERROR, "cannot write the metrics\n"),
            },
            _ => plain(StatusCode::NOT_FOUND, "ask for /metrics, /livez or /readyz\n"),
        }
    }

    async fn page(self: Arc<Self>) -> Option<Bytes> {
        // The writer has the lock, so that a client who hangs up cannot start a second one.
        let mut kept = self.page.clone().lock_owned().await;
        if let Some((page, until)) = &*kept
            && Instant::now() < *until
        {
            return Some(page.clone());
        }
        let write = move || {
            let started = Instant::now();
            let page = self.metrics.render(move |page| {
                let is_ready = u32::from(self.is_ready.load(Ordering::Relaxed));
                page.gauge("bulkhead_ready", "1 while /readyz says so.", is_ready)?;
                (self.figures)(page)
            });
            let page = Bytes::from(page.ok()?);
            *kept = Some((page.clone(), Instant::now() + started.elapsed() * REUSE_FACTOR));
            Some(page)
        };
        spawn_blocking(write).await.ok()?
    }
}

fn respond(status: StatusCode, kind: &'static str, body: Bytes) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
