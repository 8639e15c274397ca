//! Hands each request to its service, for as long as its caller will wait.

use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::{Request, Response};
use tokio::sync::watch;
use tonic::Status;
use tonic::body::Body;
use tonic::service::Routes;
use tower::ServiceExt;

use crate::connection::Closer;
use crate::monitoring;
use crate::service::{self, Service};

/// gRPC over HTTP/2 allows no more.
const MAX_TIMEOUT_DIGITS: usize = 8;

pub struct Router {
    pub service: Service,
    /// Health and reflection. They refuse any other path.
    pub others: Routes,
    /// Each call holds a receiver, until its response is made.
    pub calls: watch::Sender<()>,
}

impl Router {
    /// hyper drops this future when the caller cancels, which stops the guest as the deadline does.
    pub async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
        connection: Arc<Closer>,
    ) -> Response<Body> {
        let _counted = self.calls.subscribe();
        let header = request.headers().get("grpc-timeout");
        let limit = header.and_then(|header| parse_timeout(header.to_str().ok()?));
        tokio::select! {
            biased;
            response = self.route(request, connection) => monitoring::count_error(response),
            () = tokio::time::sleep(limit.unwrap_or(Duration::MAX)) => {
                Status::deadline_exceeded("the call's deadline has passed").into_http()
            }
        }
    }

    async fn route(&self, request: Request<Incoming>, connection: Arc<Closer>) -> Response<Body> {
        if service::is_run_function(request.uri().path()) {
            return self.service.serve(request, connection).await.unwrap_or_else(Status::into_http);
        }
        let response = self.others.clone().oneshot(request).await;
        response.unwrap_or_else(|never| match never {})
    }
}

/// Digits and a unit, such as `1500m`.
fn parse_timeout(header: &str) -> Option<Duration> {
    let (digits, unit) = header.split_at_checked(header.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    let count: u32 = digits.parse().ok().filter(|_| digits.len() <= MAX_TIMEOUT_DIGITS)?;
    Some(unit * count)
}

#[test]
fn a_timeout_is_up_to_eight_digits_and_a_unit() {
    for (header, seconds) in [
        ("2H", 7200),
        ("2M", 120),
        ("2S", 2),
        ("2000m", 2),
        ("2000000u", 2),
        ("0n", 0),
        ("99999999H", 99_999_999 * 3600),
    ] {
        assert_eq!(parse_timeout(header), Some(Duration::from_secs(seconds)), "{header}");
    }
    assert_eq!(parse_timeout("5n"), Some(Duration::from_nanos(5)));
    for header in ["", "S", "5", "5s", "-5S", "1.5S", "100000000n"] {
        assert_eq!(parse_timeout(header), None, "{header}");
    }
}
