//! Which answers of a git or web server take a cached source away, and which do not.

use std::sync::{Arc, Mutex};

use bulkhead_fetch::sources::Caller;
use tokio::time::Instant;

use crate::sources::mock::{Mock, Reply, ok};
use crate::sources::{assert_says, fetch, fetcher};

const GIT: &str = "content-type: application/x-git-upload-pack-advertisement\r\n";
const HTML: &str = "content-type: text/html\r\n";
const TEXT: &str = "content-type: text/plain\r\n";

fn reply(status: u16, headers: &str, body: &str) -> Reply {
    Reply(status, headers.into(), body.into())
}

fn archive(program: &str) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(program.len() as u64);
    archive.append_data(&mut header, "main.k", program.as_bytes()).unwrap();
    archive.into_inner().unwrap()
}

/// What a source gives, once its server has turned to this answer and been checked.
async fn after(path: &str, first: Reply, then: Reply) -> String {
    let answer = Arc::new(Mutex::new(first));
    let current = answer.clone();
    let server = Mock::new(move |_| current.lock().unwrap().clone()).await;
    let fetcher = fetcher(&[&server], |_| ());
    let (_, pin) = fetcher.fetch(&server.url(path), &Caller::default()).await.unwrap();
    *answer.lock().unwrap() = then;
    fetcher.confirm(&pin, Instant::now()).await.unwrap();
    assert_eq!(server.asked().len(), 2);
    fetch(&fetcher, &server.url(path), &Caller::default()).await
}

#[tokio::test]
async fn bad_weather_leaves_a_file_or_an_archive_serving() {
    for weather in [
        reply(200, HTML, "\n<h1>Back soon</h1>"),
        reply(200, "", "<!DOCTYPE html><title>Sign in</title>"),
        reply(403, "retry-after: 60\r\n", "slow down"),
        reply(404, TEXT, "default backend - 404"),
        reply(404, HTML, "<html><center>nginx</center></html>"),
        reply(400, TEXT, "bad request"),
    ] {
        assert_eq!(after("/main.k", ok("a = 1"), weather.clone()).await, "a = 1");
        assert_eq!(after("/a.tar", ok(archive("a = 1")), weather).await, "a = 1");
    }
    let cut_short = ok(&archive("a = 2")[..1024]);
    assert_eq!(after("/a.tar", ok(archive("a = 1")), cut_short).await, "a = 1");
}

#[tokio::test]
async fn a_denial_or_new_content_replaces_it() {
    let challenge = reply(401, "www-authenticate: Basic realm=\"r\"\r\n", "");
    assert_says(&after("/main.k", ok("a = 1"), challenge).await, "HTTP 401");
    assert_eq!(after("/main.k", ok("a = 1"), reply(200, HTML, "a = 2")).await, "a = 2");
}

#[tokio::test]
async fn only_a_whole_list_of_refs_says_that_a_branch_is_gone() {
    for (answer, is_denial) in [
        (reply(200, GIT, "0011ERR try again"), false),
        (reply(200, GIT, "<html></html>"), false),
        (reply(200, HTML, "<html></html>"), false),
        (reply(404, TEXT, "404 page not found"), false),
        (reply(200, GIT, "0000"), true),
        (reply(404, TEXT, "Repository not found."), true),
    ] {
        let server = Mock::new(move |_| answer.clone()).await;
        let fetcher = fetcher(&[&server], |_| ());
        let error = fetcher.fetch(&server.url("/r.git"), &Caller::default()).await.err().unwrap();
        assert_eq!((error.is_denial(), error.is_transient()), (is_denial, !is_denial), "{error}");
    }
}
