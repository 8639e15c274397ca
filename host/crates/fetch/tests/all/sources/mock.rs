//! An HTTP server that answers as a test says.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

pub struct Mock {
    /// `127.0.0.1:PORT`.
    pub host: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

#[derive(Clone, Default)]
pub struct Asked {
    pub path: String,
    pub authorization: Option<String>,
}

#[derive(Clone)]
pub struct Reply(pub u16, pub String, pub Vec<u8>);

pub fn ok(body: impl Into<Vec<u8>>) -> Reply {
    Reply(200, String::new(), body.into())
}

pub fn redirect(to: &str) -> Reply {
    Reply(307, format!("location: {to}\r\n"), Vec::new())
}

impl Mock {
    pub async fn new(answer: impl Fn(&Asked) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mock = Self { host: listener.local_addr().unwrap().to_string(), asked: Arc::default() };
        let log = mock.asked.clone();
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let mut lines = BufReader::new(&mut stream).lines();
                let mut asked = Asked::default();
                let first = lines.next_line().await.unwrap().unwrap();
                asked.path = first.split(' ').nth(1).unwrap().into();
                while let Some(line) =
                    lines.next_line().await.unwrap().filter(|line| !line.is_empty())
                {
                    if let Some(value) = line.strip_prefix("authorization: ") {
                        asked.authorization = Some(value.into());
                    }
                }
                let Reply(status, headers, body) = answer(&asked);
                log.lock().unwrap().push(asked);
                let size = body.len();
                let head = format!(
                    "HTTP/1.1 {status} X\r\n{headers}content-length: {size}\r\nconnection: close\r\n\r\n"
                );
                _ = stream.write_all(&[head.into_bytes(), body].concat()).await;
            }
        });
        mock
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.host)
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }

    /// The same server under a name, which only the resolver turns into its address.
    pub fn named(&self) -> String {
        self.host.replace("127.0.0.1", "localhost")
    }
}
