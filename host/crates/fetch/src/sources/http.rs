//! Downloads a file or an archive.

use reqwest::StatusCode;
use reqwest::header::{ETAG, IF_NONE_MATCH};

use crate::registry::cache::{Cached, Fetched};
use crate::registry::{Digest, is_html};
use crate::sources::fetcher::blocking;
use crate::sources::web::Web;
use crate::sources::{Error, ErrorKind, Result, archive};

/// What a URL should lead to.
#[derive(Clone, Copy)]
pub struct Expected {
    pub is_archive: bool,
    pub checksum: Option<Digest>,
}

/// A version is the content's digest, and after a space the ETag if there was one.
pub async fn fetch(mut web: Web, expected: Expected, cached: &Cached) -> Result<Fetched> {
    let known_etag = cached.version().and_then(|known| known.split_once(' ')).map(|(_, etag)| etag);
    let response = web.send(|client, url| match known_etag {
        Some(etag) => client.get(url.clone()).header(IF_NONE_MATCH, etag),
        None => client.get(url.clone()),
    });
    let response = response.await?;
    if response.status() == StatusCode::NOT_MODIFIED {
        return Ok(Fetched::Unchanged);
    }
    let is_labelled_html = is_html(&response);
    let etag = response.headers().get(ETAG).and_then(|etag| etag.to_str().ok());
    if known_etag.zip(etag).is_some_and(|(known, etag)| known != etag) && !is_labelled_html {
        cached.mark_outdated();
    }
    let etag = etag.map(|etag| format!(" {etag}")).unwrap_or_default();
    let (content, reservation) = web.body(response).await?.into_parts();
    if is_web_page(&content, is_labelled_html) {
        return Err(Error::unexpected("the server sends a web page; name the raw file's URL"));
    }

    let known = cached.version().map(str::to_owned);
    let fetched = blocking(move || {
        let _reservation = reservation;
        let digest = Digest::of(&content);
        let version = format!("{digest}{etag}");
        if known.as_ref() == Some(&version) {
            return Ok(Fetched::Unchanged);
        }
        if let Some(wanted) = expected.checksum.filter(|wanted| *wanted != digest) {
            return Err(Error::invalid(format!("its checksum is {digest}, not {wanted}")));
        }
        // Once it was kept under its ETag, no check would replace it.
        if expected.is_archive {
            archive::verify(&content)?;
        }
        Ok(Fetched::New { version, content })
    });
    fetched.await.map_err(|error| match error.kind() {
        // Nothing vouches for a URL's content: it may be half uploaded, or a proxy's message.
        ErrorKind::Invalid if cached.version().is_some() => Error::unexpected(error.to_string()),
        _ => error,
    })
}

/// Some servers label every file as HTML, so the content decides. No program begins with a tag.
fn is_web_page(content: &[u8], is_labelled_html: bool) -> bool {
    let text = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content).trim_ascii_start();
    let begins_with = |tag: &str| {
        text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()))
    };
    begins_with("<!doctype html") || begins_with("<html") || is_labelled_html && begins_with("<")
}
