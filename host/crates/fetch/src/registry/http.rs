//! The one way out for all that is pulled, fetched or pushed.
//!
//! oci-client's own connections take no resolver, and no rules for redirects or token services.

use std::time::Duration;

use bulkhead_shares::Tenant;
use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, LOCATION};
use reqwest::{Client, ClientBuilder, Method, Proxy, RequestBuilder, Response, StatusCode, Url};

use crate::registry::client::Shared;
use crate::registry::endpoint::blocking;
use crate::registry::plain_http::withheld_from;
use crate::registry::{Error, Registry, Result};

const USER_AGENT: &str = concat!("bulkhead/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a server, or a credential helper, may stay silent.
pub const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);
/// As many as Go's client follows.
const MAX_REDIRECTS: usize = 10;
/// What a tenant pays, as an estimate of a handshake, and of decrypting, copying and hashing.
const FUEL_PER_REQUEST: u64 = 2_000_000;
const FUEL_PER_BYTE: u64 = 8;

impl Registry {
    /// Makes requests for [`Registry::send`], with the operator's CAs. It holds no credentials.
    pub async fn http_client(&self) -> Result<Client> {
        let shared = self.shared.clone();
        let make =
            || blocking(move || Ok(builder(&shared)?.read_timeout(SILENCE_TIMEOUT).build()?));
        self.shared.http.get_or_try_init(make).await.cloned()
    }

    /// The same with no timeout for the answer, which would also end a long upload.
    pub(crate) async fn upload_client(&self) -> Result<Client> {
        let shared = self.shared.clone();
        let make = || blocking(move || Ok(builder(&shared)?.build()?));
        self.shared.uploads.get_or_try_init(make).await.cloned()
    }

    /// Sends a request to an address that is allowed, and follows each redirect of which
    /// `may_follow`, given the old URL and the new, approves. Credentials stay with their server,
    /// and cross plain HTTP only where the operator allows that.
    pub async fn send(
        &self,
        request: RequestBuilder,
        may_follow: impl Fn(&Url, &Url) -> Result<()>,
    ) -> Result<Response> {
        let (client, request) = request.build_split();
        let request = request?;
        if request.headers().contains_key(AUTHORIZATION) && !self.may_carry_login(request.url()) {
            return Err(Error::invalid(withheld_from(&host_of(request.url()))));
        }
        self.follow(RequestBuilder::from_parts(client, request), may_follow).await
    }

    /// The same, for a caller that has checked where its credentials may go.
    pub(crate) async fn follow(
        &self,
        request: RequestBuilder,
        may_follow: impl Fn(&Url, &Url) -> Result<()>,
    ) -> Result<Response> {
        let (client, request) = request.build_split();
        let mut request = request?;
        for _ in 0..=MAX_REDIRECTS {
            self.shared.addresses.check_url(request.url())?;
            Tenant::current().charge(FUEL_PER_REQUEST);
            let next = request.try_clone();
            let response = client.execute(request).await?;
            let (Some(to), Some(mut next)) = (redirect(&response)?, next) else {
                return Ok(response);
            };
            let shown =
                || format!("a redirect to {}://{}{:.200}", to.scheme(), host_of(&to), to.path());
            may_follow(next.url(), &to).map_err(|error| error.context(shown()))?;
            if to.origin() != next.url().origin() {
                next.headers_mut().remove(AUTHORIZATION);
            }
            // Only 307 and 308 ask for the same request again.
            if response.status() < StatusCode::TEMPORARY_REDIRECT && next.method() == Method::POST {
                (*next.method_mut(), *next.body_mut()) = (Method::GET, None);
            }
            *next.url_mut() = to;
            request = next;
        }
        Err(Error::invalid(format!("the server redirects more than {MAX_REDIRECTS} times")))
    }
}

fn builder(shared: &Shared) -> Result<ClientBuilder> {
    Client::builder().build().map_err(|_| {
        Error::invalid("this system has no CA certificates; install some, or set SSL_CERT_FILE")
    })?;
    let roots = shared.roots.iter().map(|root| reqwest::Certificate::from_der(root));
    let proxies = shared.proxies.clone();
    Ok(Client::builder()
        .proxy(Proxy::custom(move |url| proxies.for_url(url).cloned()))
        .tls_certs_merge(roots.collect::<Result<Vec<_>, _>>()?)
        .dns_resolver(shared.addresses.clone())
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(USER_AGENT)
        .connect_timeout(CONNECT_TIMEOUT))
}

fn redirect(response: &Response) -> Result<Option<Url>> {
    let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
    let location = response.headers().get(LOCATION).filter(|_| is_redirect);
    let read = |location| web_url(response.url(), &String::from_utf8_lossy(location));
    location.map(|location| read(location.as_bytes())).transpose()
}

pub fn parse_url(text: &str) -> Result<Url> {
    Url::parse(text).map_err(|cause| Error::invalid(format!("the registry has no URL: {cause}")))
}

/// A URL that a server has named, without any user name or password.
pub fn web_url(base: &Url, text: &str) -> Result<Url> {
    let url = base.join(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| Error::invalid("the server points to what is no HTTP URL"))?;
    _ = (url.set_username(""), url.set_password(None));
    Ok(url)
}

/// `HOST[:PORT]`, as the operator's settings write it.
pub fn host_of(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

/// Whether the answer is a web page, such as a proxy shows for a login or during maintenance.
pub fn is_html(response: &Response) -> bool {
    has_type(response, "text/html")
}

pub fn has_type(response: &Response, media_type: &str) -> bool {
    let header = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let named = header.and_then(|header| header.split(';').next());
    named.is_some_and(|named| named.trim().eq_ignore_ascii_case(media_type))
}

/// The next part of a body, which the current tenant pays for.
pub async fn next_chunk(response: &mut Response) -> Result<Option<Bytes>> {
    let chunk = response.chunk().await?;
    Ok(chunk.inspect(|chunk| Tenant::current().charge(chunk.len() as u64 * FUEL_PER_BYTE)))
}
