//! The rules of a `.krmignore` file, which are those of `.gitignore`.

use anyhow::{Context, Result};
use glob::{MatchOptions, Pattern};

pub const FILE: &str = ".krmignore";

#[derive(Default)]
pub struct Rules {
    /// The length of the path to the file's folder, with its last slash.
    base: usize,
    rules: Vec<Rule>,
}

struct Rule {
    glob: Pattern,
    is_exception: bool,
    needs_folder: bool,
}

impl Rules {
    /// `folder` is where the file is, from the root.
    pub fn parse(text: &str, folder: &str) -> Result<Self> {
        let lines = text
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let rule = |line: &str| {
            let pattern = line.strip_prefix(['!', '\\']).unwrap_or(line).trim_end_matches('/');
            let anywhere = if pattern.contains('/') { "" } else { "**/" };
            // Within a name, git takes `**` for `*`.
            let name =
                |part: &str| if part == "**" { part.into() } else { part.replace("**", "*") };
            let names: Vec<String> = pattern.trim_start_matches('/').split('/').map(name).collect();
            let glob = Pattern::new(&format!("{anywhere}{}", names.join("/")));
            let glob = glob.with_context(|| format!("the rule {line:?}"))?;
            Ok(Rule {
                glob,
                is_exception: line.starts_with('!'),
                needs_folder: line.ends_with('/'),
            })
        };
        let base = if folder == "." { 0 } else { folder.len() + 1 };
        Ok(Self { base, rules: lines.map(rule).collect::<Result<_>>()? })
    }

    /// The last rule that fits a path from the root decides.
    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let fits = |rule: &&Rule| {
            (is_folder || !rule.needs_folder) && rule.glob.matches_with(&path[self.base..], options)
        };
        self.rules.iter().rfind(fits).is_some_and(|rule| !rule.is_exception)
    }
}

#[cfg(test)]
mod tests {
    use super::Rules;

    #[test]
    fn rules_are_those_of_git() {
        let rules = Rules::parse(
            "# all.yaml\n*.json\n!keep.json\n/top.yaml\nout/\na/*.yaml\n{x}.yaml \n",
            "db",
        )
        .unwrap();
        for path in ["a.json", "deep/.b.json", "top.yaml", "a/b.yaml", "{x}.yaml"] {
            assert!(rules.ignores(&format!("db/{path}"), false), "{path}");
        }
        for path in ["# all.yaml", "deep/keep.json", "deep/top.yaml", "out", "a/b/c.yaml", "x.yaml"]
        {
            assert!(!rules.ignores(&format!("db/{path}"), false), "{path}");
        }
        assert!(rules.ignores("db/deep/out", true));
    }
}
