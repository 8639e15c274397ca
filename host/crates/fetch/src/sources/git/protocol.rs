//! Git's smart HTTP, in version 2 and in the original version, as far as one fetch needs it.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use reqwest::header::{ACCEPT, CONTENT_TYPE};

use super::{Id, parse_id};
use crate::registry::ErrorKind;
use crate::sources::web::Web;
use crate::sources::{Error, Result};

const DISCOVERY: &str = "/info/refs";
/// Some hosts give the smart protocol only to a client whose name begins as git's does.
const USER_AGENT: &str = concat!("git/2.0 (bulkhead/", env!("CARGO_PKG_VERSION"), ")");
const HISTORY: [&str; 2] = ["refs/heads/", "refs/tags/"];
const FLUSH: &str = "0000";
const DELIMITER: &str = "0001";
/// How much of what a server says goes into a message.
const MAX_QUOTED_CHARS: usize = 200;

/// The commit of each ref.
pub type Refs = BTreeMap<String, Id>;

pub enum Wanted {
    /// With its files, and without its parents.
    Commit(Id),
    /// The commits of all branches and tags, without their files if the server can leave them out.
    History,
}

pub struct Server {
    web: Web,
    capabilities: BTreeSet<String>,
    /// The original version lists all refs at once; version 2 lists those that are asked for.
    advertised: Option<Refs>,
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

        let body = web.body(response).await?;
        let mut lines = text_lines(&body)?;
        lines.retain(|line| !line.starts_with("# service=") && *line != "version 1");
        let (capabilities, advertised) = match &mut lines[..] {
            ["version 2", capabilities @ ..] => {
                let words = capabilities
                    .iter()
                    .flat_map(|line| line.trim_start_matches("fetch=").split(' '));
                (words.map(str::to_owned).collect(), None)
            }
            [first, ..] => {
                let capabilities;
                (*first, capabilities) = first.split_once('\0').ok_or_else(not_git)?;
                (capabilities.split(' ').map(str::to_owned).collect(), Some(parse_refs(&lines)))
            }
            [] => (BTreeSet::new(), Some(Refs::new())),
        };
        let server = Self { web, capabilities, advertised };
        if server.can("object-format=sha256") {
            return Err(Error::invalid("repositories that use SHA-256 are not supported"));
        }
        Ok(server)
    }

    fn can(&self, capability: &str) -> bool {
        self.capabilities.contains(capability)
    }

    /// At least the refs that begin with one of these.
    pub async fn refs(&mut self, prefixes: &[impl AsRef<str>]) -> Result<Refs> {
        if let Some(refs) = &self.advertised {
            return Ok(refs.clone());
        }
        let mut request = line("command=ls-refs") + DELIMITER + &line("peel");
        request
            .extend(prefixes.iter().map(|prefix| line(&format!("ref-prefix {}", prefix.as_ref()))));
        Ok(parse_refs(&text_lines(&self.post(request + FLUSH).await?)?))
    }

    pub async fn pack(&mut self, wanted: Wanted) -> Result<Vec<u8>> {
        let (wants, limit) = match wanted {
            Wanted::Commit(commit) if self.serves(commit) => {
                ([commit].into(), self.can("shallow").then_some("deepen 1"))
            }
            Wanted::Commit(_) => (self.tips().await?, None),
            Wanted::History => (self.tips().await?, self.can("filter").then_some("filter tree:0")),
        };
        if wants.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "the repository is empty"));
        }
        let mut wants: Vec<_> =
            wants.iter().map(|id| format!("want {}", hex::encode(id))).collect();
        let limit = limit.map(line).unwrap_or_default();
        let lines = |all: &[String]| all.iter().map(|text| line(text)).collect::<String>();
        let request = if self.advertised.is_some() {
            let used = [
                "side-band-64k",
                "multi_ack_detailed",
                "ofs-delta",
                "no-progress",
                "shallow",
                "filter",
            ];
            wants[0].extend(
                used.iter()
                    .filter(|capability| self.can(capability))
                    .map(|capability| format!(" {capability}")),
            );
            lines(&wants) + &limit + FLUSH + &line("done")
        } else {
            wants.extend(["ofs-delta", "no-progress"].map(str::to_owned));
            line("command=fetch") + DELIMITER + &lines(&wants) + &limit + &line("done") + FLUSH
        };
        let answer = self.post(request).await?;

        let mut rest = &answer[..];
        let mut pack = Vec::with_capacity(answer.len());
        while !rest.is_empty() {
            // Without side bands, the pack follows the last line as it is.
            if rest.starts_with(b"PACK") {
                return Ok(rest.to_vec());
            }
            if let [1, data @ ..] = next_line(&mut rest)? {
                pack.extend_from_slice(data);
            }
        }
        Ok(pack)
    }

    /// Whether the server takes this commit as the one thing wanted.
    pub fn serves(&self, commit: Id) -> bool {
        self.can("allow-reachable-sha1-in-want")
            || self.advertised.as_ref().is_none_or(|refs| refs.values().any(|tip| *tip == commit))
    }

    async fn tips(&mut self) -> Result<BTreeSet<Id>> {
        let refs = self.refs(&HISTORY).await?.into_iter();
        let tips = refs.filter(|(name, _)| HISTORY.iter().any(|prefix| name.starts_with(prefix)));
        Ok(tips.map(|(_, commit)| commit).collect())
    }

    async fn post(&mut self, body: String) -> Result<Bytes> {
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
        let response = response.await?;
        self.web.body(response).await
    }
}

/// An annotated tag stands for its commit: version 2 names that on its line, the original after it.
fn parse_refs(lines: &[&str]) -> Refs {
    let parse = |line: &&str| {
        let mut words = line.split(' ');
        let id = words.next()?;
        let name = words.next()?.trim_end_matches("^{}");
        let id = words.find_map(|word| word.strip_prefix("peeled:")).unwrap_or(id);
        Some((name.to_owned(), parse_id(id)?))
    };
    lines.iter().filter_map(parse).collect()
}

fn line(text: &str) -> String {
    format!("{:04x}{text}\n", text.len() + 5)
}

fn text_lines(mut data: &[u8]) -> Result<Vec<&str>> {
    let mut lines = Vec::new();
    while !data.is_empty() {
        let line = str::from_utf8(next_line(&mut data)?).unwrap_or_default().trim_end_matches('\n');
        lines.extend(Some(line).filter(|line| !line.is_empty()));
    }
    Ok(lines)
}

/// A line begins with its length, in four hexadecimal digits. A shorter length is only a mark.
fn next_line<'a>(data: &mut &'a [u8]) -> Result<&'a [u8]> {
    let cut_short = || Error::unavailable("the git server's answer is cut short");
    let length = str::from_utf8(data.split_off(..4).ok_or_else(cut_short)?).ok();
    let length =
        length.and_then(|digits| usize::from_str_radix(digits, 16).ok()).ok_or_else(not_git)?;
    match data.split_off(..length.saturating_sub(4)).ok_or_else(cut_short)? {
        [b'E', b'R', b'R', b' ', said @ ..] | [3, said @ ..] => {
            let said = String::from_utf8_lossy(said);
            let said: String = said.trim().chars().take(MAX_QUOTED_CHARS).collect();
            Err(Error::invalid(format!("the git server answers {said:?}")))
        }
        line => Ok(line),
    }
}

fn not_git() -> Error {
    Error::invalid("the server does not answer as git does; check the repository's URL")
}
