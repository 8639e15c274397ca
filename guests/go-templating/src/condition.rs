//! Crossplane's `Condition` type, decoded as strictly as Go decodes it.

use bulkhead_go::time::Time;
use bulkhead_go_template::sprig::{time_of, time_value};
use bulkhead_go_template::{Class, Form, Value};

static CONDITION: Class = Class::plain(
    "v2.Condition",
    Form::Struct(&[
        ("Type", "type"),
        ("Status", "status"),
        ("LastTransitionTime", "lastTransitionTime"),
        ("Reason", "reason"),
        ("Message", "message,omitempty"),
        ("ObservedGeneration", "observedGeneration,omitempty"),
    ]),
);
static TYPE: Class = Class::plain("v2.ConditionType", Form::Scalar);
static STATUS: Class = Class::plain("v1.ConditionStatus", Form::Scalar);
static REASON: Class = Class::plain("v2.ConditionReason", Form::Scalar);
static KUBERNETES_TIME: Class = Class {
    string: Some(|parts| String::from_utf8_lossy(&parts[0].sprint()).into()),
    marshal: Some(|parts| {
        let time = time_of(&parts[0]).filter(|time| time.seconds != Time::ZERO_SECONDS);
        time.map(|time| time.format("2006-01-02T15:04:05Z")).unwrap_or_default()
    }),
    ..Class::plain("v1.Time", Form::Struct(&[("Time", "Time")]))
};

#[derive(Default)]
pub struct Condition {
    pub name: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    time: Option<Time>,
    generation: i64,
}

/// A string field, which may be missing or null; `None` if it has another type.
pub fn text_field(object: &Value, key: &str) -> Option<String> {
    let value = object.get(key).filter(|value| !value.is_nil());
    value.as_ref().map_or(Some(""), Value::as_str).map(str::to_owned)
}

impl Condition {
    pub fn unknown(name: &str) -> Self {
        Self { name: name.into(), status: "Unknown".into(), ..Self::default() }
    }

    /// Each condition of a list, with the value that it came from; `None` if any is malformed.
    pub fn list(list: &Value) -> Option<Vec<(Self, Value)>> {
        match list {
            Value::List(list) => {
                list.items().iter().map(|item| Some((Self::read(item)?, item.clone()))).collect()
            }
            _ => list.is_nil().then(Vec::new),
        }
    }

    fn read(value: &Value) -> Option<Self> {
        let set = |key| value.get(key).filter(|value| !value.is_nil());
        let text =
            |key| text_field(value, key).filter(|_| value.is_nil() || value.as_map().is_some());
        let time = match set("lastTransitionTime") {
            Some(time) => Some(Time::parse(Time::RFC3339_NANO, time.as_str()?)?),
            None => None,
        };
        let generation =
            set("observedGeneration").as_ref().map_or(Some(0), Value::as_integer)? as i64;
        Some(Self {
            name: text("type")?,
            status: text("status")?,
            reason: text("reason")?,
            message: text("message")?,
            time,
            generation,
        })
    }

    pub fn into_value(self) -> Value {
        let (seconds, nanoseconds) = self
            .time
            .as_ref()
            .map_or((Time::ZERO_SECONDS, 0), |time| (time.seconds, time.nanoseconds));
        let fields = [
            TYPE.record([Value::text(self.name)]),
            STATUS.record([Value::text(self.status)]),
            KUBERNETES_TIME.record([time_value(&Time::unix(seconds, nanoseconds))]),
            REASON.record([Value::text(self.reason)]),
            Value::text(self.message),
            Value::Int64(self.generation),
        ];
        CONDITION.record(fields)
    }
}
