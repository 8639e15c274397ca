//! Reads the objects of a pack that is in memory, within limits.
//!
//! Each object's ID is computed here, so a commit's files are the ones that its ID stands for.

use std::collections::HashMap;
use std::rc::Rc;

use bulkhead_shares::Reservation;
use bytes::Bytes;
use flate2::{Decompress, FlushDecompress, Status};
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY as SHA1, digest};

use super::{Id, damaged, delta};
use crate::registry::ErrorKind;
use crate::sources::tree::{MAX_ENTRIES, too_large, too_many_entries};
use crate::sources::{Error, Result};

/// All objects together. They stay compressed, so this bounds time and not memory.
const MAX_UNPACKED_BYTES: u64 = 2 << 30;
/// The bases that are held at once while deltas are worked out.
const MAX_HELD_BYTES: usize = 256 << 20;
const HEADER_BYTES: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ObjectKind {
    Commit,
    Tree,
    Blob,
    Tag,
}

pub struct Pack {
    data: Bytes,
    objects: Vec<Object>,
    by_id: HashMap<Id, (ObjectKind, usize)>,
}

struct Object {
    /// Where its compressed data begins, and the length of that data when inflated.
    at: usize,
    stored: usize,
    /// If the data is a delta, the object that it applies to.
    base: Option<usize>,
    size: u64,
    /// The bytes that are unpacked to read it, with those of its bases.
    cost: u64,
}

/// How a delta names its base.
#[derive(PartialEq, Eq, Hash)]
enum Base {
    Offset(usize),
    Id(Id),
}

/// The bytes unpacked so far.
#[derive(Default)]
pub struct Budget(u64);

impl Budget {
    pub fn spend(&mut self, bytes: u64) -> Result<()> {
        self.0 += bytes;
        if self.0 > MAX_UNPACKED_BYTES {
            return Err(too_large("the repository", MAX_UNPACKED_BYTES));
        }
        Ok(())
    }
}

impl Pack {
    /// A pack ends with the SHA-1 of the rest.
    pub fn check_sum(data: &[u8]) -> Result<()> {
        match data.split_last_chunk::<20>() {
            Some((rest, sum)) if digest(&SHA1, rest).as_ref() == sum => Ok(()),
            _ => Err(Error::unavailable("the git pack is cut short or damaged")),
        }
    }

    pub fn open(data: Bytes) -> Result<Self> {
        let Some(&[b'P', b'A', b'C', b'K', 0, 0, 0, 2 | 3, ref count @ ..]) =
            data.first_chunk::<HEADER_BYTES>()
        else {
            return Err(damaged());
        };
        let count = u32::from_be_bytes(*count) as usize;
        if count > MAX_ENTRIES {
            return Err(too_many_entries());
        }
        let mut pack = Self { data, objects: Vec::new(), by_id: HashMap::new() };
        let mut budget = Budget::default();
        let mut starts = Vec::new();
        let mut whole = Vec::new();
        let mut deltas: HashMap<Base, Vec<usize>> = HashMap::new();
        let mut start = HEADER_BYTES;
        for index in 0..count {
            let mut rest = &pack.data[start..];
            let (kind, stored) = header(&mut rest, start)?;
            let at = pack.data.len() - rest.len();
            budget.spend(stored as u64)?;
            let (content, taken) = inflate(rest, stored)?;
            let size = stored as u64;
            pack.objects.push(Object { at, stored, base: None, size, cost: size });
            match kind {
                Ok(kind) => whole.push((index, kind, pack.name(index, kind, &content))),
                Err(base) => deltas.entry(base).or_default().push(index),
            }
            starts.push(start);
            start = at + taken;
        }

        // Depth first from each whole object, so that every delta is applied once.
        let mut deltas_on = |index: usize, id| {
            let bases = [Base::Offset(starts[index]), Base::Id(id)];
            bases.iter().filter_map(|base| deltas.remove(base)).flatten().collect::<Vec<_>>()
        };
        let mut reservation = Reservation::default();
        for (index, kind, id) in whole {
            let waiting = deltas_on(index, id);
            if waiting.is_empty() {
                continue;
            }
            let mut bases = vec![(index, Rc::new(pack.read(index)?), waiting)];
            let mut held = bases[0].1.len();
            while let Some((base, content, waiting)) = bases.last_mut() {
                let base = *base;
                let content = content.clone();
                let next = waiting.pop();
                if waiting.is_empty() {
                    held -= content.len();
                    bases.pop();
                }
                let Some(index) = next else { continue };
                let result = delta::apply(&content, &pack.stored(index)?)?;
                budget.spend(result.len() as u64)?;
                let below = pack.objects[base].cost;
                let object = &mut pack.objects[index];
                (object.base, object.size) = (Some(base), result.len() as u64);
                object.cost += object.size + below;
                held += result.len();
                if held > MAX_HELD_BYTES {
                    return Err(too_large("a chain of deltas", MAX_HELD_BYTES as u64));
                }
                reservation.cover(held as u64)?;
                let waiting = deltas_on(index, pack.name(index, kind, &result));
                bases.push((index, Rc::new(result), waiting));
            }
        }
        if deltas.is_empty() { Ok(pack) } else { Err(damaged()) }
    }

