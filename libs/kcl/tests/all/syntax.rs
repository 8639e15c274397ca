//! What the parser refuses, and where. What it accepts is tested by running it.

use bulkhead_kcl_lang::source::SourceMap;
use bumpalo::Bump;

fn refusal(text: &str) -> Option<(u32, String)> {
    let mut sources = SourceMap::default();
    let base = sources.add("main.k", text);
    let error =
        bulkhead_kcl_lang::syntax::parse(&Bump::new(), text, base, Default::default()).err()?;
    Some((sources.place(error.span).line, error.message))
}

#[test]
fn names_the_line_and_the_cause() {
    for (text, line, cause) in [
        ("a = 1 +\n  2", 1, "end this one with '\\'"),
        ("a = 1\n  b = 2", 2, "matches no block"),
        ("if a:\n    b = 1\n  c = 2", 3, "matches no block"),
        ("if a:\n    b = 1\n\tc = 2", 3, "tabs and spaces"),
        ("if a:\nb = 1", 2, "an indented block"),
        ("if a:\n  b = 1\nelse if c:\n  b = 2", 3, "write 'elif'"),
        ("a = [\n  1,\n  2\n", 1, "never closed"),
        ("a = 1\nb = 'x\n'", 2, "not closed"),
        ("a = '''\n${b c}'''", 2, "expected '}'"),
        ("a = {filter = 1}", 1, "write '$filter'"),
        ("a?.b = 1", 1, "can be assigned to"),
        ("a = f(x=1, 2)", 1, "cannot follow"),
        ("schema A:\n  check:\n    a\n  b: int", 4, "must be the last"),
    ] {
        let (found_line, message) = refusal(text).expect(text);
        assert!(found_line == line && message.contains(cause), "{text}: {found_line}: {message}");
    }
}

#[test]
fn refuses_every_kind_of_deep_nesting() {
    let deep = |before: &str, after: &str| {
        format!("a = {}b{}", before.repeat(100_000), after.repeat(100_000))
    };
    let check = move || {
        for (before, after) in [
            ("[", "]"),
            ("(", ")"),
            ("{a = ", "}"),
            ("", " + 1"),
            ("", ".a"),
            ("", "()"),
            ("1 if 1 else ", ""),
            ("lambda x = ", " {1}"),
            ("all x in ", " {1}"),
        ] {
            let (_, message) = refusal(&deep(before, after)).expect(before);
            assert!(message.contains("nested too deeply"), "{before}{after}: {message}");
        }
    };
    std::thread::Builder::new().stack_size(32 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn chains_inside_chains_add_up() {
    let chain = " + 1".repeat(600);
    assert_eq!(refusal(&format!("a = 1{chain}\nb = [1{chain}, 1{chain}]")), None);
    assert!(refusal(&format!("a = (1{chain}){chain}")).is_some());
}
