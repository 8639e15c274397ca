//! Asks Crossplane for the configs that each source may choose from.

use std::cell::Cell;
use std::collections::BTreeMap;

use bulkhead_sdk::{Channel, Composite, Criteria, Document, Error, Result, Selector, Step, Value};

use crate::path::Path;
use crate::plan::{Choice, LabelValue, Matcher, Source};

pub const API_VERSION: &str = "apiextensions.crossplane.io/v1beta1";
pub const KIND: &str = "EnvironmentConfig";

/// The labels that a selector stands for, given the XR.
pub type Labels = BTreeMap<String, String>;

pub struct Fetcher<'a> {
    step: &'a Step,
    channels: &'static [Channel],
    asked: Cell<bool>,
}

impl<'a> Fetcher<'a> {
    pub fn new(step: &'a Step) -> Self {
        // A Crossplane that announces nothing may be 1.x, which knows only the older channel.
        let channels: &[Channel] = if step.capabilities().is_empty() {
            &[Channel::RequiredResources, Channel::ExtraResources]
        } else {
            &[Channel::RequiredResources]
        };
        Self { step, channels, asked: Cell::new(false) }
    }

    /// States a source's requirement, and returns the labels in it.
    ///
    /// A selector that is left with no labels asks for nothing, where it could match everything.
    pub fn ask(&self, source: &Source) -> Result<Labels> {
        let mut labels = Labels::new();
        let criteria = match &source.choice {
            Choice::Named(name) => Criteria::Name(name.clone()),
            Choice::Labelled(selector) => {
                for matcher in &selector.matchers {
                    labels.extend(self.label(matcher)?.map(|value| (matcher.key.clone(), value)));
                }
                if labels.is_empty() {
                    return Ok(labels);
                }
                Criteria::Labels(labels.clone().into_iter().collect())
            }
        };
        let selector = Selector {
            api_version: API_VERSION.into(),
            kind: KIND.into(),
            criteria,
            namespace: None,
        };
        for &channel in self.channels {
            self.step.require_via(channel, &requirement_name(source), &selector);
        }
        self.asked.set(true);
        Ok(labels)
    }

    pub fn has_asked(&self) -> bool {
        self.asked.get()
    }

    /// Whether the request holds any answer. As in the original, it need not be to this step.
    pub fn is_answered(&self) -> bool {
        self.channels.iter().any(|&channel| !self.step.required_names(channel).is_empty())
    }

    pub fn answer(&self, source: &Source) -> Option<Vec<Document>> {
        let name = requirement_name(source);
        self.channels.iter().find_map(|&channel| self.step.required(channel, &name))
    }

    fn label(&self, matcher: &Matcher) -> Result<Option<String>> {
        let (path, optional) = match &matcher.value {
            LabelValue::Literal(value) => return Ok(Some(value.clone())),
            LabelValue::FromComposite { path, optional } => (path, *optional),
        };
        let composite = self.step.observed(Composite).body();
        let found =
            Path::parse(path).and_then(|path| composite.map_or(Ok(None), |xr| path.read(&xr)));
        let problem = match found {
            Ok(Some(Value::String(value))) => return Ok(Some(value)),
            Ok(None) if optional => return Ok(None),
            Ok(None) => format!(
                "the composite resource has no {path}; set it, or use fromFieldPathPolicy: Optional"
            ),
            Ok(Some(_)) => format!("the composite resource's {path} is not a string"),
            Err(error) => error.message().to_owned(),
        };
        if !optional {
            let at = format!("/selector/matchLabels/{}/valueFromFieldPath", matcher.index);
            return Err(Error::new(problem).at(&at));
        }
        let message = format!("the label {:?} is left out of a selector: {problem}", matcher.key);
        self.step.warn("BulkheadLabelIgnored", message);
        Ok(None)
    }
}

fn requirement_name(source: &Source) -> String {
    format!("environment-config-{}", source.index)
}
