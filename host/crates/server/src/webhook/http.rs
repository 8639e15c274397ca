//! The webhook's paths, and the bounds on a request's size and time.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bulkhead_compose::validate::Checker;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, timeout_at};

use super::Webhook;
use super::review::Review;

/// The API server takes objects of up to 3 MiB, and a review holds the old one and the new.
const MAX_BODY_BYTES: usize = 7 << 20;
const MAX_HEADER_BYTES: usize = 32 << 10;

/// Longer than Go's 90 seconds, so that the API server never reuses a connection as it closes.
const IDLE_LIMIT: Duration = Duration::from_secs(120);

/// Kubernetes' default for a webhook's timeout, and its greatest.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TIMEOUT: Duration = Duration::from_secs(30);
/// The API server rounds the time that it has left up to whole seconds.
const TIMEOUT_MARGIN: Duration = Duration::from_millis(1500);

type HttpError = (StatusCode, String);

impl<C: Checker> Webhook<C> {
    /// Answers a connection's requests, in a task of its own.
    pub fn serve(
        self: &Arc<Self>,
        connection: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) {
        let webhook = self.clone();
        let mut is_draining = self.is_draining.subscribe();
        let service = service_fn(move |request| {
            let webhook = webhook.clone();
            async move { Ok::<_, Infallible>(webhook.respond(request).await) }
        });
        tokio::spawn(async move {
            let mut builder = http1::Builder::new();
            builder.timer(TokioTimer::new()).header_read_timeout(IDLE_LIMIT);
            builder.max_buf_size(MAX_HEADER_BYTES);
            let mut served =
                std::pin::pin!(builder.serve_connection(TokioIo::new(connection), service));
            // A broken connection is the API server's to report.
            tokio::select! {
                _ = served.as_mut() => return,
                _ = is_draining.wait_for(|is_draining| *is_draining) => served.as_mut().graceful_shutdown(),
            }
            _ = served.await;
        });
    }

    async fn respond(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let plain = |(status, text): HttpError| (status, "text/plain; charset=utf-8", text + "\n");
        let (status, content_type, body) = match (request.method(), request.uri().path()) {
            (&Method::POST, "/validate") => match self.validate(request).await {
                Ok(json) => (StatusCode::OK, "application/json", json),
                Err(rejection) => plain(rejection),
            },
            (_, "/validate") => plain((StatusCode::METHOD_NOT_ALLOWED, "use POST".into())),
            (_, "/livez" | "/readyz") => plain((StatusCode::OK, "ok".into())),
            _ => plain((StatusCode::NOT_FOUND, "post an AdmissionReview to /validate".into())),
        };
        let mut response = Response::new(body.into());
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        response
    }

    async fn validate(&self, request: Request<Incoming>) -> Result<String, HttpError> {
        let deadline = Instant::now() + time_to_answer(request.uri().query());
        let size = request.body().size_hint();
        if size.lower() > MAX_BODY_BYTES as u64 {
            return Err(too_large());
        }
        let size = size.exact().map_or(MAX_BODY_BYTES, |size| size as usize);
        let permit = self.reviews.acquire(size, deadline).await;
        let permit =
            permit.ok_or((StatusCode::SERVICE_UNAVAILABLE, "too many reviews at once".into()))?;
        let body = timeout_at(deadline, read(request.into_body(), size)).await;
        let body = body.map_err(|_| cut_short())??;
        let review = Review::read(&body).map_err(|cause| (StatusCode::BAD_REQUEST, cause))?;
        let admission = self.open(review, deadline).await;
        drop((body, permit));
        Ok(self.answer(admission, deadline).await.to_string())
    }
}

/// Into one buffer that never grows: collecting the frames would hold a body twice.
async fn read(mut body: Incoming, most: usize) -> Result<Vec<u8>, HttpError> {
    let mut bytes = Vec::with_capacity(most);
    while let Some(frame) = body.frame().await {
        let data = frame.map_err(|_| cut_short())?.into_data().unwrap_or_default();
        if bytes.len() + data.len() > most {
            return Err(too_large());
        }
        bytes.extend_from_slice(&data);
    }
    Ok(bytes)
}

fn too_large() -> HttpError {
    let text = format!("a review may take {} MiB at most", MAX_BODY_BYTES >> 20);
    (StatusCode::PAYLOAD_TOO_LARGE, text)
}

fn cut_short() -> HttpError {
    (StatusCode::REQUEST_TIMEOUT, "the review did not arrive whole".into())
}

/// How long an answer may take, given the query's `timeout`.
fn time_to_answer(query: Option<&str>) -> Duration {
    let given = query.unwrap_or_default().split('&').find_map(|pair| pair.strip_prefix("timeout="));
    let timeout = given.and_then(|text| humantime::parse_duration(text).ok());
    let timeout = timeout.unwrap_or(DEFAULT_TIMEOUT).min(MAX_TIMEOUT);
    timeout.saturating_sub(TIMEOUT_MARGIN).max(timeout / 2)
}

#[test]
fn an_answer_leaves_time_to_reach_the_api_server() {
    let queries =
        [None, Some("a=b&timeout=5s"), Some("timeout=1s"), Some("timeout=1m0s"), Some("timeout=x")];
    assert_eq!(
        queries.map(|query| time_to_answer(query).as_millis()),
        [8500, 3500, 500, 28500, 8500]
    );
}
