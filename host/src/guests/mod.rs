//! Finds guests, and compiles each once.

pub mod builtin;
mod loader;
mod location;
mod mapping;
mod pulled;
mod pulling;

use std::path::Path;
use std::sync::Arc;

use anyhow::Context as _;
use bulkhead_fetch::registry::cache::Cache;
use bulkhead_fetch::registry::{Error, Registry, cosign};
use bulkhead_shares::CacheFigures;
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata};

use self::builtin::{BUILTINS, DEPENDENCIES};
use self::loader::{Key, Loaded, Loader, Variables};
pub use self::location::Location;
use self::mapping::Mapped;
pub use self::mapping::Mapping;
use self::pulled::Pulled;
pub use self::pulling::Pulling;
use crate::sandbox::{Guest, Sandbox, Stamp};
use crate::settings::Settings;

pub struct Guests<S: 'static> {
    loader: Arc<Loader<S>>,
    dir: Option<Arc<Dir>>,
    mappings: Vec<Mapping>,
    pulled: Arc<Pulled<S>>,
}

impl<S: Send + 'static> Guests<S> {
    pub fn new(
        sandbox: Arc<Sandbox<S>>,
        registry: Registry,
        cache: Cache,
        settings: &Settings,
    ) -> anyhow::Result<Self> {
        let open = |path: &Path| {
            Dir::open_ambient_dir(path, ambient_authority())
                .with_context(|| format!("cannot open the guest directory {}", path.display()))
        };
        let keys = cosign::Keys::read(&settings.pulling.cosign_key).context("--cosign-key")?;
        let gates = settings.feature_gates.iter().map(|(gate, is_on)| (*gate, is_on.to_string()));
        let listed = settings.pulling.dependencies.iter().map(|text| (DEPENDENCIES, text.clone()));
        let given = gates.chain(listed).collect();
        let loader = Arc::new(Loader::new(
            sandbox,
            settings.guest_env.clone(),
            given,
            settings.sandbox.cache_limit,
        ));
        Ok(Self {
            dir: settings.guest_dir.as_deref().map(open).transpose()?.map(Arc::new),
            mappings: settings.mappings.clone(),
            pulled: Arc::new(Pulled::new(registry, cache, keys, loader.clone())),
            loader,
        })
    }

    /// Of the compiled guests that are not built in, and of the downloads.
    pub fn figures(&self) -> (CacheFigures, CacheFigures) {
        (self.loader.figures(), self.pulled.figures())
    }

    /// An error that is not a registry's counts as invalid.
    pub async fn get(&self, location: &Location) -> Result<Arc<Guest<S>>, Error> {
        let (actual, variables) = self.stand_in(location);
        let loaded = match actual {
            Location::Builtin(index) => self.loader.builtin(*index).await.map_err(Error::invalid),
            Location::File(path) => self.file(path, variables).await.map_err(Error::invalid),
            Location::Oci(artifact) => Box::pin(self.pulled.get(artifact, variables)).await,
        };
        loaded.map_err(|cause| match actual == location {
            true => cause,
            false => cause.context(format!("--map-guest replaces it with {:?}", actual.name())),
        })
    }

    /// Whether this guest's code comes from a registry.
    pub fn is_pulled(&self, location: &Location) -> bool {
        matches!(self.stand_in(location).0, Location::Oci(_))
    }

    /// As [`Guests::get`], but it waits for as long as the registry is unavailable.
    pub async fn preload(&self, location: &Location) -> Result<Arc<Guest<S>>, Error> {
        if let (Location::Oci(artifact), variables) = self.stand_in(location) {
            self.pulled.outwait_outage(artifact, variables).await;
        }
        self.get(location).await
    }

    /// The guest that runs when `location` is asked for. Of several mappings, the last counts.
    fn stand_in<'a>(&'a self, location: &'a Location) -> (&'a Location, Variables) {
        let Location::Builtin(index) = *location else { return (location, &[]) };
        let mapping = self.mappings.iter().rfind(|mapping| mapping.input == Mapped::Builtin(index));
        (mapping.map_or(location, |mapping| &mapping.guest), BUILTINS[index].environment)
    }

    async fn file(&self, path: &str, variables: Variables) -> Loaded<S> {
        let (dir, metadata) = self.find(path)?;
        let (key, path) =
            (Key::File(path.into(), Stamp::of(&metadata), variables), path.to_owned());
        self.loader.compile(key, metadata.len(), move || dir.read(path)).await
    }

    fn find(&self, path: &str) -> Result<(Arc<Dir>, Metadata), String> {
        let unknown = |cause: &str| {
            let names: Vec<_> = BUILTINS.iter().map(|builtin| builtin.name).collect();
            let hint = match bulkhead_strict::nearest(path, names.iter().copied()) {
                Some(likely) => format!("did you mean {likely:?}?"),
                None if path.contains('/') && path.contains([':', '@']) => {
                    format!("to pull it, write oci://{path}")
                }
                None => format!("the built-in guests are {}", names.join(", ")),
            };
            format!("it is not built in, and {cause}; {hint}")
        };
        let dir = self.dir.as_ref().ok_or_else(|| unknown("the operator names no --guest-dir"))?;
        match dir.metadata(path) {
            Ok(metadata) if metadata.is_file() => Ok((dir.clone(), metadata)),
            _ => Err(unknown("--guest-dir has no such file")),
        }
    }
}
