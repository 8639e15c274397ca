//! Names with wildcards.

use serde::Deserialize;
use wildmatch::WildMatchPattern;

/// What stands for the tenant's name.
pub const TENANT: &str = "$tenant";

/// Only `*` is special: the other wildcard is a character that no pattern holds.
type Wildcards = WildMatchPattern<'*', '\0'>;

/// A text in which `*` matches any run of characters, and `$tenant` the tenant's name.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub enum Pattern {
    Fixed(Wildcards),
    ByTenant(String),
}

impl Pattern {
    /// With no check of its characters.
    pub fn literally(text: String) -> Self {
        match text.contains(TENANT) {
            true => Self::ByTenant(text),
            false => Self::Fixed(Wildcards::new(&text)),
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Fixed(pattern) => pattern.pattern(),
            Self::ByTenant(text) => text.clone(),
        }
    }

    pub fn matches(&self, text: &str, tenant: &str) -> bool {
        match self {
            Self::Fixed(pattern) => pattern.matches(text),
            // A claim's namespace is read from a field, which must not widen the pattern.
            Self::ByTenant(_) if tenant.contains(['*', '\0']) => false,
            Self::ByTenant(pattern) => {
                Wildcards::new(&pattern.replace(TENANT, tenant)).matches(text)
            }
        }
    }
}

/// Whether a list allows a text. One that is left out allows all.
pub fn allows(list: Option<&[Pattern]>, text: &str, tenant: &str) -> bool {
    list.is_none_or(|list| list.iter().any(|pattern| pattern.matches(text, tenant)))
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let rest = text.replace(TENANT, "");
        let is_odd = |c: &char| c.is_control() || c.is_whitespace() || "$?[]{}|^,".contains(*c);
        match rest.chars().find(is_odd) {
            Some(odd) => {
                Err(format!("a pattern cannot hold {odd:?}; its only wildcards are * and {TENANT}"))
            }
            None => Ok(Self::literally(text)),
        }
    }
}
