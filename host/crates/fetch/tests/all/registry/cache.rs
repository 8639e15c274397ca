use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bulkhead_fetch::registry::cache::{Cache, Fetched, Flags, Key};
use bulkhead_fetch::registry::{Digest, Error, ErrorKind, Result};
use bulkhead_shares::Tenant;
use bytes::Bytes;
use bytesize::ByteSize;
use futures_util::future::join_all;
use tokio::sync::RwLock;

/// A server with one thing to fetch, whose content is its version.
#[derive(Clone)]
struct Origin {
    answer: Arc<Mutex<Result<String>>>,
    downloads: Arc<AtomicUsize>,
    /// Holds fetches up while it is locked for writing.
    gate: Arc<RwLock<()>>,
}

impl Origin {
    fn new(content: &str) -> Self {
        let answer = Arc::new(Mutex::new(Ok(content.to_owned())));
        Self { answer, downloads: Arc::default(), gate: Arc::default() }
    }

    fn failing(kind: ErrorKind) -> Self {
        let origin = Self::new("");
        origin.set(Err(Error::new(kind, "no")));
        origin
    }

    fn set(&self, answer: Result<String>) {
        *self.answer.lock().unwrap() = answer;
    }

    async fn fetch(self, known: Option<String>) -> Result<Fetched> {
        let _open = self.gate.read().await;
        let version = self.answer.lock().unwrap().clone()?;
        if known.as_ref() == Some(&version) {
            return Ok(Fetched::Unchanged);
        }
        self.downloads.fetch_add(1, SeqCst);
        Ok(Fetched::New { content: version.clone().into(), version })
    }

    async fn get(&self, cache: &Cache, key: &Key) -> Result<Bytes, ErrorKind> {
        let got = cache.get(key, |known| self.clone().fetch(known)).await;
        got.map(|(_, content)| content).map_err(|error| error.kind())
    }

    fn downloads(&self) -> usize {
        self.downloads.load(SeqCst)
    }
}

fn key(name: &str) -> Key {
    Key::new(name, Digest::of(b"anyone"))
}

fn on_disk(dir: &Path) -> Cache {
    Cache::new(&Flags::default(), Some(dir)).patient()
}

fn always_due() -> Cache {
    Cache::new(&Flags { refresh_interval: Duration::ZERO, ..Flags::default() }, None)
}

/// Lets the tasks in the background end. The tests' runtime has one thread.
async fn settle() {
    for _ in 0..100 {
        tokio::task::yield_now().await;
    }
}

fn files(dir: &Path) -> Vec<std::path::PathBuf> {
    fs::read_dir(dir.join("fetched")).unwrap().map(|file| file.unwrap().path()).collect()
}

#[tokio::test]
async fn many_callers_share_one_fetch_even_of_what_is_too_large_to_keep() {
    let cache = Cache::new(&Flags { cache_memory_limit: ByteSize(1), ..Flags::default() }, None);
    let origin = Origin::new("one");
    let key = key("a");
    let closed = origin.gate.write().await;
    let open = async {
        settle().await;
        drop(closed);
    };
    let (got, ()) = tokio::join!(join_all((0..20).map(|_| origin.get(&cache, &key))), open);
    assert_eq!(got, vec![Ok("one".into()); 20]);
    assert_eq!(origin.downloads(), 1);
    assert_eq!(origin.get(&cache, &key).await, Ok("one".into()));
    assert_eq!(origin.downloads(), 2, "the memory limit holds");
}

#[tokio::test]
async fn a_fetch_outlives_a_caller_who_gives_up() {
    let cache = Cache::new(&Flags::default(), None);
    let origin = Origin::new("one");
    let key = key("a");
    let closed = origin.gate.write().await;
    tokio::select! {
        _ = origin.get(&cache, &key) => panic!("the gate is closed"),
        () = settle() => drop(closed),
    }
    settle().await;
    assert_eq!(Origin::failing(ErrorKind::Invalid).get(&cache, &key).await, Ok("one".into()));
}

#[tokio::test]
async fn a_change_is_fetched_behind_a_caller_who_gets_the_old_content() {
    let cache = always_due();
    let origin = Origin::new("one");
    let key = key("a");
    origin.get(&cache, &key).await.unwrap();
    origin.set(Ok("two".into()));
    assert_eq!(origin.get(&cache, &key).await, Ok("one".into()));
    settle().await;
    assert_eq!(origin.get(&cache, &key).await, Ok("two".into()));
    settle().await;
    assert_eq!(origin.downloads(), 2);
}

#[tokio::test]
async fn an_outage_keeps_an_entry_and_any_other_failure_drops_it() {
    use ErrorKind::{Denied, Invalid, NotFound, Unavailable};
    for kind in [Unavailable, Denied, NotFound, Invalid] {
        let cache = always_due();
        let key = key("a");
        Origin::new("one").get(&cache, &key).await.unwrap();
        Origin::failing(kind).get(&cache, &key).await.unwrap();
        settle().await;
        let expected = if kind == Unavailable { Ok("one".into()) } else { Err(kind) };
        assert_eq!(Origin::failing(kind).get(&cache, &key).await, expected);
        settle().await;
        assert_eq!(Origin::new("one").get(&cache, &key).await, Ok("one".into()));
    }
}

