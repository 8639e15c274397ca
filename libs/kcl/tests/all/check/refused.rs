//! Each static error: a program, its line, and a part of the message.

use crate::check::{PERSON, refusal};

fn assert_refused(before: &str, rows: &[(&str, u32, &str)]) {
    for &(program, line, cause) in rows {
        let report = refusal(&format!("{before}{program}")).expect(program);
        let found = report.place.as_ref().map(|place| place.line);
        let line = line + before.matches(';').count() as u32;
        assert!(found == Some(line) && report.message.contains(cause), "{program}: {report}");
    }
}

#[test]
fn names() {
    assert_refused(
        "",
        &[
            ("region = 1;a = regoin", 2, "did you mean 'region'"),
            ("a = true", 1, "did you mean 'True'"),
            ("a = json.encode(1)", 1, "add 'import json'"),
            ("a = [x for x in [1]] + [x]", 1, "'x' is not defined"),
            ("a = {b = c, c = 1}", 1, "'c' is not defined"),
            ("f = lambda {; a = b; b = 1;}", 2, "'b' is not defined"),
            ("type A = B;type B = int", 1, "'B' is not defined"),
            ("type A = [A]", 1, "'A' is not defined"),
            ("type int = str", 1, "built-in type"),
            ("import math;a = math.cell(1)", 2, "did you mean 'ceil'"),
            ("import math;import json as math", 2, "two imports"),
            ("import math;a = math", 2, "is no value"),
            ("import k;a = k.nmae;#@k.k;name = 1", 2, "did you mean 'name'"),
            ("import k;a = k.b;#@k.k;b = 1;;;c = d", 4, "'d' is not defined"),
        ],
    );
}

#[test]
fn assignments() {
    assert_refused(
        "",
        &[
            ("a = 1;a = 2", 2, "name it '_a'"),
            ("if 1:; a = 1;else:; a = 2", 4, "cannot change"),
            ("a = {};a.b = 2", 2, "cannot change"),
            ("a = 1;a += 1", 2, "cannot change"),
            ("b = 1 + 's';a = 1;a = 2", 3, "cannot change"),
            ("import math;math = 1", 2, "is an import"),
            ("a: int = 's'", 1, "'a' must be int, but this is \"s\""),
            ("a: list = [1]", 1, "written [item]"),
            ("a: 'x' | 'y' = 'z'", 1, "must be \"x\" | \"y\""),
            ("a: {str:int} = {;b = 's';}", 2, "'b' must be int"),
            ("_a = 1;_a = 's'", 2, "must be int"),
            ("_a = [1];_a += ['s']", 2, "must be [int]"),
            ("_a = {b = 1};_a.b = 's'", 2, "this part of '_a'"),
            ("_a: int = 1;_a: str = 's'", 2, "cannot become str"),
        ],
    );
}

#[test]
fn expressions() {
    assert_refused(
        "",
        &[
            ("a = 1 + 's'", 1, "'+' does not work on int and str"),
            ("a = {} + {}", 1, "'|' merges"),
            ("a = [1] < [2]", 1, "'<' does not work"),
            ("a = 1 in 2", 1, "'in' does not work"),
            ("a = -'s'", 1, "takes a number"),
            ("a = 1 // 0", 1, "divides by zero"),
            ("a = 1 as str", 1, "converts nothing"),
            ("a = 's'.uper()", 1, "did you mean 'upper'"),
            ("a = [;1].append(2)", 2, "lists have no methods"),
            ("a = [1]['s']", 1, "the index must be int"),
            ("a = {}[1:]", 1, "a slice needs"),
            ("a = {1: 2}", 1, "a key must be str"),
            ("a = [{k = 1} for k in [1]]", 1, "a key must be str"),
            ("a = [{k: 1} for k in [{}]]", 1, "a key must be str"),
            ("a = {b += 1}", 1, "adds a list"),
            ("a = [*1]", 1, "'*' spreads"),
            ("a = {**[1]}", 1, "'**' spreads"),
            ("a = [x for x in 1]", 1, "a loop runs over"),
            ("assert True, 1", 1, "the message must be str"),
        ],
    );
}

