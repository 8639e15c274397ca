#[path = "../../../../../../tests/.fuzz/mutator.rs"]
mod mutator;

use flate2::write::GzEncoder;
use tar::{EntryType, Header};

use super::*;

#[test]
fn mutants_of_archives() {
    let mut builder = tar::Builder::new(Vec::new());
    let header = |kind, size| {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(size);
        header
    };
    let file = || header(EntryType::Regular, 5);
    builder.append_data(&mut file(), "a/main.k", &b"a = 1"[..]).unwrap();
    builder.append_link(&mut header(EntryType::Symlink, 0), "a/up", "../a").unwrap();
    builder.append_link(&mut header(EntryType::Link, 0), "b/hard", "a/main.k").unwrap();
    let short = [builder.get_ref(), &[0; 1024][..]].concat();
    builder.append_data(&mut file(), "long/".repeat(30) + "b.k", &b"b = 2"[..]).unwrap();
    builder.append_pax_extensions([("path", &b"pax/c.k"[..]), ("size", b"5")]).unwrap();
    builder.append_data(&mut file(), "c.k", &b"c = 3"[..]).unwrap();
    let long = builder.into_inner().unwrap();
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&long).unwrap();
    let packed = encoder.finish().unwrap();
    let words =
        ["..", "/", "a", "1", "2", "5", "g", "x", "K", "L", "S", "77777777777", "\u{ff}", "size"];
    mutator::run(&[&short, &long, &packed], &words, 1000, archive);
}

#[test]
fn mutants_of_git_answers() {
    let line = |text: &str| format!("{:04x}{text}", text.len() + 4);
    let id = "ab".repeat(20);
    let original = line("# service=git-upload-pack\n")
        + "0000"
        + &line(&format!("{id} HEAD\0shallow filter\n"))
        + &line(&format!("{id} refs/tags/v1^{{}}\n"))
        + "0000";
    let greeting = line("version 2\n") + &line("fetch=shallow\n") + "0000";
    let refs = line(&format!("{id} refs/tags/v1 peeled:{id}\n")) + "0000";
    let banded = line("packfile\n") + &line("\x01PACK") + &line("\x02news") + "0001" + "0000";
    let bare = line("NAK\n") + "PACKdata";
    let samples = [&original, &greeting, &refs, &banded, &bare].map(String::as_bytes);
    let words =
        ["0000", "0001", "0004", "0005", "ffff", "+004", "ERR ", "\x01", "\x03", "PACK", "é"];
    mutator::run(&samples, &words, 5000, git_answer);
}

#[test]
fn mutants_of_git_packs() {
    let script: &[u8] =
        b"30hello world;70\x0b\x08\x91\x06\x05\x03ly!;61\x08\x02\x91\x05\x02;30../a.k;\
        20100644 b.k=1120000 link=3160000 sub=0;20100644 a.k=240000 lib=4";
    let words =
        [";30", ";20", ";61", ";74", "=0", "=4", "40000 a=4", "120000 ", "..", "/", "\u{ff}"];
    mutator::run(&[script, &write_pack(script)], &words, 500, git_pack);
}
