//! Fuel grows no faster than the job. It counts the host's work too, and is the same on every run.

use bulkhead_function::Function;
use serde_json::{Value, json};

use crate::support::*;

/// Of a run whose context has an object and a list with this many parts, at several depths.
async fn fuel(function: &Function, input: &Value, parts: usize) -> u64 {
    let wide = Value::from_iter((0..parts).map(|at| (format!("k{at}"), "value")));
    let long = Value::from_iter((0..parts).map(|at| json!({"at": at})));
    let mut request = request(input.clone());
    request.context = object(json!({"wide": wide, "a": {"b": {"wide": wide, "long": long}}}));
    // The first run prepares the input.
    function.run(request.clone()).await;
    let answer = function.run(request).await;
    assert_eq!(answer.response.fatal(), None);
    answer.usage.fuel
}

fn kcl(expression: &str) -> Value {
    let source = format!("_all = {}\nitems = []", expression.replace('$', "option('params').ctx"));
    json!({"kind": "KCLInput", "spec": {"source": source}})
}

#[tokio::test]
async fn going_over_ten_times_the_parts_takes_about_ten_times_the_fuel() {
    let function = function();
    let template = "{{ range $key, $value := .context.wide }}{{ end }}";
    for input in [
        kcl("[value for key, value in $.wide]"),
        kcl("[$.wide['k{}'.format(at)] for at in range(len($.a.b.long))]"),
        kcl("[$.a.b.wide[key] for key in $.wide]"),
        kcl("[$.a.b.long[at].at for at in range(len($.a.b.long))]"),
        json!({"kind": "GoTemplate", "source": "Inline", "inline": {"template": template}}),
    ] {
        let usual = fuel(&function, &input, 500).await;
        let large = fuel(&function, &input, 5000).await;
        assert!(large < 13 * usual, "{usual} and {large} for {input}");
    }
}

#[tokio::test]
async fn a_table_near_the_top_is_not_read_member_by_member() {
    let function = function();
    let top = fuel(&function, &kcl("[value for key, value in $.wide]"), 500).await;
    let deep = fuel(&function, &kcl("[value for key, value in $.a.b.wide]"), 500).await;
    // Searching for its first members costs something; fetching them all would triple the fuel.
    assert!(top < 2 * deep, "{top} and {deep}");
}
