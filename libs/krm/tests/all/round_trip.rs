//! What is read is written again, and means the same.

use bulkhead_krm::yaml::{Layout, MAX_DEPTH, Node, Style, Type, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn rewritten(text: &str) -> String {
    let documents = parse(text).unwrap();
    documents.iter().map(|doc| doc.root.to_yaml(doc.indent)).collect::<Vec<_>>().join("---\n")
}

fn refusal(text: &str) -> String {
    parse(text).unwrap_err().to_string()
}

#[test]
fn tidy_text_comes_back_as_it_was() {
    for text in [
        "# licence\n\n# about a\na: 1 # one\nb: # two\n  c: 'x'\n  # under c\n\n  d: \"y\"\n# last\n",
        "a:\n  - b: 1\n    c:\n      - d\n  # next\n  - # first key\n    e: []\n  - - f\n    - g\n",
        "a:\n- b # item\n# above c\n- c\n-\nd: {e: [f, 'g'], h: {}} # flow\n",
        "a: | # header\n  # text\n\n  more\n# about b\nb: |-\n  x\nc: |+\n  y\n\nd: >-\n  z\ne:\n",
        "a:\n  b:\n    c: 1\n  # under b\n\n  d: 2\n\n# apart\n---\n# second\ne: é 🙂 # ü\n",
        "a: &x\n  b: 1\nc: *x # alias\nd:\n  <<: *x\n  e: !!str 2\nf: &y # on key\n- &z g\n- *z\n",
        "a: [b, # one\n  c, # two\n]\n",
        "a: # nothing\nb: ~\nc: \"#\"\n",
    ] {
        assert_eq!(rewritten(text), text);
    }
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let saved = "\u{feff}---\r\n---\r\n# c\r\na: |\r\n  b\r\n...\r\n---\r\n";
    assert_eq!(rewritten(saved), "# c\na: |\n  b\n");
}

#[test]
fn aliases_follow_their_anchor_until_they_are_changed() {
    let mut node = Node::parse("a: &x {k: 1}\nb: *x\nc: *x\nd:\n  <<: *x\n").unwrap();
    assert_eq!(node.text_at(&["d", "k"]), "1");
    node.at_mut(&["a", "k"]).unwrap().replace(Node::plain("2"));
    node.at_mut(&["c", "k"]).unwrap().replace(Node::plain("3"));
    node.at_mut(&["d", "k"]).unwrap().replace(Node::plain("4"));
    assert_eq!(node.to_string(), "a: &x {k: 2}\nb: *x\nc: {k: 3}\nd:\n  <<: *x\n  k: 4\n");
    node.remove("a");
    node.get_mut("d").unwrap().remove("k");
    assert_eq!(node.to_string(), "b: {k: 1}\nc: {k: 3}\nd: {}\n");
}

#[test]
fn scalars_have_the_types_of_go_yaml() {
    let node =
        Node::parse("[0x1f, 010, 1_0, 1e3, yes, True, ~, '1', !!str 2, 1.2.3, .inf]").unwrap();
    let expected = json!([31, 8, 10, 1000.0, "yes", true, null, "1", "2", "1.2.3", ".inf"]);
    assert_eq!(node.to_json(), expected);
    assert_eq!(Node::string("2001-01-01").style, Style::Double);
}

#[test]
fn bad_text_is_refused_with_its_place() {
    assert_eq!(refusal("a: 1\nb: 2\na: 3\n"), "line 3, column 1: the key \"a\" is given twice");
    assert!(refusal("a: &x [*x]").contains("inside its own anchor"));
    assert!(refusal("a: {{ b }}").contains("a key must be a scalar"));
    assert!(refusal(&"- ".repeat(MAX_DEPTH + 1)).contains("levels deep"));
    // Mappings take the most stack, and this thread has little.
    assert!(refusal(&"&a {a: ".repeat(MAX_DEPTH + 1)).contains("levels deep"));
    let levels = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    assert!(refusal(&format!("a0: &a0 x\n{}", levels.collect::<String>())).contains("too much"));
}

fn text() -> impl Strategy<Value = String> {
    "[-a1 \n\n\t:#'\"|>?,\\[{&*~.é\\\\\r\u{85}]{0,6}"
}

fn tree() -> impl Strategy<Value = Node> {
    let styles = [Style::Plain, Style::Single, Style::Double, Style::Literal, Style::Folded];
    let leaf =
        (text(), prop::sample::select(styles.to_vec())).prop_map(|(text, style)| match style {
            Style::Plain => Node::string(text),
            _ => Node::styled(text, style),
        });
    leaf.prop_recursive(4, 24, 4, |inner| {
        let part = (inner, 0..12).prop_map(|(mut node, choice)| {
            match choice {
                0 => node.comments_mut().head = "# kept".into(),
                1 => node.comments_mut().line = "# kept".into(),
                2 => node.comments_mut().foot = "# kept".into(),
                3 if node.type_of() != Type::String => node.style = Style::Flow,
                _ => {}
            }
            node
        });
        prop_oneof![
            prop::collection::vec(part.clone(), 0..4).prop_map(Node::list),
            prop::collection::btree_map(text(), part, 0..4).prop_map(Node::map_of),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn writing_keeps_data_and_reading_keeps_comments(node in tree(), maps in 1..=9usize, lists in 0..=9usize) {
        let node = Node::map_of([("root", node)]);
        let text = node.to_yaml(Layout { maps, lists });
        let read = Node::parse(&text).map_err(|error| TestCaseError::fail(format!("{error}\n{text}")))?;
        prop_assert_eq!(read.to_json(), node.to_json(), "{}", text);
        let again = read.to_string();
        prop_assert_eq!(again.matches("# kept").count(), text.matches("# kept").count(), "{}{}", text, again);
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "([-a:#&*!|>?,'\"\\[\\]{}é]| |\n|: |- |---\n){0,24}") {
        for document in parse(&text).unwrap_or_default() {
            let written = document.root.to_string();
            let read = Node::parse(&written).map(|node| node.to_json());
            prop_assert_eq!(read, Ok(document.root.to_json()), "{}", written);
        }
    }
}
