//! The request, as `option` shows it to a program.

mod lazy;

use std::cell::OnceCell;
use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bulkhead_kcl_lang::Arena;
use bulkhead_kcl_lang::value::Value;
use bulkhead_sdk::{Channel, Composite, Readiness, Result, Step, bail};
use serde_json::value::RawValue;

use self::lazy::{Part, Reader};
use crate::input::{Input, Spec};
use crate::targets::{self, Target};

/// The params that come from the request. They replace the user's of the same name.
const STATE: [&str; 7] =
    ["ctx", "dcds", "dxr", "extraResources", "ocds", "oxr", "requiredResources"];

pub struct Request<'a> {
    state: State<'a>,
    params: Part<'a>,
    env: OnceCell<Part<'a>>,
    resource_list: OnceCell<Part<'a>>,
}

#[derive(Clone, Copy)]
struct State<'a> {
    step: Step,
    reader: Reader<'a>,
}

impl<'a> Request<'a> {
    /// `own` are the user's params, as JSON, sorted by name.
    pub fn new(step: Step, arena: &'a Arena, own: &'a [(String, String)]) -> Self {
        let state = State { step, reader: Reader::new(arena) };
        Self {
            state,
            params: state.params(own),
            env: OnceCell::new(),
            resource_list: OnceCell::new(),
        }
    }

    pub fn option(&self, name: &str) -> Option<Value<'a>> {
        let state = self.state;
        let reader = self.state.reader;
        Some(reader.value(match name {
            "params" => self.params,
            "items" => Part::List(&[]),
            "env" => *self.env.get_or_init(|| state.or_fail(state.environment())),
            "PATH" => reader.text(&std::env::var("PATH").unwrap_or_default()),
            "resource_list" => {
                *self.resource_list.get_or_init(|| state.or_fail(state.resource_list(self.params)))
            }
            _ => return None,
        }))
    }

    /// Fails if the program was shown less than the request holds.
    pub fn check(&self) -> Result<()> {
        match self.state.reader.failure() {
            Some(cause) => bail!("the program reads a value that KCL cannot hold: {cause}"),
            None => Ok(()),
        }
    }
}

impl<'a> State<'a> {
    fn params(self, own: &'a [(String, String)]) -> Part<'a> {
        let Self { step, reader } = self;
        let mut names: Vec<&str> = own.iter().map(|(name, _)| &name[..]).chain(STATE).collect();
        names.sort_unstable();
        names.dedup();
        reader.object(reader.arena.alloc_slice_copy(&names), move |name| match name {
            "oxr" => reader.document(step.observed(Composite).body()),
            "dxr" => self.or_fail(self.desired_composite()),
            "ocds" => reader.named(step.observed_names(), move |name| self.observed(name)),
            "dcds" => reader.named(step.desired_names(), move |name| self.desired(name)),
            "ctx" => reader.named(step.context_keys(), move |at| reader.document(step.context(at))),
            "extraResources" => self.required(Channel::ExtraResources),
            "requiredResources" => self.required(Channel::RequiredResources),
            _ => match own.binary_search_by_key(&name, |(name, _)| name).map(|at| &own[at].1) {
                Ok(json) if json != "null" => Part::Json(json),
                _ => Part::Json("{}"),
            },
        })
    }

    fn desired_composite(self) -> Result<Part<'a>> {
        let body = serde_json::to_string(&targets::desired_composite(&self.step)?)?;
        Ok(Part::Growing(self.reader.arena.alloc(body)))
    }

    fn observed(self, name: &'a str) -> Part<'a> {
        let Self { step, reader } = self;
        reader.object(&["Resource", "ConnectionDetails"], move |key| match key {
            "Resource" => reader.document(step.observed(name).body()),
            _ => {
                let details = step.observed(name).connection_details().into_iter();
                let encoded = details.map(|(key, value)| (key, BASE64_STANDARD.encode(value)));
                self.or_fail(self.strings(encoded.collect()))
            }
        })
    }

    fn desired(self, name: &'a str) -> Part<'a> {
        let Self { step, reader } = self;
        reader.object(&["Resource", "Ready"], move |key| match key {
            "Resource" => reader.document(step.desired(name).body()),
            _ => Part::Text(match step.desired(name).readiness() {
                Readiness::Unspecified => "Unspecified",
                Readiness::Ready => "True",
                Readiness::NotReady => "False",
            }),
        })
    }

    fn required(self, channel: Channel) -> Part<'a> {
        let Self { step, reader } = self;
        reader.named(step.required_names(channel), move |name| {
            reader.list(step.required(channel, name).unwrap_or_default().into_iter().map(|found| {
                reader.object(&["Resource"], move |_| reader.document(found.part("")))
            }))
        })
    }

    fn environment(self) -> Result<Part<'a>> {
        self.strings(crate::program::environment().collect())
    }

    /// The input as a KRM function gets it, with the params filled in.
    fn resource_list(self, params: Part<'a>) -> Result<Part<'a>> {
        let Self { step, reader } = self;
        let mut spec: Spec = step.input::<Input>()?.spec()?;
        spec.default_source();
        spec.target = Target::name_in(&spec).to_owned();
        let mut fields: BTreeMap<String, Box<RawValue>> =
            serde_json::from_str(&serde_json::to_string(&spec)?)?;
        let mut field = |key| Some((key, reader.json(fields.remove(key)?.get().to_owned())));
        let before = ["source", "config", "credentials", "dependencies"].map(&mut field);
        let after = ["resources", "target"].map(&mut field);
        let spec = before.into_iter().chain([Some(("params", params))]).chain(after).flatten();

        let metadata = step.input_document().and_then(|input| input.part("/metadata"));
        let config = [
            ("kind", Part::Text("KCLRun")),
            ("apiVersion", Part::Text("krm.kcl.dev/v1alpha1")),
            ("metadata", reader.document(metadata)),
            ("spec", reader.record(spec)),
        ];
        Ok(reader.record([
            ("apiVersion", Part::Text("config.kubernetes.io/v1")),
            ("kind", Part::Text("ResourceList")),
            ("items", Part::List(&[])),
            ("functionConfig", reader.record(config)),
        ]))
    }

    fn strings(self, members: BTreeMap<String, String>) -> Result<Part<'a>> {
        Ok(self.reader.json(serde_json::to_string(&members)?))
    }

    fn or_fail(self, part: Result<Part<'a>>) -> Part<'a> {
        part.unwrap_or_else(|error| {
            self.reader.fail(error.message());
            Part::Json("null")
        })
    }
}
