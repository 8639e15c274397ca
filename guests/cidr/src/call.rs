//! The six functions: which parameters each takes, and what it gives.

use bulkhead_input::Path;
use bulkhead_sdk::{Error, Result, Value, bail};
use bulkhead_strict::unknown_value;

use crate::argument::{Argument, Request, read};
use crate::input::{MultiPrefix, Parameters, non_empty};
use crate::network::Network;
use crate::prefix::Prefix;

/// A list of this many subnets is about a megabyte, near the most that an XR can hold.
const MAX_LOOP_COUNT: i64 = 65_536;

const FUNCTIONS: [(&str, Function); 6] = [
    ("cidrhost", Function::Host),
    ("cidrnetmask", Function::Netmask),
    ("cidrsubnet", Function::Subnet),
    ("cidrsubnets", Function::Subnets),
    ("cidrsubnetloop", Function::SubnetLoop),
    ("multiprefixloop", Function::MultiPrefixLoop),
];

#[derive(Clone, Copy)]
pub enum Function {
    Host,
    Netmask,
    Subnet,
    Subnets,
    SubnetLoop,
    MultiPrefixLoop,
}

impl Function {
    /// The function that the input names, or `None` if the XR chooses it.
    pub fn fixed(parameters: &Parameters) -> Result<Option<Self>> {
        match non_empty(&parameters.cidr_func_field) {
            Some(field) => {
                Path::parse(field).map(|_| None).map_err(|error| error.at("/cidrFuncField"))
            }
            None => Self::chosen(parameters, &Request::default()).map(Some),
        }
    }

    /// Unlike other parameters, `cidrFunc` may stand beside its field, which then overrides it.
    pub fn chosen(parameters: &Parameters, request: &Request) -> Result<Self> {
        match (non_empty(&parameters.cidr_func_field), non_empty(&parameters.cidr_func)) {
            (Some(field), _) => {
                read::<String>(request.composite.as_ref(), "the composite resource", field)
                    .and_then(|name| Self::named(&name))
                    .map_err(|error| error.at("/cidrFuncField"))
            }
            (None, Some(name)) => Self::named(name).map_err(|error| error.at("/cidrFunc")),
            (None, None) => bail!("the input needs cidrFunc or cidrFuncField; set one"),
        }
    }

    fn named(name: &str) -> Result<Self> {
        match FUNCTIONS.iter().find(|(known, _)| *known == name) {
            Some((_, function)) => Ok(*function),
            None => {
                Err(Error::new(unknown_value("function", name, &FUNCTIONS.map(|(known, _)| known))))
            }
        }
    }
}

