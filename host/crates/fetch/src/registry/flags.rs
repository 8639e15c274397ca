//! The operator's settings.

use std::path::PathBuf;
use std::str::FromStr;

use bytesize::ByteSize;
use ipnet::IpNet;

use crate::registry::addresses::parse_range;
use crate::registry::reference::{check_repository, parse_host};

/// Room for a component that holds a language's whole runtime.
const DEFAULT_PULL_LIMIT: u64 = 128 << 20;

/// The flags of every command that reaches a registry.
#[derive(Debug, Clone, Default, clap::Args)]
#[group(id = "registry-flags")]
#[command(next_help_heading = "Registries", about = None, long_about = None)]
pub struct Flags {
    /// Registries to reach over plain HTTP
    #[arg(long, value_name = "HOST[:PORT]", value_delimiter = ',', value_parser = parse_host)]
    #[arg(env = "BULKHEAD_PLAIN_HTTP_REGISTRY")]
    pub plain_http_registry: Vec<String>,

    /// A PEM file of CA certificates to trust beside the system's; may be repeated
    #[arg(long, value_name = "FILE", env = "BULKHEAD_REGISTRY_CA")]
    pub registry_ca: Vec<PathBuf>,

    /// Mirrors to try, in order, before a registry
    #[arg(long, value_name = "HOST=MIRROR[/PREFIX]", value_delimiter = ',')]
    #[arg(env = "BULKHEAD_REGISTRY_MIRROR")]
    pub registry_mirror: Vec<Mirror>,

    /// A Docker config.json, or its directory [default: $DOCKER_CONFIG or ~/.docker, if any]
    #[arg(long, value_name = "PATH")]
    pub docker_config: Option<PathBuf>,

    /// Addresses that fetches may reach, though they are link-local, for cloud metadata, or denied
    #[arg(long, value_name = "ADDRESS[/BITS]", value_delimiter = ',', value_parser = parse_range)]
    pub allow_address: Vec<IpNet>,

    /// More addresses that fetches may not reach, such as the cluster's own
    #[arg(long, value_name = "ADDRESS[/BITS]", value_delimiter = ',', value_parser = parse_range)]
    pub deny_address: Vec<IpNet>,

    /// The largest layer to pull [default: 128Mi]
    #[arg(long, value_name = "SIZE")]
    pub pull_limit: Option<ByteSize>,
}

impl Flags {
    /// The most bytes that one download may have.
    pub fn max_pull_bytes(&self) -> u64 {
        self.pull_limit.map_or(DEFAULT_PULL_LIMIT, |limit| limit.as_u64())
    }
}

/// `HOST=MIRROR[/PREFIX]`: `HOST/REPOSITORY` may also be had from `MIRROR/PREFIX/REPOSITORY`.
#[derive(Debug, Clone)]
pub struct Mirror {
    pub(crate) of: String,
    pub(crate) host: String,
    /// Empty, or ends with a slash.
    pub(crate) prefix: String,
}

impl FromStr for Mirror {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (of, mirror) = text.split_once('=').ok_or("write HOST=MIRROR or HOST=MIRROR/PREFIX")?;
        let mirror = mirror.trim_end_matches('/');
        let (host, prefix) = mirror.split_once('/').map_or((mirror, None), |(h, p)| (h, Some(p)));
        let of = parse_host(of)?;
        let host = parse_host(host)?;
        prefix.map(check_repository).transpose()?;
        Ok(Self { of, host, prefix: prefix.map(|prefix| format!("{prefix}/")).unwrap_or_default() })
    }
}
