//! Indexes a tar archive, which may be compressed with gzip.

use std::io::{self, Read};

use bulkhead_shares::Reservation;
use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use tar::{Archive, Entry, EntryType};

use crate::sources::tree::{Content, Index, MAX_FILE_BYTES, Node, too_large};
use crate::sources::{Error, Result};

/// An archive is unpacked into memory. The schemas of the largest provider take a fifth of this.
const MAX_ARCHIVE_BYTES: u64 = 256 << 20;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// The content tells whether it is compressed: registries hold both under either media type.
pub fn index(archive: &[u8]) -> Result<Index> {
    index_within(archive, MAX_ARCHIVE_BYTES)
}

fn index_within(archive: &[u8], limit: u64) -> Result<Index> {
    let plain: Box<dyn Read> = if archive.starts_with(GZIP_MAGIC) {
        Box::new(MultiGzDecoder::new(archive))
    } else {
        Box::new(archive)
    };
    // On the stream, so that headers and skipped entries count too.
    let mut archive = Archive::new(plain.take(limit + 1));
    let mut index = Index::new(0);
    let mut reservation = Reservation::default();
    let read = archive.entries().map_err(damaged).and_then(|mut all| {
        all.try_for_each(|entry| {
            let entry = entry.map_err(damaged)?;
            reservation.cover(index.weight() as u64 + entry.size().min(MAX_FILE_BYTES))?;
            add(&mut index, entry)
        })
    });
    if archive.into_inner().limit() == 0 {
        return Err(too_large("the archive", limit));
    }
    read.map(|()| index)
}

/// A tree of one file.
pub fn single(name: &str, content: Bytes) -> Result<Index> {
    let mut index = Index::new(0);
    index.add(Index::TOP, name, Node::File(Content::Plain(content)))?;
    Ok(index)
}

fn add(index: &mut Index, mut entry: Entry<impl Read>) -> Result<()> {
    let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
    let mut names = path.split('/').filter(|name| !matches!(*name, "" | "."));
    if path.starts_with('/') || names.clone().any(|name| name == "..") {
        return Err(Error::invalid(format!("the entry {:?} leads out of it", shorten(&path))));
    }
    let Some(name) = names.next_back() else { return Ok(()) };
    let target = entry.link_name_bytes().unwrap_or_default().into_owned();
    let node = match entry.header().entry_type() {
        EntryType::Directory => None,
        EntryType::Regular | EntryType::Continuous => {
            if entry.size() > MAX_FILE_BYTES {
                return Err(too_large(&format!("{:?}", shorten(&path)), MAX_FILE_BYTES));
            }
            let mut content = Vec::with_capacity(entry.size() as usize);
            if entry.read_to_end(&mut content).map_err(damaged)? as u64 != entry.size() {
                return Err(damaged(io::ErrorKind::UnexpectedEof.into()));
            }
            Some(Node::File(Content::Plain(content.into())))
        }
        EntryType::Symlink => Some(Node::link(&target)?),
        // A hard link's target is written from the top.
        EntryType::Link => {
            Some(Node::link(&[b"../".repeat(names.clone().count()), target].concat())?)
        }
        _ => return Ok(()),
    };
    let parent = names.try_fold(Index::TOP, |parent, name| index.folder(parent, name))?;
    match node {
        Some(node) => index.add(parent, name, node),
        None => index.folder(parent, name).map(drop),
    }
}

fn shorten(path: &str) -> &str {
    &path[..path.floor_char_boundary(200)]
}

/// The tar crate's message may quote the download, which need not be meant for the caller's eyes.
fn damaged(_: io::Error) -> Error {
    Error::invalid("it is not a whole tar archive, plain or compressed with gzip")
}

#[cfg(test)]
mod tests;
