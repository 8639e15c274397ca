//! Git's smart HTTP, in version 2 and in the original version, as far as one fetch needs it.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use reqwest::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE};

use super::Id;
use super::answer::{self, Greeting, HISTORY, not_git};
use crate::registry::ErrorKind;
use crate::sources::buffer::Buffer;
use crate::sources::fetcher::blocking;
use crate::sources::web::Web;
use crate::sources::{Error, Result};

const DISCOVERY: &str = "/info/refs";
/// Some hosts give the smart protocol only to a client whose name begins as git's does.
const USER_AGENT: &str = concat!("git/2.0 (bulkhead/", env!("CARGO_PKG_VERSION"), ")");
const FLUSH: &str = "0000";
const DELIMITER: &str = "0001";

/// What the original version is asked for, where it has it.
const WANTED_CAPABILITIES: [&str; 6] =
    ["side-band-64k", "multi_ack_detailed", "ofs-delta", "no-progress", "shallow", "filter"];

#[derive(Clone, Copy)]
pub enum Wanted {
    /// With its files, and without its parents.
    Commit(Id),
    /// All branches and tags, for a server that gives no other commit by itself.
    Everything,
    /// The commits of all branches and tags, without their files if the server can leave them out.
    History,
}

pub struct Server {
    web: Web,
    capabilities: BTreeSet<&'static str>,
    /// The original version lists all refs at once; version 2 lists those that are asked for.
    advertised: Option<Arc<Buffer>>,
}

impl Server {
    pub async fn connect(mut web: Web) -> Result<Self> {
        let response = web.send(|client, url| {
            let url = url.as_str().trim_end_matches('/');
            let request = client.get(format!("{url}{DISCOVERY}?service=git-upload-pack"));
            request.header("git-protocol", "version=2").header("user-agent", USER_AGENT)
        });
        let response = response.await?;
        let kind = response.headers().get(CONTENT_TYPE).map(|kind| kind.as_bytes());
        if !kind
            .is_some_and(|kind| kind.starts_with(b"application/x-git-upload-pack-advertisement"))
        {
            return Err(not_git());
        }
        // A repository that was renamed or moved answers with a redirect.
        let mut moved = response.url().clone();
        moved.set_path(response.url().path().strip_suffix(DISCOVERY).ok_or_else(not_git)?);
        moved.set_query(None);
        web.move_to(moved)?;

        let body = Arc::new(web.body(response).await?);
        let Greeting { is_version_2, capabilities } = read(&body, answer::greeting).await?;
        let server = Self { web, capabilities, advertised: (!is_version_2).then_some(body) };
        if server.can("object-format=sha256") {
            return Err(Error::invalid("repositories that use SHA-256 are not supported"));
        }
        Ok(server)
    }

    fn can(&self, capability: &str) -> bool {
        self.capabilities.contains(capability)
    }

    /// The commit of the first of these refs that the repository has.
    pub async fn find_ref(&mut self, names: Vec<String>) -> Result<Option<Id>> {
        let list = self.refs(&names).await?;
        read(&list, move |list| answer::find_ref(list, &names)).await
    }

    /// Whether the server takes this commit as the one thing wanted.
    pub async fn serves(&self, commit: Id) -> Result<bool> {
        match &self.advertised {
            Some(list) if !self.can("allow-reachable-sha1-in-want") => {
                read(list, move |list| answer::is_tip(list, commit)).await
            }
            _ => Ok(true),
        }
    }

    /// Downloads a pack, and appends it to `buffer`.
    pub async fn pack(&mut self, wanted: Wanted, mut buffer: Buffer) -> Result<Buffer> {
        let wants = match wanted {
            Wanted::Commit(commit) => [commit].into(),
            Wanted::Everything | Wanted::History => {
                read(&self.refs(&HISTORY).await?, answer::tips).await?
            }
        };
        let limit = match wanted {
            Wanted::Commit(_) if self.can("shallow") => Some("deepen 1"),
            Wanted::History if self.can("filter") => Some("filter tree:0"),
            _ => None,
        };
        let (request, _reservation) = self.fetch_request(wants, limit)?.into_parts();
        let response = self.post(request).await?;
        let start = buffer.len();
        self.web.append_body(response, &mut buffer).await?;
        blocking(move || answer::keep_pack(&mut buffer, start).map(|()| buffer)).await
    }

    fn fetch_request(&self, wants: BTreeSet<Id>, limit: Option<&str>) -> Result<Buffer> {
        if wants.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "the repository is empty"));
        }
        let mut request = Buffer::default();
        let mut push = |text: String| request.push(text.as_bytes());
        let mut after_first = String::new();
        if self.advertised.is_some() {
            let used = WANTED_CAPABILITIES.into_iter().filter(|capability| self.can(capability));
            after_first.extend(used.flat_map(|capability| [" ", capability]));
        } else {
            push(line("command=fetch") + DELIMITER + &line("ofs-delta") + &line("no-progress"))?;
        }
        for id in wants {
            push(line(&format!("want {}{}", hex::encode(id), std::mem::take(&mut after_first))))?;
        }
        let limit = limit.map(line).unwrap_or_default();
        if self.advertised.is_some() {
            push(limit + FLUSH + &line("done"))?;
        } else {
            push(limit + &line("done") + FLUSH)?;
        }
        Ok(request)
    }

    /// A list of at least the refs that begin with one of these.
    async fn refs(&mut self, prefixes: &[impl AsRef<str>]) -> Result<Arc<Buffer>> {
        if let Some(list) = &self.advertised {
            return Ok(list.clone());
        }
        let mut request = line("command=ls-refs") + DELIMITER + &line("peel");
        for prefix in prefixes {
            request += &line(&format!("ref-prefix {}", prefix.as_ref()));
        }
        let response = self.post((request + FLUSH).into()).await?;
        self.web.body(response).await.map(Arc::new)
    }

    async fn post(&mut self, body: Bytes) -> Result<Response> {
        let version = if self.advertised.is_some() { "version=0" } else { "version=2" };
        let response = self.web.send(|client, url| {
            client
                .post(format!("{}/git-upload-pack", url.as_str().trim_end_matches('/')))
                .header(CONTENT_TYPE, "application/x-git-upload-pack-request")
                .header(ACCEPT, "application/x-git-upload-pack-result")
                .header("git-protocol", version)
                .header("user-agent", USER_AGENT)
                .body(body.clone())
        });
        response.await
    }
}

/// On a thread of its own, since an answer may be long.
async fn read<T: Send + 'static>(
    answer: &Arc<Buffer>,
    reader: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
) -> Result<T> {
    let answer = answer.clone();
    blocking(move || reader(&answer)).await
}

fn line(text: &str) -> String {
    format!("{:04x}{text}\n", text.len() + 5)
}
