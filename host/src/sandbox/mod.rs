//! Runs one call of a component in a fresh instance, within limits.
//!
//! A sandbox is generic over the state that a world's own imports serve. It provides the imports
//! that every world has: WASI, `documents` and `sources`.

mod backtrace;
pub(crate) mod bindings;
mod code_cache;
pub(crate) mod compiler;
mod context;
mod documents;
mod engine;
mod failure;
mod fetching;
mod input_digests;
mod limits;
mod log;
mod meter;
pub(crate) mod precompiled;
mod prepare;
mod sources;
mod worlds;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context as _;
use bulkhead_schema::Schema;
use tokio::sync::Semaphore;
use wasmtime::component::{
    Component, ComponentExportIndex, ComponentNamedList, HasSelf, InstancePre, Lift, Linker, Lower,
};
use wasmtime::{Engine, Store};

use self::code_cache::CodeCache;
pub use self::compiler::Compiler;
pub(crate) use self::context::Context;
pub(crate) use self::failure::Failure;
pub(crate) use self::fetching::{Logins, NO_PERMIT, Permit};
pub(crate) use self::limits::Budget;
pub use self::limits::{Ceilings, Limit, Limits, parse_fuel, parse_size, parse_timeout};
pub use self::log::Printed;
pub(crate) use self::meter::Meter;
pub use self::meter::Usage;
pub(crate) use self::prepare::Preparations;
pub(crate) use self::sources::{SourceDirs, Stamp};

pub(crate) const WASM_PAGE_BYTES: u64 = 64 << 10;

/// What the operator decides for every instance.
#[derive(Debug, Clone)]
pub struct Settings {
    /// Bytes of native stack for a guest's call frames.
    pub stack_limit: usize,
    /// Where compiled code is kept between runs, if anywhere.
    pub cache_dir: Option<PathBuf>,
    /// The directories whose files guests may open as sources.
    pub source_dirs: Vec<PathBuf>,
    /// What compiles the guests.
    pub compiler: Compiler,
    /// The most bytes for what `prepare` made, where a memory budget bounds that.
    pub cache_limit: Option<u64>,
}

/// The variables that a guest sees.
pub(crate) type Environment = Arc<[(String, String)]>;

/// A component inside the binary.
pub(crate) struct Embedded {
    pub wasm: &'static [u8],
    /// Its BLAKE3 hash.
    pub digest: [u8; blake3::OUT_LEN],
}

/// An engine, with the imports of one world.
pub(crate) struct Sandbox<S: 'static> {
    linker: Linker<Context<S>>,
    code_cache: CodeCache,
    compiler: Compiler,
    source_dirs: Arc<SourceDirs>,
    /// Makes calls past the pool's size wait, where wasmtime would fail them.
    slots: Semaphore,
    room: usize,
    /// Bytes of each instance's native stack.
    stack: u64,
}

/// A compiled and linked component.
pub(crate) struct Guest<S: 'static> {
    pre: InstancePre<Context<S>>,
    /// A hash of the code and of its environment: of all that `prepare` sees but input and sources.
    identity: blake3::Hash,
    environment: Environment,
    prepare: Option<ComponentExportIndex>,
    /// Its export for a step of a Composition.
    pub run: Option<ComponentExportIndex>,
    /// The memory that a built-in guest starts with. Most is a stack that it is trusted to leave untouched.
    head_start: u64,
    /// What the guest says that its input must fit.
    pub input_schema: Option<Schema>,
}

/// How a call ended, and what it left.
pub(crate) struct Finished<R, S> {
    pub result: Result<R, Failure>,
    /// The state that the call was given, as the guest left it.
    pub state: Option<S>,
    pub usage: Usage,
    pub printed: Printed,
    reads: sources::Reads,
    fetches: fetching::Fetches,
}

