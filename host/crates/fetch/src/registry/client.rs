//! The way to every registry: settings, connections, mirrors and retries.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::sync::OnceCell;

use crate::registry::addresses::Addresses;
use crate::registry::endpoint::{Endpoint, Place, Role};
use crate::registry::proxy::Proxies;
use crate::registry::{Credentials, Digest, Error, ErrorKind, Flags, Reference, Result};

/// Four tries, over two to four seconds: Crossplane calls again, so a call need not wait long.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_max_times(3)
    .with_jitter();

/// The longest Retry-After that a fetch waits for. A longer one is left to its caller.
const MAX_PAUSE: Duration = Duration::from_secs(2);

/// Runs `attempt` again, with backoff, while it fails with [`ErrorKind::Unavailable`], and never
/// sooner than the server has asked. A lack of memory is for the scheduler to cure.
pub async fn retry<T, F: Future<Output = Result<T>>>(attempt: impl FnMut() -> F) -> Result<T> {
    let pause = |error: &Error, backoff: Option<Duration>| {
        let asked = error.retry_after().unwrap_or_default();
        backoff.filter(|_| asked <= MAX_PAUSE).map(|backoff| backoff.max(asked))
    };
    let may_pass = |error: &Error| error.kind() == ErrorKind::Unavailable && !error.is_no_memory();
    attempt.retry(BACKOFF).when(may_pass).adjust(pause).await
}

/// Reaches registries under the operator's settings. Clones share their connections.
#[derive(Clone)]
pub struct Registry {
    pub(crate) shared: Arc<Shared>,
    /// Whether a registry on loopback may turn out to speak plain HTTP.
    pub(crate) plain_loopback: bool,
    /// Whether any registry may.
    pub(crate) plain_anywhere: bool,
}

pub(crate) struct Shared {
    pub flags: Flags,
    pub roots: Vec<CertificateDer<'static>>,
    pub docker_config: Option<PathBuf>,
    pub http: OnceCell<reqwest::Client>,
    pub uploads: OnceCell<reqwest::Client>,
    pub addresses: Addresses,
    pub proxies: Proxies,
}

impl Registry {
    /// Reads the files that the flags name. It connects to nothing yet.
    pub fn new(flags: &Flags) -> Result<Self> {
        // An error only says that the process has a provider already.
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs no CMake")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut roots = Vec::new();
        for path in &flags.registry_ca {
            let fail = |cause| Error::invalid(format!("--registry-ca {}: {cause}", path.display()));
            let read: Result<Vec<_>, _> =
                CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
            match read.map_err(|error| fail(error.to_string()))? {
                read if read.is_empty() => return Err(fail("it holds no PEM certificate".into())),
                read => roots.extend(read),
            }
        }
        let shared = Shared {
            flags: flags.clone(),
            roots,
            docker_config: docker_config(flags)?,
            http: OnceCell::new(),
            uploads: OnceCell::new(),
            addresses: Addresses::new(flags),
            proxies: Proxies::new(|name| std::env::var(name).ok()),
        };
        Ok(Self { shared: Arc::new(shared), plain_loopback: false, plain_anywhere: false })
    }

    /// For a person's own commands: a registry on loopback may speak plain HTTP without being listed.
    #[must_use]
    pub fn allow_plain_loopback(self) -> Self {
        Self { plain_loopback: true, ..self }
    }

    /// Any registry may speak plain HTTP, but is shown no login there. Never for the server, where only the operator decides.
    #[must_use]
    pub fn allow_plain_anywhere(self) -> Self {
        Self { plain_anywhere: true, ..self }
    }

    /// The operator's settings.
    pub fn flags(&self) -> &Flags {
        &self.shared.flags
    }

