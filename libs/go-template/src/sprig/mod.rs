//! The functions of sprig 3.3, quirks included, less `env` and `expandenv`.
//!
//! Each module holds one group, as sprig's documentation has them. Where sprig panics, a function
//! here fails with the cause.

mod crypto;
mod dates;
mod decimal;
mod dicts;
mod encoding;
mod lists;
mod math;
mod paths;
mod random;
mod regexps;
mod semver;
mod text;
mod time;
mod urls;
mod values;

use crate::Function;

pub use self::dicts::merge;
pub use self::encoding::decode_base64;
pub use self::random::below;
pub use self::time::{time_of, time_value};

/// Every group of functions.
pub const GROUPS: [&[Function]; 14] = [
    values::FUNCTIONS,
    text::FUNCTIONS,
    dicts::FUNCTIONS,
    lists::FUNCTIONS,
    math::FUNCTIONS,
    encoding::FUNCTIONS,
    regexps::FUNCTIONS,
    paths::FUNCTIONS,
    urls::FUNCTIONS,
    dates::FUNCTIONS,
    semver::FUNCTIONS,
    random::FUNCTIONS,
    crypto::FUNCTIONS,
    crypto::CERTIFICATES,
];
