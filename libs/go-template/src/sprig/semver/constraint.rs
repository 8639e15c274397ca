//! Constraints on versions, such as `^1.2 || >=3.x, !=3.4`.

use super::Version;

/// Where one begins another, the longer comes first.
const OPERATORS: [&str; 12] = ["!=", ">=", "=>", "<=", "=<", "~>", "=", ">", "<", "~", "^", ""];

struct Term<'a> {
    operator: &'a str,
    bound: Version<'a>,
    /// How many numbers come before a wildcard or the end.
    given: usize,
}

/// `None` if the constraint is malformed.
pub fn admits(constraint: &str, version: &Version<'_>) -> Option<bool> {
    let choices = constraint.split("||").map(terms).collect::<Option<Vec<_>>>()?;
    Some(choices.iter().any(|terms| {
        let takes_prereleases = terms.iter().any(|term| !term.bound.prerelease.is_empty());
        (takes_prereleases || version.prerelease.is_empty())
            && terms.iter().all(|term| term.admits(version))
    }))
}

fn terms(text: &str) -> Option<Vec<Term<'_>>> {
    let mut terms = Vec::<Term<'_>>::new();
    let mut rest = text.trim_ascii();
    loop {
        let mut operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator))?;
        rest = &rest[operator.len()..];
        if let Some(upper) = rest.strip_prefix("- ") {
            terms.last_mut().filter(|lower| lower.operator.is_empty())?.operator = ">=";
            (operator, rest) = ("<=", upper);
        }
        rest = rest.trim_ascii_start();
        let (word, after) = rest.split_at(rest.find([' ', '\t', '\n', ',']).unwrap_or(rest.len()));
        terms.push(Term::parse(operator, word)?);
        if after.is_empty() {
            return Some(terms);
        }
        rest = after.trim_ascii_start();
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    }
}

impl<'a> Term<'a> {
    fn parse(operator: &'a str, word: &'a str) -> Option<Self> {
        let (mut bound, numbers) = Version::labels(word)?;
        let mut given = 0;
        for number in numbers.split('.').take_while(|number| !matches!(*number, "x" | "X" | "*")) {
            bound.numbers[given] = number.parse().ok()?;
            given += 1;
        }
        Some(Self { operator, bound, given })
    }

    fn admits(&self, version: &Version<'_>) -> bool {
        let order = version.compare(&self.bound);
        let bound = self.bound.numbers;
        let given = self.given;
        let leading = |count: usize| version.numbers[..count].cmp(&bound[..count]);
        let tilde = || {
            let any = bound == [0; 3] && matches!(given, 0 | 3);
            order.is_ge() && (any || leading(given.clamp(1, 2)).is_eq())
        };
        match (self.operator, given) {
            ("" | "=", 3) => order.is_eq(),
            ("" | "=" | "~" | "~>", _) => tilde(),
            ("!=", 1) => leading(1).is_ne(),
            ("!=", 2) => leading(2).is_ne() || version.prerelease != self.bound.prerelease,
            ("!=", _) => order.is_ne(),
            (">", 1 | 2) => leading(given).is_gt(),
            (">", _) => order.is_gt(),
            ("<", _) => order.is_lt(),
            (">=" | "=>", _) => order.is_ge(),
            ("<=" | "=<", 3) => order.is_le(),
            ("<=" | "=<", _) => leading(if given == 1 { 1 } else { 2 }).is_le(),
            _ => {
                let fixed = (1..3).find(|count| bound[count - 1] > 0 || given == *count);
                order.is_ge() && leading(fixed.unwrap_or(3)).is_eq()
            }
        }
    }
}
