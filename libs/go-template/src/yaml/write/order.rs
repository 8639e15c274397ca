//! The order of keys: numbers first, then text in which `a2` comes before `a10`.

use crate::Value;

type Member<'a> = (Value<'a>, Value<'a>);

/// A merge sort of its own, since this order is not quite total, and the standard sort may panic.
pub fn sorted(mut members: Vec<Member<'_>>) -> Vec<Member<'_>> {
    if members.is_sorted_by(|a, b| !precedes(b.0, a.0)) {
        return members;
    }
    let mut right = sorted(members.split_off(members.len() / 2)).into_iter().peekable();
    let mut merged = Vec::new();
    for member in sorted(members) {
        merged.extend(std::iter::from_fn(|| right.next_if(|other| precedes(other.0, member.0))));
        merged.push(member);
    }
    merged.extend(right);
    merged
}

fn precedes(a: Value<'_>, b: Value<'_>) -> bool {
    let number = |key: Value<'_>| match key {
        Value::Bool(truth) => f64::from(truth),
        Value::Float(number) => number,
        _ => key.as_integer().map_or(f64::INFINITY, |number| number as f64),
    };
    match (a.as_str(), b.as_str()) {
        (Some(a), Some(b)) => text_precedes(a, b),
        _ => number(a) < number(b),
    }
}

fn text_precedes(a: &str, b: &str) -> bool {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len() < b.len();
    };
    let mut shared_digits = a[..at].bytes().rev().take_while(u8::is_ascii_digit).peekable();
    match (x.is_alphabetic(), y.is_alphabetic()) {
        (true, true) => x < y,
        (false, false) => {
            let start =
                i64::from((x == '0' || y == '0') && shared_digits.any(|digit| digit != b'0'));
            let rank = |text: &str| {
                let digits = text[at..].bytes().take_while(u8::is_ascii_digit);
                digits.fold((start, 0), |(sum, count), digit| {
                    (sum.wrapping_mul(10).wrapping_add((digit - b'0').into()), count + 1)
                })
            };
            (rank(a), x) < (rank(b), y)
        }
        // A letter comes last, unless it ends a number.
        (is_letter, _) => is_letter == shared_digits.peek().is_some(),
    }
}