    fn name(&mut self, index: usize, kind: ObjectKind, content: &[u8]) -> Id {
        let mut hash = Context::new(&SHA1);
        hash.update(format!("{kind:?} {}\0", content.len()).to_ascii_lowercase().as_bytes());
        hash.update(content);
        let id = hash.finish().as_ref().try_into().expect("SHA-1 is 20 bytes");
        self.by_id.insert(id, (kind, index));
        id
    }

    /// About the bytes that it keeps in memory.
    pub fn weight(&self) -> usize {
        self.data.len() + self.objects.len() * 2 * size_of::<Object>()
    }

    pub fn commits(&self) -> impl Iterator<Item = Id> {
        self.by_id.iter().filter(|(_, (kind, _))| *kind == ObjectKind::Commit).map(|(id, _)| *id)
    }

    pub fn find(&self, id: &Id, wanted: ObjectKind) -> Result<usize> {
        match self.by_id.get(id) {
            Some(&(kind, index)) if kind == wanted => Ok(index),
            _ => {
                let what = format!("{wanted:?} {}", hex::encode(id)).to_ascii_lowercase();
                Err(Error::new(ErrorKind::NotFound, format!("the server sends no {what}")))
            }
        }
    }

    pub fn size(&self, index: usize) -> u64 {
        self.objects[index].size
    }

    pub fn cost(&self, index: usize) -> u64 {
        self.objects[index].cost
    }

    pub fn read(&self, index: usize) -> Result<Vec<u8>> {
        let chain = std::iter::successors(Some(index), |index| self.objects[*index].base);
        let mut chain: Vec<_> = chain.collect();
        let whole = self.stored(chain.pop().unwrap_or(index))?;
        chain.iter().rev().try_fold(whole, |base, index| delta::apply(&base, &self.stored(*index)?))
    }

    fn stored(&self, index: usize) -> Result<Vec<u8>> {
        let Object { at, stored, .. } = self.objects[index];
        Ok(inflate(&self.data[at..], stored)?.0)
    }
}

/// An entry's kind, or else its base, and the length of its data.
fn header(data: &mut &[u8], start: usize) -> Result<(Result<ObjectKind, Base>, usize)> {
    let first = delta::byte(data)?;
    let high = if first & 0x80 == 0 { 0 } else { delta::size(data)? };
    let stored = delta::within_limit((high << 4) | u64::from(first & 0xf))?;
    let kind = match (first >> 4) & 7 {
        1 => Ok(ObjectKind::Commit),
        2 => Ok(ObjectKind::Tree),
        3 => Ok(ObjectKind::Blob),
        4 => Ok(ObjectKind::Tag),
        6 => Err(Base::Offset(start - distance(data, start)?)),
        7 => {
            let id = data.split_off(..size_of::<Id>()).and_then(<[u8]>::first_chunk);
            Err(Base::Id(*id.ok_or_else(damaged)?))
        }
        _ => return Err(damaged()),
    };
    Ok((kind, stored))
}

/// How far back a base is: seven bits a byte, most significant first, each further byte adding one.
fn distance(data: &mut &[u8], most: usize) -> Result<usize> {
    let mut distance = 0;
    loop {
        let byte = delta::byte(data)?;
        distance = (distance << 7) | usize::from(byte & 0x7f);
        match byte & 0x80 {
            _ if distance > most => return Err(damaged()),
            0 => return Ok(distance),
            _ => distance += 1,
        }
    }
}

/// Exactly `length` bytes, and how many compressed ones they took.
fn inflate(data: &[u8], length: usize) -> Result<(Vec<u8>, usize)> {
    let mut stream = Decompress::new(true);
    let mut content = Vec::with_capacity(length + 1);
    match stream.decompress_vec(data, &mut content, FlushDecompress::Finish) {
        Ok(Status::StreamEnd) if content.len() == length => {
            Ok((content, stream.total_in() as usize))
        }
        _ => Err(damaged()),
    }
}
