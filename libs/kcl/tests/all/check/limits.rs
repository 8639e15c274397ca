//! Programs whose types or schemas would be endless, or double at each line.

use crate::check::refusal;

/// Checks `first`, then `step` for each number, and at last an error, which must still be found.
fn assert_ends(first: &str, step: impl Fn(usize, usize) -> String) {
    let steps: String = (1..5_000).map(|at| step(at, at - 1)).collect();
    let report = refusal(&format!("{first};{steps}last = 1 + 's'")).expect(first);
    assert!(report.message.contains("int and str"), "{first}: {report}");
}

#[test]
fn types_that_grow_with_each_line() {
    assert_ends("_a0 = [1]", |n, m| format!("_a{n} = [_a{m}];_a{n} = [_a{m}];"));
    assert_ends("a0 = {}", |n, m| format!("a{n} = {{x = a{m}, y = [a{m}]}};"));
    assert_ends("a0 = {}", |n, m| format!("a{n} = {{**a{m}, k{n} = 1}} | a{m};"));
    assert_ends("f0 = lambda {1}", |n, m| format!("f{n} = lambda {{f{m}}};"));
    assert_ends("type T0 = int", |n, m| {
        format!("type T{n} = [T{m}] | {{str:T{m}}};a{n}: T{n} = [];")
    });
    assert_ends("type T0 = int", |n, m| format!("type T{n} = T{m} | T{m};"));
}

#[test]
fn long_and_circular_families() {
    assert_ends("schema S0:; a: int", |n, m| format!("schema S{n}(S{m}):; b{n}: int = a;"));
    assert_ends("schema S0Mixin:; mixin [S9Mixin]", |n, m| {
        format!("schema S{n}Mixin:; mixin [S{m}Mixin, S{m}Mixin]; b = a;")
    });
}

#[test]
fn a_type_over_the_limit_accepts_all_that_it_stood_for() {
    let items: String = (0..100).map(|at| format!("{at}, 's{at}', ")).collect();
    assert_eq!(refusal(&format!("l = [{items}];_a = l[0];_a = 1;_a = 's'")), None);
}
