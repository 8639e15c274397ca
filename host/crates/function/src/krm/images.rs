//! Which guest an image's name stands for.

use bulkhead_kpt::CONDITION_IMAGE;
use semver::{Version, VersionReq};

/// Where a function's code is.
#[derive(Clone, Copy)]
pub enum Code {
    /// The catalog's functions, which are all in one component.
    Catalog,
    /// The guest that Compositions use too.
    Kcl,
    Oci,
    File,
}

impl Code {
    /// Its row in the table of built-in guests.
    pub fn builtin_name(self) -> Option<&'static str> {
        match self {
            Self::Catalog => Some("krm-catalog"),
            Self::Kcl => Some("kcl"),
            Self::Oci | Self::File => None,
        }
    }
}

/// A function that is built in.
struct Function {
    /// The last part of its images' names.
    names: &'static [&'static str],
    /// The kinds of config that choose it when no image is named.
    kinds: &'static [&'static str],
    code: Code,
    /// The last patch of v0.1, v0.2 and so on, as far as Bulkhead follows the original.
    patches: &'static [u64],
}

const fn catalog(
    names: &'static [&'static str],
    kinds: &'static [&'static str],
    patches: &'static [u64],
) -> Function {
    Function { names, kinds, code: Code::Catalog, patches }
}

static FUNCTIONS: &[Function] = &[
    catalog(&["apply-replacements"], &["ApplyReplacements"], &[2]),
    catalog(&["apply-setters"], &["ApplySetters"], &[1, 1]),
    Function {
        names: &["kcl", "krm-kcl", "kpt-kcl", "kustomize-kcl"],
        kinds: &["KCLRun"],
        code: Code::Kcl,
        patches: &[],
    },
    catalog(&["remove-local-config-resources"], &["RemoveLocalConfigResources"], &[0]),
    catalog(&["search-replace"], &["SearchReplace"], &[1, 0]),
    catalog(
        &["set-annotations", "set-annotation"],
        &["SetAnnotations", "SetAnnotationConfig"],
        &[4],
    ),
    catalog(&["set-labels", "set-label"], &["SetLabels", "SetLabelConfig"], &[5, 5]),
    catalog(&["set-namespace"], &["SetNamespace", "SetNamespaceConfig"], &[4, 0, 4, 3, 1]),
];

/// What stands before a function's name, on any host: the originals' homes, and mirrors of them.
const PUBLISHERS: [&str; 5] =
    ["kpt-fn", "kpt-functions", "krm-functions-catalog", "kcllang", "kcl-lang"];

/// The guest for an image.
pub struct Choice {
    pub code: Code,
    /// As the guest sees it.
    pub image: String,
    /// The release that a constraint came to.
    pub tag: Option<String>,
}

/// The names of the built-in functions.
pub fn built_in() -> Vec<String> {
    FUNCTIONS.iter().map(|function| function.names[0].to_owned()).collect()
}

/// With no image, the config's kind chooses. With no config either, programs may be among the items.
pub fn choose(image: &str, config_kind: Option<&str>) -> Option<Choice> {
    let as_it_is = |code, image: &str| Some(Choice { code, image: image.to_owned(), tag: None });
    if image.is_empty() {
        let kind = config_kind.unwrap_or("KCLRun");
        let function = FUNCTIONS.iter().find(|function| function.kinds.contains(&kind))?;
        return as_it_is(function.code, function.names[0]);
    }
    if image == CONDITION_IMAGE {
        return as_it_is(Code::Catalog, image);
    }
    if image.starts_with("oci://") {
        return as_it_is(Code::Oci, image);
    }
    if image.ends_with(".wasm") {
        return as_it_is(Code::File, image);
    }

    let mut parts = image.split('@').next()?.rsplit('/');
    let last = parts.next()?;
    let (name, tag) = last.split_once(':').unwrap_or((last, ""));
    if parts.find(|part| *part != "wasm").is_some_and(|owner| !PUBLISHERS.contains(&owner)) {
        return None;
    }
    let function = FUNCTIONS.iter().find(|function| function.names.contains(&name))?;
    if !tag.contains(['~', '^', '<', '>', '=', '*', '|', ' ']) && !tag.ends_with(".x") {
        return as_it_is(function.code, image);
    }
    let tag = function.newest(tag).map(|version| format!("v{version}"));
    let image = format!("{name}:{}", tag.as_deref().unwrap_or("latest"));
    Some(Choice { code: function.code, image, tag })
}

impl Function {
    /// The newest release that a constraint allows.
    fn newest(&self, constraint: &str) -> Option<Version> {
        let ranges: Vec<_> = constraint.split("||").filter_map(range).collect();
        let minors = (1..).zip(self.patches);
        let all = minors
            .flat_map(|(minor, last)| (0..=*last).map(move |patch| Version::new(0, minor, patch)));
        all.filter(|version| ranges.iter().any(|range| range.matches(version))).max()
    }
}

/// kpt writes a range as npm does, and `semver` reads Cargo's way.
fn range(text: &str) -> Option<VersionReq> {
    let text = match text.split_once(" - ") {
        Some((from, to)) => format!(">={from} <={to}"),
        None => text.to_owned(),
    };
    let mut terms = Vec::new();
    // An operator may stand apart from its version, as in `>= 0.1`.
    let mut operator = "=";
    for word in text.replace('v', "").split([' ', ',']).filter(|word| !word.is_empty()) {
        let at = word.find(|c| !"~^<>=".contains(c)).unwrap_or(word.len());
        let known = ["<=", ">=", "<", ">", "~", "^"]
            .into_iter()
            .find(|known| word[..at].starts_with(known));
        operator = known.unwrap_or(operator);
        if at < word.len() {
            terms.push(format!("{operator}{}", &word[at..]));
            operator = "=";
        }
    }
    terms.join(",").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_originals_homes_and_their_mirrors_name_a_built_in_function() {
        for image in [
            "set-labels",
            "gcr.io/kpt-fn/set-labels:v0.1@sha256:00",
            "ghcr.io/kptdev/krm-functions-catalog/wasm/set-labels:v0.2.4",
            "mirror.example:5000/gcr/kpt-fn/set-labels",
            "docker.io/kcllang/kpt-kcl:v0.2.0",
        ] {
            assert!(choose(image, None).is_some(), "{image}");
        }
        for image in ["example.org/team/set-labels", "gcr.io/kpt-fn/starlark"] {
            assert!(choose(image, None).is_none(), "{image}");
        }
    }

    #[test]
    fn a_constraint_comes_to_the_newest_release_that_it_allows() {
        for (constraint, release) in [
            ("~0.3", "v0.3.4"),
            ("0.4.0 - v0.4.1", "v0.4.1"),
            (">= 0.1 < 0.3", "v0.2.0"),
            ("0.1.x || 0.3.2", "v0.3.2"),
            (">=7", "latest"),
        ] {
            let image = choose(&format!("set-namespace:{constraint}"), None).unwrap().image;
            assert_eq!(image, format!("set-namespace:{release}"), "{constraint}");
        }
    }
}
