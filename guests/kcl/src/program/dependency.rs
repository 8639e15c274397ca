//! One dependency, as `kcl.mod` and `kcl.mod.lock` write it.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// The variables that name the registry of a dependency that names none, and their defaults.
const REGISTRY: (&str, &str) = ("KPM_REG", "ghcr.io");
const NAMESPACE: (&str, &str) = ("KPM_REPO", "kcl-lang");

/// By name, which is the order in which they are followed.
pub type Dependencies = BTreeMap<String, Written>;

/// A table, or a string that stands for `version`.
pub struct Written(pub Dependency);

/// What is not given is empty.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Dependency {
    pub path: Option<String>,
    git: String,
    oci: String,
    reg: String,
    repo: String,
    tag: String,
    commit: String,
    branch: String,
    pub version: String,
    /// The name of a module within the source.
    pub package: String,
}

/// An entry of `kcl.mod.lock`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Locked {
    pub full_name: String,
    version: String,
    reg: String,
    repo: String,
    oci_tag: String,
    url: String,
    git_tag: String,
    commit: String,
}

impl Dependency {
    /// What the host is asked for.
    pub fn reference(&self, name: &str) -> String {
        let (place, key, value) = match (&self.git[..], self.revision()) {
            ("", tag) => (format!("oci://{}", self.repository(name)), "tag", tag.to_owned()),
            (url, revision) => {
                let url =
                    url.strip_prefix("git://").map_or(url.into(), |at| format!("https://{at}"));
                let kind = match (&self.tag[..], &self.commit[..], &self.branch[..]) {
                    ("", "", branch) if !branch.is_empty() => "refs/heads/",
                    _ => "",
                };
                (format!("git::{url}"), "ref", format!("{kind}{revision}"))
            }
        };
        let value = value.replace('%', "%25").replace('&', "%26");
        match (value.is_empty(), place.contains('?')) {
            (true, _) => place,
            (false, false) => format!("{place}?{key}={value}"),
            (false, true) => format!("{place}&{key}={value}"),
        }
    }

    /// `HOST/REPOSITORY`, and any tag that is written with it.
    fn repository(&self, name: &str) -> String {
        let setting = |(name, default): (&str, &str)| {
            std::env::var(name)
                .ok()
                .filter(|value| !value.is_empty())
                .unwrap_or_else(|| default.into())
        };
        let written = self.oci.strip_prefix("oci://").unwrap_or(&self.oci);
        let (host, repository) = written.split_once('/').unwrap_or((written, ""));
        let host = match first([&self.reg, host]) {
            "" => setting(REGISTRY),
            host => host.to_owned(),
        };
        match first([&self.repo, repository]) {
            "" => format!("{host}/{}/{}", setting(NAMESPACE), first([&self.package, name])),
            repository => format!("{host}/{repository}"),
        }
    }

    /// Whether it names only a version, of a module in the default registry.
    pub fn is_shorthand(&self) -> bool {
        first([&self.git, &self.oci, &self.repo]).is_empty()
    }

    /// Its tag, commit or branch, if it names one.
    pub fn revision(&self) -> &str {
        let version = if self.is_shorthand() { &self.version[..] } else { "" };
        first([&self.tag, &self.commit, &self.branch, version])
    }

    /// Takes the revision from the lock file, if it names none and the entry is for the same place.
    pub fn pin(&mut self, name: &str, locked: &Locked) {
        if !self.revision().is_empty() {
            return;
        }
        if !self.git.is_empty() && self.git == locked.url {
            (self.tag, self.commit) = (locked.git_tag.clone(), locked.commit.clone());
        } else if self.git.is_empty() {
            let is_same = match first([&locked.url, &locked.repo]) {
                "" => self.is_shorthand(),
                _ => self.repository(name) == format!("{}/{}", locked.reg, locked.repo),
            };
            if is_same {
                self.tag = first([&locked.oci_tag, &locked.version]).to_owned();
            }
        }
    }

    /// The names that its folder in `vendor` may have.
    pub fn vendored_names(&self, name: &str) -> Vec<String> {
        let repository = self.git.rsplit('/').next().unwrap_or_default().trim_end_matches(".git");
        let names = [name, &self.package, repository].into_iter().filter(|name| !name.is_empty());
        names.map(|name| format!("{name}_{}", self.revision())).collect()
    }
}

/// The first that is not empty.
fn first<const N: usize>(texts: [&str; N]) -> &str {
    texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
}

/// Orders versions such as `1.31`, `v1.31.2` and `1.31.2-rc.1`.
pub fn rank(version: &str) -> impl Ord + use<> {
    let version = version.trim_start_matches('v').split('+').next().unwrap_or_default();
    let (numbers, early) = version.split_once('-').unwrap_or((version, ""));
    let mut numbers: Vec<u64> = numbers.split('.').map(|n| n.parse().unwrap_or(0)).collect();
    numbers.resize(numbers.len().max(3), 0);
    let part = |part: &str| part.parse::<u64>().map_err(|_| part.to_owned());
    (numbers, early.is_empty(), early.split('.').map(part).collect::<Vec<_>>())
}

/// By hand, so that an error within a table keeps its place and its cause.
impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(EitherForm).map(Self)
    }
}

struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = Dependency;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a version in quotes, or a table with oci, git or path")
    }

    fn visit_str<E>(self, version: &str) -> Result<Dependency, E> {
        Ok(Dependency { version: version.to_owned(), ..Dependency::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Dependency, A::Error> {
        Dependency::deserialize(MapAccessDeserializer::new(table))
    }
}
