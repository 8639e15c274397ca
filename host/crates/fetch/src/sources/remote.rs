//! Reads a reference: where a source is, and which part of it is meant.

use std::fmt;

use reqwest::Url;

use crate::registry::{Digest, Reference, host_of};
use crate::sources::{Error, Result};

/// Hosts whose repositories may be written as `HOST/OWNER/REPOSITORY/FOLDER`.
const FORGES: [&str; 3] = ["github.com", "gitlab.com", "bitbucket.org"];

/// The one of them that has groups within groups, and how deep it lets them go.
const GITLAB: &str = "gitlab.com";
const MAX_SUBGROUPS: usize = 20;

const TAR: [&str; 3] = ["tar", "tar.gz", "tgz"];
const OTHER_ARCHIVES: [&str; 10] =
    ["zip", "gz", "bz2", "tbz2", "xz", "txz", "zst", "tzst", "tar.bz2", "tar.xz"];

/// What to download. It shows without a password or a query, as either may be a secret.
#[derive(Clone, PartialEq)]
pub enum Remote {
    Oci(Reference),
    Git {
        url: Url,
        /// A branch, a tag or a commit; with none, the default branch.
        revision: Option<String>,
        /// Whether it may be a group, with the repository's name further along the path.
        may_be_group: bool,
    },
    Http {
        url: Url,
        /// The name of the one file that it is, unless it is an archive.
        file: Option<String>,
        checksum: Option<Digest>,
    },
}

/// What to download, and the path within it.
pub fn parse(reference: &str) -> Result<(Remote, String)> {
    let reference = reference.trim();
    let (is_git, rest) = reference.strip_prefix("git::").map_or((false, reference), |r| (true, r));
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (scheme, place) = place.split_once("://").unwrap_or(("", place));
    let (place, path) = place.split_once("//").unwrap_or((place, ""));
    let mut query = Query(query.split('&').filter(|pair| !pair.is_empty()).collect());
    let mut path = path.trim_matches('/').to_owned();

    let remote = match scheme {
        "oci" if !is_git => {
            let reference: Reference = place.parse()?;
            match query.take("tag") {
                Some(tag) if reference.digest().is_none() => Remote::Oci(reference.with_tag(&tag)?),
                _ => Remote::Oci(reference),
            }
        }
        "" if FORGES.iter().any(|forge| place.split('/').next() == Some(forge)) => {
            let parts: Vec<_> = place.trim_end_matches('/').split('/').collect();
            if parts.len() < 3 {
                return Err(Error::invalid("write HOST/OWNER/REPOSITORY, then a folder if any"));
            }
            let is_gitlab = parts[0] == GITLAB;
            let marked = (2..parts.len()).find(|at| is_gitlab && parts[*at].ends_with(".git"));
            let (repository, folder) = parts.split_at(marked.unwrap_or(2) + 1);
            path = [folder, &[&path]].concat().join("/").trim_matches('/').to_owned();
            let url =
                url(&format!("https://{}.git", repository.join("/").trim_end_matches(".git")))?;
            let may_be_group = is_gitlab && marked.is_none() && !folder.is_empty();
            Remote::Git { url, revision: query.take("ref"), may_be_group }
        }
        "http" | "https" if is_git || place.ends_with(".git") => {
            let url = url(&format!("{scheme}://{place}"))?;
            Remote::Git { url, revision: query.take("ref"), may_be_group: false }
        }
        "http" | "https" => http(url(&format!("{scheme}://{place}"))?, query)?,
        _ if is_git => {
            return Err(Error::invalid(
                "git is fetched only over HTTP(S), not SSH; write https://HOST/REPOSITORY",
            ));
        }
        _ => return Err(Error::invalid("a source begins with oci://, git::https:// or https://")),
    };
    Ok((remote, path))
}

fn url(text: &str) -> Result<Url> {
    // The host would end within the password, and the rest of that would show as the path.
    let authority = text.split(['/', '#', '\\']).nth(2).unwrap_or_default();
    if authority.ends_with(':') {
        return Err(Error::invalid("not a URL: write a password's /, ? and # as %2F, %3F and %23"));
    }
    Url::parse(text).map_err(|cause| Error::invalid(format!("not a URL: {cause}")))
}

fn http(mut url: Url, mut query: Query) -> Result<Remote> {
    let last = url.path().rsplit('/').next().unwrap_or_default();
    let name = query.take("filename").unwrap_or_else(|| decode(last));
    let ending = |known: &&str| name.strip_suffix(known).is_some_and(|rest| rest.ends_with('.'));
    let format = query.take("archive");
    let file = match format.as_deref().or(TAR.into_iter().chain(OTHER_ARCHIVES).find(ending)) {
        Some(format) if TAR.contains(&format) => None,
        None | Some("false") if name.is_empty() => {
            return Err(Error::invalid("the URL names no file; name a file or a tar archive"));
        }
        None | Some("false") => Some(name),
        Some(format) => {
            return Err(Error::invalid(format!("cannot unpack {format}; use tar, tar.gz or tgz")));
        }
    };
    let checksum = query
        .take("checksum")
        .map(|sum| if sum.contains(':') { sum.parse() } else { format!("sha256:{sum}").parse() });
    let checksum = checksum.transpose().map_err(|error: Error| error.context("checksum"))?;
    // The rest stays as it was written, since it may be signed.
    url.set_query(Some(query.0.join("&")).filter(|rest| !rest.is_empty()).as_deref());
    Ok(Remote::Http { url, file, checksum })
}

struct Query<'a>(Vec<&'a str>);

