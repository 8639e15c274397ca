//! Reads an answer that is no success, and tells the server's own refusal from that of a proxy or
//! an ingress in front of it. Only the first may end the use of what is cached.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::{AsHeaderName, EXPIRES, RETRY_AFTER, WWW_AUTHENTICATE};
use serde::Deserialize;

use crate::registry::http::{has_type, next_chunk};
use crate::registry::{Error, ErrorKind};

/// A longer body is not read.
const MAX_BODY_BYTES: usize = 64 << 10;
/// How much of what a registry says goes into a message.
const MAX_QUOTED_CHARS: usize = 200;
/// So that one mistaken header cannot keep a source away for days.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);
/// What routers say, as plain text, when they have no server for a request.
const ROUTER_TEXTS: [&str; 8] = [
    "404 page not found",
    "default backend - 404",
    "response 404 (backend NotFound)",
    "404 Not Found",
    "Not Found",
    "403 Forbidden",
    "Forbidden",
    "RBAC: access denied",
];
/// `git http-backend` refuses with no body, but with this date.
const GIT_EXPIRES: &str = "Fri, 01 Jan 1980 00:00:00 GMT";

/// The error body of the distribution specification.
#[derive(Deserialize)]
struct RegistryErrors {
    errors: Vec<RegistryError>,
}

#[derive(Deserialize)]
struct RegistryError {
    code: Option<String>,
    message: Option<String>,
}

struct Refusal {
    response: Response,
    body: String,
}

impl Error {
    /// What a git or web server means by an answer that is no success. It quotes nothing.
    pub async fn from_response(response: Response) -> Self {
        let refusal = Refusal::read(response).await;
        let text = refusal.body.trim();
        let is_forge = has_type(&refusal.response, "text/plain")
            && !text.is_empty()
            && !ROUTER_TEXTS.iter().any(|stock| text.starts_with(stock));
        let is_git = refusal.header(EXPIRES) == Some(GIT_EXPIRES);
        let is_object_store = text.contains("<Error>") && text.contains("<Code>");
        refusal.error(is_forge || is_git || is_object_store, "")
    }

    /// The same for a registry. Its words are quoted, unless they repeat one of `secrets`.
    pub(crate) async fn from_registry(response: Response, secrets: &[String]) -> Self {
        let refusal = Refusal::read(response).await;
        let Some(RegistryError { code, message }) = refusal.registry_error() else {
            return refusal.error(false, "");
        };
        let said = message.unwrap_or_default();
        let is_secret = secrets.iter().any(|secret| !secret.is_empty() && said.contains(secret));
        let quote = if said.is_empty() || is_secret {
            String::new()
        } else {
            format!(" ({:.MAX_QUOTED_CHARS$})", said.replace(char::is_control, ""))
        };
        let error = refusal.error(true, &quote);
        if code.as_deref() == Some("TOOMANYREQUESTS") {
            return error.with_kind(ErrorKind::Unavailable);
        }
        error
    }

    /// The same for a token service. It quotes nothing.
    pub(crate) async fn from_token_service(response: Response) -> Self {
        let refusal = Refusal::read(response).await;
        // OAuth 2 refuses a grant with 400, and each service has its own JSON.
        let is_own = match refusal.status() {
            401 => true,
            400 | 403 => refusal.body.trim_start().starts_with('{'),
            _ => refusal.registry_error().is_some(),
        };
        let error = refusal.error(is_own, "");
        if error.is_transient() {
            error.context("the token service is unavailable")
        } else {
            Self::new(ErrorKind::Denied, "the token service refuses access")
        }
    }
}

impl Refusal {
    async fn read(mut response: Response) -> Self {
        let mut body = Vec::new();
        while let Ok(Some(chunk)) = next_chunk(&mut response).await {
            if body.len() + chunk.len() > MAX_BODY_BYTES {
                body.clear();
                break;
            }
            body.extend_from_slice(&chunk);
        }
        Self { response, body: String::from_utf8_lossy(&body).into() }
    }

    fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.response.headers().get(name)?.to_str().ok()
    }

    fn registry_error(&self) -> Option<RegistryError> {
        serde_json::from_str::<RegistryErrors>(&self.body).ok()?.errors.into_iter().next()
    }

    fn retry_after(&self) -> Option<Duration> {
        let value = self.header(RETRY_AFTER)?.trim();
        let wait = match value.parse() {
            Ok(seconds) => Duration::from_secs(seconds),
            Err(_) => {
                let date = httpdate::parse_http_date(value).ok()?;
                date.duration_since(SystemTime::now()).unwrap_or_default()
            }
        };
        Some(wait.min(MAX_RETRY_AFTER))
    }

    /// `is_own` says whether the body or the headers are those of the server that was asked.
    fn error(&self, is_own: bool, quote: &str) -> Error {
        let status = self.status();
        // GitHub's rate limit is a 403, not always with Retry-After.
        let is_throttled = self.response.headers().contains_key(RETRY_AFTER)
            || status == 403 && self.header("x-ratelimit-remaining") == Some("0");
        let is_challenge = status == 401 && self.header(WWW_AUTHENTICATE).is_some();
        let kind = match status {
            408 | 429 | 500.. => ErrorKind::Unavailable,
            _ if is_throttled => ErrorKind::Unavailable,
            _ if !is_own && !is_challenge => ErrorKind::Unexpected,
            401 | 403 => ErrorKind::Denied,
            404 | 410 => ErrorKind::NotFound,
            _ => ErrorKind::Invalid,
        };
        let error = Error::new(kind, format!("the server answers HTTP {status}{quote}"));
        match self.retry_after() {
            Some(wait) => error.with_retry_after(wait),
            None => error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ErrorKind::{Denied, Invalid, NotFound, Unavailable, Unexpected};
    use super::*;

    const TEXT: (&str, &str) = ("content-type", "text/plain; charset=utf-8");
    const HTML: (&str, &str) = ("content-type", "text/html");
    const WAIT: (&str, &str) = ("retry-after", "30");
    const CHALLENGE: (&str, &str) = ("www-authenticate", "Basic realm=\"x\"");
    const ERRORS: &str = r#"{"errors":[{"code":"DENIED","message":"no, hunter2"}]}"#;

    fn answer(status: u16, (name, value): (&str, &str), body: &str) -> Response {
        let response = http::Response::builder().status(status).header(name, value);
        response.body(body.to_owned()).unwrap().into()
    }

    #[tokio::test]
    async fn only_a_forges_own_answer_is_a_denial() {
        for (status, header, body, kind) in [
            (404, TEXT, "Repository not found.", NotFound),
            (404, ("expires", GIT_EXPIRES), "", NotFound),
            (403, TEXT, "You are not allowed to download code.", Denied),
            (403, ("server", "store"), "<Error><Code>AccessDenied</Code></Error>", Denied),
            (401, CHALLENGE, "", Denied),
            (401, HTML, "<h1>Sign in</h1>", Unexpected),
            (404, HTML, "<h1>404 Not Found</h1>", Unexpected),
            (404, TEXT, "404 page not found\n", Unexpected),
            (404, TEXT, "default backend - 404", Unexpected),
            (404, TEXT, "", Unexpected),
            (403, WAIT, "", Unavailable),
            (403, ("x-ratelimit-remaining", "0"), "", Unavailable),
            (502, TEXT, "no upstream", Unavailable),
        ] {
            let error = Error::from_response(answer(status, header, body)).await;
            assert_eq!(error.kind(), kind, "{status} {header:?} {body}");
        }
    }

    #[tokio::test]
    async fn only_a_registrys_own_answer_is_a_denial() {
        for (status, header, body, kind) in [
            (404, TEXT, ERRORS, NotFound),
            (403, TEXT, ERRORS, Denied),
            (400, TEXT, ERRORS, Invalid),
            (401, CHALLENGE, "Not Authorized", Denied),
            (403, WAIT, ERRORS, Unavailable),
            (403, TEXT, r#"{"errors":[{"code":"TOOMANYREQUESTS"}]}"#, Unavailable),
            (404, TEXT, r#"{"message":"no route"}"#, Unexpected),
            (403, TEXT, "blocked by the firewall", Unexpected),
        ] {
            let error =
                Error::from_registry(answer(status, header, body), &["hunter2".into()]).await;
            assert_eq!(error.kind(), kind, "{status} {header:?} {body}");
            assert_eq!(error.to_string(), format!("the server answers HTTP {status}"));
        }
    }

    #[tokio::test]
    async fn only_a_token_services_own_answer_is_a_denial() {
        for (status, header, body, kind) in [
            (401, HTML, "", Denied),
            (400, TEXT, r#"{"error":"invalid_grant"}"#, Denied),
            (403, WAIT, ERRORS, Unavailable),
            (404, HTML, "<h1>404 Not Found</h1>", Unexpected),
        ] {
            let error = Error::from_token_service(answer(status, header, body)).await;
            assert_eq!(error.kind(), kind, "{status} {header:?} {body}");
        }
    }

    #[tokio::test]
    async fn retry_after_is_seconds_or_a_date_within_an_hour() {
        for (value, seconds) in [
            ("30", Some(30)),
            ("999999", Some(3600)),
            ("Sun, 06 Nov 1994 08:49:37 GMT", Some(0)),
            ("Fri, 31 Dec 9999 23:59:59 GMT", Some(3600)),
            ("soon", None),
        ] {
            let error = Error::from_response(answer(429, ("retry-after", value), "")).await;
            let error = error.context("a place").hint("a hint");
            assert_eq!(error.retry_after(), seconds.map(Duration::from_secs), "{value}");
        }
    }
}
