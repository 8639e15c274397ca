use crate::{fail, hold};

#[test]
fn integers_never_wrap() {
    hold("-7 / 2 == -3 && -7 % 2 == -1 && 7u % 4u == 3u && 1.0 / 0.0 > 1e308");
    fail("out of range", &["9223372036854775807 + 1", "0u - 1u", "-9223372036854775808 % -1"]);
    fail("division by zero", &["1 / 0", "1u % 0u"]);
    fail("numbers in resources are doubles", &["dyn(1.0) + 1"]);
}

#[test]
fn numbers_of_any_type_compare() {
    hold(
        "
        dyn(1) == 1.0 && dyn(1u) == 1 && dyn(-1) < 0u && dyn(0.5) < 1 && dyn([1]) == [1.0]
        dyn(9007199254740993) == 9007199254740992.0
        dyn(1) != 'a' && dyn(null) != false && 0.0 / 0.0 != 0.0 / 0.0
        false < true && 'Z' < 'a' && b'a' < b'ab'
        ",
    );
    hold("!(0.0 / 0.0 < 1.0) && !(0.0 / 0.0 >= 1.0) && !(dyn('a') > 0.0 / 0.0)");
    fail("cannot be applied to (string, int)", &["dyn('a') < 1"]);
}

#[test]
fn a_decisive_term_absorbs_a_failure() {
    hold(
        "
        (1 / 0 == 1 || true) && !(1 / 0 == 1 && false) && (dyn('a') || true)
        [0, 1].exists(x, 1 / x == 1) && ![0, 2].all(x, 1 / x == 1)
        true ? true : 1 / 0 == 1
        ",
    );
    fail(
        "by zero",
        &["1 / 0 == 1 || false", "[1, 0].exists_one(x, 1 / x == 1)", "[0].map(x, 1 / x)"],
    );
    fail("expected a bool, found string", &["dyn('a') && true", "[1].filter(x, dyn('a'))"]);
}

#[test]
fn lists_and_maps() {
    hold(
        "
        [1, 2, 3].filter(x, x > 1) == [2, 3] && [1, 2, 3].map(x, x > 1, x * 2) == [4, 6]
        [1, 2].exists_one(x, x > 1) && ![2, 2].exists_one(x, x > 1) && [].all(x, false)
        {'b': 1, 'a': 2}.map(key, key) == ['a', 'b']
        {'a': 1, 'a': 2} == {'a': 2} && {'a': 1} != {'a': 1, 'b': 1}
        {1: 'a'}[dyn(1.0)] == 'a' && dyn(1) in {1u: 1} && !(dyn(1.5) in {1: 1})
        {true: 1, 2: 2, 'c': 3}[2] == 2 && ['a', 'b'][dyn(1.0)] == 'b'
        has({'a': null}.a) && !has({'a': 1}.b) && !has(dyn(1).a)
        ",
    );
    fail("out of range", &["[1][1]", "[1][-1]"]);
    fail("whole number", &["[1][dyn(0.5)]"]);
    fail("no such key", &["{'a': 1}.b", "{1: 1}[2]"]);
    fail("expected a map, found list", &["has(dyn([]).a)", "dyn([1])['0']"]);
}

#[test]
fn strings() {
    hold(
        r"
        size('né') == 2 && 'a' + 'b' == 'ab' && b'a' + b'b' == b'ab'
        'abc'.contains('b') && 'abc'.startsWith('ab') && 'abc'.endsWith('bc')
        'a-12'.matches(r'-\d+$') && matches('É', '(?i)' + 'é') && !'ab'.matches('^b')
        true || 'a'.matches('(')
        ",
    );
    fail("not a regular expression", &["'a'.matches('(')"]);
}

#[test]
fn conversions() {
    hold(
        "
        int(-2.9) == -2 && int('+7') == 7 && uint(2.9) == 2u && double('1e3') == 1000.0
        string(1e6) == '1e+06' && string(3.0) == '3' && string(1u) == '1' && string(b'a') == 'a'
        bool('T') && !bool('0') && bytes('a') == b'a' && string(true) == 'true'
        type(1) == int && type(int) == type && type(null) == null_type && type({}) == map
        ",
    );
    fail("out of range", &["int(1e19)", "int(-9223372036854775808.0)", "uint(-1)", "uint(-0.5)"]);
    fail("is not a", &["int('1.0')", "uint('+1')", "double('')", "bool('yes')"]);
    fail("not UTF-8", &[r"string(b'\xff')"]);
    fail("cannot be applied to (null_type)", &["string(dyn(null))"]);
}
