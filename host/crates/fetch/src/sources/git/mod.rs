//! Downloads one commit of a git repository, and indexes its files.
//!
//! `protocol` speaks smart HTTP, `answer` reads its lines, `pack` reads the pack that they carry,
//! and `delta` applies its deltas. A download is the commit's ID and then the pack.

pub mod answer;
pub mod delta;
mod inflater;
mod pack;
mod protocol;

use std::sync::Arc;

use bulkhead_shares::Reservation;
use bytes::Bytes;

use self::pack::ObjectKind;
pub use self::pack::Pack;
use self::protocol::{Server, Wanted};
use crate::registry::ErrorKind;
use crate::registry::cache::{Cached, Fetched};
use crate::sources::buffer::Buffer;
use crate::sources::fetcher::blocking;
use crate::sources::index::{Builder, Content, Index, Node};
use crate::sources::tree::MAX_PATH_BYTES;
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
pub async fn fetch(web: Web, revision: Option<&str>, cached: &Cached) -> Result<Fetched> {
    let revision = revision.unwrap_or("HEAD");
    let names = ["", "refs/", "refs/tags/", "refs/heads/"].map(|at| format!("{at}{revision}"));
    let is_id = revision.len() >= MIN_ID_DIGITS && revision.bytes().all(|c| c.is_ascii_hexdigit());
    let mut server = Server::connect(web).await?;
    // This also shows that the caller may still read the repository.
    let named = server.find_ref(names.into()).await?;

    let commit = match parse_id(revision).or(named) {
        Some(commit) => commit,
        None if is_id => {
            let start = revision.to_ascii_lowercase();
            match cached.version().filter(|known| known.starts_with(&start)).and_then(parse_id) {
                Some(commit) => commit,
                None => expand(&mut server, start).await?,
            }
        }
        None => return Err(Error::new(ErrorKind::NotFound, "it has no such branch or tag")),
    };
    let version = hex::encode(commit);
    if cached.confirm(&version) {
        return Ok(Fetched::Unchanged);
    }
    let is_served = server.serves(commit).await?;
    let wanted = if is_served { Wanted::Commit(commit) } else { Wanted::Everything };
    let mut download = Buffer::default();
    download.push(&commit)?;
    let download = server.pack(wanted, download).await?;
    // A download that is damaged, or came before the commit was pushed, must not be kept.
    blocking(move || {
        let (content, _reservation) = download.into_parts();
        let pack = content.slice(commit.len()..);
        Pack::check_sum(&pack)?;
        if !is_served {
            Pack::open(pack, &mut Reservation::default())?.find(&commit, ObjectKind::Commit)?;
        }
        Ok(Fetched::New { version, content })
    })
    .await
}

/// No server takes an abbreviated ID, so it is looked for in the history.
async fn expand(server: &mut Server, start: String) -> Result<Id> {
    let search = async {
        let history = server.pack(Wanted::History, Buffer::default()).await?;
        blocking(move || {
            let (history, _reservation) = history.into_parts();
            Pack::check_sum(&history)?;
            let mut tables = Reservation::default();
            let pack = Pack::open(history, &mut tables)?;
            let found: Vec<_> =
                pack.commits().filter(|id| hex::encode(id).starts_with(&start)).take(2).collect();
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
    let mut tables = Reservation::default();
    let pack = Arc::new(Pack::open(download.slice(commit.len()..), &mut tables)?);
    let mut budget = pack::Budget::default();
    let mut read = |id: &Id, kind| {
        let object = pack.find(id, kind)?;
        budget.spend(pack.cost(object))?;
        pack.read_reserved(object)
    };
    let top = tree_of(&read(commit, ObjectKind::Commit)?.0).ok_or_else(damaged)?;

    let mut index = Builder::new(pack.weight());
    let mut pending = vec![(Index::TOP, top)];
    while let Some((folder, id)) = pending.pop() {
        let (listing, _reservation) = read(&id, ObjectKind::Tree)?;
        let mut rest = &listing[..];
        while !rest.is_empty() {
            let (mode, name, id) = next_entry(&mut rest).ok_or_else(damaged)?;
            // Cut, as a name may take the whole listing. The builder refuses it all the same.
            let name = String::from_utf8_lossy(&name[..name.len().min(MAX_PATH_BYTES)]);
            match mode & 0o170000 {
                0o040000 => pending.push((index.add_folder(folder, &name)?, id)),
                0o120000 => {
                    index.add(folder, &name, Node::link(&read(&id, ObjectKind::Blob)?.0)?)?
                }
                0o160000 => index.add(folder, &name, Node::Submodule)?,
                _ => {
                    let content = Content::Packed(pack.clone(), pack.find(&id, ObjectKind::Blob)?);
                    index.add(folder, &name, Node::File(content))?;
                }
            }
        }
    }
    index.finish()
}

fn tree_of(commit: &[u8]) -> Option<Id> {
    parse_id(str::from_utf8(commit.strip_prefix(b"tree ")?.get(..40)?).ok()?)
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
