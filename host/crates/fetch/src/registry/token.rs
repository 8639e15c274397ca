//! Reads a registry's Bearer challenge, and speaks to the token service that it names.

use http_auth::ChallengeParser;
use reqwest::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};
use serde::Deserialize;

use crate::registry::http::web_url;
use crate::registry::login::Login;
use crate::registry::{Error, Result, document};

/// As much as crane reads.
const MAX_ANSWER_BYTES: usize = 64 << 10;

pub struct Challenge {
    pub realm: Url,
    service: Option<String>,
    /// What the server says that the request needs.
    pub scope: Option<String>,
}

impl Challenge {
    /// The Bearer challenge of an answer, if it has one.
    pub fn of(answer: &Response) -> Result<Option<Self>> {
        let headers = answer.headers().get_all(WWW_AUTHENTICATE).into_iter();
        let challenges =
            headers.filter_map(|header| header.to_str().ok()).flat_map(ChallengeParser::new);
        let bearer =
            challenges.flatten().find(|offered| offered.scheme.eq_ignore_ascii_case("bearer"));
        let parameter = |name| {
            let mut parameters = bearer.as_ref()?.params.iter();
            let found = parameters.find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped())
        };
        let Some(realm) = parameter("realm") else { return Ok(None) };
        let realm = web_url(answer.url(), &realm)?;
        Ok(Some(Self { realm, service: parameter("service"), scope: parameter("scope") }))
    }

    /// The request that every token service takes.
    pub fn get(&self, http: &Client, scope: &str, login: Option<&Login>) -> RequestBuilder {
        let mut url = self.realm.clone();
        url.query_pairs_mut().extend_pairs(self.parameters(scope));
        match login.and_then(Login::basic) {
            Some((username, password)) => http.get(url).basic_auth(username, Some(password)),
            None => http.get(url),
        }
    }

    /// The OAuth 2 request, whose body holds the identity token.
    pub fn post(&self, http: &Client, scope: &str, identity_token: &str) -> RequestBuilder {
        // A form is written as a query is.
        let mut form = self.realm.clone();
        form.query_pairs_mut()
            .clear()
            .append_pair("grant_type", "refresh_token")
            .append_pair("refresh_token", identity_token)
            .append_pair("client_id", "bulkhead")
            .extend_pairs(self.parameters(scope));
        let form = form.query().unwrap_or_default().to_owned();
        let request = http.post(self.realm.clone());
        request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form)
    }

    fn parameters<'a>(&'a self, scope: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let service = self.service.as_deref().map(|service| ("service", service));
        [("scope", scope)].into_iter().chain(service)
    }
}

/// The token in a token service's answer. No error quotes the answer.
pub async fn read(answer: Response) -> Result<String> {
    #[derive(Deserialize)]
    struct Issued {
        token: Option<String>,
        access_token: Option<String>,
    }
    if answer.status() != StatusCode::OK {
        return Err(Error::from_token_service(answer).await);
    }
    let body = document::read(answer, MAX_ANSWER_BYTES).await?;
    let issued = serde_json::from_slice::<Issued>(&body).ok();
    let tokens = issued.into_iter().flat_map(|issued| [issued.token, issued.access_token]);
    let token = tokens.flatten().find(|token| !token.is_empty());
    token.ok_or_else(|| Error::unexpected("the token service sent no token"))
}
