use super::*;

#[track_caller]
fn find<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    compile(&translate(pattern).unwrap()).unwrap().find(text).map(|found| found.as_str())
}

#[test]
fn perl_classes_and_word_boundaries_are_ascii() {
    assert_eq!(find(r"\d+", "٣42"), Some("42"));
    assert_eq!(find(r"\b\w+", "éa_1"), Some("a_1"));
    assert_eq!(find(r"\s", "\u{b}"), None);
}

#[test]
fn unicode_classes_and_case_folding_work() {
    assert_eq!(find(r"\p{Greek}+\PL", "aβγ1"), Some("βγ1"));
    assert_eq!(find("(?i)é[[:lower:]]", "ÉA"), Some("ÉA"));
    assert_eq!(find(r"a|[^\s\S]", "ba"), Some("a"));
}

#[test]
fn what_only_rust_takes_for_syntax_is_literal() {
    assert_eq!(find("${a}|{,2}", "x{,2}"), Some("{,2}"));
    assert_eq!(find("[][a&&b~~]+", "x[]&~"), Some("[]&~"));
    assert_eq!(find(r"[\w-.]+\>", "a-b.c>"), Some("a-b.c>"));
    assert_eq!(find(r"\Qa.*\E\101\x42", "a.*AB"), Some("a.*AB"));
}

#[test]
fn named_groups_keep_their_numbers() {
    let regex = compile(&translate(r"(?P<1st>a)(?:b)(?<c>c{1,2}?)").unwrap()).unwrap();
    assert_eq!(&regex.captures("abcc").unwrap()[2], "c");
}

#[test]
fn a_flag_may_repeat() {
    assert_eq!(find("(?ii)a(?i-i:b)", "AB Ab"), Some("Ab"));
    assert!(translate("(?i-)a").is_err());
}

#[test]
fn a_group_that_is_repeated_zero_times_is_refused_and_not_renumbered() {
    assert!(translate("(a){0}(b)").is_err());
    assert_eq!(find("a{0}(b)", "ab"), Some("b"));
}

#[test]
fn what_go_refuses_is_refused() {
    for pattern in ["a**", "a{1001}", "(?=a)", "(?<!a)", r"(a)\1", "(?x)a", "[a", "(a", "[b-a]"] {
        assert!(translate(pattern).is_err(), "{pattern}");
    }
}
