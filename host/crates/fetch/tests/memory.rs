//! What a hostile server can make a fetch allocate stays within the memory budget.
//!
//! This is a program of its own, with one test, since it counts all of the process's allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bulkhead_fetch::registry::cache::{self, Cache};
use bulkhead_fetch::registry::{Flags, Registry};
use bulkhead_fetch::sources::{Caller, Fetcher};
use bulkhead_shares::{Capacity, Scheduler, Share};
use bytesize::ByteSize;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use tar::{EntryType, Header};

const MIB: usize = 1 << 20;
const BUDGET: usize = 16 * MIB;
/// A connection's buffers, and the bytes that each reservation has for free.
const SLACK: usize = 2 * MIB;
const NO_MEMORY: &str = "short of memory";

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(more: usize) {
    PEAK.fetch_max(HELD.fetch_add(more, Relaxed) + more, Relaxed);
}

#[expect(unsafe_code, reason = "there is no safe way to see allocations")]
// SAFETY: each call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }

    /// A large block is remapped, and not copied.
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        HELD.fetch_sub(layout.size(), Relaxed);
        count(size);
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, size) }
    }
}

/// A source, and what its server answers to a GET and to a POST.
struct Load {
    path: &'static str,
    answers: [Vec<u8>; 2],
}

fn serve(answers: [Vec<u8>; 2]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut request = BufReader::new(&stream);
            let lines = request.by_ref().lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let length = length.map_or(0, |length| length.parse().unwrap());
            _ = std::io::copy(&mut request.take(length), &mut std::io::sink());
            let body = if length == 0 { &answers[0] } else { &answers[1] };
            let head = format!(
                "HTTP/1.1 200 OK\r\ncontent-type: application/x-git-upload-pack-advertisement\r\n\
                 connection: close\r\ncontent-length: {}\r\n\r\n",
                body.len()
            );
            _ = stream.write_all(head.as_bytes()).and_then(|()| stream.write_all(body));
        }
    });
    host
}

/// How the fetch ends, and the most memory that it takes.
async fn measure(Load { path, answers }: Load) -> (String, usize) {
    let host = serve(answers);
    let source = format!("http://{host}{path}");
    let registry = Registry::new(&Flags { plain_http_registry: vec![host], ..Flags::default() });
    let registry = registry.unwrap();
    registry.http_client().await.unwrap();
    let flags = cache::Flags { cache_memory_limit: ByteSize(0), ..cache::Flags::default() };
    let fetcher = Fetcher::new(registry, Cache::new(&flags, None), Some(0));
    let capacity =
        Capacity { cores: 1, instances: 1, instance_bytes: BUDGET as u64, request_bytes: 1 << 20 };
    let scheduler = Scheduler::new(capacity);
    let ticket = scheduler.admit("tenant", Share::DEFAULT, 0).unwrap();

    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    let fetch = || async { fetcher.fetch(&source, &Caller::default()).await.map(drop) };
    let ended = ticket.run(fetch).await;
    (
        ended.map_or_else(|error| error.to_string(), |()| "fetched".into()),
        PEAK.load(Relaxed) - before,
    )
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

fn header(kind: EntryType, path: &str, size: usize) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.set_path(path).unwrap();
    header.set_entry_type(kind);
    header.set_size(size as u64);
    header.set_cksum();
    header.as_bytes().to_vec()
}

fn archive(parts: &[Vec<u8>]) -> Load {
    Load { path: "/a.tgz", answers: [[parts.concat(), gzip(&[0; 1024])].concat(), Vec::new()] }
}

/// An entry of so many mebibytes, and a file after it.
fn large_entry(kind: EntryType, mebibytes: usize) -> Load {
    let data = gzip(&vec![b'a'; MIB]).repeat(mebibytes);
    let file = header(EntryType::Regular, "main.k", 0);
    archive(&[gzip(&header(kind, "large", mebibytes * MIB)), data, gzip(&file)])
}

/// Each entry makes 46 folders.
fn many_folders() -> Load {
    let path = |index| format!("{index}/{}f", "d/".repeat(45));
    let entries = (0..1000).flat_map(|index| header(EntryType::Regular, &path(index), 0));
    archive(&[gzip(&entries.collect::<Vec<_>>())])
}

fn packet(data: &[u8]) -> Vec<u8> {
    [format!("{:04x}", data.len() + 4).as_bytes(), data].concat()
}

fn repository(advertised: Vec<u8>, pack: &[u8]) -> Load {
    let packets = pack.chunks(60_000).flat_map(|chunk| packet(&[&[1], chunk].concat()));
    Load { path: "/r.git", answers: [[advertised, b"0000".into()].concat(), packets.collect()] }
}

#[derive(Default)]
struct Pack {
    entries: Vec<u8>,
    count: u32,
}

