//! Requests to a git or web server, under the operator's settings.

use std::sync::Arc;

use bulkhead_shares::Reservation;
use bytes::Bytes;
use bytesize::ByteSize;
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};

use crate::registry::{Credentials, ErrorKind, Registry, host_of, next_chunk};
use crate::sources::remote::decode;
use crate::sources::rules::SourcePolicy;
use crate::sources::{Error, Result};

/// One caller's way to one URL.
pub struct Web {
    client: Client,
    registry: Registry,
    policy: Option<Arc<dyn SourcePolicy>>,
    credentials: Credentials,
    /// Whether the operator's credentials may stand in for the caller's.
    or_operator: bool,
    login: Option<(String, String)>,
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
        let login = (!url.username().is_empty() || url.password().is_some())
            .then(|| (decode(url.username()), decode(url.password().unwrap_or_default())));
        let mut url = url.clone();
        _ = (url.set_username(""), url.set_password(None));
        let client = registry.http_client().await?;
        let registry = registry.clone();
        let credentials = credentials.clone();
        Ok(Self { client, registry, policy, credentials, or_operator, login, url })
    }

    /// Goes on at the URL that a redirect named. Another server is shown no credentials.
    pub fn move_to(&mut self, url: Url) -> Result<()> {
        self.may_follow(&self.url, &url)?;
        if url.origin() != self.url.origin() {
            (self.login, self.credentials, self.or_operator) = (None, Credentials::Operator, false);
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
        loop {
            let request = match &self.login {
                Some((user, password)) => {
                    request(&self.client, &self.url).basic_auth(user, Some(password))
                }
                None => request(&self.client, &self.url),
            };
            let response = self.registry.send(request, |from, to| self.may_follow(from, to));
            let response = response.await.map_err(Error::hint_at_private_ca)?;
            match response.status() {
                StatusCode::OK | StatusCode::NOT_MODIFIED => return Ok(response),
                StatusCode::UNAUTHORIZED if self.login.is_none() => {
                    self.login =
                        self.registry.password(&host, &self.credentials, self.or_operator).await?;
                    if self.login.is_none() {
                        let hint = format!("there are no credentials for {host} in the step");
                        return Err(Error::from_status(401, b"").hint(hint));
                    }
                }
                status => {
                    let error = Error::from_status(status.as_u16(), b"");
                    return Err(match error.kind() {
                        ErrorKind::Denied => {
                            error.hint(format!("check the credentials for {host}"))
                        }
                        _ => error,
                    });
                }
            }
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
    pub async fn body(&self, mut response: Response) -> Result<Bytes> {
        let limit = self.registry.flags().max_pull_bytes();
        let mut body = Vec::new();
        let mut reservation = Reservation::default();
        while let Some(chunk) = next_chunk(&mut response).await? {
            if (body.len() + chunk.len()) as u64 > limit {
                let cause = format!("the download is over the limit of {}", ByteSize(limit));
                return Err(Error::invalid(cause).hint("the operator can raise --pull-limit"));
            }
            body.extend_from_slice(&chunk);
            reservation.cover(body.len() as u64)?;
        }
        Ok(body.into_boxed_slice().into())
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
