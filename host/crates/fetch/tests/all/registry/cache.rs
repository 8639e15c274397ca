use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bulkhead_fetch::registry::cache::{Cache, Cached, Entry, Fetched, Flags, Key};
use bulkhead_fetch::registry::{self, Digest, Error, ErrorKind, Registry, Result};
use bulkhead_shares::{NoMemory, Tenant};
use bytes::Bytes;
use bytesize::ByteSize;
use futures_util::future::join_all;
use tokio::sync::RwLock;
use tokio::time::{Instant, sleep};

/// A server with one thing to fetch, whose content is its version.
#[derive(Clone)]
struct Origin {
    answer: Arc<Mutex<Result<String>>>,
    asked: Arc<AtomicUsize>,
    downloads: Arc<AtomicUsize>,
    /// What a check and a download take.
    delays: [Duration; 2],
    download_failure: Option<ErrorKind>,
    /// Holds fetches up while it is locked for writing.
    gate: Arc<RwLock<()>>,
}

impl Origin {
    fn new(content: &str) -> Self {
        let answer = Arc::new(Mutex::new(Ok(content.to_owned())));
        Self {
            answer,
            asked: Arc::default(),
            downloads: Arc::default(),
            delays: [Duration::ZERO; 2],
            download_failure: None,
            gate: Arc::default(),
        }
    }

    fn failing(kind: ErrorKind) -> Self {
        let origin = Self::new("");
        origin.set(Err(Error::new(kind, "no")));
        origin
    }

    fn set(&self, answer: Result<String>) {
        *self.answer.lock().unwrap() = answer;
    }

    async fn fetch(self, cached: Cached) -> Result<Fetched> {
        let _open = self.gate.read().await;
        self.asked.fetch_add(1, SeqCst);
        let answer = self.answer.lock().unwrap().clone();
        take(self.delays[0]).await;
        let version = answer?;
        if cached.confirm(&version) {
            return Ok(Fetched::Unchanged);
        }
        take(self.delays[1]).await;
        if let Some(kind) = self.download_failure {
            return Err(Error::new(kind, "no"));
        }
        self.downloads.fetch_add(1, SeqCst);
        Ok(Fetched::New { content: version.clone().into(), version })
    }

    async fn get(&self, cache: &Cache, key: &Key) -> Result<Bytes, ErrorKind> {
        let got = cache.get(key, |cached| self.clone().fetch(cached)).await;
        got.map(|(_, content)| Bytes::clone(&content)).map_err(|error| error.kind())
    }

    /// Fills a new cache, and lets a moment pass.
    async fn warm(&self) -> (Cache, Entry) {
        let cache = Cache::new(&Flags::default(), None);
        let entry = cache.entry(&key("a"), |cached| self.clone().fetch(cached)).await.unwrap();
        sleep(MOMENT).await;
        (cache, entry)
    }

    async fn confirm(&self, cache: &Cache, used: &Entry) -> Result<bool, ErrorKind> {
        let fetch = |cached| self.clone().fetch(cached);
        cache.confirm(&key("a"), used, Instant::now(), fetch).await.map_err(|error| error.kind())
    }

    fn asked(&self) -> usize {
        self.asked.load(SeqCst)
    }

    fn downloads(&self) -> usize {
        self.downloads.load(SeqCst)
    }
}

const MOMENT: Duration = Duration::from_millis(10);
const MINUTE: Duration = Duration::from_secs(60);

