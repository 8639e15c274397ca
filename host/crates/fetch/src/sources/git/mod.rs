//! Downloads one commit of a git repository, and indexes its files.
//!
//! `protocol` speaks smart HTTP, `pack` reads the answer, and `delta` applies its deltas. A
//! download is the commit's ID and then the pack.

mod delta;
mod pack;
mod protocol;

use std::sync::Arc;

use bytes::Bytes;

use self::pack::ObjectKind;
pub use self::pack::Pack;
use self::protocol::{Server, Wanted};
use crate::registry::ErrorKind;
use crate::registry::cache::Fetched;
use crate::sources::fetcher::blocking;
use crate::sources::tree::{Content, Index, Node};
use crate::sources::web::Web;
use crate::sources::{Error, Result};

/// An object's SHA-1.
pub type Id = [u8; 20];

/// Git's own least length for an abbreviated ID.
const MIN_ID_DIGITS: usize = 4;

pub fn parse_id(text: &str) -> Option<Id> {
    hex::FromHex::from_hex(text).ok()
}

/// A version is the commit's ID.
pub async fn fetch(web: Web, revision: Option<&str>, known: Option<&str>) -> Result<Fetched> {
    let revision = revision.unwrap_or("HEAD");
    let names = ["", "refs/", "refs/tags/", "refs/heads/"].map(|at| format!("{at}{revision}"));
    let is_id = revision.len() >= MIN_ID_DIGITS && revision.bytes().all(|c| c.is_ascii_hexdigit());
    let mut server = Server::connect(web).await?;
    // This also shows that the caller may still read the repository.
    let refs = server.refs(&names).await?;

    let named = || names.iter().find_map(|name| refs.get(name).copied());
    let commit = match parse_id(revision).or_else(named) {
        Some(commit) => commit,
        None if is_id => {
            let start = revision.to_ascii_lowercase();
            match known.filter(|known| known.starts_with(&start)).and_then(parse_id) {
                Some(commit) => commit,
                None => expand(&mut server, start).await?,
            }
        }
        None => return Err(Error::new(ErrorKind::NotFound, "it has no such branch or tag")),
    };
    let version = hex::encode(commit);
    if known == Some(&version) {
        return Ok(Fetched::Unchanged);
    }
    let is_whole_history = !server.serves(commit);
    let pack = server.pack(Wanted::Commit(commit)).await?;
    let content = Bytes::from([&commit[..], &pack].concat());
    let pack = content.slice(commit.len()..);
    // A download that is damaged, or came before the commit was pushed, must not be kept.
    let check = move || {
        Pack::check_sum(&pack)?;
        if is_whole_history {
            Pack::open(pack)?.find(&commit, ObjectKind::Commit)?;
        }
        Ok(())
    };
    blocking(check).await?;
    Ok(Fetched::New { version, content })
}

/// No server takes an abbreviated ID, so it is looked for in the history.
async fn expand(server: &mut Server, start: String) -> Result<Id> {
    let search = async {
        let history = server.pack(Wanted::History).await?;
        blocking(move || {
            let pack = Pack::open(history.into())?;
            let found: Vec<_> =
                pack.commits().filter(|id| hex::encode(id).starts_with(&start)).collect();
            match found[..] {
                [commit] => Ok(commit),
                [] => Err(Error::new(ErrorKind::NotFound, "it has no such branch, tag or commit")),
                _ => Err(Error::invalid("several commits begin with these digits")),
            }
        })
        .await
    };
    search.await.map_err(|error| match error.kind() {
        ErrorKind::Invalid => error.hint("write all 40 digits of the commit"),
        _ => error,
    })
}

pub fn index(download: &Bytes) -> Result<Index> {
    let commit: &Id = download.first_chunk().ok_or_else(damaged)?;
    let pack = Arc::new(Pack::open(download.slice(commit.len()..))?);
    let mut budget = pack::Budget::default();
    let mut read = |id: &Id, kind| {
        let object = pack.find(id, kind)?;
        budget.spend(pack.cost(object))?;
        pack.read(object)
    };
    let commit = read(commit, ObjectKind::Commit)?;
    let top = commit.strip_prefix(b"tree ").and_then(|rest| rest.get(..40));
    let top = top.and_then(|id| parse_id(str::from_utf8(id).ok()?)).ok_or_else(damaged)?;

    let mut index = Index::new(pack.weight());
    let mut pending = vec![(Index::TOP, top)];
    while let Some((folder, id)) = pending.pop() {
        let listing = read(&id, ObjectKind::Tree)?;
        let mut rest = &listing[..];
        while !rest.is_empty() {
            let (mode, name, id) = next_entry(&mut rest).ok_or_else(damaged)?;
            let name = String::from_utf8_lossy(name);
            match mode & 0o170000 {
                0o040000 => pending.push((index.add_folder(folder, &name)?, id)),
                0o120000 => index.add(folder, &name, Node::link(&read(&id, ObjectKind::Blob)?)?)?,
                // A submodule is an empty folder, as after a plain clone.
                0o160000 => _ = index.add_folder(folder, &name)?,
                _ => {
                    let content = Content::Packed(pack.clone(), pack.find(&id, ObjectKind::Blob)?);
                    index.add(folder, &name, Node::File(content))?;
                }
            }
        }
    }
    Ok(index)
}

/// A tree's entry is `MODE NAME`, a zero byte, and an ID.
fn next_entry<'a>(rest: &mut &'a [u8]) -> Option<(u32, &'a [u8], Id)> {
    let (head, tail) = rest.split_at(rest.iter().position(|byte| *byte == 0)?);
    let (mode, name) = head.split_at(head.iter().position(|byte| *byte == b' ')?);
    let (id, tail) = tail[1..].split_first_chunk()?;
    *rest = tail;
    Some((u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?, &name[1..], *id))
}

fn damaged() -> Error {
    Error::invalid("the server sends a damaged git pack")
}

#[cfg(test)]
mod tests;
