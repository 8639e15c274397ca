//! What `prepare` makes of the input, and the mistakes that it meets on the way.

use bulkhead_sdk::Error;
use bulkhead_strict::unknown_value;
use serde::{Deserialize, Serialize};

use crate::input::{self, Input, items};
use crate::message::Message;
use crate::pattern::Pattern;

const MATCH_TYPES: [&str; 4] = [
    "AnyResourceMatchesAnyCondition",
    "AnyResourceMatchesAllConditions",
    "AllResourcesMatchAnyCondition",
    "AllResourcesMatchAllConditions",
];
const STATUSES: [&str; 3] = ["True", "False", "Unknown"];
const TARGETS: [&str; 2] = ["Composite", "CompositeAndClaim"];
const EVENT_TYPES: [&str; 2] = ["Normal", "Warning"];

/// A part of the input, or the message for a run that reaches it. Other hooks still work.
pub type Fallible<T> = Result<T, String>;

#[derive(Serialize, Deserialize)]
pub struct Hook {
    pub matchers: Vec<Matcher>,
    pub conditions: Vec<SetCondition>,
    pub events: Vec<Fallible<Event>>,
}

#[derive(Serialize, Deserialize)]
pub struct Matcher {
    /// Whether one resource is enough, or all must match.
    pub any_resource: bool,
    /// Whether one condition is enough for a resource.
    pub any_condition: bool,
    pub names: Vec<Fallible<Pattern>>,
    pub conditions: Vec<Wanted>,
    pub includes_composite: bool,
    pub includes_extra: bool,
}

/// A condition to look for. What is not set matches anything.
#[derive(Serialize, Deserialize)]
pub struct Wanted {
    pub r#type: String,
    pub status: Option<String>,
    pub reason: Option<String>,
    pub message: Option<Fallible<Pattern>>,
}

#[derive(Serialize, Deserialize)]
pub struct SetCondition {
    pub r#type: String,
    /// `None` is Unknown.
    pub status: Option<bool>,
    pub reason: String,
    pub message: Option<Fallible<Message>>,
    pub reaches_claim: bool,
    pub force: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Event {
    pub is_warning: bool,
    pub reason: Option<String>,
    pub message: Message,
    pub reaches_claim: bool,
}

#[derive(Default)]
pub struct Planner {
    /// What will fail, or will not do what it seems to.
    pub mistakes: Vec<Error>,
}

impl Planner {
    pub fn hooks(&mut self, input: Input) -> Vec<Hook> {
        let hooks = items(input.status_condition_hooks, "/statusConditionHooks".into());
        hooks.map(|(hook, at)| self.hook(hook, &at)).collect()
    }

    fn hook(&mut self, hook: input::Hook, at: &str) -> Hook {
        let matchers = items(hook.matchers, format!("{at}/matchers"));
        let matchers = Vec::from_iter(matchers.map(|(matcher, at)| self.matcher(matcher, &at)));
        if matchers.is_empty() {
            self.note("a hook with no matchers never fires; add one", at);
        }
        let conditions = items(hook.set_conditions, format!("{at}/setConditions"));
        let conditions = conditions.map(|(set, at)| self.set_condition(set, &at)).collect();
        let events = items(hook.create_events, format!("{at}/createEvents"));
        let events = events.map(|(create, at)| self.event(create, &at)).collect();
        Hook { matchers, conditions, events }
    }

    fn matcher(&mut self, matcher: input::Matcher, at: &str) -> Matcher {
        let match_type = self.word(matcher.r#type, &MATCH_TYPES, &format!("{at}/type"));
        let names = items(matcher.resources, format!("{at}/resources")).map(|(resource, at)| {
            self.pattern(&resource.name.unwrap_or_default(), &format!("{at}/name"))
        });
        let names = Vec::from_iter(names);
        let conditions = items(matcher.conditions, format!("{at}/conditions"));
        let conditions = Vec::from_iter(conditions.map(|(wanted, at)| self.wanted(wanted, &at)));
        let includes_composite = matcher.include_composite_as_resource == Some(true);
        if conditions.is_empty() || (names.is_empty() && !includes_composite) {
            self.note("this never matches; give it both resources and conditions", at);
        }
        Matcher {
            any_resource: match_type.starts_with("Any"),
            any_condition: match_type.ends_with("AnyCondition"),
            names,
            conditions,
            includes_composite,
            includes_extra: matcher.include_extra_resources == Some(true),
        }
    }

    fn wanted(&mut self, condition: input::Condition, at: &str) -> Wanted {
        // A resource may have any status, so an unknown one is still looked for.
        self.word(condition.status.clone(), &STATUSES, &format!("{at}/status"));
        Wanted {
            r#type: condition.r#type.unwrap_or_default(),
            status: condition.status,
            reason: condition.reason,
            message: condition.message.map(|text| self.pattern(&text, &format!("{at}/message"))),
        }
    }

    fn set_condition(&mut self, set: input::SetCondition, at: &str) -> SetCondition {
        let reaches_claim = self.reaches_claim(set.target, at);
        let at = format!("{at}/condition");
        let condition = set.condition.unwrap_or_default();
        if condition.r#type.is_none() || condition.status.is_none() || condition.reason.is_none() {
            self.note("a condition needs a type, a status and a reason", &at);
        }
        let status = match self.word(condition.status, &STATUSES, &format!("{at}/status")) {
            "True" => Some(true),
            "False" => Some(false),
            _ => None,
        };
        let message = condition.message.map(|text| Message::new(text, format!("{at}/message")));
        SetCondition {
            r#type: condition.r#type.unwrap_or_default(),
            status,
            reason: condition.reason.unwrap_or_default(),
            message: message.map(|message| self.defer(message)),
            reaches_claim,
            force: set.force == Some(true),
        }
    }

    fn event(&mut self, create: input::CreateEvent, at: &str) -> Fallible<Event> {
        let reaches_claim = self.reaches_claim(create.target, at);
        let event = create.event.unwrap_or_default();
        let event_type = known(event.r#type, &EVENT_TYPES, &format!("{at}/event/type"));
        let event_type = self.defer(event_type);
        let message =
            Message::new(event.message.unwrap_or_default(), format!("{at}/event/message"));
        let message = self.defer(message);
        let is_warning = event_type? == "Warning";
        Ok(Event { is_warning, reason: event.reason, message: message?, reaches_claim })
    }

    fn reaches_claim(&mut self, target: Option<String>, at: &str) -> bool {
        self.word(target, &TARGETS, &format!("{at}/target")) == "CompositeAndClaim"
    }

    fn pattern(&mut self, text: &str, at: &str) -> Fallible<Pattern> {
        self.defer(Pattern::new(text).map_err(|error| Error::from(error).at(at)))
    }

    /// An unknown word counts as none, as it does for the original.
    fn word(&mut self, word: Option<String>, valid: &[&'static str], at: &str) -> &'static str {
        self.defer(known(word, valid, at)).unwrap_or_default()
    }

    fn defer<T>(&mut self, result: Result<T, Error>) -> Fallible<T> {
        result.map_err(|error| {
            let message = error.to_string();
            self.mistakes.push(error);
            message
        })
    }

    fn note(&mut self, message: &str, at: &str) {
        self.mistakes.push(Error::new(message).at(at));
    }
}

/// One of the valid words; empty if none is written.
fn known(word: Option<String>, valid: &[&'static str], at: &str) -> Result<&'static str, Error> {
    let Some(word) = word else { return Ok("") };
    let found = valid.iter().copied().find(|valid| *valid == word);
    found.ok_or_else(|| Error::new(unknown_value("value", &word, valid)).at(at))
}
