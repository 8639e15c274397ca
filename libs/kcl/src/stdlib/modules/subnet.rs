//! The functions of `net` that work on CIDR blocks.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::signatures::Native;
use crate::value::{Dict, Result, Value};

use crate::stdlib::Call;
use crate::stdlib::invocation::int_or_zero;

#[derive(Clone, Copy)]
struct Block {
    first: u128,
    /// The bits of an address: 32 or 128.
    width: u32,
    prefix: u32,
}

pub(super) fn run<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    match call.native {
        Native::NetParseCidr => {
            let parts = Dict::with_capacity(2);
            if let Some(block) = Block::parse(call.text(0)?) {
                parts.insert("ip", Value::string(block.address(block.first).to_string()));
                parts.insert("mask", Value::Int(block.prefix.into()));
            }
            Ok(Value::Dict(parts))
        }
        Native::NetIsIpInCidr => {
            let ip = call.text(0)?;
            let block = argument(call, 1)?;
            let bits = match (ip.parse(), block.width) {
                (Ok(IpAddr::V4(ip)), 32) => ip.to_bits().into(),
                (Ok(IpAddr::V4(ip)), _) => ip.to_ipv6_mapped().to_bits(),
                (Ok(IpAddr::V6(_)), 32) => return Ok(Value::Bool(false)),
                (Ok(IpAddr::V6(ip)), _) => ip.to_bits(),
                (Err(_), _) => return Err(call.invalid(0, "is not an IP address")),
            };
            Ok(Value::Bool((block.first..=block.last()).contains(&bits)))
        }
        Native::NetCidrNetmask => match argument(call, 0)? {
            block if block.width == 32 => {
                Ok(Value::string(block.address(!block.hosts()).to_string()))
            }
            _ => Err(call.error("an IPv6 block has no netmask")),
        },
        Native::NetCidrHost => {
            let block = argument(call, 0)?;
            let number = int_or_zero(call.value(1)?);
            let offset = if number < 0 { !number } else { number } as u128;
            if offset > block.hosts() {
                return Err(call.invalid(1, "is too large: the block has no such host"));
            }
            let host = if number < 0 { block.last() - offset } else { block.first + offset };
            Ok(Value::string(block.address(host).to_string()))
        }
        Native::NetCidrSubnet => {
            let block = argument(call, 0)?;
            let number = int_or_zero(call.value(2)?);
            let subnet = block.narrowed(call, call.value(1)?)?;
            let is_there = |number: &u128| *number <= low_bits(subnet.prefix - block.prefix);
            let Some(number) = u128::try_from(number).ok().filter(is_there) else {
                return Err(call.invalid(2, "is out of range: the block has no such subnet"));
            };
            let first = block.first | number.unbounded_shl(subnet.width - subnet.prefix);
            Ok(Value::string(Block { first, ..subnet }.to_string()))
        }
        Native::NetCidrSubnets => subnets(call),
        _ => Err(call.misrouted()),
    }
}

fn argument(call: &Call, at: usize) -> Result<Block> {
    Block::parse(call.text(at)?)
        .ok_or_else(|| call.invalid(at, "is not a block like 10.0.0.0/8, with no host bits set"))
}

/// Gives each subnet the first room that it fits in.
fn subnets<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let block = argument(call, 0)?;
    // Sorted by address. Halving leaves at most one free block of each size.
    let mut free = vec![block];
    let subnets = call.list(1)?.iter().enumerate().map(|(nth, bits)| {
        let prefix = block.narrowed(call, &bits)?.prefix;
        let at = free
            .iter()
            .position(|room| room.prefix <= prefix)
            .ok_or_else(|| call.error(format_args!("the block has no room left for item {nth}")))?;
        let mut subnet = free.remove(at);
        while subnet.prefix < prefix {
            subnet.prefix += 1;
            free.insert(at, Block { first: subnet.last() + 1, ..subnet });
        }
        Ok(Value::string(subnet.to_string()))
    });
    Ok(Value::list(subnets.collect::<Result<_>>()?))
}

fn low_bits(count: u32) -> u128 {
    u128::MAX.unbounded_shr(128 - count)
}

impl Block {
    fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/').map_or((text, None), |(a, b)| (a, Some(b)));
        let (first, width) = match address.parse().ok()? {
            IpAddr::V4(ip) => (ip.to_bits().into(), 32),
            IpAddr::V6(ip) => (ip.to_bits(), 128),
        };
        let prefix = prefix.map_or(Ok(width), str::parse).ok().filter(|bits| *bits <= width)?;
        Some(Self { first, width, prefix }).filter(|block| first & block.hosts() == 0)
    }

    /// The mask of the host bits.
    fn hosts(self) -> u128 {
        low_bits(self.width - self.prefix)
    }

    fn last(self) -> u128 {
        self.first | self.hosts()
    }

    fn address(self, bits: u128) -> IpAddr {
        match self.width {
            32 => Ipv4Addr::from_bits(bits as u32).into(),
            _ => Ipv6Addr::from_bits(bits).into(),
        }
    }

    /// The first subnet whose prefix is longer by `bits`.
    fn narrowed(self, call: &Call, bits: &Value) -> Result<Self> {
        let most = self.width - self.prefix;
        match u32::try_from(int_or_zero(bits)) {
            Ok(bits) if bits <= most => Ok(Self { prefix: self.prefix + bits, ..self }),
            _ => Err(call.invalid(1, "must be from 0 to the number of the block's host bits")),
        }
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address(self.first), self.prefix)
    }
}
