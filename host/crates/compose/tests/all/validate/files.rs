//! Which files are read, and where findings point in them.

use super::*;

const BROKEN: &str = "\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
spec:
  pipeline:
  - step: one
    functionRef: {name: function-bulkhead}
    input:
      warning: [odd]
      code: |
        a = 1
        b = c
  compositeTypeRef: {apiVersion: a/v1, kind: A}
";

#[tokio::test]
async fn text_shows_the_line_of_a_program_and_only_the_place_of_anything_else() {
    let (verdict, printed) = validate(&[("a.yaml", BROKEN.as_bytes())], &["./a.yaml"]).await;
    assert_eq!(verdict, Verdict::Invalid);
    for part in [
        "warning: odd\n--> a.yaml:8:7\n",
        "error: bad\n  --> a.yaml:11:13\n   |\n11 |         b = c\n   |             ^\n",
        "in step \"one\", at spec.pipeline[0].input.code\n",
        "\n1 step in 1 pipeline: 1 error, 1 warning\n",
    ] {
        assert!(printed.contains(part), "{printed}");
    }
    assert!(!printed.contains("[odd]"));
}

#[tokio::test]
async fn a_file_gives_the_same_places_however_it_was_saved() {
    let utf16: Vec<u8> =
        format!("\u{feff}{BROKEN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", BROKEN.replace('\n', "\r\n"));
    let padded = format!("{BROKEN}---\n# nothing\n---\n");
    for content in [&utf16, windows.as_bytes(), padded.as_bytes(), BROKEN.trim_end().as_bytes()] {
        let (_, found) = findings(&[("a.YML", content)], &["./"]).await;
        assert_eq!(found, ["a.YML:8:7 warning odd", "a.YML:11:13 error bad"]);
    }
}

#[tokio::test]
async fn a_folder_may_hold_other_files() {
    let files: [(&str, &[u8]); 7] = [
        ("chart/deployment.yaml", b"kind: Deployment\n{{- if .a }}\n: ["),
        ("chart/composition.yaml", b"kind: \"Composition\"\nspec: ["),
        ("deep/er/a.yaml", BROKEN.as_bytes()),
        (".git/a.yaml", BROKEN.as_bytes()),
        ("a.txt", BROKEN.as_bytes()),
        ("other.yaml", b"- a list\n---\napiVersion: music.example/v1\nkind: Composition"),
        ("latin.yaml", b"a: \xe9"),
    ];
    let (_, found) = findings(&files, &["./"]).await;
    let files_at_fault: Vec<_> = found.iter().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(files_at_fault, ["chart/composition.yaml", "deep/er/a.yaml", "deep/er/a.yaml"]);

    let (verdict, found) = findings(&files, &["./chart/deployment.yaml"]).await;
    assert!(verdict == Verdict::Invalid && found[0].contains("error "), "{found:?}");
}

#[tokio::test]
async fn finding_nothing_to_check_is_no_success() {
    for path in ["./", "./xr.yaml", "./missing.yaml"] {
        let (verdict, found) = findings(&[("xr.yaml", b"kind: App")], &[path]).await;
        assert_eq!((verdict, found.len()), (Verdict::Unchecked, 1));
    }
}

#[tokio::test]
async fn operations_and_lists_are_read() {
    let spec = "{pipeline: [{step: a, functionRef: {name: bulkhead}, input: {error: [bad]}}]}";
    let list = format!(
        "kind: List\nitems:\n- {{apiVersion: ops.crossplane.io/v1alpha1, kind: Operation, spec: {spec}}}\n\
         - {{kind: CronOperation, spec: {{operationTemplate: {{spec: {spec}}}}}}}"
    );
    let (_, found) = findings(&[("a.yaml", list.as_bytes())], &["./"]).await;
    assert_eq!(found, ["a.yaml:3:128 error bad", "a.yaml:4:119 error bad"]);
}
