//! The bytes of an archive, inflated and within limits.
//!
//! The tar crate gathers long names, pax records and sparse maps in memory before it shows an entry,
//! however large they are. So they are limited here, underneath it.

use std::cell::RefCell;
use std::io::{self, Read};

use bulkhead_shares::Reservation;
use flate2::bufread::GzDecoder;

use crate::sources::tree::{MAX_ENTRIES, too_large};
use crate::sources::{Error, Result};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// All headers of one entry together. Go's reader has the same limit on each.
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// The memory that the tar crate may take for a byte of them, as its buffers double.
const MEMORY_PER_HEADER_BYTE: u64 = 6;

/// It is read through a shared reference, so that it can be steered while the tar crate holds it.
pub struct Stream<'a>(RefCell<State<'a>>);

struct State<'a> {
    input: Input<'a>,
    total: u64,
    limit: u64,
    /// Since the last entry's data; `None` within data.
    header_bytes: Option<u64>,
    reservation: Reservation,
    has_ended: bool,
    /// Why reading was stopped, which an `io::Error` does not carry through the tar crate.
    refusal: Option<Error>,
}

enum Input<'a> {
    Plain(&'a [u8]),
    /// With the number of members before this one.
    Gzip(Box<GzDecoder<&'a [u8]>>, usize),
}

impl<'a> Stream<'a> {
    /// The content tells whether it is compressed: registries hold both under either media type.
    pub fn new(archive: &'a [u8], limit: u64) -> Self {
        let input = if archive.starts_with(GZIP_MAGIC) {
            Input::Gzip(Box::new(GzDecoder::new(archive)), 0)
        } else {
            Input::Plain(archive)
        };
        Self(RefCell::new(State {
            input,
            total: 0,
            limit,
            header_bytes: None,
            reservation: Reservation::default(),
            has_ended: false,
            refusal: None,
        }))
    }

    pub fn expect_headers(&self) {
        self.0.borrow_mut().header_bytes = Some(0);
    }

    pub fn expect_data(&self) {
        self.0.borrow_mut().header_bytes = None;
    }

    /// Whether a read has found nothing left.
    pub fn has_ended(&self) -> bool {
        self.0.borrow().has_ended
    }

    /// The limit that a read ran into, if one did.
    pub fn refusal(&self) -> Option<Error> {
        self.0.borrow().refusal.clone()
    }
}

impl Read for &Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        let mut state = self.0.borrow_mut();
        let count = state.input.read(buffer)?;
        state.has_ended = count == 0;
        if let Err(refusal) = state.count(count as u64) {
            state.refusal = Some(refusal);
            return Err(io::ErrorKind::Other.into());
        }
        Ok(count)
    }
}

impl State<'_> {
    fn count(&mut self, bytes: u64) -> Result<()> {
        self.total += bytes;
        if self.total > self.limit {
            return Err(too_large("the archive", self.limit));
        }
        let Some(header_bytes) = &mut self.header_bytes else { return Ok(()) };
        *header_bytes += bytes;
        if *header_bytes > MAX_HEADER_BYTES {
            return Err(too_large("an entry's name and attributes", MAX_HEADER_BYTES));
        }
        Ok(self.reservation.cover(*header_bytes * MEMORY_PER_HEADER_BYTE)?)
    }
}

impl Read for Input<'_> {
    /// As gzip does, it goes on into further members, and ignores padding after the last.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (member, earlier) = match self {
            Self::Plain(rest) => return rest.read(buffer),
            Self::Gzip(member, earlier) => (member, earlier),
        };
        loop {
            let count = member.read(buffer)?;
            let rest = *member.get_ref();
            if count > 0 || !rest.starts_with(GZIP_MAGIC) {
                return Ok(count);
            }
            // Some formats have a member for each file. An empty one takes time, but no bytes.
            *earlier += 1;
            if *earlier > MAX_ENTRIES {
                return Err(io::ErrorKind::InvalidData.into());
            }
            **member = GzDecoder::new(rest);
        }
    }
}
