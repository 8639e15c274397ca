//! Memory follows what a template still holds, not all that it has made.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use super::*;

const MIB: isize = 1 << 20;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

/// Counts each thread's bytes, since tests run side by side.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: isize) {
    HELD.set(HELD.get() + bytes);
    PEAK.set(PEAK.get().max(HELD.get()));
}

#[expect(unsafe_code, reason = "an allocator takes raw pointers")]
// SAFETY: every call goes on to `System` as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller's promise is the same.
        unsafe { System.realloc(block, layout, size) }
    }
}

/// The most bytes that a run holds. `$big` is a text of 20 kB, and so is a member of each resource.
fn peak(template: &str) -> isize {
    let object = json!({"kind": "App", "spec": {"name": "a", "text": "x".repeat(20_000)}});
    let start =
        r#"{{ define "echo" }}{{ . }}{{ end }}{{ $big := repeat 20000 "x" }}{{ $v := list }}"#;
    let fixture = inline(&format!("{start}{template}{OUT}"))
        .composite(object.clone())
        .observed("db", object.clone())
        .required("vpcs", [object]);
    let before = HELD.get();
    PEAK.set(before);
    assert_eq!(fixture.run(run).desired("out")["kind"], "A");
    PEAK.get() - before
}

/// Each body makes at least 4 MB in all.
#[track_caller]
fn assert_small_in_a_loop(bodies: &[&str]) {
    for body in bodies {
        let peak = peak(&format!("{{{{ range 200 }}}}{body}{{{{ end }}}}"));
        assert!(peak < MIB, "{peak} bytes for {body}");
    }
}

#[test]
fn what_a_loop_replaces_is_freed() {
    assert_small_in_a_loop(&[
        r#"{{ $v = printf "%s%0200d\n" $v . }}"#,
        "{{ $v = concat $v (until 20) }}",
        "{{ $v = prepend (until 1000) . }}",
        "{{ $v = append (until 1000) . }}",
        "{{ $v = slice (append (append $v 0) (print $big .)) (len $v) }}",
        r#"{{ $v = merge (dict "a" (dict)) (dict "a" (dict "b" (print $big .))) }}"#,
        r#"{{ $_ := set $ "a" (print $big .) }}"#,
        r#"{{ $v = dict "a" $big | toYaml | fromYaml }}"#,
        r#"{{ $v = include "echo" $big }}"#,
        r#"{{ $v = (getCompositeResource $).spec | toJson }}"#,
    ]);
}

#[test]
fn a_small_part_keeps_no_large_value_alive() {
    assert_small_in_a_loop(&[
        "{{ $v = append $v (getCompositeResource $).spec.name }}",
        r#"{{ $v = append $v (getComposedResource $ "db").spec.name }}"#,
        r#"{{ $v = append $v (first (getExtraResources $ "vpcs")).resource.spec.name }}"#,
        "{{ $v = append $v (deepCopy $).observed.composite.resource.spec.name }}",
        "{{ $v = append $v (print . $big | trunc 5) }}",
        r#"{{ $v = append $v (print "a," $big | splitList "," | first) }}"#,
        r#"{{ $v = append $v (print "a: b\nc: " $big | fromYaml).a }}"#,
        r#"{{ $v = append $v (list "a" $big | toJson | fromJson | first) }}"#,
    ]);
}

#[test]
fn cycles_that_nothing_holds_are_freed() {
    assert_small_in_a_loop(&[
        r#"{{ $d := dict "a" (print $big .) }}{{ $_ := set $d "self" $d }}"#,
        r#"{{ $d := dict "a" (print $big .) }}{{ $_ := merge $d (dict "b" (list (dict "c" $d))) }}"#,
        r#"{{ $d := dict }}{{ $_ := set $d "a" (list (until 100) (print $big .) $d) }}"#,
        r#"{{ $l := list (print $big .) }}{{ $_ := append $l $l }}"#,
        r#"{{ $p := fromYaml "1: {}" }}{{ $_ := set (index $p 1) "a" (list $p (print $big .)) }}"#,
    ]);
}

#[test]
fn cycles_that_something_holds_stay_whole() {
    let template = r#"{{ $held := list }}
        {{- range 500 }}{{ $d := dict "n" . }}{{ $_ := set $d "next" (list (dict "back" $d)) }}
        {{- if eq (mod . 5) 0 }}{{ $held = append $held $d.next }}{{ end }}{{ end }}
        {{- $sum := 0 }}{{ range $held }}{{ $sum = add $sum (first (first .).back.next).back.n }}{{ end }}
        {{- $sum }}"#;
    assert_renders(&[(template, "24750")]);
}

#[test]
fn a_deep_value_is_freed_with_little_stack() {
    let template = r#"{{ $v := 0 }}{{ range 50000 }}{{ $v = dict "a" (list $v) }}{{ end }}{{ $v = 1 }}{{ $v }}"#;
    assert_renders(&[(template, "1")]);
}

#[test]
fn a_large_value_takes_little_more_than_its_size() {
    for template in [
        r#"{{ $v = repeat 9000000 "x" }}"#,
        r#"{{ define "long" }}{{ range 450 }}{{ $ }}{{ end }}{{ end }}{{ $v = include "long" $big }}"#,
        "{{ range 450 }}{{ $v = append $v (print $big .) }}{{ end }}",
    ] {
        let peak = peak(template);
        assert!((9_000_000..11_000_000).contains(&peak), "{peak} bytes for {template}");
    }
}
