//! Reads the lists that a registry sends in pages: tags and referrers.

use reqwest::header::LINK;
use reqwest::{Method, Response};
use serde::Deserialize;

use crate::registry::document::{self, MAX_DOCUMENT_BYTES};
use crate::registry::endpoint::Endpoint;
use crate::registry::pull::missing;
use crate::registry::reference::check_tag;
use crate::registry::{Digest, Error, Manifest, Repository, Reserved, Result};

/// Of one list. Some registries send only 100 entries a page.
pub const MAX_PAGES: usize = 1000;
const TAGS_PER_PAGE: usize = 1000;
const MAX_TAGS: usize = 100_000;
/// What a tag takes in a growing list, beside its text.
const TAG_OVERHEAD: usize = 96;

/// A page of what is attached to a manifest.
pub struct Referrers {
    pub index: Manifest,
    /// The query for the next page, if there is one.
    pub next: Option<String>,
}

impl Repository {
    /// Every tag of the repository.
    pub async fn tags(&self) -> Result<Reserved<Vec<String>>> {
        self.read(list_tags).await.map_err(missing("repository"))
    }

    /// Where the registry has the referrers API. The first page has no `query`.
    pub(crate) async fn referrers(
        &self,
        subject: Digest,
        query: Option<&str>,
    ) -> Result<Referrers> {
        let path = &match query {
            Some(query) => format!("referrers/{subject}?{query}"),
            None => format!("referrers/{subject}"),
        };
        self.read(|endpoint| async move {
            let response = endpoint.request(Method::GET, path).await?;
            let next = next_query(&response);
            Ok(Referrers { index: Manifest::read(response).await?, next })
        })
        .await
    }
}

async fn list_tags(endpoint: &Endpoint) -> Result<Reserved<Vec<String>>> {
    let mut tags = Reserved::new(Vec::new());
    let mut size = 0;
    let mut query = format!("n={TAGS_PER_PAGE}");
    for _ in 0..MAX_PAGES {
        let response = endpoint.request(Method::GET, &format!("tags/list?{query}")).await?;
        let next = next_query(&response);
        let text = document::read(response, MAX_DOCUMENT_BYTES).await?;
        let mut page = document::parse(text, parse_tags).await?;
        if tags.len() + page.len() > MAX_TAGS {
            break;
        }
        size += page.iter().map(|tag| tag.len() + TAG_OVERHEAD).sum::<usize>();
        tags.reservation.cover(size as u64)?;
        tags.value.append(&mut page.value);
        match next {
            Some(next) => query = next,
            None => return Ok(tags),
        }
    }
    Err(Error::invalid("the repository has too many tags to list; name one"))
}

/// Keeps only valid tags, which are short, so that their number bounds their memory.
fn parse_tags(text: &[u8]) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Page {
        tags: Option<Vec<String>>,
    }
    let page: Page = serde_json::from_slice(text)
        .map_err(|_| Error::unexpected("the answer is not a list of tags"))?;
    let mut tags = page.tags.unwrap_or_default();
    tags.retain(|tag| check_tag(tag).is_ok());
    Ok(tags)
}

/// Only the query of a link is followed, so that credentials stay with this repository.
fn next_query(response: &Response) -> Option<String> {
    let headers = response.headers().get_all(LINK).into_iter();
    let links = headers.filter_map(|header| header.to_str().ok()).flat_map(|all| all.split('<'));
    let mut links = links.filter_map(|link| link.split_once('>'));
    let is_next = |parameters: &str| parameters.contains("next") || !parameters.contains("rel");
    let (target, _) = links.find(|(_, parameters)| is_next(parameters))?;
    Some(target.split_once('?')?.1.to_owned())
}
