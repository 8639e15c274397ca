//! Fetches through the cache, with each caller's own rights.

use std::sync::Arc;

use bulkhead_shares::run_blocking;
use bytes::Bytes;
use tokio::time::Instant;

use crate::registry::cache::{Cache, Cached, Entry, Fetched, Key};
use crate::registry::{Credentials, Digest, Registry, retry};
use crate::sources::index::Index;
use crate::sources::remote::{self, Remote};
use crate::sources::rules::{Rules, SourcePolicy};
use crate::sources::tree::Tree;
use crate::sources::trees::Trees;
use crate::sources::web::Web;
use crate::sources::{Error, Result, archive, git, http, oci};

/// Room for a signed URL.
const MAX_REFERENCE_BYTES: usize = 8 << 10;

/// Fetches sources. Clones share what is cached.
#[derive(Clone)]
pub struct Fetcher {
    registry: Registry,
    cache: Cache,
    trees: Arc<Trees>,
    trusts_callers: bool,
}

/// Who asks for a source, and how.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    /// What to show a server that asks.
    pub credentials: Credentials,
    /// Whether the caller named this source as its main one. Only that is shown a password which
    /// names no host: a dependency could be anywhere.
    pub is_main: bool,
    /// Whether the caller accepts plain HTTP. See [`Fetcher::trusting_callers`].
    pub allow_insecure: bool,
    /// Its rule, if there is a policy.
    pub policy: Option<Arc<dyn SourcePolicy>>,
}

/// What a caller fetched, and what it got.
#[derive(Clone)]
pub struct Pin {
    request: Arc<Request>,
    entry: Entry,
}

impl Pin {
    /// Whether its reference may come to mean other content, as a tag, a branch or a URL may.
    pub fn is_mutable(&self) -> bool {
        !self.request.key.is_pinned()
    }

    /// Of what it got.
    pub fn digest(&self) -> Digest {
        self.entry.digest
    }

    /// Its reference, without any secret.
    pub fn name(&self) -> String {
        self.request.remote.to_string()
    }
}

struct Request {
    remote: Remote,
    path: String,
    credentials: Credentials,
    registry: Registry,
    rules: Rules,
    key: Key,
}

impl Fetcher {
    /// It connects to nothing yet. Its trees take at most `most_bytes`, if a memory budget says so.
    pub fn new(registry: Registry, cache: Cache, most_bytes: Option<u64>) -> Self {
        Self { registry, cache, trees: Arc::new(Trees::new(most_bytes)), trusts_callers: false }
    }

    /// For a person's own commands: [`Caller::allow_insecure`] is enough for plain HTTP. Otherwise
    /// only the operator's settings decide.
    #[must_use]
    pub fn trusting_callers(self) -> Self {
        Self { trusts_callers: true, ..self }
    }

    /// The tree that a reference names. An error names the reference, without its secrets.
    pub async fn fetch(&self, reference: &str, caller: &Caller) -> Result<(Tree, Pin)> {
        if reference.len() > MAX_REFERENCE_BYTES {
            return Err(Error::invalid("a reference is longer than 8 KiB"));
        }
        let (remote, path) = remote::parse(reference)?;
        let (request, index, entry) = self.load_first(remote, path, caller).await?;
        let tree = Tree::at(index, &request.path).and_then(|tree| {
            // A dependency's files are only imported, and an import of a submodule fails by itself.
            if caller.is_main {
                tree.refuse_submodules()?;
            }
            Ok(tree)
        });
        Ok((tree.map_err(|error| error.context(&request.remote))?, Pin { request, entry }))
    }

    /// The tree of an earlier fetch, or what has since taken its place.
    pub async fn reopen(&self, Pin { request, .. }: &Pin) -> Result<Tree> {
        let (index, _) = self.load(request).await?;
        Tree::at(index, &request.path).map_err(|error| error.context(&request.remote))
    }

    /// Whether the same caller may still have it, and would get the same content.
    pub async fn is_current(&self, Pin { request, entry }: &Pin) -> bool {
        let now = self.cache.entry(&request.key, |cached| request.clone().download(cached)).await;
        now.is_ok_and(|now| now.digest == entry.digest)
    }

    /// The same, by a check that began at `since` or later. See [`Cache::confirm`].
    pub async fn confirm(&self, Pin { request, entry }: &Pin, since: Instant) -> Result<bool> {
        let download = |cached| request.clone().download(cached);
        self.cache.confirm(&request.key, entry, since, download).await
    }

