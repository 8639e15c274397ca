//! Crossplane's `Condition` type, decoded as strictly as Go decodes it.

use bulkhead_go::time::Time;
use bulkhead_go_template::sprig::{time_of, time_value};
use bulkhead_go_template::{Arena, Class, Form, Value};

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
        let time = time_of(parts[0]).filter(|time| time.seconds != Time::ZERO_SECONDS);
        time.map(|time| time.format("2006-01-02T15:04:05Z")).unwrap_or_default()
    }),
    ..Class::plain("v1.Time", Form::Struct(&[("Time", "Time")]))
};

#[derive(Default)]
pub struct Condition<'a> {
    pub name: &'a str,
    pub status: &'a str,
    pub reason: &'a str,
    pub message: &'a str,
    time: Option<Time>,
    generation: i64,
}

/// A string field, which may be missing or null; `None` if it has another type.
pub fn text_field<'a>(object: Value<'a>, key: &str) -> Option<&'a str> {
    object.get(key).filter(|value| !value.is_nil()).map_or(Some(""), Value::as_str)
}

impl<'a> Condition<'a> {
    pub fn unknown(name: &'a str) -> Self {
        Self { name, status: "Unknown", ..Self::default() }
    }

    /// Each condition of a list, with the value that it came from; `None` if any is malformed.
    pub fn list(list: Value<'a>) -> Option<Vec<(Self, Value<'a>)>> {
        match list {
            Value::List(list) => list.items().map(|item| Some((Self::read(item)?, item))).collect(),
            _ => list.is_nil().then(Vec::new),
        }
    }

    fn read(value: Value<'a>) -> Option<Self> {
        let set = |key| value.get(key).filter(|value| !value.is_nil());
        let text =
            |key| text_field(value, key).filter(|_| value.is_nil() || value.as_map().is_some());
        let time = match set("lastTransitionTime") {
            Some(time) => Some(Time::parse(Time::RFC3339_NANO, time.as_str()?)?),
            None => None,
        };
        let generation = set("observedGeneration").map_or(Some(0), Value::as_integer)? as i64;
        Some(Self {
            name: text("type")?,
            status: text("status")?,
            reason: text("reason")?,
            message: text("message")?,
            time,
            generation,
        })
    }

    pub fn to_value(&self, arena: &'a Arena) -> Value<'a> {
        let (seconds, nanoseconds) = self
            .time
            .as_ref()
            .map_or((Time::ZERO_SECONDS, 0), |time| (time.seconds, time.nanoseconds));
        let fields = [
            TYPE.record(arena, &[self.name.into()]),
            STATUS.record(arena, &[self.status.into()]),
            KUBERNETES_TIME.record(arena, &[time_value(arena, &Time::unix(seconds, nanoseconds))]),
            REASON.record(arena, &[self.reason.into()]),
            self.message.into(),
            Value::Int64(self.generation),
        ];
        CONDITION.record(arena, &fields)
    }
}
