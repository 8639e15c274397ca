//! Finds guests, and compiles each once.

pub mod builtin;

use std::path::Path;
use std::sync::Arc;

use anyhow::Context as _;
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use moka::future::Cache;
use tokio::sync::OnceCell;

use self::builtin::BUILTINS;
use crate::sandbox::{Budget, Guest, Sandbox, Stamp};

/// Guests from files that stay compiled. A file that has changed counts as another.
const MAX_FILE_GUESTS: u64 = 64;

/// Where a guest's code is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    /// An index into [`BUILTINS`].
    Builtin(usize),
    /// A path under the guest directory.
    File(String),
}

impl Location {
    /// A built-in guest's name, or else a path.
    pub fn parse(source: &str) -> Self {
        let builtin = BUILTINS.iter().position(|builtin| builtin.name == source);
        builtin.map_or_else(|| Self::File(source.to_owned()), Self::Builtin)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Builtin(index) => BUILTINS[*index].name,
            Self::File(path) => path,
        }
    }

    pub fn budget(&self) -> Budget {
        match self {
            Self::Builtin(index) => BUILTINS[*index].budget,
            Self::File(_) => Budget::STANDARD,
        }
    }
}

/// A guest, or why there is none.
type Loaded<S> = Result<Arc<Guest<S>>, String>;
type Slot<S> = Arc<OnceCell<Loaded<S>>>;

pub struct Guests<S: 'static> {
    sandbox: Arc<Sandbox<S>>,
    dir: Option<Arc<Dir>>,
    /// The names of the variables that every guest sees.
    environment: Vec<String>,
    /// Variables whose values come from a flag.
    feature_gates: Vec<(&'static str, bool)>,
    builtins: Vec<Slot<S>>,
    files: Cache<(String, Stamp), Slot<S>>,
}

impl<S: Send + 'static> Guests<S> {
    pub fn new(
        sandbox: Arc<Sandbox<S>>,
        dir: Option<&Path>,
        environment: Vec<String>,
        feature_gates: Vec<(&'static str, bool)>,
    ) -> anyhow::Result<Self> {
        let open = |path: &Path| {
            Dir::open_ambient_dir(path, ambient_authority())
                .with_context(|| format!("cannot open the guest directory {}", path.display()))
        };
        Ok(Self {
            sandbox,
            dir: dir.map(open).transpose()?.map(Arc::new),
            environment,
            feature_gates,
            builtins: BUILTINS.iter().map(|_| Slot::default()).collect(),
            files: Cache::new(MAX_FILE_GUESTS),
        })
    }

    pub async fn get(&self, location: &Location) -> Loaded<S> {
        match location {
            Location::Builtin(index) => {
                let builtin = &BUILTINS[*index];
                self.fill(&self.builtins[*index], builtin.environment, || Ok(builtin.wasm)).await
            }
            Location::File(path) => {
                let (dir, stamp) = self.find(path)?;
                let slot =
                    self.files.get_with((path.clone(), stamp), async { Slot::default() }).await;
                let path = path.clone();
                self.fill(&slot, &[], move || dir.read(path)).await
            }
        }
    }

    fn find(&self, path: &str) -> Result<(Arc<Dir>, Stamp), String> {
        let unknown = |cause: &str| {
            let names: Vec<_> = BUILTINS.iter().map(|builtin| builtin.name).collect();
            let hint = match bulkhead_strict::nearest(path, names.iter().copied()) {
                Some(likely) => format!("did you mean {likely:?}?"),
                None => format!("the built-in guests are {}", names.join(", ")),
            };
            format!("it is not built in, and {cause}; {hint}")
        };
        if path.contains("://") {
            return Err("this release pulls no guests; put the file under --guest-dir".to_owned());
        }
        let dir = self.dir.as_ref().ok_or_else(|| unknown("the operator names no --guest-dir"))?;
        match dir.metadata(path) {
            Ok(metadata) if metadata.is_file() => Ok((dir.clone(), Stamp::of(&metadata))),
            _ => Err(unknown("--guest-dir has no such file")),
        }
    }

    /// Compiles in a task of its own, so that the work outlives a caller who gives up.
    async fn fill<W: AsRef<[u8]>>(
        &self,
        slot: &Slot<S>,
        own_variables: &[&str],
        read: impl FnOnce() -> std::io::Result<W> + Send + 'static,
    ) -> Loaded<S> {
        if let Some(loaded) = slot.get() {
            return loaded.clone();
        }
        let names =
            self.environment.iter().map(String::as_str).chain(own_variables.iter().copied());
        let value = |name: &str| match self.feature_gates.iter().find(|(gate, _)| *gate == name) {
            Some((_, is_on)) => Some(is_on.to_string()),
            None => std::env::var(name).ok(),
        };
        let variable = |name: &str| Some((name.to_owned(), value(name)?));
        let environment = names.filter_map(variable).collect();

        let (slot, sandbox) = (slot.clone(), self.sandbox.clone());
        let load = move || sandbox.load(read()?.as_ref(), environment).map(Arc::new);
        let load = || async {
            let loaded =
                tokio::task::spawn_blocking(load).await.map_err(|error| error.to_string())?;
            loaded.map_err(|error| format!("{error:#}"))
        };
        let task = tokio::spawn(async move { slot.get_or_init(load).await.clone() });
        task.await.map_err(|error| error.to_string())?
    }
}
