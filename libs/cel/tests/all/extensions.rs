//! What kpt's `when` adds to the language.

use bulkhead_cel::{Arena, Scope, compile, on_resources};

use crate::refused;

const RESOURCE: &str = r#"{"data":{"stage":"Prod"},"kind":"ConfigMap","ports":[443,80]}"#;

fn evaluate(source: &str) -> Result<bool, String> {
    let arena = Arena::default();
    compile(&arena, source, Scope::Resources)
        .and_then(|program| on_resources(&arena, program, [RESOURCE.to_owned()].into_iter()))
        .map_err(|error| error.to_string())
}

#[track_caller]
fn hold(lines: &str) {
    for source in lines.lines().filter(|line| !line.trim().is_empty()) {
        assert_eq!(evaluate(source), Ok(true), "{source}");
    }
}

#[test]
fn strings_count_characters() {
    hold(
        r#"
        resources[0].data.stage.lowerAscii() == 'prod' && 'aé'.upperAscii() == 'Aé'
        'éab'.charAt(1) == 'a' && 'a'.charAt(1) == '' && ' a\n'.trim() == 'a'
        'éaba'.indexOf('a') == 1 && 'éaba'.indexOf('a', 2) == 3 && 'a'.indexOf('b') == -1
        'éaba'.lastIndexOf('a') == 3 && 'éaba'.lastIndexOf('a', 2) == 1 && 'é'.lastIndexOf('') == 1
        'éab'.substring(1) == 'ab' && 'éab'.substring(0, 2) == 'éa'
        'aaa'.replace('a', 'b') == 'bbb' && 'aaa'.replace('a', 'b', 1) == 'baa'
        'a,b,c'.split(',') == ['a', 'b', 'c'] && 'a,b,c'.split(',', 2) == ['a', 'b,c']
        'éab'.split('', 2) == ['é', 'ab'] && 'a'.split(',', 0) == [] && ''.split('') == []
        ['a', 'b'].join() == 'ab' && ['a', 'b'].join('-') == 'a-b'
        strings.quote('a"\n\a') == r'"a\"\n\a"'
    "#,
    );
}

#[test]
fn lists_and_sets() {
    hold("
        sets.contains(resources[0].ports, [80]) && !sets.contains([1], [1, 2])
        sets.equivalent([1, 1, 2], [2, 1]) && sets.intersects([1, 2], [2]) && !sets.intersects([1], [])
        [1, 2, 3].slice(1, 3) == [2, 3] && [1, 2, 1].distinct() == [1, 2] && [1, 2].reverse() == [2, 1]
        [[1], [2, 3]].flatten() == [1, 2, 3] && [[[1]], [[2]]].flatten(2) == [1, 2]
        resources[0].ports.sort() == [80, 443] && ['bb', 'c'].sortBy(x, size(x)) == ['c', 'bb']
        resources.sortBy(r, r.kind)[0].kind == 'ConfigMap'
        lists.range(3) == [0, 1, 2] && 1 < 1.5 && 2u > 1
    ");
}

#[test]
fn loops_with_two_variables() {
    hold("
        resources[0].data.exists(key, value, key == 'stage' && value == 'Prod')
        [5, 6].all(i, x, x == i + 5) && [5, 6].existsOne(i, x, i == 1) && ![5, 5].exists_one(i, x, x == 5)
        [5, 6].transformList(i, x, i > 0, x + i) == [7] && {'a': 1}.transformMap(k, v, v + 1) == {'a': 2}
        {'a': 'b'}.transformMapEntry(k, v, {v: k}) == {'b': 'a'}
    ");
}

#[test]
fn optional_values() {
    hold("
        resources.all(r, r.?data.stage.orValue('') == 'Prod' && r.?metadata.labels['a'].orValue('x') == 'x')
        resources[?0].hasValue() && !resources[?1].kind.hasValue() && resources[0].?ports[1].value() == 80
        has(resources[0].?data.stage) && !has(resources[0].?spec.size)
        optional.of(1).orValue(1 / 0) == 1 && optional.none().or(optional.of(2)) == optional.of(2)
        !optional.ofNonZeroValue('').hasValue() && [1, 2].last().value() == 2 && ![].first().hasValue()
        optional.of(1).optMap(x, x + 1).value() == 2 && !optional.of([1]).optFlatMap(x, x[?1]).hasValue()
        [optional.of(1), optional.none()].unwrapOpt() == [1]
    ");
}

#[test]
fn an_absent_item_of_a_literal_is_left_out() {
    hold(
        "
        [1, ?optional.of(2), ?optional.none()] == [1, 2] && [optional.none()].size() == 1
        {?'stage': resources[0].?data.stage, ?'size': resources[0].?spec.size} == {'stage': 'Prod'}
    ",
    );
}

#[test]
fn format_fills_its_clauses() {
    hold(
        r#"
        '%s-%d%%'.format([resources[0].kind, resources[0].ports[1]]) == 'ConfigMap-80%'
        '%b %o %x %X %x %b'.format([5, 8u, -255, 255, 'hi', true]) == '101 10 -ff FF 6869 1'
        '%f %.2f'.format([0.5, -1234.567]) == '0.500000 -1,234.57'
        '%s'.format([['a', 1.5, null, duration('1m')]]) == '["a", 1.500000, null, duration("60s")]'
        '%s'.format([resources[0].data]) == '{"stage":"Prod"}'
    "#,
    );
}

#[test]
fn misuse_fails() {
    for (source, cause) in [
        ("'a'.charAt(2) == ''", "out of range"),
        ("[1].slice(1, 0) == []", "out of range"),
        ("1.lowerAscii() == ''", "cannot be applied to (int)"),
        ("resources[0].ports.join() == ''", "does not take values of these types"),
        ("resources.sort() == []", "one type that has an order"),
        ("resources[?1].value() == 1", "there is no value"),
        ("[1, 2].transformMapEntry(i, x, {0: x}) == {}", "the same key"),
        ("'%s %s'.format([1]) == ''", "more clauses"),
        ("'%d'.format(['1']) == ''", "does not take a value of this type"),
        ("[?1] == []", "expected an optional value"),
        ("[1].all(x, x, true)", "different names"),
    ] {
        let error = evaluate(source).expect_err(source);
        assert!(error.contains(cause), "{source}: {error}");
    }
}

#[test]
fn other_scopes_have_none_of_it() {
    refused("standard functions", &["'A'.lowerAscii() == 'a'", "[1].sort() == [1]"]);
    refused("cannot be applied", &["1 < 1.5"]);
}
