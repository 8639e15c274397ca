//! Requests to a git or web server, under the operator's settings.

use std::sync::Arc;

use bytesize::ByteSize;
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};

use crate::registry::{Credentials, ErrorKind, Registry, host_of, next_chunk};
use crate::sources::buffer::Buffer;
use crate::sources::remote::decode;
use crate::sources::rules::SourcePolicy;
use crate::sources::{Error, Result};

/// A user name and a password.
type Login = (String, String);

/// One caller's way to one URL.
pub struct Web {
    client: Client,
    registry: Registry,
    policy: Option<Arc<dyn SourcePolicy>>,
    credentials: Credentials,
    /// Whether the operator's credentials may stand in for the caller's.
    or_operator: bool,
    login: Option<Login>,
    /// What to try next if `login` is refused, the last first. `None` is no login at all.
    fallbacks: Vec<Option<Login>>,
    /// Without its user name and password.
    pub url: Url,
}

impl Web {
    pub async fn new(
        registry: &Registry,
        policy: Option<Arc<dyn SourcePolicy>>,
        url: &Url,
        credentials: &Credentials,
        or_operator: bool,
    ) -> Result<Self> {
        check_scheme(registry, url)?;
        let user = decode(url.username());
        let mut fallbacks = Vec::new();
        match url.password() {
            Some(password) => fallbacks.push(Some((user, decode(password)))),
            // A forge's clone URL has the name of whoever copied it. But a token may stand there too.
            None if !user.is_empty() => {
                fallbacks.extend([None, Some((user.clone(), String::new()))]);
                let stored = registry.password(&host_of(url), credentials, or_operator).await?;
                if let Some((name, password)) = stored {
                    fallbacks.push(Some((if name.is_empty() { user } else { name }, password)));
                }
            }
            None => {}
        }
        let login = fallbacks.pop().flatten();
        let mut url = url.clone();
        _ = url.set_username("");
        _ = url.set_password(None);
        let client = registry.http_client().await?;
        let registry = registry.clone();
        let credentials = credentials.clone();
        Ok(Self { client, registry, policy, credentials, or_operator, login, fallbacks, url })
    }

    /// Goes on at the URL that a redirect named. Another server is shown no credentials.
    pub fn move_to(&mut self, url: Url) -> Result<()> {
        self.may_follow(&self.url, &url)?;
        if url.origin() != self.url.origin() {
            self.login = None;
            self.credentials = Credentials::Operator;
            self.or_operator = false;
        }
        self.url = url;
        Ok(())
    }

    /// Shows credentials only once the server asks for them, as git does.
    pub async fn send(
        &mut self,
        request: impl Fn(&Client, &Url) -> RequestBuilder,
    ) -> Result<Response> {
        let host = host_of(&self.url);
        let mut first_refusal = None;
        loop {
            let mut request = request(&self.client, &self.url);
            if let Some((user, password)) = &self.login {
                request = request.basic_auth(user, Some(password));
            }
            let response = self.registry.send(request, |from, to| self.may_follow(from, to));
            let response = response.await.map_err(Error::hint_at_private_ca)?;
            let status = response.status();
            if matches!(status, StatusCode::OK | StatusCode::NOT_MODIFIED) {
                self.fallbacks.clear();
                return Ok(response);
            }
            let error = Error::from_response(response).await;
            if error.kind() == ErrorKind::Unavailable {
                return Err(error);
            }
            let is_challenge = status == StatusCode::UNAUTHORIZED;
            if is_challenge && self.login.is_none() && first_refusal.is_none() {
                self.login =
                    self.registry.password(&host, &self.credentials, self.or_operator).await?;
                if self.login.is_some() {
                    continue;
                }
                return Err(error.hint(format!("there are no credentials for {host} in the step")));
            }
            let refusal = first_refusal.unwrap_or_else(|| {
                if is_challenge || status == StatusCode::FORBIDDEN {
                    error.hint(format!("check the credentials for {host}"))
                } else {
                    error
                }
            });
            let Some(next) = self.fallbacks.pop() else { return Err(refusal) };
            self.login = next;
            first_refusal = Some(refusal);
        }
    }

    fn may_follow(&self, from: &Url, to: &Url) -> Result<()> {
        if (from.scheme(), to.scheme()) == ("https", "http") {
            return Err(Error::invalid("it leads from HTTPS to plain HTTP"));
        }
        self.policy.iter().try_for_each(|policy| policy.allow_url(to))?;
        check_scheme(&self.registry, to)
    }

    /// An answer's body, within `--pull-limit`.
    pub async fn body(&self, response: Response) -> Result<Buffer> {
        let mut body = Buffer::default();
        self.append_body(response, &mut body).await?;
        Ok(body)
    }

    pub async fn append_body(&self, mut response: Response, buffer: &mut Buffer) -> Result<()> {
        let limit = self.registry.flags().max_pull_bytes();
        let start = buffer.len();
        while let Some(chunk) = next_chunk(&mut response).await? {
            if (buffer.len() - start + chunk.len()) as u64 > limit {
                let cause = format!("the download is over the limit of {}", ByteSize(limit));
                return Err(Error::invalid(cause).hint("the operator can raise --pull-limit"));
            }
            buffer.push(&chunk)?;
        }
        Ok(())
    }
}

fn check_scheme(registry: &Registry, url: &Url) -> Result<()> {
    let host = host_of(url);
    if url.scheme() == "https" || registry.allows_plain_http(&host) {
        Ok(())
    } else {
        Err(Error::invalid(format!(
            "{host} would be reached over plain HTTP; use https://, or have the operator allow it \
         with --plain-http-registry={host}"
        )))
    }
}
