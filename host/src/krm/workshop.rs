//! A sandbox for the KRM world, with the guests that it has loaded.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use bulkhead_fetch::sources::Fetcher;

use super::images::{CATALOG, Choice, Code};
use super::imports::{self, State};
use crate::guests::builtin::{BUILTINS, Builtin};
use crate::guests::{Guests, Location};
use crate::sandbox::{Guest, Logins, Permit, Sandbox};
use crate::settings::Settings;

/// The guest that runs KCL, for Compositions too.
pub fn kcl() -> &'static Builtin {
    BUILTINS.iter().find(|builtin| builtin.name == "kcl").expect("it is built in")
}

pub struct Workshop {
    pub sandbox: Arc<Sandbox<State>>,
    /// The package whose files its guests may read, if any.
    pub package: Option<PathBuf>,
    guests: Guests<State>,
    fetcher: Arc<Fetcher>,
    /// The files by their paths, and the catalog by the empty one.
    loaded: RefCell<HashMap<PathBuf, Arc<Guest<State>>>>,
}

impl Workshop {
    pub fn new(settings: &Settings, package: Option<&Path>) -> Result<Self> {
        let mut for_sandbox = settings.sandbox.clone();
        for_sandbox.source_dirs.splice(..0, package.map(Path::to_owned));
        let sandbox = Arc::new(Sandbox::new(&for_sandbox, imports::add_to_linker)?);
        let (registry, cache) = settings.pulling.open(for_sandbox.cache_dir.as_deref())?;
        let fetcher = Fetcher::new(registry.clone(), cache.clone(), None).trusting_callers();
        Ok(Self {
            guests: Guests::new(sandbox.clone(), registry, cache, settings)?,
            sandbox,
            package: package.map(Path::to_owned),
            fetcher: Arc::new(fetcher),
            loaded: RefCell::default(),
        })
    }

    /// A file's path starts in `folder`.
    pub async fn load(&self, choice: &Choice, folder: &Path) -> Result<Arc<Guest<State>>> {
        let shared = async |source| {
            let location = Location::parse(source).map_err(|cause| anyhow!(cause))?;
            self.guests.get(&location).await.map_err(|cause| anyhow!(cause))
        };
        match choice.code {
            Code::Kcl => shared(kcl().name).await,
            Code::Oci => shared(&choice.image).await,
            Code::Catalog => {
                self.once(PathBuf::new(), |_| self.sandbox.load_builtin(&CATALOG, Arc::default()))
            }
            Code::File => self.once(folder.join(&choice.image), |path| {
                let wasm = std::fs::read(path);
                let wasm = wasm.with_context(|| format!("cannot read {}", path.display()))?;
                self.sandbox.load(&wasm, Arc::default())
            }),
        }
    }

    /// Functions run one after another, so compiling may block.
    fn once(
        &self,
        name: PathBuf,
        load: impl FnOnce(&Path) -> Result<Guest<State>>,
    ) -> Result<Arc<Guest<State>>> {
        if let Some(guest) = self.loaded.borrow().get(&name) {
            return Ok(guest.clone());
        }
        let guest = Arc::new(load(&name)?);
        self.loaded.borrow_mut().insert(name, guest.clone());
        Ok(guest)
    }

    /// The right of a KCL program to have its sources fetched.
    pub fn permit(&self) -> Option<Permit> {
        let fetches = kcl().fetches.as_ref()?;
        let logins = Logins { fallback: fetches.operator_login(), ..Logins::default() };
        Some(Permit {
            fetcher: self.fetcher.clone(),
            logins: logins.into(),
            policy: None,
            only: None,
            failure: None,
        })
    }
}
