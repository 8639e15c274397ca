//! The rules of a `.krmignore` file, which are those of `.gitignore`.

use fast_glob::glob_match;

pub const FILE: &str = ".krmignore";

#[derive(Default)]
pub struct Rules {
    /// The length of the path to the file's folder, with its last slash.
    base: usize,
    rules: Vec<Rule>,
}

struct Rule {
    glob: String,
    is_exception: bool,
    needs_folder: bool,
}

impl Rules {
    /// `folder` is where the file is, from the root.
    pub fn parse(text: &str, folder: &str) -> Self {
        let lines =
            text.lines().map(str::trim_end).filter(|it| !it.is_empty() && !it.starts_with('#'));
        let rule = |line: &str| {
            let pattern = line.strip_prefix('!').unwrap_or(line).trim_end_matches('/');
            let anywhere = if pattern.contains('/') { "" } else { "**/" };
            let pattern = pattern.trim_start_matches('/').replace('{', "\\{");
            Rule {
                glob: format!("{anywhere}{pattern}"),
                is_exception: line.starts_with('!'),
                needs_folder: line.ends_with('/'),
            }
        };
        Self {
            base: if folder == "." { 0 } else { folder.len() + 1 },
            rules: lines.map(rule).collect(),
        }
    }

    /// The last rule that fits a path from the root decides.
    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let fits = |rule: &&Rule| {
            (is_folder || !rule.needs_folder) && glob_match(&rule.glob, &path[self.base..])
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
        );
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
