//! Runs KRM functions in the sandbox, for `bulkhead fn`.
//!
//! `images` says which guest an image stands for, `sandbox` loads it, and `imports` serves it the
//! `ResourceList`.

mod images;
mod imports;
mod sandbox;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, anyhow};
use bulkhead_kpt::{Invocation, Ran, Runner, Unavailable};
use bulkhead_krm::list::{Format, List};
use bulkhead_sandbox::bindings::KRM_RUNNER;
use bulkhead_sandbox::bindings::problems::{Place, Problem};
use bulkhead_sandbox::{DefaultLimits, Failure, Limits, Usage};
use bulkhead_schema::{Mismatch, Schema};

use self::images::{Choice, Code};
use self::imports::ListState;
use self::sandbox::KrmSandbox;
use crate::explain::describe_place;
use crate::{Builtin, FunctionOptions};

/// A package has any size, so the default limits grow by this much for each byte of the input.
const FUEL_PER_BYTE: u64 = 20_000;
const MEMORY_PER_BYTE: u64 = 64;

/// Within the 4 GiB that WebAssembly can address.
const MAX_DEFAULT_MEMORY: u64 = 3 << 30;

/// The guests of `bulkhead fn`, and the operator's options for them.
pub struct KrmFunctions {
    options: FunctionOptions,
    /// Shows its guests no package.
    plain_sandbox: RefCell<Option<Rc<KrmSandbox>>>,
    /// The one that last showed KCL its package.
    kcl_sandbox: RefCell<Option<Rc<KrmSandbox>>>,
    usage: Cell<Usage>,
}

impl KrmFunctions {
    /// Nothing is set up or compiled until a function runs.
    pub fn new(options: FunctionOptions) -> Self {
        Self {
            options,
            plain_sandbox: RefCell::default(),
            kcl_sandbox: RefCell::default(),
            usage: Cell::default(),
        }
    }

    /// What the last function used.
    pub fn usage(&self) -> Usage {
        self.usage.get()
    }

    fn sandbox(&self, code: Code, folder: &Path) -> anyhow::Result<Rc<KrmSandbox>> {
        let (mut slot, package) = match code {
            Code::Kcl => (self.kcl_sandbox.borrow_mut(), Some(folder)),
            _ => (self.plain_sandbox.borrow_mut(), None),
        };
        // The old one goes first, as each reserves a pool's address space.
        let reusable = slot.take().filter(|sandbox| sandbox.package.as_deref() == package);
        let sandbox = match reusable {
            Some(sandbox) => sandbox,
            None => Rc::new(KrmSandbox::new(&self.options, package)?),
        };
        Ok(slot.insert(sandbox).clone())
    }

    fn limits(&self, builtin: Option<&Builtin>, input: &str) -> Limits {
        let base = builtin.map_or(DefaultLimits::STANDARD, |builtin| builtin.limits);
        let bytes = input.len() as u64;
        self.options.ceilings.for_guest(DefaultLimits {
            fuel: base.fuel + bytes * FUEL_PER_BYTE,
            memory: (base.memory + bytes * MEMORY_PER_BYTE).min(MAX_DEFAULT_MEMORY),
        })
    }

    /// The operator's variables, and then the user's for this function.
    fn variables(&self, invocation: &Invocation<'_>) -> impl Iterator<Item = (String, String)> {
        let read = |name: &String| Some((name.clone(), std::env::var(name).ok()?));
        self.options.guest_env.iter().filter_map(read).chain(invocation.env.iter().cloned())
    }

    async fn call(
        &self,
        invocation: Invocation<'_>,
        choice: Choice,
        list: List,
    ) -> anyhow::Result<Ran> {
        let krm = self.sandbox(choice.code, invocation.folder)?;
        let guest = krm.load(&choice, invocation.folder).await?;
        let is_no_function = || format!("it is no KRM function: it does not export {KRM_RUNNER}");
        let run = guest.export(KRM_RUNNER, "run").with_context(is_no_function)?;
        let Choice { code, image, tag } = choice;
        if let Err(problem) = check_config(guest.input_schema.as_ref(), &list) {
            return Ok(Ran { stderr: explain_problem(problem), tag, ..Ran::default() });
        }

        let guest = guest.with_variables(self.variables(&invocation));
        let limits = self.limits(krm.builtin(code), &invocation.input);
        let permit = if invocation.allow_network { krm.permit(code) } else { None };
        let state = ListState { image, list, ..ListState::default() };
        let finished = krm.sandbox.call(&guest, &run, (), Some(state), &limits, permit).await;
        self.usage.set(finished.usage);

        let ListState { mut list, results, has_error, .. } = finished.state.unwrap_or_default();
        let fault = match finished.result {
            Ok((Ok(()),)) => None,
            Ok((Err(problem),)) => Some(explain_problem(problem)),
            Err(failure) => Some(explain_failure(&failure, &limits)),
        };
        // Some of the originals report an error, and yet succeed.
        let succeeded = fault.is_none() && (!has_error || matches!(code, Code::Catalog));
        if !succeeded {
            list = List::parse(&invocation.input).map_err(|cause| anyhow!(cause))?;
        }
        let printed = finished.printed;
        let stderr = printed.stdout + &printed.stderr + &fault.unwrap_or_default();
        Ok(Ran { output: list.into_yaml(results), stderr, succeeded, tag })
    }
}

impl Runner for KrmFunctions {
    fn program(&self) -> Option<PathBuf> {
        self.options.sandbox.compiler.program.clone()
    }

    async fn run(&self, invocation: Invocation<'_>) -> Result<Ran, Unavailable> {
        self.usage.take();
        let list = List::parse(&invocation.input)
            .map_err(|cause| Unavailable::Failed(format!("cannot read the input: {cause}")))?;
        let choice = images::choose(invocation.image, list.config_kind());
        let choice = choice.ok_or_else(|| Unavailable::Unknown { built_in: images::built_in() })?;
        let ran = self.call(invocation, choice, list).await;
        ran.map_err(|error| Unavailable::Failed(format!("{error:#}")))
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

fn explain_problem(Problem { message, place }: Problem) -> String {
    match place {
        Some(place) => format!("{}: {message}", describe_place("functionConfig", "", &place)),
        None => message,
    }
}

fn explain_failure(failure: &Failure, limits: &Limits) -> String {
    match failure {
        Failure::Limit(limit) => {
            let what = limit.describe(limits);
            format!("the function {what}, or raise the limit with {}", limit.flag())
        }
        failure => format!("the function {failure}"),
    }
}