    /// The repository of `reference`, as a caller with `credentials` sees it.
    pub fn repository(&self, reference: &Reference, credentials: &Credentials) -> Repository {
        let mirrors = self.flags().registry_mirror.iter();
        let mirrors = mirrors.filter(|mirror| mirror.of == reference.host()).map(|mirror| {
            let repository = format!("{}{}", mirror.prefix, reference.repository());
            Place::new(&mirror.host, repository, Role::Mirror)
        });
        let origin = |role| Place::new(reference.host(), reference.repository().into(), role);
        Repository {
            mirrors: mirrors.collect(),
            origin: Arc::new(origin(Role::Pull)),
            destination: Arc::new(origin(Role::Push)),
            registry: self.clone(),
            reference: reference.clone(),
            credentials: credentials.clone(),
        }
    }
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Registry").field("flags", self.flags()).finish_non_exhaustive()
    }
}

fn docker_config(flags: &Flags) -> Result<Option<PathBuf>> {
    let Some(named) = &flags.docker_config else {
        let dir = std::env::var_os("DOCKER_CONFIG").map(PathBuf::from);
        // Not `home_dir`, whose search of the user database can crash a static binary.
        let dir = dir.or_else(|| Some(Path::new(&std::env::var_os("HOME")?).join(".docker")));
        return Ok(dir.map(|dir| dir.join("config.json")));
    };
    let path = if named.is_dir() { named.join("config.json") } else { named.clone() };
    match std::fs::File::open(&path) {
        Ok(_) => Ok(Some(path)),
        Err(error) => Err(Error::invalid(format!("--docker-config {}: {error}", path.display()))),
    }
}

/// One repository, at one tag or digest, for one caller.
///
/// Its errors do not name the reference: the caller does.
#[derive(Clone)]
pub struct Repository {
    pub(crate) registry: Registry,
    pub(crate) reference: Reference,
    credentials: Credentials,
    mirrors: Arc<[Place]>,
    origin: Arc<Place>,
    /// The same host, with the right to push.
    destination: Arc<Place>,
}

impl Repository {
    /// What this was opened at.
    pub fn reference(&self) -> &Reference {
        &self.reference
    }

    /// The same repository at another tag.
    pub fn at_tag(&self, tag: &str) -> Result<Self> {
        Ok(Self { reference: self.reference.with_tag(tag)?, ..self.clone() })
    }

    /// The same repository at a digest.
    pub fn at_digest(&self, digest: Digest) -> Self {
        Self { reference: self.reference.with_digest(digest), ..self.clone() }
    }

    /// Asks each mirror and then the registry itself until one answers, with retries.
    pub(crate) async fn read<'a, T, F>(&'a self, ask: impl Fn(&'a Endpoint) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        retry(|| async {
            let mut failures = Vec::new();
            for mirror in self.mirrors.iter() {
                match self.ask(mirror, &ask).await {
                    Ok(answer) => return Ok(answer),
                    Err(error) if error.is_no_memory() => return Err(error),
                    Err(error) => {
                        failures.push(error.context(format!("the mirror {}", mirror.host)))
                    }
                }
            }
            let answer = self.ask(&self.origin, &ask).await;
            answer.map_err(|error| {
                let error = failures.iter().fold(error, Error::hint);
                // A mirror that is down may have what the registry itself does not give.
                match failures.iter().find(|failure| failure.is_transient()) {
                    Some(outage) if !error.is_transient() => match outage.retry_after() {
                        Some(wait) => error.with_kind(outage.kind()).with_retry_after(wait),
                        None => error.with_kind(outage.kind()),
                    },
                    _ => error,
                }
            })
        })
        .await
    }

    /// Asks the registry itself, with retries.
    pub(crate) async fn write<'a, T, F>(&'a self, ask: impl Fn(&'a Endpoint) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        retry(|| self.ask(&self.destination, &ask)).await
    }

    async fn ask<'a, T, F>(&self, place: &'a Place, ask: &impl Fn(&'a Endpoint) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let endpoint = place.open(&self.registry, &self.credentials).await?;
        ask(endpoint).await.map_err(|error| endpoint.explain(error))
    }
}
