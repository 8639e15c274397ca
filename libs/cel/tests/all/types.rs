use crate::{fail, hold, refused};

#[test]
fn the_result_must_be_known_to_be_a_bool() {
    refused("add \"== true\"", &["context.a", "true ? context.a : false", "[true, 1][0]", "[][0]"]);
    refused("its type is list(int)", &["[1].map(x, x)"]);
    hold("[true][0] && {'a': true}.a && !dyn(false)");
}

#[test]
fn known_types_must_agree_even_where_nothing_runs() {
    refused(
        "cannot be applied",
        &["true || 1 == 1.0", "1 < 1u", "1 == null", "'a' in [1]", "[1] == ['a']", "size(1) > 0"],
    );
    refused("cannot be applied", &["context.a + 1 == 1.0", "[1].map(x, 'a')[0] > 1"]);
    refused("expected a bool, found int", &["true || 1", "1 ? true : true", "[1].all(x, x)"]);
    refused("one type", &["(true ? 1 : 'a') == 1"]);
    refused("has no fields", &["'a'.b == 1", "has([1].a)"]);
    refused("a list or a map", &["'ab'.all(x, true)"]);
    hold("[] + [1] == [1] && [[], [1]][1][0] == 1 && timestamp(0) != null && 1 in [1.0, 'a']");
}

#[test]
fn a_conversion_takes_a_key_of_a_dyn_for_its_own_type() {
    fail("wrap it in dyn()", &["int(dyn({'a': 1.0})['a'])", "string(dyn({'a': 1})['a'])"]);
    hold("int(dyn(dyn({'a': 1.0})['a'])) == 1 && int(dyn({'a': 1.0}).a) == 1");
    hold("int(dyn({'a': 1})['a']) == 1 && int(dyn([1.0])[0]) == 1");
}

#[test]
fn only_the_standard_names_are_declared() {
    refused("did you mean \"observed\"?", &["observd == null"]);
    refused("did you mean \"connection_details\"?", &["has(desired.composite.connectionDetails)"]);
    refused("standard functions", &["'a'.upperAscii() == 'A'", "[1].existsOne(x, true)"]);
    refused("write it as", &["contains('a', 'a')", "'1'.int() == 1", "has(context)", "[].all(x)"]);
    refused("unknown variable", &["[1].all(x, true) && x == 1"]);
}

#[test]
fn an_inner_variable_hides_an_outer_one() {
    hold(
        "
        [1].all(x, ['a'].all(x, x == 'a') && x == 1)
        [1].all(context, context == 1 && size(.context) == 0)
        [2].all(int, int(1.0) < int)
        ",
    );
}

#[test]
fn a_bare_field_compiles_only_as_a_dynamic_condition() {
    use bulkhead_cel::{Arena, Scope, compile, compile_dynamic};

    let arena = Arena::default();
    assert!(compile(&arena, "context.on", Scope::Request).is_err());
    assert!(compile_dynamic(&arena, "context.on", Scope::Request).is_ok());
    assert!(compile_dynamic(&arena, "'on'", Scope::Request).is_err());
}
