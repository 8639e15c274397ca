//! Semantic versions, in the loose spelling that sprig takes: `v1.2` is 1.2.0.

mod constraint;

use std::cmp::Ordering;
use std::fmt;

use crate::{Call, Class, Error, Form, Function, Result, Value, fail, function};

pub const FUNCTIONS: &[Function] = &[
    function("semver", "s", |c| parse(&c.str(0)).map(|_| POINTER.record(&c.args[..1]))),
    function("semverCompare", "ss", |c| match constraint::admits(&c.str(0), &parse(&c.str(1))?) {
        Some(admitted) => Ok(admitted.into()),
        None => fail!("expected a constraint such as \">=1.2, <2\""),
    }),
];

/// Each holds the text that it was read from.
static POINTER: Class = class("*semver.Version");
static VALUE: Class = class("semver.Version");

const fn class(name: &'static str) -> Class {
    Class {
        name,
        form: Form::Opaque,
        string: Some(normalized),
        marshal: Some(normalized),
        methods: METHODS,
    }
}

const METHODS: &[Function] = &[
    function("Major", "", |c| Ok(Value::Uint64(version(c, 0)?.numbers[0]))),
    function("Minor", "", |c| Ok(Value::Uint64(version(c, 0)?.numbers[1]))),
    function("Patch", "", |c| Ok(Value::Uint64(version(c, 0)?.numbers[2]))),
    function("Prerelease", "", |c| c.text(version(c, 0)?.prerelease)),
    function("Metadata", "", |c| c.text(version(c, 0)?.metadata)),
    function("Original", "", |c| c.text(original(c, 0)?)),
    function("String", "", |c| c.text(c.args[0].sprint())),
    function("Compare", "a", |c| Ok(Value::Int(compare(c)? as i64))),
    function("Equal", "a", |c| Ok(compare(c)?.is_eq().into())),
    function("LessThan", "a", |c| Ok(compare(c)?.is_lt().into())),
    function("LessThanEqual", "a", |c| Ok(compare(c)?.is_le().into())),
    function("GreaterThan", "a", |c| Ok(compare(c)?.is_gt().into())),
    function("GreaterThanEqual", "a", |c| Ok(compare(c)?.is_ge().into())),
    function("IncMajor", "", |c| increment(c, 0)),
    function("IncMinor", "", |c| increment(c, 1)),
    function("IncPatch", "", |c| increment(c, 2)),
    function("SetPrerelease", "s", |c| {
        derive(c, Version { prerelease: &c.str(1), ..version(c, 0)? })
    }),
    function("SetMetadata", "s", |c| derive(c, Version { metadata: &c.str(1), ..version(c, 0)? })),
];

#[derive(Clone, Copy, Default)]
struct Version<'a> {
    numbers: [u64; 3],
    prerelease: &'a str,
    metadata: &'a str,
}

impl<'a> Version<'a> {
    /// Reads all but the numbers, and returns their text.
    fn labels(text: &'a str) -> Option<(Self, &'a str)> {
        let label = |text: &'a str, mark| {
            let Some((rest, label)) = text.split_once(mark) else { return Some((text, "")) };
            let is_name = |name: &str| {
                !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            };
            label.split('.').all(is_name).then_some((rest, label))
        };
        let (rest, metadata) = label(text.strip_prefix('v').unwrap_or(text), '+')?;
        let (numbers, prerelease) = label(rest, '-')?;
        let is_padded = |name: &str| {
            name.len() > 1
                && name.starts_with('0')
                && name.bytes().all(|byte| byte.is_ascii_digit())
        };
        let valid = numbers.split('.').count() <= 3 && !prerelease.split('.').any(is_padded);
        valid.then_some((Self { numbers: [0; 3], prerelease, metadata }, numbers))
    }

    fn compare(&self, other: &Self) -> Ordering {
        // A number sorts before a name, and a release after its prereleases.
        let names =
            |text: &'a str| text.split('.').map(|name| name.parse::<u64>().map_err(|_| name));
        let released = self.prerelease.is_empty().cmp(&other.prerelease.is_empty());
        self.numbers
            .cmp(&other.numbers)
            .then(released)
            .then_with(|| names(self.prerelease).cmp(names(other.prerelease)))
    }
}

impl fmt::Display for Version<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        let labels = [('-', self.prerelease), ('+', self.metadata)];
        labels
            .iter()
            .filter(|(_, label)| !label.is_empty())
            .try_for_each(|(mark, label)| write!(f, "{mark}{label}"))
    }
}

fn parse(text: &str) -> Result<Version<'_>> {
    let read = || {
        let (mut version, numbers) = Version::labels(text)?;
        for (slot, number) in version.numbers.iter_mut().zip(numbers.split('.')) {
            *slot = number.parse().ok()?;
        }
        Some(version)
    };
    read().ok_or_else(|| Error::new("expected a semantic version such as 1.2.3"))
}

fn normalized(parts: &[Value]) -> String {
    parse(parts[0].as_str().unwrap_or_default()).unwrap_or_default().to_string()
}

fn original<'a>(call: &Call<'a>, index: usize) -> Result<&'a str> {
    let value = &call.args[index];
    match POINTER.values(value).or(VALUE.values(value)) {
        Some(parts) => Ok(parts[0].as_str().unwrap_or_default()),
        None => fail!("expected a version, got {}; make one with semver", value.type_name()),
    }
}

fn version<'a>(call: &Call<'a>, index: usize) -> Result<Version<'a>> {
    parse(original(call, index)?)
}

fn compare(call: &Call<'_>) -> Result<Ordering> {
    Ok(version(call, 0)?.compare(&version(call, 1)?))
}

fn derive(call: &Call<'_>, version: Version<'_>) -> Result<Value> {
    let text = format!("{}{version}", if original(call, 0)?.starts_with('v') { "v" } else { "" });
    parse(&text)?;
    Ok(VALUE.record([Value::text(text)]))
}

fn increment(call: &Call<'_>, place: usize) -> Result<Value> {
    let Version { mut numbers, prerelease, .. } = version(call, 0)?;
    // A prerelease's next patch is its own release.
    numbers[place] = numbers[place].wrapping_add(u64::from(place < 2 || prerelease.is_empty()));
    numbers[place + 1..].fill(0);
    derive(call, Version { numbers, ..Version::default() })
}
