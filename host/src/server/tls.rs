//! Mutual TLS from a directory of certificates that may be replaced at any time.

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

pub struct Certificates {
    dir: PathBuf,
    /// What was read last, usable or not.
    files: Files,
    acceptor: TlsAcceptor,
}

#[derive(PartialEq)]
struct Files {
    certificate: Vec<u8>,
    key: Vec<u8>,
    client_ca: Vec<u8>,
}

impl Certificates {
    pub fn load(dir: PathBuf) -> Result<Self> {
        let files = Files::read(&dir)?;
        let acceptor = files
            .acceptor()
            .with_context(|| format!("cannot use the certificates in {}", dir.display()))?;
        Ok(Self { dir, files, acceptor })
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
        let files = Files::read(&self.dir)?;
        if files != self.files {
            self.files = files;
            self.acceptor = self.files.acceptor()?;
            tracing::info!("reloaded the certificates");
        }
        Ok(())
    }
}

impl Files {
    fn read(dir: &Path) -> Result<Self> {
        let read = |name| {
            let path = dir.join(name);
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        Ok(Self { certificate: read(CERTIFICATE)?, key: read(KEY)?, client_ca: read(CLIENT_CA)? })
    }

    fn acceptor(&self) -> Result<TlsAcceptor> {
        let mut roots = RootCertStore::empty();
        for authority in certificates(CLIENT_CA, &self.client_ca)? {
            roots.add(authority).context(CLIENT_CA)?;
        }
        // The parser's own error can quote a line of the key.
        let key = PrivateKeyDer::from_pem_slice(&self.key).ok();
        let key =
            key.with_context(|| format!("{KEY} holds no PEM key in PKCS#1, PKCS#8 or SEC1 form"))?;
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier.build()?)
            .with_single_cert(certificates(CERTIFICATE, &self.certificate)?, key)
            .with_context(|| format!("{KEY} and {CERTIFICATE} do not make a pair"))?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Arc::new(config).into())
    }
}

fn certificates(name: &'static str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> =
        CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>().context(name)?;
    ensure!(!found.is_empty(), "{name} holds no PEM certificate");
    Ok(found)
}
