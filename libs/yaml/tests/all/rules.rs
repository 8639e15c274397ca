//! Where the tools differ.

use bulkhead_yaml::order::{KeyOrder, sorted};
use bulkhead_yaml::quoting::{Context, Emitter, Style};
use bulkhead_yaml::scalar::Dialect;
use bulkhead_yaml::scalar::Scalar::{Bool, Float, Int, Null, Text};

const DIALECTS: [Dialect; 3] = [Dialect::V2, Dialect::V3, Dialect::Kcl];
const EMITTERS: [Emitter; 3] = [Emitter::GoYaml, Emitter::Kyaml, Emitter::Kcl];

#[test]
fn a_plain_scalar_means_what_its_dialect_says() {
    for (text, expected) in [
        ("~", [Null; 3]),
        ("True", [Bool(true); 3]),
        ("-0x1f", [Int(-31); 3]),
        ("1e3", [Float(1000.0); 3]),
        ("-.inf", [Float(f64::NEG_INFINITY); 3]),
        ("18446744073709551615", [Int(u64::MAX.into()); 3]),
        ("+inf", [Text; 3]),
        ("0x+1", [Text; 3]),
        ("._5", [Text; 3]),
        ("off", [Bool(false), Text, Text]),
        ("010", [Int(8), Int(8), Text]),
        ("09", [Float(9.0), Float(9.0), Text]),
        ("0X1f", [Int(31), Int(31), Text]),
        ("1_000", [Int(1000), Int(1000), Text]),
        (".2_5", [Float(0.25), Float(0.25), Text]),
        ("+10000000000000000000", [Float(1e19), Float(1e19), Int(10_i128.pow(19))]),
    ] {
        assert_eq!(DIALECTS.map(|dialect| dialect.plain(text)), expected, "{text}");
    }
}

#[test]
fn a_scalar_must_fit_its_tag() {
    for (tag, text, expected) in [
        ("str", "1", [Ok(Text); 3]),
        ("float", "1", [Ok(Float(1.0)); 3]),
        ("int", "1.0", [Err("int"); 3]),
        ("bool", "yes", [Ok(Bool(true)), Err("bool"), Err("bool")]),
        ("float", "010", [Ok(Float(8.0)), Ok(Float(8.0)), Ok(Float(10.0))]),
        ("null", "", [Ok(Null), Ok(Null), Err("null")]),
    ] {
        assert_eq!(DIALECTS.map(|dialect| dialect.tagged(tag, text)), expected, "!!{tag} {text}");
    }
}

#[test]
fn each_emitter_has_its_own_idea_of_what_is_ambiguous() {
    for (text, expected) in [
        ("on", [true; 3]),
        ("web", [false; 3]),
        ("1:30", [true, false, true]),
        ("<<", [false, true, false]),
        ("5m", [false, false, true]),
        ("oN", [false, false, true]),
    ] {
        assert_eq!(EMITTERS.map(|emitter| emitter.is_ambiguous(text)), expected, "{text}");
    }
}

#[test]
fn a_string_gets_the_plainest_style_that_holds_it() {
    for (text, expected) in [
        ("a,b", ["a,b"; 3]),
        ("'a", ["'''a'"; 3]),
        ("a\x7f\t", [r#""a\x7F\t""#; 3]),
        (" a\n\n", ["|2+"; 3]),
        ("🎉", [r#""\U0001F389""#, "🎉", "🎉"]),
        ("\ta\nb", ["|-", "|2-", r#""\ta\nb""#]),
        ("a\u{2028}b", [r#""a\Lb""#, r#""a\Lb""#, "'a\u{2028}  b'"]),
    ] {
        let written = EMITTERS.map(|emitter| {
            let mut out = String::new();
            emitter.write(text, emitter.style(text, Style::Plain, Context::Block), 2, 2, &mut out);
            out
        });
        assert_eq!(written, expected, "{text:?}");
    }
}

#[test]
fn keys_are_ordered_by_their_numbers() {
    let keys = vec!["b", "a12", "a1b", "a2", "_", "a1-", "a", "9"];
    let in_order = |order: KeyOrder| sorted(keys.clone(), |a, b| order.precedes(a, b)).join(" ");
    assert_eq!(in_order(KeyOrder::Kubernetes), "_ 9 a a1- a1b a2 a12 b");
    assert_eq!(in_order(KeyOrder::V3), "_ 9 a a1b a1- a2 a12 b");
}
