//! Runs KRM functions in the sandbox, for `bulkhead fn`.
//!
//! `images` says which guest an image stands for, a `workshop` loads it, and `imports` serves it
//! the `ResourceList`.

mod images;
mod imports;
mod workshop;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, anyhow};
use bulkhead_kpt::{Call, Ran, Runner, Unavailable};
use bulkhead_krm::list::{Format, List};
use bulkhead_schema::{Mismatch, Schema};
use bulkhead_strict::pointer;

pub(crate) use self::images::CATALOG;
use self::images::{Choice, Code};
use self::imports::State;
use self::workshop::Workshop;
use crate::sandbox::bindings::problems::{Place, Problem};
use crate::sandbox::{Budget, Failure, Limits, NO_PERMIT, Usage};
use crate::settings::Settings;

const RUNNER: &str = "bulkhead:guest/krm-runner@1.0.0";

/// The way out of [`NO_PERMIT`] here.
const NO_NETWORK: &str = "the network is off; use --network, or with `fn render`, --allow-network";

/// A package has any size, so the default limits grow by this much for each byte of the input.
const FUEL_PER_BYTE: u64 = 20_000;
const MEMORY_PER_BYTE: u64 = 64;

/// Within the 4 GiB that WebAssembly can address.
const MAX_DEFAULT_MEMORY: u64 = 3 << 30;

/// The guests, and the operator's settings for them.
pub struct Functions {
    settings: Settings,
    /// The one that shows guests no package, and the one that last showed KCL its package.
    workshops: [RefCell<Option<Rc<Workshop>>>; 2],
    usage: Cell<Usage>,
}

impl Functions {
    /// Nothing is set up or compiled until a function runs.
    pub fn new(settings: Settings) -> Self {
        Self { settings, workshops: Default::default(), usage: Cell::default() }
    }

    /// What the last function used.
    pub fn usage(&self) -> Usage {
        self.usage.get()
    }

    fn workshop(&self, package: Option<&Path>) -> anyhow::Result<Rc<Workshop>> {
        let mut slot = self.workshops[usize::from(package.is_some())].borrow_mut();
        let workshop = match slot.take().filter(|it| it.package.as_deref() == package) {
            Some(workshop) => workshop,
            None => Rc::new(Workshop::new(&self.settings, package)?),
        };
        Ok(slot.insert(workshop).clone())
    }

    fn limits(&self, code: Code, input: &str) -> Limits {
        let base = match code {
            Code::Kcl => workshop::kcl().budget,
            _ => Budget::STANDARD,
        };
        let bytes = input.len() as u64;
        self.settings.ceilings.for_guest(Budget {
            fuel: base.fuel + bytes * FUEL_PER_BYTE,
            memory: (base.memory + bytes * MEMORY_PER_BYTE).min(MAX_DEFAULT_MEMORY),
        })
    }

    async fn call(&self, call: Call<'_>, choice: Choice, list: List) -> anyhow::Result<Ran> {
        let is_kcl = matches!(choice.code, Code::Kcl);
        let workshop = self.workshop(is_kcl.then_some(call.folder))?;
        let guest = workshop.load(&choice, call.folder).await?;
        let run = guest.export(RUNNER, "run");
        let run =
            run.with_context(|| format!("it is no KRM function: it does not export {RUNNER}"))?;
        let Choice { code, image, tag } = choice;
        if let Err(problem) = check_config(guest.input_schema.as_ref(), &list) {
            return Ok(Ran {
                output: String::new(),
                stderr: explain(problem),
                succeeded: false,
                tag,
            });
        }

        let listed = self.settings.guest_env.iter();
        let listed = listed.filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
        let guest = guest.with_variables(listed.chain(call.env.iter().cloned()));
        let limits = self.limits(code, &call.input);
        let permit = workshop.permit().filter(|_| is_kcl && call.allow_network);
        let state = State { image, list, ..State::default() };
        let finished = workshop.sandbox.call(&guest, &run, (), Some(state), &limits, permit).await;
        self.usage.set(finished.usage);

        let State { list, results, has_error, .. } = finished.state.unwrap_or_default();
        let fault = match finished.result {
            Ok((Ok(()),)) => None,
            Ok((Err(problem),)) if is_kcl => Some(explain(problem).replace(NO_PERMIT, NO_NETWORK)),
            Ok((Err(problem),)) => Some(explain(problem)),
            Err(Failure::Limit(limit)) => Some(format!(
                "the function {}, or raise the limit with {}",
                limit.describe(&limits),
                limit.flag()
            )),
            Err(failure) => Some(format!("the function {failure}")),
        };
        // Some of the originals report an error, and yet succeed.
        let succeeded = fault.is_none() && (!has_error || matches!(code, Code::Catalog));
        let list =
            if succeeded { list } else { List::parse(&call.input).map_err(|it| anyhow!(it))? };
        let stderr =
            finished.printed.stdout + &finished.printed.stderr + &fault.unwrap_or_default();
        Ok(Ran { output: list.into_yaml(results), stderr, succeeded, tag })
    }
}

impl Runner for Functions {
    fn program(&self) -> Option<PathBuf> {
        Some(self.settings.sandbox.compiler.program.clone())
    }

    async fn run(&self, call: Call<'_>) -> Result<Ran, Unavailable> {
        self.usage.take();
        let list = List::parse(&call.input)
            .map_err(|cause| Unavailable::Failed(format!("cannot read the input: {cause}")))?;
        let choice = images::choose(call.image, list.config_kind());
        let choice = choice.ok_or_else(|| Unavailable::Unknown { built_in: images::built_in() })?;
        self.call(call, choice, list)
            .await
            .map_err(|error| Unavailable::Failed(format!("{error:#}")))
    }
}

/// No config counts as `{}`, which is how every SDK shows it to a guest.
fn check_config(schema: Option<&Schema>, list: &List) -> Result<(), Problem> {
    let Some(schema) = schema else { return Ok(()) };
    let at = |pointer, message| Problem { message, place: Some(Place { pointer, position: None }) };
    let json = list.config(Format::Json).map_err(|cause| at(String::new(), cause))?;
    let config = serde_json::from_str(json.as_deref().unwrap_or("{}"));
    let config = config.map_err(|error| at(String::new(), error.to_string()))?;
    schema.check(&config).map_err(|Mismatch { pointer, message }| at(pointer, message))
}

fn explain(Problem { message, place }: Problem) -> String {
    let Some(Place { pointer, position }) = place else { return message };
    let position = position.map(|at| format!(", line {}, column {}", at.line, at.column));
    let field = pointer::to_field_path("functionConfig", &pointer);
    format!("{field}{}: {message}", position.unwrap_or_default())
}
