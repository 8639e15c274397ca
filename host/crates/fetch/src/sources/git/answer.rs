//! Reads what a git server answers, as `gitprotocol-common` and `gitprotocol-v2` describe it.
//!
//! An answer may hold millions of lines, so they are read where they are, and never collected.

use std::collections::BTreeSet;

use super::{Id, parse_id};
use crate::sources::buffer::Buffer;
use crate::sources::{Error, Result};

const LENGTH_BYTES: usize = 4;
const FLUSH: &[u8] = b"0000";
/// How much of what a server says goes into a message.
const MAX_QUOTED_BYTES: usize = 200;
/// Branches and tags whose history is asked for at once. A request takes 50 bytes for each.
const MAX_TIPS: usize = 50_000;

/// The prefixes of the refs that lead to a repository's history.
pub const HISTORY: [&str; 2] = ["refs/heads/", "refs/tags/"];

/// The capabilities that make a difference here.
const CAPABILITIES: [&str; 8] = [
    "allow-reachable-sha1-in-want",
    "filter",
    "multi_ack_detailed",
    "no-progress",
    "object-format=sha256",
    "ofs-delta",
    "shallow",
    "side-band-64k",
];

/// How a server introduces itself.
#[derive(Default)]
pub struct Greeting {
    /// If not, the greeting lists all refs too.
    pub is_version_2: bool,
    pub capabilities: BTreeSet<&'static str>,
}

pub fn greeting(answer: &[u8]) -> Result<Greeting> {
    let mut greeting = Greeting::default();
    for_each_line(answer, |line| {
        let words = match line.split_once('\0') {
            Some((_first_ref, words)) => words,
            None if greeting.is_version_2 => line.trim_start_matches("fetch="),
            None => {
                greeting.is_version_2 = line == "version 2";
                ""
            }
        };
        let known = |word| CAPABILITIES.into_iter().find(|known| *known == word);
        greeting.capabilities.extend(words.split(' ').filter_map(known));
        Ok(())
    })?;
    Ok(greeting)
}

/// The commit of the first of these refs that a list has.
pub fn find_ref(list: &[u8], names: &[String]) -> Result<Option<Id>> {
    let mut commits = vec![None; names.len()];
    for_each_ref(list, |name, commit| {
        if let Some(rank) = names.iter().position(|wanted| wanted == name) {
            commits[rank] = Some(commit);
        }
        Ok(())
    })?;
    Ok(commits.into_iter().flatten().next())
}

/// Whether a ref of the list leads straight to this commit.
pub fn is_tip(list: &[u8], wanted: Id) -> Result<bool> {
    let mut is_tip = false;
    for_each_ref(list, |_, commit| {
        is_tip |= commit == wanted;
        Ok(())
    })?;
    Ok(is_tip)
}

/// What the branches and tags of a list lead to.
pub fn tips(list: &[u8]) -> Result<BTreeSet<Id>> {
    let mut tips = BTreeSet::new();
    for_each_ref(list, |name, commit| {
        if HISTORY.iter().any(|prefix| name.starts_with(prefix)) {
            tips.insert(commit);
        }
        if tips.len() > MAX_TIPS {
            let cause = format!("it has more than {MAX_TIPS} branches and tags to search");
            return Err(Error::invalid(cause));
        }
        Ok(())
    })?;
    Ok(tips)
}

/// Leaves only the pack of the answer that begins at `start`. It is moved, since a copy would
/// take as much memory again.
pub fn keep_pack(buffer: &mut Buffer, start: usize) -> Result<()> {
    let mut read = start;
    let mut written = start;
    while read < buffer.len() {
        let mut rest = &buffer[read..];
        let length = if rest.starts_with(b"PACK") {
            // Without side bands, the pack follows the last line as it is.
            std::mem::take(&mut rest).len()
        } else {
            next_packet(&mut rest)?.strip_prefix(&[1]).map_or(0, <[u8]>::len)
        };
        read = buffer.len() - rest.len();
        buffer.copy_within(read - length..read, written);
        written += length;
    }
    buffer.truncate(written);
    Ok(())
}

/// An annotated tag stands for its commit: version 2 names that on its line, the original after it.
fn for_each_ref(list: &[u8], mut visit: impl FnMut(&str, Id) -> Result<()>) -> Result<()> {
    for_each_line(list, |line| {
        let mut words = line.split('\0').next().unwrap_or_default().split(' ');
        let (Some(id), Some(name)) = (words.next(), words.next()) else { return Ok(()) };
        let id = words.find_map(|word| word.strip_prefix("peeled:")).unwrap_or(id);
        parse_id(id).map_or(Ok(()), |id| visit(name.trim_end_matches("^{}"), id))
    })
}

/// A list that is cut short is an error, or a ref that it lacks would seem deleted.
fn for_each_line(mut answer: &[u8], mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut is_whole = false;
    let mut is_in_preamble = false;
    while !answer.is_empty() {
        is_whole = answer.starts_with(FLUSH) && !is_in_preamble;
        let line = str::from_utf8(next_packet(&mut answer)?).unwrap_or_default();
        is_in_preamble = line.starts_with("# service=");
        if !line.is_empty() {
            visit(line.trim_end_matches('\n'))?;
        }
    }
    if is_whole { Ok(()) } else { Err(cut_short()) }
}

/// A packet begins with its length, in four hexadecimal digits. A shorter length is only a mark.
fn next_packet<'a>(data: &mut &'a [u8]) -> Result<&'a [u8]> {
    let digits = str::from_utf8(data.split_off(..LENGTH_BYTES).ok_or_else(cut_short)?).ok();
    let length = digits.and_then(|digits| usize::from_str_radix(digits, 16).ok());
    let length = length.ok_or_else(not_git)?.saturating_sub(LENGTH_BYTES);
    match data.split_off(..length).ok_or_else(cut_short)? {
        [b'E', b'R', b'R', b' ', said @ ..] | [3, said @ ..] => {
            let said = String::from_utf8_lossy(&said[..said.len().min(MAX_QUOTED_BYTES)]);
            Err(Error::unexpected(format!("the git server answers {:?}", said.trim())))
        }
        packet => Ok(packet),
    }
}

fn cut_short() -> Error {
    Error::unavailable("the git server's answer is cut short")
}

pub fn not_git() -> Error {
    Error::unexpected("the server does not answer as git does; check the repository's URL")
}
