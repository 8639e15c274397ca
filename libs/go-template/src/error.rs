//! Why a template cannot be parsed or run.

/// A result whose error ends the template.
pub type Result<T> = std::result::Result<T, Error>;

/// A cause and its place. It names types and never values, which may be secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    message: String,
    offset: Option<usize>,
    template: Option<String>,
}

impl Error {
    /// An error with no place yet.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), offset: None, template: None }))
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where in the source it arose, in bytes.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    /// The template that was running.
    pub fn template(&self) -> Option<&str> {
        self.0.template.as_deref()
    }

    /// The innermost place wins.
    #[cold]
    pub(crate) fn at(mut self, offset: u32) -> Self {
        self.0.offset.get_or_insert(offset as usize);
        self
    }

    #[cold]
    pub(crate) fn within(mut self, template: &[u8]) -> Self {
        self.0.template.get_or_insert_with(|| String::from_utf8_lossy(template).into());
        self
    }

    /// Blames a function, unless the cause lies in a template that it included.
    #[cold]
    pub(crate) fn calling(mut self, function: &str) -> Self {
        if self.0.offset.is_none() {
            self.0.message = format!("error calling {function}: {}", self.0.message);
        }
        self
    }
}

// Only errors that quote nothing of their input convert: a library's text may hold a value.

impl From<bulkhead_go::regexp::Error> for Error {
    fn from(error: bulkhead_go::regexp::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<bulkhead_go::json::NotFinite> for Error {
    fn from(error: bulkhead_go::json::NotFinite) -> Self {
        Self::new(error.to_string())
    }
}

impl From<std::num::TryFromIntError> for Error {
    fn from(_: std::num::TryFromIntError) -> Self {
        Self::new("a number is negative or too large")
    }
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! fail {
    ($($message:tt)+) => {
        return ::core::result::Result::Err($crate::Error::new(::std::format!($($message)+)))
    };
}
