//! Keeps values and passwords out of errors.

/// Takes the value out of serde's `invalid type: string "a", expected u16` and `invalid value: ...`.
///
/// serde words these before a caller can step in, so only the text is left to work on.
pub fn without_value(message: &str) -> String {
    let is_mismatch =
        message.starts_with("invalid type: ") || message.starts_with("invalid value: ");
    // From the end, since the value may hold these words too.
    match message.rsplit_once(", expected ") {
        Some((found, expected)) if is_mismatch => {
            let type_only = found.split(['"', '`']).next().unwrap_or_default().trim_end();
            format!("{type_only}, expected {expected}")
        }
        _ => message.to_owned(),
    }
}

/// Whether a source has the form `USER:PASSWORD@HOST`, so that no error or log may quote it.
pub fn has_login(source: &str) -> bool {
    let without_digest = source.rsplit_once("@sha256:").map_or(source, |(name, _)| name);
    without_digest.rsplit_once('@').is_some_and(|(login, _)| login.contains(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_is_no_login() {
        for source in ["u:p@host/a", "ssh://token@host", "u:p@host/a@sha256:00"] {
            assert!(has_login(source), "{source}");
        }
        for source in ["host:5000/a:1@sha256:00", "guest@1.wasm", "./a"] {
            assert!(!has_login(source), "{source}");
        }
    }
}
