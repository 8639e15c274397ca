//! Accepts connections, and shakes hands apart from the accept loop.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::mpsc;
use tokio_rustls::Accept;
use tokio_stream::wrappers::UnboundedReceiverStream;

use crate::tls::Certificates;

/// A peer that has not proved who it is holds a socket for this long at most.
const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);
/// The pause after a failed accept, such as for want of file descriptors.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);

/// Go's names for what to listen on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[expect(missing_docs, reason = "they would show in the flag's help")]
pub enum Network {
    Tcp,
    Tcp4,
    Tcp6,
    Unix,
}

pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener),
}

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub type Connection = Box<dyn Stream>;

impl Listener {
    /// As in Go, `:PORT` stands for every interface.
    pub async fn bind(network: Network, address: &str) -> io::Result<Self> {
        if network == Network::Unix {
            return UnixListener::bind(address).map(Self::Unix);
        }
        let mut candidates: Vec<SocketAddr> = match address.strip_prefix(':') {
            Some(port) => {
                let port = port.parse().map_err(|_| io::Error::other("use HOST:PORT or :PORT"))?;
                vec![(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()]
            }
            None => tokio::net::lookup_host(address).await?.collect(),
        };
        candidates.retain(|candidate| match network {
            Network::Tcp4 => candidate.is_ipv4(),
            Network::Tcp6 => candidate.is_ipv6(),
            _ => true,
        });
        TcpListener::bind(&candidates[..]).await.map(Self::Tcp)
    }

    pub fn address(&self) -> io::Result<String> {
        Ok(match self {
            Self::Tcp(listener) => listener.local_addr()?.to_string(),
            Self::Unix(listener) => {
                listener.local_addr()?.as_pathname().unwrap_or("".as_ref()).display().to_string()
            }
        })
    }

    /// Connections that have shaken hands. The socket closes when `until` ends or the stream is dropped.
    pub fn connections(
        self,
        certificates: Option<Certificates>,
        until: impl Future<Output = ()> + Send + 'static,
    ) -> UnboundedReceiverStream<Connection> {
        let (ready, connections) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = until => {}
                () = ready.closed() => {}
                () = self.accept_all(certificates, &ready) => {}
            }
        });
        UnboundedReceiverStream::new(connections)
    }

    async fn accept_all(
        &self,
        mut certificates: Option<Certificates>,
        ready: &mpsc::UnboundedSender<Connection>,
    ) {
        loop {
            let plain = self.accept().await;
            match &mut certificates {
                Some(certificates) => {
                    tokio::spawn(shake_hands(certificates.acceptor().accept(plain), ready.clone()));
                }
                None => _ = ready.send(plain),
            }
        }
    }

    pub async fn accept(&self) -> Connection {
        loop {
            let accepted = match self {
                Self::Tcp(listener) => listener.accept().await.and_then(|(stream, _)| {
                    stream.set_nodelay(true).map(|()| Box::new(stream) as Connection)
                }),
                Self::Unix(listener) => {
                    listener.accept().await.map(|(stream, _)| Box::new(stream) as Connection)
                }
            };
            match accepted {
                Ok(connection) => return connection,
                Err(error) => tracing::warn!(%error, "cannot accept a connection"),
            }
            tokio::time::sleep(ACCEPT_BACKOFF).await;
        }
    }
}

async fn shake_hands(handshake: Accept<Connection>, ready: mpsc::UnboundedSender<Connection>) {
    let secured = tokio::time::timeout(HANDSHAKE_LIMIT, handshake).await;
    match secured.unwrap_or_else(|elapsed| Err(elapsed.into())) {
        Ok(secured) => _ = ready.send(Box::new(secured)),
        // A TCP probe connects and hangs up.
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {}
        Err(error) => tracing::info!(%error, "a TLS handshake failed"),
    }
}
