//! Which steps run in Bulkhead.

use crate::render::scene::{Render, STEP, Scene};

async fn render(name: &str, package: Option<&str>, input: Option<&str>) -> Render {
    let input = input.map(|kind| format!(", input: {{kind: {kind}}}")).unwrap_or_default();
    let mut scene = Scene::new()
        .steps(&[STEP, &format!("{{step: two, functionRef: {{name: {name}}}{input}}}")]);
    if let Some(package) = package {
        let function = format!(
            "{{kind: Function, metadata: {{name: {name}}}, spec: {{package: '{package}'}}}}"
        );
        scene = scene.functions(&function);
    }
    scene.render().await
}

#[tokio::test]
async fn steps_for_replaced_functions_run_in_bulkhead() {
    for (name, package, input) in [
        ("anything", None, Some("Known")),
        ("crossplane-contrib-function-kcl", None, Some("Misspelt")),
        ("crossplane-contrib-function-auto-ready", None, None),
        ("function-bulkhead", None, None),
        ("function-auto-ready", None, Some("Input")),
        ("function-last", Some("registry.example:5000/org/function-auto-ready:v1"), None),
        ("wasm", Some("org/function-bulkhead@sha256:00"), None),
    ] {
        let render = render(name, package, input).await;
        assert_eq!(
            (render.error, render.requests.len(), render.stderr.as_str()),
            (None, 2, ""),
            "{name}"
        );
    }
}

#[tokio::test]
async fn another_function_is_refused_before_any_step_runs() {
    for (name, package, input) in [
        ("own", None, Some("Other")),
        ("function-tag-manager", None, None),
        ("function-tag-manager", None, Some("Input")),
        ("ready", Some("bulkhead/function-status:v1"), None),
    ] {
        let render = render(name, package, input).await;
        let start = format!(
            "composition.yaml:9:6: step \"two\" calls \"{name}\", which Bulkhead does not replace"
        );
        assert!(render.fails_with(&start).contains("render.crossplane.io/runtime: Development"));
        assert!(render.requests.is_empty());
    }
}

#[tokio::test]
async fn a_step_with_no_input_and_a_name_that_says_nothing_is_refused() {
    let render = render("ready", None, None).await;
    let error = render.fails_with("composition.yaml:9:6");
    assert!(
        error.contains("calls \"ready\" with no input, and nothing tells which function"),
        "{error}"
    );
    assert!(render.requests.is_empty());
}

#[tokio::test]
async fn a_function_that_needs_an_input_does_not_become_auto_ready() {
    let render = render("function-patch-and-transform", None, None).await;
    assert!(
        render
            .fails_with("composition.yaml:9:6")
            .ends_with("with no input, and that function needs one")
    );
}
