//! TLS from a directory of certificates that may be replaced at any time.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;

const CERTIFICATE: &str = "tls.crt";
const KEY: &str = "tls.key";
const CLIENT_CA: &str = "ca.crt";

/// Who connects.
#[derive(Clone, Copy)]
pub struct Clients {
    /// Whether each needs a certificate that the directory's CA has signed.
    pub are_verified: bool,
    /// What they speak, as ALPN names it.
    pub protocol: &'static [u8],
}

pub struct Certificates {
    dir: PathBuf,
    clients: Clients,
    /// What was read last, usable or not.
    files: Files,
    acceptor: TlsAcceptor,
}

#[derive(PartialEq)]
struct Files {
    certificate: Vec<u8>,
    key: Vec<u8>,
    client_ca: Option<Vec<u8>>,
}

impl Certificates {
    /// For gRPC over mutual TLS.
    pub fn load(dir: PathBuf) -> Result<Self> {
        Self::load_for(dir, Clients { are_verified: true, protocol: b"h2" })
    }

    pub fn load_for(dir: PathBuf, clients: Clients) -> Result<Self> {
        let files = Files::read(&dir, clients)?;
        let acceptor = files
            .acceptor(clients)
            .with_context(|| format!("cannot use the certificates in {}", dir.display()))?;
        Ok(Self { dir, clients, files, acceptor })
    }

    /// The acceptor for a new connection. Connections are few, so the files are read for each, and
    /// a rotation needs no watcher. Files that cannot be used leave the last good ones in force.
    pub fn acceptor(&mut self) -> &TlsAcceptor {
        if let Err(error) = self.reload() {
            tracing::warn!(error = format!("{error:#}"), "keeping the certificates in use");
        }
        &self.acceptor
    }

    fn reload(&mut self) -> Result<()> {
        let files = Files::read(&self.dir, self.clients)?;
        if files != self.files {
            self.files = files;
            self.acceptor = self.files.acceptor(self.clients)?;
            tracing::info!("reloaded the certificates");
        }
        Ok(())
    }
}

impl Files {
    fn read(dir: &Path, clients: Clients) -> Result<Self> {
        let read = |name| {
            let path = dir.join(name);
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let certificate = read(CERTIFICATE)?;
        let key = read(KEY)?;
        let client_ca = clients.are_verified.then(|| read(CLIENT_CA)).transpose()?;
        Ok(Self { certificate, key, client_ca })
    }

    fn acceptor(&self, clients: Clients) -> Result<TlsAcceptor> {
        // The parser's own error can quote a line of the key.
        let key = PrivateKeyDer::from_pem_slice(&self.key).ok();
        let key =
            key.with_context(|| format!("{KEY} holds no PEM key in PKCS#1, PKCS#8 or SEC1 form"))?;
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = match &self.client_ca {
            Some(pem) => {
                let mut roots = RootCertStore::empty();
                for authority in certificates(CLIENT_CA, pem)? {
                    roots.add(authority).context(CLIENT_CA)?;
                }
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                    .build()?
            }
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_single_cert(certificates(CERTIFICATE, &self.certificate)?, key)
            .with_context(|| format!("{KEY} and {CERTIFICATE} do not make a pair"))?;
        config.alpn_protocols = vec![clients.protocol.to_vec()];
        Ok(Arc::new(config).into())
    }
}

fn certificates(name: &'static str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> =
        CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>().context(name)?;
    ensure!(!found.is_empty(), "{name} holds no PEM certificate");
    Ok(found)
}
