//! Reads the objects of a pack that is in memory, within limits.
//!
//! Each object's ID is computed here, so a commit's files are the ones that its ID stands for.

use std::collections::HashMap;

use bulkhead_shares::Reservation;
use bytes::Bytes;
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY as SHA1, digest};

use super::inflater::Inflater;
use super::{Id, damaged, delta};
use crate::registry::ErrorKind;
use crate::sources::tree::{MAX_ENTRIES, too_large, too_many_entries};
use crate::sources::{Error, Result};

/// All objects together. They stay compressed, so this bounds time and not memory.
const MAX_UNPACKED_BYTES: u64 = 2 << 30;
/// The bases that are held at once while deltas are worked out.
const MAX_HELD_BYTES: usize = 256 << 20;
const HEADER_BYTES: usize = 12;
/// The longest chain of deltas that git makes.
const MAX_DEPTH: u32 = 4095;
/// What it costs to begin inflating, in bytes, so that chains of tiny deltas are not free.
const COST_PER_OBJECT: u64 = 512;
/// The memory for an object in all tables of [`Pack::open`], at the moment when they grow.
const TABLE_BYTES_PER_OBJECT: u64 = 448;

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
    /// How many deltas lead to it.
    depth: u32,
    size: u64,
    /// The bytes that are unpacked to read it, with those of its bases.
    cost: u64,
    /// The most memory that reading it takes at once.
    peak: u64,
}

/// How a delta names its base.
#[derive(PartialEq, Eq, Hash)]
enum Base {
    Offset(usize),
    Id(Id),
}

/// What a pass over a pack's entries leaves to do.
#[derive(Default)]
struct Pending {
    /// The objects that are no deltas.
    whole: Vec<(usize, ObjectKind, Id)>,
    deltas: HashMap<Base, Vec<usize>>,
    /// Where each entry begins.
    starts: Vec<usize>,
}

impl Pending {
    fn take_deltas_on(&mut self, index: usize, id: Id) -> Vec<usize> {
        let bases = [Base::Offset(self.starts[index]), Base::Id(id)];
        bases.iter().filter_map(|base| self.deltas.remove(base)).flatten().collect()
    }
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

    /// `tables` comes to stand for the memory that it takes besides `data`.
    pub fn open(data: Bytes, tables: &mut Reservation) -> Result<Self> {
        let mut pack = Self { data, objects: Vec::new(), by_id: HashMap::new() };
        let mut budget = Budget::default();
        let mut pending = pack.scan(&mut budget, tables)?;
        for (index, kind, id) in std::mem::take(&mut pending.whole) {
            pack.resolve_deltas((index, kind, id), &mut pending, &mut budget)?;
        }
        pack.objects.shrink_to_fit();
        if pending.deltas.is_empty() { Ok(pack) } else { Err(damaged()) }
    }

    /// Finds each entry, and names those that are no deltas. It holds no object in memory.
    fn scan(&mut self, budget: &mut Budget, tables: &mut Reservation) -> Result<Pending> {
        let Some(&[b'P', b'A', b'C', b'K', 0, 0, 0, 2 | 3, ref count @ ..]) =
            self.data.first_chunk::<HEADER_BYTES>()
        else {
            return Err(damaged());
        };
        let count = u32::from_be_bytes(*count) as usize;
        if count > MAX_ENTRIES {
            return Err(too_many_entries());
        }
        let mut pending = Pending::default();
        let mut inflater = Inflater::new();
        let mut start = HEADER_BYTES;
        for index in 0..count {
            tables.cover((index as u64 + 1) * TABLE_BYTES_PER_OBJECT)?;
            let mut rest = &self.data[start..];
            let (kind, stored) = header(&mut rest, start)?;
            let at = self.data.len() - rest.len();
            let size = stored as u64;
            budget.spend(size)?;
            let taken = match kind {
                Ok(kind) => {
                    let mut hash = hash_of(kind, stored);
                    let taken = inflater.inflate(rest, stored, |chunk| hash.update(chunk))?;
                    pending.whole.push((index, kind, self.name(index, kind, hash)));
                    taken
                }
                Err(base) => {
                    pending.deltas.entry(base).or_default().push(index);
                    inflater.inflate(rest, stored, |_| ())?
                }
            };
            let cost = size + COST_PER_OBJECT;
            self.objects.push(Object { at, stored, base: None, depth: 0, size, cost, peak: size });
            pending.starts.push(start);
            start = at + taken;
        }
        Ok(pending)
    }

