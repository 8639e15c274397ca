//! Which release of a function an image asks for.

/// A part of a version that is left open, so that the newest release fills it.
const NEWEST: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Release {
    /// The newest one up to this version.
    UpTo([u32; 3]),
    /// The tag `unstable`, which stopped moving in June 2025.
    Unstable,
}

impl Release {
    /// The function's name, and the release. A tag that is no version stands for the newest.
    pub fn of_image(image: &str) -> (&str, Self) {
        let last =
            image.split('@').next().and_then(|named| named.rsplit('/').next()).unwrap_or_default();
        let (name, tag) = last.split_once(':').unwrap_or((last, ""));
        let mut parts = tag.trim_start_matches('v').split(['.', '-']);
        let version =
            [(); 3].map(|()| parts.next().and_then(|part| part.parse().ok()).unwrap_or(NEWEST));
        (name, if tag == "unstable" { Self::Unstable } else { Self::UpTo(version) })
    }

    pub fn is_before(self, version: [u32; 3]) -> bool {
        matches!(self, Self::UpTo(bound) if bound < version)
    }
}

#[test]
fn a_tag_stands_for_the_newest_release_that_it_allows() {
    for (tag, newest) in [
        ("", [NEWEST; 3]),
        (":latest", [NEWEST; 3]),
        (":v0.4.1@sha256:00", [0, 4, 1]),
        (":0.1", [0, 1, NEWEST]),
    ] {
        let image = format!("host:5000/kpt-fn/f{tag}");
        assert_eq!(Release::of_image(&image), ("f", Release::UpTo(newest)), "{tag}");
    }
}
