//! What must hold for any bytes that a server sends. Each function panics if it does not, and says
//! whether the bytes were accepted. `make fuzz` and the seeded tests both call them.

use std::io::Write;
use std::sync::Arc;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use crate::sources::buffer::Buffer;
use crate::sources::git::{self, Id, answer, delta};
use crate::sources::index::Index;
use crate::sources::{Kind, Result, Tree, archive};

/// Paths that are looked at in one tree, where links can make them endless.
const MAX_VISITS: usize = 200;
const MAX_MESSAGE_BYTES: usize = 4096;

/// A tar archive. Its headers' checksums are mended too, as hardly any change would get past them.
pub fn archive(bytes: &[u8]) -> bool {
    let mut mended = bytes.to_vec();
    for block in mended.chunks_exact_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        block[148..156].fill(b' ');
        let sum: u32 = block.iter().copied().map(u32::from).sum();
        block[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    }
    let [_, is_accepted] = [bytes, &mended].map(|archive| {
        let is_whole = archive::verify(archive).is_ok();
        let is_accepted = explore(archive::index(archive));
        assert!(is_whole || !is_accepted);
        is_accepted
    });
    is_accepted
}

/// A git server's lines.
pub fn git_answer(bytes: &[u8]) -> bool {
    let names = ["HEAD", "refs/tags/v1", "refs/heads/main"].map(str::to_owned);
    let is_list = answer::greeting(bytes).is_ok();
    assert_eq!(answer::tips(bytes).is_ok(), is_list);
    if let Ok(Some(commit)) = answer::find_ref(bytes, &names) {
        assert!(answer::is_tip(bytes, commit).unwrap());
    }
    let mut buffer = Buffer::default();
    buffer.push(&[b"kept", bytes].concat()).unwrap();
    let has_pack = answer::keep_pack(&mut buffer, 4).is_ok();
    assert!(buffer.starts_with(b"kept"));
    is_list || has_pack
}

/// A commit's ID and a pack. The bytes are also taken as a script for [`write_pack`], as hardly any
/// change would get past the checksums and IDs.
pub fn git_pack(bytes: &[u8]) -> bool {
    let is_pack = explore(git::index(&bytes.to_vec().into()));
    explore(git::index(&write_pack(bytes).into())) || is_pack
}

/// Each object is a byte for its kind, one for the index of a delta's base, and its data up to a `;`.
/// In a tree, `=` and a byte stand for a zero and that object's ID. The last object is the top tree.
fn write_pack(script: &[u8]) -> Vec<u8> {
    struct Written {
        start: usize,
        kind: &'static str,
        content: Vec<u8>,
    }
    let id_of = |Written { kind, content, .. }: &Written| -> Id {
        let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
        digest(&SHA1_FOR_LEGACY_USE_ONLY, &object).as_ref().try_into().unwrap()
    };
    let mut entries = Vec::new();
    let mut objects = Vec::<Written>::new();
    for line in script.split(|byte| *byte == b';') {
        let [code, base, data @ ..] = line else { continue };
        let start = entries.len();
        let earlier = |index: u8| objects.get(usize::from(index & 0xf));
        let (kind, content) = match (code & 7, earlier(*base)) {
            (2, _) => {
                let mut listing = Vec::new();
                let mut bytes = data.iter().copied();
                while let Some(byte) = bytes.next() {
                    match (byte == b'=').then(|| earlier(bytes.next()?)).flatten() {
                        Some(object) => listing.extend([0].into_iter().chain(id_of(object))),
                        None => listing.push(byte),
                    }
                }
                write_entry(&mut entries, 2, &[], &listing);
                ("tree", listing)
            }
            (code @ (6 | 7), Some(base)) => {
                let name =
                    if code == 6 { distance(start - base.start) } else { id_of(base).into() };
                write_entry(&mut entries, code, &name, data);
                (base.kind, delta::apply(&base.content, data).unwrap_or_default())
            }
            (code, _) => {
                write_entry(&mut entries, code, &[], data);
                ("blob", data.to_vec())
            }
        };
        objects.push(Written { start, kind, content });
    }
    let top = objects.last().map(id_of).unwrap_or_default();
    let content = format!("tree {}\n", hex::encode(top)).into_bytes();
    write_entry(&mut entries, 1, &[], &content);
    let commit = id_of(&Written { start: 0, kind: "commit", content });
    [&commit[..], b"PACK\0\0\0\x02", &(objects.len() as u32 + 1).to_be_bytes(), &entries].concat()
}

fn write_entry(entries: &mut Vec<u8>, code: u8, base: &[u8], data: &[u8]) {
    let size = data.len();
    entries.extend([0x80 | code << 4 | (size & 0xf) as u8, 0x80 | (size >> 4) as u8]);
    entries.extend([0x80 | (size >> 11) as u8, (size >> 18) as u8]);
    entries.extend(base);
    let mut encoder = ZlibEncoder::new(entries, Compression::none());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap();
}

fn distance(mut bytes: usize) -> Vec<u8> {
    let mut written = vec![(bytes & 0x7f) as u8];
    while bytes >= 0x80 {
        bytes = (bytes >> 7) - 1;
        written.insert(0, 0x80 | bytes as u8);
    }
    written
}

/// All that a tree lists can be read, and is what it was listed as.
fn explore(index: Result<Index>) -> bool {
    let tree = match index {
        Ok(index) => Tree::at(Arc::new(index), "").unwrap(),
        Err(error) => {
            assert!(error.to_string().len() < MAX_MESSAGE_BYTES);
            return false;
        }
    };
    let mut pending = vec![(".".to_owned(), Kind::Folder)];
    for _ in 0..MAX_VISITS {
        let Some((path, kind)) = pending.pop() else { break };
        // It may be too long, or lead through too many links or into a submodule.
        let Ok(found) = tree.kind(&path) else { continue };
        assert_eq!(found, Some(kind), "{path:?}");
        if kind == Kind::File {
            let file = tree.file(&path).unwrap().unwrap();
            assert_eq!(file.read().unwrap().len() as u64, file.size());
            assert!(file.size() <= file.peak() && file.peak() <= file.cost());
        } else if let Ok(entries) = tree.entries(&path) {
            pending.extend(entries.unwrap().map(|(name, kind)| (format!("{path}/{name}"), kind)));
        }
    }
    true
}

#[cfg(test)]
mod tests;