    /// Names all that is built on a whole object. Depth first, so that each delta is applied once.
    fn resolve_deltas(
        &mut self,
        (index, kind, id): (usize, ObjectKind, Id),
        pending: &mut Pending,
        budget: &mut Budget,
    ) -> Result<()> {
        let waiting = pending.take_deltas_on(index, id);
        if waiting.is_empty() {
            return Ok(());
        }
        let mut inflater = Inflater::new();
        let (content, mut reservation) = self.read_reserved(index)?;
        let mut held = content.len();
        let mut bases = vec![(index, content, waiting)];
        while let Some((base, content, waiting)) = bases.last_mut() {
            let Some(index) = waiting.pop() else { break };
            reservation.cover((held + self.objects[index].stored) as u64)?;
            let delta = self.stored(index, &mut inflater)?;
            let length = delta::result_length(&delta)?;
            if held + length > MAX_HELD_BYTES {
                return Err(too_large("a chain of deltas", MAX_HELD_BYTES as u64));
            }
            budget.spend(length as u64)?;
            reservation.cover((held + delta.len() + length) as u64)?;
            let result = delta::apply(content, &delta)?;
            self.link(index, *base, length as u64)?;
            if waiting.is_empty() {
                held -= content.len();
                bases.pop();
            }

            let mut hash = hash_of(kind, length);
            hash.update(&result);
            let waiting = pending.take_deltas_on(index, self.name(index, kind, hash));
            if !waiting.is_empty() {
                held += length;
                bases.push((index, result, waiting));
            }
        }
        Ok(())
    }

    /// Records that a delta makes `size` bytes of its base.
    fn link(&mut self, index: usize, base: usize, size: u64) -> Result<()> {
        let Object { depth, size: base_size, cost, peak, .. } = self.objects[base];
        if depth == MAX_DEPTH {
            return Err(Error::invalid(format!("a chain has more than {MAX_DEPTH} deltas")));
        }
        let object = &mut self.objects[index];
        object.base = Some(base);
        object.depth = depth + 1;
        object.size = size;
        object.cost += size + cost;
        object.peak = peak.max(base_size + object.stored as u64 + size);
        Ok(())
    }

    fn name(&mut self, index: usize, kind: ObjectKind, hash: Context) -> Id {
        let id = hash.finish().as_ref().try_into().expect("SHA-1 is 20 bytes");
        self.by_id.insert(id, (kind, index));
        id
    }

    /// About the bytes that it keeps in memory.
    pub fn weight(&self) -> usize {
        let by_id = self.by_id.capacity() * size_of::<(Id, ObjectKind, usize)>();
        self.data.len() + self.objects.len() * size_of::<Object>() + by_id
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

    pub fn peak(&self, index: usize) -> u64 {
        self.objects[index].peak
    }

    /// An object, and what stands for it in the budget. A small one may have a large base.
    pub fn read_reserved(&self, index: usize) -> Result<(Vec<u8>, Reservation)> {
        let mut reservation = Reservation::default();
        reservation.cover(self.peak(index))?;
        Ok((self.read(index)?, reservation))
    }

    pub fn read(&self, index: usize) -> Result<Vec<u8>> {
        let chain = std::iter::successors(Some(index), |index| self.objects[*index].base);
        let mut chain: Vec<_> = chain.collect();
        let mut inflater = Inflater::new();
        let mut content = self.stored(chain.pop().unwrap_or(index), &mut inflater)?;
        while let Some(index) = chain.pop() {
            content = delta::apply(&content, &self.stored(index, &mut inflater)?)?;
        }
        Ok(content)
    }

    fn stored(&self, index: usize, inflater: &mut Inflater) -> Result<Vec<u8>> {
        let Object { at, stored, .. } = self.objects[index];
        let mut content = Vec::with_capacity(stored);
        inflater.inflate(&self.data[at..], stored, |chunk| content.extend_from_slice(chunk))?;
        Ok(content)
    }
}

/// The hash of an object, before its content.
fn hash_of(kind: ObjectKind, length: usize) -> Context {
    let mut hash = Context::new(&SHA1);
    hash.update(format!("{kind:?} {length}\0").to_ascii_lowercase().as_bytes());
    hash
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