#[test]
fn calls() {
    assert_refused(
        "f = lambda size: int, unit = 1 {size};",
        &[
            ("a = f()", 1, "needs a value for 'size'"),
            ("a = f(1, 2, 3)", 1, "at most 2 arguments"),
            ("a = f(1, unti=2)", 1, "did you mean 'unit'"),
            ("a = f(size=1, size=2)", 1, "given twice"),
            ("a = f(;'s';)", 2, "argument of f must be int"),
            ("a = f(1) + 's'", 1, "int and str"),
            ("a = f(1)()", 1, "cannot be called"),
            ("a = len(1)", 1, "argument of len"),
            ("g: (str) -> int = f", 1, "must be (str) -> int"),
            ("g = lambda a = 1, b {1}", 1, "has no default"),
            ("g = lambda -> str {; 1;}", 2, "result must be str"),
            ("g = lambda {; if 1:;  2;}", 2, "last statement"),
        ],
    );
}

#[test]
fn instances() {
    assert_refused(
        PERSON,
        &[
            ("p = P {}", 1, "needs a value for 'name'"),
            ("p = P {;nmae = 'a';}", 1, "did you mean that by 'nmae'"),
            ("p = P {;name = 'a';aeg = 1;}", 3, "did you mean 'age'"),
            ("p = P {name.first = 'a'}", 1, "'name' must be str"),
            ("p = P {if 1: age = 'a'}", 1, "'age' must be int"),
            ("d = {n = 1};e = d {n = 's'}", 2, "'n' must be int"),
            ("d = {size = 1};p = P {**d}", 2, "no attribute 'size'"),
            ("p: {str:[P]} = {a = [{;size = 1;}]}", 2, "no attribute 'size'"),
            ("p: P | int = {size = 1}", 1, "no attribute 'size'"),
            ("p: {str:} = P {name = 'a'}", 1, "but this is P"),
            ("p: P {name = 'a'};p: P {age = 's'}", 2, "'age' must be int"),
            ("p = P(1) {name = 'a'}", 1, "at most 0 arguments"),
            ("f = lambda p: P {p.size}", 1, "no attribute 'size'"),
            ("f = lambda -> P {{size = 1}}", 1, "no attribute 'size'"),
            ("n = 1;p = n {}", 2, "follows a schema"),
        ],
    );
}

#[test]
fn declarations() {
    assert_refused(
        PERSON,
        &[
            ("schema P:; a: int", 1, "declared twice"),
            ("if 1:; schema Q:;  a: int", 2, "top level"),
            ("schema Q:; a: int = 's'", 2, "'a' must be int"),
            ("schema Q:; a: int; check:;  b", 4, "'b' is not defined"),
            ("schema Q:; @old; a: int", 2, "no such decorator"),
            ("schema Q:; @deprecated(strict='s'); a: int", 2, "must be bool"),
            ("schema Q(P):; name: int", 2, "may narrow"),
            ("schema Q(P):; name?: str", 2, "remove the '?'"),
            ("schema Q(P):; name = 1", 2, "must be str"),
            ("schema A(B):; a: int;schema B(A):; b: int", 1, "inherits from itself"),
            ("mixin AMixin:; a: int;schema Q(AMixin):; b: int", 3, "no mixin or protocol"),
            ("schema W:; p: P;schema Q(W.p):; b: int", 3, "cannot stand here"),
            ("schema Q:; mixin [P]", 2, "ends in 'Mixin'"),
            ("protocol Q:; a: int", 1, "ends in 'Protocol'"),
            ("protocol QProtocol:; a = 1", 1, "only declares"),
            ("mixin QMixin for P:; a = 1", 1, "name a protocol"),
            ("schema Q for P:; a = 1", 1, "only a mixin or a rule"),
            ("rule R(P):; True", 1, "name a rule"),
            ("schema Q[a]:; a = 1", 1, "rename the parameter"),
            ("schema Q:; a: {str:int} = {;  b = 's'; }", 3, "'b' must be int"),
            ("schema Q:; [int]: int", 1, "key is str"),
            ("schema Q:; a: str; [str]: int", 2, "write [...str]"),
            ("schema Q:; a: int; [a: str]: int", 3, "also an attribute"),
            ("schema Q:; [str]: int;q = Q {a = 's'}", 3, "'a' must be int"),
        ],
    );
}

/// Official KCL runs these, but gives the schema in place of the value or the key.
#[test]
fn a_name_that_stands_for_its_schema_is_no_value() {
    assert_refused(
        PERSON,
        &[
            ("p: P = {name = 'a'};q = p {name = 'b'};r = p", 3, "write 'p | {...}'"),
            ("r = [p];p: P {name = 'a'};q = p {name = 'b'}", 1, "write 'p | {...}'"),
            ("p: P = {name = 'a'};q = p {name = 'b'};r = {p = 1}", 3, "write 'p | {...}'"),
            ("schema W:; p?: P;w = W {};q = w.p {name = 'b'};r = w.p", 5, "write 'w.p | {...}'"),
        ],
    );
}
