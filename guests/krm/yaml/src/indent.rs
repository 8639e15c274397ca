//! How far a document indents its lists.

/// Where the dashes of a list stand.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SeqIndent {
    /// Under their key.
    #[default]
    Compact,
    /// Two columns further in.
    Wide,
}

impl SeqIndent {
    /// The style of the first list in a text that has one of the two.
    pub fn of(text: &str) -> Self {
        let depth = |line: &str| line.len() - line.trim_start_matches(' ').len();
        let mut above = "";
        for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
            let key = above.split('#').next().unwrap_or_default().trim_end();
            if line[depth(line)..].starts_with("- ")
                && key.strip_suffix(':').is_some_and(|name| !name.contains(':'))
            {
                match depth(line).checked_sub(depth(key)) {
                    Some(0) => return Self::Compact,
                    Some(2) => return Self::Wide,
                    _ => {}
                }
            }
            above = line;
        }
        Self::Compact
    }

    /// Its name in kyaml's `seqindent` annotation.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compact => "compact",
            Self::Wide => "wide",
        }
    }
}
