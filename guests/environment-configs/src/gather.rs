//! Goes through the sources in order: asks for each one's candidates, and chooses among them.

use bulkhead_sdk::{Document, Result, Step, Value};
use bulkhead_selectors::Fetcher;
use bulkhead_selectors::labels::{self, Labels};

use crate::plan::{Choice, Plan, Selector, Source};
use crate::record::{self, Record};
use crate::{environment, fetch, select};

pub struct Gathering<'a> {
    step: &'a Step,
    plan: &'a Plan,
    fetcher: Fetcher<'a>,
    pub has_asked: bool,
    /// Whether a source has no answer yet. Those after it are only asked for.
    pub is_waiting: bool,
    pub selected: Vec<(&'a Source, Document)>,
    /// Opened by the first selector that has an answer, if the plan keeps a record.
    pub record: Option<Record<'a>>,
}

impl<'a> Gathering<'a> {
    pub fn run(step: &'a Step, plan: &'a Plan) -> Result<Self> {
        let mut gathering = Self {
            step,
            plan,
            fetcher: Fetcher::new(step),
            has_asked: false,
            is_waiting: false,
            selected: Vec::new(),
            record: None,
        };
        for source in &plan.sources {
            let chosen = match &source.choice {
                Choice::Named { name, requirement } => {
                    gathering.named(name, requirement).map_err(source.blame())?
                }
                Choice::Labelled(selector) => gathering.labelled(source, selector)?,
            };
            gathering.selected.extend(chosen.into_iter().map(|config| (source, config)));
        }
        Ok(gathering)
    }

    fn named(&mut self, name: &str, requirement: &str) -> Result<Vec<Document>> {
        let answer = fetch::by_name(&self.fetcher, requirement, name);
        match self.accept(answer) {
            Some(found) => select::named(name, found, self.plan.optional),
            None => Ok(Vec::new()),
        }
    }

    fn labelled(&mut self, source: &Source, selector: &Selector) -> Result<Vec<Document>> {
        let labels = self.labels(source, selector)?;
        // With no labels it would match every config.
        if labels.is_empty() {
            return Ok(Vec::new());
        }
        let answer = fetch::by_labels(&self.fetcher, source.index, &labels);
        let Some(found) = self.accept(answer) else { return Ok(Vec::new()) };
        let matches = record::without_records(found);
        if let (None, Some(name)) = (&self.record, &self.plan.record_name) {
            self.record = Some(Record::open(self.step, name)?);
        }
        let chosen = match &mut self.record {
            Some(record) => record.select(selector, labels, matches, self.plan.optional),
            None => select::labelled(self.step, selector, matches, self.plan.optional),
        };
        chosen.map_err(source.blame())
    }

    fn labels(&self, source: &Source, selector: &Selector) -> Result<Labels> {
        if !selector.reads_environment() {
            return labels::resolve(self.step, &selector.matchers, &Value::Null)
                .map_err(source.blame());
        }
        let so_far = environment::so_far(self.step, self.plan, &self.selected)?;
        let labels = labels::resolve(self.step, &selector.matchers, &so_far);
        if !self.is_waiting {
            return labels.map_err(source.blame());
        }
        // A config that is still to come may change these labels. Asking ahead saves calls, of which
        // Crossplane makes only six. But a requirement must not be withdrawn in the call that writes
        // the environment: Crossplane would call again, with that environment as the earlier one.
        Ok(if selector.may_be_skipped() { Labels::new() } else { labels.unwrap_or_default() })
    }

    /// Notes a request, and gives its answer if it is time to choose from it.
    fn accept(&mut self, answer: Option<Vec<Document>>) -> Option<Vec<Document>> {
        self.has_asked = true;
        self.is_waiting |= answer.is_none();
        answer.filter(|_| !self.is_waiting)
    }
}
