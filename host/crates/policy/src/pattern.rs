//! Names with wildcards.

use serde::Deserialize;

/// What stands for the tenant's name.
pub const TENANT: &str = "$tenant";

/// A text in which only `*` is special. It matches `/` too.
#[derive(Debug)]
pub struct Wildcards {
    /// With one `*` for each run of them.
    text: String,
    glob: glob::Pattern,
}

impl Wildcards {
    fn new(text: &str) -> Self {
        let mut characters: Vec<char> = text.chars().collect();
        characters.dedup_by(|a, b| *a == '*' && *b == '*');
        let text = String::from_iter(characters);
        let literals: Vec<String> = text.split('*').map(glob::Pattern::escape).collect();
        let glob = glob::Pattern::new(&literals.join("*")).expect("all but lone stars is escaped");
        Self { text, glob }
    }

    fn matches(&self, text: &str) -> bool {
        self.glob.matches(text)
    }
}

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
        if text.contains(TENANT) {
            Self::ByTenant(text)
        } else {
            Self::Fixed(Wildcards::new(&text))
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Fixed(pattern) => pattern.text.clone(),
            Self::ByTenant(text) => text.clone(),
        }
    }

    pub fn matches(&self, text: &str, tenant: &str) -> bool {
        match self {
            Self::Fixed(pattern) => pattern.matches(text),
            // A claim's namespace is read from a field, which must not widen the pattern.
            Self::ByTenant(_) if tenant.contains('*') => false,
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

#[cfg(test)]
mod tests {
    use super::Pattern;

    fn matches(pattern: &str, text: &str, tenant: &str) -> bool {
        Pattern::literally(pattern.into()).matches(text, tenant)
    }

    #[test]
    fn a_star_matches_any_run_of_characters() {
        for (pattern, text) in [("*", ""), ("a*", "a/b/.c"), ("a**b", "ab"), ("*é*", "café\n")] {
            assert!(matches(pattern, text, ""), "{pattern}");
        }
        for (pattern, text) in [("", "a"), ("a*", "A"), ("*a", "ab"), ("a/**/b", "a/b")] {
            assert!(!matches(pattern, text, ""), "{pattern}");
        }
        assert_eq!(Pattern::literally("***".into()).text(), "*");
    }

    #[test]
    fn nothing_else_is_special_in_a_pattern_or_a_tenants_name() {
        for (special, other) in [("[::1]", "1"), ("?", "a"), ("[!a]", "b"), (r"\a", "a"), ("[", "")]
        {
            assert!(matches(special, special, "") && !matches(special, other, ""), "{special}");
            assert!(matches("$tenant", special, special), "{special}");
            assert!(!matches("$tenant", other, special), "{special}");
        }
    }
}