impl Query<'_> {
    fn take(&mut self, name: &str) -> Option<String> {
        let at = self.0.iter().position(|pair| pair.split('=').next() == Some(name))?;
        let (_, value) = self.0.remove(at).split_once('=')?;
        Some(decode(value)).filter(|value| !value.is_empty())
    }
}

pub fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

impl Remote {
    pub fn host(&self) -> String {
        match self {
            Self::Oci(reference) => reference.host().to_owned(),
            Self::Git { url, .. } | Self::Http { url, .. } => host_of(url),
        }
    }

    /// What else a short form may mean: each longer name of a repository, with the rest of the path.
    /// At most one of them exists, as a group and a repository cannot share a name.
    pub fn in_subgroups(&self, path: &str) -> Vec<(Self, String)> {
        let Self::Git { url, revision, may_be_group: true } = self else { return Vec::new() };
        let group = url.path().trim_end_matches(".git");
        let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        let reading = |end| {
            let (name, rest) = path.split_at(end);
            let mut url = url.clone();
            url.set_path(&format!("{group}/{name}.git"));
            let remote = Self::Git { url, revision: revision.clone(), may_be_group: false };
            (remote, rest.trim_start_matches('/').to_owned())
        };
        ends.take(MAX_SUBGROUPS).map(reading).collect()
    }

    /// Whether it always means the same content.
    pub fn is_pinned(&self) -> bool {
        match self {
            Self::Oci(reference) => reference.digest().is_some(),
            Self::Git { revision, .. } => {
                revision.as_deref().and_then(crate::sources::git::parse_id).is_some()
            }
            Self::Http { checksum, .. } => checksum.is_some(),
        }
    }

    /// All that decides the download and does not show.
    pub fn hidden(&self) -> String {
        match self {
            Self::Oci(_) => String::new(),
            Self::Git { url, .. } => url.to_string(),
            Self::Http { url, checksum, .. } => format!("{url} {checksum:?}"),
        }
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |url: &Url| format!("{}://{}{}", url.scheme(), host_of(url), url.path());
        match self {
            Self::Oci(reference) => write!(f, "oci://{reference}"),
            Self::Git { url, revision: None, .. } => write!(f, "git::{}", shown(url)),
            Self::Git { url, revision: Some(at), .. } => write!(f, "git::{}?ref={at}", shown(url)),
            Self::Http { url, .. } => f.write_str(&shown(url)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(reference: &str) -> String {
        match parse(reference) {
            Ok((remote, path)) => format!("{remote} [{path}]"),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn reads_each_form() {
        for (reference, meant) in [
            ("oci://r.test:5000/a/b:1.2", "oci://r.test:5000/a/b:1.2 []"),
            ("oci://r.test:5000/a?tag=1.2\n", "oci://r.test:5000/a:1.2 []"),
            ("github.com/o/r", "git::https://github.com/o/r.git []"),
            ("github.com/o/r/a/b/?ref=v1%2B2", "git::https://github.com/o/r.git?ref=v1+2 [a/b]"),
            ("git::gitlab.com/o/r.git/a//b", "git::https://gitlab.com/o/r.git [a/b]"),
            ("gitlab.com/g/s/r.git/a?ref=x", "git::https://gitlab.com/g/s/r.git?ref=x [a]"),
            ("git::https://u:secret@g.test/r//a?ref=x&depth=1", "git::https://g.test/r?ref=x [a]"),
            ("https://h.test/m.tgz//a?token=secret", "https://h.test/m.tgz [a]"),
        ] {
            assert_eq!(read(reference), meant);
        }
    }

    #[test]
    fn says_what_it_cannot_fetch_without_quoting_it() {
        for (reference, words) in [
            ("git::secret@g.test:o/r.git", "not SSH"),
            ("ssh://u:secret@g.test/r.git", "begins with"),
            ("git::ssh://u:secret@g.test/r.git", "not SSH"),
            ("https://u:/secret@h.test/m.k", "%2F"),
            ("git::file:///secret", "only over HTTP(S)"),
            ("https://u:secret@h.test/m.zip", "cannot unpack zip"),
            ("https://u:secret@h.test:port/m.k", "not a URL"),
            ("https://h.test/", "names no file"),
            ("oci://u:secret@r.test/a", "no scheme or password"),
            ("github.com/secret", "HOST/OWNER/REPOSITORY"),
        ] {
            let said = read(reference);
            assert!(said.contains(words) && !said.contains("secret"), "{said}");
        }
    }

    #[test]
    fn only_on_gitlab_may_a_repository_be_further_along_the_path() {
        let others = |reference| {
            let (remote, path) = parse(reference).unwrap();
            let shown = |(remote, path)| format!("{remote} [{path}]");
            remote.in_subgroups(&path).into_iter().map(shown).collect::<Vec<_>>()
        };
        for reference in ["gitlab.com/g/s/r/a?ref=x", "gitlab.com/g/s/r//a?ref=x"] {
            assert_eq!(read(reference), "git::https://gitlab.com/g/s.git?ref=x [r/a]");
            let wanted = [
                "git::https://gitlab.com/g/s/r.git?ref=x [a]",
                "git::https://gitlab.com/g/s/r/a.git?ref=x []",
            ];
            assert_eq!(others(reference), wanted);
        }
        for reference in ["gitlab.com/g/r//a", "gitlab.com/g/r.git/a", "github.com/o/r/a"] {
            assert!(others(reference).is_empty(), "{reference}");
        }
    }

    #[test]
    fn keeps_the_rest_of_a_query_as_it_was_written() {
        let (remote, _) = parse("https://h.test/get?a=%2f+&archive=tgz&b").unwrap();
        let Remote::Http { url, file, .. } = remote else { panic!("not HTTP") };
        assert_eq!((url.as_str(), file), ("https://h.test/get?a=%2f+&b", None));
    }
}
