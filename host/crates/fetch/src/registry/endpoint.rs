//! One host that serves a repository, and the credentials to show it.

use std::net::IpAddr;

use oci_client::secrets::RegistryAuth;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use tokio::sync::{Mutex, OnceCell};

use crate::registry::error::TlsFault;
use crate::registry::http::{SILENCE_TIMEOUT, host_of};
use crate::registry::reference::split_port;
use crate::registry::{Credentials, Error, ErrorKind, Registry, Result, token};

const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/json";

/// An [`Endpoint`] that is opened at its first use.
pub struct Place {
    pub host: String,
    repository: String,
    is_mirror: bool,
    opened: OnceCell<Endpoint>,
}

pub struct Endpoint {
    pub auth: RegistryAuth,
    /// The repository as this host names it.
    pub image: oci_client::Reference,
    pub registry: Registry,
    pub plain: bool,
    /// oci-client keeps the first credentials it sees for a host, so callers cannot share one.
    pub pusher: OnceCell<oci_client::Client>,
    http: Client,
    /// What pulls show, from the first on.
    pass: Mutex<Option<Pass>>,
}

#[derive(Clone)]
enum Pass {
    /// The user name and password themselves, if there are any.
    Login,
    Token(String),
}

impl Place {
    pub fn new(host: &str, repository: String, is_mirror: bool) -> Self {
        Self { host: host.to_owned(), repository, is_mirror, opened: OnceCell::new() }
    }

    pub async fn open(&self, registry: &Registry, credentials: &Credentials) -> Result<&Endpoint> {
        self.opened.get_or_try_init(|| self.connect(registry, credentials)).await
    }

    async fn connect(&self, registry: &Registry, credentials: &Credentials) -> Result<Endpoint> {
        let host = &self.host;
        let shared = registry.shared.clone();
        let http = registry.http_client().await?;
        let plain = shared.flags.plain_http_registry.contains(host)
            || (registry.plain_anywhere || registry.plain_loopback && is_loopback(host))
                && speaks_plain_http(registry, &http, host).await;

        let credentials = credentials.clone();
        let name = host.clone();
        let is_mirror = self.is_mirror;
        let config = shared.docker_config.clone();
        let auth = blocking(move || credentials.for_host(&name, is_mirror, config.as_deref()));
        let auth = tokio::time::timeout(SILENCE_TIMEOUT, auth).await.map_err(|_| {
            Error::unavailable(format!("the credential helper for {host} does not answer"))
        })??;

        let image =
            oci_client::Reference::with_tag(host.clone(), self.repository.clone(), "latest".into());
        let registry = registry.clone();
        let pusher = OnceCell::new();
        let pass = Mutex::default();
        Ok(Endpoint { auth, image, registry, plain, pusher, http, pass })
    }
}

impl Endpoint {
    /// Asks for `path` under the repository.
    pub async fn request(&self, method: Method, path: &str) -> Result<Response> {
        let url = self.url(&format!("{}/{path}", self.image.repository()));
        let ask = |pass: &Pass| {
            let request = self.http.request(method.clone(), &url).header("accept", MANIFEST_TYPES);
            self.send(self.show(pass, request))
        };
        let mut response = ask(&self.pass().await?).await?;
        // The token has expired, or the registry challenges only for some repositories.
        if response.status() == StatusCode::UNAUTHORIZED
            && let pass @ Pass::Token(_) = self.answer(&response).await?
        {
            response = ask(&pass).await?;
            *self.pass.lock().await = Some(pass);
        }
        match response.status() {
            StatusCode::OK => Ok(response),
            _ => Err(Error::from_registry(response, &[]).await),
        }
    }

    fn url(&self, path: &str) -> String {
        let scheme = if self.plain { "http" } else { "https" };
        format!("{scheme}://{}/v2/{path}", self.image.resolve_registry())
    }

    async fn pass(&self) -> Result<Pass> {
        let mut kept = self.pass.lock().await;
        if let Some(pass) = &*kept {
            return Ok(pass.clone());
        }
        let greeting = self.send(self.http.get(self.url(""))).await?;
        Ok(kept.insert(self.answer(&greeting).await?).clone())
    }

    /// Meets a challenge. That of a server to which the registry only redirected gets no password.
    async fn answer(&self, challenge: &Response) -> Result<Pass> {
        let Some(url) = token::service(challenge, self.image.repository())? else {
            return Ok(Pass::Login);
        };
        let is_own =
            Url::parse(&self.url("")).is_ok_and(|own| own.origin() == challenge.url().origin());
        let ask = async {
            self.may_follow(challenge.url(), &url)?;
            let request = self.http.get(url.clone());
            self.send(if is_own { self.show(&Pass::Login, request) } else { request }).await
        };
        let place = |error: Error| error.context(format!("the token service {}", host_of(&url)));
        token::read(ask.await.map_err(place)?).await.map(Pass::Token)
    }

    fn show(&self, pass: &Pass, request: RequestBuilder) -> RequestBuilder {
        match (pass, &self.auth) {
            (Pass::Token(token), _) => request.bearer_auth(token),
            (_, RegistryAuth::Basic(user, password)) => request.basic_auth(user, Some(password)),
            _ => request,
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        self.registry.send(request, |from, to| self.may_follow(from, to)).await
    }

    /// A registry may keep its tokens and layers anywhere, but not step down from HTTPS.
    fn may_follow(&self, from: &Url, to: &Url) -> Result<()> {
        let host = host_of(to);
        let is_listed = self.registry.flags().plain_http_registry.contains(&host);
        if from.scheme() == "http" || to.scheme() == "https" || is_listed {
            Ok(())
        } else {
            Err(Error::invalid("it leads from HTTPS to plain HTTP")
                .hint(format!("the operator can allow that with --plain-http-registry={host}")))
        }
    }

    /// Adds the way out.
    pub fn explain(&self, error: Error) -> Error {
        let host = self.image.registry();
        match error.kind() {
            ErrorKind::Denied if self.auth == RegistryAuth::Anonymous => error.hint(format!(
                "there are no credentials for {host} in the step or the Docker config"
            )),
            ErrorKind::Denied => error.hint(format!("check the credentials for {host}")),
            _ if error.tls_fault() == Some(TlsFault::NotTls) => error.hint(format!(
                "if it speaks plain HTTP, allow that with --plain-http-registry={host}"
            )),
            _ => error.hint_at_private_ca(),
        }
    }
}

pub fn is_loopback(host: &str) -> bool {
    let name = split_port(host).0.trim_matches(['[', ']']);
    name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// HTTPS is asked first, so that a registry that has it is never spoken to in the clear.
async fn speaks_plain_http(registry: &Registry, http: &Client, host: &str) -> bool {
    let no_redirect = |_: &Url, _: &Url| Err(Error::invalid("it speaks HTTPS"));
    let answer = registry.send(http.head(format!("https://{host}/v2/")), no_redirect).await;
    answer.is_err_and(|error| {
        let speaks_tls = error.tls_fault().is_some_and(|fault| fault != TlsFault::NotTls);
        error.kind() == ErrorKind::Unavailable && !speaks_tls
    })
}

/// Gives up on a server that stays silent. oci-client's own timeout would also end a long upload.
pub async fn unless_silent<T>(work: impl Future<Output = T>) -> Result<T> {
    let silent = |_| Error::unavailable(format!("no answer for {SILENCE_TIMEOUT:?}"));
    tokio::time::timeout(SILENCE_TIMEOUT, work).await.map_err(silent)
}

/// Runs work that reads files or waits for a process.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::invalid(error.to_string()))?
}
