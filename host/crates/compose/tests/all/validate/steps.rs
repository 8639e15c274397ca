//! Which steps are checked, and what passes between them.

use super::*;

/// Each step is a function's name and an input. The first is on line 4.
async fn checked(steps: &[(&str, &str)], flags: &[&str]) -> (Verdict, Vec<String>) {
    let mut text = "kind: Composition\nspec:\n pipeline:\n".to_owned();
    for (index, (function, input)) in steps.iter().enumerate() {
        text +=
            &format!(" - {{step: s{index}, functionRef: {{name: {function}}}, input: {input}}}\n");
    }
    text += " compositeTypeRef: {apiVersion: a/v1, kind: A}";
    let (verdict, found) = findings(&[("a", text.as_bytes())], &[flags, &["./a"]].concat()).await;
    let brief = |line: &String| {
        format!("{} {}", line.split(':').nth(1).unwrap(), line.split_once(' ').unwrap().1)
    };
    (verdict, found.iter().map(brief).collect())
}

#[tokio::test]
async fn other_functions_steps_are_left_alone() {
    let steps = [
        ("function-own", "{error: [own]}"),
        ("function-own", "{kind: Known, error: [known]}"),
        ("crossplane-contrib-function-kcl", "{error: [replaced]}"),
        ("function-bulkhead", "{error: [ours]}"),
        ("function-kcl", "null"),
        ("function-auto-ready", "null"),
    ];
    let all = [
        "5 error known",
        "6 error replaced",
        "7 error ours",
        "8 error \"function-kcl\" needs an input",
    ];
    assert_eq!(checked(&steps, &[]).await.1, all);
    let named = ["4 error own", "5 error known", "7 error ours"];
    assert_eq!(checked(&steps, &["--function-name=function-own"]).await.1, named);
}

#[tokio::test]
async fn a_need_is_met_only_by_an_earlier_step() {
    let steps = [
        ("bulkhead", "{makes: [bucket, 'zone-*'], needs: [bucket]}"),
        ("bulkhead", "{makes: [], needs: [bucket, zone-a, buckit, queue]}"),
        ("function-own", "{}"),
        ("bulkhead", "{needs: [anything]}"),
    ];
    let unmet = [
        "4 error unmet; earlier steps make nothing",
        "5 error unmet; did you mean \"bucket\"?",
        "5 error unmet; earlier steps make only bucket, zone-*",
    ];
    assert_eq!(checked(&steps, &[]).await.1, unmet);
}

#[tokio::test]
async fn the_verdict_follows_the_weightiest_finding() {
    for (input, flags, verdict) in [
        ("{warning: [a]}", &[][..], Verdict::Valid),
        ("{warning: [a]}", &["--strict"], Verdict::Invalid),
        ("{warning: [a], unchecked: [b]}", &[], Verdict::Unchecked),
        ("{error: [a], unchecked: [b]}", &[], Verdict::Invalid),
        ("text", &[], Verdict::Invalid),
    ] {
        assert_eq!(checked(&[("bulkhead", input)], flags).await.0, verdict, "{input}");
    }
}

#[tokio::test]
async fn a_flood_of_warnings_is_cut_short_and_hides_no_error() {
    let input = format!("{{warning: [{}], makes: [], needs: [a]}}", "w, ".repeat(500));
    let (verdict, found) = checked(&[("bulkhead", &input)], &[]).await;
    assert_eq!((verdict, found.len()), (Verdict::Invalid, 101));
    assert_eq!(found[0], "4 warning 401 more findings are not shown");
}

#[tokio::test]
async fn the_list_of_steps_is_checked_too() {
    let text = b"kind: Composition\nspec:\n pipeline:\n - {step: a, functionRef: {name: f}}\n \
                 - {step: a, functionRef: {name: f}, inputs: {}}\n - {step: b}\n \
                 compositeTypeRef: {apiVersion: a/v1, kind: A}";
    let (_, found) = findings(&[("a.yaml", text)], &["./"]).await;
    let starts = [
        "a.yaml:5:5 error an earlier step",
        "a.yaml:5:38 warning a step has no field",
        "a.yaml:6:4 error missing field",
    ];
    assert!(
        found.len() == 3 && found.iter().zip(starts).all(|(a, b)| a.starts_with(b)),
        "{found:?}"
    );
}
