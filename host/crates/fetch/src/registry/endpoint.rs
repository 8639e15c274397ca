//! One host that serves a repository, and the credentials to show it.

use std::sync::OnceLock;

use bulkhead_shares::run_blocking;
use reqwest::header::ACCEPT;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use tokio::sync::{Mutex, OnceCell};

use crate::registry::error::ConnectFault;
use crate::registry::http::{host_of, parse_url};
use crate::registry::login::Login;
use crate::registry::plain_http::{hint_at_plain_http, withheld_from};
use crate::registry::reference::DOCKER_HUB;
use crate::registry::token::{self, Challenge};
use crate::registry::{Credentials, Error, ErrorKind, Registry, Result};

const DOCKER_HUB_SERVER: &str = "index.docker.io";
const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/json";

/// An [`Endpoint`] that is opened at its first use.
pub struct Place {
    pub host: String,
    repository: String,
    role: Role,
    opened: OnceCell<Endpoint>,
}

/// What a host is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Mirror,
    Pull,
    Push,
}

pub struct Endpoint {
    pub registry: Registry,
    pub http: Client,
    /// As references and flags name it.
    host: String,
    /// `SCHEME://HOST/v2/`.
    api: Url,
    repository: String,
    /// What a token is asked for.
    scope: String,
    login: Option<Login>,
    /// A host that was not shown the login, since it speaks plain HTTP.
    withheld_from: OnceLock<String>,
    /// What requests show, from the first on.
    pass: Mutex<Option<Pass>>,
}

#[derive(Clone)]
enum Pass {
    /// The user name and password themselves, if there are any.
    Login,
    Token(String),
}

impl Place {
    pub fn new(host: &str, repository: String, role: Role) -> Self {
        Self { host: host.to_owned(), repository, role, opened: OnceCell::new() }
    }

    pub async fn open(&self, registry: &Registry, credentials: &Credentials) -> Result<&Endpoint> {
        self.opened.get_or_try_init(|| self.connect(registry, credentials)).await
    }

    async fn connect(&self, registry: &Registry, credentials: &Credentials) -> Result<Endpoint> {
        let Self { host, repository, role, .. } = self;
        let scheme = registry.scheme_for(host).await?;
        let server = if host == DOCKER_HUB { DOCKER_HUB_SERVER } else { host };
        let api = parse_url(&format!("{scheme}://{server}/v2/"))?;

        let credentials = match role {
            Role::Mirror => credentials.for_mirror(),
            Role::Pull | Role::Push => credentials.clone(),
        };
        let config = registry.shared.docker_config.clone();
        let mut login = credentials.login(host, repository, config).await?;
        let withheld_from = OnceLock::new();
        if !registry.may_carry_login(&api) && login.take().is_some() {
            withheld_from.get_or_init(|| host.clone());
        }
        let given_token = login.as_ref().map(|login| login.registry_token.clone());
        let actions = if *role == Role::Push { "pull,push" } else { "pull" };
        Ok(Endpoint {
            registry: registry.clone(),
            http: registry.http_client().await?,
            host: host.clone(),
            api,
            repository: repository.clone(),
            scope: format!("repository:{repository}:{actions}"),
            login,
            withheld_from,
            pass: Mutex::new(given_token.filter(|token| !token.is_empty()).map(Pass::Token)),
        })
    }
}

impl Endpoint {
    /// The URL of `path` under the repository.
    pub fn url(&self, path: &str) -> Result<Url> {
        parse_url(&format!("{}{}/{path}", self.api, self.repository))
    }

    /// Asks for `path` under the repository.
    pub async fn request(&self, method: Method, path: &str) -> Result<Response> {
        let build = |url| self.http.request(method.clone(), url).header(ACCEPT, MANIFEST_TYPES);
        self.send(&self.url(path)?, build).await
    }

    /// Sends what `build` makes for `url`, and meets a challenge. Any answer but success is an error.
    /// Only the registry's own origin is shown the login or the token.
    pub async fn send(&self, url: &Url, build: impl Fn(Url) -> RequestBuilder) -> Result<Response> {
        let ask = |pass: &Pass| {
            let request = build(url.clone());
            self.follow(if self.is_own(url) { self.show(pass, request) } else { request })
        };
        let mut pass = self.pass().await?;
        let mut response = ask(&pass).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(challenge) = Challenge::of(&response)?
        {
            let at = response.url().clone();
            if self.is_own(&at) {
                // The token has expired, or the registry challenges only for some repositories.
                pass = Pass::Token(self.own_token(&challenge).await?);
                *self.pass.lock().await = Some(pass.clone());
                response = ask(&pass).await?;
            } else {
                // A server to which the registry has only pointed gets an anonymous token.
                let scope = challenge.scope.as_ref().unwrap_or(&self.scope);
                let token = self.token(&at, &challenge, scope, None).await?;
                response = self.follow(build(at).bearer_auth(token)).await?;
            }
        }
        if response.status().is_success() {
            return Ok(response);
        }
        let mut secrets = self.login.as_ref().map(Login::secrets).unwrap_or_default();
        if let Pass::Token(token) = pass {
            secrets.push(token);
        }
        Err(Error::from_registry(response, &secrets).await)
    }

