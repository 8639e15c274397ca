//! `kind: Guest`: where a guest comes from, and the limits that an input sets.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::support::*;

fn limited(act: Value, limits: Value) -> Value {
    let mut input = guest(HOSTILE, json!({"run": act}));
    input["spec"]["limits"] = limits;
    input
}

#[tokio::test]
async fn the_operator_chooses_the_guest_for_a_step_with_no_input() {
    let function = function_with(|options| options.default_guest = Some(FROZEN.into()));
    let mut sent = request(json!({}));
    sent.input = None;
    assert_eq!(output(&function.run(sent).await), json!({"prepared": null}));
}

#[tokio::test]
async fn an_input_narrows_limits_and_never_widens_them() {
    let function = function();
    for (act, limits, words) in [
        (json!("loop"), json!({"fuel": "5M"}), ["(limit 5000000)", "spec.limits.fuel"]),
        (json!("loop"), json!({"fuel": "5G"}), ["(limit 400000000)", "--fuel"]),
        (json!({"hold": 20}), json!({"memory": "16Mi"}), ["(16.0 MiB)", "spec.limits.memory"]),
        (json!({"hold": 40}), json!({"memory": "1Gi"}), ["(32.0 MiB)", "--memory-limit"]),
        (Value::Null, json!({"memory": 1}), ["(1 B)", "spec.limits.memory"]),
        (Value::Null, json!({"fuel": "lots"}), ["input.spec.limits.fuel", "such as"]),
    ] {
        assert_mentions(fatal(&run(&function, limited(act, limits)).await), &words);
    }
}

#[tokio::test]
async fn a_guest_that_is_not_there_gets_advice() {
    let function = function_with(|options| options.guest_dir = None);
    let misspelt = run(&function, guest("miror", Value::Null)).await;
    assert_mentions(fatal(&misspelt), &["no --guest-dir", r#"did you mean "mirror"?"#]);
}

#[tokio::test]
async fn only_components_inside_the_guest_directory_are_loaded() {
    let outer = tempfile::tempdir().unwrap();
    let inner = outer.path().join("inner");
    let outside = outer.path().join("outside.wasm");
    fs::create_dir(&inner).unwrap();
    fs::copy(GUEST_DIR.join(MIRROR), &outside).unwrap();
    std::os::unix::fs::symlink(&outside, inner.join("link.wasm")).unwrap();
    fs::write(inner.join("text.wasm"), "text").unwrap();
    fs::write(inner.join("module.wasm"), b"\0asm\x01\0\0\0").unwrap();
    fs::write(inner.join("empty.wasm"), b"\0asm\x0d\0\x01\0").unwrap();

    let function = function_with(|options| options.guest_dir = Some(inner));
    for (source, cause) in [
        ("../outside.wasm", "no such file"),
        (outside.to_str().unwrap(), "no such file"),
        ("link.wasm", "no such file"),
        ("text.wasm", "not a WebAssembly component"),
        ("module.wasm", "not a WebAssembly component"),
        ("empty.wasm", "does not export `run`"),
    ] {
        assert_mentions(fatal(&run(&function, guest(source, json!({}))).await), &[source, cause]);
    }
}

#[tokio::test]
async fn a_replaced_file_is_loaded_anew() {
    let folder = tempfile::tempdir().unwrap();
    let function = function_with(|options| options.guest_dir = Some(folder.path().into()));
    for (file, has_output) in [(MIRROR, true), (HOSTILE, false)] {
        fs::copy(GUEST_DIR.join(file), folder.path().join("own.wasm")).unwrap();
        let answer = run(&function, guest("own.wasm", json!({}))).await;
        assert_eq!(output(&answer) != json!({}), has_output);
    }
}

#[tokio::test]
async fn compiled_code_is_reused_from_disk_unless_it_is_damaged() {
    let cache = tempfile::tempdir().unwrap();
    let start_and_run = async || {
        let function =
            function_with(|options| options.sandbox.cache_dir = Some(cache.path().into()));
        output(&run(&function, guest(MIRROR, json!({}))).await);
        let entries: Vec<_> = fs::read_dir(cache.path().join("compiled")).unwrap().collect();
        let [Ok(entry)] = &entries[..] else { panic!("one entry, not {entries:?}") };
        (entry.path(), entry.metadata().unwrap().ino())
    };
    let (entry, written) = start_and_run().await;
    assert_eq!(start_and_run().await.1, written);

    let whole = fs::read(&entry).unwrap();
    let mut damaged = whole.clone();
    damaged[whole.len() / 2] ^= 1;
    fs::write(&entry, &damaged).unwrap();
    start_and_run().await;
    assert!(fs::read(&entry).unwrap() != damaged);
}