impl<S: Send + 'static> Sandbox<S> {
    pub fn new(
        settings: &Settings,
        add_world: impl FnOnce(&mut Linker<Context<S>>) -> wasmtime::Result<()>,
    ) -> anyhow::Result<Self> {
        let (engine, room) = engine::new(settings.stack_limit)?;
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        bindings::documents::add_to_linker::<_, HasSelf<_>>(&mut linker, |context| context)?;
        bindings::sources::add_to_linker::<_, HasSelf<_>>(&mut linker, |context| context)?;
        add_world(&mut linker)?;
        Ok(Self {
            linker,
            code_cache: CodeCache::new(engine, settings.cache_dir.clone()),
            compiler: settings.compiler.clone(),
            source_dirs: Arc::new(SourceDirs::open(&settings.source_dirs)?),
            slots: Semaphore::new(room),
            room,
            stack: (settings.stack_limit + engine::HOST_STACK) as u64,
        })
    }

    /// How many instances can be alive at once.
    pub fn room(&self) -> usize {
        self.room
    }

    /// The most bytes that loading a guest takes, in a child process.
    pub fn compiler_memory(&self) -> u64 {
        self.compiler.memory
    }

    /// Compiles and links anyone's component, which will see these environment variables. This blocks.
    pub fn load(&self, wasm: &[u8], environment: Environment) -> anyhow::Result<Guest<S>> {
        let compile = |engine: &_| {
            let started = Instant::now();
            let artifact = self.compiler.compile(engine, wasm)?;
            tracing::info!(bytes = wasm.len(), time = ?started.elapsed(), "compiled");
            Ok(artifact)
        };
        let guest = self.link(blake3::hash(wasm), compile, environment)?;
        let input_schema = Schema::of_component(wasm).context("its input schema cannot be used")?;
        Ok(Guest { input_schema, ..guest })
    }

    /// The same for one of ours, to which the compiler's limits do not apply.
    pub fn load_builtin(
        &self,
        code: &Embedded,
        environment: Environment,
    ) -> anyhow::Result<Guest<S>> {
        let compile = |engine: &_| self.compiler.compile_builtin(engine, code);
        let guest = self.link(code.digest.into(), compile, environment)?;
        let required = guest.pre.component().resources_required();
        let pages = required.and_then(|it| it.max_initial_memory_size).unwrap_or(0);
        Ok(Guest { head_start: pages * WASM_PAGE_BYTES, ..guest })
    }

    fn link(
        &self,
        digest: blake3::Hash,
        compile: impl FnOnce(&Engine) -> anyhow::Result<Vec<u8>>,
        environment: Environment,
    ) -> anyhow::Result<Guest<S>> {
        let component = self.code_cache.get(&digest, compile)?;
        check_world(&component)?;
        let pre = worlds::link(&self.linker, &component)?;
        let prepare = find_export(&component, bindings::PREPARER, "prepare");
        let run = find_export(&component, bindings::RUNNER, "run");
        let identity =
            blake3::keyed_hash(digest.as_bytes(), &serde_json::to_vec(&environment[..])?);
        Ok(Guest { pre, identity, environment, prepare, run, head_start: 0, input_schema: None })
    }

    /// Calls an export in an instance of its own. Dropping the future stops the guest.
    ///
    /// With no state, the world's own imports trap. With no permit, it cannot fetch.
    pub async fn call<P, R>(
        &self,
        guest: &Guest<S>,
        export: &ComponentExportIndex,
        parameters: P,
        state: Option<S>,
        limits: &Limits,
        permit: Option<Permit>,
    ) -> Finished<R, S>
    where
        P: ComponentNamedList + Lower + Send + Sync,
        R: ComponentNamedList + Lift + Send + Sync + 'static,
    {
        let mut meter = Meter::new(limits, guest.head_start);
        let has_share = meter.take_share(self.stack).await;
        let _slot = self.slots.acquire().await;
        let started = Instant::now();
        let (environment, source_dirs) = (guest.environment.clone(), self.source_dirs.clone());
        let mut context = Context::new(state, limits, meter, environment, source_dirs);
        context.fetches = fetching::Fetches::new(permit);
        let mut store = Store::new(self.linker.engine(), context);

        let call = async {
            meter::attach(&mut store, limits)?;
            has_share?;
            let instance = guest.pre.instantiate_async(&mut store).await?;
            let function = instance.get_typed_func::<P, R>(&mut store, export)?;
            function.call_async(&mut store, parameters).await
        };
        let ended = tokio::time::timeout(limits.timeout, call).await;
        let ended = ended.unwrap_or_else(|_| Err(Failure::Limit(Limit::Timeout).into()));

        let fuel_left = store.get_fuel().unwrap_or(0);
        let Context { state, meter, log, reads, fetches, .. } = store.into_data();
        let mut printed = log.take();
        let backtrace = ended.as_ref().err().and_then(backtrace::of_crash);
        let result = ended.map_err(|error| Failure::classify(error, &printed));
        printed.stderr.extend(backtrace);
        let usage = meter.finish(fuel_left, started.elapsed());
        Finished { result, state, usage, printed, reads, fetches }
    }
}

impl<S: 'static> Guest<S> {
    /// The same code with more environment variables, for calls that need no `prepare`.
    pub fn with_variables(&self, more: impl Iterator<Item = (String, String)>) -> Self {
        let all: BTreeMap<_, _> = self.environment.iter().cloned().chain(more).collect();
        let (pre, environment) = (self.pre.clone(), all.into_iter().collect());
        Self { pre, environment, prepare: None, input_schema: None, ..*self }
    }

    /// A function of an exported interface, whose version may be any that is compatible.
    pub fn export(&self, interface: &str, function: &str) -> Option<ComponentExportIndex> {
        find_export(self.pre.component(), interface, function)
    }
}

/// Comes before linking, where another world's imports would be blamed in its place.
fn check_world(component: &Component) -> anyhow::Result<()> {
    let world = component.component_type();
    let exports: Vec<_> = world.exports(component.engine()).map(|(name, _)| name).collect();
    anyhow::ensure!(
        exports.iter().any(|name| name.starts_with("bulkhead:")),
        "it was built for another world: it does not export `run` of {}, but {:?}; build it \
         against Bulkhead's WIT",
        bindings::RUNNER,
        &exports[..exports.len().min(8)],
    );
    Ok(())
}

fn find_export(
    component: &Component,
    interface: &str,
    function: &str,
) -> Option<ComponentExportIndex> {
    component.get_export_index(Some(&component.get_export_index(None, interface)?), function)
}
