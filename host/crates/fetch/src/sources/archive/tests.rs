use std::io::Write;
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::Header;

use super::*;
use crate::sources::{Kind, Tree};

/// By hand, since the tar crate will not write a path that leads outside.
fn header(kind: EntryType, path: &str, size: u64, target: &str) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

fn file(path: &str, text: &str) -> Vec<u8> {
    let mut entry = header(EntryType::Regular, path, text.len() as u64, "");
    entry.extend(text.bytes());
    entry.resize(entry.len().next_multiple_of(512), 0);
    entry
}

fn link(path: &str, target: &str) -> Vec<u8> {
    header(EntryType::Symlink, path, 0, target)
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

fn tree(archive: &[u8], at: &str) -> Tree {
    Tree::at(Arc::new(index(archive).unwrap()), at).unwrap()
}

fn text(tree: &Tree, path: &str) -> String {
    match tree.file(path) {
        Ok(Some(file)) => String::from_utf8(file.read().unwrap()).unwrap(),
        Ok(None) => "nothing".into(),
        Err(error) => error.to_string(),
    }
}

fn refusal(archive: &[u8]) -> String {
    index(archive).err().expect("it should be refused").to_string()
}

#[test]
fn reads_plain_and_compressed_archives() {
    let plain = [file("./b/c.k", "old"), file("a.k", "a"), file("b/c.k", "c")].concat();
    for archive in [gzip(&plain), plain] {
        let tree = tree(&archive, "");
        let top: Vec<_> = tree.entries(".").unwrap().unwrap().collect();
        assert_eq!(top, [("a.k", Kind::File), ("b", Kind::Folder)]);
        assert_eq!([text(&tree, "b/../b/c.k"), text(&tree, "a.k/b")], ["c", "nothing"]);
    }
}

#[test]
fn refuses_an_entry_that_leads_outside() {
    for path in ["../x", "a/../../x", "/x"] {
        assert!(refusal(&file(path, "")).contains("leads out of it"), "{path}");
    }
}

#[test]
fn follows_links_only_within_the_tree() {
    let archive = [
        file("top.k", "top"),
        file("a/b/c.k", "c"),
        link("a/in", "b"),
        link("a/up", "../top.k"),
        link("a/out", "../../top.k"),
        link("a/absolute", "/top.k"),
        link("a/loop", "loop"),
        header(EntryType::Link, "a/b/hard", 0, "top.k"),
        header(EntryType::Fifo, "a/pipe", 0, ""),
    ]
    .concat();
    let whole = tree(&archive, "");
    assert_eq!(
        ["a/in/c.k", "a/up", "a/b/hard"].map(|path| text(&whole, path)),
        ["c", "top", "top"]
    );
    for path in ["a/out", "a/absolute", "../top.k", "/top.k"] {
        assert!(text(&whole, path).contains("leads out of the source"), "{path}");
    }
    assert!(text(&whole, "a/loop").contains("too many links"));

    let part = tree(&archive, "a");
    let names: Vec<_> = part.entries(".").unwrap().unwrap().map(|(name, _)| name).collect();
    assert_eq!(names, ["b", "in"]);
    assert!(text(&part, "../top.k").contains("leads out of the source"));
    assert_eq!(tree(&archive, "a/b/c.k").start(), "c.k");
}

#[test]
fn refuses_what_unpacks_to_too_much() {
    let large = header(EntryType::Regular, "large", MAX_FILE_BYTES + 1, "");
    assert!(refusal(&large).contains("limit of 64 MiB"));

    // An entry that is skipped counts as well.
    let mut bomb = gzip(&header(EntryType::Fifo, "skipped", 1 << 40, ""));
    bomb.extend(gzip(&[0; 1 << 20]).repeat(3));
    let refusal = index_within(&bomb, 2 << 20).err().unwrap();
    assert!(refusal.to_string().contains("limit of 2 MiB"));
}

#[test]
fn refuses_what_is_cut_short_or_no_archive() {
    assert!(refusal(&file("a.k", "content")[..515]).contains("not a whole tar archive"));
    assert!(refusal(&b"<html>".repeat(200)).contains("not a whole tar archive"));
}
