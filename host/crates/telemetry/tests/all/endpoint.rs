use std::net::SocketAddr;
use std::sync::{Arc, Barrier};

use bulkhead_telemetry::{Endpoint, Metrics};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::spawn_blocking;

async fn serve(endpoint: Arc<Endpoint>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(endpoint.serve(async move || listener.accept().await.unwrap().0));
    address
}

/// The status, and the body.
async fn get(address: SocketAddr, path: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(address).await.unwrap();
    let mut answer = String::new();
    stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: a\r\n\r\n").as_bytes()).await.unwrap();
    stream.read_to_string(&mut answer).await.unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
}

#[tokio::test]
async fn it_is_live_from_the_start_and_ready_only_while_it_is_told_so() {
    let endpoint = Endpoint::new(Metrics::global(), |_| Ok(()));
    let address = serve(endpoint.clone()).await;
    assert_eq!(get(address, "/readyz").await.0, 503);
    for (is_ready, status) in [(true, 200), (false, 503)] {
        endpoint.set_ready(is_ready);
        assert_eq!(get(address, "/readyz?verbose").await.0, status);
        assert_eq!(get(address, "/livez").await.0, 200);
    }
    assert!(get(address, "/metrics").await.1.ends_with("\nbulkhead_ready 0\n# EOF\n"));
    assert_eq!(get(address, "/").await.0, 404);
}

#[tokio::test]
async fn probes_are_answered_while_a_scrape_is_written() {
    let barrier = Arc::new(Barrier::new(2));
    let meet = move || _ = barrier.wait();
    let writer = meet.clone();
    let endpoint = Endpoint::new(Metrics::global(), move |page| {
        writer();
        writer();
        page.gauge("slow", "Slow.", 7)
    });
    let address = serve(endpoint).await;
    let scrape = tokio::spawn(get(address, "/metrics"));
    spawn_blocking(meet.clone()).await.unwrap();
    assert_eq!(get(address, "/livez").await.0, 200);
    spawn_blocking(meet).await.unwrap();
    assert!(scrape.await.unwrap().1.contains("\nslow 7\n"));
}

#[tokio::test]
async fn idle_connections_make_way_for_a_probe() {
    let address = serve(Endpoint::new(Metrics::global(), |_| Ok(()))).await;
    let mut idle = Vec::new();
    for _ in 0..100 {
        idle.push(TcpStream::connect(address).await.unwrap());
    }
    assert_eq!(get(address, "/livez").await.0, 200);
    assert_eq!(idle[0].read(&mut [0]).await.unwrap(), 0);
}