impl Pack {
    fn entry(code: u8, base: &[u8], data: &[u8], level: Compression) -> Vec<u8> {
        let size = data.len();
        let mut entry = vec![0x80 | code << 4 | (size & 0xf) as u8];
        entry.extend([4, 11, 18].map(|shift| 0x80 | (size >> shift) as u8));
        entry.push((size >> 25) as u8);
        entry.extend(base);
        let mut encoder = ZlibEncoder::new(entry, level);
        encoder.write_all(data).unwrap();
        encoder.finish().unwrap()
    }

    fn repeat(&mut self, entry: &[u8], times: usize) {
        self.entries.extend(entry.repeat(times));
        self.count += times as u32;
    }

    fn add(&mut self, kind: &str, content: &[u8], level: Compression) -> Vec<u8> {
        let code = ["commit", "tree", "blob"].iter().position(|known| *known == kind).unwrap();
        self.repeat(&Self::entry(code as u8 + 1, &[], content, level), 1);
        let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
        digest(&SHA1_FOR_LEGACY_USE_ONLY, &object).as_ref().into()
    }

    fn tree(&mut self, entries: &[(String, &[u8])]) -> Vec<u8> {
        let entry = |(head, id): &(String, &[u8])| [head.as_bytes(), b"\0", id].concat();
        self.add("tree", &entries.iter().flat_map(entry).collect::<Vec<_>>(), Compression::fast())
    }

    fn with_top(mut self, top: &[u8]) -> Load {
        let commit = format!("tree {}\n", hex::encode(top));
        let commit = self.add("commit", commit.as_bytes(), Compression::fast());
        let mut pack = [&b"PACK\0\0\0\x02"[..], &self.count.to_be_bytes(), &self.entries].concat();
        pack.extend(digest(&SHA1_FOR_LEGACY_USE_ONLY, &pack).as_ref());
        repository(packet(format!("{} HEAD\0side-band-64k", hex::encode(commit)).as_bytes()), &pack)
    }

    fn with_file(mut self, content: &[u8], level: Compression) -> Load {
        let file = self.add("blob", content, level);
        let top = self.tree(&[("100644 main.k".into(), &file)]);
        self.with_top(&top)
    }
}

fn many_objects() -> Load {
    let mut pack = Pack::default();
    pack.repeat(&Pack::entry(3, &[], b"", Compression::fast()), 200_000);
    pack.with_file(b"", Compression::fast())
}

/// A kilobyte of delta makes 60 MiB.
fn large_delta() -> Load {
    let mut pack = Pack::default();
    let base = pack.add("blob", &[0; 1 << 16], Compression::fast());
    let delta = [&[0x80, 0x80, 4, 0x80, 0x80, 0x80, 30][..], &[0x80; 960]].concat();
    pack.repeat(&Pack::entry(7, &base, &delta, Compression::fast()), 1);
    pack.with_file(b"", Compression::fast())
}

fn large_tree() -> Load {
    let mut pack = Pack::default();
    let top = pack.add("tree", &vec![b'1'; 20 * MIB], Compression::fast());
    pack.with_top(&top)
}

/// Sixteen small trees make 130,000 folders.
fn trees_that_multiply() -> Load {
    let mut pack = Pack::default();
    let mut top = pack.tree(&[]);
    for _ in 0..16 {
        top = pack.tree(&[("40000 a".into(), &top), ("40000 b".into(), &top)]);
    }
    pack.with_top(&top)
}

#[tokio::test]
async fn no_download_takes_more_than_the_budget() {
    let too_long = "name and attributes unpacks to more than the limit of 1 MiB";
    let loads = [
        ("a long name", large_entry(EntryType::GNULongName, 250), too_long),
        ("a long link", large_entry(EntryType::GNULongLink, 250), too_long),
        ("pax records", large_entry(EntryType::XHeader, 250), too_long),
        ("a large file", large_entry(EntryType::Regular, 20), NO_MEMORY),
        ("many folders", many_folders(), NO_MEMORY),
        ("tiny lines", repository(b"0005a".repeat(MIB), b""), "no such branch"),
        ("too many lines", repository(b"0005a".repeat(14 * MIB), b""), NO_MEMORY),
        (
            "a pack that fits once",
            Pack::default().with_file(&vec![0; 9 * MIB], Compression::none()),
            "fetched",
        ),
        ("many objects", many_objects(), NO_MEMORY),
        ("a large delta", large_delta(), NO_MEMORY),
        ("a large tree", large_tree(), NO_MEMORY),
        ("trees that multiply", trees_that_multiply(), NO_MEMORY),
    ];
    for (name, load, words) in loads {
        let (ended, peak) = measure(load).await;
        println!("{name}: {:.1} MiB", peak as f64 / MIB as f64);
        assert!(ended.contains(words), "{name}: {ended}");
        assert!(peak < BUDGET + SLACK, "{name}: {peak} bytes");
    }
}
