//! Fetches from scripted servers on loopback.

mod mock;
mod registries;
mod weather;
mod web;

use bulkhead_fetch::registry::cache::{self, Cache};
use bulkhead_fetch::registry::{Flags, Registry};
use bulkhead_fetch::sources::{Caller, Fetcher};
use bulkhead_policy::{Grant, Policy};

use self::mock::Mock;

/// One that may speak plain HTTP to these servers.
fn fetcher(servers: &[&Mock], change: impl FnOnce(&mut Flags)) -> Fetcher {
    let mut flags = Flags::default();
    flags.plain_http_registry.extend(servers.iter().map(|server| server.host.clone()));
    change(&mut flags);
    let cache = Cache::new(&cache::Flags::default(), None).patient();
    Fetcher::new(Registry::new(&flags).unwrap(), cache, None)
}

fn allowing(sources: &[&str]) -> Caller {
    let text = format!("rules: [{{name: teams, tenants: ['*'], sources: {sources:?}}}]");
    let grant: Grant = Policy::parse("p", text.as_bytes(), &[]).unwrap().grant("a").unwrap();
    Caller { policy: Some(std::sync::Arc::new(grant)), ..Caller::default() }
}

/// The text of `main.k`, or the error.
async fn fetch(fetcher: &Fetcher, reference: &str, caller: &Caller) -> String {
    match fetcher.fetch(reference, caller).await {
        Ok((tree, _)) => {
            String::from_utf8(tree.file("main.k").unwrap().unwrap().read().unwrap()).unwrap()
        }
        Err(error) => error.to_string(),
    }
}

#[track_caller]
fn assert_says(message: &str, words: &str) {
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}
