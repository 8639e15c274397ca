//! The arithmetic of Terraform's `cidr` functions. No result lies outside its prefix.
//!
//! Any number or prefix may come from the request, so no error shows one.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use bulkhead_sdk::{Error, Result, bail};
use ipnet::IpNet;

/// Crossplane sends numbers as doubles, so a larger one may have been rounded on its way.
const MAX_EXACT: u64 = 1 << 53;

/// As in Terraform, `cidrsubnets` extends a prefix by no more.
const MAX_CONSECUTIVE_BITS: i64 = 32;

/// The bits of an IPv6 address that stand before an IPv4 address which is mapped into it.
const MAPPING_BITS: u8 = 96;

/// A network, with no host bits set.
#[derive(Clone, Copy)]
pub struct Network(IpNet);

impl Network {
    /// Reads what Go's `net.ParseCIDR` reads: zeros may lead the length, but no IPv4 octet.
    pub fn parse(text: &str) -> Result<Self> {
        let parsed = text.split_once('/').and_then(|(address, length)| {
            let length = length.parse().ok().filter(|_| !length.starts_with('+'))?;
            IpNet::new(address.parse().ok()?, length).ok()
        });
        let invalid =
            || Error::new("the prefix is not in CIDR notation, as 10.0.0.0/16 and fd00::/56 are");
        parsed.map(|network| Self(network.trunc())).ok_or_else(invalid)
    }

    pub fn netmask(self) -> IpAddr {
        self.0.netmask()
    }

    /// The address with this number. A negative one counts from the end, where -1 is the last.
    pub fn host(self, number: i64) -> Result<IpAddr> {
        let distance = magnitude(number)?;
        let last = self.last_offset();
        let offset = if number < 0 { last.checked_sub(distance - 1) } else { Some(distance) };
        match offset.filter(|&offset| offset <= last) {
            Some(offset) => Ok(self.address(offset).to_canonical()),
            None => bail!(
                "the prefix has no host with this number; use a nearer one, or a shorter prefix"
            ),
        }
    }

    /// The length of the subnets that have this many more bits.
    pub fn extended(self, new_bits: i64) -> Result<u8> {
        if new_bits < 0 {
            bail!(
                "a negative number of bits would give a network outside the prefix; use 0 or more"
            );
        }
        let length =
            u8::try_from(new_bits).ok().and_then(|bits| bits.checked_add(self.0.prefix_len()));
        match length.filter(|&length| length <= self.0.max_prefix_len()) {
            Some(length) => Ok(length),
            None => bail!("the prefix and its new bits are longer than an address; use fewer bits"),
        }
    }

    /// The subnet with this number, among those of a length that [`Network::extended`] gave.
    pub fn subnet(self, length: u8, number: i64) -> Result<Self> {
        if number < 0 {
            bail!("a subnet's number cannot be negative; the first is 0");
        }
        let number = magnitude(number)?;
        let new_bits = u32::from(length - self.0.prefix_len());
        if number.checked_shr(new_bits).unwrap_or(0) != 0 {
            bail!(
                "the prefix has too few subnets of this size, as N new bits number them from 0 to \
                 2^N - 1; use more newBits, or a lower number"
            );
        }
        let host_bits = u32::from(self.0.max_prefix_len() - length);
        self.subnet_at(number.checked_shl(host_bits).unwrap_or(0), length)
    }

    /// One subnet for each number of new bits, each at the next free place that its size allows.
    pub fn consecutive(self, new_bits: impl IntoIterator<Item = i64>) -> Result<Vec<Self>> {
        let mut subnets = Vec::new();
        // It is `None` once the end of all IPv6 addresses is reached.
        let mut free = Some(0_u128);
        for bits in new_bits {
            if !(1..=MAX_CONSECUTIVE_BITS).contains(&bits) {
                bail!("each subnet must extend the prefix by 1 to {MAX_CONSECUTIVE_BITS} bits");
            }
            let length = self.extended(bits)?;
            let size = 1_u128 << (self.0.max_prefix_len() - length);
            let start = free.and_then(|free| free.checked_next_multiple_of(size));
            let Some(start) = start.filter(|&start| start <= self.last_offset()) else {
                bail!(
                    "the prefix is full before the last subnet; \
                     use more newBits or fewer subnets, or list the largest first"
                );
            };
            subnets.push(self.subnet_at(start, length)?);
            free = start.checked_add(size);
        }
        Ok(subnets)
    }

    fn subnet_at(self, offset: u128, length: u8) -> Result<Self> {
        Ok(Self(IpNet::new(self.address(offset), length)?))
    }

    /// How far the last address is from the first.
    fn last_offset(self) -> u128 {
        match self.0.hostmask() {
            IpAddr::V4(mask) => mask.to_bits().into(),
            IpAddr::V6(mask) => mask.to_bits(),
        }
    }

    /// The offset is at most [`Network::last_offset`].
    fn address(self, offset: u128) -> IpAddr {
        match self.0.addr() {
            IpAddr::V4(first) => Ipv4Addr::from_bits(first.to_bits() | offset as u32).into(),
            IpAddr::V6(first) => Ipv6Addr::from_bits(first.to_bits() | offset).into(),
        }
    }
}

/// As Go does, it writes `::ffff:10.0.0.0/112` as `10.0.0.0/16`.
impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0, self.0.addr().to_canonical()) {
            (IpNet::V6(network), IpAddr::V4(mapped)) => {
                write!(f, "{mapped}/{}", network.prefix_len() - MAPPING_BITS)
            }
            (network, _) => network.fmt(f),
        }
    }
}

fn magnitude(number: i64) -> Result<u128> {
    if number.unsigned_abs() > MAX_EXACT {
        bail!(
            "Crossplane may have rounded a number beyond 2^53; reach it in two steps, through a subnet"
        );
    }
    Ok(number.unsigned_abs().into())
}
