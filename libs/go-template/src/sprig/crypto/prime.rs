//! Primes for RSA keys. Testing one is dear in WebAssembly, so this rules out far more candidates
//! by division than the library's own search does.

use num_bigint_dig::prime::probably_prime;
use num_bigint_dig::{BigUint, RandBigInt};
use rand_core::OsRng;

/// The public exponent.
pub const EXPONENT: u32 = 65_537;

/// Candidates with a factor below this are never tested.
const SIEVE_BOUND: usize = 1 << 18;

/// How many odd numbers after a random start are candidates.
const WINDOW: usize = 4096;

/// Miller-Rabin rounds, on top of the Baillie-PSW test. FIPS 186-5 asks for 5 at 1024 bits.
const ROUNDS: usize = 5;

/// A random prime whose top two bits are set, so that two of them make a modulus of full size.
pub fn random(bits: usize) -> BigUint {
    loop {
        let start =
            OsRng.gen_biguint(bits) | BigUint::from(3_u8) << (bits - 2) | BigUint::from(1_u8);
        let found = survivors(&start).map(|step| &start + 2 * step).find(|candidate| {
            candidate.bits() == bits
                && remainder(candidate, EXPONENT as usize) != 1
                && probably_prime(candidate, ROUNDS)
        });
        if let Some(prime) = found {
            return prime;
        }
    }
}

/// The steps of two from an odd start that reach a number with no small factor.
fn survivors(start: &BigUint) -> impl Iterator<Item = usize> + use<> {
    let mut composite = vec![false; SIEVE_BOUND];
    let mut ruled_out = vec![false; WINDOW];
    for factor in (3..SIEVE_BOUND).step_by(2) {
        if !composite[factor] {
            (factor..SIEVE_BOUND).step_by(factor).for_each(|multiple| composite[multiple] = true);
            let gap = (factor - remainder(start, factor)) % factor;
            let first = (gap + gap % 2 * factor) / 2;
            (first..WINDOW).step_by(factor).for_each(|step| ruled_out[step] = true);
        }
    }
    (0..WINDOW).filter(move |step| !ruled_out[*step])
}

fn remainder(number: &BigUint, divisor: usize) -> usize {
    (number % divisor as u32)
        .to_bytes_be()
        .iter()
        .fold(0, |sum, byte| sum << 8 | usize::from(*byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sieve_leaves_just_the_primes_where_it_is_complete() {
        let start = BigUint::from(1_000_001_u32);
        let primes = (0..WINDOW).filter(|step| probably_prime(&(&start + 2 * step), 0));
        assert_eq!(Vec::from_iter(survivors(&start)), Vec::from_iter(primes));
    }

    #[test]
    fn a_prime_has_its_top_two_bits_set() {
        assert_eq!(random(128) >> 126, BigUint::from(3_u8));
    }
}