#[tokio::test]
async fn another_caller_gets_nothing_even_in_an_outage() {
    let dir = tempfile::tempdir().unwrap();
    let cache = on_disk(dir.path());
    Origin::new("private").get(&cache, &Key::new("a", Digest::of(b"owner"))).await.unwrap();
    for cache in [cache, on_disk(dir.path())] {
        for kind in [ErrorKind::Denied, ErrorKind::Unavailable] {
            assert_eq!(Origin::failing(kind).get(&cache, &key("a")).await, Err(kind));
        }
    }
}

#[tokio::test]
async fn a_new_process_checks_a_tag_first_and_falls_back_on_the_disk() {
    let dir = tempfile::tempdir().unwrap();
    let key = key("a");
    let restart = async |origin: Origin| origin.get(&on_disk(dir.path()), &key).await;
    assert_eq!(restart(Origin::new("one")).await, Ok("one".into()));
    assert_eq!(restart(Origin::new("two")).await, Ok("two".into()));
    assert_eq!(restart(Origin::failing(ErrorKind::Unavailable)).await, Ok("two".into()));
    assert_eq!(restart(Origin::failing(ErrorKind::Denied)).await, Err(ErrorKind::Denied));
    assert!(restart(Origin::failing(ErrorKind::Unavailable)).await.is_err());
}

#[tokio::test]
async fn a_torn_corrupt_or_missing_file_is_replaced() {
    let damages: [fn(&Path); 3] = [
        |file| fs::write(file, &fs::read(file).unwrap()[..2]).unwrap(),
        |file| fs::write(file, fs::read_to_string(file).unwrap().replace("one", "eno")).unwrap(),
        |file| fs::remove_file(file).unwrap(),
    ];
    for (damage, index) in damages.into_iter().flat_map(|damage| [(damage, 0), (damage, 1)]) {
        let dir = tempfile::tempdir().unwrap();
        let origin = Origin::new("one");
        let key = key("a");
        origin.get(&on_disk(dir.path()), &key).await.unwrap();
        damage(&files(dir.path())[index]);
        for _ in 0..2 {
            assert_eq!(origin.get(&on_disk(dir.path()), &key).await, Ok("one".into()));
            assert_eq!(origin.downloads(), 2);
        }
    }
}

#[tokio::test]
async fn the_disk_keeps_the_newest_within_its_limit() {
    let dir = tempfile::tempdir().unwrap();
    let flags = Flags { cache_disk_limit: ByteSize::kib(64), ..Flags::default() };
    let cache = Cache::new(&flags, Some(dir.path()));
    for index in 10..30 {
        let name = index.to_string();
        Origin::new(&name.repeat(3000)).get(&cache, &key(&name)).await.unwrap();
    }
    let used: u64 = files(dir.path()).iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!(used <= 64 << 10, "{used}");
    let down = Origin::failing(ErrorKind::Unavailable);
    let cache = on_disk(dir.path());
    assert!(down.get(&cache, &key("29")).await.is_ok());
    assert!(down.get(&cache, &key("10")).await.is_err());
}

#[tokio::test]
async fn with_no_usable_disk_memory_serves() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let cache = on_disk(file.path());
    let origin = Origin::new("one");
    let key = key("a");
    for _ in 0..2 {
        assert_eq!(origin.get(&cache, &key).await, Ok("one".into()));
    }
    assert_eq!(origin.downloads(), 1);
}

#[tokio::test]
async fn one_tenants_flood_leaves_anothers_download_in_memory_and_on_disk() {
    let dir = tempfile::tempdir().unwrap();
    let small = ByteSize::kib(64);
    let in_memory = Cache::new(&Flags { cache_memory_limit: small, ..Flags::default() }, None);
    let flags = Flags { cache_disk_limit: small, ..Flags::default() };
    let writing = Cache::new(&flags, Some(dir.path()));
    for cache in [&in_memory, &writing] {
        Tenant::new("quiet").scope(Origin::new("one").get(cache, &key("a"))).await.unwrap();
        for name in (10..40).map(|index| index.to_string()) {
            let origin = Origin::new(&name.repeat(3000));
            let key = key(&name);
            Tenant::new("noisy").scope(origin.get(cache, &key)).await.unwrap();
        }
    }
    let down = Origin::failing(ErrorKind::Unavailable);
    for cache in [in_memory, on_disk(dir.path())] {
        assert_eq!(down.get(&cache, &key("a")).await, Ok("one".into()));
        assert!(down.get(&cache, &key("10")).await.is_err());
    }
}

#[tokio::test]
async fn one_tenants_stuck_downloads_hold_up_nobody_else() {
    let cache = Cache::new(&Flags::default(), None);
    let stuck = Origin::new("never");
    let _closed = stuck.gate.write().await;
    let keys: Vec<_> = (0..100).map(|index| key(&index.to_string())).collect();
    let flood = Tenant::new("noisy").scope(join_all(keys.iter().map(|key| stuck.get(&cache, key))));
    let quiet = async {
        settle().await;
        Origin::new("one").get(&cache, &keys[99]).await
    };
    tokio::select! {
        _ = flood => panic!("the gate is closed"),
        got = Tenant::new("quiet").scope(quiet) => assert_eq!(got, Ok("one".into())),
    }
}