/// A function with its arguments. The parameters that it does not take are ignored.
pub enum Call<'a> {
    Host { prefix: Prefix<'a>, number: Argument<'a, i64> },
    Netmask { prefix: Prefix<'a> },
    Subnet { prefix: Prefix<'a>, new_bits: Argument<'a, Vec<i64>>, number: Argument<'a, i64> },
    Subnets { prefix: Prefix<'a>, new_bits: Argument<'a, Vec<i64>> },
    SubnetLoop(SubnetLoop<'a>),
    MultiPrefixLoop(Argument<'a, Vec<MultiPrefix>>),
}

impl<'a> Call<'a> {
    /// Refuses what is wrong whatever the request.
    pub fn new(function: Function, input: &'a Parameters) -> Result<Self> {
        let prefix = || Prefix::new(input);
        let new_bits = || Argument::new("newBits", &input.new_bits, &input.new_bits_field);
        Ok(match function {
            Function::Host => Self::Host {
                prefix: prefix()?,
                number: Argument::new("hostNum", &input.host_num, &input.host_num_field)?
                    .required()?,
            },
            Function::Netmask => Self::Netmask { prefix: prefix()? },
            Function::Subnet => {
                if input.new_bits.as_ref().is_some_and(|bits| bits.len() > 1) {
                    let message = "cidrsubnet takes one number here; for several, use cidrsubnets";
                    return Err(Error::new(message).at("/newBits"));
                }
                Self::Subnet {
                    prefix: prefix()?,
                    new_bits: new_bits()?.required()?,
                    number: Argument::new("netNum", &input.net_num, &input.net_num_field)?,
                }
            }
            Function::Subnets => Self::Subnets { prefix: prefix()?, new_bits: new_bits()? },
            Function::SubnetLoop => {
                Self::SubnetLoop(SubnetLoop::new(prefix()?, new_bits()?, input)?)
            }
            Function::MultiPrefixLoop => {
                let entries =
                    Argument::new("multiPrefix", &input.multi_prefix, &input.multi_prefix_field)?;
                if !entries.is_given() {
                    bail!(
                        "this cidrFunc needs an entry in multiPrefix, or multiPrefixField; set one"
                    );
                }
                Self::MultiPrefixLoop(entries)
            }
        })
    }

    /// Whether its result depends on the request.
    pub fn reads_fields(&self) -> bool {
        match self {
            Self::Host { prefix, number } => prefix.is_field() || number.is_field(),
            Self::Netmask { prefix } => prefix.is_field(),
            Self::Subnet { prefix, new_bits, number } => {
                prefix.is_field() || new_bits.is_field() || number.is_field()
            }
            Self::Subnets { prefix, new_bits } => prefix.is_field() || new_bits.is_field(),
            Self::SubnetLoop(SubnetLoop { prefix, new_bits, count, items, offset }) => {
                let counts_by_field = count.is_field() || items.is_field();
                prefix.is_field() || new_bits.is_field() || offset.is_field() || counts_by_field
            }
            Self::MultiPrefixLoop(entries) => entries.is_field(),
        }
    }

    pub fn evaluate(&self, request: &Request) -> Result<Value> {
        Ok(match self {
            Self::Host { prefix, number } => {
                let host = prefix.get(request)?.host(number.get(request)?);
                host.map_err(number.blame())?.to_string().into()
            }
            Self::Netmask { prefix } => prefix.get(request)?.netmask().to_string().into(),
            Self::Subnet { prefix, new_bits, number } => {
                let network = prefix.get(request)?;
                let length = length(network, &new_bits.get(request)?).map_err(new_bits.blame())?;
                let subnet = network.subnet(length, number.get(request)?);
                subnet.map_err(number.blame())?.to_string().into()
            }
            Self::Subnets { prefix, new_bits } => {
                let subnets = prefix.get(request)?.consecutive(new_bits.get(request)?);
                list(&subnets.map_err(new_bits.blame())?)
            }
            Self::SubnetLoop(subnet_loop) => list(&subnet_loop.subnets(request)?),
            Self::MultiPrefixLoop(entries) => {
                split_each(&entries.get(request)?).map_err(entries.blame())?
            }
        })
    }
}

pub struct SubnetLoop<'a> {
    prefix: Prefix<'a>,
    new_bits: Argument<'a, Vec<i64>>,
    count: Argument<'a, i64>,
    items: Argument<'a, Vec<Option<String>>>,
    offset: Argument<'a, i64>,
}

impl<'a> SubnetLoop<'a> {
    fn new(
        prefix: Prefix<'a>,
        new_bits: Argument<'a, Vec<i64>>,
        input: &'a Parameters,
    ) -> Result<Self> {
        let count = Argument::new("netNumCount", &input.net_num_count, &input.net_num_count_field)?;
        let items = Argument::new("netNumItems", &input.net_num_items, &input.net_num_items_field)?;
        let offset = Argument::new("offset", &input.offset, &input.offset_field)?;
        if count.is_given() && items.is_given() {
            let message = "the input has both a count and items to count; keep one";
            return Err(count.blame()(Error::new(message)));
        }
        Ok(Self { prefix, new_bits, count, items, offset })
    }

    fn subnets(&self, request: &Request) -> Result<Vec<Network>> {
        let network = self.prefix.get(request)?;
        let new_bits = self.new_bits.get(request)?;
        let offset = self.offset.get(request)?;
        // As in the original, a count below 1 asks for no subnets.
        let count = self.count.get(request)?.max(self.items.get(request)?.len().try_into()?);
        if count == 0 {
            return Ok(Vec::new());
        }
        let blame_count = |error| {
            if self.items.is_given() {
                self.items.blame()(error)
            } else {
                self.count.blame()(error)
            }
        };
        if count > MAX_LOOP_COUNT {
            return Err(blame_count(Error::new(format!(
                "a loop gives at most {MAX_LOOP_COUNT} subnets"
            ))));
        }
        let length = length(network, &new_bits).map_err(self.new_bits.blame())?;
        network.subnet(length, offset).map_err(self.offset.blame())?;
        let subnets = (offset..offset + count).map(|number| network.subnet(length, number));
        subnets.collect::<Result<_>>().map_err(blame_count)
    }
}

/// The subnets' length where all have one size. As in the original, only the first number counts.
fn length(network: Network, new_bits: &[i64]) -> Result<u8> {
    match new_bits.first() {
        Some(&bits) => network.extended(bits),
        None => bail!("the number of new bits is missing; give a list with one, such as [8]"),
    }
}

/// The subnets of each entry, by its prefix as it is written.
fn split_each(entries: &[MultiPrefix]) -> Result<Value> {
    let mut by_prefix = serde_json::Map::new();
    for (index, entry) in entries.iter().enumerate() {
        let prefix = entry.prefix.as_deref().unwrap_or_default();
        let subnets = split(prefix, entry).map_err(|error| {
            Error::new(format!("in the entry at index {index}, {}", error.message()))
        })?;
        if by_prefix.insert(prefix.to_owned(), list(&subnets)).is_some() {
            bail!(
                "the entry at index {index} repeats a prefix, whose earlier subnets would be lost; \
                 put all of its newBits in one entry"
            );
        }
    }
    Ok(by_prefix.into())
}

fn split(prefix: &str, entry: &MultiPrefix) -> Result<Vec<Network>> {
    let network = Network::parse(prefix)?;
    let new_bits = entry.new_bits.as_deref().unwrap_or_default();
    if new_bits.is_empty() {
        bail!("newBits is missing; give a number for each subnet");
    }
    // The offset is the new bits of a first subnet, which is left unused.
    let unused = entry.offset.filter(|&offset| offset > 0);
    let mut subnets = network.consecutive(unused.into_iter().chain(new_bits.iter().copied()))?;
    Ok(subnets.split_off(subnets.len() - new_bits.len()))
}

/// As in the original, a list of no subnets is null.
fn list(subnets: &[Network]) -> Value {
    if subnets.is_empty() { Value::Null } else { subnets.iter().map(Network::to_string).collect() }
}
