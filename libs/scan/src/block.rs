//! The tests on a block: SIMD in WebAssembly, and loops elsewhere.

/// Sixteen bytes. Each test gives a bit for each of them, the lowest for the first.
#[derive(Clone, Copy)]
pub struct Block(Lanes);

impl Block {
    /// The marks of all its bytes.
    pub const ALL: u32 = 0xffff;

    pub(crate) const BYTES: usize = 16;

    /// Marks what is not ASCII.
    #[inline(always)]
    pub fn beyond_ascii(self) -> u32 {
        self.above(0x7f)
    }
}

#[cfg(target_feature = "simd128")]
use std::arch::wasm32::{self as simd, v128 as Lanes};

#[cfg(target_feature = "simd128")]
impl Block {
    #[inline(always)]
    #[expect(unsafe_code, reason = "there is no safe way to load a vector")]
    pub(crate) fn new(bytes: [u8; 16]) -> Self {
        // SAFETY: any sixteen bytes are a vector.
        Self(unsafe { std::mem::transmute::<[u8; 16], Lanes>(bytes) })
    }

    #[inline(always)]
    pub(crate) fn of_words([low, high]: [u64; 2]) -> Self {
        Self(simd::u64x2(low, high))
    }

    /// Marks the bytes that are `byte`.
    #[inline(always)]
    pub fn equal(self, byte: u8) -> u32 {
        simd::u8x16_bitmask(simd::u8x16_eq(self.0, simd::u8x16_splat(byte))).into()
    }

    /// Marks the bytes that are less than `byte`.
    #[inline(always)]
    pub fn below(self, byte: u8) -> u32 {
        simd::u8x16_bitmask(simd::u8x16_lt(self.0, simd::u8x16_splat(byte))).into()
    }

    /// Marks the bytes that are greater than `byte`.
    #[inline(always)]
    pub fn above(self, byte: u8) -> u32 {
        simd::u8x16_bitmask(simd::u8x16_gt(self.0, simd::u8x16_splat(byte))).into()
    }
}

#[cfg(not(target_feature = "simd128"))]
type Lanes = [u8; 16];

#[cfg(not(target_feature = "simd128"))]
impl Block {
    pub(crate) fn new(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    pub(crate) fn of_words([low, high]: [u64; 2]) -> Self {
        Self((u128::from(high) << 64 | u128::from(low)).to_le_bytes())
    }

    /// Marks the bytes that are `byte`.
    pub fn equal(self, byte: u8) -> u32 {
        self.mark(|own| own == byte)
    }

    /// Marks the bytes that are less than `byte`.
    pub fn below(self, byte: u8) -> u32 {
        self.mark(|own| own < byte)
    }

    /// Marks the bytes that are greater than `byte`.
    pub fn above(self, byte: u8) -> u32 {
        self.mark(|own| own > byte)
    }

    fn mark(self, test: impl Fn(u8) -> bool) -> u32 {
        self.0.into_iter().rev().fold(0, |marks, byte| marks << 1 | u32::from(test(byte)))
    }
}
