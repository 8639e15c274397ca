//! Regular expressions, with Go's rules for matches and replacements.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::{Call, Function, List, ListKind, Result, Value, fail, function};
use bulkhead_go::regexp::{self, Regex};

/// Patterns are mostly literals in loops. The bound is for those that are not.
const MAX_CACHED: usize = 256;

thread_local! {
    static COMPILED: RefCell<BTreeMap<Vec<u8>, Rc<Regex>>> = const { RefCell::new(BTreeMap::new()) };
}

pub const FUNCTIONS: &[Function] = &[
    function("regexMatch", "ss", |c| {
        Ok(compiled(c.bytes(0)).is_ok_and(|regex| regex.is_match(&c.str(1))).into())
    }),
    function("mustRegexMatch", "ss", |c| Ok(compiled(c.bytes(0))?.is_match(&c.str(1)).into())),
    function("regexFind mustRegexFind", "ss", |c| {
        c.text(compiled(c.bytes(0))?.find(&c.str(1)).map_or("", |found| found.as_str()))
    }),
    function("regexFindAll mustRegexFindAll", "ssi", |c| {
        let regex = compiled(c.bytes(0))?;
        let text = c.str(1);
        let found = regex.find_iter(&text).take(limit(c)).map(|found| found.as_str());
        strings_or_nil(c, found.collect())
    }),
    function("regexReplaceAll mustRegexReplaceAll", "sss", replace),
    function("regexReplaceAllLiteral mustRegexReplaceAllLiteral", "sss", replace_literally),
    function("regexSplit mustRegexSplit", "ssi", split),
    function("regexQuoteMeta", "s", |c| {
        let escaped = |byte: &u8| {
            br"\.+*?()|[]{}^$".contains(byte).then_some(b'\\').into_iter().chain([*byte])
        };
        c.text(c.bytes(0).iter().flat_map(escaped).collect::<Vec<_>>())
    }),
];

pub fn compiled(pattern: &[u8]) -> Result<Rc<Regex>> {
    COMPILED.with_borrow_mut(|cache| {
        if let Some(regex) = cache.get(pattern) {
            return Ok(regex.clone());
        }
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        let Ok(text) = str::from_utf8(pattern) else { fail!("the pattern is not UTF-8") };
        let regex = Rc::new(regexp::compile(&regexp::translate(text)?)?);
        cache.insert(pattern.to_vec(), regex.clone());
        Ok(regex)
    })
}

fn limit(call: &Call<'_>) -> usize {
    call.int(2).try_into().unwrap_or(usize::MAX)
}

fn strings_or_nil(call: &Call<'_>, parts: Vec<&str>) -> Result<Value> {
    if parts.is_empty() { Ok(List::nil(ListKind::Strings)) } else { call.strings(parts) }
}

fn replace_literally(call: &Call<'_>) -> Result<Value> {
    let text = call.str(1);
    let parts: Vec<_> = compiled(call.bytes(0))?.split(&text).map(str::as_bytes).collect();
    call.text(parts.join(call.bytes(2)))
}

fn replace(call: &Call<'_>) -> Result<Value> {
    if !call.bytes(2).contains(&b'$') {
        return replace_literally(call);
    }
    let pattern = call.str(0);
    let text = &*call.str(1);
    let template = call.str(2);
    let names = regexp::group_names(&pattern)?;
    let mut out = String::new();
    let mut end = 0;
    for groups in compiled(call.bytes(0))?.captures_iter(text) {
        let whole = groups.get(0).map_or(0..0, |whole| whole.range());
        out += &text[end..whole.start];
        end = whole.end;
        expand(&template, &mut out, |name| match name.parse() {
            Ok(index) if name == "0" || !name.starts_with('0') => {
                groups.get(index).map(|group| group.as_str())
            }
            _ => names
                .iter()
                .filter(|(own, _)| *own == name)
                .find_map(|(_, index)| groups.get(*index))
                .map(|group| group.as_str()),
        });
    }
    call.text(out + &text[end..])
}

/// Replaces `$name` and `${name}`. A `$` that begins neither stays.
fn expand<'t>(mut template: &str, out: &mut String, group: impl Fn(&str) -> Option<&'t str>) {
    while let Some((text, after)) = template.split_once('$') {
        *out += text;
        let inside = after.strip_prefix('{').unwrap_or(after);
        let rest = inside.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let name = &inside[..inside.len() - rest.len()];
        let rest = if after.starts_with('{') { rest.strip_prefix('}') } else { Some(rest) };
        let (piece, rest) = match rest.filter(|_| !name.is_empty()) {
            Some(rest) => (group(name).unwrap_or(""), rest),
            None => ("$", after.strip_prefix('$').unwrap_or(after)),
        };
        *out += piece;
        template = rest;
    }
    *out += template;
}

fn split(call: &Call<'_>) -> Result<Value> {
    let regex = compiled(call.bytes(0))?;
    let text = &*call.str(1);
    let limit = limit(call);
    if limit == 0 {
        return strings_or_nil(call, Vec::new());
    }
    let mut parts = Vec::new();
    let mut start = 0;
    let mut last_match = 0;
    for found in regex.find_iter(text).take(limit) {
        if parts.len() + 1 == limit {
            break;
        }
        // An empty match at either end splits nothing off.
        parts.extend((found.end() > 0).then(|| &text[start..found.start()]));
        (last_match, start) = (found.start(), found.end());
    }
    if last_match != text.len() || text.is_empty() && !call.bytes(0).is_empty() {
        parts.push(&text[start..]);
    }
    call.strings(parts)
}
