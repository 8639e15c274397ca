//! Calls the steps in order, each until its requirements settle.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use bulkhead_proto::v1::credentials::Source;
use bulkhead_proto::v1::{
    Capability, Condition, CredentialData, Credentials, RequestMeta, Requirements,
    RunFunctionRequest, RunFunctionResponse, Severity, State,
};
use bulkhead_proto::{Document, MAX_CALLS_PER_STEP};
use bytes::Bytes;
use prost::Message;
use sha2::{Digest, Sha256};

use crate::render::cluster::Cluster;
use crate::render::composition::{CredentialSource, SecretRef, Step};
use crate::render::console::Console;
use crate::render::functions::{Functions, Runtime};
use crate::render::output::Event;
use crate::render::{Ran, Runner, development, object};

const CAPABILITIES: [Capability; 5] = [
    Capability::Capabilities,
    Capability::RequiredResources,
    Capability::Credentials,
    Capability::Conditions,
    Capability::RequiredSchemas,
];

pub(crate) struct Pipeline<'a, R, W> {
    pub steps: &'a [Step],
    pub functions: &'a Functions,
    pub cluster: &'a Cluster,
    pub runner: &'a R,
    pub timeout: Duration,
    pub console: &'a mut Console<W>,
}

/// What the steps leave behind.
#[derive(Default)]
pub(crate) struct Outcome {
    pub desired: State,
    pub context: Option<Bytes>,
    pub events: Vec<Event>,
    pub conditions: Vec<Condition>,
}

impl<R: Runner, W: Write> Pipeline<'_, R, W> {
    pub async fn run(mut self, observed: State, context: Bytes) -> Result<Outcome> {
        // A step that cannot run is reported before any other takes time.
        let mut planned = Vec::new();
        for step in self.steps {
            let input = step.input.as_ref().map(object::encode).transpose()?;
            let document = input.clone().map(Document::from_struct);
            let runtime = self.functions.runtime(step, document.as_ref(), self.runner)?;
            let credentials = self.credentials(step).with_context(|| subject(step))?;
            planned.push((
                step,
                runtime,
                RunFunctionRequest { input, credentials, ..Default::default() },
            ));
        }

        let started = Instant::now();
        let mut outcome = Outcome::default();
        let mut desired = Some(State::default());
        let mut context = Some(context);
        for (step, runtime, request) in planned {
            let request = RunFunctionRequest {
                observed: Some(observed.clone()),
                desired,
                context,
                ..request
            };
            let timeout = self.timeout;
            let remaining = timeout.saturating_sub(started.elapsed());
            let response = tokio::time::timeout(remaining, self.settle(step, &runtime, request))
                .await
                .unwrap_or_else(|_| {
                    let timeout = humantime::format_duration(timeout);
                    bail!("the pipeline took longer than {timeout}; raise the limit with --timeout")
                })
                .with_context(|| subject(step))?;

            if let Some(fatal) = response.fatal() {
                self.explain_failure(&outcome.events, step, &response);
                bail!("{} returned a fatal result: {}", subject(step), fatal.message);
            }
            outcome
                .events
                .extend(response.results.iter().map(|result| Event::from_result(step, result)));
            outcome.conditions.extend(response.conditions);
            (desired, context) = (response.desired, response.context);
        }
        Ok(Outcome { desired: desired.unwrap_or_default(), context, ..outcome })
    }

    /// Calls a step again for as long as it asks for something else.
    async fn settle(
        &mut self,
        step: &Step,
        runtime: &Runtime,
        mut request: RunFunctionRequest,
    ) -> Result<RunFunctionResponse> {
        self.provide(&step.requirements.to_message(), &mut request)?;
        let tag = format!("{:x}", Sha256::digest(request.encode_to_vec()));
        request.meta = Some(RequestMeta { tag, capabilities: CAPABILITIES.map(i32::from).into() });
        let first = request.clone();

        let mut asked = None;
        for call in 0..MAX_CALLS_PER_STEP {
            let response = self.call(step, runtime, request).await?;
            if response.fatal().is_some() || response.requirements == asked {
                return Ok(response);
            }
            request = first.clone();
            asked.clone_from(&response.requirements);
            if let Some(requirements) = &asked {
                self.provide(requirements, &mut request)?;
            }
            if call == 0 && request == first {
                return Ok(response);
            }
            request.context = response.context;
        }
        bail!(
            "its requirements still change after {MAX_CALLS_PER_STEP} calls, where Crossplane gives up; \
             a function must ask for the same resources twice in a row"
        )
    }

    async fn call(
        &mut self,
        step: &Step,
        runtime: &Runtime,
        request: RunFunctionRequest,
    ) -> Result<RunFunctionResponse> {
        let ran = match runtime {
            Runtime::Bulkhead => self.runner.run(request).await,
            Runtime::Development(target) => {
                let started = Instant::now();
                let response = development::call(target, request).await?;
                Ran { response, time: started.elapsed(), ..Ran::default() }
            }
        };
        self.console.record(&step.name, &ran, matches!(runtime, Runtime::Bulkhead));
        Ok(ran.response)
    }

    /// Answers requirements. What is not found is there under its name, and empty.
    fn provide(&self, asked: &Requirements, request: &mut RunFunctionRequest) -> Result<()> {
        for (name, selector) in &asked.extra_resources {
            request.extra_resources.insert(name.clone(), self.cluster.select(selector)?);
        }
        for (name, selector) in &asked.resources {
            request.required_resources.insert(name.clone(), self.cluster.select(selector)?);
        }
        for (name, selector) in &asked.schemas {
            request.required_schemas.insert(name.clone(), self.cluster.schemas.select(selector)?);
        }
        Ok(())
    }

    fn credentials(&self, step: &Step) -> Result<BTreeMap<String, Credentials>> {
        let mut credentials = BTreeMap::new();
        for credential in step.credentials.iter().filter(|c| c.source == CredentialSource::Secret) {
            let Some(SecretRef { name, namespace }) = &credential.secret_ref else { continue };
            let data = self.cluster.secret(namespace, name)?.ok_or_else(|| {
                anyhow!(
                    "its credential {:?} needs the Secret {name:?} in namespace {namespace:?}; \
                     pass that with --function-credentials",
                    credential.name
                )
            })?;
            let source = Some(Source::CredentialData(CredentialData { data }));
            credentials.insert(credential.name.clone(), Credentials { source });
        }
        Ok(credentials)
    }

    /// A failed render prints no results, though a warning before it often tells the cause.
    fn explain_failure(&mut self, earlier: &[Event], step: &Step, response: &RunFunctionResponse) {
        let own = response.results.iter().filter(|result| result.severity() != Severity::Fatal);
        let own: Vec<_> = own.map(|result| Event::from_result(step, result)).collect();
        for event in earlier.iter().chain(&own).filter(|event| event.is_warning) {
            self.console.warn(&event.message);
        }
    }
}

fn subject(step: &Step) -> String {
    format!("{}: pipeline step {:?}", step.place, step.name)
}
