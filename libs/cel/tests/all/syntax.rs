use bulkhead_sdk::json;

use crate::{evaluate, hold, refused};

#[test]
fn literals() {
    hold(
        r#"
        0x1F == 31 && 0xFFu == 255U && 007 == 7 && -9223372036854775808 < 0
        .5 == 5e-1 && 1.5E+2 == 150.0
        '\x41\101\u0041\U00000041' == "AAAA" && '\a\b\t\n\v\f\r' == '\007\010\011\012\013\014\015'
        r'\d' == '\\d' && '''a'b''' == "a'b" && '\?\`' == '?`'
        b'\xff\377' == b'\xFF\xFF' && size(b'é') == 2 && size('\xff') == 1 && br'\n' == b'\\n'
        [1, 2,] == [1, 2] && {'a': 1,} == {'a': 1} && [,] == []
        {'a.b/c': 1}.`a.b/c` == 1 && {'if': 1}.if == 1
        "#,
    );
    assert_eq!(evaluate(&json!({}), "// why\r\n'''a\r\nb''' == 'a\\nb' // end"), Ok(true));
}

#[test]
fn precedence() {
    hold(
        "
        1 + 2 * 3 == 7 && 10 - 3 - 2 == 5 && 7 / 2 * 2 == 6 && 1 - -1 == 2
        true || false && false
        1 < 2 == true && 1 + 1 in [2]
        (false ? 1 : true ? 2 : 3) == 2
        --1 == 1 && -[1][0] == -1 && !!'a' == 'a'
        ",
    );
}

#[test]
fn mistakes_have_a_place_and_a_way_out() {
    refused(r#"line 2, column 7: unexpected "="; did you mean "=="?"#, &["true &&\n  'é' = 1"]);
    refused("expected a value", &["", "1 +", "size(1,)", "-!true", "[1,,]"]);
    refused("expected an operator", &["true true", "1 == 0x"]);
    refused("no closing quote", &["'a", "'a\nb'", "'''a'"]);
    refused("invalid escape", &[r"'\d'", r"'\ud800'", r"b'\u0041'", r"'\400'", r"'\x4'"]);
    refused("does not fit", &["9223372036854775808 > 0", "18446744073709551616u > 0u"]);
    refused("too large", &["1e999 > 0.0"]);
    refused("reserved word", &["[1].all(if, true)"]);
    refused("optional syntax", &["context.?a", "context[?'a']"]);
}

#[test]
fn size_and_depth_are_bounded() {
    let nested = |depth| format!("{}true{}", "(".repeat(depth), ")".repeat(depth));
    hold(&nested(200));
    hold(&["true"; 10_000].join(" && "));
    refused("nested too deeply", &[&nested(10_000), &["1"; 10_000].join("+")]);
    refused("over 100000 characters", &[&" ".repeat(100_001)]);
}
