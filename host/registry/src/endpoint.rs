//! One host that serves a repository, and the credentials to show it.

use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, RegistryOperation};
use reqwest::{Method, Response, StatusCode};
use tokio::sync::OnceCell;

use crate::reference::split_port;
use crate::registry::Shared;
use crate::{Credentials, Digest, Error, ErrorKind, Registry, Result};

const USER_AGENT: &str = concat!("bulkhead/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a server, or a credential helper, may stay silent.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);
/// The size of manifest that the distribution specification asks everyone to support.
const MAX_DOCUMENT_BYTES: usize = 4 << 20;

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
    pub client: Client,
    pub auth: RegistryAuth,
    /// The repository as this host names it.
    pub image: oci_client::Reference,
    http: reqwest::Client,
    plain: bool,
}

impl Place {
    pub fn new(host: &str, repository: String, is_mirror: bool) -> Self {
        Self { host: host.to_owned(), repository, is_mirror, opened: OnceCell::new() }
    }

    pub async fn open(&self, registry: &Registry, credentials: &Credentials) -> Result<&Endpoint> {
        self.opened.get_or_try_init(|| self.connect(registry, credentials)).await
    }

    async fn connect(&self, registry: &Registry, credentials: &Credentials) -> Result<Endpoint> {
        let (host, shared) = (&self.host, registry.shared.clone());
        let http = registry.http_client().await?;
        let plain = shared.flags.plain_http_registry.contains(host)
            || (registry.plain_anywhere || registry.plain_loopback && is_loopback(host))
                && speaks_plain_http(&http, host).await;

        let (credentials, name, is_mirror) = (credentials.clone(), host.clone(), self.is_mirror);
        let config = shared.docker_config.clone();
        let auth = blocking(move || credentials.for_host(&name, is_mirror, config.as_deref()));
        let auth = tokio::time::timeout(SILENCE_TIMEOUT, auth).await.map_err(|_| {
            Error::unavailable(format!("the credential helper for {host} does not answer"))
        })??;

        let mut key = vec![host.as_bytes(), if plain { b"http" } else { b"https" }];
        if let RegistryAuth::Basic(username, password) = &auth {
            key.extend([username.as_bytes(), password.as_bytes()]);
        }
        let make = blocking(move || oci_client(&shared, plain));
        let client = registry.shared.clients.try_get_with(Digest::of_parts(key), make).await;
        let client = client.map_err(|error| Error::clone(&error))?;

        let image =
            oci_client::Reference::with_tag(host.clone(), self.repository.clone(), "latest".into());
        client.store_auth_if_needed(image.resolve_registry(), &auth).await;
        Ok(Endpoint { client, auth, image, http, plain })
    }
}

impl Endpoint {
    /// Asks for `path` under the repository. oci-client would read a manifest of any size.
    pub async fn request(&self, method: Method, path: &str) -> Result<Response> {
        let token = self.client.auth(&self.image, &self.auth, RegistryOperation::Pull);
        let token = unless_silent(token).await??;
        let scheme = if self.plain { "http" } else { "https" };
        let (host, repository) = (self.image.resolve_registry(), self.image.repository());
        let request =
            self.http.request(method, format!("{scheme}://{host}/v2/{repository}/{path}"));
        let request = match (token, &self.auth) {
            (Some(token), _) => request.bearer_auth(token),
            (None, RegistryAuth::Basic(user, password)) => request.basic_auth(user, Some(password)),
            (None, _) => request,
        };
        let response = request.header("accept", MANIFEST_TYPES).send().await?;
        match response.status() {
            StatusCode::OK => Ok(response),
            status => {
                Err(Error::from_status(status.as_u16(), &body(response).await.unwrap_or_default()))
            }
        }
    }

    /// Adds the way out.
    pub fn explain(&self, error: Error) -> Error {
        let (host, text) = (self.image.registry(), error.to_string());
        match error.kind() {
            ErrorKind::Denied if self.auth == RegistryAuth::Anonymous => error.hint(format!(
                "there are no credentials for {host} in the step or the Docker config"
            )),
            ErrorKind::Denied => error.hint(format!("check the credentials for {host}")),
            ErrorKind::Unavailable if text.contains("invalid peer certificate") => {
                error.hint("if a private CA signed it, name that with --registry-ca")
            }
            ErrorKind::Unavailable if text.contains("corrupt message") => error.hint(format!(
                "if it speaks plain HTTP, allow that with --plain-http-registry={host}"
            )),
            _ => error,
        }
    }
}

/// The body of an answer that is a document, not a blob.
pub async fn body(mut response: Response) -> Result<Bytes> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_DOCUMENT_BYTES {
            return Err(Error::invalid("the registry sends a document of more than 4 MiB"));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body.into())
}

impl Registry {
    /// A client for other downloads, with the same CAs and timeouts. It holds no credentials, and
    /// follows no redirect from HTTPS to plain HTTP.
    pub async fn http_client(&self) -> Result<reqwest::Client> {
        let shared = self.shared.clone();
        let make = || blocking(move || http_client(&shared));
        self.shared.http.get_or_try_init(make).await.cloned()
    }
}

fn http_client(shared: &Shared) -> Result<reqwest::Client> {
    // oci-client makes a default client on its way, and panics where this fails.
    reqwest::Client::builder().build().map_err(|_| {
        Error::invalid("this system has no CA certificates; install some, or set SSL_CERT_FILE")
    })?;
    let roots = shared.roots.iter().map(|root| reqwest::Certificate::from_der(root));
    let redirects = reqwest::redirect::Policy::custom(|attempt| {
        let was_secure = attempt.previous().iter().any(|url| url.scheme() == "https");
        match was_secure && attempt.url().scheme() != "https" {
            true => attempt.error("a redirect leads from HTTPS to plain HTTP"),
            false => reqwest::redirect::Policy::default().redirect(attempt),
        }
    });
    let builder = reqwest::Client::builder()
        .tls_certs_merge(roots.collect::<Result<Vec<_>, _>>()?)
        .redirect(redirects)
        .user_agent(USER_AGENT)
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(SILENCE_TIMEOUT);
    Ok(builder.build()?)
}

fn oci_client(shared: &Shared, plain: bool) -> Result<Client> {
    let root = |der: &[u8]| Certificate { encoding: CertificateEncoding::Der, data: der.to_vec() };
    Ok(Client::try_from(ClientConfig {
        protocol: if plain { ClientProtocol::Http } else { ClientProtocol::Https },
        extra_root_certificates: shared.roots.iter().map(|der| root(der)).collect(),
        // Every registry takes a blob in one request; not all take chunks.
        use_monolithic_push: true,
        connect_timeout: Some(CONNECT_TIMEOUT),
        user_agent: USER_AGENT,
        ..ClientConfig::default()
    })?)
}

pub fn is_loopback(host: &str) -> bool {
    let name = split_port(host).0.trim_matches(['[', ']']);
    name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// HTTPS is asked first, so that a registry that has it is never spoken to in the clear.
async fn speaks_plain_http(http: &reqwest::Client, host: &str) -> bool {
    match http.head(format!("https://{host}/v2/")).send().await {
        Ok(_) => false,
        Err(error) => !Error::from(error).to_string().contains("certificate"),
    }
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