async fn take(time: Duration) {
    if !time.is_zero() {
        sleep(time).await;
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

/// Lets the tasks in the background end: a paused clock moves only then.
async fn settle() {
    sleep(MOMENT).await;
}

fn files(dir: &Path) -> Vec<std::path::PathBuf> {
    fs::read_dir(dir.join("fetched")).unwrap().map(|file| file.unwrap().path()).collect()
}

#[tokio::test(start_paused = true)]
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

#[tokio::test(start_paused = true)]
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

#[tokio::test(start_paused = true)]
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

#[tokio::test(start_paused = true)]
async fn only_a_clear_denial_drops_an_entry() {
    use ErrorKind::{Denied, Invalid, NotFound, Unavailable, Unexpected};
    for kind in [Unavailable, Unexpected, Invalid, Denied, NotFound] {
        for key in [key("a"), key("a").pinned(true)] {
            let cache = always_due();
            Origin::new("one").get(&cache, &key).await.unwrap();
            Origin::failing(kind).get(&cache, &key).await.unwrap();
            settle().await;
            let wanted =
                if matches!(kind, Denied | NotFound) { Err(kind) } else { Ok("one".into()) };
            assert_eq!(Origin::failing(kind).get(&cache, &key).await, wanted);
            sleep(MINUTE).await;
            assert_eq!(Origin::new("one").get(&cache, &key).await, Ok("one".into()));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_remembered_for_longer_each_time_and_for_that_login_alone() {
    // In five minutes: after 0, 5, 15, 35 and 75 s, or after 0, 0, 1, 3 ... 63 s; then each minute.
    for (kind, tries) in [(ErrorKind::Denied, 8), (ErrorKind::Unavailable, 11)] {
        let cache = always_due();
        let origin = Origin::failing(kind);
        for _ in 0..3000 {
            assert_eq!(origin.get(&cache, &key("a")).await, Err(kind));
            sleep(10 * MOMENT).await;
        }
        assert_eq!(origin.asked(), tries);
        let mended = Key::new("a", Digest::of(b"new password"));
        assert_eq!(Origin::new("one").get(&cache, &mended).await, Ok("one".into()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_mended_docker_config_is_tried_at_once() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let flags = registry::Flags { docker_config: Some(file.path().into()), ..Default::default() };
    let cache = always_due().watching_logins_of(&Registry::new(&flags).unwrap());
    Origin::failing(ErrorKind::Denied).get(&cache, &key("a")).await.unwrap_err();
    assert_eq!(Origin::new("one").get(&cache, &key("a")).await, Err(ErrorKind::Denied));
    fs::write(file.path(), "{}").unwrap();
    assert_eq!(Origin::new("one").get(&cache, &key("a")).await, Ok("one".into()));
}

#[tokio::test(start_paused = true)]
async fn want_of_memory_is_not_remembered() {
    let cache = always_due();
    let origin = Origin::new("");
    origin.set(Err(NoMemory.into()));
    for _ in 0..5 {
        origin.get(&cache, &key("a")).await.unwrap_err();
    }
    assert_eq!(Origin::new("one").get(&cache, &key("a")).await, Ok("one".into()));
}

#[tokio::test(start_paused = true)]
async fn a_server_that_asks_for_a_pause_gets_it() {
    let origin = Origin::new("one");
    let (cache, used) = origin.warm().await;
    origin.set(Err(Error::unavailable("later").with_retry_after(10 * MINUTE)));
    for _ in 0..10 {
        assert_eq!(origin.confirm(&cache, &used).await, Ok(true));
        assert_eq!(origin.get(&cache, &key("a")).await, Ok("one".into()));
        sleep(MINUTE).await;
    }
    assert_eq!(origin.asked(), 2);
    origin.set(Ok("two".into()));
    assert_eq!(origin.confirm(&cache, &used).await, Ok(false));
}

#[tokio::test(start_paused = true)]
async fn concurrent_callers_share_a_check_but_none_that_began_before_them() {
    let origin = Origin { delays: [10 * MOMENT, MOMENT], ..Origin::new("one") };
    let (cache, used) = origin.warm().await;
    let early = join_all((0..50).map(|_| origin.confirm(&cache, &used)));
    let late = async {
        settle().await;
        origin.set(Ok("two".into()));
        join_all((0..50).map(|_| origin.confirm(&cache, &used))).await
    };
    let (_, late) = tokio::join!(early, late);
    assert_eq!(late, [Ok(false); 50]);
    assert_eq!(origin.asked(), 3);
    assert_eq!(origin.get(&cache, &key("a")).await, Ok("two".into()));
}

#[tokio::test(start_paused = true)]
async fn a_check_that_hangs_delays_only_its_first_callers() {
    let origin = Origin::new("one");
    let (cache, used) = origin.warm().await;
    let hanging = Origin { delays: [MINUTE; 2], ..origin };
    let began = Instant::now();
    for _ in 0..10 {
        assert_eq!(hanging.confirm(&cache, &used).await, Ok(true));
    }
    assert_eq!(began.elapsed().as_secs(), 3);
    assert_eq!(hanging.asked(), 2);
}

#[tokio::test(start_paused = true)]
async fn what_is_known_to_have_moved_is_never_confirmed() {
    let (cache, used) = Origin::new("one").warm().await;
    let slow = Origin { delays: [MOMENT, MINUTE], ..Origin::new("two") };
    assert_eq!(slow.confirm(&cache, &used).await, Ok(false));

    let (cache, used) = Origin::new("one").warm().await;
    let broken = Origin { download_failure: Some(ErrorKind::Unavailable), ..Origin::new("two") };
    for _ in 0..2 {
        assert_eq!(broken.confirm(&cache, &used).await, Err(ErrorKind::Unavailable));
        assert_eq!(broken.get(&cache, &key("a")).await, Ok("one".into()));
    }
    sleep(MINUTE).await;
    assert_eq!(Origin::new("one").confirm(&cache, &used).await, Ok(true), "it has moved back");

    sleep(MOMENT).await;
    let unsigned = Origin { download_failure: Some(ErrorKind::Invalid), ..Origin::new("two") };
    assert_eq!(unsigned.confirm(&cache, &used).await, Ok(false));
    assert_eq!(unsigned.get(&cache, &key("a")).await, Err(ErrorKind::Invalid));
}

#[tokio::test(start_paused = true)]
async fn another_caller_gets_nothing_even_in_an_outage() {
    let dir = tempfile::tempdir().unwrap();
    let cache = on_disk(dir.path());
    Origin::new("private").get(&cache, &Key::new("a", Digest::of(b"owner"))).await.unwrap();
    for cache in [cache, on_disk(dir.path())] {
        for kind in [ErrorKind::Unavailable, ErrorKind::Denied] {
            assert_eq!(Origin::failing(kind).get(&cache, &key("a")).await, Err(kind));
        }
    }
}

#[tokio::test(start_paused = true)]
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

#[tokio::test(start_paused = true)]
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

#[tokio::test(start_paused = true)]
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

#[tokio::test(start_paused = true)]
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

#[tokio::test(start_paused = true)]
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

#[tokio::test(start_paused = true)]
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
