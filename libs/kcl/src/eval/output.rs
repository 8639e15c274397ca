//! A program's result, as documents and as text.

use crate::formats::{Style, json, yaml};
use crate::source::{ErrorKind, Report, did_you_mean};
use crate::stdlib::Stream;
use crate::value::{Error, Result, Value, fail};

/// What a program gives.
#[derive(Clone, Debug)]
pub enum Output<'a> {
    /// The main package's variables, private ones too, with its bare expressions merged in.
    Value(Value<'a>),
    /// What it passed to `manifests.yaml_stream`.
    Stream(Stream<'a>),
}

type Reported<T> = std::result::Result<T, Box<Report>>;

impl<'a> Output<'a> {
    /// The part at a dotted path, or a list of the parts at several. A stream stays whole.
    pub fn select(self, paths: &[String]) -> Reported<Self> {
        let Self::Value(whole) = self else { return Ok(self) };
        let parts = paths.iter().map(|path| part(&whole, path)).collect::<Result<Vec<_>>>();
        let parts = parts.map_err(unplaced)?;
        Ok(Self::Value(match &parts[..] {
            [] => whole,
            [only] => only.clone(),
            _ => Value::list(parts),
        }))
    }

    /// Its documents: a list of dicts is one for each.
    pub fn documents(&self) -> Vec<Value<'a>> {
        match self {
            Self::Stream(stream) => stream.documents.items().to_vec(),
            Self::Value(Value::List(items))
                if items.items().iter().all(|item| matches!(item, Value::Dict(_))) =>
            {
                items.items().to_vec()
            }
            Self::Value(value) => vec![value.clone()],
        }
    }

    /// The YAML text, with no last line end. A stream has its own style.
    pub fn to_yaml(&self, style: &Style) -> Reported<String> {
        let separator = if let Self::Stream(stream) = self { &stream.separator } else { "---" };
        let mut text = String::new();
        yaml::write_stream(&self.documents(), self.style(style), separator, &mut text)
            .map_err(unplaced)?;
        Ok(text)
    }

    /// The JSON text of each document, with a line end between two.
    pub fn to_json(&self, style: &Style) -> Reported<String> {
        let mut text = String::new();
        for (at, document) in self.documents().iter().enumerate() {
            text.push_str(if at > 0 { "\n" } else { "" });
            json::write(document, self.style(style), &mut text).map_err(unplaced)?;
        }
        Ok(text)
    }

    fn style<'s>(&'s self, given: &'s Style) -> &'s Style {
        if let Self::Stream(stream) = self { &stream.style } else { given }
    }
}

fn part<'a>(whole: &Value<'a>, path: &str) -> Result<Value<'a>> {
    path.split('.').try_fold(whole.clone(), |value, step| {
        let (found, keys) = match &value {
            Value::Dict(dict) => (dict.get(step), dict.keys()),
            Value::List(items) => {
                (step.parse().ok().and_then(|at: usize| items.get(at)), Vec::new())
            }
            _ => (None, Vec::new()),
        };
        let Some(found) = found else {
            let nearest = did_you_mean(step, keys.iter().map(|key| &**key));
            fail!("the path selector '{path}' selects nothing: there is no '{step}'{nearest}");
        };
        Ok(found)
    })
}

fn unplaced(Error(failure): Error) -> Box<Report> {
    Box::new(Report {
        kind: ErrorKind::Evaluation,
        message: failure.message,
        place: None,
        notes: Vec::new(),
    })
}
