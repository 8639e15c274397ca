//! The input, as it is written.

use bulkhead_sdk::ObjectMeta;
use serde::Deserialize;

/// Go reads a null list as empty, and a null item as one with nothing set.
pub type List<T> = Option<Vec<Option<T>>>;

/// Each item of a list, with its JSON Pointer.
pub fn items<T: Default>(list: List<T>, at: String) -> impl Iterator<Item = (T, String)> {
    let items = list.into_iter().flatten().enumerate();
    items.map(move |(index, item)| (item.unwrap_or_default(), format!("{at}/{index}")))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Input {
    #[serde(rename = "apiVersion")]
    _api_version: Option<String>,
    #[serde(rename = "kind")]
    _kind: Option<String>,
    #[serde(rename = "metadata")]
    _metadata: Option<ObjectMeta>,
    pub status_condition_hooks: List<Hook>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Hook {
    pub matchers: List<Matcher>,
    pub set_conditions: List<SetCondition>,
    pub create_events: List<CreateEvent>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Matcher {
    #[serde(rename = "name")]
    _name: Option<String>,
    pub r#type: Option<String>,
    pub resources: List<Resource>,
    pub conditions: List<Condition>,
    pub include_composite_as_resource: Option<bool>,
    pub include_extra_resources: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resource {
    pub name: Option<String>,
}

/// A condition to look for, or one to set.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    pub r#type: Option<String>,
    pub status: Option<String>,
    pub reason: Option<String>,
    pub message: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetCondition {
    pub target: Option<String>,
    pub force: Option<bool>,
    pub condition: Option<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CreateEvent {
    pub target: Option<String>,
    pub event: Option<Event>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Event {
    pub r#type: Option<String>,
    pub reason: Option<String>,
    pub message: Option<String>,
}

#[test]
fn the_crd_is_current() {
    bulkhead_crd::check::<Input>(
        "function-status-transformer.fn.crossplane.io/v1beta1",
        "StatusTransformation",
        "Sets the XR's conditions and events from the conditions of resources.",
    );
}
