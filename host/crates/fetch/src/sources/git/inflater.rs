//! Inflates a pack's entries a piece at a time, so that a large one need not be held.

use flate2::{Decompress, FlushDecompress, Status};

use super::damaged;
use crate::sources::Result;

const CHUNK_BYTES: usize = 16 << 10;

pub struct Inflater {
    stream: Decompress,
    chunk: Vec<u8>,
}

impl Inflater {
    pub fn new() -> Self {
        Self { stream: Decompress::new(true), chunk: vec![0; CHUNK_BYTES] }
    }

    /// Gives `sink` exactly `length` bytes, and returns how many compressed ones they took.
    pub fn inflate(
        &mut self,
        data: &[u8],
        length: usize,
        mut sink: impl FnMut(&[u8]),
    ) -> Result<usize> {
        self.stream.reset(true);
        let mut taken = 0;
        let mut made = 0;
        loop {
            let status =
                self.stream.decompress(&data[taken..], &mut self.chunk, FlushDecompress::None);
            let status = status.map_err(|_| damaged())?;
            let newly_taken = self.stream.total_in() as usize - taken;
            let newly_made = self.stream.total_out() as usize - made;
            taken += newly_taken;
            made += newly_made;
            if made > length {
                return Err(damaged());
            }
            sink(&self.chunk[..newly_made]);
            if status == Status::StreamEnd && made == length {
                return Ok(taken);
            }
            if status == Status::StreamEnd || newly_taken + newly_made == 0 {
                return Err(damaged());
            }
        }
    }
}
