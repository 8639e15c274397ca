//! Why a fetch failed, by what the caller can do about it.

use std::time::Duration;

/// A value, or this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message for the user that holds no secret.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    fault: Option<ConnectFault>,
    retry_after: Option<Duration>,
    is_no_memory: bool,
}

/// Why no secure connection came about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ConnectFault {
    /// Nothing listens on the port.
    PortClosed,
    /// What the server sent is not TLS.
    NotTls,
    /// The server's certificate cannot be trusted.
    Certificate,
    /// The server speaks TLS, but on other terms: it may want a certificate of ours.
    Handshake,
}

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The server is down, busy or cut off. It is worth another try, and what is cached may serve.
    Unavailable,
    /// The answer may not be the server's own, as an ingress's 404 or a maintenance page is not.
    /// Another try at once would get the same, but what is cached may serve.
    Unexpected,
    /// The server itself refuses these credentials.
    Denied,
    /// The server itself says that it has no such thing.
    NotFound,
    /// The request or the content is wrong.
    Invalid,
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), fault: None, retry_after: None, is_no_memory: false }
    }

    /// An error of kind [`ErrorKind::Invalid`].
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An error of kind [`ErrorKind::Unavailable`].
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// An error of kind [`ErrorKind::Unexpected`].
    pub fn unexpected(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unexpected, message)
    }

    /// What the caller can do about it.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the server itself has said that the caller may not have it, or that it is gone.
    pub fn is_denial(&self) -> bool {
        matches!(self.kind, ErrorKind::Denied | ErrorKind::NotFound)
    }

    /// Whether it says nothing of the content or of the caller's rights, and may pass by itself.
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, ErrorKind::Unavailable | ErrorKind::Unexpected)
    }

    /// Whether the memory budget had no room, which says nothing of the server.
    pub fn is_no_memory(&self) -> bool {
        self.is_no_memory
    }

    /// How long the server has asked to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// The same error, from a server that asks to be left alone for this long.
    #[must_use]
    pub fn with_retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// The same error, after the place where it happened.
    pub fn context(self, place: impl std::fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// The same error, before the way out.
    pub fn hint(self, hint: impl std::fmt::Display) -> Self {
        Self { message: format!("{}; {hint}", self.message), ..self }
    }

    pub(crate) fn connect_fault(&self) -> Option<ConnectFault> {
        self.fault
    }

    /// The same error, with the way out if the server's certificate is at fault.
    pub(crate) fn hint_at_private_ca(self) -> Self {
        if self.fault == Some(ConnectFault::Certificate) {
            return self.hint("if a private CA signed it, name that with --registry-ca");
        }
        self
    }

    /// A broken connection, by its first cause alone: the others name URLs, which may be signed.
    pub(crate) fn transport(error: &(dyn std::error::Error + 'static)) -> Self {
        let cause = std::iter::successors(Some(error), |error| error.source()).last();
        // The resolver's refusal of an address.
        if let Some(refusal) = cause.and_then(|cause| cause.downcast_ref::<Self>()) {
            return refusal.clone();
        }
        let cause = cause.unwrap_or(error);
        let text = cause.to_string();
        let without_url = text.split(" for url").next().unwrap_or_default();
        Self { fault: connect_fault(cause), ..Self::unavailable(without_url) }
    }
}

fn connect_fault(cause: &(dyn std::error::Error + 'static)) -> Option<ConnectFault> {
    if let Some(error) = cause.downcast_ref::<std::io::Error>() {
        if error.kind() == std::io::ErrorKind::ConnectionRefused {
            return Some(ConnectFault::PortClosed);
        }
        // `source` skips the error that an `io::Error` wraps, and there may be several layers.
        return connect_fault(error.get_ref()?);
    }
    Some(match cause.downcast_ref()? {
        rustls::Error::InvalidCertificate(_) | rustls::Error::NoCertificatesPresented => {
            ConnectFault::Certificate
        }
        rustls::Error::InvalidMessage(rustls::InvalidMessage::InvalidContentType) => {
            ConnectFault::NotTls
        }
        _ => ConnectFault::Handshake,
    })
}

impl From<bulkhead_shares::NoMemory> for Error {
    fn from(no_memory: bulkhead_shares::NoMemory) -> Self {
        Self { is_no_memory: true, ..Self::unavailable(no_memory.to_string()) }
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        Self::transport(&error)
    }
}
