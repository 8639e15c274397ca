use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use super::*;
use crate::sources::Tree;

/// Writes the packs that git would not.
#[derive(Default)]
struct Writer {
    entries: Vec<u8>,
    count: u32,
}

fn id_of(kind: &str, content: &[u8]) -> Id {
    let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
    digest(&SHA1_FOR_LEGACY_USE_ONLY, &object).as_ref().try_into().unwrap()
}

impl Writer {
    fn entry(&mut self, kind: u8, size: usize, base: &[u8], data: &[u8]) {
        self.entries.push(0x80 | (kind << 4) | (size & 0xf) as u8);
        self.entries.extend([4, 11, 18].map(|shift| 0x80 | (size >> shift) as u8));
        self.entries.push((size >> 25) as u8);
        self.entries.extend(base);
        let mut encoder = ZlibEncoder::new(&mut self.entries, Compression::fast());
        encoder.write_all(data).unwrap();
        encoder.finish().unwrap();
        self.count += 1;
    }

    fn blob(&mut self, content: &[u8]) -> Id {
        self.entry(3, content.len(), &[], content);
        id_of("blob", content)
    }

    fn tree(&mut self, entries: &[(&str, Id)]) -> Id {
        let entry = |(head, id): &(&str, Id)| [head.as_bytes(), b"\0", id].concat();
        let content: Vec<_> = entries.iter().flat_map(entry).collect();
        self.entry(2, content.len(), &[], &content);
        id_of("tree", &content)
    }

    fn finish(mut self, top: Id) -> Bytes {
        let commit = format!("tree {}\n", hex::encode(top)).into_bytes();
        self.entry(1, commit.len(), &[], &commit);
        let id = id_of("commit", &commit);
        [&id[..], b"PACK\0\0\0\x02", &self.count.to_be_bytes(), &self.entries].concat().into()
    }
}

fn refusal(download: &Bytes) -> String {
    index(download).err().expect("it should be refused").to_string()
}

/// One delta names a base that comes later, by its ID; another names that delta, by its offset.
fn with_deltas() -> Bytes {
    let mut pack = Writer::default();
    let first = b"\x0b\x08\x91\x06\x05\x03ly!";
    let second = b"\x08\x02\x91\x05\x02";
    pack.entry(7, first.len(), &id_of("blob", b"hello world"), first);
    pack.entry(6, second.len(), &[pack.entries.len() as u8], second);
    pack.blob(b"hello world");
    let file = id_of("blob", b"ly");
    let link = pack.blob(b"a.k");
    let top = pack.tree(&[("100644 a.k", file), ("120000 b.k", link), ("160000 c", [7; 20])]);
    pack.finish(top)
}

#[test]
fn applies_deltas_in_any_order() {
    let tree = Tree::at(Arc::new(index(&with_deltas()).unwrap()), "").unwrap();
    let file = tree.file("b.k").unwrap().unwrap();
    assert_eq!((file.size(), &file.read().unwrap()[..]), (2, &b"ly"[..]));
}

#[test]
fn a_submodule_is_never_taken_for_an_empty_folder() {
    let mut pack = Writer::default();
    let file = pack.blob(b"a = 1");
    let app = pack.tree(&[("100644 main.k", file)]);
    let vendor = pack.tree(&[("160000 lib", [7; 20])]);
    let top = pack.tree(&[("40000 app", app), ("40000 vendor", vendor)]);
    let index = Arc::new(index(&pack.finish(top)).unwrap());
    let at = |path| Tree::at(index.clone(), path);
    let whole = at("").unwrap();
    for refusal in [
        at("vendor/lib").err(),
        at("vendor/lib/main.k").err(),
        whole.entries("vendor/lib").err(),
        whole.file("vendor/lib/main.k").err(),
        whole.refuse_submodules().err(),
    ] {
        assert!(refusal.unwrap().to_string().starts_with("\"lib\" is a git submodule"));
    }
    assert!(at("app").unwrap().refuse_submodules().is_ok());
}

#[test]
fn a_list_of_refs_that_is_cut_short_does_not_say_that_a_branch_is_gone() {
    let line = |text: &str| format!("{:04x}{text}", text.len() + 4);
    let first = line(&format!("{} HEAD\0shallow\n", "11".repeat(20)));
    let second = line(&format!("{} refs/heads/main\n", "22".repeat(20)));
    let list = line("# service=git-upload-pack\n") + "0000" + &first + &second + "0000";
    let names = ["refs/heads/main".to_owned()];
    assert_eq!(answer::find_ref(list.as_bytes(), &names).unwrap(), Some([0x22; 20]));
    for at in 0..list.len() {
        assert!(answer::find_ref(&list.as_bytes()[..at], &names).unwrap_err().is_transient());
    }
}

#[test]
fn a_damaged_pack_is_refused_or_gives_the_same_files() {
    let whole = with_deltas();
    for at in 0..whole.len() {
        assert!(index(&whole.slice(..at)).is_err(), "cut at {at}");
        for bit in 0..8 {
            let mut changed = whole.to_vec();
            changed[at] ^= 1 << bit;
            if let Ok(index) = index(&changed.into()) {
                let tree = Tree::at(Arc::new(index), "").unwrap();
                assert_eq!(tree.file("a.k").unwrap().unwrap().read().unwrap(), b"ly");
            }
        }
    }
}

#[test]
fn refuses_a_name_that_leads_outside() {
    for head in ["100644 ..", "100644 a/b", "100644 "] {
        let mut pack = Writer::default();
        let file = pack.blob(b"");
        let top = pack.tree(&[(head, file)]);
        assert!(refusal(&pack.finish(top)).contains("holds an entry named"), "{head}");
    }
}

#[test]
fn refuses_folders_that_multiply() {
    let mut pack = Writer::default();
    let file = pack.blob(b"");
    let mut top = pack.tree(&[("100644 a", file); 100]);
    for _ in 0..40 {
        top = pack.tree(&[("40000 a", top), ("40000 a", top)]);
    }
    assert!(refusal(&pack.finish(top)).contains("more than 250000 files"));
}

#[test]
fn refuses_a_large_file_before_it_unpacks_it() {
    let mut whole = Writer::default();
    let mut by_delta = Writer::default();
    whole.entry(3, 1 << 30, &[], b"");
    let base = by_delta.blob(b"a");
    let delta = b"\x01\x80\x80\x80\x80\x04";
    by_delta.entry(7, delta.len(), &base, delta);
    for pack in [whole, by_delta] {
        assert!(refusal(&pack.finish([0; 20])).contains("limit of 64 MiB"));
    }
}
