//! Why a run ends, and the limits on values.

use crate::value::Value;

/// How deep lists and dicts may be nested, since all that walks them recurses.
pub const MAX_DEPTH: u32 = 1000;

/// The most bytes that a string or a list can take in 32-bit WebAssembly, whatever the memory limit.
pub const MAX_BYTES: usize = i32::MAX as usize;

/// A value, or why there is none.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure. It is one word, so that a `Result` of it stays small.
#[derive(Debug)]
pub struct Error(pub Box<Failure>);

/// What an [`Error`] holds. The evaluator adds the places as the error passes through it.
#[derive(Debug, Default)]
pub struct Failure {
    /// The cause and the way out.
    pub message: String,
    /// What `runtime.catch` gives in place of `message`, such as an assertion's own text.
    pub said: Option<String>,
    /// Where in the compiled code it happened.
    pub place: Option<u32>,
    /// Related places, and the calls that led there, innermost first.
    pub notes: Vec<(String, u32)>,
    /// Whether a limit was hit, which a program cannot catch.
    pub is_limit: bool,
}

impl Error {
    /// A failure that has no place yet.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Failure { message: message.into(), ..Failure::default() }))
    }

    /// The same, for a limit.
    #[cold]
    pub fn limit(message: impl Into<String>) -> Self {
        Self(Box::new(Failure { message: message.into(), is_limit: true, ..Failure::default() }))
    }

    /// Gives it a place, unless it has one.
    #[cold]
    pub fn at(mut self, place: u32) -> Self {
        self.0.place.get_or_insert(place);
        self
    }
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! fail {
    ($($format:tt)*) => {
        return Err($crate::value::Error::new(format!($($format)*)))
    };
}

/// How far into a value a walk has gone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Depth(u32);

impl Depth {
    /// One level further in.
    #[inline]
    pub fn deeper(self) -> Result<Self> {
        if self.0 < MAX_DEPTH { Ok(Self(self.0 + 1)) } else { Err(too_deep()) }
    }
}

/// The length of a string that is about to be made, if it is within [`MAX_BYTES`].
#[inline]
pub(crate) fn checked_length(length: u128) -> Result<usize> {
    if length <= MAX_BYTES as u128 { Ok(length as usize) } else { Err(too_long()) }
}

/// The same for the items of a list.
#[inline]
pub(crate) fn checked_count(count: u128) -> Result<usize> {
    const MAX_COUNT: usize = MAX_BYTES / size_of::<Value>();
    if count <= MAX_COUNT as u128 { Ok(count as usize) } else { Err(too_long()) }
}

#[cold]
fn too_deep() -> Error {
    Error::limit(format!("a value is nested more than {MAX_DEPTH} deep"))
}

#[cold]
fn too_long() -> Error {
    Error::limit("the result is too large: the limit is 2 GiB for one string or list")
}
