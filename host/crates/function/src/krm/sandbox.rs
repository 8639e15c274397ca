//! A sandbox for the KRM world, with the guests that it has loaded.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use bulkhead_fetch::sources::Fetcher;
use bulkhead_sandbox::{FetchPermit, Guest, Logins, Sandbox, World};

use super::images::{Choice, Code};
use super::imports;
use crate::guests::{Guests, Location};
use crate::{Builtin, Builtins, FunctionOptions};

/// What a KCL program is told when it names a remote source and may not fetch.
const NO_NETWORK: &str = "the network is off; use --network, or with `fn render`, --allow-network";

pub struct KrmSandbox {
    pub sandbox: Arc<Sandbox>,
    /// The package whose files its guests may read. Only KCL's sandbox has one.
    pub package: Option<PathBuf>,
    builtins: &'static Builtins,
    guests: Guests,
    fetcher: Arc<Fetcher>,
    files: RefCell<HashMap<PathBuf, Arc<Guest>>>,
}

impl KrmSandbox {
    pub fn new(options: &FunctionOptions, package: Option<&Path>) -> Result<Self> {
        let mut sandbox_options = options.sandbox.clone();
        if let Some(package) = package {
            sandbox_options.source_dirs.insert(0, package.to_owned().into());
        }
        let mut sandbox = Sandbox::new(&sandbox_options, World::Krm, imports::add_to_linker)?;
        if package.is_some() {
            sandbox = sandbox.with_fetch_refusal(NO_NETWORK);
        }
        let sandbox = Arc::new(sandbox);
        let (registry, cache) = options.pulls.open(sandbox_options.cache_dir.as_deref())?;
        let fetcher = Fetcher::new(registry.clone(), cache.clone(), None).trusting_callers();
        Ok(Self {
            guests: Guests::new(sandbox.clone(), registry, cache, options)?,
            sandbox,
            package: package.map(Path::to_owned),
            builtins: options.builtins,
            fetcher: Arc::new(fetcher),
            files: RefCell::default(),
        })
    }

    /// The built-in guest that has this code, if it is one.
    pub fn builtin(&self, code: Code) -> Option<&'static Builtin> {
        let name = code.builtin_name()?;
        self.builtins.all().find(|builtin| builtin.name == name)
    }

    /// A file's path starts in `folder`.
    pub async fn load(&self, choice: &Choice, folder: &Path) -> Result<Arc<Guest>> {
        let location = match choice.code {
            Code::File => return self.load_file(folder.join(&choice.image)),
            Code::Oci => {
                Location::parse(&choice.image, self.builtins).map_err(|cause| anyhow!(cause))?
            }
            Code::Catalog | Code::Kcl => {
                Location::Builtin(self.builtin(choice.code).context("it is not in this build")?)
            }
        };
        Ok(self.guests.get(&location).await?)
    }

    /// Functions run one after another, so compiling may block.
    fn load_file(&self, path: PathBuf) -> Result<Arc<Guest>> {
        if let Some(guest) = self.files.borrow().get(&path) {
            return Ok(guest.clone());
        }
        let wasm =
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let guest = Arc::new(self.sandbox.load(&wasm, Arc::default())?);
        self.files.borrow_mut().insert(path, guest.clone());
        Ok(guest)
    }

    /// The right to fetch, if this code is a guest that does.
    pub fn permit(&self, code: Code) -> Option<FetchPermit> {
        let fallback = self.builtin(code)?.fetches.as_ref()?.operator_login();
        let logins = Logins { fallback, ..Logins::default() };
        Some(FetchPermit::new(self.fetcher.clone(), Arc::new(logins), None))
    }
}
