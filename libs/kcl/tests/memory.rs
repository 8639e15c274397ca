//! The memory of a run follows what is live, not all that was ever made.
#![allow(unsafe_code, reason = "only an allocator can count the bytes")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use bulkhead_kcl_lang::formats::json;
use bulkhead_kcl_lang::{Host, MemoryFiles, Settings, Style, Value, compile, run};

const KB: isize = 1000;

thread_local! {
    static LIVE: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

/// Counts each thread's bytes. A block that is resized counts as if it stayed in place.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: isize) {
    LIVE.set(LIVE.get() + bytes);
    PEAK.set(PEAK.get().max(LIVE.get()));
}

// SAFETY: every call goes to `System` as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed());
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.cast_signed() - layout.size().cast_signed());
        // SAFETY: the caller's promise is the same.
        unsafe { System.realloc(block, layout, size) }
    }
}

struct Options;

impl<'a> Host<'a> for Options {
    fn option(&self, _name: &str) -> Option<Value<'a>> {
        json::read(r#"{"spec": {"tags": ["a", "b", "c", "d"], "size": 1}}"#).ok()
    }
}

/// Checks a program's `x`, and that it leaves nothing behind. Gives the most bytes that it held.
fn peak(source: &str, expected: &str) -> isize {
    let entries = vec!["main.k".to_owned()];
    let layout = bulkhead_kcl_lang::Layout { entries, ..Default::default() };
    let code = compile(&MemoryFiles::from_iter([("main.k", source)]), &layout).unwrap();
    let expected = format!(r#"{{"x": {expected}}}"#);
    let before = LIVE.get();
    PEAK.set(before);
    let output = run(&code, &Options, Settings::default()).unwrap();
    let style = Style { skip_private: true, ..Style::default() };
    assert_eq!(output.to_json(&style).unwrap(), expected, "{source}");
    drop(output);
    assert_eq!(LIVE.get(), before, "{source}");
    PEAK.get() - before
}

#[test]
fn a_result_that_grows_step_by_step_is_held_once_or_twice() {
    let lines = "_lines = ['k' * 100 for i in range(2000)]\n";
    let join = "x = len(reduce(lambda text, line { text + line }, _lines, ''))";
    let recursion = "_g = lambda l, n { l if n == 0 else _g(l + [n], n - 1) }\n";
    for (source, expected, most) in [
        (&*format!("{lines}{join}"), "200000", 900 * KB),
        (
            "x = len(reduce(lambda text, i { '${text}0123456789' }, range(2000), ''))",
            "20000",
            150 * KB,
        ),
        ("x = len(reduce(lambda l, i { l + [i] }, range(1000), []))", "1000", 150 * KB),
        ("x = len(reduce(lambda l, i { [*l, i] }, range(1000), []))", "1000", 150 * KB),
        ("x = len(reduce(lambda d, i { d | {'r${i}' = i} }, range(500), {}))", "500", 200 * KB),
        ("x = len(reduce(lambda d, i { {**d, 'r${i}' = i} }, range(500), {}))", "500", 200 * KB),
        (&format!("{recursion}x = sum([len(_g([], 20)) for i in range(200)])"), "4000", 50 * KB),
    ] {
        let peak = peak(source, expected);
        assert!(peak < most, "{source}: {peak}");
    }
}

#[test]
fn what_a_round_of_a_loop_makes_is_freed_with_the_round() {
    let preamble = "import json\nimport runtime\nimport yaml\n\
        schema Plain:\n    text: str = 'k' * 1000\n\
        schema Helped:\n    text: str = 'k' * 1000\n    size: int = (lambda { len(text) })()\n\
        schema Cyclic:\n    text: str = 'k' * 1000\n    ways: any = {size = lambda { len(text) }}\n\
        _change = lambda d {\n    d.size += 1\n    d\n}\n";
    for round in [
        "('k' * 1000).upper().split('K', 5)",
        "[str(n) for n in range(20)]",
        "json.decode(json.encode(option('params')))",
        "yaml.decode(yaml.encode(option('params')))",
        "_change(option('params').spec)",
        "runtime.catch(lambda { [1][i + 1] })",
        "Plain {} | {text = 'j' * 1000}",
        "Helped {}",
        "Cyclic {}.ways.size()",
    ] {
        let source =
            format!("{preamble}_n = range(40)\nx = all j in _n {{ all i in _n {{ {round} }} }}");
        let peak = peak(&source, "true");
        assert!(peak < 100 * KB, "{round}: {peak}");
    }
}

#[test]
fn a_lambda_reads_its_instance_however_many_are_made_after_it() {
    let source = "schema S:\n    n: int\n    get: any = lambda { n }\n\
        _getters = [[S {n = -1}, S {n = i}.get, S {n = -2}][1] for i in range(200)]\n\
        x = [get() for get in _getters] == range(200)";
    peak(source, "true");
}

#[test]
fn a_part_of_a_string_does_not_keep_the_whole() {
    let source = "x = len([('a,' + 'k' * 10000).split(',')[0] for i in range(200)])";
    assert!(peak(source, "200") < 100 * KB);
}

#[test]
fn a_large_buffer_has_little_room_to_spare() {
    // Each is just past a size at which a buffer would double.
    let items = 66_000 * size_of::<Value>().cast_signed();
    let text = 2100 * KB;
    let lines = "['k' * 1000] * 2100";
    for (source, expected, size) in [
        ("x = len([i for i in range(264) for j in range(250)])", "66000", items),
        (&format!("x = len(''.join({lines}))"), "2100000", text),
        (&format!("x = len(str({lines}))"), "2104200", text),
        (&format!("import json\nx = len(json.encode({lines}))"), "2108400", text),
        (&format!("import yaml\nx = len(yaml.encode({lines}))"), "2106300", text),
    ] {
        let peak = peak(source, expected);
        assert!(peak < size + size / 5, "{source}: {peak}");
    }
}

#[test]
fn a_value_of_any_depth_is_freed_on_a_small_stack() {
    for wrapped in ["[inner]", "{a = inner}", "lambda { inner }", "S(inner) {}"] {
        let source = format!(
            "schema S[argument]:\n    n?: int\n\
             x = bool(reduce(lambda inner, i {{ {wrapped} }}, range(30000), None))"
        );
        peak(&source, "true");
    }
}
