//! A registry, token service or store on loopback, which answers as a test says.

use std::io;
use std::sync::{Arc, Mutex};

use bulkhead_fetch::registry::{
    Credentials, Digest, Flags, Registry, Repository, Result, no_progress, wasm,
};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

/// The first byte of a TLS handshake.
pub const TLS_HANDSHAKE: u8 = 0x16;
pub const LAYER: &[u8] = b"a component";
/// `me:hunter2`.
pub const BASIC: &str = "Basic bWU6aHVudGVyMg==";

pub struct Mock {
    /// `ADDRESS:PORT`.
    pub host: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// Empty if there is none.
    pub authorization: String,
    pub body: String,
}

pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: String::new(), body: body.into() }
    }

    pub fn json(body: &Value) -> Self {
        Self::new(200, body.to_string())
    }

    /// With the error body of a registry.
    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({ "errors": [{ "code": "X", "message": message }] }).to_string())
    }

    pub fn redirect(to: &str) -> Self {
        Self::new(307, "").with("location", to)
    }

    pub fn challenge(realm: &str) -> Self {
        let challenge = format!("Bearer realm=\"{realm}\",service=\"tests\"");
        Self::new(401, "").with("www-authenticate", &challenge)
    }

    pub fn with(self, name: &str, value: &str) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }
}

impl Mock {
    pub async fn new(answer: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        Self::at("127.0.0.1", answer).await
    }

    pub async fn at(address: &str, answer: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind((address, 0)).await.unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let log = requests.clone();
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let reply = match read(&mut stream).await {
                    Ok(request) => {
                        log.lock().unwrap().push(request.clone());
                        answer(&request)
                    }
                    Err(_) => Reply::new(400, ""),
                };
                let Reply { status, headers, body } = reply;
                let length = format!("content-length: {}", body.len());
                let head = format!(
                    "HTTP/1.1 {status} X\r\n{headers}{length}\r\nconnection: close\r\n\r\n"
                );
                _ = stream.write_all(&[head.into_bytes(), body].concat()).await;
            }
        });
        Self { host, requests }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.host)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Whether it was asked, and never with credentials.
    pub fn saw_only_anonymous(&self) -> bool {
        let requests = self.requests();
        !requests.is_empty() && requests.iter().all(|request| request.authorization.is_empty())
    }

    /// Flags that list it for plain HTTP, with a Docker config that has nothing.
    pub fn flags(&self) -> Flags {
        Flags { plain_http_registry: vec![self.host.clone()], ..no_flags() }
    }

    /// `team/m:1`, under those flags.
    pub fn repository(&self, credentials: &Credentials) -> Repository {
        self.repository_of(&Registry::new(&self.flags()).unwrap(), credentials)
    }

    pub fn repository_of(&self, registry: &Registry, credentials: &Credentials) -> Repository {
        registry.repository(&format!("{}/team/m:1", self.host).parse().unwrap(), credentials)
    }
}

async fn read(stream: &mut TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    if reader.fill_buf().await?.first().is_none_or(|first| *first == TLS_HANDSHAKE) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut head = String::new();
    while reader.read_line(&mut head).await? > "\r\n".len() {}
    let header = |name| head.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
    reader.read_exact(&mut body).await?;
    let mut words = head.split(' ');
    Ok(Request {
        method: words.next().unwrap().into(),
        path: words.next().unwrap().into(),
        authorization: header("authorization: ").into(),
        body: String::from_utf8(body).unwrap(),
    })
}

pub fn no_flags() -> Flags {
    Flags { docker_config: Some("/dev/null".into()), ..Flags::default() }
}

pub fn password() -> Credentials {
    Credentials::Password { host: None, username: "me".into(), password: "hunter2".into() }
}

pub fn descriptor(media_type: &str, content: &[u8]) -> Value {
    let digest = Digest::of(content).to_string();
    json!({ "mediaType": media_type, "digest": digest, "size": content.len() })
}

pub fn manifest(layer: &Value) -> Value {
    json!({ "schemaVersion": 2, "config": descriptor("x", b""), "layers": [layer] })
}

/// What a registry with one guest answers.
pub fn guest(request: &Request) -> Reply {
    if request.path.contains("/blobs/") {
        Reply::new(200, LAYER)
    } else {
        Reply::json(&manifest(&descriptor(wasm::LAYER_TYPE, LAYER)))
    }
}

pub async fn pull(repository: &Repository) -> Result<Bytes> {
    Ok(wasm::pull(repository, &no_progress).await?.1)
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, words: &str) {
    let message = result.map(drop).unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}
