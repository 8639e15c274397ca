//! Kubernetes' label selectors: `tier=web,env in (a, b),!canary`.

use bulkhead_krm::yaml::Node;
use bulkhead_sdk::{Error, Result};

pub struct LabelSelector<'a>(Vec<(&'a str, Test<'a>)>);

enum Test<'a> {
    Exists(bool),
    In(Vec<&'a str>),
    NotIn(Vec<&'a str>),
    Above(i64),
    Below(i64),
}

impl<'a> LabelSelector<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut is_in_set = false;
        let terms = text.split(move |c| {
            is_in_set = c == '(' || (is_in_set && c != ')');
            c == ',' && !is_in_set
        });
        let terms = terms.map(str::trim).filter(|_| !text.trim().is_empty()).map(|term| {
            requirement(term).ok_or_else(|| {
                Error::new(format!("unable to parse requirement {term:?} of the selector {text:?}"))
            })
        });
        terms.collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, labels: Option<&Node>) -> bool {
        self.0.iter().all(|(key, test)| {
            let value = labels.and_then(|labels| labels.get(key)).map(|label| label.text_at(&[]));
            let number = value.and_then(|text| text.parse::<i64>().ok());
            match test {
                Test::Exists(should) => value.is_some() == *should,
                Test::In(set) => value.is_some_and(|value| set.contains(&value)),
                Test::NotIn(set) => value.is_none_or(|value| !set.contains(&value)),
                Test::Above(bound) => number.is_some_and(|number| number > *bound),
                Test::Below(bound) => number.is_some_and(|number| number < *bound),
            }
        })
    }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_./".contains(c)
}

fn word(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|word| word.chars().all(is_in_word))
}

fn set(text: &str) -> Option<Vec<&str>> {
    text.trim().strip_prefix('(')?.strip_suffix(')')?.split(',').map(word).collect()
}

fn requirement(term: &str) -> Option<(&str, Test<'_>)> {
    if let Some(key) = term.strip_prefix('!') {
        return Some((word(key).filter(|key| !key.is_empty())?, Test::Exists(false)));
    }
    let (key, rest) = term.split_at(term.find(|c| !is_in_word(c)).unwrap_or(term.len()));
    let rest = rest.trim_start();
    let operators = ["==", "=", "!=", "in", "notin", ">", "<", ""];
    let test = match operators
        .iter()
        .find_map(|operator| Some((*operator, rest.strip_prefix(operator)?)))?
    {
        ("", "") => Test::Exists(true),
        ("=" | "==", value) => Test::In(vec![word(value)?]),
        ("!=", value) => Test::NotIn(vec![word(value)?]),
        ("in", values) => Test::In(set(values)?),
        ("notin", values) => Test::NotIn(set(values)?),
        (">", bound) => Test::Above(bound.trim().parse().ok()?),
        ("<", bound) => Test::Below(bound.trim().parse().ok()?),
        _ => return None,
    };
    (!key.is_empty()).then_some((key, test))
}

#[test]
fn every_operator_is_read() {
    let labels = Node::parse("{tier: web, size: '3'}").unwrap();
    let fits =
        |text| LabelSelector::parse(text).ok().map(|selector| selector.matches(Some(&labels)));
    for text in
        ["", "tier", "tier == web, !canary", "tier in (db, web),env notin (a)", "size>2,a!=b"]
    {
        assert_eq!(fits(text), Some(true), "{text}");
    }
    for text in ["!tier", "tier=db", "env in (a)", "tier notin (web)", "size<3", "tier>1"] {
        assert_eq!(fits(text), Some(false), "{text}");
    }
    for text in ["=a", "a=b c", "a in b", "a,", "a ~ b"] {
        assert_eq!(fits(text), None, "{text}");
    }
}
