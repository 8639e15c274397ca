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

/// These entries, and the two blocks of zeros that end an archive.
fn ended(entries: &[Vec<u8>]) -> Vec<u8> {
    [entries.concat(), vec![0; 1024]].concat()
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
    let plain = ended(&[file("./b/c.k", "old"), file("a.k", "a"), file("b/c.k", "c")]);
    let in_members = [gzip(&plain[..700]), gzip(&plain[700..])].concat();
    let padded = [gzip(&plain), vec![0; 999]].concat();
    for archive in [gzip(&plain), in_members, padded, plain] {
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
    let archive = ended(&[
        file("top.k", "top"),
        file("a/b/c.k", "c"),
        link("a/in", "b"),
        link("a/up", "../top.k"),
        link("a/out", "../../top.k"),
        link("a/absolute", "/top.k"),
        link("a/loop", "loop"),
        header(EntryType::Link, "a/b/hard", 0, "top.k"),
        header(EntryType::Fifo, "a/pipe", 0, ""),
    ]);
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
    let plain = ended(&[file("a.k", "a"), file("b.k", "b")]);
    let packed = gzip(&plain);
    // One block of zeros is enough to show that no entry is missing.
    let cuts = (0..plain.len() - 512).map(|at| &plain[..at]);
    let page = b"<html>".repeat(200);
    let cut_before_packing = gzip(&plain[..1024]);
    let others = [&page[..], &cut_before_packing];
    for archive in cuts.chain((0..packed.len()).map(|at| &packed[..at])).chain(others) {
        assert!(refusal(archive).contains("not a whole tar archive"), "{}", archive.len());
        assert!(verify(archive).is_err());
    }
}

#[test]
fn refuses_a_wrong_checksum() {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(&ended(&[file("a.k", "replicas = 3")])).unwrap();
    let mut packed = encoder.finish().unwrap();
    assert_eq!(text(&tree(&packed, ""), "a.k"), "replicas = 3");
    let at = packed.windows(3).position(|bytes| bytes == b"= 3").unwrap();
    packed[at + 2] = b'0';
    assert!(refusal(&packed).contains("damaged"));
}

#[test]
fn refuses_what_would_lose_a_file() {
    let blanked = ended(&[file("a.k", "a"), vec![0; 512], file("b.k", "b")]);
    assert!(refusal(&blanked).contains("damaged"));

    let record = "22 GNU.sparse.major=1\n";
    let mut pax = header(EntryType::XHeader, "x", record.len() as u64, "");
    pax.extend(record.bytes());
    pax.resize(1024, 0);
    assert!(refusal(&ended(&[pax, file("a.k", "a")])).contains("sparse file"));
}

#[test]
fn refuses_an_archive_with_no_files() {
    for entries in [vec![], vec![header(EntryType::Directory, "templates/", 0, "")]] {
        assert_eq!(refusal(&ended(&entries)), "it holds no files");
    }
}

#[test]
fn reads_a_long_name() {
    let path = format!("{0}/{0}/a.k", "n".repeat(200));
    let mut builder = tar::Builder::new(Vec::new());
    let mut header = Header::new_gnu();
    header.set_size(1);
    builder.append_data(&mut header, &path, &b"a"[..]).unwrap();
    assert_eq!(text(&tree(&builder.into_inner().unwrap(), ""), &path), "a");
}