    fn is_own(&self, url: &Url) -> bool {
        url.origin() == self.api.origin()
    }

    async fn pass(&self) -> Result<Pass> {
        let mut kept = self.pass.lock().await;
        if let Some(pass) = &*kept {
            return Ok(pass.clone());
        }
        let greeting = self.follow(self.http.get(self.api.clone())).await?;
        let pass = match Challenge::of(&greeting)? {
            Some(challenge) if self.is_own(greeting.url()) => {
                Pass::Token(self.own_token(&challenge).await?)
            }
            _ if greeting.status().is_success() => Pass::Login,
            _ => match Error::from_registry(greeting, &[]).await {
                error if error.retry_after().is_some() => return Err(error),
                _ => Pass::Login,
            },
        };
        Ok(kept.insert(pass).clone())
    }

    async fn own_token(&self, challenge: &Challenge) -> Result<String> {
        let realm = &challenge.realm;
        // Whoever allows a registry plain HTTP allows it for a token service on another of its ports.
        let is_beside = self.api.scheme() == "http" && realm.host() == self.api.host();
        let mut login = self.login.as_ref();
        if !is_beside && !self.registry.may_carry_login(realm) && login.take().is_some() {
            self.withheld_from.get_or_init(|| host_of(realm));
        }
        self.token(&self.api, challenge, &self.scope, login).await
    }

    async fn token(
        &self,
        challenger: &Url,
        challenge: &Challenge,
        scope: &str,
        login: Option<&Login>,
    ) -> Result<String> {
        let ask = async {
            self.may_follow(challenger, &challenge.realm)?;
            if let Some(login) = login.filter(|login| !login.identity_token.is_empty()) {
                let request = challenge.post(&self.http, scope, &login.identity_token);
                let answer = self.registry.follow(request, stay_on_origin).await?;
                // Not every token service speaks OAuth 2.
                if !matches!(answer.status().as_u16(), 404 | 405) {
                    return Ok(answer);
                }
            }
            self.follow(challenge.get(&self.http, scope, login)).await
        };
        let host = host_of(&challenge.realm);
        let answer = ask.await.map_err(|error| error.context(format!("the token service {host}")));
        token::read(answer?).await
    }

    fn show(&self, pass: &Pass, request: RequestBuilder) -> RequestBuilder {
        match (pass, self.login.as_ref().and_then(Login::basic)) {
            (Pass::Token(token), _) => request.bearer_auth(token),
            (Pass::Login, Some((username, password))) => {
                request.basic_auth(username, Some(password))
            }
            (Pass::Login, None) => request,
        }
    }

    async fn follow(&self, request: RequestBuilder) -> Result<Response> {
        self.registry.follow(request, |from, to| self.may_follow(from, to)).await
    }

    /// A registry may keep its tokens and layers anywhere, but not step down from HTTPS.
    pub fn may_follow(&self, from: &Url, to: &Url) -> Result<()> {
        if from.scheme() == "http" || to.scheme() == "https" || self.registry.lists_url(to) {
            return Ok(());
        }
        let host = host_of(to);
        Err(Error::invalid("it leads from HTTPS to plain HTTP")
            .hint(format!("the operator can allow that with --plain-http-registry={host}")))
    }

    /// Adds the way out.
    pub fn explain(&self, error: Error) -> Error {
        let host = &self.host;
        if error.connect_fault() == Some(ConnectFault::NotTls) {
            return hint_at_plain_http(error, host);
        }
        if error.kind() != ErrorKind::Denied {
            return error.hint_at_private_ca();
        }
        error.hint(match (self.withheld_from.get(), &self.login) {
            (Some(plain), _) => withheld_from(plain),
            (None, Some(_)) => format!("check the credentials for {host}"),
            (None, None) => {
                format!("there are no credentials for {host} in the step or the Docker config")
            }
        })
    }
}

/// For a request with a secret in its body, which a redirect would take along.
fn stay_on_origin(from: &Url, to: &Url) -> Result<()> {
    if from.origin() == to.origin() {
        Ok(())
    } else {
        Err(Error::invalid("an identity token is not sent on to another server"))
    }
}

/// Runs work that reads files, waits for a process or keeps a thread busy, at the tenant's cost.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    run_blocking(work).await.map_err(|_| Error::unavailable("the pull stopped unexpectedly"))?
}
