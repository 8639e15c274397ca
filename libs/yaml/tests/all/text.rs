//! Places inside strings.

use bulkhead_yaml::{Position, parse};

fn locate(source: &str, line: usize, column: usize) -> String {
    let document = &parse("test", source).unwrap()[0];
    document.position_in_text(source, ["a"], Position { line, column }).unwrap().to_string()
}

fn position_of_mark(text: &str) -> Position {
    let before = text.split_once('@').unwrap().0;
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    Position { line: before.matches('\n').count() + 1, column }
}

#[test]
fn a_character_is_found_in_every_style() {
    for source in [
        "a: x y@",
        "a: one\n  two\n\n  thr@ee",
        "a: |\n  @",
        "a: | # note\n\n\n    é = 1\n      y = @ # z\nb: 1",
        "a: |2-\n      deep\n  \tx @",
        "a: >\n  one\n  two\n\n    three\n  f@",
        "a: !!str &name |+\n  x\n  @\n\n",
        "b: &text |\n  x\n  y @\na: *text",
        "b: &all\n  a: x@\n<<: *all",
        "a: 'it''s\n\n  \\n @'",
        r#"a: "x\n\ty\"\\\x41\u0020\U0001F600\_ @""#,
        "a: \"one \\\n  \\ two\n  @\"",
        r#"{"b": "é", "a": "\ud83d\ude00\r\n@"}"#,
    ] {
        for source in [source.to_owned(), source.replace('\n', "\r\n")] {
            let document = &parse("test", &source).unwrap()[0];
            let at = position_of_mark(document.value["a"].as_str().unwrap());
            let found = document.position_in_text(&source, ["a"], at);
            assert_eq!(found, Some(position_of_mark(&source)), "{source}");
        }
    }
}

#[test]
fn white_space_and_ends_stay_inside_the_string() {
    let source = "a: |\n  x = [\n    y\nb: 1";
    assert_eq!(locate(source, 1, 6), "2:8");
    assert_eq!(locate(source, 2, 1), "3:5");
    assert_eq!(locate(source, 3, 1), "3:6");
    assert_eq!(locate(source, 99, 99), "3:6");
}

#[test]
fn only_a_string_has_places_inside() {
    let source = "a: [1]";
    let document = &parse("test", source).unwrap()[0];
    let start = Position { line: 1, column: 1 };
    for path in [&["a"][..], &["a", "0"], &["b"]] {
        assert_eq!(document.position_in_text(source, path, start), None);
    }
}
