//! Programs that come close to an error, and that official KCL does not refuse.

use crate::check::{PERSON, refusal};

fn assert_accepted(before: &str, programs: &[&str]) {
    for program in programs {
        assert_eq!(refusal(&format!("{before}{program}")), None, "{program}");
    }
}

#[test]
fn variables_and_expressions() {
    assert_accepted(
        "",
        &[
            "b = a;a = 1",
            "_a = None;_a = 1;_b = [];_b = ['s'];_c = {};_c.x = 1;_c.x = 's'",
            "_a: int | str = 1;_a = 's';_b = 1.0;_b = 1",
            "s = 'a';b: 'a' | 'b' = s",
            "a = 1;f = lambda {; a = 's'; a + 's';}",
            "d = {x = 1, y = 's'};a = d.x + 1;b = d['y'] + 's'",
            "d = {x = 1, y = x + 1}",
            "x = option('x');a = x.y[nope].z(1) + 1;b = x {c = nope}",
            "a = [v + 1 for _, v in {x = 1}];b = [{k = 1} for k in ['x']]",
            "x: int | str = 1;a = (x as int) + 1",
            "f = lambda a, b = 1 {a};x = f(a=1);g: (int) -> float = lambda n {1}",
            "_b = 1;_b = not _b",
            "if False:; a = [{k = [x for x in [1]]} for k in [1]];b = 1",
            "len = 1;a = len + 1",
            "import units;a: units.NumberMultiplier = 1Ki",
        ],
    );
}

#[test]
fn schemas() {
    assert_accepted(
        PERSON,
        &[
            "p: P {age = 1};p: P {name = 'a'}",
            "p: [P] = [{name = 'a'}];q: P | {str:} = {other = 1}",
            "p: P {name = 1};p: P {name = 'a'}",
            "schema Q[a = nope]:; b = a",
            "_s = 's';schema Q:; _s += 1",
            "f = lambda {; p: P = {size = 1}; p;}",
            "schema Q(P):; name: 'a'; age: int = 1; next = age + 1",
            "schema Q:; p: P = P {};q = Q {p.name = 'a'}",
            "schema Q:; kind: 'Q';q = Q {}",
            "schema Q:; [...str]: int; name: str;q = Q {name = 'a', other = 1}",
            "mixin NameMixin:; full = first + last",
            "protocol AProtocol:; [str]: int;rule R for AProtocol:; n > 0;r = R {n = 1}",
            "type T = P;t = T {name = 'a'};all_of_them = P.instances()",
        ],
    );
}

#[test]
fn a_package_that_nothing_uses() {
    assert_accepted("", &["import k;a = 1;#@k.k;b = 1 + 's'"]);
}

#[test]
fn what_only_the_newer_version_refuses() {
    assert_accepted(
        PERSON,
        &[
            "if False:; p = P {}",
            "f = lambda {P {}}",
            "schema Q:; people: [P] = [{size = 1}]",
            "f = lambda {g(1, 2)};g = lambda {1}",
            "import k;a = k._b;#@k.k;_b = 1",
        ],
    );
}
