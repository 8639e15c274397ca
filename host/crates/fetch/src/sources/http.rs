//! Downloads a file or an archive.

use reqwest::StatusCode;
use reqwest::header::{ETAG, IF_NONE_MATCH};

use crate::registry::Digest;
use crate::registry::cache::Fetched;
use crate::sources::web::Web;
use crate::sources::{Error, Result};

/// A version is the content's digest, and after a space the ETag if there was one.
pub async fn fetch(mut web: Web, checksum: Option<Digest>, known: Option<&str>) -> Result<Fetched> {
    let etag = known.and_then(|known| known.split_once(' ')).map(|(_, etag)| etag);
    let response = web.send(|client, url| match etag {
        Some(etag) => client.get(url.clone()).header(IF_NONE_MATCH, etag),
        None => client.get(url.clone()),
    });
    let response = response.await?;
    if response.status() == StatusCode::NOT_MODIFIED {
        return Ok(Fetched::Unchanged);
    }
    let etag = response.headers().get(ETAG).and_then(|etag| etag.to_str().ok());
    let etag = etag.map(|etag| format!(" {etag}")).unwrap_or_default();
    let content = web.body(response).await?;
    let digest = Digest::of(&content);
    if let Some(wanted) = checksum.filter(|wanted| *wanted != digest) {
        return Err(Error::invalid(format!("its checksum is {digest}, not {wanted}")));
    }
    Ok(match format!("{digest}{etag}") {
        version if known == Some(&version) => Fetched::Unchanged,
        version => Fetched::New { version, content },
    })
}