    /// Loads a source, or else the first repository that exists in the subgroups along its path.
    async fn load_first(
        &self,
        remote: Remote,
        path: String,
        caller: &Caller,
    ) -> Result<(Arc<Request>, Arc<Index>, Entry)> {
        let load = async |remote, path| {
            let request = self.request(remote, path, caller)?;
            let (index, entry) = self.load(&request).await?;
            Result::<_>::Ok((request, index, entry))
        };
        let in_subgroups = remote.in_subgroups(&path);
        let error = match load(remote, path).await {
            Err(error) if !in_subgroups.is_empty() => error,
            loaded => return loaded,
        };
        for (remote, path) in in_subgroups {
            if let Ok(loaded) = load(remote, path).await {
                return Ok(loaded);
            }
        }
        Err(error.hint("if the repository is in a subgroup, end its name with .git"))
    }

    fn request(&self, remote: Remote, path: String, caller: &Caller) -> Result<Arc<Request>> {
        let rules = Rules::of(&remote, caller.policy.as_ref());
        let rules = rules.map_err(|refusal| refusal.context(&remote))?;
        let credentials = credentials_for(&remote, caller);
        let is_plain = self.trusts_callers && caller.allow_insecure;
        let mut registry = self.registry.clone();
        if is_plain {
            registry = registry.allow_plain_anywhere();
        }
        let hidden = remote.hidden();
        let fingerprint = credentials.fingerprint();
        // What came in the clear must not serve, from a shared disk, a process that forbids that.
        let plain = [is_plain, registry.allows_plain_http(&remote.host())].map(u8::from);
        let access = [b"source", hidden.as_bytes(), fingerprint.as_bytes(), &plain];
        let ruled = rules.fingerprint.iter().map(|digest| &digest.as_bytes()[..]);
        let access = Digest::of_parts(access.into_iter().chain(ruled));
        let key = Key::new(&remote, access).pinned(remote.is_pinned());
        Ok(Arc::new(Request { remote, path, credentials, registry, rules, key }))
    }

    async fn load(&self, request: &Arc<Request>) -> Result<(Arc<Index>, Entry)> {
        let load = async {
            let download = |cached| request.clone().download(cached);
            let entry = self.cache.entry(&request.key, download).await?;
            match self.trees.get(request.tree_key(entry.digest)) {
                Some(index) => Ok((index?, entry)),
                None => Box::pin(self.unpack(request.clone())).await,
            }
        };
        load.await.map_err(|error| error.context(&request.remote))
    }

    async fn unpack(&self, request: Arc<Request>) -> Result<(Arc<Index>, Entry)> {
        let download = |cached| request.clone().download(cached);
        let (entry, content) = self.cache.get(&request.key, download).await?;
        let key = request.tree_key(entry.digest);
        let index = move || match &request.remote {
            Remote::Git { .. } => git::index(&content),
            Remote::Http { file: Some(name), .. } => archive::single(name, Bytes::clone(&content)),
            Remote::Http { .. } | Remote::Oci(_) => archive::index(&content),
        };
        Ok((self.trees.unpack(key, index).await?, entry))
    }
}

impl Request {
    async fn download(self: Arc<Self>, cached: Cached) -> Result<Fetched> {
        let Self { registry, credentials, rules, .. } = &*self;
        let cached = &cached;
        // The operator's credentials are for pulling, and a URL could ask their host for anything.
        let web = |url, or_operator| {
            Web::new(registry, rules.redirects.clone(), url, credentials, or_operator)
        };
        match &self.remote {
            Remote::Oci(at) => {
                oci::fetch(registry.repository(at, credentials), &rules.signers, cached).await
            }
            Remote::Git { url, revision, .. } => {
                let revision = revision.as_deref();
                retry(|| async { git::fetch(web(url, true).await?, revision, cached).await }).await
            }
            Remote::Http { url, file, checksum } => {
                let expected = http::Expected { is_archive: file.is_none(), checksum: *checksum };
                retry(|| async { http::fetch(web(url, false).await?, expected, cached).await })
                    .await
            }
        }
    }

    /// The same bytes make another tree when they are read another way.
    fn tree_key(&self, content: Digest) -> Digest {
        let (how, name) = match &self.remote {
            Remote::Git { .. } => ("git", ""),
            Remote::Http { file: Some(name), .. } => ("file", &name[..]),
            Remote::Http { .. } | Remote::Oci(_) => ("archive", ""),
        };
        Digest::of_parts([content.as_bytes(), how.as_bytes(), name.as_bytes()])
    }
}

/// A password that is for another host is left out, so that public sources are fetched only once.
fn credentials_for(remote: &Remote, caller: &Caller) -> Credentials {
    let Credentials::Password { host, username, password } = caller.credentials.clone() else {
        return caller.credentials.clone();
    };
    let here = Some(remote.host());
    if host == here || caller.is_main && host.is_none() {
        Credentials::Password { host: here, username, password }
    } else {
        Credentials::Operator
    }
}

/// Runs work that keeps a thread busy, at the current tenant's cost.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    run_blocking(work).await.map_err(|_| broke())?
}

pub fn broke() -> Error {
    Error::invalid("unpacking it stopped unexpectedly")
}

impl std::fmt::Debug for Fetcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Fetcher").finish_non_exhaustive()
    }
}
