//! Reads a registry's challenge, and its token service's answer.

use http_auth::ChallengeParser;
use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{Response, StatusCode, Url};
use serde::Deserialize;

use crate::registry::http::{body, web_url};
use crate::registry::{Error, Result};

/// Where to ask for a token that pulls from `repository`, if the answer has a Bearer challenge.
pub fn service(answer: &Response, repository: &str) -> Result<Option<Url>> {
    let headers = answer.headers().get_all(WWW_AUTHENTICATE).into_iter();
    let challenges =
        headers.filter_map(|header| header.to_str().ok()).flat_map(ChallengeParser::new);
    let bearer = challenges.flatten().find(|offered| offered.scheme.eq_ignore_ascii_case("bearer"));
    let parameter = |name| {
        let found = bearer.as_ref()?.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.to_unescaped())
    };
    let Some(realm) = parameter("realm") else { return Ok(None) };
    let mut url = web_url(answer.url(), &realm)?;
    url.query_pairs_mut()
        .append_pair("scope", &format!("repository:{repository}:pull"))
        .extend_pairs(parameter("service").map(|service| ("service", service)));
    Ok(Some(url))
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
    let issued = serde_json::from_slice::<Issued>(&body(answer).await?).ok();
    let tokens = issued.into_iter().flat_map(|issued| [issued.token, issued.access_token]);
    let token = tokens.flatten().find(|token| !token.is_empty());
    token.ok_or_else(|| Error::unexpected("the token service sent no token"))
}
