//! `Finder` gives what a plain search gives, in linear time.

use bulkhead_proto::{Document, Effort, Finder};

/// Looks up each of `0..count`, as a key and as a position.
fn find_all(json: &str, count: usize) -> (Vec<Option<String>>, Effort) {
    let parent = Document::from_json(json).unwrap();
    let mut finder = Finder::default();
    let mut effort = Effort::default();
    let find = |at: usize| {
        let found = finder.child(&parent, &at.to_string(), Some(at), &mut effort).unwrap();
        found.map(|found| found.to_json().unwrap())
    };
    ((0..count).map(find).collect(), effort)
}

fn object(members: impl Iterator<Item = (usize, usize)>) -> String {
    format!("{{{}}}", Vec::from_iter(members.map(|(key, it)| format!("\"{key}\":{it}"))).join(","))
}

#[test]
fn reading_every_part_passes_each_a_few_times() {
    const COUNT: usize = 10_000;
    let expected = Vec::from_iter((0..=COUNT).map(|at| (at < COUNT).then(|| at.to_string())));
    let list = format!("{:?}", Vec::from_iter(0..COUNT));
    for json in [object((0..COUNT).rev().map(|at| (at, at))), list] {
        let (found, effort) = find_all(&json, COUNT + 1);
        assert_eq!(found, expected);
        assert!(effort.passed < 30 * COUNT && effort.kept < 5 * COUNT, "{effort:?}");
    }
}

#[test]
fn the_last_of_equal_keys_wins_with_an_index_too() {
    let (found, effort) = find_all(&object((0..900).map(|at| (at % 300 * 2, at))), 600);
    let expected = (0..600).map(|key| (key % 2 == 0).then(|| (600 + key / 2).to_string()));
    assert_eq!(found, Vec::from_iter(expected));
    assert!(effort.kept > 0);
}

#[test]
fn a_few_searches_leave_no_index() {
    let (_, effort) = find_all(&object((0..100).map(|at| (at, at))), 10);
    assert_eq!(effort, Effort { passed: 1000, kept: 0 });
}

#[test]
fn keys_count_each_time_that_they_repeat() {
    let parent = object((0..50).map(|at| (at % 2, at)));
    let mut effort = Effort::default();
    let parent = Document::from_json(&parent).unwrap();
    assert_eq!((parent.keys(&mut effort), effort.passed), (Ok(Some(vec!["0", "1"])), 50));
}
